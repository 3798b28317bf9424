"""The skip-gram family. Each method only says which pairs to learn from."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from evalcore.domain import InputError, Progress
from evalcore.pretrain.corpus import Corpus, Settings, Trained
from evalcore.pretrain.pairs import Sequences, shuffled_epoch, window_epoch
from evalcore.pretrain.skipgram import Epoch, train_skipgram


def item2vec(corpus: Corpus, settings: Settings, rng: np.random.Generator, progress: Progress) -> Trained:
    events = require_steps(corpus.events)
    vectors = _train(
        window_epoch(events, settings["window"]), events.n_tokens, events.counts, settings, rng, progress
    )
    # An item that only ever stood alone keeps its random start, which is no vector.
    return vectors, np.bincount(events.steps(1).ravel(), minlength=events.n_tokens) > 0


def word2vec(corpus: Corpus, settings: Settings, rng: np.random.Generator, progress: Progress) -> Trained:
    words = require_words(corpus.words("title"))
    word_vectors = _train(
        window_epoch(words, settings["window"]), words.n_tokens, words.counts, settings, rng, progress
    )
    lengths = np.diff(words.offsets)
    return count_matrix(words) @ word_vectors / np.maximum(lengths, 1)[:, None], lengths > 0


def doc2vec(corpus: Corpus, settings: Settings, rng: np.random.Generator, progress: Progress) -> Trained:
    words = require_words(corpus.words("title", "brand", "description"))
    return _train_pairs(words.owners, words.tokens, len(words), settings, rng, progress)


def complementary(
    corpus: Corpus, settings: Settings, rng: np.random.Generator, progress: Progress
) -> Trained:
    """An item predicts what is bought in the ``window`` events after it, and the words of its own text."""
    events, words = require_steps(corpus.events), corpus.words("title", "brand", "description")
    steps = [events.steps(gap) for gap in range(1, settings["window"] + 1)]
    sources, targets = np.hstack([*steps, np.stack([words.owners, words.tokens + events.n_tokens])])
    return _train_pairs(sources, targets, events.n_tokens, settings, rng, progress)


def count_matrix(sequences: Sequences) -> sparse.csr_array:
    """Sequences × tokens: how often each holds each."""
    ones = np.ones(len(sequences.tokens), np.float32)
    return sparse.csr_array(
        (ones, (sequences.owners, sequences.tokens)), shape=(len(sequences), sequences.n_tokens)
    )


def require_steps(events: Sequences) -> Sequences:
    if np.diff(events.offsets).max(initial=0) < 2:
        raise InputError(
            "No user has two training events, since each user's last two are held out. "
            "Check the user column and the cutoff, or use a longer log."
        )
    return events


def require_words(words: Sequences) -> Sequences:
    if not words.n_tokens:
        raise InputError("No word occurs in the text of two items. Check the catalogue's title column.")
    return words


def _train_pairs(
    sources: NDArray[np.integer],
    targets: NDArray[np.integer],
    n_items: int,
    settings: Settings,
    rng: np.random.Generator,
    progress: Progress,
) -> Trained:
    vectors = _train(shuffled_epoch(sources, targets), n_items, np.bincount(targets), settings, rng, progress)
    return vectors, np.bincount(sources, minlength=n_items) > 0


def _train(
    epoch: Epoch,
    n_sources: int,
    target_counts: NDArray[np.integer],
    settings: Settings,
    rng: np.random.Generator,
    progress: Progress,
) -> NDArray[np.float32]:
    chosen = {name: settings[name] for name in ("dim", "negatives", "epochs", "rate")}
    return train_skipgram(epoch, n_sources, target_counts, rng=rng, progress=progress, **chosen)
