"""A made-up shop of any size: long-tailed popularity, users who keep to one group, vectors that show the groups."""

import numpy as np
import pandas as pd

from evalcore.domain import Embeddings

N_GROUPS, EVENTS_AN_ITEM, EVENTS_A_USER = 20, 10, 20


def item_ids(n_items: int) -> pd.Index:
    return pd.Index(np.arange(n_items)).astype("str")


def events(n_items: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    users = np.arange(n_items * EVENTS_AN_ITEM) // EVENTS_A_USER
    items = (rng.random(len(users)) ** 2 * (n_items // N_GROUPS)).astype(int) * N_GROUPS + users % N_GROUPS
    days = rng.integers(60, size=len(users))
    return pd.DataFrame({"user": users, "item": items, "timestamp": 1_600_000_000 + 86_400 * days})


def catalogue(n_items: int) -> pd.DataFrame:
    return pd.DataFrame({"label": (np.arange(n_items) % N_GROUPS).astype(str)}, index=item_ids(n_items))


def vectors(n_items: int, dim: int, seed: int = 0) -> Embeddings:
    rng = np.random.default_rng(seed)
    table = rng.standard_normal((n_items // N_GROUPS, N_GROUPS, dim), np.float32)
    table += rng.standard_normal((N_GROUPS, dim), np.float32) / 2
    return Embeddings(item_ids(n_items), table.reshape(n_items, dim))
