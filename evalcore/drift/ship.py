"""Whether a new version of the vectors may replace the old one, check by check."""

from collections.abc import Sequence
from dataclasses import dataclass

from evalcore.domain import InputError
from evalcore.domain.wording import counted, percent
from evalcore.drift.change import Change
from evalcore.drift.sentences import model_words, score
from evalcore.drift.soundness import Soundness
from evalcore.drift.swap import Swap
from evalcore.metrics.intervals import Estimate

DEFAULT_MAX_LOSS = 0.05
DEFAULT_MAX_LOST = 0.01
_STAND_IN = "The model is one that we fitted on the old vectors, as a stand-in for yours."


@dataclass(frozen=True)
class Check:
    """``passed`` is None when the data cannot tell. A check with an ``objection`` rules out a yes."""

    name: str
    passed: bool | None
    sentence: str
    objection: str = ""


@dataclass(frozen=True)
class Decision:
    """``ship`` is False if any check fails, and None if one objects without failing or none gives evidence."""

    ship: bool | None
    sentence: str
    checks: tuple[Check, ...]


def require_thresholds(min_overlap: float | None, max_loss: float | None, max_lost: float) -> None:
    limits = {"The least overlap": min_overlap, "The largest loss": max_loss, "The most lost": max_lost}
    for name, value in limits.items():
        if value is not None and not 0 <= value <= 1:
            raise InputError(f"{name} is {value:g}. Give a share from 0 to 1, such as 0.5 for 50%.")


def decide(
    change: Change,
    swaps: Sequence[Swap],
    min_overlap: float | None,
    max_loss: float | None,
    guards: Sequence[Check] = (),
    testable: bool = False,
) -> Decision:
    """``guards`` can hold a version, but are no evidence for it. A ``testable`` study has labels or a log."""
    neighbours = _neighbours_check(change, min_overlap)
    models = [_model_check(swap, change, max_loss) for swap in swaps]
    checks = (neighbours, *models, *guards)
    if failed := [check for check in (*guards, neighbours) if check.passed is False]:
        return Decision(False, f"No: {_objections(failed)}.", checks)
    if failed := [check for check in models if check.passed is False]:
        return Decision(False, f"Not without retraining: {_objections(failed)}. {_STAND_IN}", checks)
    if doubts := [check for check in checks if check.objection]:
        words = f"Cannot tell: {_objections(doubts)}."
        return Decision(None, f"{words} {_STAND_IN}" if doubts[-1] in models else words, checks)
    survives = any(check.passed for check in models)
    if not neighbours.passed and not survives:
        return Decision(None, f"Cannot tell: {_lacking(change, bool(swaps), testable)}.", checks)
    reasons = []
    if change.only_rotated:
        same_items = not len(change.added) and not len(change.removed)
        reasons.append(f"{'' if same_items else 'for the common items, '}nothing changed but the axes")
    elif neighbours.passed:
        reasons.append(f"the change is within {'run noise' if min_overlap is None else 'your threshold'}")
    if survives:
        excused = [swap for swap in swaps if _judged_loss(swap, change, max_loss) is swap.excess_loss]
        worst = max(
            (swap.aligned_loss.value / swap.own.value for swap in excused if swap.lead.low > 0), default=0
        )
        reasons.append(
            f"the old model loses {percent(worst)} of its score, "
            f"which is under {percent(DEFAULT_MAX_LOSS)} more than a rerun costs"
            if worst > 0
            else "the old model survives"
        )
    words = f"Yes, aligned to the old version: {', and '.join(reasons)}."
    if len(change.removed):
        words += f" It lacks {len(change.removed):,} of the old items, which the limit on lost items allows."
    return Decision(True, f"{words} {_STAND_IN}" if survives else words, checks)


def soundness_checks(found: Soundness, max_lost: float) -> list[Check]:
    lost = f"{found.n_lost:,} of the old version's {found.n_items:,} items"
    if found.lost_events is None:
        lost += f" ({percent(found.lost_share)})"
    else:
        lost += f", which have {percent(found.lost_share)} of its events"
    serious = "; ".join(title[0].lower() + title[1:] for title in found.serious)
    fault = f"a serious fault ({serious})"
    checks = [
        _judged(
            "lost_items",
            found.lost_share <= max_lost,
            f"The new version loses {lost}; {percent(max_lost)} may be lost.",
            f"the new version loses {lost}",
        ),
        _judged(
            "health",
            not serious,
            f"The new version's health check finds {fault if serious else 'nothing serious'}.",
            f"the new version's health check finds {fault}",
        ),
    ]
    # A single zero vector is usually a padding row.
    if found.n_zeroed > 1:
        zeros = f"{found.n_zeroed:,} new vectors are all zero"
        checks.insert(
            1, Check("zero_vectors", False, f"{zeros}. Give them values, or leave them out.", zeros)
        )
    if found.n_overlong:
        long = f"the new version has {counted(found.n_overlong, 'vector')} far longer than the old one's"
        words = f"{long.capitalize()}, which would win most inner products. Look for a diverged run or a bad join."
        checks.append(Check("long_vectors", False, words, long))
    return checks


