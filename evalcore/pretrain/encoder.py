"""Vectors from a frozen text encoder."""

from typing import Any

import numpy as np
import pandas as pd

from evalcore.domain import InputError, Progress
from evalcore.pretrain.corpus import Corpus, Settings, Trained
from evalcore.pretrain.model_folder import lfs_pointers

_MOST_TOKENS = 128
_TEXTS_A_STEP = 512


def encoder(corpus: Corpus, settings: Settings, rng: np.random.Generator, progress: Progress) -> Trained:
    """Return the last layer before any task head, pooled as the model prescribes or else averaged over tokens."""
    progress(0.0, "loading the encoder")
    model = _load(settings["model"])
    model.max_seq_length = min(model.max_seq_length or _MOST_TOKENS, _MOST_TOKENS)
    texts = corpus.texts("title", "brand", "description")
    # Each distinct text once, so equal texts get equal vectors; by length, so batches hold little padding.
    distinct = pd.Index(sorted(set(texts), key=lambda text: (len(text), text)))
    blocks = []
    for start in range(0, len(distinct), _TEXTS_A_STEP):
        progress(start / len(distinct), f"text {start + 1:,} of {len(distinct):,}")
        block = list(distinct[start : start + _TEXTS_A_STEP])
        try:
            blocks.append(model.encode(block, prompt=settings.get("prefix"), show_progress_bar=False))
        except IndexError:
            raise InputError(
                f"The tokenizer of {settings['model']!r} has words that its weights lack. "
                "Copy the tokenizer and the weights from one model."
            ) from None
    return np.vstack(blocks)[distinct.get_indexer(texts)], (texts != "").to_numpy()


def _load(name: str) -> Any:
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError:
        raise InputError(
            "The method 'encoder' needs the extra 'text'. In the project's folder, run: pip install '.[text]'"
        ) from None
    try:
        model = SentenceTransformer(name, trust_remote_code=False, model_kwargs={"use_safetensors": True})
    except Exception as error:  # noqa: BLE001 (a damaged tokenizer raises a bare Exception)
        raise InputError(f"The encoder {name!r} did not load{_cause_and_remedy(name, error)}") from None
    # Without its files a tokenizer still loads, knows its special tokens alone, and reads every word as unknown.
    words = model.tokenizer.get_vocab().keys() - set(getattr(model.tokenizer, "all_special_tokens", ()))
    if not any(letter.isalnum() for word in words for letter in word):
        raise InputError(
            f"The encoder {name!r} has no tokenizer, so it could not tell one word from another. "
            "Copy the model's tokenizer files, such as tokenizer.json, into its folder."
        )
    return model


def _cause_and_remedy(name: str, error: Exception) -> str:
    from safetensors import SafetensorError

    if pointers := lfs_pointers(name):
        return f": Git LFS pointers stand in for {', '.join(pointers)}. In that folder, run: git lfs pull"
    if isinstance(error, SafetensorError):
        return ": its .safetensors weights are cut short or damaged. Download or copy them again."
    first_line = str(error).strip().partition("\n")[0]
    return (
        f" ({first_line}). Check its name and the network, "
        "or set model to a folder that holds its config, tokenizer and .safetensors weights."
    )
