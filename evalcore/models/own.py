"""The user's own model as a method: any scikit-learn classifier, or a ``Recommender``."""

import copy
import os
import sys
import typing
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any
from uuid import uuid4

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evalcore.domain import InputError, TrainingError
from evalcore.domain.digest import digest_of
from evalcore.tasks.events import Histories, ItemVectors, TrainingEvents
from evalcore.tasks.examples import Examples, Predictor
from evalcore.tasks.method import Method
from evalcore.tasks.ranker import Ranker


@typing.runtime_checkable
class Recommender(typing.Protocol):
    """What ``compare(retrain={"mine": model})`` needs of a model that recommends. Items are rows of ``vectors``."""

    def fit(self, sequences: list[NDArray[np.int32]], vectors: NDArray[np.float32], seed: int) -> object:
        """Learn from each user's training events, oldest first. An item with no vector has zeros."""

    def scores(self, histories: list[NDArray[np.int32]]) -> ArrayLike:
        """Histories × items: the higher, the likelier to come next. It is called for some users at a time."""


@dataclass(frozen=True)
class OwnFit:
    """``given`` is the model or its import path, as the user gave it; None where only its results are known."""

    given: Any = field(default=None, compare=False)
    model: Any = field(default=None, compare=False)

    def __call__(self, *handed: Any, **read: Any) -> Ranker | Predictor:
        fit: Any = _ranker if isinstance(self.model, Recommender) else _predictor
        with _users_code("fit"):
            model = copy.deepcopy(self.model)
        fitted: Ranker | Predictor = fit(model, *handed, **read)
        return fitted


def own_model(name: str, given: Any, key: str | None = None) -> Method:
    """Return the method for a model, a class or function that makes one, or ``package.module:name`` for either.

    Nothing can see all that a model depends on, so its results get a new key each time, unless it states its
    ``version``. With the ``key`` of a job, a path that now leads to another version is refused.
    """
    model = source = _imported(given) if isinstance(given, str) else given
    if isinstance(source, type) or (callable(source) and not hasattr(source, "fit")):
        with _users_code("its constructor"):
            model = source()
    recommends = isinstance(model, Recommender)
    if not recommends and not (hasattr(model, "fit") and hasattr(model, "predict")):
        raise InputError(
            f"{name!r} is a {type(model).__name__}, which is no model. Give a scikit-learn classifier, or an object "
            "with fit(sequences, vectors, seed) and scores(histories)."
        )
    version = uuid4().hex
    if (stated := getattr(model, "version", None)) is not None:
        version = digest_of(given if isinstance(given, str) else name, type(model).__qualname__, str(stated))
        if isinstance(given, str) and key not in (None, version):
            raise InputError(
                f"{given} has changed since it was first loaded. Restart the app or the command."
            )
    task, reads = ("recommend", ()) if recommends else ("classify", ("seed",))
    seeded = recommends or bool(_open_seeds(model))
    return Method(
        name, name, task, version, OwnFit(given, model), "Your own model.", reads=reads, seeded=seeded
    )


def absent_model(name: str, task: str, key: str, seeded: bool, day: str) -> Method:
    """Return a method that finds the results that a model got on that day. It cannot be fitted."""
    title = f"{name} as fitted on {day}" if day else name
    return Method(name, title, task, key, OwnFit(), "Your own model.", seeded=seeded)


def _imported(path: str) -> Any:
    # A command, unlike a script, does not look in the current folder by itself.
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        with redirect_stdout(sys.stderr):
            return resolve_name(path)
    except (Exception, SystemExit) as error:
        raise InputError(
            f"Cannot import {path} ({type(error).__name__}: {error}). Write package.module:name, for a module that "
            "is installed or in the current folder."
        ) from error


@contextmanager
def _users_code(step: str) -> Iterator[None]:
    """Its errors fail this job alone, and what it prints stays out of a command's answer."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (Exception, SystemExit) as error:
        raise TrainingError(f"Your model raised {type(error).__name__} in {step}: {error}") from error


def _open_seeds(model: Any) -> list[str]:
    settings = model.get_params() if hasattr(model, "get_params") else {}
    return [name for name, value in settings.items() if name.endswith("random_state") and value is None]


def _predictor(model: Any, examples: Examples, seed: int = 0) -> Predictor:
    # Classes are numbered without gaps, as some libraries demand.
    classes, labels = np.unique(examples.train_labels, return_inverse=True)
    with _users_code("fit"):
        if seeds := _open_seeds(model):
            model.set_params(**dict.fromkeys(seeds, seed))
        model.fit(examples.train, labels)

    def predict(vectors: NDArray[np.float32]) -> NDArray[np.integer]:
        with _users_code("predict"):
            predicted = np.asarray(model.predict(vectors))
        if predicted.shape != (len(vectors),) or not np.isin(predicted, np.arange(len(classes))).all():
            raise TrainingError(
                f"Your model's predict returned {predicted.dtype} of shape {predicted.shape}. Return one of the "
                f"classes 0 to {len(classes) - 1} for each of the {len(vectors):,} vectors."
            )
        return classes[predicted.astype(np.int64)]

    return predict


def _ranker(model: Recommender, events: TrainingEvents, vectors: ItemVectors, seed: int) -> Ranker:
    sequences = [each for each in np.split(events.items.copy(), events.offsets[1:-1]) if len(each)]
    with _users_code("fit"):
        model.fit(sequences, vectors.values, seed)

    def scores(histories: Histories) -> NDArray[np.float64]:
        asked = [
            histories.items[start:end].copy()
            for start, end in zip(histories.starts, histories.ends, strict=True)
        ]
        with _users_code("scores"):
            found = np.asarray(model.scores(asked), np.float64)
        if found.shape != (wanted := (len(asked), events.n_items)):
            raise TrainingError(
                f"Your model's scores returned the shape {found.shape}, not {wanted}. Return a row for each history "
                "and a column for each row of the vectors."
            )
        if np.isnan(found).all():
            raise TrainingError("Your model's scores are all NaN. Check whether its training diverged.")
        return found

    return Ranker(scores, None, vectors.covered)
