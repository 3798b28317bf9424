"""Which candidates a request makes, and what each of their runs inherits."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from evalcore.domain.digest import digest_of
from evalcore.domain.embeddings import SECOND_TABLES, Derived, Parent, log_key_of
from evalcore.features.derive.recipe import Recipe
from evalcore.features.health.declarations import Declaration, declarations
from evalcore.features.health.leaks import leak_of_run
from evalcore.jobs import CandidateRef, Study
from evalcore.readers import unused_name
from evalcore.store.refs import RunRef


@dataclass(frozen=True)
class Child:
    """A candidate to be made, with the origin of each run. ``held`` says that the study has it already."""

    name: str
    recipe: Recipe
    origins: tuple[Derived, ...]
    held: bool

    @property
    def parents(self) -> tuple[Parent, ...]:
        return self.origins[0].parents

    @property
    def width(self) -> int:
        return sum(parent.dim for parent in self.parents)


def children_of(study: Study, families: Iterable[tuple[Sequence[str], Sequence[Recipe]]]) -> list[Child]:
    """Each family is the names of the candidates to join, or of just one, and the recipes to follow.

    A child takes the place of one that was derived in the same way from the same runs, and of no other candidate.
    """
    held = study.candidates
    taken, children = set(held), []
    for names, recipes in families:
        runs = _parent_runs(study, names)
        for recipe in recipes:
            origins = tuple(_origin(recipe, parents, number) for number, parents in enumerate(runs))
            made = [_how_made(origin) for origin in origins]
            same = next((name for name, ref in held.items() if _is_among(ref, made)), None)
            name = same or unused_name(" ".join([" + ".join(names), *recipe.words]), taken)
            taken.add(name)
            children.append(Child(name, recipe, origins, bool(same) and len(held[name].runs) == len(made)))
    # Two parents with equal vectors would both lay claim to one held child.
    return list({child.name: child for child in children}.values())


def parent_tables(study: Study, origin: Derived) -> dict[str, tuple[Parent, ...]]:
    """Return, of each kind of second table that all of a run's parents have, the parents' own."""
    held, said = study.candidates, declarations(study)
    runs = [next(run for run in held[one.name].runs if run.digest == one.digest) for one in origin.parents]

    def parent(name: str, table: RunRef) -> Parent:
        own = said.get(table.digest, Declaration(""))
        return Parent(name, table.digest, table.n_items, table.dim, table.origin, own.text, "", own.log_key)

    return {
        kind: tuple(parent(one.name, run.tables[kind]) for one, run in zip(origin.parents, runs, strict=True))
        for kind in SECOND_TABLES
        if all(kind in run.tables for run in runs)
    }


def _how_made(origin: Derived) -> str:
    return digest_of(origin.settings, [parent.digest for parent in origin.parents])


def _is_among(candidate: CandidateRef, made: Sequence[str]) -> bool:
    return all(isinstance(run.origin, Derived) and _how_made(run.origin) in made for run in candidate.runs)


def _parent_runs(study: Study, names: Sequence[str]) -> list[tuple[Parent, ...]]:
    """First runs go with first runs, and so on. A lone run goes with each; other runs without a partner are left."""
    held = study.candidates
    columns = [
        [_parent(study, name, number, run) for number, run in enumerate(held[name].runs, 1)] for name in names
    ]
    count = min((len(runs) for runs in columns if len(runs) > 1), default=1)
    return [tuple(runs[number % len(runs)] for runs in columns) for number in range(count)]


def _parent(study: Study, name: str, number: int, run: RunRef) -> Parent:
    """Describe a run with what is known of it now, which a child's file takes to other studies."""
    leak, said = leak_of_run(study, name, number), declarations(study).get(run.digest, Declaration(""))
    cause, key = leak.cause if leak.state == "leaked" else "", said.log_key
    if cause and not key and (split := study.log_split()):
        key = log_key_of(study.load(split))
    return Parent(name, run.digest, run.n_items, run.dim, run.origin, said.text, cause, key)


def _origin(recipe: Recipe, parents: tuple[Parent, ...], number: int) -> Derived:
    origins = [parent.origin for parent in parents if parent.origin]
    log_key = _merged(origin.log_key for origin in origins)
    label_key = _merged(origin.label_key for origin in origins)
    return Derived("derived", recipe.settings, number, log_key, label_key, parents)


def _merged(keys: Iterable[str | None]) -> str | None:
    """Parents that read different splits give a key that is no split's."""
    distinct = sorted({key for key in keys if key})
    return digest_of(distinct) if len(distinct) > 1 else next(iter(distinct), None)
