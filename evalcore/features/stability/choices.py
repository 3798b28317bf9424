"""The candidates and models that can be chosen, and those that are taken when nobody chooses."""

from collections.abc import Sequence
from itertools import groupby

from evalcore.domain import InputError
from evalcore.domain.wording import comma_list
from evalcore.models import MODELS
from evalcore.store.inputs import Inputs
from evalcore.tasks.classify.task import CLASSIFY
from evalcore.tasks.method import Method
from evalcore.tasks.recommend.task import RECOMMEND


def featured_candidate(study: Inputs) -> str | None:
    """The candidate whose runs make the best picture: 2-D if there is one, then the one with most runs."""
    repeated = [each for each in study.candidates.values() if len(each.runs) > 1]
    return max(repeated, key=lambda each: (each.dim == 2, len(each.runs))).name if repeated else None


def working_candidate(study: Inputs) -> str | None:
    """The repeated candidate that a model would be built on: two dimensions make a picture, not a model."""
    repeated = [each for each in study.candidates.values() if len(each.runs) > 1]
    return max(repeated, key=lambda each: (each.dim > 2, len(each.runs))).name if repeated else None


def opening_pair(study: Inputs) -> tuple[str, str] | None:
    """The two versions that the pages compare first, or None when the study holds a single run."""
    names = sorted(study.candidates, key=lambda name: study.candidates[name].dim <= 2)
    first = working_candidate(study) or next(iter(names), None)
    if first is None or (len(names) == 1 and len(study.candidates[first].runs) == 1):
        return None
    return first, next((name for name in names if name != first), first)


def swap_models(study: Inputs | None = None) -> list[Method]:
    """The swappable models, or those that a study's data allows. Classifiers are quicker, so they come first."""
    return [
        model
        for task in (CLASSIFY, RECOMMEND)
        if study is None or task.is_possible(study.log is not None, study.catalogue)
        for model in MODELS.of(task.name)
        if model.swappable
    ]


def first_swap_models(study: Inputs) -> list[Method]:
    """One for each task that the study's data allows."""
    return [next(of_task) for _, of_task in groupby(swap_models(study), lambda model: model.task)]


def swap_models_named(names: str | Sequence[str]) -> list[Method]:
    """``none`` names no model."""
    known = {model.name: model for model in swap_models()}
    wanted = [name for name in dict.fromkeys(map(str.lower, comma_list(names))) if name != "none"]
    for name in wanted:
        if name not in known:
            raise InputError(f"There is no swap test for {name!r}. Choose among {', '.join(known)}.")
    return [known[name] for name in wanted]
