"""Vectors learned under a classifier head, from the labels of the first split's training items alone.

An item's vector is a linear function of its title words and of who bought it, so an item whose label is held
out or unknown gets as meaningful a vector as any other.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.cluster.hierarchy import cut_tree, linkage
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from evalcore.domain import InputError, Progress
from evalcore.pretrain.contrastive import count_matrix
from evalcore.pretrain.corpus import Corpus, Settings, Trained
from evalcore.pretrain.heads import fit_head

_FEATURES_A_SOURCE = 128
_WINDOW = 3


def supervised(corpus: Corpus, settings: Settings, rng: np.random.Generator, progress: Progress) -> Trained:
    progress(0.0, "describing the items")
    return learn_vectors(item_features(corpus, settings["source"]), corpus.labels, settings, rng, progress)


def item_features(corpus: Corpus, source: str) -> NDArray[np.float32]:
    """Describe the items without labels, the same in every run. An item about which nothing is known gets zeros."""
    tables = []
    if source != "log" and (words := corpus.words("title")).n_tokens:
        tables.append(TfidfTransformer(sublinear_tf=True).fit_transform(count_matrix(words)))
    if source != "titles" and (neighbours := _bought_near(corpus)).nnz:
        tables.append(neighbours)
    if not tables:
        raise InputError(
            "The method 'supervised' finds no title word that two items share and no user with two training "
            "events. Give a catalogue with a title column, or a longer log."
        )
    return np.hstack([_leading_directions(table) for table in tables]).astype(np.float32)


def learn_vectors(
    features: NDArray[np.float32],
    labels: NDArray[np.int32],
    settings: Settings,
    rng: np.random.Generator,
    progress: Progress,
) -> Trained:
    described = np.count_nonzero(features, axis=1) > 0
    taught = described & (labels >= 0)
    classes, targets = np.unique(labels[taught], return_inverse=True)
    if len(classes) < 2:
        raise InputError(
            f"Only {taught.sum():,} labelled training items have title words or training events, in fewer than "
            "two classes. Use the same item ids in the log and the catalogue."
        )
    features = features - features[described].mean(axis=0)
    if settings["target"] == "related":
        targets = merged_classes(features[taught], targets)
    chosen = {name: settings[name] for name in ("dim", "epochs", "rate")}
    weights = fit_head(settings["head"], features[taught], targets, rng=rng, progress=progress, **chosen)
    return features @ np.asarray(weights["encoder"]), described


def merged_classes(features: NDArray[np.float32], labels: NDArray[np.integer]) -> NDArray[np.int64]:
    """Return a related label, as departments are to categories: similar classes merged into half as many."""
    n_classes = labels.max() + 1
    centres = normalize([features[labels == label].mean(axis=0) for label in range(n_classes)])
    return cut_tree(linkage(centres, "ward"), max(2, -(-n_classes // 2))).ravel()[labels]


def _bought_near(corpus: Corpus) -> sparse.csr_array:
    """Return items × items: how much more often than chance two are bought close together (positive PMI)."""
    pairs = np.hstack([corpus.events.steps(gap) for gap in range(1, _WINDOW + 1)])
    n_items = len(corpus.item_ids)
    counts = sparse.csr_array((np.ones(pairs.shape[1], np.float32), tuple(pairs)), shape=(n_items, n_items))
    counts = (counts + counts.T).tocoo()
    totals = counts.sum(axis=1)
    counts.data = np.log1p(counts.data * totals.sum() / (totals[counts.row] * totals[counts.col]))
    return counts.tocsr()


def _leading_directions(table: sparse.csr_array) -> NDArray[np.floating]:
    # Far fewer numbers than labelled items, or the encoder would learn those items by heart.
    width = max(1, min(_FEATURES_A_SOURCE, min(table.shape) // 4))
    _, _, right = randomized_svd(normalize(table), width, n_iter=4, random_state=0)
    return normalize(table @ right.T)
