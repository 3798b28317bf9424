"""The candidates and models that can be chosen, and those that are taken when nobody chooses."""

from collections.abc import Sequence
from itertools import groupby

from evalcore.domain import InputError
from evalcore.domain.wording import comma_list
from evalcore.jobs import Study
from evalcore.models import MODELS
from evalcore.tasks.inputs import LOG
from evalcore.tasks.method import Method
from evalcore.tasks.table import TASKS


def featured_candidate(study: Study) -> str | None:
    """Return the candidate whose runs make the best picture: 2-D if there is one, then the one with most runs."""
    repeated = [each for each in study.candidates.values() if len(each.runs) > 1]
    return max(repeated, key=lambda each: (each.dim == 2, len(each.runs))).name if repeated else None


def working_candidate(study: Study) -> str | None:
    """Return the candidate of several runs that a model would be built on. Two dimensions only make a picture."""
    repeated = [each for each in study.candidates.values() if len(each.runs) > 1]
    return max(repeated, key=lambda each: (each.dim > 2, len(each.runs))).name if repeated else None


def opening_pair(study: Study) -> tuple[str, str] | None:
    """Return the two versions that the pages compare first, or None when the study holds a single run."""
    names = sorted(study.candidates, key=lambda name: study.candidates[name].dim <= 2)
    first = working_candidate(study) or next(iter(names), None)
    if first is None or (len(names) == 1 and len(study.candidates[first].runs) == 1):
        return None
    return first, next((name for name in names if name != first), first)


def reads_log(model: Method) -> bool:
    """Say whether the model is tested on held-out events, which is slow, and which a leak can flatter."""
    return LOG in TASKS[model.task].inputs


def swap_models(study: Study | None = None) -> list[Method]:
    """Return the swappable models, or those that a study's data allows, with the quick ones first."""
    tasks = [task for task in TASKS.values() if study is None or task.is_possible(study)]
    models = [model for task in tasks for model in MODELS.of(task.name) if model.swappable]
    return sorted(models, key=reads_log)


def first_swap_models(study: Study) -> list[Method]:
    """Return one model for each task that the study's data allows."""
    return [next(of_task) for _, of_task in groupby(swap_models(study), lambda model: model.task)]


def swap_models_named(names: str | Sequence[str]) -> list[Method]:
    """Look the models up by name. The word ``none`` names no model."""
    known = {model.name: model for model in swap_models()}
    wanted = [name for name in dict.fromkeys(map(str.lower, comma_list(names))) if name != "none"]
    for name in wanted:
        if name not in known:
            raise InputError(f"There is no swap test for {name!r}. Choose among {', '.join(known)}.")
    return [known[name] for name in wanted]
