"""Content digests: the keys of stored inputs and results."""

import hashlib
import json
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from evalcore.domain.ids import as_arrow


def digest_of(*parts: Any) -> str:
    """Return the SHA-256 of every byte of arrays, text indexes and JSON values, in the order given."""
    state = hashlib.sha256()
    for part in parts:
        if isinstance(part, pd.Index):
            offsets, text = _text_buffers(as_arrow(part))
            state.update(f"text{len(part)}".encode())
            state.update(offsets.data)
            state.update(text)
        elif isinstance(part, np.ndarray):
            state.update(f"{part.dtype.str}{part.shape}".encode())
            state.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
        else:
            state.update(json.dumps([part], sort_keys=True).encode())
    return state.hexdigest()


def _text_buffers(texts: pa.Array) -> tuple[np.ndarray, memoryview]:
    if len(texts) == 0:
        return np.zeros(1, np.int64), memoryview(b"")
    _, offset_buffer, text_buffer = texts.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64)[texts.offset : texts.offset + len(texts) + 1]
    return offsets - offsets[0], memoryview(text_buffer or b"")[offsets[0] : offsets[-1]]
