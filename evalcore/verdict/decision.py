"""The other candidates held against the one in production."""

import math
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from evalcore.domain import InputError
from evalcore.metrics.intervals import Estimate
from evalcore.present.result import Shown
from evalcore.verdict import wording
from evalcore.verdict.conclusion import Kind
from evalcore.verdict.gate import Gate
from evalcore.verdict.rows import ResultRow

if TYPE_CHECKING:
    from evalcore.verdict.verdict import Verdict

DEFAULT_MARGIN = 0.02


@dataclass(frozen=True, repr=False)
class Decision(Shown):
    """Whether to replace ``current``. A gain under ``margin``, a share of its score, is too small to matter."""

    verdict: "Verdict"
    current: str
    margin: float

    def __repr__(self) -> str:
        return self.sentence()

    def plot(self) -> Any:
        return self.verdict.draw(self)

    @property
    def action(self) -> str:
        """What the deciding lifts prove: "switch", "stay" or "cannot tell"."""
        if self.none_gains and not self.verdict.objection:
            return "stay"
        return "switch" if self.surely_above(0) else "cannot tell"

    @property
    def advice(self) -> str:
        """What to do, with or without proof: "switch" to the verdict's pick, or "stay"."""
        return "switch" if self.verdict.conclusion.kind is Kind.SWITCH else "stay"

    @property
    def at_stake(self) -> tuple[float | None, str]:
        """The most that following the advice could lose, as a share of the best score, and to whom.

        It is the pick's bound, or more where a deciding lift leaves more open, since both are on the screen.
        """
        pick = self.verdict.conclusion.pick
        if not pick or pick.at_worst is None:
            return None, ""
        stakes = [(pick.at_worst, next(iter(pick.rivals), ""))]
        for name, lift in () if self.verdict.partly_retrained else self.deciding_lifts.items():
            if math.isinf(lift.high):
                continue
            if pick.name == self.current and lift.high > 0:
                stakes.append((1 - 1 / (1 + lift.high), name))
            elif pick.name == name and self.current in self.verdict.losses:
                stakes.append((-lift.low, self.current))
        return max(stakes)

    @property
    def deciding_lifts(self) -> dict[str, Estimate]:
        return {name: self.deciding_lift(name) for name in self.challengers}

    @property
    def passes(self) -> bool:
        """Whether the challenger is shown to be no worse than the current candidate, within the margin."""
        gate = self.verdict.conclusion.gate
        return gate is not None and gate.passes

    @property
    def row(self) -> ResultRow | None:
        """The current candidate's row, if the verdict's method has judged it."""
        return self.verdict.row(self.current)

    @property
    def challengers(self) -> dict[str, ResultRow]:
        """The other candidates that can be held against it fairly, best first."""
        rows = [] if self.verdict.objection else self.verdict.fair
        return {row.candidate: row for row in rows if self.current in row.lifts}

    @property
    def challenger(self) -> str | None:
        """The candidate to switch to, or else the likeliest."""
        return next(iter(self.surely_above(0) or self.surely_above(-self.margin) or self.challengers), None)

    @property
    def lacks_users(self) -> bool:
        """Whether the current candidate's rankings leave users out, whose misses may then be the export's."""
        return self.verdict.given and self.row is not None and self.row.coverage < 1

    @property
    def none_gains(self) -> bool:
        """Whether every other fair candidate was ruled out, or is shown to gain no more than the margin."""
        verdict = self.verdict
        if not self.row or self.row.leaked or verdict.untested or not (self.challengers or verdict.screened):
            return False
        return all(self.deciding_lift(name).high <= self.margin for name in self.challengers)

    @property
    def gate(self) -> Gate:
        """The gate for ``challenger`` alone, since that is the one that a pipeline would ship."""
        lacks = self.verdict.lacking(self.verdict, self.challenger)
        return Gate(bool(self.surely_above(-self.margin - 1e-12)), tuple(lacks))

    def lift(self, name: str) -> Estimate:
        """Return the share that a challenger gains, with the interval as measured."""
        return self.challengers[name].lifts[self.current]

    def deciding_lift(self, name: str) -> Estimate:
        """Return that share with the interval that decides, which allows for the choice and the score's error."""
        return self.challengers[name].sure_lifts[self.current]

    def surely_above(self, share: float) -> list[str]:
        """Return the challengers that are shown to gain more than this share."""
        names = [name for name in self.challengers if self.deciding_lift(name).low > share]
        if self.row and self.lacks_users:
            least = (1 + share) * self.row.common.value
            return [name for name in names if self.challengers[name].common.low > least]
        return names

    def sentence(self) -> str:
        return wording.join(wording.headline(self.verdict), wording.on_challenger(self.verdict))

    def gate_sentence(self, *, on_page: bool = False) -> str:
        return wording.on_gate(self, on_page)

    def to_json(self) -> dict[str, Any]:
        keys = "current", "action", "advice", "challenger", "margin", "passes"
        return {key: getattr(self, key) for key in keys} | {
            "lacks": [lack.sentence() for lack in self.gate.lacks],
            "lifts": {name: asdict(self.lift(name)) for name in self.challengers},
            "deciding_lifts": {name: asdict(lift) for name, lift in self.deciding_lifts.items()},
            "sentence": self.sentence(),
        }


def require_margin(margin: float) -> None:
    if not 0 <= margin < 1:
        raise InputError(
            f"The margin is {margin:g}. Give a share from 0 to under 1, such as {DEFAULT_MARGIN}."
        )
