"""Deriving candidates in a study."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from evalcore.domain import Candidate, Embeddings, InputError, Progress, silent
from evalcore.domain.embeddings import Derived
from evalcore.domain.wording import comma_list
from evalcore.features.derive.jobs import transform_job, tune_join
from evalcore.features.derive.plan import Child, children_of, parent_tables
from evalcore.features.derive.recipe import Recipe, recipes_of, usual_recipes
from evalcore.features.derive.result import Derivation
from evalcore.features.health.leaks import leak_checks
from evalcore.jobs import Job, Study
from evalcore.scores import SCORES
from evalcore.store.refs import RunRef
from evalcore.study.workflow import Workflow, part_of
from evalcore.tasks.uses import DEFAULT_USE, TWO_TOWER

MOST_CHILDREN = 64
AUTO = "auto"
Weights = str | Sequence[float] | None
Dims = int | str | Sequence[int | str] | None


@dataclass(frozen=True)
class Derive(Workflow[Derivation]):
    """Make each of ``names``, or with ``concat`` all of them joined, at each width and precision asked for.

    With no step at all, it makes the usual sizes of each. Weights that are ``AUTO`` are tuned for the ``use``, or
    else for the study's.
    """

    names: Sequence[str] = ()
    truncate: Dims = None
    pca: Dims = None
    int8: bool = False
    binary: bool = False
    concat: bool = False
    weights: Weights = None
    use: str | None = None

    def __post_init__(self) -> None:
        self._recipes()
        if self.weights is not None and not self.concat:
            raise InputError(
                "Weights are for the parts of a join. Ask for one (--concat), or leave them out."
            )

    @property
    def tunes(self) -> bool:
        return isinstance(self.weights, str) and self.weights == AUTO

    def children(self, study: Study) -> list[Child]:
        """Weights that are still to be tuned are tuned now."""
        held, names, families = study.candidates, self._names(study), []
        for group in [names] if self.concat else [[name] for name in names]:
            width = sum(held[name].dim for name in group)
            n_items = max(min(run.n_items for run in held[name].runs) for name in group)
            recipes = self._recipes() or ([Recipe()] if self.concat else usual_recipes(n_items, width))
            for recipe in recipes:
                recipe.require_fit(" + ".join(group), n_items, width)
            if self.weights is not None:
                recipes = [recipe.weighted(self._weights(study)) for recipe in recipes]
            families.append((group, recipes))
        if (count := sum(len(recipes) for _, recipes in families)) > MOST_CHILDREN:
            raise InputError(f"This would make {count:,} candidates. Make at most {MOST_CHILDREN} at a time.")
        return children_of(study, families)

    def jobs(self, study: Study) -> list[Job[Any]]:
        return [
            transform_job(origin).labelled(child.name)
            for child in self.children(study)
            for origin in child.origins
        ]

    def result(self, study: Study) -> Derivation | None:
        if self.tunes and study.result(self._tuning(study)) is None:
            return None
        children = self.children(study)
        return Derivation(study, children) if all(child.held for child in children) else None

    def run(self, study: Study, progress: Progress = silent) -> Derivation:
        """All the candidates join the study, or none."""
        study.require_writable()
        self.on(study).finish(part_of(progress, 0, 0.6))
        # The children's files pass on what the check for leaks finds.
        study.run(leak_checks(study, self.names), part_of(progress, 0.6, 0.9))
        progress(0.9, "making the candidates")
        children = self.children(study)
        study.update(
            candidates=(
                Candidate(child.name, tuple(_derived_run(study, origin) for origin in child.origins))
                for child in children
            )
        )
        return Derivation(study, children)

    def _names(self, study: Study) -> list[str]:
        """The order of a join's parts changes no score, so a join that the study holds sets it."""
        held, names = study.candidates, list(dict.fromkeys(self.names))
        if unknown := [name for name in names if name not in held]:
            raise InputError(
                f"The study has no candidate {unknown[0]!r}. It has: {', '.join(held) or 'none'}."
            )
        if len(names) < (2 if self.concat else 1):
            wanted = "two or more candidates to join" if self.concat else "a candidate to derive from"
            raise InputError(f"Give {wanted}: a file or a folder of runs for each, or its name in the study.")
        digests = {name: held[name].runs[0].digest for name in names}
        for origin in (ref.runs[0].origin for ref in held.values()):
            order = [parent.digest for parent in origin.parents] if isinstance(origin, Derived) else []
            if self.concat and sorted(order) == sorted(digests.values()):
                return sorted(names, key=lambda name: order.index(digests[name]))
        return names

    def _weights(self, study: Study) -> Sequence[float]:
        if self.tunes:
            return study.compute(self._tuning(study))
        given, words = list(dict.fromkeys(self.names)), ",".join(map(str, np.ravel(self.weights or "")))
        weights = pd.to_numeric(words.split(","), errors="coerce")
        if len(weights) != len(given) or not np.all((weights > 0) & np.isfinite(weights)):
            raise InputError(
                f"weights is {words!r}. Give a number above 0 for each of the {len(given)} candidates, such as "
                f"1{',0.5' * (len(given) - 1)}, or {AUTO}."
            )
        return [weights[given.index(name)] for name in self._names(study)]

    def _tuning(self, study: Study) -> Job[list[float]]:
        """All runs get the weights of the first."""
        if not can_tune(study):
            raise InputError(
                "Tuning weights takes a study whose log has validation events. Compare in one first "
                "(evalcore compare --log FILE --study DIR) and name it (--study), or give the weights as numbers."
            )
        use = self.use or study.note("use") or DEFAULT_USE
        if use == TWO_TOWER:
            raise InputError(f"Weights cannot be tuned for the use {use}. Give them as numbers.")
        score = next(score.name for score in SCORES.of("recommend") if score.use == use)
        runs = tuple(study.candidates[name].runs[0] for name in self._names(study))
        return tune_join.job(score, runs, study.log_split()).labelled("Tuning the weights")

    def _recipes(self) -> list[Recipe]:
        return recipes_of(_dims("truncate", self.truncate), _dims("pca", self.pca), self.int8, self.binary)


def originals(study: Study) -> list[str]:
    """Return the candidates that are not themselves a smaller size of another."""
    origins = {name: ref.runs[0].origin for name, ref in study.candidates.items()}
    return [name for name, origin in origins.items() if not (isinstance(origin, Derived) and origin.shrinks)]


def can_tune(study: Study) -> bool:
    return (split := study.log_split()) is not None and len(study.load(split).validation) > 0


def _derived_run(study: Study, origin: Derived) -> Embeddings:
    job = transform_job(origin)
    transform = study.compute(job)
    item_ids, vectors = transform.of_runs([study.load(run) for run in job.arguments["runs"]])
    origin, tables = replace(origin, scale=transform.scale), {}
    for kind, parents in parent_tables(study, origin).items():
        made = transform.of_tables(
            [study.load(RunRef(one.digest, one.n_items, one.dim)) for one in parents], kind
        )
        tables[kind] = Embeddings(*made, replace(origin, parents=parents))
    return Embeddings(item_ids, vectors, origin).with_tables(**tables)


def _dims(step: str, given: Any) -> list[int]:
    """Read one number or several, which may come as text from a flag or a form."""
    if given is None:
        return []
    words = comma_list(map(str, np.ravel(given)))
    if wrong := [word for word in words if not word.isdecimal() or not int(word)]:
        raise InputError(
            f"{step} is {wrong[0]!r}. Give the number of dimensions to keep, such as 64 or 32,64."
        )
    return [int(word) for word in words]
