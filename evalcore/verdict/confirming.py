"""Confirming best first: how the fits so far enter the pick and its bound, and whom to retrain next."""

import math
from collections.abc import Collection
from statistics import median_low

from evalcore.verdict.pick import Losses, Pick


def with_fits(scored: Losses, fitted: Losses) -> Losses:
    """Return the score's losses, corrected by the fits.

    Two retrained candidates are compared by their fits. One that is not retrained is taken to hold up like the
    median of those that are, or the better of two, so a fit that disappoints moves its own candidate alone.
    """
    names = [name for name in fitted if name in scored]
    surprises = dict.fromkeys(names[:1], 0.0) | {
        name: _log_ratio(fitted[name][names[0]].share) - _log_ratio(scored[name][names[0]].share)
        for name in names[1:]
    }
    drops = {name: surprise - median_low(surprises.values()) for name, surprise in surprises.items()}
    return {
        name: {
            rival: fitted[name][rival]
            if name in drops and rival in drops
            else loss._replace(
                share=_share(_log_ratio(loss.share) + drops.get(name, 0) - drops.get(rival, 0))
            )
            for rival, loss in losses.items()
        }
        for name, losses in scored.items()
    }


def worth_fitting(
    losses: Losses, pick: Pick, fitted: Collection[str], margin: float, current: str | None = None
) -> list[str]:
    """Return the candidates that confirming takes as things stand, the most pressing first.

    They are the pick, the current candidate and each rival that could beat the pick by the margin. One fit alone
    has nothing to be held against, so the nearest rival is always among them.
    """
    limits = {rival: loss.at_worst() for rival, loss in losses[pick.name].items()}
    rivals = sorted(limits, key=lambda rival: (-limits[rival], -losses[pick.name][rival].share))
    first = [pick.name, *([current] if current and current in losses else [])]
    lone = len({*first, *fitted}) < 2
    return list(
        dict.fromkeys([*first, *(rival for rival in rivals if limits[rival] > margin), *rivals[: int(lone)]])
    )


def _log_ratio(share: float) -> float:
    """Shares of the better score do not add up along a chain of candidates, but logarithms of ratios do."""
    return math.copysign(-math.log(max(1 - abs(share), 1e-9)), share)


def _share(log_ratio: float) -> float:
    return math.copysign(-math.expm1(-abs(log_ratio)), log_ratio)
