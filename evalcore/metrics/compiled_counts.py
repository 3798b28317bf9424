"""The counts behind ranks, compiled: a tile of queries × items is scored in registers, and only counted.

BLAS would write every score to memory for a second pass to read, and may round one vector differently
at a tile's edge than in its middle, which breaks ties. Here every score, the target's too, is the same
chain of multiply-adds. The loop is spelled in LLVM vectors because numba will not keep a tile in registers.
``plain_counts`` is the oracle.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic
from numpy.typing import NDArray

from evalcore.domain.compiled import compiled
from evalcore.domain.cores import thread_budget
from evalcore.metrics import plain_counts

_PANEL_BYTES = 1 << 18  # Stays in a core's L2 cache while all queries pass over it.
_SMALLEST_THREADED_WORK = 10**8
_FEW_BARS = 128
# The processor that numba compiles for, which NUMBA_CPU_FEATURES can set apart from the host.
_TRIPLE, _, _FEATURES = cpu_target.target_context.codegen().magic_tuple()
# Without the instruction, a fused multiply-add is a slow call to the C library.
_FUSED = _TRIPLE.startswith(("aarch64", "arm64")) or "+fma" in _FEATURES.split(",")
# Sized so that the running sums, one row of items and one query value fill the vector registers.
_LANES, _COLUMNS = (16, 4) if "+avx512f" in _FEATURES.split(",") else (8, 2)
TILE_QUERIES = 6
TILE_ITEMS = _LANES * _COLUMNS

_FLOAT, _INT, _INDEX = ir.FloatType(), ir.IntType(32), ir.IntType(64)
_FLOATS = ir.VectorType(_FLOAT, _LANES)


def count_all(queries: NDArray, items: NDArray, covered: NDArray, cases: NDArray, bars: NDArray) -> NDArray:
    """Count the items that score above, and equal to, each bar. ``cases`` gives each bar's query, ascending."""
    if len(bars) > len(queries) * max(_FEW_BARS, queries.shape[1]):
        # Sorting a query's scores costs the same for any number of bars, and from here on it is quicker.
        return plain_counts.count_all(queries, items, covered, cases, bars, _all_scores)
    queries = np.pad(queries, ((0, -len(queries) % TILE_QUERIES), (0, 0)))
    starts, rows = np.searchsorted(cases, np.arange(len(queries) + 1)), np.flatnonzero(covered)
    counts = np.zeros((len(bars), 2), np.int32)

    def count(part: slice) -> None:
        _count_all(queries[part], items, rows, starts[part.start :], bars, counts)

    threads = thread_budget() if queries.size * len(rows) > _SMALLEST_THREADED_WORK else 1
    edges = np.linspace(0, len(queries) // TILE_QUERIES, threads + 1).astype(int) * TILE_QUERIES
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(count, [slice(*edge) for edge in pairwise(edges)]))
    above, reached = counts.T
    return np.stack([above, np.where(bars == -np.inf, len(items), reached) - above])


@compiled(nogil=True)
def _all_scores(queries: NDArray, columns: NDArray) -> NDArray[np.float32]:
    scores = np.zeros((len(queries), columns.shape[1]), np.float32)
    for case in range(len(queries)):
        for k in range(len(columns)):
            value, column, totals = queries[case, k], columns[k], scores[case]
            for item in range(len(totals)):
                totals[item] = multiply_add(value, column[item], totals[item])
    return scores


@compiled(nogil=True)
def listed_scores(
    queries: NDArray, items: NDArray, covered: NDArray, cases: NDArray, rows: NDArray
) -> NDArray[np.float32]:
    """Return the scores of the listed (case, item row) pairs, rounded as ``count_all`` rounds them."""
    scores = np.empty(len(cases), np.float32)
    for entry in range(len(cases)):
        case, row, total = np.uint64(cases[entry]), np.uint64(rows[entry]), np.float32(0)
        for k in range(queries.shape[1]):
            total = multiply_add(queries[case, k], items[row, k], total)
        scores[entry] = total if covered[row] and not np.isnan(total) else np.float32(-np.inf)
    return scores


@compiled()
def row_keys(vectors: NDArray[np.float32]) -> NDArray[np.uint64]:
    """Return a hash of each row, the same for equal rows."""
    bits = vectors.view(np.uint32)
    hashes = np.zeros(len(bits), np.uint64)
    for row in range(len(bits)):
        state = np.uint64(0)
        for column in range(bits.shape[1]):
            value = np.uint64(bits[row, column] if vectors[row, column] != 0 else 0)
            state = (state ^ (state >> np.uint64(29)) ^ value) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(1)
        hashes[row] = state
    return hashes


