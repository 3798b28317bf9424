"""Lift over the control in an online test, and whether offline scores ordered the arms the same way."""

from collections.abc import Mapping, Sequence
from itertools import permutations
from math import comb, exp, inf, isnan, nan, sqrt

from evalcore.domain.wording import counted, joined, quoted
from evalcore.features.experiments.online.arms import TOTALS, Arm
from evalcore.metrics.intervals import SIGNIFICANCE, Estimate

METRIC_WORDS = {"conversions": "conversion rate", "orders": "orders per visitor", "gmv": "GMV per visitor"}
_FEW_CONVERSIONS = 10


def metrics_of(arms: Sequence[Arm]) -> list[str]:
    return [metric for metric in TOTALS if getattr(arms[0], metric) is not None]


def has_intervals(arms: Sequence[Arm], metric: str) -> bool:
    """A total alone does not tell how much visitors differ, except that each converts or does not."""
    return metric == "conversions" or getattr(arms[0], f"{metric}_sd") is not None


def per_visitor(arm: Arm, metric: str) -> float:
    return float(getattr(arm, metric)) / arm.visitors


def lift(arm: Arm, control: Arm, metric: str) -> Estimate:
    """Return the relative gain per visitor. What is unknown is NaN, as is any gain over a total of zero."""
    base, n = per_visitor(control, metric), int(arm.visitors)
    if not base:
        return Estimate(nan, nan, nan, n)
    low, high = _ratio_interval(arm, control, metric, SIGNIFICANCE)
    return Estimate(per_visitor(arm, metric) / base - 1, low - 1, high - 1, n)


def clear_pairs(arms: Sequence[Arm], metric: str) -> list[tuple[Arm, Arm]]:
    """Return the better and the worse arm of each pair that the test tells apart, allowing for their number."""
    level = SIGNIFICANCE / comb(len(arms), 2)
    return [pair for pair in permutations(arms, 2) if _ratio_interval(*pair, metric, level)[0] > 1]


def online_sentence(arms: Sequence[Arm], control: Arm, metric: str) -> str:
    best = max((arm for arm in arms if arm != control), key=lambda arm: per_visitor(arm, metric))
    gain, words, clear = lift(best, control, metric), METRIC_WORDS[metric], clear_pairs(arms, metric)
    name, base = quoted(best.name), f"the control {quoted(control.name)}"
    lacking = "" if has_intervals(arms, metric) else f"without a column {metric}_sd "
    if isnan(gain.value):
        if not per_visitor(best, metric):
            return f"No arm has any {metric}, so there is nothing to compare."
        amount = f"{getattr(best, metric):,.10g} against none"
        if (best, control) in clear:
            return f"{name} beats {base} in {words}, with {amount}. A lift over zero has no percentage."
        return (
            f"{name} leads {base} in {metric}, with {amount}, but {lacking}we cannot tell that from chance."
        )
    if lacking:
        return (
            f"{name} has {gain.value:+.1%} {words} over {base}, but {lacking}we cannot tell that from chance."
        )
    if (best, control) in clear:
        return f"{name} beats {base} in {words}, by {gain:+.1%}."
    if winners := [quoted(better.name) for better, worse in clear if worse == control]:
        beat = f"{joined(winners)} clearly beat{'s' * (len(winners) == 1)} {base}"
        return f"{beat} in {words}; {name} may too, at {gain:+.1%}."
    if sum(better == control for better, _ in clear) == len(arms) - 1:
        return f"No arm reaches {base} in {words}; the nearest is {name}, at {gain:+.1%}."
    allowing = f", allowing for {comb(len(arms), 2)} comparisons" if gain.low > 0 else ""
    return (
        f"We cannot tell that any arm beats {base} in {words}{allowing}; the best is {name}, at {gain:+.1%}."
    )


def offline_sentence(arms: Sequence[Arm], metric: str, scores: Mapping[str, Mapping[str, Estimate]]) -> str:
    """``scores`` holds each offline method's score of each candidate. Only clear pairs can judge a method."""
    parts = []
    for method, score in scores.items():
        gaps = [
            score[better.candidate].value - score[worse.candidate].value
            for better, worse in clear_pairs(arms, metric)
            if better.candidate != worse.candidate and {better.candidate, worse.candidate} <= score.keys()
        ]
        if gaps:
            parts.append(
                f"{method} orders {sum(gap > 0 for gap in gaps)} of {counted(len(gaps), 'pair')} the same way"
            )
    if parts:
        return f"Among the arms that the test tells apart, {joined(parts)}."
    if any(len({arm.candidate for arm in arms} & score.keys()) > 1 for score in scores.values()):
        return "It tells no two scored arms apart, so it cannot judge the offline rankings."
    return ""


def _ratio_interval(arm: Arm, other: Arm, metric: str, level: float) -> tuple[float, float]:
    """Bound the ratio of two arms' totals per visitor: by its logarithm, or exactly where buyers are few."""
    from scipy.special import ndtri

    if not has_intervals([arm], metric):
        return nan, nan
    smaller = min(getattr(arm, metric), getattr(other, metric))
    if not smaller or (metric == "conversions" and smaller < _FEW_CONVERSIONS):
        low, high = _exact_odds(_buyers(arm, metric), _buyers(other, metric), level)
        return low * other.visitors / arm.visitors, high * other.visitors / arm.visitors
    half = -ndtri(level / 2) * sqrt(_log_variance(arm, metric) + _log_variance(other, metric))
    ratio, reach = per_visitor(arm, metric) / per_visitor(other, metric), exp(min(half, 700))
    return ratio / reach, ratio * reach


def _exact_odds(own: float, others: float, level: float) -> tuple[float, float]:
    """Return Clopper and Pearson's interval for the share of two counts' sum that is ``own``, as odds."""
    from scipy.special import betaincinv

    def least(count: float, rest: float) -> float:
        share = float(betaincinv(count, rest + 1, level / 2)) if count else 0.0
        return share / (1 - share) if share < 1 else inf

    inverse = least(others, own)
    return least(own, others), 1 / inverse if inverse else inf


def _buyers(arm: Arm, metric: str) -> float:
    """For orders and GMV, return (Σx)² / Σx²: the fewest buyers who could give this total and this spread."""
    total = float(getattr(arm, metric))
    if metric == "conversions" or not total:
        return total
    return arm.visitors / (1 + arm.visitors * _log_variance(arm, metric))


def _log_variance(arm: Arm, metric: str) -> float:
    total = float(getattr(arm, metric))
    if metric == "conversions":
        # That everyone converted does not make the rate certain.
        return max(arm.visitors - total, 1) / (total * arm.visitors)
    return float(min(getattr(arm, f"{metric}_sd") / per_visitor(arm, metric), 1e100) ** 2 / arm.visitors)
