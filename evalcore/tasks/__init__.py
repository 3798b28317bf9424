"""The table of tasks: what embeddings are tested on."""

from evalcore.domain import InputError
from evalcore.tasks.classify import Classify
from evalcore.tasks.recommend import Recommend
from evalcore.tasks.task import RANDOM, Task, is_random

RECOMMEND, CLASSIFY = Recommend(), Classify()
TASKS: dict[str, Task] = {task.name: task for task in (RECOMMEND, CLASSIFY)}


def task_named(name: str) -> Task:
    if name not in TASKS:
        raise InputError(f"There is no task {name!r}. Choose among {', '.join(TASKS)}.")
    return TASKS[name]


def baseline_title(name: str) -> str | None:
    """None for a candidate."""
    if is_random(name) and name != RANDOM:
        return f"{baseline_title(RANDOM)} of width {name.rpartition('-')[2]}"
    return next((task.baselines[name] for task in TASKS.values() if name in task.baselines), None)
