"""Vectors from a frozen text encoder."""

import numpy as np
import pandas as pd

from evalcore.domain import InputError, Progress
from evalcore.pretrain.corpus import Corpus, Settings, Trained

_MOST_TOKENS = 128
_TEXTS_A_STEP = 512


def encoder(corpus: Corpus, settings: Settings, rng: np.random.Generator, progress: Progress) -> Trained:
    """The last layer before any task head, pooled as the model prescribes or else averaged over tokens."""
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError:
        raise InputError(
            "The method 'encoder' needs the extra 'text'. In the project's folder, run: pip install '.[text]'"
        ) from None
    progress(0.0, "loading the encoder")
    try:
        model = SentenceTransformer(
            settings["model"], trust_remote_code=False, model_kwargs={"use_safetensors": True}
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"The encoder {settings['model']!r} did not load ({str(error).splitlines()[0]}). Check its name and the "
            "network, or set model to a folder that holds its config, tokenizer and .safetensors weights."
        ) from None
    model.max_seq_length = min(model.max_seq_length or _MOST_TOKENS, _MOST_TOKENS)
    texts = corpus.texts("title", "brand", "description")
    # Each distinct text once, so equal texts get equal vectors; by length, so batches hold little padding.
    distinct = pd.Index(sorted(set(texts), key=lambda text: (len(text), text)))
    blocks = []
    for start in range(0, len(distinct), _TEXTS_A_STEP):
        progress(start / len(distinct), f"text {start + 1:,} of {len(distinct):,}")
        blocks.append(model.encode(list(distinct[start : start + _TEXTS_A_STEP]), show_progress_bar=False))
    return np.vstack(blocks)[distinct.get_indexer(texts)], (texts != "").to_numpy()
