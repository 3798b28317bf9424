"""Why the pick: its gap to a rival, slice by slice, and real cases from each slice."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from evalcore.domain.wording import counted, quoted
from evalcore.features.compare.figures.why import WHY_READING, gaps_figure
from evalcore.features.compare.shoppers.workflow import titles_of
from evalcore.features.compare.slices import slice_grades
from evalcore.present.section import Section, Table
from evalcore.tasks.table import TASKS
from evalcore.tasks.task import Conditions, Task
from evalcore.verdict.scoreboard import Outcomes, grade
from evalcore.verdict.slices import Gaps, SliceGap, gaps_between
from evalcore.verdict.verdict import Verdict

if TYPE_CHECKING:
    from evalcore.features.compare.comparison import Comparison

_MOST_DRAWN, _CASES_SHOWN = 8, 8


@dataclass(frozen=True)
class Why:
    """The ``pair`` is the pick and its rival, as judged by one ``method``. A lone run hides the luck of training."""

    task: Task
    method: str
    measure: str
    pair: tuple[str, str]
    gaps: Gaps
    has_lone_run: bool

    @property
    def drawn(self) -> list[SliceGap]:
        """Take the largest reason each way, then the other reasons, then the slices farthest from the whole gap."""
        rest = sorted(self.gaps.tried, key=lambda gap: -abs(gap.gain.value - self.gaps.whole.value))
        chosen = list(dict.fromkeys([*self._largest(1), *self._largest(-1), *self.gaps.reasons, *rest]))
        return sorted(chosen[:_MOST_DRAWN], key=lambda gap: -gap.gain.value)

    def label(self, gap: SliceGap) -> str:
        return f"{self.task.slicings[gap.by].title}: {gap.group}"

    def sentence(self) -> str:
        """Name the largest reason for the pick and the largest against it."""
        pick, rival = map(quoted, self.pair)
        if not self.gaps.reasons:
            tried = counted(len(self.gaps.tried), "slice")
            return f"Of {tried} of the test, none stands out in the gap between {pick} and {rival}."
        said = [
            f"{verb} most on {self._on(gap)}"
            for side, verb in ((1, "gains"), (-1, "loses"))
            for gap in self._largest(side)
        ]
        rest = "" if self._largest(-1) else "; no slice stands out against it"
        return f"Against {rival}, {pick} {', and '.join(said)}{rest}."

    def section(self) -> Section:
        lone = "With one run, a slice may owe something to the luck of that training."
        records = [self._record(gap) | {"stands_out": gap in self.gaps.reasons} for gap in self.gaps.tried]
        return Section(
            "Why",
            self.sentence(),
            figure=lambda: gaps_figure(
                {self.label(gap): gap for gap in self.drawn}, self.gaps, self.pair, self.measure
            ),
            caption=WHY_READING.format(counted(len(self.gaps.tried), "slice")),
            notes=[lone] if self.has_lone_run and self.gaps.reasons else [],
            tables=[Table(f"The gap on every {self.task.name} slice", pd.DataFrame(records), shown=False)],
        )

    def to_json(self) -> list[dict[str, Any]]:
        pick, rival = map(quoted, self.pair)
        return [
            self._record(gap)
            | {
                "sentence": f"{pick} {'beats' if gap.gain.value > 0 else 'trails'} {rival} on {self._on(gap)}."
            }
            for gap in self.gaps.reasons
        ]

    def cases(self, comparison: "Comparison", gap: SliceGap) -> pd.DataFrame:
        """Draw at random cases of a slice on which the first runs differ, with a column of each one's answers."""
        snapshot, conditions = comparison.snapshot, comparison.conditions
        outcomes = snapshot.outcomes(comparison.method(self.task.name, self.method))
        first, second = (self.task.answers(conditions, outcomes[name][0][0]) for name in self.pair)
        keep = self.task.slices(gap.by, conditions)[gap.group].ravel() & (first != second)
        places = np.random.default_rng(0).permutation(np.flatnonzero(keep))[:_CASES_SHOWN]
        frame = self.task.describe(conditions, places)
        catalogue = snapshot.study.load(ref) if (ref := snapshot.plan.catalogue) else None
        for column in frame.filter(regex="item$"):
            frame[column] = titles_of(pd.Index(frame[column]), catalogue)
        answers = zip(self.pair, (first[places], second[places]), strict=True)
        return frame.assign(**{quoted(name): each for name, each in answers})

    def _largest(self, side: int) -> list[SliceGap]:
        return [gap for gap in self.gaps.reasons if side * gap.gain.value > 0][:1]

    def _on(self, gap: SliceGap) -> str:
        first, second = gap.scores
        return f"{quoted(self.label(gap))} ({first:.3f} against {second:.3f}, n = {gap.gain.n:,})"

    def _record(self, gap: SliceGap) -> dict[str, Any]:
        gain = dict(zip(("gain", "low", "high", "n"), vars(gap.gain).values(), strict=True))
        return {"task": self.task.name, "slice": gap.by, "group": gap.group, **gain}


def why_of(comparison: "Comparison", task: str) -> Why | None:
    """Hold the pick against the current candidate, or else its nearest rival. Without a slice to try, give None."""
    verdict, snapshot = comparison.verdict(task), comparison.snapshot
    if not (pick := verdict.pick) or not (losses := verdict.losses[pick]):
        return None
    pair = pick, max(losses, key=lambda name: (name == verdict.current, losses[name].share))
    if (fits := verdict.partly_retrained) and all(map(fits.row, pair)):
        verdict = fits
    why = snapshot.study.memo(
        ("why", snapshot.key, task, verdict.method, verdict.metric, pair),
        lambda: _why(verdict, pair, snapshot.outcomes(verdict.judge), comparison.conditions),
    )
    return why if why.gaps.tried else None


def _why(verdict: Verdict, pair: tuple[str, str], outcomes: Outcomes, conditions: Conditions) -> Why:
    task, metric, outcomes = TASKS[verdict.task], verdict.metric, {name: outcomes[name] for name in pair}
    by_slicing = {
        by: slice_grades(task, by, conditions, metric, outcomes) for by in task.slicings_for(conditions)
    }
    slices = {
        (by, group): grades
        for by, groups in by_slicing.items()
        for group, grades in groups.items()
        if len(groups) > 1
    }
    whole = grade(task.grader(conditions), metric, outcomes)
    gaps = gaps_between(pair, whole, slices)
    lone = min(map(len, outcomes.values())) == 1
    return Why(task, verdict.method, f"{verdict.judge.title} ({verdict.metric_title})", pair, gaps, lone)
