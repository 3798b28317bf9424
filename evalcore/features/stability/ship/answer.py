"""Whether a new version of the vectors may replace the old one, from its checks and the rule for every gate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from evalcore.domain.leak import LeakState
from evalcore.domain.wording import percent
from evalcore.features.stability.drift.change import Change
from evalcore.features.stability.drift.faults import Match, Soundness
from evalcore.features.stability.drift.swap import Swap
from evalcore.features.stability.items import Items
from evalcore.features.stability.ship import checks
from evalcore.features.stability.ship.checks import Check, Thresholds
from evalcore.features.stability.ship.index import IndexTest
from evalcore.verdict.gate import Lack, Side, lacking_evidence

_STAND_IN = "The model is one that we fitted on the old vectors, as a stand-in for yours."
_LEAST_OVERLAP_FOR_A_CLASSIFIER = 0.5
_SAME_SCALE = 1.05


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Evidence:
    """All that the gate goes by.

    ``untested`` has the titles of the models whose swap test was due and has no result. ``leak`` says whether the new
    version saw the test events. ``growing`` marks the items that gained most of their events between the versions.
    """

    change: Change
    match: Match
    soundness: Soundness
    items: Items
    swaps: tuple[Swap, ...]
    thresholds: Thresholds
    has_log: bool
    can_swap: bool
    untested: tuple[str, ...]
    leak: LeakState
    growing: NDArray[np.bool_]
    index: IndexTest | None

    @property
    def min_overlap(self) -> float | None:
        return self.thresholds.min_overlap

    @property
    def max_loss(self) -> float | None:
        return self.thresholds.max_loss

    @property
    def tests_a_recommender(self) -> bool:
        return bool(self.index) or not all(swap.classifies for swap in self.swaps)

    @property
    def learning(self) -> NDArray[np.bool_]:
        """A growing item that moved is learning, unless the rest are exact copies, which no training gives."""
        return self.change.moved & self.growing & (not self.change.mostly_exact)


@dataclass(frozen=True)
class ShipAnswer:
    """``ship`` is False if a check fails, and None if the gate ``lacks`` evidence."""

    ship: bool | None
    opening: str
    checks: tuple[Check, ...]
    lacks: tuple[Lack, ...] = ()

    @property
    def sentence(self) -> str:
        return self.words(on_page=False)

    def words(self, *, on_page: bool) -> str:
        """Return the answer, then what is lacking and the flag, or a page's control, that supplies it."""
        lacking = " ".join(lack.sentence(on_page=on_page) for lack in self.lacks)
        return f"{self.opening} {lacking[:1].lower()}{lacking[1:]}".rstrip()


def answer_from(found: Evidence) -> ShipAnswer:
    """Only the neighbours, the models and the index can speak for a version. The other checks can only hold it."""
    neighbours = checks.neighbours_check(found.change, found.min_overlap)
    models = [checks.model_check(swap, found.change, found.max_loss) for swap in found.swaps]
    excused = replace(found.change, usual=np.where(found.learning, np.inf, found.change.usual))
    guards = [
        *checks.export_checks(found.match, found.soundness, found.thresholds.max_lost),
        *checks.moved_checks(excused, found.items.events),
    ]
    if found.index:
        # An index is judged by its hits. New neighbours are the point of a rebuild, which needs no alignment.
        guards = [check for check in guards if check.name != "alignment"]
        guards += [] if found.min_overlap is None else [neighbours]
        neighbours = checks.index_check(found.index, found.max_loss)
    every = (neighbours, *models, *guards)
    # Retraining mends no broken export, so it is advised only when nothing else is wrong.
    if objections := _objections([*guards, neighbours]):
        return ShipAnswer(False, f"No: {objections}", every)
    if objections := _objections(models):
        return ShipAnswer(False, f"Not without retraining: {objections} {_STAND_IN}", every)

    survivors = [swap for swap, check in zip(found.swaps, models, strict=True) if check.passed]
    doubts = [check for check in every if check.objection]
    lacks = [
        *_lacking_tests(found),
        *(Lack(each.objection[0].upper() + each.objection[1:], each.remedy) for each in doubts),
    ]
    if not lacks and not neighbours.passed:
        lacks += _lacking_support(found, survivors)
    if lacks:
        return ShipAnswer(None, "Cannot tell:", every, tuple(lacks))
    if found.index:
        return ShipAnswer(True, f"Yes, rebuild the index. {neighbours.sentence}", every)
    return ShipAnswer(True, _yes(found, neighbours, survivors), every)


