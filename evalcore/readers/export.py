"""The product's own files, written so that the readers get everything back."""

import json
from dataclasses import asdict
from typing import Any, TypeVar, get_origin, get_type_hints

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from evalcore.domain import Embeddings, InputError, Origin
from evalcore.domain.embeddings import BITS, Derived, Parent, bytes_per_item, precision_of
from evalcore.domain.ids import as_arrow
from evalcore.readers import limits
from evalcore.readers.table import vector_column, whole

ORIGIN_KEY = b"evalcore.origin"
_PACKING_KEY = b"evalcore.packing"
_MOST_GENERATIONS = 50
Record = TypeVar("Record")


def embeddings_parquet(embeddings: Embeddings) -> bytes:
    """Columns ``item`` and ``embedding``, with the run's origin in the schema's metadata."""
    metadata = {ORIGIN_KEY: json.dumps(asdict(embeddings.origin))} if embeddings.origin else {}
    if (codes := _codes(embeddings)) is None:
        column = vector_column(embeddings.vectors)
    else:
        column = pa.FixedSizeListArray.from_arrays(pa.array(codes.reshape(-1)), codes.shape[1])
        metadata[_PACKING_KEY] = json.dumps({"dim": embeddings.dim, "scale": _scale(embeddings)})
    table = pa.table({"item": as_arrow(embeddings.item_ids), "embedding": column}, metadata=metadata or None)
    sink = pa.BufferOutputStream()
    # Parquet widens a byte to four, unless it may keep a dictionary of the values.
    pq.write_table(table, sink, use_dictionary=codes is not None)
    return bytes(sink.getvalue())


def unpacked(table: pa.Table) -> pa.Table:
    """A compact file's table, with its int8 codes or packed bits as the vectors that they stand for."""
    packing = (table.schema.metadata or {}).get(_PACKING_KEY)
    place = table.schema.get_field_index("embedding")
    if packing is None or place < 0 or not len(table):
        return table
    column = whole(table.column(place))
    kind = getattr(column.type, "value_type", None)
    if kind not in (pa.int8(), pa.uint8()):
        return table
    misfit = InputError("Its compact vectors do not fit their description. Derive them again.")
    try:
        fields = json.loads(packing)
        dim, scale = int(fields["dim"]), np.float32(fields["scale"])
        codes = column.flatten().to_numpy().reshape(len(table), -1)
    except (ValueError, TypeError, LookupError, OverflowError):
        raise misfit from None
    precision = "int8" if kind == pa.int8() else "binary"
    if codes.shape[1] != bytes_per_item(dim, precision):
        raise misfit
    limits.require_matrix(len(table), dim)
    vectors = codes * scale if precision == "int8" else np.unpackbits(codes, 1, dim) * np.float32(2) - 1
    return table.set_column(place, "embedding", vector_column(vectors))


def origin_of(fields: Any, depth: int = 0) -> Origin | None:
    """From a file's metadata; None unless all of it is well formed."""
    try:
        if "parents" not in fields:
            return _checked(Origin, fields)
        if depth >= _MOST_GENERATIONS or not fields["parents"] or not 0 < fields["scale"] < np.inf:
            return None
        listed = (each | {"origin": origin_of(each["origin"], depth + 1)} for each in fields["parents"])
        origin = _checked(Derived, fields | {"parents": tuple(_checked(Parent, each) for each in listed)})
        return origin if origin.settings.get("precision", "float32") in BITS else None
    except (TypeError, KeyError):
        return None


def _checked(record: type[Record], fields: dict[str, Any]) -> Record:
    """No field but the note may be missing, since a default would claim that the run saw nothing."""
    hints, fields = get_type_hints(record), {"note": ""} | fields
    for name, hint in hints.items():
        plain: Any = get_origin(hint) if get_origin(hint) in (dict, tuple) else hint
        if not isinstance(fields[name], plain):
            raise TypeError(name)
    return record(**{name: fields[name] for name in hints})


def _scale(run: Embeddings) -> float:
    return run.origin.scale if isinstance(run.origin, Derived) else 1.0


def _codes(run: Embeddings) -> NDArray[np.int8 | np.uint8] | None:
    """None if there is no compact form. A rotated or averaged run keeps its origin, but no longer has one."""
    precision, scale = precision_of(run.origin), np.float32(_scale(run))
    if precision == "binary" and (np.abs(run.vectors) == 1).all():
        return np.packbits(run.vectors > 0, axis=1)
    if precision == "int8":
        codes: NDArray[np.int8] = np.clip(np.rint(run.vectors / scale), -127, 127).astype(np.int8)
        if np.array_equal(codes * scale, run.vectors):
            return codes
    return None
