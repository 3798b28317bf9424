"""What the product's own Parquet files say in their metadata: a run's origin, and how its vectors are packed."""

import json
from typing import Any, TypeVar, get_origin, get_type_hints

import numpy as np
import pyarrow as pa

from evalcore.domain import InputError, Origin
from evalcore.domain.embeddings import BITS, Derived, Parent, bytes_per_item
from evalcore.readers import limits
from evalcore.readers.columns import vector_column, whole

ORIGIN_KEY = b"evalcore.origin"
PACKING_KEY = b"evalcore.packing"
_MOST_GENERATIONS = 50
Record = TypeVar("Record")


def unpacked(table: pa.Table) -> pa.Table:
    """A compact file's table, with its int8 codes or packed bits as the vectors that they stand for."""
    packing = (table.schema.metadata or {}).get(PACKING_KEY)
    place = table.schema.get_field_index("embedding")
    kind = getattr(table.column(place).type, "value_type", None) if place >= 0 else None
    if packing is None or kind not in (pa.int8(), pa.uint8()) or not len(table):
        return table
    misfit = InputError("Its compact vectors do not fit their description. Derive them again.")
    try:
        fields = json.loads(packing)
        dim, scale = int(fields["dim"]), np.float32(fields["scale"])
        codes = whole(table.column(place)).flatten().to_numpy().reshape(len(table), -1)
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
