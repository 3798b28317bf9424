"""The checks that a new version of the vectors must pass to replace the old one."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import InputError
from evalcore.domain.wording import counted, percent
from evalcore.features.stability.drift.change import Change
from evalcore.features.stability.drift.faults import Match, Soundness
from evalcore.features.stability.drift.swap import Swap
from evalcore.features.stability.ship.index import IndexTest
from evalcore.features.stability.wording import model_words
from evalcore.metrics.intervals import Estimate

DEFAULT_MAX_LOSS = 0.05
DEFAULT_MAX_LOST = 0.01
# A shift, unlike noise, pulls every item one way, so shifted vectors must lie nearer to the old ones.
_LEAST_COSINE, _LEAST_COSINE_IF_SHIFTED = 0.5, 0.9
_RETRAIN = "retrain your model on the new vectors"
_IF_MEANT = "If the change is meant, retrain your model or rebuild your index on the new vectors"


@dataclass(frozen=True, kw_only=True)
class Thresholds:
    """The limits that a user can set. None leaves a limit to what a rerun of the old version explains."""

    min_overlap: float | None = None
    max_loss: float | None = None
    max_lost: float = DEFAULT_MAX_LOST

    def __post_init__(self) -> None:
        names = "The least overlap", "The largest loss", "The most lost"
        for name, value in zip(names, (self.min_overlap, self.max_loss, self.max_lost), strict=True):
            if value is not None and not 0 <= value <= 1:
                raise InputError(f"{name} is {value:g}. Give a share from 0 to 1, such as 0.5 for 50%.")


@dataclass(frozen=True)
class Check:
    """``passed`` is None when the data cannot tell. An ``objection`` rules out a yes, and has a ``remedy``."""

    name: str
    passed: bool | None
    sentence: str
    objection: str = ""
    remedy: str = ""


def export_checks(match: Match, found: Soundness, max_lost: float) -> Iterator[Check]:
    """Check the new file itself. A slip comes first, since it explains whatever else is wrong."""
    if match.slip:
        rows = f"{counted(abs(match.slip), 'row')} {'below' if match.slip > 0 else 'above'}"
        slipped = f"the ids have slipped, for most new vectors match the old vector of the id {rows} theirs"
        yield _objecting("row_order", slipped, "Export the ids and the vectors again, in one order")

    share = percent(found.lost_share)
    lost = f"new version loses {found.n_lost:,} of the old version's {found.n_items:,} items"
    lost += f" ({share})" if found.lost_events is None else f", which have {share} of its events"
    words = f"The {lost}; {percent(max_lost)} may be lost."
    remedy = "Export them too, or raise the limit on lost items"
    yield _judged("lost_items", found.lost_share <= max_lost, words, f"the {lost}", remedy)

    # A single zero vector is usually a padding row.
    if found.n_zeroed > 1:
        zeros = f"{found.n_zeroed:,} new vectors are all zero"
        yield _objecting("zero_vectors", zeros, "Give them values, or leave them out")

    if serious := "; ".join(title[0].lower() + title[1:] for title in found.serious):
        fault = f"the new version's health check finds a serious fault ({serious})"
        yield _objecting("health", fault, "Inspect its health, where each finding has a remedy")
    else:
        yield Check("health", True, "The new version's health check finds nothing serious.")

    if found.n_overlong:
        long = f"the new version has {counted(found.n_overlong, 'vector')} far longer than the old one's"
        yield _objecting("long_vectors", long, "Look for a diverged run or a bad join")

    near = f"the aligned vectors have a median cosine of {match.cosine:.2f} to the old ones"
    least, remedy = _LEAST_COSINE, f"Check that this is the right file. {_IF_MEANT}"
    if match.is_shifted:
        near = f"the mean has shifted by {percent(match.shift)} of a vector's length, and {near}"
        least = _LEAST_COSINE_IF_SHIFTED
        remedy = f"No rotation undoes a shift: centre both versions alike, or {_RETRAIN}"
    words = f"{near.capitalize()}; {least} is needed."
    yield _judged("alignment", match.cosine >= least, words, near, remedy)


def moved_checks(change: Change, events: NDArray[np.integer] | None) -> Iterator[Check]:
    """Object if many items moved, since a mean overlap or a model's mean score would hide a few broken ones."""
    if not change.many_moved and (events is None or not change.much_moved(events)):
        return
    items = f"{change.moved.sum():,} of {len(change.item_ids):,} items"
    if events is not None:
        items += f", which have {percent(events[change.moved].sum() / events.sum())} of the events,"
    if change.mostly_exact:
        broken = f"the export is broken, for {items} moved while the rest are the old vectors, turned"
        yield _objecting("moved_items", broken, "Check how they were joined to their ids, and export again")
    elif change.noise:
        remedy = f"Look at those that moved farthest. {_IF_MEANT}"
        yield _objecting("moved_items", f"{items} moved far more than they do between runs", remedy)
    else:
        remedy = "Add a rerun of the old version, which shows whether that is noise"
        yield _objecting("moved_items", f"{items} moved far more than the rest", remedy, passed=None)


