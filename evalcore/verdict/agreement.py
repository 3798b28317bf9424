"""Whether a kernel score can stand in for retraining on this very study."""

from collections.abc import Sequence
from dataclasses import dataclass

from evalcore.domain.wording import counted, duration, percent, quoted
from evalcore.metrics.correlation import kendall, spearman
from evalcore.metrics.intervals import Estimate
from evalcore.present.result import Shown
from evalcore.tasks.task import is_baseline
from evalcore.verdict.rows import ResultRow

FEWEST_FOR_CORRELATION = 3
FEW_CANDIDATES = 8
POOR_AGREEMENT = 0.7


@dataclass(frozen=True, repr=False)
class Agreement(Shown):
    """A kernel score against one retrained model, over the candidates that have both.

    Baselines and leaked candidates are left out, since telling good from random is easy. ``regret`` is the share
    of the best retrain score that is lost by using ``pick``, the kernel score's favourite, and ``loss`` is that gap
    in the metric's units. With one candidate ``regret`` is NaN. The seconds are those of the same runs.
    """

    kernel: str
    model: str
    spearman: Estimate
    kendall: Estimate
    pick: str
    best: str
    regret: float
    loss: Estimate | None
    kernel_seconds: float
    retrain_seconds: float
    n_not_retrained: int

    def __repr__(self) -> str:
        return " ".join([self.sentence(), *self.warnings()])

    @property
    def n(self) -> int:
        return self.spearman.n

    @property
    def measurable(self) -> bool:
        return self.n >= FEWEST_FOR_CORRELATION and self.spearman.value == self.spearman.value

    @property
    def judge(self) -> str:
        """The model in words. Results that the user gave took no time here, and were not retrained."""
        return "retraining" if self.retrain_seconds else "your model"

    def sentence(self) -> str:
        """Say how well the two agree, claiming agreement only where the interval does."""
        if self.n == 1:
            return (
                f"Only {quoted(self.pick)} has a result from {self.judge}, so there is no order to compare."
            )
        rho = self.spearman
        order = "The estimate without training"
        if rho.low > 0 and rho.value >= POOR_AGREEMENT:
            order += f" puts these {self.n} candidates in much the same order as {self.judge}"
        elif rho.high < POOR_AGREEMENT:
            order += f" orders these {self.n} candidates differently from {self.judge}"
        else:
            order = f"With {self.n} candidates we cannot tell whether the estimate follows {self.judge}"
        if not self.regret:
            return f"{order}. Both pick {quoted(self.pick)}."
        return f"{order}. Its pick, {quoted(self.pick)}, ends {percent(self.regret, 1)} below {quoted(self.best)}."

    def figures(self) -> list[tuple[str, str, str]]:
        """Return a measurable agreement's correlation, regret and cost, each with a name, a value and its basis."""
        rho, ratio = self.spearman, self.retrain_seconds / max(self.kernel_seconds, 1e-3)
        interval = f"95% interval {rho.low:.2f} to {rho.high:.2f}"
        behind = f"Spearman, {interval}; Kendall {self.kendall.value:.2f}. 1 is the same order."
        loss = f"The score's pick is also the best by {self.judge}."
        if self.regret:
            loss = f"What its pick loses against the best{f': {self.loss:.4f}' if self.loss and self.loss.n else ''}."
        cheap, dear = duration(self.kernel_seconds), duration(self.retrain_seconds)
        cost = f"The score took {cheap}, and retraining took {dear}."
        return [
            ("Rank correlation", f"{rho.value:.2f}", behind),
            ("Regret", f"{self.regret:.1%}", loss),
            ("Cheaper than retraining", f"{ratio:,.0f}×" if ratio >= 2 else "no", cost),
        ][: 3 if self.retrain_seconds else 2]

    def warnings(self) -> list[str]:
        found = []
        if self.n < FEW_CANDIDATES:
            found.append(
                f"Too few candidates to judge agreement: {self.n} with both scores, where it takes about "
                f"{FEW_CANDIDATES}. Go by {self.judge}, or add candidates."
            )
        if self.measurable and self.spearman.value < POOR_AGREEMENT:
            found.append(
                f"Agreement is poor here (below {POOR_AGREEMENT}): do not choose by the estimate alone on this data."
            )
        if self.n_not_retrained:
            found.append(
                f"This leaves out {counted(self.n_not_retrained, 'candidate')} with no result from {self.judge}. "
                "Close rivals are harder to order than a whole field."
            )
        return found


def agreement_of(kernel_rows: Sequence[ResultRow], retrain_rows: Sequence[ResultRow]) -> Agreement | None:
    """Compare the rows of one metric. There is no agreement when no candidate has both scores."""
    cheap = {row.candidate: row for row in kernel_rows if not is_baseline(row.candidate) and not row.leaked}
    pairs = [(cheap[row.candidate], row) for row in retrain_rows if row.candidate in cheap]
    if not pairs:
        return None
    kernel_values, retrain_values = ([pair[side].score.value for pair in pairs] for side in (0, 1))
    # Where the score has equal favourites, it answers for the worst of them.
    picked = max(reversed(pairs), key=lambda pair: pair[0].score.value)[1]
    top = pairs[0][1].score.value
    return Agreement(
        kernel_rows[0].method,
        picked.method,
        spearman(kernel_values, retrain_values),
        kendall(kernel_values, retrain_values),
        pick=picked.candidate,
        best=pairs[0][1].candidate,
        regret=((top - picked.score.value) / abs(top) if top else 0.0) if len(pairs) > 1 else float("nan"),
        loss=picked.behind,
        kernel_seconds=sum(kernel.seconds / kernel.runs * retrain.runs for kernel, retrain in pairs),
        retrain_seconds=sum(retrain.seconds for _, retrain in pairs),
        n_not_retrained=len(cheap) - len(pairs),
    )
