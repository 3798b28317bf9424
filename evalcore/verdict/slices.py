"""Where the gap between two candidates comes from: the slices that stand out after allowing for their number."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from evalcore.metrics.intervals import Estimate, side_of
from evalcore.verdict.scoreboard import Grade, Scoreboard

FEWEST_IN_SLICE = 30
"""A smaller slice is not tried: its interval could not be trusted, and it would widen all the others."""
SLICE_LUCK = 0.015
"""The share by which a score on a slice is taken to move from run to run, since few runs cannot show that."""


class SliceGap(NamedTuple):
    """The two ``scores`` on one ``group`` of the slicing ``by``. The interval of the first's ``gain`` is corrected."""

    by: str
    group: str
    scores: tuple[float, float]
    gain: Estimate


@dataclass(frozen=True)
class Gaps:
    """The gap on all cases, and on each slice that was ``tried``, largest first."""

    whole: Estimate
    tried: list[SliceGap]

    @property
    def reasons(self) -> list[SliceGap]:
        """An even lead shows on every slice and explains nothing, so a reason must also exceed the whole gap."""
        least, most = sorted((0.0, self.whole.value))
        return [gap for gap in self.tried if side_of(gap.gain, most) > 0 or side_of(gap.gain, least) < 0]

    @property
    def each_wins_some(self) -> bool:
        return {side_of(gap.gain) for gap in self.tried} >= {1, -1}


def gaps_between(
    pair: tuple[str, str],
    whole: Mapping[str, Grade],
    slices: Mapping[tuple[str, str], Mapping[str, Grade]],
) -> Gaps:
    """``slices`` has the grades by slicing and group."""
    boards = {
        key: Scoreboard(grades, SLICE_LUCK)
        for key, grades in slices.items()
        if grades[pair[0]].mean.n >= FEWEST_IN_SLICE
    }
    tried = [
        SliceGap(*key, (board.value(pair[0]), board.value(pair[1])), board.gap(*pair, among=len(boards)))
        for key, board in boards.items()
    ]
    return Gaps(Scoreboard(whole).gap(*pair), sorted(tried, key=lambda gap: -abs(gap.gain.value)))
