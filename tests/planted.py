"""A small synthetic shop whose structure is known: users mostly stay within one group of items."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from evalcore.domain import Catalogue, Embeddings, Interactions, Protocol, split_labels, split_log
from evalcore.metrics.cases import f1_metric, ranking_metric


@dataclass(frozen=True, eq=False)
class Shop:
    """``events`` (user, item, timestamp) and ``items`` (item, title, label, brand, price) are as a user's files."""

    events: pd.DataFrame
    items: pd.DataFrame
    groups: np.ndarray

    @property
    def item_ids(self):
        return pd.Index(self.items["item"])

    @cached_property
    def log(self):
        return Interactions.from_events(self.events["user"], self.events["item"], self.events["timestamp"])

    @cached_property
    def catalogue(self):
        return Catalogue(self.items.set_index("item"))

    @cached_property
    def log_split(self):
        return split_log(self.log, self.catalogue, Protocol())

    @cached_property
    def label_split(self):
        return split_labels(self.catalogue, Protocol())

    def vectors(self, noise=0.3, dim=8, seed=0, rotated=False):
        """The groups' centres plus noise. Other seeds share the centres, as runs of one candidate would."""
        centres = np.random.default_rng(99).standard_normal((self.groups.max() + 1, dim))
        rng = np.random.default_rng([seed, 1])
        vectors = centres[self.groups] + noise * rng.standard_normal((len(self.groups), dim))
        return Embeddings(self.item_ids, vectors @ rotation(dim, seed) if rotated else vectors)


def make_shop(n_items=180, n_users=400, n_groups=6, n_events=10, loyalty=0.9, seed=0):
    rng = np.random.default_rng(seed)
    groups = np.arange(n_items) % n_groups
    ids = np.array([f"i{row:04}" for row in range(n_items)])
    home = rng.integers(n_groups, size=(n_users, 1))
    visited = np.where(
        rng.random((n_users, n_events)) < loyalty, home, rng.integers(n_groups, size=(n_users, n_events))
    )
    bought = visited + n_groups * rng.integers(n_items // n_groups, size=visited.shape)
    items = pd.DataFrame(
        {
            "item": ids,
            "title": [
                " ".join(
                    [
                        *(f"g{group}w{word}" for word in rng.choice(8, 3, replace=False)),
                        f"size{rng.integers(5)}",
                    ]
                )
                for group in groups
            ],
            "label": [f"group {group}" for group in groups],
            "brand": [f"brand {group // 2}" for group in groups],
            "price": rng.uniform(1, 50, n_items).round(2),
        }
    )
    return Shop(events_of(ids[bought]), items, groups)


def events_of(bought):
    """A log from a users × steps table of item ids, one step a day."""
    users, steps = np.indices(np.shape(bought))
    return pd.DataFrame(
        {
            "user": [f"u{user:04}" for user in users.ravel()],
            "item": np.ravel(bought),
            "timestamp": 1_600_000_000 + 86_400 * steps.ravel(),
        }
    )


def rotation(dim, seed=0):
    return np.linalg.qr(np.random.default_rng([seed, 2]).standard_normal((dim, dim)))[0]


def mean_metric(outcome, metric="ndcg"):
    return ranking_metric(metric, outcome.above, outcome.tied).mean()


def f1_of(outcome, split, metric="macro_f1"):
    return f1_metric(metric, split.labels[split.test], outcome.predicted)
