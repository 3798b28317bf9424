"""What ``split`` returns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from evalcore.domain import LogSplit
from evalcore.domain.log_split import TEST, TRAIN, UNUSED, VALIDATION
from evalcore.features.split.parts import PARTS, part_table
from evalcore.present.result import Result
from evalcore.present.section import Section, Table


@dataclass(frozen=True, eq=False, repr=False)
class Split(Result):
    """``train``, ``validation`` and ``test`` are tables of user, item and timestamp, in the protocol's order.

    ``time`` has the timestamp as a date and time in UTC, if the log has dates. In a split by visits, ``visit``
    numbers them.
    """

    _split: LogSplit
    _files: dict[str, Path]

    @property
    def train(self) -> pd.DataFrame:
        return part_table(self._split, TRAIN)

    @property
    def validation(self) -> pd.DataFrame:
        return part_table(self._split, VALIDATION)

    @property
    def test(self) -> pd.DataFrame:
        return part_table(self._split, TEST)

    def sections(self) -> list[Section]:
        return [
            Section("The split", self._sentence(), figure=self.plot, tables=[Table("Parts", self.to_frame())])
        ]

    def _sentence(self) -> str:
        split, cutoff = self._split, self._split.protocol.cutoff
        if split.is_own or split.protocol.by_visit:
            return f"{len(split.train_items):,} of {len(split.log):,} events train. {split.words}"
        tested = f"first event from {cutoff} on" if cutoff else "last event"
        unused = (
            f" The other {self._unused:,} events from the cutoff on are not used." if self._unused else ""
        )
        return (
            f"{len(split.train_items):,} of {len(split.log):,} events train. For {split.n_testable_users:,} of "
            f"{len(split.log.user_ids):,} users the {tested} tests and the one before it validates.{unused}"
        )

    def to_frame(self) -> pd.DataFrame:
        """Return the size of each part."""
        log, records = self._split.log, []
        for name, part in PARTS.items():
            events = self._split.order[self._split.parts == part]
            sizes = len(events), len(pd.unique(log.users[events])), len(pd.unique(log.items[events]))
            records.append((name, *sizes))
        frame = pd.DataFrame(records, columns=["part", "events", "users", "items"])
        return frame.assign(file=[str(self._files[name]) for name in PARTS]) if self._files else frame

    def answer_json(self) -> dict[str, Any]:
        parts, protocol = self.to_frame().to_dict("records"), self._split.protocol
        return {"parts": parts, "unused": self._unused, "cutoff": protocol.cutoff, "target": protocol.target}

    def plot(self) -> Any:
        from evalcore.present.theme import bars_figure

        return bars_figure(list(PARTS), self.to_frame()["events"], "Events")

    @property
    def _unused(self) -> int:
        return int((self._split.parts == UNUSED).sum())