def _objections(made: Sequence[Check]) -> str:
    """Return the reason of each failed check, and the next step for the first, which is the most particular."""
    failed = [check for check in made if check.passed is False]
    return f"{'; '.join(check.objection for check in failed)}. {failed[0].remedy}." if failed else ""


def _lacking_tests(found: Evidence) -> Iterator[Lack]:
    """Only a recommender is tested on held-out events, where a leak would make up for a loss."""
    old, unfinished = Side("old"), Side("new", complete=False)
    for title in found.untested:
        for lack in lacking_evidence(f"the swap test of the {title.lower()}", old, unfinished):
            yield replace(lack, remedy="Run it", control=f"choose “{title}” under Model")
    # The old vectors, turned, have seen nothing more than the old ones did.
    is_copy = found.change.only_rotated and found.leak == "unknown"
    if found.tests_a_recommender and not is_copy:
        way_out = "" if found.index else "; or leave the recommender out with --swap none"
        for lack in lacking_evidence("the recommender", old, Side("new", leak=found.leak)):
            yield replace(lack, flag=lack.flag + way_out)


def _lacking_support(found: Evidence, survivors: Sequence[Swap]) -> Iterator[Lack]:
    """With no yardstick for the neighbours, a yes rests on a model alone, and a classifier sees only categories."""
    if not all(swap.classifies for swap in survivors):
        return
    if not survivors:
        model = "the stand-in model vouches for nothing" if found.swaps else "no model was tested"
    elif found.has_log:
        model = "a classifier does not speak for a recommender"
    elif (overlap := found.change.overlap.value) < _LEAST_OVERLAP_FOR_A_CLASSIFIER:
        model = f"a classifier cannot vouch for items that keep {percent(overlap)} of their neighbours"
    else:
        return
    if found.has_log:
        test = "" if found.tests_a_recommender else "test a recommender, "
    elif found.swaps:
        test = "add a log, "
    else:
        test = "run the swap test, " if found.can_swap else "add labels or a log, "
    noise = "These runs are no yardstick for run noise" if found.change.noise else "Run noise is unknown"
    remedy = f"Add a rerun of the old version, {test}or set the least overlap to accept"
    yield Lack(f"{noise}, and {model}", remedy, "--min-overlap", "under Thresholds")


def _yes(found: Evidence, neighbours: Check, survivors: Sequence[Swap]) -> str:
    change, scale = found.change, found.match.scale
    reasons, rescaled = [], not 1 / _SAME_SCALE < scale < _SAME_SCALE
    if change.only_rotated:
        which = "for the common items, " if len(change.added) or len(change.removed) else ""
        reasons.append(f"{which}nothing changed but the axes{' and the scale' if rescaled else ''}")
    elif neighbours.passed:
        bound = "run noise" if found.min_overlap is None else "your threshold"
        reasons.append(f"the change is within {bound}")
    excused = [
        swap for swap in survivors if checks.judged_loss(swap, change, found.max_loss) is swap.excess_loss
    ]
    if (worst := max((swap.aligned_loss.value / swap.own.value for swap in excused), default=0)) > 0:
        limit = f"under {percent(checks.DEFAULT_MAX_LOSS)} more than a rerun costs"
        reasons.append(f"the old model loses {percent(worst)} of its score, which is {limit}")
    elif survivors:
        reasons.append("the old model survives")
    words = f"Yes, aligned to the old version: {', and '.join(reasons)}."
    if rescaled:
        longer = f"{scale:.3g} times as long as the old"
        words += f" The new vectors are {longer}, so only the aligned file is safe."
    if len(change.removed):
        words += f" It lacks {len(change.removed):,} of the old items, which the limit on lost items allows."
    return f"{words} {_STAND_IN}" if survivors else words
