"""Lift over the control in an online test, and whether offline scores ordered the arms the same way."""

from collections.abc import Mapping, Sequence
from itertools import permutations
from math import comb, exp, inf, isnan, log, nan, sqrt

from evalcore.compare.words import counted, joined, quoted
from evalcore.experiments.arms import TOTALS, Arm
from evalcore.metrics.intervals import SIGNIFICANCE, Estimate, critical_value, two_sided_p

METRIC_WORDS = {"conversions": "conversion rate", "orders": "orders per visitor", "gmv": "GMV per visitor"}


def metrics_of(arms: Sequence[Arm]) -> list[str]:
    return [metric for metric in TOTALS if getattr(arms[0], metric) is not None]


def has_intervals(arms: Sequence[Arm], metric: str) -> bool:
    """A total alone does not tell how much visitors differ, except that each converts or does not."""
    return metric == "conversions" or getattr(arms[0], f"{metric}_sd") is not None


def per_visitor(arm: Arm, metric: str) -> float:
    return float(getattr(arm, metric)) / arm.visitors


def lift(arm: Arm, control: Arm, metric: str) -> Estimate:
    """The relative gain per visitor. The interval is that of the ratio's logarithm, or NaN where unknown."""
    base, n = per_visitor(control, metric), int(arm.visitors)
    ratio = per_visitor(arm, metric) / base if base else nan
    half = critical_value(inf) * sqrt(_log_variance(arm, metric) + _log_variance(control, metric))
    reach = nan if isnan(half) else exp(min(half, 700))
    return Estimate(ratio - 1, ratio / reach - 1, ratio * reach - 1, n)


def clear_pairs(arms: Sequence[Arm], metric: str) -> list[tuple[Arm, Arm]]:
    """The better and the worse arm of each pair that the test tells apart, allowing for the number of pairs."""
    level, pairs = SIGNIFICANCE / comb(len(arms), 2), []
    for better, worse in permutations(arms, 2):
        variance = _log_variance(better, metric) + _log_variance(worse, metric)
        if not isnan(variance):
            gap = log(per_visitor(better, metric) / per_visitor(worse, metric))
            if gap > 0 and two_sided_p(gap, variance, inf) < level:
                pairs.append((better, worse))
    return pairs


def online_sentence(arms: Sequence[Arm], control: Arm, metric: str) -> str:
    best = max((arm for arm in arms if arm != control), key=lambda arm: per_visitor(arm, metric))
    gain, words, clear = lift(best, control, metric), METRIC_WORDS[metric], clear_pairs(arms, metric)
    name, base = quoted(best.name), f"the control {quoted(control.name)}"
    if isnan(gain.value):
        return f"The control {quoted(control.name)} has no {metric}, so there is no lift over it."
    if isnan(gain.low):
        lacking = "with a total of zero" if has_intervals(arms, metric) else f"without a column {metric}_sd"
        return f"{name} has {gain.value:+.1%} {words} over {base}, but {lacking} we cannot tell that from chance."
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


def _log_variance(arm: Arm, metric: str) -> float:
    mean = per_visitor(arm, metric)
    spread = sqrt(mean * (1 - mean)) if metric == "conversions" else getattr(arm, f"{metric}_sd")
    return nan if spread is None or not mean else min(spread / mean, 1e100) ** 2 / arm.visitors
