"""How small a candidate can get: each derived size against its parent, on the same cases and run by run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from evalcore.domain.embeddings import Derived, bytes_per_item, precision_of
from evalcore.domain.wording import counted, listed, percent, plural, quoted
from evalcore.jobs import CandidateRef
from evalcore.metrics.intervals import Estimate, Measurement, Noise
from evalcore.present.result import Shown
from evalcore.present.section import Section, Table
from evalcore.scores.errors import measured_lift_error
from evalcore.tasks.table import TASKS
from evalcore.verdict.scoreboard import Grade, Scoreboard
from evalcore.verdict.verdict import Verdict
from evalcore.verdict.wording import judged_by, with_score

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from evalcore.features.compare.comparison import Comparison

Runs = Sequence[Sequence[Measurement]]
"""One measurement for each run and seed."""


@dataclass(frozen=True)
class Size:
    """A smaller size. ``change`` is the share of its parent's score that it gains, as measured.

    ``sure_change`` is the same, widened for the number of sizes tried and for the score's error. It settles
    ``within_margin``, which is "yes", "no" or "cannot tell".
    """

    candidate: str
    bytes: int
    change: Estimate
    sure_change: Estimate
    within_margin: str


@dataclass(frozen=True)
class Family:
    """A parent and its smaller ``sizes``, smallest first. The ``unjudged`` have no score or no fair one."""

    parent: str
    bytes: int
    sizes: list[Size]
    unjudged: list[str]

    @property
    def smallest(self) -> Size | None:
        """The smallest size that is shown to lose less than the margin."""
        return next((size for size in self.sizes if size.within_margin == "yes"), None)


@dataclass(frozen=True, repr=False)
class Sizes(Shown):
    """The smallest size of each parent that is shown to lose less than ``margin``, a share of its score.

    It is false if no candidate has its parent in the comparison.
    """

    verdict: Verdict
    margin: float
    families: tuple[Family, ...]
    colours: Mapping[str, str] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.families)

    def __repr__(self) -> str:
        return " ".join(self.sentences()) or "No candidate here is a smaller size of another."

    def sections(self) -> list[Section]:
        from evalcore.features.compare.figures.sizes import SIZES_READING

        numbers = self.to_frame()
        shares = {column: numbers[column].map("{:+.1%}".format) for column in ("change", "at_worst")}
        headings = {
            "bytes": "bytes per item",
            "change": "change in score",
            "at_worst": "at worst",
            "within_margin": f"loses less than {percent(self.margin)}",
        }
        return [
            Section(
                "Size",
                paragraphs=self.sentences() or [repr(self)],
                figure=self.plot if self.verdict.fair else None,
                caption=SIZES_READING if len(numbers) else "",
                tables=[Table("Sizes", numbers.assign(**shares), numbers=numbers, headings=headings)],
            )
        ]

    @property
    def smallest(self) -> dict[str, str | None]:
        """Each parent's smallest size that will do, or None where none is shown to be within the margin."""
        return {each.parent: each.smallest.candidate if each.smallest else None for each in self.families}

    def sentences(self) -> list[str]:
        """Return one answer for each parent."""
        return [" ".join(self._sentences_on(family)) for family in self.families]

    def to_frame(self) -> pd.DataFrame:
        """Return one row for each judged size. ``change`` and ``at_worst`` are shares of the parent's score."""
        columns = ["candidate", "parent", "bytes", "change", "at_worst", "within_margin"]
        records = [
            vars(size)
            | {"parent": each.parent, "change": size.change.value, "at_worst": size.sure_change.low}
            for each in self.families
            for size in each.sizes
        ]
        return pd.DataFrame(records, columns=columns)

    def to_json(self) -> dict[str, Any]:
        families = [
            asdict(family) | {"smallest": self.smallest[family.parent], "sentence": sentence}
            for family, sentence in zip(self.families, self.sentences(), strict=True)
        ]
        basis = {key: getattr(self.verdict, key) for key in ("task", "method", "metric", "provisional")}
        return basis | {"margin": self.margin, "parents": families}

    def plot(self) -> "Figure":
        """Draw every candidate's score against its bytes per item."""
        from evalcore.features.compare.figures.sizes import sizes_figure

        families = {family.parent: [size.candidate for size in family.sizes] for family in self.families}
        sizes = [size for family in self.families for size in family.sizes]
        within = [size.candidate for size in sizes if size.within_margin == "yes"]
        return sizes_figure(
            self.verdict, self.verdict.item_bytes, families, within, self.margin, self.colours
        )

    def _sentences_on(self, family: Family) -> Iterator[str]:
        verdict, parent, judge = self.verdict, quoted(family.parent), judged_by(self.verdict)
        row = verdict.row(family.parent)
        if verdict.objection or family.parent in verdict.leaked:
            yield f"The sizes of {parent} cannot be judged. {verdict.objection or 'It saw the test events.'}"
            return
        if not row or not family.sizes:
            yield f"The sizes of {parent} cannot be judged until it and they have a fair score by {judge}."
            return
        limit = f"shown to lose less than {percent(self.margin)} of its {verdict.metric_title} by {judge}"
        if size := family.smallest:
            yield (
                f"The smallest size of {parent} that is {limit} is {quoted(size.candidate)}: "
                f"{size.bytes:,} bytes an item in place of {family.bytes:,}. {_scores(size)}"
            )
        else:
            yield f"No smaller size of {parent} is {limit}."
        yield from self._doubts(family, size, row.error)
        if family.unjudged:
            yield f"Not judged, for want of a fair score by {judge}: {listed(family.unjudged)}."
        if baseline := verdict.row(row.baseline or ""):
            # Some metrics give much for nothing, and a small share of the score is then a large share of its worth.
            rival = with_score(baseline)
            if row.above_baselines:
                share = self.margin * row.score.value / (row.score.value - baseline.score.value)
                yield f"The margin is {percent(share)} of the lead of {parent} ({row.score.value:.3f}) over {rival}."
            else:
                yield f"{parent} itself ({row.score.value:.3f}) does not clearly beat {rival}."

    def _doubts(self, family: Family, chosen: Size | None, error: float | None) -> Iterator[str]:
        """Name the smallest size that looks good enough without being shown to be, and what would settle it."""
        hopeful = (size for size in family.sizes if size.change.value > -self.margin)
        if (size := next(hopeful, None)) is None or (chosen and size.bytes >= chosen.bytes):
            return
        yield f"{quoted(size.candidate)} ({counted(size.bytes, 'byte')}) may do, but that is not shown."
        if error is None:
            yield f"It scores {size.change.value:+.1%}, by a score whose error is not known. Retrain to settle it."
        elif error:
            yield f"{_scores(size)} That allows for the score's own error, which retraining removes."
        else:
            yield f"{_scores(size)} More {plural(TASKS[self.verdict.task].case_noun)} or runs would narrow that."


