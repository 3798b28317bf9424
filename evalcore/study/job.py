"""Tasks, which are pure functions, and jobs, which are a task with its inputs and settings."""

import importlib
import inspect
import pkgutil
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, Self, TypeVar, get_type_hints

from evalcore.domain import InputError, Progress
from evalcore.domain.digest import digest_of
from evalcore.domain.embeddings import require_candidate_name
from evalcore.study.refs import Ref, Source, from_json, to_json

T = TypeVar("T")
Arguments = Mapping[str, Any]

_TASKS: dict[str, "Task[Any]"] = {}


@dataclass(frozen=True, eq=False)
class Task(Generic[T]):
    function: Callable[..., T]
    version: int | Callable[[Arguments], object]
    quick: bool | Callable[[Arguments], bool]
    seconds: Callable[[Arguments], float] | None

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.function)

    @cached_property
    def returns(self) -> Any:
        return get_type_hints(self.function)["return"]

    def job(self, *positional: Any, **named: Any) -> "Job[T]":
        """Takes the function's own arguments, less ``progress``, with a reference in place of each input."""
        if "progress" in self.signature.parameters:
            named["progress"] = None
        bound = self.signature.bind(*positional, **named)
        bound.apply_defaults()
        bound.arguments.pop("progress", None)
        return Job(self, bound.arguments, self.name.replace("_", " "))


@dataclass(frozen=True, eq=False)
class Job(Generic[T]):
    task: Task[T]
    arguments: Arguments
    label: str
    candidate: str | None = None

    @cached_property
    def key(self) -> str:
        version = self.task.version(self.arguments) if callable(self.task.version) else self.task.version
        return digest_of("job", self.task.name, version, to_json(dict(self.arguments)))

    @property
    def quick(self) -> bool:
        return self.task.quick(self.arguments) if callable(self.task.quick) else self.task.quick

    def labelled(self, label: str) -> Self:
        """The words that people see while it runs. They are no part of the key."""
        return replace(self, label=label)

    def into(self, candidate: str) -> Self:
        """Make the embeddings that this job returns a run of ``candidate``."""
        require_candidate_name(candidate)
        return replace(self, candidate=candidate)

    def to_order(self) -> dict[str, Any]:
        """The job as JSON for a worker. Unlike a study's index, an order is trusted to name a module."""
        module, arguments = self.task.function.__module__, to_json(dict(self.arguments))
        return {"module": module, "task": self.task.name, "arguments": arguments, "key": self.key}

    @staticmethod
    def from_order(order: dict[str, Any]) -> "Job[Any]":
        declared = getattr(importlib.import_module(order["module"]), order["task"])
        job: Job[Any] = Job(declared, from_json(order["arguments"]), "")
        if job.key != order["key"]:
            raise InputError(
                "The worker runs another version of Evalcore Workbench. Install the same one everywhere, "
                "and restart the app and the workers."
            )
        return job

    def call(self, source: Source, progress: Progress) -> T:
        arguments = {name: _loaded(value, source) for name, value in self.arguments.items()}
        if "progress" in self.task.signature.parameters:
            arguments["progress"] = progress
        return self.task.function(**arguments)


def _loaded(value: Any, source: Source) -> Any:
    if isinstance(value, Ref):
        return value.load(source)
    if isinstance(value, dict):
        return {key: _loaded(item, source) for key, item in value.items()}
    return tuple(_loaded(item, source) for item in value) if isinstance(value, list | tuple) else value


def throttled(progress: Progress) -> Progress:
    """Passes on two reports a second at most, since each costs a write."""
    reported = time.perf_counter()

    def report(share: float, step: str) -> None:
        nonlocal reported
        if time.perf_counter() - reported > 0.5:
            reported = time.perf_counter()
            progress(float(share), step)

    return report


def task(
    *,
    version: int | Callable[[Arguments], object],
    quick: bool | Callable[[Arguments], bool] = False,
    seconds: Callable[[Arguments], float] | None = None,
) -> Callable[[Callable[..., T]], Task[T]]:
    """Declare a task. Its function's name is stored in studies, so it must be unique and must not change.

    Raise ``version`` when the result would differ. A ``quick`` job is not worth a process of its own when
    the caller waits for it. ``seconds`` guesses a job's time on one core; a study corrects the guess.
    """

    def declare(function: Callable[..., T]) -> Task[T]:
        declared = Task(function, version, quick, seconds)
        known = _TASKS.get(declared.name)
        if known and known.function.__module__ != function.__module__:
            raise TypeError(f"{known.function.__module__} already has a task named {declared.name}.")
        _TASKS[declared.name] = declared
        return declared

    return declare


def task_named(name: str) -> Task[Any] | None:
    """Look among this product's own tasks only: a name in a study's index never decides what is imported."""
    if name not in _TASKS:
        package = importlib.import_module("evalcore.study.tasks")
        for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)
    return _TASKS.get(name)
