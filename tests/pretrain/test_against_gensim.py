import numpy as np
import pytest

from evalcore.domain import Embeddings
from evalcore.pretrain import train_run
from tests.planted import make_shop

SEEDS = range(5)


@pytest.mark.slow
def test_item2vec_is_within_run_noise_of_gensim():
    models = pytest.importorskip("gensim.models", reason="gensim has no build for this Python")
    # Enough items that both thin the same frequent ones, and disloyal enough that neither is near perfect.
    shop = make_shop(n_items=1020, n_users=1200, n_groups=30, n_events=12, loyalty=0.65)
    split = shop.log_split
    ids = split.item_ids.to_numpy(object)
    sentences = [list(ids[rows]) for rows in np.split(split.train_items, split.train_offsets[1:-1])]

    def quality(run):
        vectors, _ = run.arranged(shop.item_ids)
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
        nearest = np.argpartition(3 * np.eye(len(vectors)) - vectors @ vectors.T, 10, axis=1)[:, :10]
        return (shop.groups[nearest] == shop.groups[:, None]).mean()

    def gensim_run(seed):
        settings = {"vector_size": 32, "window": 3, "negative": 3, "epochs": 30, "alpha": 0.025}
        words = models.Word2Vec(sentences, sg=1, min_count=1, workers=1, seed=seed, **settings).wv
        return Embeddings(words.index_to_key, words.vectors)

    ours = [quality(train_run("item2vec", split, None, None, {"epochs": 30}, seed)) for seed in SEEDS]
    theirs = [quality(gensim_run(seed)) for seed in SEEDS]
    assert 5 / 30 < np.mean(theirs) < 0.95
    assert abs(np.mean(ours) - np.mean(theirs)) < 2 * np.hypot(np.std(ours, ddof=1), np.std(theirs, ddof=1))