def sizes_of(comparison: "Comparison", verdict: Verdict, margin: float) -> Sizes:
    """Hold each smaller size against its parent, by the verdict's method and metric."""
    families = [
        _family(comparison, verdict, margin, parent, children)
        for parent, children in smaller_sizes(comparison.snapshot.plan.candidates).items()
    ]
    return Sizes(verdict, margin, tuple(families), comparison.colours)


def candidate_bytes(candidate: CandidateRef) -> int:
    """Return the bytes of one item. Vectors that were not derived count as float32."""
    return max(bytes_per_item(run.dim, precision_of(run.origin)) for run in candidate.runs)


def smaller_sizes(candidates: Mapping[str, CandidateRef]) -> dict[str, dict[str, list[int]]]:
    """Return each parent's smaller descendants, and for each of their runs the parent's run that it came from.

    Runs are known by their vectors, so a new name changes nothing. The parent is the earliest ancestor that is
    here, or small losses would add up unseen. A plain join is the parent of the same join with further steps.
    """
    places: dict[tuple[str, ...], tuple[str, int]] = {}
    for name, candidate in candidates.items():
        for number, run in enumerate(candidate.runs):
            places.setdefault((run.digest,), (name, number))
            if isinstance(run.origin, Derived) and not run.origin.shrinks:
                places.setdefault(next(_ancestry(run.origin)), (name, number))
    found: dict[str, dict[str, list[int]]] = {}
    for name, candidate in candidates.items():
        lines = [[places[key] for key in _ancestry(run.origin) if key in places] for run in candidate.runs]
        if all(lines) and len(parents := {line[-1][0] for line in lines}) == 1:
            parent = parents.pop()
            if candidate_bytes(candidate) < candidate_bytes(candidates[parent]):
                found.setdefault(parent, {})[name] = [line[-1][1] for line in lines]
    return found


