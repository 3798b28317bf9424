"""The verb ``split``."""

import json
from dataclasses import dataclass, field
from functools import partial
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from evalcore.domain import LogSplit, Protocol, split_log
from evalcore.domain.log_split import TEST, TRAIN, UNUSED, VALIDATION
from evalcore.readers import read_log
from evalcore.readers.options import DEFAULTS, ReadOptions
from evalcore.workflows.outputs import input_paths, marked, recipe_of, require_output, write_file

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

PARTS = {"train": TRAIN, "validation": VALIDATION, "test": TEST}


@dataclass(frozen=True, eq=False, repr=False)
class Split:
    """``train``, ``validation`` and ``test`` are tables of user, item and timestamp, in the protocol's order."""

    _split: LogSplit
    _files: dict[str, Path] = field(default_factory=dict)

    @property
    def train(self) -> pd.DataFrame:
        return self._split.events(TRAIN)

    @property
    def validation(self) -> pd.DataFrame:
        return self._split.events(VALIDATION)

    @property
    def test(self) -> pd.DataFrame:
        return self._split.events(TEST)

    def __repr__(self) -> str:
        split, cutoff = self._split, self._split.protocol.cutoff
        tested = f"first event from {cutoff} on" if cutoff else "last event"
        unused = (
            f" The other {self._unused:,} events from the cutoff on are not used." if self._unused else ""
        )
        return (
            f"{len(split.train_items):,} of {len(split.log):,} events train. For {split.n_testable_users:,} of "
            f"{len(split.log.user_ids):,} users the {tested} tests and the one before it validates.{unused}"
        )

    def _repr_html_(self) -> str:
        return f"<p>{escape(repr(self))}</p>{self.to_frame().to_html(index=False)}"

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
        from evalcore.figures.training import parts_figure

        return parts_figure(self.to_frame())

    @property
    def _unused(self) -> int:
        return int((self._split.parts == UNUSED).sum())


def split(
    log: Any,
    *,
    cutoff: str | None = None,
    out: str | Path | None = None,
    force: bool = False,
    options: ReadOptions = DEFAULTS,
) -> Split:
    """Divide a log as ``compare`` does. Embeddings trained on ``train`` alone have seen no test event.

    ``out`` is a folder for train.parquet, validation.parquet and test.parquet. Only with ``force`` do they replace
    files that this same call did not write.
    """
    files = {} if out is None else {name: Path(out) / f"{name}.parquet" for name in PARTS}
    recipe = json.dumps({"split": [path.name for path in input_paths(log)][:1], "cutoff": str(cutoff or "")})
    for path in files.values():
        require_output(path, log, lambda old: recipe_of(old) in (recipe, ""), force=force)
    divided = split_log(read_log(log, options), None, Protocol(cutoff=str(cutoff) if cutoff else None))
    divided.require_cases()
    # A file with no recipe is known as ours only by its events, so it has to wait for them.
    for name, path in files.items():
        require_output(path, log, partial(_is_part, recipe, divided, name), force=force)
    for name, path in files.items():
        write_file(path, marked(part_parquet(divided, name), recipe))
    return Split(divided, files)


def _is_part(recipe: str, divided: LogSplit, name: str, path: Path) -> bool:
    return recipe_of(path) == recipe or pd.read_parquet(path).equals(divided.events(PARTS[name]))


def part_parquet(divided: LogSplit, name: str) -> bytes:
    return bytes(divided.events(PARTS[name]).to_parquet(index=False))
