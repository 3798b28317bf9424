"""Which candidate to use, in one sentence, and what would make that surer."""

from dataclasses import dataclass

from evalcore.domain.wording import counted, joined, listed, quoted
from evalcore.metrics.table import metric_named
from evalcore.tasks import TASKS, baseline_title
from evalcore.tasks.task import is_baseline
from evalcore.verdict.rows import ResultRow

RUN, SEED, SAMPLE, RUN_AND_SEED = "pre-training run", "downstream seed", "test sample", "run and seed"


@dataclass(frozen=True)
class Verdict:
    """The decision for one task, from the ``rows`` of one method and metric.

    It is ``provisional`` when the method is a kernel score. ``seeded`` says that the method draws random
    numbers, and ``screened`` names the candidates that the kernel score ruled out before retraining.
    """

    rows: tuple[ResultRow, ...]
    provisional: bool
    seeded: bool = False
    screened: tuple[str, ...] = ()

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
        return [row for row in self.rows if not is_baseline(row.candidate)]

    @property
    def contenders(self) -> list[str]:
        return [row.candidate for row in self.rows if row.contender]

    @property
    def winner(self) -> str | None:
        """None when the best cannot be told apart."""
        return None if self.tied else self.contenders[0]

    @property
    def tied(self) -> list[str]:
        return self.contenders if len(self.contenders) > 1 else []

    @property
    def beats_baselines(self) -> bool:
        """Whether any candidate clearly beats every baseline."""
        return any(row.above_baselines for row in self.rows)

    def sentence(self) -> str:
        leader = self.rows[0]
        how = "the kernel score alone" if self.provisional else f"retraining {self.method}"
        score = f"{metric_named(self.metric).title} {leader.score.value:.3f} by {how}"
        if not self.tied and leader.runs == 1:
            score += ", on one run and one seed" if self.seeded and leader.seeds == 1 else ", on one run"
        if self.tied:
            choice = f"{listed(self.tied)} cannot be told apart (best {score})"
        elif len(self.candidates) + len(self.screened) == 1:
            choice = f"{quoted(leader.candidate)} is the only candidate ({score})"
        elif leader.above_baselines:
            choice = f"{'use' if self.provisional else 'Use'} {quoted(leader.candidate)} ({score})"
        else:
            choice = f"{quoted(leader.candidate)} is the best candidate ({score})"
        return f"{'Provisionally, ' if self.provisional else ''}{choice}{self._against_baseline()}."

    def margin(self) -> str:
        """The lead over the runner-up and over the best baseline, each with its paired interval."""
        leader, *others = self.candidates
        gaps = [f"{others[0].behind:+.4f} against {quoted(others[0].candidate)}"] if others else []
        if self._baseline:
            gaps.append(f"{leader.lift:+.4f} against {baseline_title(self._baseline.candidate)}")
        return f"{quoted(leader.candidate)} scores {joined(gaps)}." if gaps else ""

    def uncertainty(self) -> dict[str, float]:
        """The variance of the lead over the runner-up (or of a lone score), by measured source."""
        pair = self.candidates[:2]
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
        parts = self.uncertainty()
        total, pair = sum(parts.values()), self.candidates[:2]
        case = TASKS[self.task].case_noun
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
            shares = joined([f"{parts[source] / total:.0%} from the {source}" for source in ordered])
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
        keys = ("task", "method", "metric", "winner", "tied", "provisional", "beats_baselines")
        return {key: getattr(self, key) for key in keys} | {"sentence": self.sentence()}

    @property
    def _baseline(self) -> ResultRow | None:
        return next((row for row in self.rows if is_baseline(row.candidate)), None)

    def _against_baseline(self) -> str:
        if (baseline := self._baseline) is None:
            return ""
        rival = f"{baseline_title(baseline.candidate)} ({baseline.score.value:.3f})"
        best = [row for row in self.rows if row.contender]
        above = [row.candidate for row in self.rows if row.above_baselines]
        if all(row.above_baselines for row in best):
            return f", and {'each' if self.tied else 'it'} beats {rival}"
        if above:
            return f", and {listed(above)} clearly {'beats' if len(above) == 1 else 'beat'} {rival}"
        # The kernel score is built to order candidates. A trained model may well reach a higher level.
        if not self.provisional and all(row.below_baseline for row in best):
            return f", but {'each' if self.tied else 'it'} does worse than {rival}"
        fails = "none clearly beats" if self.tied else "it does not clearly beat"
        return f", but {fails} {rival}{' without retraining' if self.provisional else ''}"
