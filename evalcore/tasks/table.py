"""The table of tasks: what embeddings are tested on."""

from evalcore.domain import InputError
from evalcore.metrics.table import Metric
from evalcore.tasks.classify.task import CLASSIFY
from evalcore.tasks.recommend.task import RECOMMEND
from evalcore.tasks.search.task import SEARCH
from evalcore.tasks.task import RANDOM, RANDOM_VECTORS, Baseline, Role, Task, is_random

TASKS: dict[str, Task] = {task.name: task for task in (RECOMMEND, CLASSIFY, SEARCH)}


def task_named(name: str) -> Task:
    if name not in TASKS:
        raise InputError(f"There is no task {name!r}. Choose among {', '.join(TASKS)}.")
    return TASKS[name]


def metric_named(name: str, task: str) -> Metric:
    """Look a metric up by task and name. Two tasks may each have a metric of one name."""
    return task_named(task).metrics.named(name)


def metrics_of(task: str) -> tuple[str, ...]:
    """Return the names of the metrics that every comparison reports for a task."""
    return TASKS[task].metrics.names


def tasks_with_metric(name: str) -> list[str]:
    """Return the tasks that have a metric of this name, and refuse a name that none has."""
    if found := [task.name for task in TASKS.values() if task.metrics.find(name)]:
        return found
    choices = dict.fromkeys(choice for task in TASKS.values() for choice in task.metrics.choices)
    raise InputError(f"There is no metric {name!r}. Choose among {', '.join(choices)}.")


def baseline_role(name: str) -> Role | None:
    """Return a baseline's role, or None for a candidate."""
    return baseline.role if (baseline := _baseline(name)) else None


def baseline_title(name: str) -> str | None:
    """Return what a baseline is called in a sentence, or None for a candidate."""
    if is_random(name) and name != RANDOM:
        return f"{RANDOM_VECTORS.title} of width {name.rpartition('-')[2]}"
    return baseline.title if (baseline := _baseline(name)) else None


def _baseline(name: str) -> Baseline | None:
    name = RANDOM if is_random(name) else name
    return next((each for task in TASKS.values() for each in task.baselines if each.name == name), None)
