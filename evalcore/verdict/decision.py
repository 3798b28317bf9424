"""Whether to replace the candidate in production: switch, stay or cannot tell."""

import math
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from evalcore.domain import InputError
from evalcore.domain.wording import percent, quoted
from evalcore.metrics.intervals import Estimate
from evalcore.verdict.gate import Gate, Lack
from evalcore.verdict.rows import ResultRow

SWITCH, STAY, CANNOT_TELL = "switch", "stay", "cannot tell"
DEFAULT_MARGIN = 0.02


@dataclass(frozen=True)
class Decision:
    """``challengers`` are the rows of the other candidates that were tested fairly, best first.

    A difference under ``margin``, a share of the current score, is too small to matter. ``flattered`` says that the
    current candidate saw the test events, and ``untested`` counts challengers that have no row yet could win.
    """

    current: str
    challengers: tuple[ResultRow, ...]
    margin: float = DEFAULT_MARGIN
    flattered: bool = False
    untested: int = 0
    incomplete: ResultRow | None = None
    """The current candidate's row, if its rankings lack users: those misses may be the export's and not its own."""
    lacking: Callable[[str | None], Iterable[Lack]] = field(
        default=lambda name: (), repr=False, compare=False
    )
    """What a gate lacks for this challenger, or without one for any."""

    @property
    def action(self) -> str:
        sure = [row.sure_lifts[self.current] for row in self.challengers]
        if (
            sure
            and not self.flattered
            and not self.untested
            and all(lift.high <= self.margin for lift in sure)
        ):
            return STAY
        return SWITCH if self._surely_above(0) else CANNOT_TELL

    @property
    def challenger(self) -> str | None:
        """The one to switch to, or else the likeliest."""
        rows = self._surely_above(0) or self._surely_above(-self.margin) or self.challengers
        return rows[0].candidate if rows else None

    @property
    def gate(self) -> Gate:
        """It speaks of ``challenger`` alone, since that is the one that a pipeline would ship."""
        return Gate(bool(self._surely_above(-self.margin - 1e-12)), tuple(self.lacking(self.challenger)))

    @property
    def passes(self) -> bool:
        """Whether the challenger is shown to be no worse than the current one, within the margin."""
        return self.gate.passes

    def lift(self, name: str) -> Estimate:
        return next(row.lifts[self.current] for row in self.challengers if row.candidate == name)

    def sentence(self) -> str:
        current, name = quoted(self.current), self.challenger
        if name is None:
            return f"Cannot tell: no other candidate has a fair score to set against {current}."
        if math.isnan(self.lift(name).value):
            return f"Cannot tell: {current} scores 0, so there is no gain over it to measure."
        lift = f"{self.lift(name):+.1%}"
        if self.action == SWITCH:
            return f"Switch from {current} to {quoted(name)}: it scores {lift}."
        best = f"The best challenger, {quoted(name)}, scores {lift}."
        if self.action == STAY:
            return f"Stay with {current}: no challenger gains more than {percent(self.margin)}. {best}"
        cause = ", which saw the test events and so scores too well" if self.flattered else ""
        if self.incomplete:
            cause = f", which has no list for {percent(1 - self.incomplete.coverage)} of the users"
        return f"Cannot tell whether to replace {current}{cause}. {best}"

    def gate_sentence(self, *, on_page: bool = False) -> str:
        gate, within = (
            self.gate,
            f"shown to be within {percent(self.margin)} of {quoted(self.current)}, or better",
        )
        within += "".join(f", by {row.method} and {row.metric}" for row in self.challengers[:1])
        if gate.passes:
            return f"The gate passes: {quoted(str(self.challenger))} is {within}."
        cause = " for lack of evidence." if gate.good_enough else f": no challenger is {within}."
        return " ".join([f"The gate fails{cause}", *(lack.sentence(on_page=on_page) for lack in gate.lacks)])

    def to_json(self) -> dict[str, Any]:
        return {
            "current": self.current,
            "action": self.action,
            "challenger": self.challenger,
            "margin": self.margin,
            "passes": self.passes,
            "lacks": [lack.sentence() for lack in self.gate.lacks],
            "lifts": {row.candidate: asdict(row.lifts[self.current]) for row in self.challengers},
            "sentence": self.sentence(),
        }

    def _surely_above(self, share: float) -> list[ResultRow]:
        rows = [row for row in self.challengers if row.sure_lifts[self.current].low > share]
        if current := self.incomplete:
            return [row for row in rows if row.common.low > (1 + share) * current.common.value]
        return rows


def require_margin(margin: float) -> None:
    if not 0 <= margin < 1:
        raise InputError(
            f"The margin is {margin:g}. Give a share from 0 to under 1, such as {DEFAULT_MARGIN}."
        )
