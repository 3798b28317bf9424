"""The search demo: a made-up shop, its queries and judgements, and vectors of known quality."""

from itertools import product

import numpy as np
import pandas as pd

from evalcore.domain import Candidate, Catalogue, Embeddings, Judgements, Queries
from evalcore.jobs import Study

SEARCH_DEMO = "Search demo (made up)"
# What the catalogue calls a thing, and what some shoppers type instead.
_THINGS = {
    "backpack": "rucksack",
    "blanket": "throw",
    "bucket": "pail",
    "cup": "mug",
    "curtain": "drape",
    "flashlight": "torch",
    "pan": "skillet",
    "rug": "carpet",
    "sofa": "couch",
    "sweater": "jumper",
    "tap": "faucet",
    "trainers": "sneakers",
}
_COLOURS = ("black", "blue", "green", "grey", "orange", "red", "white", "yellow")
_SERIES = ("A10", "C25", "K300", "M7", "T80", "X55")
_NOISE = {"sharp": 0.35, "blurred": 0.8, "noisy": 1.3}
_DIM, _SYNONYM_SHARE = 32, 0.35


def add_search_demo(study: Study) -> None:
    """Keyword search misses synonyms. The vectors know things and colours, more or less clearly, and no series."""
    rng = np.random.default_rng(0)
    items = pd.DataFrame(product(_THINGS, _COLOURS, _SERIES), columns=["thing", "colour", "series"])
    items.index = pd.Index([f"sku-{row:03}" for row in rng.permutation(len(items))])
    queries = pd.DataFrame(product(_THINGS, _COLOURS + _SERIES), columns=["thing", "word"])
    queries.index = pd.Index([f"q{row:03}" for row in queries.index])
    typed = queries["thing"].mask(rng.random(len(queries)) < _SYNONYM_SHARE, queries["thing"].map(_THINGS))
    pairs = queries.reset_index(names="query").merge(items.reset_index(names="item"), on="thing")
    is_exact = (pairs["word"] == pairs["colour"]) | (pairs["word"] == pairs["series"])

    meanings = pd.DataFrame(rng.standard_normal((len(_THINGS) + len(_COLOURS), _DIM)), [*_THINGS, *_COLOURS])

    def vectors(table: pd.DataFrame, detail: str, noise: float) -> Embeddings:
        thing, colour = (meanings.reindex(table[name]).fillna(0).to_numpy() for name in ("thing", detail))
        return Embeddings(table.index, thing + 0.6 * colour + noise * rng.standard_normal(thing.shape))

    titles = items["colour"].str.capitalize() + " " + items["thing"] + ", series " + items["series"]
    study.update(
        catalogue=Catalogue(titles.to_frame("title")),
        queries=Queries(queries.index, pd.Index(queries["word"] + " " + typed)),
        judgements=Judgements(
            pd.Index(pairs["query"]), pd.Index(pairs["item"]), np.where(is_exact, 3.0, 1.0)
        ),
        candidates=[
            Candidate(
                name, (vectors(items, "colour", noise).with_tables(queries=vectors(queries, "word", noise)),)
            )
            for name, noise in _NOISE.items()
        ],
    )
    study.rename(SEARCH_DEMO)
