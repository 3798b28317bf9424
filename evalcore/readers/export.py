"""The product's own files, written so that the readers get everything back."""

import json
from dataclasses import asdict

import pyarrow as pa
import pyarrow.parquet as pq

from evalcore.domain import Embeddings
from evalcore.domain.ids import as_arrow
from evalcore.readers.table import vector_column

ORIGIN_KEY = b"evalcore.origin"


def embeddings_parquet(embeddings: Embeddings) -> bytes:
    """Columns ``item`` and ``embedding``, with the run's origin in the schema's metadata."""
    metadata = {ORIGIN_KEY: json.dumps(asdict(embeddings.origin))} if embeddings.origin else None
    columns = {"item": as_arrow(embeddings.item_ids), "embedding": vector_column(embeddings.vectors)}
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(columns, metadata=metadata), sink, use_dictionary=False)
    return bytes(sink.getvalue())
