"""The ways to read one comparison, which pages and notebook widgets share. None of them starts a job."""

from contextlib import suppress
from dataclasses import replace

from evalcore.domain import InputError
from evalcore.features.compare.comparison import Comparison
from evalcore.tasks.table import TASKS, metric_named, metrics_of

_OTHER_CUTOFFS = [f"{family}@{k}" for family in ("recall", "ndcg") for k in (5, 20, 50, 100)]


def viewed(whole: Comparison, task: str, metric: str, use: str | None, model: str | None) -> Comparison:
    if metric in metrics_of(task):
        return replace(whole, metrics={task: metric}, use=use, model=model)
    return Comparison.of(whole.snapshot, metrics={task: metric}, use=use, margin=whole.margin, model=model)


def offered_metrics(task: str, asked: str | None) -> dict[str, str]:
    """Titles by name: the usual metrics, some other cutoffs, and the one asked for if the task has it."""
    metrics = {}
    for name in (TASKS[task].default_metric, *metrics_of(task), *_OTHER_CUTOFFS, asked or ""):
        with suppress(InputError):
            metric = metric_named(name.lower(), task)
            metrics[metric.name] = metric.title
    return metrics
