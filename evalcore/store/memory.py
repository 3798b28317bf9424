"""What this process has loaded lately, so that a click or the next job does not read it again."""

import dataclasses
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np
import pandas as pd

T = TypeVar("T")


class Recent:
    """Keeps the latest values that fit in ``budget`` bytes, and the last ``at_least`` of any size."""

    def __init__(self, budget: int, at_least: int = 0) -> None:
        self._budget, self._at_least = budget, at_least
        self._values: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._total = 0
        self._lock = threading.Lock()

    def find(self, key: Hashable) -> Any:
        with self._lock:
            if key not in self._values:
                return None
            self._values.move_to_end(key)
            return self._values[key][0]

    def keep(self, key: Hashable, value: T) -> T:
        size = _bytes_of(value)
        with self._lock:
            if key not in self._values and (size <= self._budget or self._at_least):
                self._values[key] = value, size
                self._total += size
            while self._total > self._budget and len(self._values) > self._at_least:
                self._total -= self._values.popitem(last=False)[1][1]
        return value

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        found = self.find(key)
        return self.keep(key, make()) if found is None else found

    def clear(self) -> None:
        with self._lock:
            self._values.clear()
            self._total = 0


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
RESULTS = Recent(256 << 20)
