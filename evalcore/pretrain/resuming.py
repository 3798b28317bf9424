"""Encoding that carries on where it was stopped."""

import os
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import Progress
from evalcore.domain.digest import digest_of
from evalcore.domain.ids import as_ids

_TEXTS_A_BLOCK = 512


def in_blocks(
    encode: Callable[[list[str]], NDArray[np.float32]], texts: Sequence[str], key: object, progress: Progress
) -> NDArray[np.float32]:
    """Return ``encode(texts)``. ``key`` names all else that the vectors depend on.

    Finished blocks wait in the user's cache until the last is done. They are not in a study, since there may be
    none, and a cluster's worker cannot reach it.
    """
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
    folder = cache / "evalcore" / "encoding" / digest_of(key, _TEXTS_A_BLOCK, as_ids(texts))
    blocks = []
    for start in range(0, len(texts), _TEXTS_A_BLOCK):
        progress(start / len(texts), f"text {start + 1:,} of {len(texts):,}")
        path = folder / f"{start}.npy"
        try:
            blocks.append(np.load(path))
        except (OSError, ValueError, EOFError):  # It is missing, or the kill cut it short.
            blocks.append(encode(list(texts[start : start + _TEXTS_A_BLOCK])))
            with suppress(OSError):  # A full or read-only cache costs only the chance to resume.
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                np.save(path, blocks[-1])
    shutil.rmtree(folder, ignore_errors=True)
    return np.vstack(blocks)
