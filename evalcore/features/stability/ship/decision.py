"""Whether a new version of the vectors may replace the old one, from its checks and the rule for every gate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from evalcore.domain.wording import percent
from evalcore.features.health.checks.leaks import State
from evalcore.features.stability.drift.change import Change
from evalcore.features.stability.drift.faults import Match
from evalcore.features.stability.drift.swap import Swap
from evalcore.features.stability.ship.checks import (
    DEFAULT_MAX_LOSS,
    Check,
    judged_loss,
    model_check,
    neighbours_check,
)
from evalcore.verdict.gate import Gate, Lack, Side, lacking_evidence

_STAND_IN = "The model is one that we fitted on the old vectors, as a stand-in for yours."
_MOST_NEIGHBOURS = 0.5
_SAME_SCALE = 1.05


@dataclass(frozen=True)
class Setting:
    """What the study can test, and how far that got.

    ``untested`` has the titles of the models whose swap test was due and has no result. ``leak`` says whether the new
    version saw the test events.
    """

    has_labels: bool = False
    has_log: bool = False
    untested: tuple[str, ...] = ()
    leak: State = "unknown"


@dataclass(frozen=True)
class Decision:
    """``ship`` is False if a check fails, and None if the gate ``lacks`` evidence."""

    ship: bool | None
    answer: str
    checks: tuple[Check, ...]
    lacks: tuple[Lack, ...] = ()

    @property
    def sentence(self) -> str:
        return self.words(on_page=False)

    def words(self, *, on_page: bool) -> str:
        """The answer, then what is lacking and the flag, or a page's control, that supplies it."""
        lacking = " ".join(lack.sentence(on_page=on_page) for lack in self.lacks)
        return f"{self.answer} {lacking[:1].lower()}{lacking[1:]}".rstrip()


def decide(
    change: Change,
    match: Match,
    swaps: Sequence[Swap],
    guards: Sequence[Check],
    setting: Setting,
    min_overlap: float | None,
    max_loss: float | None,
) -> Decision:
    """``guards`` can hold a version, but are no evidence for it."""
    neighbours = neighbours_check(change, min_overlap)
    models = [model_check(swap, change, max_loss) for swap in swaps]
    checks = (neighbours, *models, *guards)
    survivors = [swap for swap, check in zip(swaps, models, strict=True) if check.passed]
    lacks = [
        *_lacking_tests(change, swaps, setting),
        *(
            Lack(check.objection[0].upper() + check.objection[1:], check.remedy)
            for check in checks
            if check.objection
        ),
    ]
    if not lacks and not neighbours.passed:
        lacks += _lacking_witness(change, swaps, survivors, setting)
    gate = Gate(all(check.passed is not False for check in checks), tuple(lacks))
    if gate.passes:
        return Decision(True, _yes(change, match, neighbours, survivors, min_overlap, max_loss), checks)
    if gate.good_enough:
        return Decision(None, "Cannot tell:", checks, gate.lacks)
    # Retraining mends no broken export, so it is advised only when nothing else is wrong.
    if failed := [check for check in (*guards, neighbours) if check.passed is False]:
        return Decision(False, f"No: {_objections(failed)}", checks)
    failed = [check for check in models if check.passed is False]
    return Decision(False, f"Not without retraining: {_objections(failed)} {_STAND_IN}", checks)


def _objections(failed: Sequence[Check]) -> str:
    """Every reason, and the next step for the first, which is the most particular."""
    return f"{'; '.join(check.objection for check in failed)}. {failed[0].remedy}."


def _lacking_tests(change: Change, swaps: Sequence[Swap], setting: Setting) -> Iterator[Lack]:
    """Only a recommender is tested on held-out events, where a leak would make up for a loss."""
    old = Side("old")
    for title in setting.untested:
        for lack in lacking_evidence(
            f"the swap test of the {title.lower()}", old, Side("new", complete=False)
        ):
            yield replace(lack, remedy="Run it", control=f"choose “{title}” under Model")
    # The old vectors, turned, have seen nothing more than the old ones did.
    is_copy = change.only_rotated and setting.leak == "unknown"
    if not is_copy and not all(swap.classifies for swap in swaps):
        for lack in lacking_evidence("the recommender", old, Side("new", leak=setting.leak)):
            yield replace(lack, flag=f"{lack.flag}; or leave the recommender out with --swap none")


def _lacking_witness(
    change: Change, swaps: Sequence[Swap], survivors: Sequence[Swap], setting: Setting
) -> Iterator[Lack]:
    """With no yardstick for the neighbours, a yes rests on a model alone, and a classifier sees only categories."""
    if not all(swap.classifies for swap in survivors):
        return
    if not survivors:
        model = "the stand-in model vouches for nothing" if swaps else "no model was tested"
    elif setting.has_log:
        model = "a classifier does not speak for a recommender"
    elif change.overlap.value < _MOST_NEIGHBOURS:
        model = f"a classifier cannot vouch for items that keep {percent(change.overlap.value)} of their neighbours"
    else:
        return
    if setting.has_log:
        test = "test a recommender, " if all(swap.classifies for swap in swaps) else ""
    elif swaps:
        test = "add a log, "
    else:
        test = "run the swap test, " if setting.has_labels else "add labels or a log, "
    noise = "Run noise is unknown" if change.noise is None else "These runs are no yardstick for run noise"
    remedy = f"Add a rerun of the old version, {test}or set the least overlap to accept"
    yield Lack(f"{noise}, and {model}", remedy, "--min-overlap", "under Thresholds")


def _yes(
    change: Change,
    match: Match,
    neighbours: Check,
    survivors: Sequence[Swap],
    min_overlap: float | None,
    max_loss: float | None,
) -> str:
    reasons, rescaled = [], not 1 / _SAME_SCALE < match.scale < _SAME_SCALE
    if change.only_rotated:
        which = "for the common items, " if len(change.added) or len(change.removed) else ""
        reasons.append(f"{which}nothing changed but the axes{' and the scale' if rescaled else ''}")
    elif neighbours.passed:
        reasons.append(f"the change is within {'run noise' if min_overlap is None else 'your threshold'}")
    if survivors:
        excused = [swap for swap in survivors if judged_loss(swap, change, max_loss) is swap.excess_loss]
        worst = max((swap.aligned_loss.value / swap.own.value for swap in excused), default=0)
        reasons.append(
            f"the old model loses {percent(worst)} of its score, "
            f"which is under {percent(DEFAULT_MAX_LOSS)} more than a rerun costs"
            if worst > 0
            else "the old model survives"
        )
    words = f"Yes, aligned to the old version: {', and '.join(reasons)}."
    if rescaled:
        words += f" The new vectors are {match.scale:.3g} times as long as the old, so only the aligned file is safe."
    if len(change.removed):
        words += f" It lacks {len(change.removed):,} of the old items, which the limit on lost items allows."
    return f"{words} {_STAND_IN}" if survivors else words
