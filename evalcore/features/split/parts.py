"""A log's three parts, as tables and as files."""

import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from evalcore.domain import InputError, LogSplit, Protocol
from evalcore.domain.log_split import TEST, TRAIN, VALIDATION
from evalcore.jobs import Study
from evalcore.study.outputs import input_paths, marked, recipe_of, require_output, write_file

PARTS = {"train": TRAIN, "validation": VALIDATION, "test": TEST}
_UNITS = {1: "s", 10**3: "ms", 10**6: "us", 10**9: "ns"}
# Seconds since 1970, in 1973. Smaller times are counts of days or steps, and would read as dates that are false.
_EARLIEST_DATE = 10**8


@dataclass(frozen=True)
class PartFiles:
    """These are the files that ``split`` writes into ``out``. With no ``out`` there are none."""

    out: str | Path | None
    log: Any
    protocol: Protocol
    force: bool
    study: Path | None

    def require_free(self, divided: LogSplit | None = None) -> None:
        """A file with no recipe is known as ours only by its events, so it passes until they are given."""
        for name, path in self._paths.items():
            is_ours = partial(self._is_part, divided, name)
            require_output(path, self.log, is_ours, force=self.force, study=self.study)

    def write(self, divided: LogSplit) -> dict[str, Path]:
        for name, path in self._paths.items():
            write_file(path, marked(part_parquet(divided, name), self._recipe))
        return self._paths

    @property
    def _paths(self) -> dict[str, Path]:
        return {} if self.out is None else {name: Path(self.out) / f"{name}.parquet" for name in PARTS}

    @property
    def _recipe(self) -> str:
        source = self.study if self.log is None else self.log
        recipe = {
            "split": [path.name for path in input_paths(source)][:1],
            "cutoff": self.protocol.cutoff or "",
        }
        return json.dumps(recipe | ({"target": "visit"} if self.protocol.by_visit else {}))

    def _is_part(self, divided: LogSplit | None, name: str, path: Path) -> bool:
        if divided is None:
            return recipe_of(path) in (self._recipe, "")
        if recipe_of(path) == self._recipe:
            return True
        return pd.read_parquet(path).drop(columns="time", errors="ignore").equals(divided.events(PARTS[name]))


def part_table(divided: LogSplit, part: int) -> pd.DataFrame:
    table, log = divided.events(part), divided.log
    if divided.visit_starts is not None:
        table["visit"] = divided.visit_starts.searchsorted((divided.parts == part).nonzero()[0], "right")
    if log.timestamps is None or log.timestamps.max() // log.ticks_per_second < _EARLIEST_DATE:
        return table
    unit = _UNITS[log.ticks_per_second]
    return table.assign(time=table["timestamp"].to_numpy().astype(f"datetime64[{unit}]"))


def part_parquet(divided: LogSplit, name: str) -> bytes:
    return bytes(part_table(divided, PARTS[name]).to_parquet(index=False))


def training_part(study: Study) -> bytes:
    """Return the training part under the study's protocol, as a Parquet file."""
    if (split := study.log_split()) is None:
        raise InputError("The study has no log, so there is no training part. Add a log.")
    return part_parquet(study.load(split), "train")
