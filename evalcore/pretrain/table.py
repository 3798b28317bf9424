"""The table of pre-trainers, and the checks that all of them share."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from numbers import Integral, Real
from typing import Any

import numpy as np

from evalcore.domain import (
    Catalogue,
    Embeddings,
    InputError,
    LabelSplit,
    LogSplit,
    Origin,
    Progress,
    TrainingError,
    silent,
)
from evalcore.domain.catalogue import OTHER_TEXT
from evalcore.domain.embeddings import log_key_of
from evalcore.domain.wording import comma_list, listed
from evalcore.pretrain.baselines import RANDOM_STREAM
from evalcore.pretrain.model_folder import checksum_of

_LARGEST = {
    "dim": 4096,
    "window": 1000,
    "negatives": 100,
    "epochs": 100_000,
    "rate": 1e6,
    "max_tokens": 100_000,
}
_DIVERGED_VALUE = 1e3  # Sound runs of every trained method stay within a few tens.
_SKIPGRAM = {"dim": 32, "negatives": 3, "epochs": 30, "rate": 0.025}
_NEEDS = {
    "log": "a log of events. Give one",
    "title": "the catalogue's title column. Give a catalogue that has one",
    "label": "the catalogue's label column. Give a catalogue that has one",
}
_USUAL_FIELDS = ("title", "brand", "description")
MAX_TOKENS = 128
HEADS = ("inner-product", "linear", "mlp")
SETTINGS = {
    "dim": ("Dimension", "How many numbers make up an item's vector."),
    "window": ("Window", "How many neighbours on each side count as an item's or a word's context."),
    "negatives": ("Negatives", "How many random pairs are pushed apart for each true pair."),
    "epochs": ("Epochs", "How many passes are made over the training data."),
    "rate": ("Learning rate", "The size of the first steps. It falls towards zero as training goes on."),
    "source": ("Source", "What describes an item: the log, its title (titles) or, for supervised, both."),
    "head": ("Head", "The classifier that the vectors are learned under: inner-product, linear or mlp."),
    "target": ("Target", "The label itself (label), or similar classes merged into half as many (related)."),
    "model": (
        "Model",
        "A text encoder's name on Hugging Face, or a folder that holds one. Commas join several.",
    ),
    "fields": ("Fields", "The catalogue's columns to encode together. By default: title,brand,description."),
    "prefix": ("Prefix", "Text put before each item's, in place of the model's own prompt."),
    "max_tokens": ("Most tokens", "A text is cut after this many tokens, or at the model's own limit."),
}
"""Each setting's name for people, and what it does."""


@dataclass(frozen=True)
class Pretrainer:
    """A way to make vectors. ``trainer`` is ``module.function`` in this package, imported on use.

    It ``needs`` some of "log", "title" and "label", and reads the log wherever there is one if ``likes_log``.
    One that is not ``seeded`` gives the same vectors in every run. Raise ``version`` when its results change.
    An ``optional`` setting is left out at its default, so that it alters no key of a run without it.
    """

    trainer: str
    summary: str
    needs: tuple[str, ...]
    defaults: dict[str, Any]
    choices: dict[str, tuple[str, ...]] = field(default_factory=dict)
    likes_log: bool = False
    seeded: bool = True
    version: int = 1
    optional: dict[str, Any] = field(default_factory=dict)
    needs_one_of: tuple[str, ...] = ()
    extras: dict[str, str] = field(default_factory=dict)
    """Each extra of the package that it needs, and a module that shows it to be installed."""
    items_a_second: float | None = None
    """A first guess at its pace, if it does not learn from pairs."""
    learns: bool = True
    """One that does not takes only the items' ids from the data, so its runs belong to no split."""
    stream: tuple[int, ...] = ()
    """Sets its random numbers apart from others of the same seed."""


PRETRAINERS = {
    "item2vec": Pretrainer(
        "contrastive.item2vec",
        "Items bought near each other get similar vectors.",
        ("log",),
        _SKIPGRAM | {"window": 3},
    ),
    "word2vec": Pretrainer(
        "contrastive.word2vec",
        "The mean of a title's word vectors, learned from all titles.",
        ("title",),
        _SKIPGRAM | {"window": 3},
    ),
    "doc2vec": Pretrainer(
        "contrastive.doc2vec",
        "An item's vector predicts the words of its title, brand and description.",
        ("title",),
        _SKIPGRAM | {"epochs": 50},
    ),
    "complementary": Pretrainer(
        "contrastive.complementary",
        "An item predicts what is bought after it, and its own words. Follows the idea of the paper's Emb2.",
        ("log", "title"),
        _SKIPGRAM | {"window": 3},
    ),
    "graph": Pretrainer(
        "graph.graph",
        "TransE over bought-next, title-word, brand and price-range links. Follows the idea of the paper's Emb3.",
        ("title",),
        _SKIPGRAM,
        likes_log=True,
    ),
    "encoder": Pretrainer(
        "encoder.encoder",
        "A frozen text encoder reads the item's text. Needs the extra 'text'.",
        ("title",),
        {"model": "albert/albert-base-v2"},
        seeded=False,
        optional={"fields": "", "prefix": "", "max_tokens": MAX_TOKENS},
        extras={"text": "sentence_transformers"},
        items_a_second=25,
    ),
    "supervised": Pretrainer(
        "supervised.supervised",
        "A function of title words and co-purchases, learned under a classifier head from training labels.",
        ("label",),
        {
            "dim": 32,
            "head": "inner-product",
            "target": "related",
            "source": "both",
            "epochs": 30,
            "rate": 0.02,
        },
        {"head": HEADS, "target": ("related", "label"), "source": ("both", "log", "titles")},
        likes_log=True,
        needs_one_of=("log", "title"),
    ),
    "svd": Pretrainer(
        "svd.svd",
        "A truncated SVD of who bought what, or of the titles' words.",
        (),
        {"dim": 32, "source": "log"},
        {"source": ("log", "titles")},
    ),
    "random": Pretrainer(
        "baselines.random",
        "Random vectors: what knowing nothing scores.",
        (),
        {"dim": 32},
        likes_log=True,
        learns=False,
        stream=(RANDOM_STREAM,),
    ),
}


