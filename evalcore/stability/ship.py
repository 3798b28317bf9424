"""Whether a new version of the vectors may replace the old one, check by check."""

from collections.abc import Sequence
from dataclasses import dataclass

from evalcore.domain import InputError
from evalcore.stability.change import Change
from evalcore.stability.sentences import model_words, percent, score
from evalcore.stability.swap import Swap

DEFAULT_MAX_LOSS = 0.05


@dataclass(frozen=True)
class Check:
    """``passed`` is None when the data cannot tell."""

    name: str
    passed: bool | None
    sentence: str


@dataclass(frozen=True)
class Decision:
    """``ship`` is False if any check fails, and None if none fails but none passes either."""

    ship: bool | None
    sentence: str
    checks: tuple[Check, ...]


def require_thresholds(min_overlap: float | None, max_loss: float) -> None:
    for name, value in (("The least overlap", min_overlap), ("The largest loss", max_loss)):
        if value is not None and not 0 <= value <= 1:
            raise InputError(f"{name} is {value:g}. Give a share from 0 to 1, such as 0.5 for 50%.")


def decide(change: Change, swaps: Sequence[Swap], min_overlap: float | None, max_loss: float) -> Decision:
    neighbours = _neighbours_check(change, min_overlap)
    models = [_model_check(swap, max_loss) for swap in swaps]
    checks = (neighbours, *models)
    if neighbours.passed is False:
        cause = "more than you allow" if min_overlap is not None else "more than they do between runs"
        return Decision(False, f"No: the items' neighbours changed {cause}.", checks)
    if any(check.passed is False for check in models):
        words = "Not without retraining: the old model loses too much, even on aligned vectors."
        return Decision(False, words, checks)
    if not any(check.passed for check in checks):
        words = "Cannot tell: add a second run of one version, labels or a log, or set the least overlap to accept."
        return Decision(None, words, checks)
    if change.only_rotated:
        reason = "nothing changed but the axes"
    elif any(check.passed for check in models):
        reason = "the old model survives"
    else:
        reason = "the change is within " + ("run noise" if min_overlap is None else "your threshold")
    return Decision(True, f"Yes, aligned to the old version: {reason}.", checks)


def _neighbours_check(change: Change, min_overlap: float | None) -> Check:
    words = f"Items keep {percent(change.overlap.value)} of their nearest neighbours"
    if change.only_rotated:
        words += ": the new version is the old one, turned."
    elif change.noise:
        size = "larger than" if change.beyond_noise else "within"
        moved = f", and {percent(change.moved.mean())} of the items moved" if change.many_moved else ""
        words += (
            f", and {percent(change.noise.overlap)} between runs of one version (a rerun could give as little "
            f"as {percent(change.noise.lowest)}){moved}: the change is {size} run noise."
        )
    else:
        words += ". With one run of each version, run noise is unknown."
    if min_overlap is not None:
        words += f" The threshold is {percent(min_overlap)}."
        return Check("neighbours", change.overlap.value >= min_overlap, words)
    return Check("neighbours", None if change.beyond_noise is None else not change.beyond_noise, words)


def _model_check(swap: Swap, max_loss: float) -> Check:
    name, metric, baseline = model_words(swap)
    if swap.lead.low <= 0:
        words = (
            f"The old {name} ({metric} {score(swap.own.value)}) cannot be told to beat {baseline} "
            f"({score(swap.baseline.value)}), so whether it survives says little."
        )
        return Check(swap.model, None, words)
    raw = (
        "cannot read the new dimension as it is"
        if swap.swapped is None
        else f"{score(swap.swapped.value)} on the new vectors as they are"
    )
    loss, own = swap.aligned_loss, swap.own.value
    words = (
        f"The old {name} has {metric} {score(own)} on the old vectors, {raw}, and has {score(swap.aligned.value)} "
        f"once they are aligned: a {'gain' if loss.value < 0 else 'loss'} of {percent(abs(loss.value) / own)}, "
        f"where a loss of {percent(max_loss)} is allowed."
    )
    if loss.low < max_loss * own < loss.high:
        words += f" The test is too small to be sure: the loss may be {loss.low / own:.0%} to {loss.high / own:.0%}."
    return Check(swap.model, loss.value <= max_loss * own, words)
