"""The user's own models in a study, which keeps only each one's name and task, and the key of its results."""

import math
import time
from collections.abc import Iterable, Mapping
from typing import Any

from evalcore.domain import InputError
from evalcore.domain.wording import comma_list
from evalcore.jobs import Study
from evalcore.models import MODELS
from evalcore.models.own import OwnFit, absent_model, own_model
from evalcore.scores import SCORES
from evalcore.tasks.method import Method

_NOTE = "own models"


def models_named(given: str | Iterable[str] | Mapping[str, Any]) -> list[Method]:
    """Read names in the table, ``package.module:name`` paths, or a mapping from names to the user's models."""
    if not isinstance(given, Mapping):
        return [
            own_model(word, word) if ":" in word else MODELS.named(word.lower()) for word in comma_list(given)
        ]
    for name, model in given.items():
        if name != model and (not str(name).strip() or name in (*MODELS.names(), *SCORES.names())):
            raise InputError(f"{name!r} cannot name your own model. Use a name that no score or model has.")
    return [
        MODELS.named(model) if isinstance(model, str) and ":" not in model else own_model(str(name), model)
        for name, model in given.items()
    ]


def remember_models(study: Study, models: Iterable[Method]) -> None:
    """A model takes the place of the earlier one of its name."""
    held = study.note(_NOTE) or {}
    own = {m.name: [m.task, m.version, m.seeded] for m in models if isinstance(m.fit, OwnFit)}
    if held | own != held:
        study.set_note(_NOTE, held | own)


def known_models(study: Study) -> list[Method]:
    """Return the table's models, then the user's own, latest first. A study cannot retrain the user's."""
    own = []
    for name, (task, key, seeded) in (study.note(_NOTE) or {}).items():
        started = study.index.query("SELECT max(queued) FROM jobs WHERE instr(arguments, ?)", key)[0][0]
        day = time.strftime("%Y-%m-%d", time.localtime(started)) if started else ""
        own.append((started or math.inf, absent_model(name, task, key, seeded, day)))
    return [*MODELS, *(model for _, model in sorted(own, key=lambda each: -each[0]))]
