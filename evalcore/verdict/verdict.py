"""Which candidate to use, in a sentence or two, and what would make that surer."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from evalcore.domain.wording import counted, joined, listed, percent, quoted
from evalcore.tasks.table import TASKS, baseline_title, metric_named
from evalcore.tasks.task import COUNTS, NO_VECTORS, is_baseline
from evalcore.verdict.decision import DEFAULT_MARGIN, SWITCH, Decision
from evalcore.verdict.gate import Lack
from evalcore.verdict.rows import ResultRow

RUN, SEED, SAMPLE, RUN_AND_SEED = "pre-training run", "downstream seed", "test sample", "run and seed"


@dataclass(frozen=True)
class Verdict:
    """The decision for one task, from the ``rows`` of one method and metric.

    It is ``provisional`` when the method is a score that stands in for retraining. ``seeded`` says that the method
    draws random numbers, and ``how`` names it in a sentence. Candidates without a row were ``screened`` out by a
    score, or are ``untested``. An ``objection`` to the test cases voids the verdict; an ``aside`` follows it.
    """

    rows: tuple[ResultRow, ...]
    provisional: bool
    seeded: bool = False
    how: str = ""
    screened: tuple[str, ...] = ()
    untested: tuple[str, ...] = ()
    leaked: tuple[str, ...] = ()
    objection: str = ""
    aside: str = ""
    current: str | None = None
    current_margin: float = DEFAULT_MARGIN
    given: bool = False
    """Whether the rows come from the user's own rankings."""
    unsure: tuple[str, ...] = ()
    """The candidates that may have seen the test's answers."""
    lacking: Callable[[str | None], Iterable[Lack]] = field(default=lambda name: (), compare=False)
    """What a gate lacks for this challenger, or without one for any."""

    def __str__(self) -> str:
        return self.sentence()

    def __repr__(self) -> str:
        return f"Verdict({self.task}: {self})"

    @property
    def task(self) -> str:
        return self.rows[0].task

    @property
    def method(self) -> str:
        return self.rows[0].method

    @property
    def metric(self) -> str:
        return self.rows[0].metric

    @property
    def candidates(self) -> list[ResultRow]:
        """Best first, but those that saw the test cases last."""
        return [row for row in self.rows if not is_baseline(row.candidate)]

    @property
    def fair(self) -> list[ResultRow]:
        return [row for row in self.candidates if not row.leaked]

    @property
    def contenders(self) -> list[str]:
        return [row.candidate for row in self.fair if row.contender or self.objection]

    @property
    def in_doubt(self) -> list[str]:
        """Those that lead or could, and may owe that to a leak."""
        decision = self.decision
        chosen = decision.challenger if decision and decision.action == SWITCH else None
        leaders = () if self.objection else dict.fromkeys([chosen, *self.contenders])
        return [name for name in leaders if name and name in self.unsure]

    @property
    def doubt(self) -> str:
        names = self.in_doubt
        return f"{listed(names, 2)} may have seen the test's answers." if names else ""

    @property
    def leaves_some_out(self) -> bool:
        """Whether a candidate has no row, having been screened out, set aside or not yet tested."""
        return not all(map(self.row, (*self.screened, *self.untested, *self.leaked)))

    @property
    def winner(self) -> str | None:
        """None when the best cannot be told apart, or no candidate had a fair test."""
        return self.contenders[0] if len(self.contenders) == 1 and not self.objection else None

    @property
    def tied(self) -> list[str]:
        return self.contenders if len(self.contenders) > 1 else []

    @property
    def beats_baselines(self) -> bool:
        """Whether any candidate clearly beats random vectors, and popularity or the majority class."""
        return any(row.above_baselines for row in self.fair)

    @property
    def beats_counts(self) -> bool | None:
        """Whether any candidate clearly beats counting what follows what. None where that is no baseline."""
        return bool(self.beating(COUNTS)) if self.row(COUNTS) else None

    @property
    def decision(self) -> Decision | None:
        """Against the current candidate; None if there is none, or it has no score by this method."""
        if not self.current or not (row := self.row(self.current)):
            return None
        challengers = () if self.objection else tuple(each for each in self.fair if each is not row)
        return Decision(
            self.current,
            challengers,
            self.current_margin,
            row.leaked,
            len(self.untested),
            row if self.given and row.coverage < 1 else None,
            self.lacking,
        )

    @property
    def baseline(self) -> ResultRow | None:
        """The stronger of the two plain baselines that the leader is held against."""
        return self.row(self.rows[0].baseline or "")

    def row(self, name: str) -> ResultRow | None:
        return next((row for row in self.rows if row.candidate == name), None)

    def beating(self, rival: str) -> list[ResultRow]:
        return [row for row in self.fair if rival in row.sure_lifts and row.sure_lifts[rival].low > 0]

    def sentence(self) -> str:
        if self.objection:
            return f"No winner can be named. {self.objection}"
        if not self.fair:
            return f"No winner can be named: {listed(self.leaked)} saw the test events, and no other has a score."
        parts = [
            self._choice(),
            self.doubt,
            self._on_added(),
            self._on_counts(),
            self._on_leaks(),
            self.aside,
        ]
        if decision := self.decision:
            parts.insert(0, decision.sentence())
        return " ".join(filter(None, parts))

    def margin(self) -> str:
        """The lead over the runner-up and over the best baseline, each with its paired interval."""
        leader, *others = self._pair
        gaps = [f"{others[0].behind:+.4f} against {quoted(others[0].candidate)}"] if others else []
        if self.baseline:
            gaps.append(f"{leader.lift:+.4f} against {baseline_title(self.baseline.candidate)}")
        return f"{quoted(leader.candidate)} scores {joined(gaps)}." if gaps else ""

    def uncertainty(self) -> dict[str, float]:
        """The variance of the lead over the runner-up (or of a lone score), by measured source."""
        pair = self._pair
        parts = {SAMPLE: pair[1].behind_sample_variance if len(pair) == 2 else pair[0].sample_variance}
        for row in pair:
            for source, variance in self.training_variances(row).items():
                parts[source] = parts.get(source, 0.0) + variance
        return parts

    def training_variances(self, row: ResultRow) -> dict[str, float]:
        confounded = self.seeded and row.seed_variance is None
        parts = {RUN_AND_SEED if confounded else RUN: row.run_variance, SEED: row.seed_variance}
        return {source: variance for source, variance in parts.items() if variance is not None}

    def advice(self) -> str:
        """Where the uncertainty comes from, and so what more to collect."""
        parts, pair, case = self.uncertainty(), self._pair, TASKS[self.task].case_noun
        total = sum(parts.values())
        remedy = {
            SAMPLE: f"More {case}s",
            RUN: "More pre-training runs",
            SEED: "More seeds",
            RUN_AND_SEED: "More runs (or more seeds, to tell the two apart)",
        }
        subject = "lead over the runner-up" if len(pair) == 2 else "score"
        if len(parts) == 1 or not total:
            sentences = [f"The {subject} is measured on {counted(pair[0].score.n, case)}."]
        else:
            ordered = sorted(parts, key=parts.__getitem__, reverse=True)
            shares = joined([f"{percent(parts[source] / total, 0)} from the {source}" for source in ordered])
            sentences = [
                f"Of the variance in the {subject}, {shares.replace(' from', ' comes from', 1)}.",
                f"{remedy[ordered[0]]} would help most.",
            ]
        if any(row.runs == 1 for row in pair):
            sentences.append("Run noise is unknown where there is one run: add runs to measure it.")
        if self.seeded and any(row.runs == row.seeds == 1 for row in pair):
            sentences.append("So is the noise of the downstream seed: retrain with several seeds.")
        return " ".join(sentences)

    def to_json(self) -> dict[str, object]:
        keys = (
            "task",
            "method",
            "metric",
            "winner",
            "tied",
            "provisional",
            "beats_baselines",
            "beats_counts",
            "in_doubt",
        )
        decision = self.decision
        return {key: getattr(self, key) for key in keys} | {
            "decision": decision and decision.action,
            "sentence": self.sentence(),
        }

    @property
    def _pair(self) -> list[ResultRow]:
        return (self.fair or self.candidates)[:2]

    def _choice(self) -> str:
        leader = self.rows[0]
        score = f"{metric_named(self.metric, self.task).title} {leader.score.value:.3f} by {self.how}"
        if not self.tied and leader.runs == 1:
            score += ", on one run and one seed" if self.seeded and leader.seeds == 1 else ", on one run"
        useless = NO_VECTORS in leader.lifts and leader not in self.beating(NO_VECTORS)
        if self.tied:
            choice = f"{listed(self.tied)} cannot be told apart (best {score})"
        elif len(self.fair) + len(self.screened) == 1:
            kind = "candidate with a fair score" if self.leaked or self.untested else "candidate"
            choice = f"{quoted(leader.candidate)} is the only {kind} ({score})"
        elif leader.above_baselines and not useless and not self.decision:
            choice = f"{'use' if self.provisional else 'Use'} {quoted(leader.candidate)} ({score})"
        else:
            choice = f"{quoted(leader.candidate)} is the best candidate ({score})"
        return f"{'Provisionally, ' if self.provisional else ''}{choice}{self._against_baseline()}."

    def _against_baseline(self) -> str:
        if (baseline := self.baseline) is None:
            return ""
        rival = f"{baseline_title(baseline.candidate)} ({baseline.score.value:.3f})"
        best = [row for row in self.fair if row.contender]
        above = [row.candidate for row in self.fair if row.above_baselines]
        if all(row.above_baselines for row in best):
            return f", and {'each' if self.tied else 'it'} beats {rival}"
        if above:
            return f", and {listed(above)} clearly {'beats' if len(above) == 1 else 'beat'} {rival}"
        # A score is built to order candidates. A trained model may well reach a higher level.
        if not self.provisional and all(row.below_baseline for row in best):
            return f", but {'each' if self.tied else 'it'} does worse than {rival}"
        fails = "none clearly beats" if self.tied else "it does not clearly beat"
        return f", but {fails} {rival}{' without retraining' if self.provisional else ''}"

    def _on_added(self) -> str:
        if not (plain := self.row(NO_VECTORS)):
            return ""
        rival = f"{baseline_title(NO_VECTORS)} ({plain.score.value:.3f})"
        if adding := self.beating(NO_VECTORS):
            return f"{quoted(adding[0].candidate)} adds {adding[0].lifts[NO_VECTORS]:.1%} to {rival}."
        return f"No candidate clearly adds anything to {rival}."

    def _on_counts(self) -> str:
        if not (counts := self.row(COUNTS)):
            return ""
        rival = f"{baseline_title(COUNTS)}, which needs no embeddings ({counts.score.value:.3f})"
        if better := [row.candidate for row in self.beating(COUNTS)]:
            return f"{listed(better, 3)} {'beats' if len(better) == 1 else 'beat'} {rival}."
        outdone = all(row.sure_lifts[COUNTS].high < 0 for row in self.fair)
        return f"No candidate {'beats' if outdone else 'clearly beats'} {rival}."

    def _on_leaks(self) -> str:
        return f"Set aside for having seen the test events: {listed(self.leaked)}." if self.leaked else ""
