"""A log's three parts, as tables and as files."""

import json
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from evalcore.domain import InputError, LogSplit
from evalcore.domain.log_split import TEST, TRAIN, UNUSED, VALIDATION
from evalcore.jobs import Study
from evalcore.present.notebook import as_html
from evalcore.study.outputs import input_paths, marked, recipe_of, require_output, write_file
from evalcore.study.settings import Stated

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

PARTS = {"train": TRAIN, "validation": VALIDATION, "test": TEST}
_UNITS = {1: "s", 10**3: "ms", 10**6: "us", 10**9: "ns"}
# Seconds since 1970, in 1973. Smaller times are counts of days or steps, and would read as dates that are false.
_EARLIEST_DATE = 10**8


@dataclass(frozen=True, eq=False, repr=False)
class Split(Stated):
    """``train``, ``validation`` and ``test`` are tables of user, item and timestamp, in the protocol's order.

    A fourth column, ``time``, has the timestamp as a date and time in UTC, if the log has dates.
    """

    _split: LogSplit
    _files: dict[str, Path] = field(default_factory=dict)

    @property
    def train(self) -> pd.DataFrame:
        return part_table(self._split, TRAIN)

    @property
    def validation(self) -> pd.DataFrame:
        return part_table(self._split, VALIDATION)

    @property
    def test(self) -> pd.DataFrame:
        return part_table(self._split, TEST)

    def __repr__(self) -> str:
        split, cutoff = self._split, self._split.protocol.cutoff
        if split.is_own:
            return f"{len(split.train_items):,} of {len(split.log):,} events train. {split.words}"
        tested = f"first event from {cutoff} on" if cutoff else "last event"
        unused = (
            f" The other {self._unused:,} events from the cutoff on are not used." if self._unused else ""
        )
        return (
            f"{len(split.train_items):,} of {len(split.log):,} events train. For {split.n_testable_users:,} of "
            f"{len(split.log.user_ids):,} users the {tested} tests and the one before it validates.{unused}"
        )

    def _repr_html_(self) -> str:
        return as_html(self, self.to_frame())

    def to_frame(self) -> pd.DataFrame:
        """The size of each part."""
        log, records = self._split.log, []
        for name, part in PARTS.items():
            events = self._split.order[self._split.parts == part]
            sizes = len(events), len(pd.unique(log.users[events])), len(pd.unique(log.items[events]))
            records.append((name, *sizes))
        frame = pd.DataFrame(records, columns=["part", "events", "users", "items"])
        return frame.assign(file=[str(self._files[name]) for name in PARTS]) if self._files else frame

    def to_json(self) -> dict[str, Any]:
        parts = self.to_frame().to_dict("records")
        return {"parts": parts, "unused": self._unused, "cutoff": self._split.protocol.cutoff}

    def plot(self) -> "Figure":
        from evalcore.features.train.figures import parts_figure

        return parts_figure(self.to_frame())

    @property
    def _unused(self) -> int:
        return int((self._split.parts == UNUSED).sum())


@dataclass(frozen=True)
class PartFiles:
    """The files that ``split`` writes into ``out``, under the rule of ``outputs``. With no ``out`` there are none."""

    out: str | Path | None
    log: Any
    cutoff: str | None
    force: bool
    study: Path | None

    def require_free(self, divided: LogSplit | None = None) -> None:
        """A file with no recipe is known as ours only by its events, so it passes until they are given."""
        for name, path in self._paths.items():
            is_ours = partial(self._is_part, divided, name)
            require_output(path, self.log, is_ours, force=self.force, study=self.study)

    def write(self, divided: LogSplit) -> Split:
        for name, path in self._paths.items():
            write_file(path, marked(part_parquet(divided, name), self._recipe))
        return Split(divided, self._paths)

    @property
    def _paths(self) -> dict[str, Path]:
        return {} if self.out is None else {name: Path(self.out) / f"{name}.parquet" for name in PARTS}

    @property
    def _recipe(self) -> str:
        source = self.study if self.log is None else self.log
        return json.dumps(
            {"split": [path.name for path in input_paths(source)][:1], "cutoff": self.cutoff or ""}
        )

    def _is_part(self, divided: LogSplit | None, name: str, path: Path) -> bool:
        if divided is None:
            return recipe_of(path) in (self._recipe, "")
        if recipe_of(path) == self._recipe:
            return True
        return pd.read_parquet(path).drop(columns="time", errors="ignore").equals(divided.events(PARTS[name]))


def part_table(divided: LogSplit, part: int) -> pd.DataFrame:
    table, log = divided.events(part), divided.log
    if log.timestamps is None or log.timestamps.max() // log.ticks_per_second < _EARLIEST_DATE:
        return table
    unit = _UNITS[log.ticks_per_second]
    return table.assign(time=table["timestamp"].to_numpy().astype(f"datetime64[{unit}]"))


def part_parquet(divided: LogSplit, name: str) -> bytes:
    return bytes(part_table(divided, PARTS[name]).to_parquet(index=False))


def training_part(study: Study) -> bytes:
    """As a Parquet file, under the study's protocol."""
    if (split := study.log_split()) is None:
        raise InputError("The study has no log, so there is no training part. Add a log.")
    return part_parquet(study.load(split), "train")
