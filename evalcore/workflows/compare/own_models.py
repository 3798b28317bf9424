"""The user's own models in a study, which keeps only each one's name, task and fingerprint."""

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
    """From names in the table, ``package.module:name`` paths, or a mapping from names to the user's models."""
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
    """A changed model takes the place of the earlier one of its name."""
    held = study.note(_NOTE) or {}
    own = {m.name: [m.task, m.version, m.seeded] for m in models if isinstance(m.fit, OwnFit)}
    if held | own != held:
        study.set_note(_NOTE, held | own)


def known_models(study: Study) -> list[Method]:
    """The table's, then the user's own. Their results can be shown, but a study cannot retrain them."""
    return [*MODELS, *(absent_model(name, *facts) for name, facts in (study.note(_NOTE) or {}).items())]
