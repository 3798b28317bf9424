"""The skip-gram family. Each method only says which pairs to learn from."""

import numpy as np
from scipy import sparse

from evalcore.domain import InputError, Progress
from evalcore.pretrain.corpus import Corpus, Settings, Trained
from evalcore.pretrain.pairs import Sequences, shuffled_epoch, window_epoch
from evalcore.pretrain.skipgram import train_skipgram


def item2vec(corpus: Corpus, settings: Settings, rng: np.random.Generator, progress: Progress) -> Trained:
    events = require_steps(corpus.events)
    vectors = train_skipgram(window_epoch(events, settings["window"]), settings, rng, progress)
    # An item that only ever stood alone keeps its random start, which is no vector.
    return vectors, np.bincount(events.steps(1).ravel(), minlength=events.n_tokens) > 0


def word2vec(corpus: Corpus, settings: Settings, rng: np.random.Generator, progress: Progress) -> Trained:
    words = require_words(corpus.words("title"))
    word_vectors = train_skipgram(window_epoch(words, settings["window"]), settings, rng, progress)
    lengths = np.diff(words.offsets)
    return count_matrix(words) @ word_vectors / np.maximum(lengths, 1)[:, None], lengths > 0


def doc2vec(corpus: Corpus, settings: Settings, rng: np.random.Generator, progress: Progress) -> Trained:
    words = require_words(corpus.words("title", "brand", "description"))
    epoch = shuffled_epoch(words.owners, words.tokens, len(words))
    return train_skipgram(epoch, settings, rng, progress), np.diff(words.offsets) > 0


def complementary(
    corpus: Corpus, settings: Settings, rng: np.random.Generator, progress: Progress
) -> Trained:
    """An item predicts what is bought in the ``window`` events after it, and the words of its own text."""
    events, words = require_steps(corpus.events), corpus.words("title", "brand", "description")
    steps = [events.steps(gap) for gap in range(1, settings["window"] + 1)]
    sources, targets = np.hstack([*steps, np.stack([words.owners, words.tokens + events.n_tokens])])
    vectors = train_skipgram(shuffled_epoch(sources, targets, events.n_tokens), settings, rng, progress)
    return vectors, np.bincount(sources, minlength=events.n_tokens) > 0


def count_matrix(sequences: Sequences) -> sparse.csr_array:
    """Count how often each sequence (row) holds each token (column)."""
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
