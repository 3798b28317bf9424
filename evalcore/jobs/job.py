"""Kinds of job, which are pure functions, and jobs, which are a kind with its inputs and settings."""

import importlib
import inspect
import os
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Generic, Self, TypeVar, get_type_hints

from evalcore.domain import InputError, Progress
from evalcore.domain.digest import digest_of
from evalcore.domain.embeddings import require_candidate_name
from evalcore.store.refs import Ref, ValueSource, from_json, to_json

T = TypeVar("T")
Arguments = Mapping[str, Any]

# Every module that declares a kind of job. A study forgets an unfinished job whose kind is in none of them.
KIND_MODULES = (
    "evalcore.tasks.classify.jobs",
    "evalcore.tasks.recommend.jobs",
    "evalcore.tasks.recommend.rankings",
    "evalcore.tasks.search.jobs",
    "evalcore.features.derive.jobs",
    "evalcore.features.experiments.jobs",
    "evalcore.features.health.jobs",
    "evalcore.features.compare.own.jobs",
    "evalcore.features.compare.shoppers.jobs",
    "evalcore.features.stability.jobs",
    "evalcore.features.train.jobs",
)
_KINDS: dict[str, "JobKind[Any]"] = {}


@dataclass(frozen=True, eq=False)
class JobKind(Generic[T]):
    function: Callable[..., T]
    version: int | Callable[[Arguments], object]
    quick: bool | Callable[[Arguments], bool]
    seconds: Callable[[Arguments], float] | None
    unstored: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.function)

    @cached_property
    def returns(self) -> Any:
        return get_type_hints(self.function)["return"]

    def version_for(self, arguments: Arguments) -> object:
        return self.version(arguments) if callable(self.version) else self.version

    def job(self, *positional: Any, **named: Any) -> "Job[T]":
        """Make a job from the function's arguments, less ``progress``, with a reference for each input."""
        if "progress" in self.signature.parameters:
            named["progress"] = None
        bound = self.signature.bind(*positional, **named)
        bound.apply_defaults()
        bound.arguments.pop("progress", None)
        unstored = {name: bound.arguments.pop(name) for name in self.unstored}
        return Job(self, bound.arguments, self.name.replace("_", " "), unstored=unstored)


@dataclass(frozen=True, eq=False)
class Job(Generic[T]):
    kind: JobKind[T]
    arguments: Arguments
    label: str
    candidate: str | None = None
    unstored: Arguments = field(default_factory=dict)

    @cached_property
    def key(self) -> str:
        version = self.kind.version_for(self.arguments)
        return digest_of("job", self.kind.name, version, to_json(dict(self.arguments)))

    @property
    def quick(self) -> bool:
        # An object cannot be sent to a worker, so its job runs in the caller's process too.
        if any(not isinstance(value, str | None) for value in self.unstored.values()):
            return True
        return self.kind.quick(self.arguments) if callable(self.kind.quick) else self.kind.quick

    def labelled(self, label: str) -> Self:
        """Give the job the words that people see while it runs. They are no part of its key."""
        return replace(self, label=label)

    def into(self, candidate: str) -> Self:
        """Make the embeddings that this job returns a run of ``candidate``."""
        require_candidate_name(candidate)
        return replace(self, candidate=candidate)

    def to_order(self) -> dict[str, Any]:
        """Return the job as JSON for a worker. Unlike a study's index, an order may name a module."""
        module, arguments = self.kind.function.__module__, to_json(dict(self.arguments))
        return {
            "module": module,
            "kind": self.kind.name,
            "arguments": arguments,
            "key": self.key,
            "unstored": dict(self.unstored),
        }

    @staticmethod
    def from_order(order: dict[str, Any]) -> "Job[Any]":
        declared = getattr(importlib.import_module(order["module"]), order["kind"])
        job: Job[Any] = Job(declared, from_json(order["arguments"]), "", unstored=order["unstored"])
        if job.key != order["key"]:
            raise InputError(
                "The worker runs another version of Evalcore Workbench. Install the same one everywhere, "
                "and restart the app and the workers."
            )
        return job

    def call(self, source: ValueSource, progress: Progress) -> T:
        # Wherever jobs run, processes on one GPU must not each reserve most of its memory.
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        arguments = {name: _loaded(value, source) for name, value in self.arguments.items()}
        arguments |= {name: self.unstored.get(name) for name in self.kind.unstored}
        if "progress" in self.kind.signature.parameters:
            arguments["progress"] = progress
        return self.kind.function(**arguments)


def _loaded(value: Any, source: ValueSource) -> Any:
    if isinstance(value, Ref):
        return value.load(source)
    if isinstance(value, dict):
        return {key: _loaded(item, source) for key, item in value.items()}
    return tuple(_loaded(item, source) for item in value) if isinstance(value, list | tuple) else value


def throttled(progress: Progress) -> Progress:
    """Pass on two reports a second at most, since each costs a write."""
    reported = time.perf_counter()

    def report(share: float, step: str) -> None:
        nonlocal reported
        if time.perf_counter() - reported > 0.5:
            reported = time.perf_counter()
            progress(float(share), step)

    return report


def job_kind(
    *,
    version: int | Callable[[Arguments], object],
    quick: bool | Callable[[Arguments], bool] = False,
    seconds: Callable[[Arguments], float] | None = None,
    unstored: tuple[str, ...] = (),
) -> Callable[[Callable[..., T]], JobKind[T]]:
    """Declare a kind of job, in one of ``KIND_MODULES``. Studies store the function's name, which must be unique, and
    the names of its arguments and of its result's fields, so none of those may change. Its module may.

    Raise ``version`` when the result would differ. A ``quick`` job is not worth a process of its own when
    the caller waits for it. ``seconds`` guesses a job's time on one core; a study corrects the guess. The
    ``unstored`` arguments are in neither the key nor the study, so a job that a study resumes has None for them.
    """

    def declare(function: Callable[..., T]) -> JobKind[T]:
        declared = JobKind(function, version, quick, seconds, unstored)
        known = _KINDS.get(declared.name)
        if known and known.function.__module__ != function.__module__:
            raise TypeError(f"{known.function.__module__} already has a kind of job named {declared.name}.")
        _KINDS[declared.name] = declared
        return declared

    return declare


def kind_named(name: str) -> JobKind[Any] | None:
    """Look among this product's own kinds only: a name in a study's index never decides what is imported."""
    if name not in _KINDS:
        for module in KIND_MODULES:
            importlib.import_module(module)
    return _KINDS.get(name)