@compiled(nogil=True)
def _count_all(
    queries: NDArray, items: NDArray, rows: NDArray, starts: NDArray, bars: NDArray, counts: NDArray
) -> None:
    step = max(1, _PANEL_BYTES // (4 * queries.shape[1] * TILE_ITEMS)) * TILE_ITEMS
    for start in range(0, len(rows), step):
        panels = pack_panels(items, rows[start : start + step])
        for first in range(0, len(queries), TILE_QUERIES):
            tile, tile_starts = queries[first:], starts[first:]
            for panel in range(len(panels)):
                count_tile(tile, panels[panel], tile_starts, bars, counts)


@compiled(nogil=True)
def pack_panels(items: NDArray, rows: NDArray) -> NDArray[np.float32]:
    """Return these rows as panels of d × TILE_ITEMS, the last one padded with NaN."""
    n_panels, dim = -(-len(rows) // TILE_ITEMS), items.shape[1]
    size = n_panels * dim * TILE_ITEMS
    spare = np.empty(size + 16, np.float32)
    skip = np.int64(-np.int64(spare.ctypes.data) % 64) // 4  # Loads that cross a cache line cost double.
    panels = spare[skip : skip + size].reshape(n_panels, dim, TILE_ITEMS)
    panels[-1] = np.nan
    for place, row in enumerate(rows):
        for k in range(dim):
            panels[place // TILE_ITEMS, k, place % TILE_ITEMS] = items[row, k]
    return panels


@intrinsic
def multiply_add(typing_context: Any, a: Any, b: Any, c: Any) -> Any:
    """Return ``a * b + c`` in float32, rounded exactly as ``count_tile`` rounds it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _multiply_add(builder, *arguments)

    return types.float32(types.float32, types.float32, types.float32), generate


@intrinsic
def count_tile(typing_context: Any, queries: Any, panel: Any, starts: Any, bars: Any, counts: Any) -> Any:
    """Add to each bar's two ``counts`` how many items score over it, and how many at least as much.

    ``queries`` is TILE_QUERIES × d, ``panel`` is d × TILE_ITEMS and ``counts`` is bars × 2, all C-ordered. Query
    ``q`` has ``bars[starts[q]:starts[q + 1]]``. NaN counts for neither.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        queries, panel, starts, bars, counts = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, arguments, strict=True)
        )
        scores = _score_tile(builder, queries.data, panel.data, builder.extract_value(panel.shape, 0))
        for query, row in enumerate(scores):
            first, end = (builder.load(builder.gep(starts.data, [_INDEX(query + step)])) for step in (0, 1))
            # A tile whose peak is under a bar is skipped. A lone bar is quicker to count than to branch on.
            is_lone = builder.icmp_signed("==", builder.sub(end, first), _INDEX(1))
            peak = _splat(builder, builder.select(is_lone, _FLOAT(np.inf), _FLOAT(-np.inf)))
            for vector in row:
                peak = builder.select(builder.fcmp_ordered(">", vector, peak), vector, peak)
            with cgutils.for_range(builder, end, first) as loop:
                bar = _splat(builder, builder.load(builder.gep(bars.data, [loop.index])))
                with builder.if_then(cgutils.is_true(builder, _passing(builder, peak, ">=", bar))):
                    pair = builder.gep(counts.data, [builder.add(loop.index, loop.index)])
                    for relation, slot in ((">", pair), (">=", builder.gep(pair, [_INDEX(1)]))):
                        passing = [builder.ctpop(_passing(builder, each, relation, bar)) for each in row]
                        builder.store(reduce(builder.add, passing, builder.load(slot)), slot)
        return context.get_dummy_value()

    return types.void(queries, panel, starts, bars, counts), generate


@intrinsic
def store_tile(typing_context: Any, queries: Any, panel: Any, out: Any, column: Any) -> Any:
    """Score a tile as ``count_tile`` does, and write it into the rows of ``out`` from ``column`` on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        queries, panel, out = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args[:3], arguments[:3], strict=True)
        )
        scores = _score_tile(builder, queries.data, panel.data, builder.extract_value(panel.shape, 0))
        for query, row in enumerate(scores):
            place = builder.add(builder.mul(_INDEX(query), builder.extract_value(out.shape, 1)), arguments[3])
            slots = builder.bitcast(builder.gep(out.data, [place]), _FLOATS.as_pointer())
            for step, vector in enumerate(row):
                builder.store(vector, builder.gep(slots, [_INDEX(step)]), align=4)
        return context.get_dummy_value()

    return types.void(queries, panel, out, types.int64), generate


def _score_tile(builder: Any, queries: Any, panel: Any, dim: Any) -> list[list[Any]]:
    sums = [
        [cgutils.alloca_once_value(builder, _FLOATS(None)) for _ in range(_COLUMNS)]
        for _ in range(TILE_QUERIES)
    ]
    with cgutils.for_range(builder, dim) as loop:
        row = builder.bitcast(
            builder.gep(panel, [builder.mul(loop.index, _INDEX(TILE_ITEMS))]), _FLOATS.as_pointer()
        )
        columns = [builder.load(builder.gep(row, [_INDEX(column)]), align=4) for column in range(_COLUMNS)]
        for query, slots in enumerate(sums):
            place = builder.add(builder.mul(_INDEX(query), dim), loop.index)
            value = _splat(builder, builder.load(builder.gep(queries, [place])))
            for column, slot in zip(columns, slots, strict=True):
                builder.store(_multiply_add(builder, value, column, builder.load(slot)), slot)
    return [[builder.load(slot) for slot in slots] for slots in sums]


def _passing(builder: Any, scores: Any, relation: str, bar: Any) -> Any:
    """Return an integer with one bit for each score that passes the bar."""
    return builder.zext(
        builder.bitcast(builder.fcmp_ordered(relation, scores, bar), ir.IntType(_LANES)), _INT
    )


def _splat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_FLOATS(None), value, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, _LANES)(None))


def _multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """Round once everywhere, or twice everywhere. ``llvm.fmuladd`` would let LLVM choose anew at each use."""
    if not _FUSED:
        return builder.fadd(builder.fmul(a, b), c)
    name = "llvm.fma.f32" if a.type == _FLOAT else f"llvm.fma.v{_LANES}f32"
    fused = cgutils.get_or_insert_function(builder.module, ir.FunctionType(a.type, [a.type] * 3), name)
    return builder.call(fused, [a, b, c])
