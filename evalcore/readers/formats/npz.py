"""Named NumPy arrays in a zip."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pyarrow as pa
from numpy.typing import NDArray

from evalcore.domain import InputError
from evalcore.readers import names
from evalcore.readers.formats.format import Clues, Format
from evalcore.readers.formats.npy import array_column, read_header, read_npy, table_of_array
from evalcore.readers.options import ReadOptions, choose_part, listed, quoted
from evalcore.readers.source import Source, open_zip
from evalcore.readers.table import RawTable


def _recognises(clues: Clues) -> bool:
    return bool(clues.entries) and all(name.endswith(".npy") and "/" not in name for name in clues.entries)


def _decode(source: Source, options: ReadOptions, *_: object) -> RawTable:
    with open_zip(source) as archive:
        entries = {entry.filename.removesuffix(".npy"): entry for entry in archive.infolist()}
        if {"indptr", "indices", "data"} <= entries.keys():
            raise InputError(
                "It is a sparse matrix. Export it with np.save('vectors.npy', matrix.toarray())."
            )
        shapes = {
            name: read_header(archive.open(entry), entry.file_size)[0] for name, entry in entries.items()
        }
        return table_of_named_arrays(
            shapes, lambda name: read_npy(archive.open(entries[name]), entries[name].file_size), options
        )


def table_of_named_arrays(
    shapes: dict[str, tuple[int, ...]], load: Callable[[str], NDArray[Any]], options: ReadOptions
) -> RawTable:
    matrices = [name for name, shape in shapes.items() if len(shape) in (2, 3)]
    chosen = choose_part(matrices, "matrices", options)
    table = table_of_array(load(chosen))
    flat = [name for name, shape in shapes.items() if len(shape) == 1]
    id_names = [name for name in flat if names.is_known(name, "item", "key")]
    id_names = id_names or [name for name in flat if name.startswith("arr_") and len(shapes) == 2]
    if unused := sorted(shapes.keys() - {chosen, *id_names[:1]}):
        table = replace(table, notes=(*table.notes, f"Read {quoted(chosen)}, and not {listed(unused)}."))
    if not id_names:
        return table
    ids, n_runs = array_column(load(id_names[0])), shapes[chosen][0] if "run" in table.columns else 1
    if len(ids) * n_runs != len(table):
        raise InputError(
            f"It has {len(ids):,} ids for {len(table) // n_runs:,} vectors. Save one id for each row, in order."
        )
    return replace(table, columns={"item": pa.chunked_array([ids] * n_runs), **table.columns})


NPZ = Format("npz", _recognises, _decode, may_be_archive=True)
