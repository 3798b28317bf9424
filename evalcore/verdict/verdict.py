"""What one score or model shows about the candidates: the facts from which a conclusion is drawn."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from evalcore.present.result import Shown
from evalcore.tasks.method import Method
from evalcore.tasks.table import baseline_role, metric_named
from evalcore.tasks.task import Role, is_baseline
from evalcore.verdict import wording
from evalcore.verdict.conclusion import Conclusion, conclude
from evalcore.verdict.confirming import with_fits
from evalcore.verdict.decision import DEFAULT_MARGIN, Decision
from evalcore.verdict.gate import Lack
from evalcore.verdict.pick import Losses
from evalcore.verdict.rows import RUN, RUN_AND_SEED, SAMPLE, SEED, ResultRow

_JSON_KEYS = "task", "method", "metric", "winner", "tied", "provisional", "beats_baselines", "beats_counts"


@dataclass(frozen=True, kw_only=True, repr=False)
class Verdict(Shown):
    """The ``rows`` of one task and metric under one ``judge``, and all else that bears on the choice.

    Candidates without a row were ``screened`` out by a score, or are ``untested``. The ``leaked`` ones saw the
    test's answers, and the ``unsure`` ones may have. An ``objection`` to the test cases voids the verdict.
    """

    rows: tuple[ResultRow, ...]
    plain_rows: tuple[ResultRow, ...]
    judge: Method
    provisional: bool = False
    """Whether the judge is a score that stands in for retraining the ``confirming_model``."""
    confirming_model: str = ""
    partly_retrained: "Verdict | None" = None
    """That model's verdict so far, while some candidates that could win still lack its result."""
    screened: tuple[str, ...] = ()
    untested: tuple[str, ...] = ()
    leaked: tuple[str, ...] = ()
    leak_is_inferred: bool = False
    """Whether a leak rests on the check alone, which can err, and not on the user's word or a run's record."""
    unsure: tuple[str, ...] = ()
    objection: str = ""
    by_visit: bool = False
    use_leaders: Mapping[str, str] = field(default_factory=dict)
    """Each use's leader, if no candidate could be the best for all uses."""
    chosen_use: str | None = None
    item_bytes: Mapping[str, int] = field(default_factory=dict)
    current: str | None = None
    current_margin: float = DEFAULT_MARGIN
    lacking: Callable[["Verdict", str | None], Iterable[Lack]] = field(compare=False)
    """What a gate lacks for this challenger, or without one for any."""
    draw: Callable[[Any], Any] = field(compare=False)

    def __repr__(self) -> str:
        return self.sentence()

    def plot(self) -> Any:
        return self.draw(self)

    @cached_property
    def conclusion(self) -> Conclusion:
        return conclude(self)

    @property
    def decision(self) -> Decision | None:
        """The others held against the current candidate, if there is one."""
        return Decision(self, self.current, self.current_margin) if self.current else None

    @property
    def task(self) -> str:
        return self.judge.task

    @property
    def method(self) -> str:
        return self.judge.name

    @property
    def metric(self) -> str:
        return self.rows[0].metric

    @property
    def metric_title(self) -> str:
        return metric_named(self.metric, self.task).title

    @property
    def given(self) -> bool:
        """Whether the rows come from results that the user's own model got elsewhere."""
        return not self.judge.fit

    @property
    def candidates(self) -> list[ResultRow]:
        """The candidates' rows, best first, but those that saw the test's answers last."""
        return [row for row in self.rows if not is_baseline(row.candidate)]

    @property
    def fair(self) -> list[ResultRow]:
        return [row for row in self.candidates if not row.leaked]

    @property
    def leader(self) -> ResultRow:
        return self.rows[0]

    @property
    def top_two(self) -> list[ResultRow]:
        return (self.fair or self.candidates)[:2]

    @property
    def contenders(self) -> list[str]:
        """The fair candidates that no other clearly beats."""
        return [row.candidate for row in self.fair if row.contender or self.objection]

    @property
    def winner(self) -> str | None:
        """The only contender. There is none when the best cannot be told apart, or no test was fair."""
        return self.contenders[0] if len(self.contenders) == 1 and not self.objection else None

    @property
    def tied(self) -> list[str]:
        return self.contenders if len(self.contenders) > 1 else []

    @property
    def losses(self) -> Losses:
        """All that the pick and its bound rest on."""
        own = {row.candidate: row.losses for row in self.fair}
        return with_fits(own, self.partly_retrained.losses) if self.partly_retrained else own

    @property
    def pick(self) -> str | None:
        """The candidate to take, even without a winner. There is none only if no test was fair."""
        return self.conclusion.pick.name if self.conclusion.pick else None

    @property
    def at_worst(self) -> float | None:
        """A 95% bound on the share of the best score that the pick loses. It is None where nothing was measured."""
        return self.conclusion.pick.at_worst if self.conclusion.pick else None

    @property
    def in_hits(self) -> "Verdict":
        """The same judges under the task's plain metric, which counts hits."""
        partial = self.partly_retrained
        return replace(self, rows=self.plain_rows, partly_retrained=partial and partial.in_hits)

    @property
    def starred(self) -> tuple[str, ...]:
        return self.conclusion.starred

    @property
    def in_doubt(self) -> list[str]:
        return list(self.conclusion.in_doubt)

    @property
    def doubt(self) -> str:
        return wording.on_doubt(self)

    @property
    def leaves_some_out(self) -> bool:
        """Whether the verdict's chart has to show some candidate at its estimate."""
        absent = not all(map(self.row, (*self.screened, *self.untested, *self.leaked)))
        return bool(self.partly_retrained) or (absent and not self.given)

    @property
    def baseline(self) -> ResultRow | None:
        """The stronger of the two plain baselines that the leader is held against."""
        return self.row(self.leader.baseline or "")

    @property
    def strong_baseline(self) -> ResultRow | None:
        """The task's best answer that needs no vectors."""
        return next((row for row in self.rows if baseline_role(row.candidate) is Role.STRONG), None)

    @property
    def ablation(self) -> ResultRow | None:
        """The judge's own result without vectors."""
        return next((row for row in self.rows if baseline_role(row.candidate) is Role.ABLATION), None)

    @property
    def beats_baselines(self) -> bool:
        """Whether any candidate clearly beats random vectors and the trivial answer."""
        return any(row.above_baselines for row in self.fair)

    @property
    def beats_counts(self) -> bool | None:
        """Whether any candidate clearly beats the strong baseline. It is None where there is no such baseline."""
        return bool(self.beating(self.strong_baseline)) if self.strong_baseline else None

    @property
    def strong_baseline_wins(self) -> bool:
        strong = self.strong_baseline
        return strong is not None and all(row.sure_lifts[strong.candidate].high < 0 for row in self.fair)

    @property
    def adds_nothing(self) -> bool:
        return self.ablation is not None and not self.beating(self.ablation)

    def row(self, name: str) -> ResultRow | None:
        return next((row for row in self.rows if row.candidate == name), None)

    def beating(self, baseline: ResultRow) -> list[ResultRow]:
        """Return the fair candidates that clearly beat the strong baseline or the ablation."""
        return [row for row in self.fair if row.sure_lifts[baseline.candidate].low > 0]

    def uncertainty(self) -> dict[str, float]:
        """Return the variance of the lead over the runner-up (or of a lone score), by measured source."""
        pair = self.top_two
        parts = {SAMPLE: pair[1].behind_sample_variance if len(pair) == 2 else pair[0].sample_variance}
        for row in pair:
            confounded = self.judge.seeded and row.seed_variance is None
            training = {RUN_AND_SEED if confounded else RUN: row.run_variance, SEED: row.seed_variance}
            parts |= {key: parts.get(key, 0.0) + part for key, part in training.items() if part is not None}
        return parts

    def sentence(self) -> str:
        """Return the headline, followed by the figures behind it."""
        return wording.in_figures(self)

    def margin(self) -> str:
        """Say how far the leader is ahead of the runner-up and of the best plain baseline."""
        return wording.on_lead(self)

    def advice(self) -> str:
        """Say where the uncertainty comes from, and so what more to collect."""
        return wording.on_uncertainty(self)

    def to_json(self) -> dict[str, object]:
        return {key: getattr(self, key) for key in _JSON_KEYS} | {
            "pick": self.pick,
            "at_worst": self.at_worst,
            "in_doubt": self.in_doubt,
            "decision": self.decision and self.decision.action,
            "sentence": self.sentence(),
        }
