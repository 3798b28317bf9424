"""TransE over a graph of items and their attributes: head + relation should land near the tail."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain import InputError, Progress
from evalcore.domain.compiled import compiled
from evalcore.domain.ranges import quantile_ranges
from evalcore.pretrain.corpus import Corpus, Settings, Trained
from evalcore.pretrain.sampling import new_state, random_bits

_MARGIN = 4.0


def graph(corpus: Corpus, settings: Settings, rng: np.random.Generator, progress: Progress) -> Trained:
    relations = _relations(corpus)
    if not relations:
        raise InputError(
            "The graph has no edges. Give a longer log, or a catalogue with a title, brand or price."
        )
    heads, tails = np.hstack(relations).astype(np.int64)
    bounds = np.append(0, np.cumsum([edges.shape[1] for edges in relations]))
    kinds = np.repeat(np.arange(len(relations)), np.diff(bounds))
    n_items, dim, epochs = len(corpus.item_ids), settings["dim"], settings["epochs"]
    nodes = rng.standard_normal((max(n_items, tails.max() + 1), dim), np.float32) * np.float32(
        0.5 / np.sqrt(dim)
    )
    shifts = np.zeros((len(relations), dim), np.float32)
    for number in range(epochs):
        rate = np.float32(settings["rate"] * (1 - number / epochs))
        order = rng.permutation(len(heads))
        _learn(
            nodes,
            shifts,
            heads[order],
            kinds[order],
            tails[order],
            tails,
            bounds,
            settings["negatives"],
            rate,
            new_state(rng),
        )
        progress((number + 1) / epochs, f"epoch {number + 1} of {epochs}")
    return nodes[:n_items], np.bincount(np.append(heads, tails), minlength=n_items)[:n_items] > 0


def _relations(corpus: Corpus) -> list[NDArray[np.integer]]:
    """2 × edges for each relation: bought next, title word, brand, price range. Never the label."""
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
    nodes: NDArray,
    shifts: NDArray,
    heads: NDArray,
    kinds: NDArray,
    tails: NDArray,
    all_tails: NDArray,
    bounds: NDArray,
    negatives: int,
    rate: np.float32,
    state: np.uint64,
) -> None:
    miss = np.empty(nodes.shape[1], np.float32)
    for edge in range(len(heads)):
        head, kind = heads[edge], kinds[edge]
        for slot in range(negatives + 1):
            tail = tails[edge]
            if slot:
                # A false tail of the same relation, so that telling them apart takes more than its type.
                bits = random_bits(state, edge * negatives + slot)
                tail = all_tails[
                    bounds[kind] + np.int64(bits >> np.uint64(1)) % (bounds[kind + 1] - bounds[kind])
                ]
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