def complete_settings(method: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the method's defaults overlaid with ``given``, every value checked. A model's folder adds its checksum."""
    if method not in PRETRAINERS:
        raise InputError(f"There is no method {method!r}. Use one of: {', '.join(PRETRAINERS)}.")
    settings, optional = dict(PRETRAINERS[method].defaults), PRETRAINERS[method].optional
    defaults, choices = settings | optional, PRETRAINERS[method].choices
    for name, value in given.items():
        if (name in optional and value in (None, optional[name])) or (
            name == "checksum" and "model" in defaults
        ):
            continue
        if name not in defaults:
            raise InputError(
                f"The method {method!r} has no setting {name!r}. Its settings are: {', '.join(defaults)}."
            )
        kind = type(defaults[name])
        if name in choices and value not in choices[name]:
            raise InputError(f"{name} is {value!r}. Use one of: {', '.join(choices[name])}.")
        if kind is not str and not (
            isinstance(value, Integral if kind is int else Real) and 0 < float(value) <= _LARGEST[name]
        ):
            raise InputError(
                f"{name} is {value!r}. Use a {'whole ' * (kind is int)}number above 0 "
                f"and at most {_LARGEST[name]:,.0f}."
            )
        settings[name] = os.path.expanduser(value) if name == "model" else kind(value)
    if "model" in settings and (checksum := checksum_of(settings["model"])):
        settings["checksum"] = checksum
    if "checksum" in given and given["checksum"] != settings.get("checksum"):
        raise InputError(
            f"The folder {settings['model']!r} is missing here, or has changed since this run was asked for. "
            "Check it, and train again."
        )
    return settings


def needs_of(method: str, settings: Mapping[str, Any]) -> tuple[str, ...]:
    """Return the pre-trainer's own needs, and that of its ``source`` setting. ``fields`` stand in for the title."""
    if "fields" in settings:
        return ()
    source = {"log": ("log",), "titles": ("title",)}.get(settings.get("source", ""), ())
    return (*source, *PRETRAINERS[method].needs)


def text_columns(settings: Mapping[str, Any], columns: Collection[str]) -> list[str]:
    """Return those of the catalogue's ``columns`` that hold the ``fields`` to encode, or refuse one that it lacks."""
    held = {
        each.removeprefix(OTHER_TEXT): each for each in columns if each in _USUAL_FIELDS or OTHER_TEXT in each
    }
    fields = comma_list(settings.get("fields", ""))
    if missing := [name for name in fields if name not in held]:
        raise InputError(
            f"The catalogue has no text in {listed(missing)}. Name some of {listed(list(held)) or 'its columns'}, "
            "or give the file of a catalogue with that column. A label is never encoded, as its test part is held out."
        )
    return [held[name] for name in fields or _USUAL_FIELDS if name in held]


def reads_log(method: str, settings: Mapping[str, Any]) -> bool:
    likes_log = PRETRAINERS[method].likes_log and settings.get("source") != "titles"
    return likes_log or "log" in needs_of(method, settings)


def require_inputs(method: str, settings: Mapping[str, Any], has_log: bool, catalogue: Any) -> None:
    """Raise unless the method has its inputs. ``catalogue`` is a catalogue, a study's reference to one, or None."""
    if not has_log and catalogue is None and not needs_of(method, settings):
        raise InputError("There are no items to train on. Give a log or a catalogue.")
    for need in needs_of(method, settings):
        if not (has_log if need == "log" else catalogue is not None and catalogue.has(need)):
            raise InputError(f"The method {method!r} needs {_NEEDS[need]}, or pick another method.")
    if "fields" in settings:
        text_columns(settings, catalogue.columns if catalogue else ())


def train_run(
    method: str,
    log_split: LogSplit | None,
    catalogue: Catalogue | None,
    label_split: LabelSplit | None,
    settings: Mapping[str, Any],
    seed: int,
    progress: Progress = silent,
) -> Embeddings:
    """Train one run. Items that the method could learn nothing about get no vector."""
    from evalcore.pretrain.corpus import Corpus

    settings = complete_settings(method, settings)
    require_inputs(method, settings, log_split is not None, catalogue)
    pretrainer = PRETRAINERS[method]
    log_split = log_split if reads_log(method, settings) else None
    label_split = label_split if "label" in pretrainer.needs else None
    corpus = Corpus.of(log_split, catalogue, label_split)
    module, function = pretrainer.trainer.split(".")
    trainer = getattr(import_module(f"{__package__}.{module}"), function)
    vectors, learned, *notes = trainer(
        corpus, settings, np.random.default_rng([seed, *pretrainer.stream]), progress
    )
    if pretrainer.seeded and not (np.abs(vectors) < _DIVERGED_VALUE).all():
        raise TrainingError(
            f"The {method} run with seed {seed} diverged: its vectors grew without bound. Lower the rate."
        )
    origin = Origin(
        method,
        settings,
        seed,
        log_key=log_key_of(log_split) if log_split is not None and pretrainer.learns else None,
        label_key=None if label_split is None else label_split.training_key,
        note=" ".join(notes),
    )
    return Embeddings(corpus.item_ids[learned], np.asarray(vectors[learned], np.float32), origin)
