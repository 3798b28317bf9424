"""The memo: what this process has loaded or worked out lately, so that a click or the next job need not.

Every key is a tuple that starts with its study's scope. Nothing passes between studies, and ``forget`` clears one.
"""

import dataclasses
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np
import pandas as pd

T = TypeVar("T")
Key = tuple[Hashable, ...]


class Recent:
    """A shelf keeps the latest values that fit in ``budget`` bytes, and the last ``at_least`` of any size.

    No value counts as under ``least_bytes``, which bounds the number of those whose size cannot be told.
    """

    def __init__(self, budget: int, at_least: int = 0, least_bytes: int = 0) -> None:
        self._budget, self._at_least, self._least_bytes = budget, at_least, least_bytes
        self._values: OrderedDict[Key, tuple[Any, int]] = OrderedDict()
        self._total = 0
        # Dropping a value can end a temporary study, which then clears its own.
        self._lock = threading.RLock()

    def find(self, key: Key) -> Any:
        with self._lock:
            if key not in self._values:
                return None
            self._values.move_to_end(key)
            return self._values[key][0]

    def keep(self, key: Key, value: T) -> T:
        size = max(_bytes_of(value), self._least_bytes)
        with self._lock:
            if key not in self._values and (size <= self._budget or self._at_least):
                self._values[key] = value, size
                self._total += size
            while self._total > self._budget and len(self._values) > self._at_least:
                _, (_oldest, freed) = self._values.popitem(last=False)
                self._total -= freed
        return value

    def get(self, key: Key, make: Callable[[], T]) -> T:
        found: T = self.find(key)
        if found is None and (found := make()) is not None:
            self.keep(key, found)
        return found

    def clear(self, scope: str | None = None) -> None:
        """Drop one study's values, or else all."""
        with self._lock:
            dropped = [self._values.pop(key) for key in list(self._values) if scope in (None, key[0])]
            self._total -= sum(size for _, size in dropped)


def _bytes_of(value: Any) -> int:
    if isinstance(value, np.ndarray | pd.Index | pd.Series):
        return int(value.nbytes)
    if isinstance(value, pd.DataFrame):
        return int(value.memory_usage().sum())
    if dataclasses.is_dataclass(value):
        return sum(_bytes_of(getattr(value, field.name)) for field in dataclasses.fields(value))
    if isinstance(value, dict | list | tuple):
        return sum(map(_bytes_of, value.values() if isinstance(value, dict) else value))
    return len(value) if isinstance(value, str) else 64


# Every job needs the same log, catalogue and two splits, so they stay. A large run is never kept.
SHARED_INPUTS = Recent(256 << 20, at_least=6)
RUNS = Recent(128 << 20)
RESULTS = Recent(192 << 20)
# Plans, tables and figures. Those of one page stay, however large.
VIEWS = Recent(64 << 20, at_least=32, least_bytes=512 << 10)


def forget(scope: str | None = None) -> None:
    """Drop all that is kept of one study, or else of all."""
    for shelf in (SHARED_INPUTS, RUNS, RESULTS, VIEWS):
        shelf.clear(scope)
