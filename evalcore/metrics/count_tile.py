"""The innermost loop of full ranking: score a tile of queries × items in registers and only count.

BLAS would write every score to memory for a second pass to read, and may round one vector differently
at a tile's edge than in its middle, which breaks ties. Here every score, the target's too, is the same
chain of multiply-adds. The loop is spelled in LLVM vectors because numba will not keep a tile in registers.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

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


@intrinsic
def multiply_add(typing_context: Any, a: Any, b: Any, c: Any) -> Any:
    """``a * b + c`` in float32, rounded exactly as ``count_tile`` rounds it."""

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
            with cgutils.for_range(builder, end, first) as loop:
                bar = _splat(builder, builder.load(builder.gep(bars.data, [loop.index])))
                pair = builder.gep(counts.data, [builder.add(loop.index, loop.index)])
                for relation, slot in ((">", pair), (">=", builder.gep(pair, [_INDEX(1)]))):
                    total = builder.load(slot)
                    for vector in row:
                        bits = builder.bitcast(
                            builder.fcmp_ordered(relation, vector, bar), ir.IntType(_LANES)
                        )
                        total = builder.add(total, builder.ctpop(builder.zext(bits, _INT)))
                    builder.store(total, slot)
        return context.get_dummy_value()

    return types.void(queries, panel, starts, bars, counts), generate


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


def _splat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_FLOATS(None), value, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, _LANES)(None))


def _multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """Rounded once everywhere, or twice everywhere. ``llvm.fmuladd`` would let LLVM choose anew at each use."""
    if not _FUSED:
        return builder.fadd(builder.fmul(a, b), c)
    name = "llvm.fma.f32" if a.type == _FLOAT else f"llvm.fma.v{_LANES}f32"
    fused = cgutils.get_or_insert_function(builder.module, ir.FunctionType(a.type, [a.type] * 3), name)
    return builder.call(fused, [a, b, c])
