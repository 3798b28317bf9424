"""A metric's value on test cases, from ranks or from predicted classes."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from evalcore.metrics.outcomes import RecommendOutcome

_GAIN_AT_RANK: dict[str, Callable[[NDArray[np.float64]], NDArray[np.float64]]] = {
    "ndcg": lambda ranks: 1 / np.log2(ranks + 1),
    "mrr": lambda ranks: 1 / ranks,
    **dict.fromkeys(("recall", "hit_rate", "judged"), np.ones_like),
}


def ranking_metric(
    metric: str, above: NDArray[np.integer], tied: NDArray[np.integer], depth: int | None = None
) -> NDArray[np.float64]:
    """Return each target's mean gain over the ranks ``above + 1 … above + tied``, as if it were the only target.

    A target that was not ranked scores 0, and so does a rank beyond ``depth``.
    """
    last = above + tied
    running = np.append(0.0, np.cumsum(_gains(metric, last.max(initial=0), depth)))
    return (running[last] - running[above]) / np.maximum(tied, 1)


def unit_scores(
    metric: str,
    outcome: RecommendOutcome,
    keep: NDArray[np.bool_] | None = None,
    weights: NDArray[np.float64] | None = None,
) -> NDArray[np.float64]:
    """Return each unit's score, as trec_eval defines it, averaged over all orders of tied items.

    Only the targets marked in ``keep`` are right answers. A query with no answer that counts is left out of its
    group's mean, and a unit with no such query is NaN. ``weights`` say how much each target counts within its query,
    for NDCG and recall.
    """
    keep = np.ones(len(outcome.above), bool) if keep is None else keep
    if (targets := outcome.targets) is None:
        return np.where(keep, ranking_metric(metric, outcome.above, outcome.tied, outcome.depth), np.nan)
    family, _, cutoff = metric.partition("@")
    if family != "judged":
        keep = keep & (targets.grades > 0) & (family == "ndcg" or targets.grades >= targets.relevant)
    queries, grades = targets.query_of[keep], targets.grades[keep]
    above, tied = outcome.above[keep], outcome.tied[keep]
    total = partial(np.bincount, queries, minlength=targets.n_queries)
    gains, most = ranking_metric(metric, above, tied, outcome.depth), total()
    if weights is not None and family == "recall":
        gains, most = gains * weights[keep], total(weights[keep])
    elif family == "ndcg":
        grades = grades if weights is None else grades * weights[keep]
        order = np.lexsort((-grades, queries))
        ideal_above = np.empty_like(order)
        ideal_above[order] = np.arange(len(order)) - (np.cumsum(most) - most)[queries[order]]
        gains, most = grades * gains, total(grades * ranking_metric(metric, ideal_above, np.ones_like(order)))
    elif family == "judged":
        most = int(cutoff) * (most > 0)
    elif family != "recall":
        gain_at = _gains(metric, (above + tied).max(initial=0), outcome.depth)
        gains, most = _first_hit_gains(gain_at, queries, above, tied), np.minimum(most, 1)
    with np.errstate(invalid="ignore"):
        return targets.unit_means(total(gains) / most)


def _gains(metric: str, n_ranks: int, depth: int | None) -> NDArray[np.float64]:
    """Return the gain at each rank from 1, for a name such as ``mrr`` or ``ndcg@10``."""
    family, _, cutoff = metric.partition("@")
    gains = _GAIN_AT_RANK[family](np.arange(1, n_ranks + 1, dtype=np.float64))
    gains[min(int(cutoff or n_ranks), n_ranks if depth is None else depth) :] = 0
    return gains


def _first_hit_gains(
    gain_at: NDArray, queries: NDArray, above: NDArray, tied: NDArray
) -> NDArray[np.float64]:
    """Return each target's expected gain where only the first target of a query's ranking gains anything.

    That is one of the ``m`` targets in the query's best tie, of ``n`` items. Each stands at any place with a chance
    of 1 / ``n``, and is then first if the other ``m - 1`` all come after it.
    """
    best = np.full(queries.max(initial=0) + 1, len(gain_at))
    np.minimum.at(best, queries[tied > 0], above[tied > 0])
    leads = (tied > 0) & (above == best[queries])
    ties = np.column_stack([above[leads], tied[leads], np.bincount(queries[leads])[queries[leads]]])
    distinct, which = np.unique(ties, axis=0, return_inverse=True)
    means, gains = np.zeros(len(distinct)), np.zeros(len(queries))
    for row, (start, n, m) in enumerate(distinct):
        others_after = np.cumprod(np.append(1.0, 1 - (m - 1) / np.arange(n - 1, m - 1, -1)))
        means[row] = (others_after * gain_at[start : start + len(others_after)]).sum() / n
    gains[leads] = means[which]
    return gains


def f1_metric(metric: str, truth: NDArray[np.integer], predicted: NDArray[np.integer]) -> float:
    """Return the F1 over all given cases, as scikit-learn defines it."""
    truth, predicted = truth.ravel(), predicted.ravel()
    n_classes = max(truth.max(), predicted.max()) + 1
    counts = (
        np.bincount(part, minlength=n_classes) for part in (truth[truth == predicted], truth, predicted)
    )
    return float(f1_of_counts(metric, *counts))


def f1_of_counts(metric: str, hits: NDArray, actual: NDArray, predicted: NDArray) -> NDArray[np.float64]:
    """Return the micro- or macro-F1, from counts whose first axis is the classes."""
    if metric == "micro_f1":
        return hits.sum(axis=0) / actual.sum(axis=0)
    return np.nanmean(class_f1(hits, actual, predicted), axis=0)


def class_f1(hits: NDArray, actual: NDArray, predicted: NDArray) -> NDArray[np.float64]:
    """Return each class's F1 from its counts, or NaN for a class that neither occurs nor is predicted."""
    with np.errstate(invalid="ignore"):
        return 2.0 * hits / (actual + predicted)