def neighbours_check(change: Change, min_overlap: float | None) -> Check:
    """Check the neighbour overlap against ``min_overlap``, or else against run noise."""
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
    changed = "the items' neighbours changed more than"
    if min_overlap is not None:
        words += f" The threshold is {percent(min_overlap)}."
        if kept.high < min_overlap:
            return Check("neighbours", False, words, f"{changed} you allow", _IF_MEANT)
        if kept.low >= min_overlap or (change.only_rotated and kept.value >= min_overlap):
            return Check("neighbours", True, words)
        doubt = f"neighbour overlap may be {percent(kept.low)} to {percent(kept.high)}, which spans your threshold"
        return Check("neighbours", None, words, doubt, "Set it outside that range, or leave it to run noise")
    if change.only_rotated or noise is None:
        return Check("neighbours", change.only_rotated or None, words)
    if change.overlap_fell:
        return Check("neighbours", False, words, f"{changed} they do between runs", _IF_MEANT)
    if noise.yardstick:
        return Check("neighbours", True, f"{words} That is within run noise.")
    return Check("neighbours", None, f"{words} Those runs differ too much to be a yardstick.")


def judged_loss(swap: Swap, change: Change, max_loss: float | None) -> Estimate:
    """Return the whole loss, unless the default limit is in doubt and reruns of the old version explain a part."""
    loss, excess = swap.aligned_loss, swap.excess_loss
    if max_loss is not None or excess is None or not (change.noise and change.noise.yardstick):
        return loss
    return excess if loss.high > DEFAULT_MAX_LOSS * swap.own.value and excess.value < loss.value else loss


def model_check(swap: Swap, change: Change, max_loss: float | None) -> Check:
    """Check that the model fitted on the old vectors loses little of its score on the aligned new ones."""
    (name, metric, baseline), own = model_words(swap), swap.own.value
    if swap.lead.low <= 0:
        words = (
            f"The stand-in {name} ({metric} {own:.3f}) cannot be told to beat {baseline} "
            f"({swap.baseline.value:.3f}), so whether it survives says little."
        )
        return Check(swap.model, None, words)
    limit, loss = DEFAULT_MAX_LOSS if max_loss is None else max_loss, judged_loss(swap, change, max_loss)
    passed = True if min(loss.high / own, 1) <= limit else False if loss.low / own > limit else None
    if not passed and change.only_rotated and change.few_items and not len(change.added):
        words = f"The items are too few to test the stand-in {name} on an alignment fitted without them."
        return Check(swap.model, None, words)

    def as_share(found: Estimate) -> str:
        return f"{found.value / own:.1%} (95% interval {found.low / own:.1%} to {found.high / own:.1%})"

    raw = f", {swap.swapped.value:.3f} on the new ones as they are," if swap.swapped else ""
    words = (
        f"The stand-in {name} has {metric} {own:.3f} on the old vectors{raw} and {swap.aligned.value:.3f} on the "
        f"aligned new ones: a loss of {as_share(swap.aligned_loss)}"
    )
    beyond = " beyond what a rerun costs" if loss is swap.excess_loss else ""
    if beyond:
        words += f". The loss{beyond} is {as_share(loss)}"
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


def index_check(index: IndexTest, max_loss: float | None) -> Check:
    """Check that an index rebuilt from the new vectors loses little of the old one's hit rate."""
    gain, limit = index.gains["rebuilt"], DEFAULT_MAX_LOSS if max_loss is None else max_loss
    rates = " to ".join(f"{index.scores[way].value:.1%}" for way in ("old", "rebuilt"))
    words = f"a rebuild takes the hit rate from {rates}, by {gain:+.1%}, where {percent(limit)} may be lost"
    passed = True if gain.low >= -limit else False if gain.high < -limit else None
    if passed is None:
        remedy = f"Test {'more' if index.within_visits else 'whole'} visits, or set the loss to accept"
    else:
        remedy = "Keep the old index" + ", with aligned queries and new items" * (
            index.gains["added"].low > 0
        )
    return _judged("index", passed, f"{words.capitalize()}.", words, remedy)


def _judged(name: str, passed: bool | None, sentence: str, objection: str, remedy: str) -> Check:
    return Check(name, True, sentence) if passed else Check(name, passed, sentence, objection, remedy)


def _objecting(name: str, objection: str, remedy: str, passed: bool | None = False) -> Check:
    return Check(name, passed, f"{objection[0].upper()}{objection[1:]}.", objection, remedy)
