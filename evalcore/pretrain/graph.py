"""TransE over a graph of items and their attributes: head + relation should land near the tail."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain import InputError, Progress
from evalcore.domain.compiled import compiled
from evalcore.domain.ranges import quantile_ranges
from evalcore.pretrain.corpus import Corpus, Settings, Trained
from evalcore.pretrain.sampling import new_state, random_bits

_MARGIN = 4.0


class _Edges(NamedTuple):
    """The edges are sorted by their kind of relation, and kind ``k`` starts at ``bounds[k]``."""

    heads: NDArray[np.int64]
    kinds: NDArray[np.int64]
    tails: NDArray[np.int64]
    bounds: NDArray[np.int64]


def graph(corpus: Corpus, settings: Settings, rng: np.random.Generator, progress: Progress) -> Trained:
    relations = _relations(corpus)
    if not relations:
        raise InputError(
            "The graph has no edges. Give a longer log, or a catalogue with a title, brand or price."
        )
    heads, tails = np.hstack(relations).astype(np.int64)
    bounds = np.append(0, np.cumsum([relation.shape[1] for relation in relations]))
    edges = _Edges(heads, np.repeat(np.arange(len(relations)), np.diff(bounds)), tails, bounds)
    n_items, dim, epochs = len(corpus.item_ids), settings["dim"], settings["epochs"]
    nodes = rng.standard_normal((max(n_items, tails.max() + 1), dim), np.float32)
    nodes *= np.float32(0.5 / np.sqrt(dim))
    shifts = np.zeros((len(relations), dim), np.float32)
    for number in range(epochs):
        rate = np.float32(settings["rate"] * (1 - number / epochs))
        _learn(nodes, shifts, edges, rng.permutation(len(heads)), settings["negatives"], rate, new_state(rng))
        progress((number + 1) / epochs, f"epoch {number + 1} of {epochs}")
    return nodes[:n_items], np.bincount(np.append(heads, tails), minlength=n_items)[:n_items] > 0


def _relations(corpus: Corpus) -> list[NDArray[np.integer]]:
    """Return 2 × edges for each relation: bought next, title word, brand and price range, but never the label."""
    words = corpus.words("title")
    attributes: list[tuple[NDArray[np.integer], NDArray[np.integer]]] = [(words.owners, words.tokens)]
    for column in ("brand", "price"):
        if column in corpus.attributes:
            values = corpus.attributes[column]
            codes = (
                pd.factorize(values, sort=True)[0]
                if column == "brand"
                else quantile_ranges(values.to_numpy(), 10)
            )
            attributes.append((np.flatnonzero(codes >= 0), codes[codes >= 0]))
    relations, n_nodes = [corpus.events.steps(1)], len(corpus.item_ids)
    for items, codes in attributes:
        relations.append(np.stack([items, codes + n_nodes]))
        n_nodes += int(codes.max(initial=-1)) + 1
    return [edges for edges in relations if edges.size]


@compiled(nogil=True, fastmath={"reassoc", "contract"})
def _learn(
    nodes: NDArray, shifts: NDArray, edges: _Edges, order: NDArray, negatives: int, rate: Any, state: Any
) -> None:
    miss = np.empty(nodes.shape[1], np.float32)
    for turn, edge in enumerate(order):
        head, kind, tail = edges.heads[edge], edges.kinds[edge], edges.tails[edge]
        first, end = edges.bounds[kind], edges.bounds[kind + 1]
        for slot in range(negatives + 1):
            if slot:
                # A false tail of the same relation, so that telling them apart takes more than its type.
                bits = random_bits(state, turn * negatives + slot)
                tail = edges.tails[first + np.int64(bits >> np.uint64(1)) % (end - first)]
            distance = np.float32(0)
            for k in range(len(miss)):
                miss[k] = nodes[head, k] + shifts[kind, k] - nodes[tail, k]
                distance += miss[k] * miss[k]
            step = rate * np.float32((slot == 0) - 1 / (1 + np.exp(np.minimum(distance - _MARGIN, 30.0))))
            for k in range(len(miss)):
                nodes[head, k] -= step * miss[k]
            for k in range(len(miss)):
                nodes[tail, k] += step * miss[k]
            for k in range(len(miss)):  # Every edge moves its relation, so that needs a far smaller step.
                shifts[kind, k] -= np.float32(0.01) * step * miss[k]
