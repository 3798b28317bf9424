"""A run as a Parquet file, written so that the readers get everything back."""

import json
from dataclasses import asdict

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from evalcore.domain import Embeddings
from evalcore.domain.embeddings import Derived, precision_of
from evalcore.domain.ids import as_arrow
from evalcore.readers.columns import vector_column
from evalcore.readers.metadata import ORIGIN_KEY, PACKING_KEY


def embeddings_parquet(embeddings: Embeddings) -> bytes:
    """Columns ``item`` and ``embedding``, with the run's origin in the schema's metadata."""
    metadata = {ORIGIN_KEY: json.dumps(asdict(embeddings.origin))} if embeddings.origin else {}
    if (codes := _codes(embeddings)) is None:
        column = vector_column(embeddings.vectors)
    else:
        column = pa.FixedSizeListArray.from_arrays(pa.array(codes.reshape(-1)), codes.shape[1])
        metadata[PACKING_KEY] = json.dumps({"dim": embeddings.dim, "scale": _scale(embeddings)})
    table = pa.table({"item": as_arrow(embeddings.item_ids), "embedding": column}, metadata=metadata or None)
    sink = pa.BufferOutputStream()
    # Parquet widens a byte to four, unless it may keep a dictionary of the values.
    pq.write_table(table, sink, use_dictionary=codes is not None)
    return bytes(sink.getvalue())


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
