"""Vectors from a frozen text encoder, for items and for queries."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain import InputError, Progress
from evalcore.domain.wording import counted
from evalcore.pretrain.corpus import Corpus, Settings
from evalcore.pretrain.prompts import Side, prompt_for
from evalcore.pretrain.resuming import in_blocks
from evalcore.pretrain.table import MAX_TOKENS, text_columns

_OWN_CODE = (
    ": it needs to run code of its own, which is never done here. "
    "Encode with it yourself, and give the vectors as a file."
)


def encoder(
    corpus: Corpus, settings: Settings, rng: np.random.Generator, progress: Progress
) -> tuple[NDArray[np.float32], NDArray[np.bool_], str]:
    """Return the last layer before any task head, pooled as the model prescribes or else averaged over tokens."""
    texts = corpus.texts(*text_columns(settings, corpus.attributes.columns))
    vectors, note = encode(pd.Index(texts), "document", settings, progress)
    return vectors, (texts != "").to_numpy(), note


def encode(
    texts: pd.Index, side: Side, settings: Settings, progress: Progress
) -> tuple[NDArray[np.float32], str]:
    """Return a vector for each text, and a note of the prompt and of how many texts were cut short."""
    progress(0.0, "loading the encoder")
    model = _load(name := settings["model"])
    default = model.prompts.get(model.default_prompt_name)
    prompt = settings.get("prefix") or prompt_for(side, name, model.prompts, default)
    limit = None
    # A static model averages its words' vectors, and reads any number of them.
    if model.max_seq_length != np.inf:
        wanted = settings.get("max_tokens", MAX_TOKENS)
        limit = model.max_seq_length = min(model.max_seq_length or wanted, wanted)
    encode_side = model.encode_query if side == "query" else model.encode_document

    def encode_block(block: list[str]) -> Any:
        try:
            return encode_side(block, prompt=prompt, show_progress_bar=False)
        except IndexError:
            raise InputError(
                f"The tokenizer of {name!r} has words that its weights lack. "
                "Copy the tokenizer and the weights from one model."
            ) from None

    # Each distinct text once, so equal texts get equal vectors; by length, so batches hold little padding.
    distinct = sorted(set(texts), key=lambda text: (len(text), text))
    key = [name, settings.get("checksum"), side, prompt, limit]
    vectors = in_blocks(encode_block, distinct, key, progress)
    noun = "query" if side == "query" else "text"
    notes = [f"The prompt {prompt!r} went before each {noun}."] if prompt else []
    lengths = (len(model.tokenizer(prompt + text, verbose=False)["input_ids"]) for text in texts)
    if limit and (n_cut := sum(length > limit for length in lengths)):
        notes.append(f"Cut {n_cut:,} of {counted(len(texts), noun)} at {limit:,} tokens.")
    return vectors[pd.Index(distinct).get_indexer(texts)], " ".join(notes)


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
        raise InputError(f"The encoder {name!r} did not load{_cause_and_remedy(error)}") from None
    # Without its own code a model may load as the architecture that it varies, with random weights in the gaps.
    network = getattr(model[0], "auto_model", None)
    own_class = (getattr(getattr(network, "config", None), "auto_map", None) or {}).get("AutoModel")
    if own_class and not own_class.endswith(f".{type(network).__name__}"):
        raise InputError(f"The encoder {name!r} did not load{_OWN_CODE}")
    # Without its files a tokenizer still loads, knows its special tokens alone, and reads every word as unknown.
    words = model.tokenizer.get_vocab().keys() - set(getattr(model.tokenizer, "all_special_tokens", ()))
    if not any(letter.isalnum() for word in words for letter in word):
        raise InputError(
            f"The encoder {name!r} has no tokenizer, so it could not tell one word from another. "
            "Copy the model's tokenizer files, such as tokenizer.json, into its folder."
        )
    # A checkpoint of 16 bits would run in them, which most processors do slowly.
    return model.float()


def _cause_and_remedy(error: Exception) -> str:
    from safetensors import SafetensorError

    if isinstance(error, SafetensorError):
        return ": its .safetensors weights are cut short or damaged. Fetch them again (in a clone: git lfs pull)."
    if "trust_remote_code" in str(error):
        return _OWN_CODE
    first_line = str(error).strip().partition("\n")[0]
    return (
        f" ({first_line}). Check its name and the network, "
        "or set model to a folder that holds its config, tokenizer and .safetensors weights."
    )