def _judged(name: str, passed: bool | None, sentence: str, objection: str) -> Check:
    return Check(name, passed, sentence, "" if passed else objection)


def _objections(checks: Sequence[Check]) -> str:
    return "; ".join(check.objection for check in checks)


def _lacking(change: Change, tested: bool, testable: bool) -> str:
    noise = "run noise is unknown" if change.noise is None else "these runs are no yardstick for run noise"
    if tested:
        model, remedy = "the stand-in model vouches for nothing", ""
    else:
        model = "no model was tested"
        remedy = "run the swap test, " if testable else "add labels or a log, "
    return f"{noise}, and {model}. Add a rerun of the old version, {remedy}or set the least overlap to accept"


def _neighbours_check(change: Change, min_overlap: float | None) -> Check:
    kept, noise = change.overlap, change.noise
    words = f"Items keep {percent(kept.value)} of their nearest neighbours"
    if change.only_rotated:
        words += ": they are the old ones, turned."
    elif noise is None:
        words += ". With one run of each version, run noise is unknown."
    else:
        if noise.n_items < len(change.item_ids):
            words += f". Among the {noise.n_items:,} that all runs have, they keep {percent(noise.versions)}"
        words += (
            f", and {percent(noise.overlap)} between runs of one version (a rerun could give as little as "
            f"{percent(noise.lowest)})."
        )
    if min_overlap is not None:
        words += f" The threshold is {percent(min_overlap)}."
        if kept.high < min_overlap:
            return Check("neighbours", False, words, "the items' neighbours changed more than you allow")
        sure = kept.low >= min_overlap or (change.only_rotated and kept.value >= min_overlap)
        doubt = f"neighbour overlap may be {percent(kept.low)} to {percent(kept.high)}, which spans your threshold"
        return _judged("neighbours", sure or None, words, doubt)
    moved = f"{change.moved.sum():,} of {len(change.item_ids):,} items moved far more than"
    if change.beyond_noise:
        objection = f"{moved} they do between runs"
        if change.overlap_fell and not change.many_moved:
            objection = "the items' neighbours changed more than they do between runs"
        elif change.overlap_fell:
            objection += ", and neighbours changed more too"
        return Check("neighbours", False, f"{words} The change is larger than run noise.", objection)
    if change.beyond_noise is False:
        return Check(
            "neighbours", True, words if change.only_rotated else f"{words} That is within run noise."
        )
    if noise is not None:
        return Check("neighbours", None, f"{words} Those runs differ too much to be a yardstick.")
    # A model's mean score hides a few broken items, so it cannot vouch for them.
    doubt = f"{moved} the rest, and only a rerun of the old version can show whether that is noise"
    return Check("neighbours", None, words, doubt if change.many_moved else "")


def _judged_loss(swap: Swap, change: Change, max_loss: float | None) -> Estimate:
    """The whole loss, unless the default limit is in doubt and reruns of the old version explain a part of it."""
    loss, excess = swap.aligned_loss, swap.excess_loss
    if max_loss is not None or excess is None or not (change.noise and change.noise.yardstick):
        return loss
    return excess if loss.high > DEFAULT_MAX_LOSS * swap.own.value and excess.value < loss.value else loss


def _model_check(swap: Swap, change: Change, max_loss: float | None) -> Check:
    name, metric, baseline = model_words(swap)
    if swap.lead.low <= 0:
        words = (
            f"The stand-in {name} ({metric} {score(swap.own.value)}) cannot be told to beat {baseline} "
            f"({score(swap.baseline.value)}), so whether it survives says little."
        )
        return Check(swap.model, None, words)
    limit = DEFAULT_MAX_LOSS if max_loss is None else max_loss
    loss, own = _judged_loss(swap, change, max_loss), swap.own.value
    passed = True if min(loss.high / own, 1) <= limit else False if loss.low / own > limit else None
    if not passed and change.only_rotated and change.few_items and not len(change.added):
        words = f"The items are too few to test the stand-in {name} on an alignment fitted without them."
        return Check(swap.model, None, words)

    def told(found: Estimate) -> str:
        return f"{found.value / own:.1%} (95% interval {found.low / own:.1%} to {found.high / own:.1%})"

    raw = (
        "cannot read the new dimension as it is"
        if swap.swapped is None
        else f"{score(swap.swapped.value)} on the new vectors as they are"
    )
    words = (
        f"The stand-in {name} has {metric} {score(own)} on the old vectors, {raw}, and has "
        f"{score(swap.aligned.value)} once they are aligned: a loss of {told(swap.aligned_loss)}"
    )
    beyond = ""
    if loss is swap.excess_loss:
        beyond = " beyond what a rerun costs"
        words += f". The loss{beyond} is {told(loss)}"
    if passed is None:
        objection = (
            f"the old {name} may lose {loss.low / own:.1%} to {loss.high / own:.1%} of its {metric}{beyond}, "
            f"which spans the limit of {percent(limit)}"
        )
    else:
        objection = f"the old {name} loses {percent(loss.value / own)} of its {metric}{beyond}, even on aligned vectors"
    return _judged(swap.model, passed, f"{words}, where {percent(limit)} is allowed.", objection)
