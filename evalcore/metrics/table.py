"""The table of metrics: each one's name, title, meaning and formula."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import InputError


@dataclass(frozen=True)
class Metric:
    """``formula`` is, for recommend, the gain at each rank from 1; for classify, the score from the hits, the
    actual cases and the predicted cases of each class (the first axis)."""

    name: str
    title: str
    task: str
    meaning: str
    formula: Callable[..., NDArray[np.floating]]


def recall_at(k: int) -> Metric:
    meaning = f"Recall@{k} is the share of users whose next item is among the top {k} of all items."
    return Metric(f"recall@{k}", f"Recall@{k}", "recommend", meaning, lambda rank: (rank <= k) * 1.0)


def ndcg_at(k: int) -> Metric:
    meaning = f"NDCG@{k} is 1 when the user's next item is ranked first, less down to rank {k}, and 0 beyond."
    return Metric(
        f"ndcg@{k}", f"NDCG@{k}", "recommend", meaning, lambda rank: (rank <= k) / np.log2(rank + 1)
    )


def class_f1(hits: NDArray, actual: NDArray, predicted: NDArray) -> NDArray[np.float64]:
    """Each class's F1 from its counts; NaN for a class that neither occurs nor is predicted."""
    with np.errstate(invalid="ignore"):
        return 2.0 * hits / (actual + predicted)


METRICS = [
    recall_at(10),
    Metric(
        "ndcg",
        "NDCG",
        "recommend",
        "NDCG is 1 when the user's next item is ranked first of all items, and falls slowly with its rank.",
        lambda rank: 1 / np.log2(rank + 1),
    ),
    ndcg_at(10),
    Metric(
        "mrr",
        "MRR",
        "recommend",
        "MRR is the mean of 1 / the rank of the user's next item among all items.",
        lambda rank: 1 / rank,
    ),
    Metric(
        "micro_f1",
        "micro-F1",
        "classify",
        "Micro-F1 is the share of test items that get the right label.",
        lambda hits, actual, predicted: hits.sum(axis=0) / actual.sum(axis=0),
    ),
    Metric(
        "macro_f1",
        "macro-F1",
        "classify",
        "Macro-F1 is the mean of each class's F1, so a small class counts as much as a large one.",
        lambda hits, actual, predicted: np.nanmean(class_f1(hits, actual, predicted), axis=0),
    ),
]
"""Every comparison reports these."""

AT_ANY_CUTOFF = {"recall": recall_at, "ndcg": ndcg_at}


def metric_named(name: str, task: str | None = None) -> Metric:
    """One of ``METRICS``, or one at another cutoff, such as ``recall@20``."""
    found = next((metric for metric in METRICS if metric.name == name), None)
    if not found and (parts := re.fullmatch(r"(\w+)@([1-9][0-9]{0,8})", name)) and parts[1] in AT_ANY_CUTOFF:
        found = AT_ANY_CUTOFF[parts[1]](int(parts[2]))
    if found and task in (None, found.task):
        return found
    choices = [metric.name for metric in METRICS if task in (None, metric.task)]
    choices += [f"{family}@K" for family, at in AT_ANY_CUTOFF.items() if task in (None, at(1).task)]
    cause = f"{name} is no metric of {task}" if found else f"There is no metric {name!r}"
    raise InputError(f"{cause}. Choose among {', '.join(choices)}.")


def metrics_of(task: str) -> tuple[str, ...]:
    return tuple(metric.name for metric in METRICS if metric.task == task)
