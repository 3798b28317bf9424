"""The sixteen candidates on which cheap scores are judged, three text encoders among them."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.data_set import DataSet
from evalcore.domain import Embeddings
from evalcore.domain.ids import as_ids
from evalcore.pretrain import train_run

CANDIDATES: dict[str, tuple[str, dict[str, Any]]] = {
    "item2vec-16": ("item2vec", {"dim": 16}),
    "item2vec-32-3-epochs": ("item2vec", {"epochs": 3}),
    "item2vec-32-50-epochs": ("item2vec", {"epochs": 50}),
    "item2vec-64-wide": ("item2vec", {"dim": 64, "window": 8, "negatives": 5}),
    "item2vec-128": ("item2vec", {"dim": 128}),
    "svd-16": ("svd", {"dim": 16}),
    "svd-64": ("svd", {"dim": 64}),
    "title-svd-64": ("svd", {"dim": 64, "source": "titles"}),
    "word2vec-32": ("word2vec", {}),
    "doc2vec-96": ("doc2vec", {"dim": 96}),
    "complementary-64": ("complementary", {"dim": 64}),
    "graph-32": ("graph", {}),
    "minilm-384": ("encoder", {"model": "sentence-transformers/all-MiniLM-L6-v2"}),
    "e5-small-384": ("encoder", {"model": "intfloat/e5-small-v2", "prefix": "query: "}),
    "albert-768": ("encoder", {"model": "albert/albert-base-v2"}),
    "random-32": ("random", {}),
}
DIMENSIONS = {name: int(re.findall(r"-(\d+)", name)[0]) for name in CANDIDATES}


def candidate_path(name: str, data: DataSet, cache: Path) -> Path:
    return cache / data.name / f"{name}.npz"


def candidate(name: str, data: DataSet, cache: Path) -> Embeddings:
    """Train the candidate, or take it from ``cache``."""
    path = candidate_path(name, data, cache)
    if not path.exists():
        method, settings = CANDIDATES[name]
        run = train_run(method, data.log_split, data.catalogue, None, settings, seed=0)
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(path.with_suffix(".part.npz"), ids=run.item_ids.to_numpy(str), vectors=run.vectors)
        path.with_suffix(".part.npz").rename(path)
    with np.load(path) as stored:
        return Embeddings(as_ids(stored["ids"]), stored["vectors"])
