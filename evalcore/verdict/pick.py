"""The candidate to take, and the most that it can lose against the best: Hsu's comparisons with the best."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from evalcore.verdict.scoreboard import Loss

SMALL_GAP = 0.05
"""The share of the best score that is a small loss. A bound above it is too wide to act on."""
MUCH_SMALLER = 0.5

Losses = Mapping[str, Mapping[str, Loss]]
"""What each fair candidate loses against each other one."""


@dataclass(frozen=True)
class Pick:
    """With 95% confidence ``name`` loses no more than ``at_worst``, a share of the best score. None is no bound.

    ``rivals`` could be better than it. The first of them sets the bound, by this ``loss``.
    """

    name: str
    at_worst: float | None
    rivals: tuple[str, ...] = ()
    loss: Loss | None = None


def bound(name: str, losses: Mapping[str, Loss]) -> Pick:
    """Bound what one candidate loses against the best of its rivals.

    Any candidate in reach of the best could have been picked by luck, so they share the 5%. As in Holm's
    step-down, one that is clearly behind takes no share.
    """
    left = sorted(losses)
    while True:
        limits = {rival: losses[rival].at_worst(len(left)) for rival in left}
        if all(limit > 0 for limit in limits.values()):
            break
        left = [rival for rival in left if limits[rival] > 0]
    if not left:
        return Pick(name, 0.0)
    left.sort(key=lambda rival: (-limits[rival], -losses[rival].share))
    worst = limits[left[0]]
    return Pick(name, None if worst == float("inf") else min(worst, 1.0), tuple(left), losses[left[0]])


def choose(
    losses: Losses,
    margin: float = 0.0,
    current: str | None = None,
    item_bytes: Mapping[str, int] | None = None,
    among: Collection[str] = (),
) -> Pick:
    """Pick the leader, of all or of those ``among``, unless another is within the margin of it and costs less.

    That is the current candidate, or else a much smaller one that could be the best and whose bound is small.
    """
    behind = {name: max((loss.share for loss in losses[name].values()), default=0.0) for name in losses}
    if current and current in losses and behind[current] <= margin / (1 + margin):
        return bound(current, losses[current])
    sizes = dict.fromkeys(losses, 1) | dict(item_bytes or {})
    leader, *others = sorted(among or losses, key=lambda name: (behind[name], sizes[name], name))
    pick = bound(leader, losses[leader])
    for name in sorted(others, key=sizes.__getitem__):
        if name in pick.rivals and behind[name] <= margin and sizes[name] <= MUCH_SMALLER * sizes[leader]:
            smaller = bound(name, losses[name])
            if smaller.at_worst is not None and smaller.at_worst <= SMALL_GAP:
                return smaller
    return pick