def paired_changes(child: Runs, parent: Runs, error: float | None, among: int) -> tuple[Estimate, Estimate]:
    """Return the child's lift over its parent, as measured and as widened. The runs of the two are in pairs.

    What makes a run lucky it hands on, so only the spread of the runs' differences counts as noise.
    """
    top, bottom = Grade.of(child), Grade.of(parent)
    ratio = top.mean.value / bottom.mean.value if bottom.mean.value > 0 else 1.0
    differences = [
        [
            Measurement(one.value - ratio * other.value, one.deviations - ratio * other.deviations, one.n)
            for one, other in zip(*pair, strict=True)
        ]
        for pair in zip(child, parent, strict=True)
    ]
    grades = {
        "child": replace(top, noise=Grade.of(differences).noise),
        "parent": replace(bottom, noise=Noise(bottom.noise.sample)),
    }
    board = Scoreboard(grades, error)
    return board.lift("child", "parent"), board.deciding_lift("child", "parent", among, error)


def _ancestry(origin: Any) -> Iterator[tuple[str, ...]]:
    """Yield the parents' digests, then the grandparent's and so on, as far back as a join and its weights."""
    while isinstance(origin, Derived):
        weights = str(origin.settings.get("weights", "")).split()
        yield (*(parent.digest for parent in origin.parents), *weights)
        origin = origin.parents[0].origin if len(origin.parents) == 1 else None


def _family(
    comparison: "Comparison", verdict: Verdict, margin: float, parent: str, children: Mapping[str, list[int]]
) -> Family:
    fair, n_bytes = {row.candidate: row for row in verdict.fair}, verdict.item_bytes
    if verdict.objection or parent not in fair:
        return Family(parent, n_bytes[parent], [], list(children))
    jobs = comparison.snapshot.jobs[verdict.judge]
    study, grader = comparison.snapshot.study, TASKS[verdict.task].grader(comparison.conditions)
    measured = {
        name: [
            {
                seed: grader.measure(verdict.metric, outcome)
                for seed, job in enumerate(seeds)
                if (outcome := study.result(job)) is not None
            }
            for seeds in jobs[name]
        ]
        for name in (parent, *children)
        if name in fair
    }
    sizes = []
    for name in children.keys() & measured.keys():
        pairs = [
            ([own[seed] for seed in seeds], [measured[parent][source][seed] for seed in seeds])
            for own, source in zip(measured[name], children[name], strict=False)
            if source < len(measured[parent])
            and (seeds := sorted(own.keys() & measured[parent][source].keys()))
        ]
        if pairs:
            child_runs, parent_runs = zip(*pairs, strict=True)
            error = fair[name].error and measured_lift_error(verdict.judge, verdict.metric)
            change, sure = paired_changes(child_runs, parent_runs, error, len(children))
            within = "yes" if sure.low > -margin else "no" if sure.high < -margin else "cannot tell"
            sizes.append(Size(name, n_bytes[name], change, sure, within))
    sizes.sort(key=lambda size: (size.bytes, -size.sure_change.low, size.candidate))
    judged = {size.candidate for size in sizes}
    return Family(parent, n_bytes[parent], sizes, [name for name in children if name not in judged])


def _scores(size: Size) -> str:
    return f"It scores {size.change.value:+.1%}, and at worst {size.sure_change.low:+.1%}."
