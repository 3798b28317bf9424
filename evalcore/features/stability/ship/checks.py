"""The checks that a new version of the vectors must pass to replace the old one."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import InputError
from evalcore.domain.wording import counted, percent
from evalcore.features.stability.drift.change import Change
from evalcore.features.stability.drift.faults import Match, Soundness
from evalcore.features.stability.drift.swap import Swap
from evalcore.features.stability.wording import model_words, score
from evalcore.metrics.intervals import Estimate

DEFAULT_MAX_LOSS = 0.05
DEFAULT_MAX_LOST = 0.01
# The least median cosine of the aligned vectors to the old ones. A shift, unlike noise, pulls every item one way.
_NEAR, _NEAR_IF_SHIFTED = 0.5, 0.9
_RETRAIN = "retrain your model on the new vectors"
_IF_MEANT = f"If the change is meant, {_RETRAIN}"


@dataclass(frozen=True)
class Check:
    """``passed`` is None when the data cannot tell. An ``objection`` rules out a yes, and has a ``remedy``."""

    name: str
    passed: bool | None
    sentence: str
    objection: str = ""
    remedy: str = ""


def require_thresholds(min_overlap: float | None, max_loss: float | None, max_lost: float) -> None:
    limits = {"The least overlap": min_overlap, "The largest loss": max_loss, "The most lost": max_lost}
    for name, value in limits.items():
        if value is not None and not 0 <= value <= 1:
            raise InputError(f"{name} is {value:g}. Give a share from 0 to 1, such as 0.5 for 50%.")


def match_checks(match: Match) -> list[Check]:
    """A slip comes first, since it explains whatever else is wrong."""
    checks = []
    if match.slip:
        rows = f"{counted(abs(match.slip), 'row')} {'below' if match.slip > 0 else 'above'}"
        slipped = f"the ids have slipped, for most new vectors match the old vector of the id {rows} theirs"
        remedy = "Export the ids and the vectors again, in one order"
        checks.append(Check("row_order", False, f"In the new file {slipped}.", slipped, remedy))
    near = f"the aligned vectors have a median cosine of {match.cosine:.2f} to the old ones"
    least, remedy = _NEAR, f"Check that this is the right file. {_IF_MEANT}"
    if match.is_shifted:
        near = f"the mean has shifted by {percent(match.shift)} of a vector's length, and {near}"
        least, remedy = (
            _NEAR_IF_SHIFTED,
            f"No rotation undoes a shift: centre both versions alike, or {_RETRAIN}",
        )
    words = f"{near.capitalize()}; {least} is needed."
    return [*checks, _judged("alignment", match.cosine >= least, words, near, remedy)]


def moved_checks(change: Change, events: NDArray[np.integer] | None) -> list[Check]:
    """A mean overlap or a model's mean score hides a few broken items, so neither can vouch for them."""
    if not change.many_moved and (events is None or not change.much_moved(events)):
        return []
    moved = f"{change.moved.sum():,} of {len(change.item_ids):,} items"
    if events is not None:
        moved += f", which have {percent(events[change.moved].sum() / events.sum())} of the events,"
    moved += " moved"
    if change.mostly_exact:
        passed, objection = (
            False,
            f"the export is broken, for {moved} while the rest are the old vectors, turned",
        )
        remedy = "Check how those items were joined to their ids, and export again"
    elif change.noise:
        passed, objection = False, f"{moved} far more than they do between runs"
        remedy = f"Look at those that moved farthest. {_IF_MEANT}"
    else:
        passed, objection = None, f"{moved} far more than the rest"
        remedy = "Add a rerun of the old version, which shows whether that is noise"
    return [Check("moved_items", passed, f"{objection.capitalize()}.", objection, remedy)]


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
            "Export them too, or raise the limit on lost items",
        ),
        _judged(
            "health",
            not serious,
            f"The new version's health check finds {fault if serious else 'nothing serious'}.",
            f"the new version's health check finds {fault}",
            "Inspect its health, where each finding has a remedy",
        ),
    ]
    # A single zero vector is usually a padding row.
    if found.n_zeroed > 1:
        zeros = f"{found.n_zeroed:,} new vectors are all zero"
        checks.insert(
            1, Check("zero_vectors", False, f"{zeros}.", zeros, "Give them values, or leave them out")
        )
    if found.n_overlong:
        long = f"the new version has {counted(found.n_overlong, 'vector')} far longer than the old one's"
        words = f"{long.capitalize()}, which would win most inner products."
        checks.append(Check("long_vectors", False, words, long, "Look for a diverged run or a bad join"))
    return checks


def _judged(name: str, passed: bool | None, sentence: str, objection: str, remedy: str) -> Check:
    return Check(name, True, sentence) if passed else Check(name, passed, sentence, objection, remedy)


def neighbours_check(change: Change, min_overlap: float | None) -> Check:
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
            return Check(
                "neighbours", False, words, "the items' neighbours changed more than you allow", _IF_MEANT
            )
        sure = kept.low >= min_overlap or (change.only_rotated and kept.value >= min_overlap)
        doubt = f"neighbour overlap may be {percent(kept.low)} to {percent(kept.high)}, which spans your threshold"
        return _judged(
            "neighbours", sure or None, words, doubt, "Set it outside that range, or leave it to run noise"
        )
    if change.only_rotated:
        return Check("neighbours", True, words)
    if noise is None:
        return Check("neighbours", None, words)
    if change.overlap_fell:
        objection = "the items' neighbours changed more than they do between runs"
        return Check(
            "neighbours", False, f"{words} The change is larger than run noise.", objection, _IF_MEANT
        )
    if noise.yardstick:
        return Check("neighbours", True, f"{words} That is within run noise.")
    return Check("neighbours", None, f"{words} Those runs differ too much to be a yardstick.")


def judged_loss(swap: Swap, change: Change, max_loss: float | None) -> Estimate:
    """The whole loss, unless the default limit is in doubt and reruns of the old version explain a part of it."""
    loss, excess = swap.aligned_loss, swap.excess_loss
    if max_loss is not None or excess is None or not (change.noise and change.noise.yardstick):
        return loss
    return excess if loss.high > DEFAULT_MAX_LOSS * swap.own.value and excess.value < loss.value else loss


def model_check(swap: Swap, change: Change, max_loss: float | None) -> Check:
    name, metric, baseline = model_words(swap)
    if swap.lead.low <= 0:
        words = (
            f"The stand-in {name} ({metric} {score(swap.own.value)}) cannot be told to beat {baseline} "
            f"({score(swap.baseline.value)}), so whether it survives says little."
        )
        return Check(swap.model, None, words)
    limit = DEFAULT_MAX_LOSS if max_loss is None else max_loss
    loss, own = judged_loss(swap, change, max_loss), swap.own.value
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
        # Then the test is only too small to add to what the reruns already show.
        if passed is None and change.beyond_noise is False and loss.low <= 0 and loss.value <= limit * own:
            return Check(swap.model, None, f"{words}, which cannot be told from none.")
    if passed is None:
        objection = (
            f"the stand-in {name} may lose {loss.low / own:.1%} to {loss.high / own:.1%} of its {metric}{beyond}, "
            f"which spans the limit of {percent(limit)}"
        )
        remedy = "Add a rerun of the old version or more test cases, or set the loss to accept"
    else:
        objection = f"the old {name} loses {percent(loss.value / own)} of its {metric}{beyond}, even on aligned vectors"
        remedy = f"Keep the old version, or {_RETRAIN}"
    return _judged(swap.model, passed, f"{words}, where {percent(limit)} is allowed.", objection, remedy)
