"""The words that a text encoder was trained to find before a query, and before a document."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

Side = Literal["query", "document"]

_SAVED_AS = {"query": ("query",), "document": ("document", "passage", "corpus")}
# These families give their prompts on their model cards alone.
_FROM_CARDS = {
    r"\be5-(small|base|large)\b(?!-instruct)": {"query": "query: ", "document": "passage: "},
    r"\bbge-(small|base|large)-en\b": {"query": "Represent this sentence for searching relevant passages: "},
}
_KNOWN_TO_HAVE_NONE = r"albert/|sentence-transformers/(all|multi-qa|paraphrase)-"


def prompt_for(side: Side, model: str, saved: Mapping[str, str | None], default: str | None = None) -> str:
    """Return the prompt that the model saved for this side, or else its default one, or else its family's.

    sentence-transformers' own choice would not do: it prefers an empty "document" to a saved "passage".
    """
    prompts = {each: next(filter(None, map(saved.get, names)), "") for each, names in _SAVED_AS.items()}
    if any(prompts.values()):
        return prompts[side]
    family = next((found for name, found in _FROM_CARDS.items() if re.search(name, model, re.I)), {})
    return default or family.get(side, "")


def run_version(settings: Mapping[str, Any]) -> int:
    """Version 1 ignored a model's prompts. Its stored runs stand where that is known to have changed nothing."""
    model = settings["model"]
    if "prefix" in settings or re.match(_KNOWN_TO_HAVE_NONE, model):
        return 1
    saved: dict[str, str] = {}
    with suppress(OSError, ValueError, LookupError):
        saved = json.loads(Path(model, "config_sentence_transformers.json").read_bytes())["prompts"] or {}
    return 1 if "checksum" in settings and not prompt_for("document", model, saved) else 2
