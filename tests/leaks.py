"""Pairs of splits that differ only in held-out events, each made from a raw log of its own."""

import numpy as np
import pytest

from evalcore.domain import Interactions, Protocol, split_log
from evalcore.domain.log_split import TEST, UNUSED

every_protocol = pytest.mark.parametrize(
    "protocol", [Protocol(), Protocol(cutoff="2020-09-20")], ids=["last event", "cutoff"]
)
N_KEPT = 100


def before_and_after(shop, protocol, changed):
    """``changed(split)`` picks events, which get other items, prices and ratings.

    The new items are a few best sellers: a shuffle would leave every count as it was, and hide a leak of counts.
    """
    rng, events = np.random.default_rng(0), shop.log.to_frame()
    events[["price", "rating"]] = rng.uniform(1, 5, (len(events), 2))

    def split():
        log = Interactions.from_events(
            events["user"],
            events["item"],
            events["timestamp"],
            prices=events["price"],
            ratings=events["rating"],
        )
        return split_log(log, shop.catalogue, protocol)

    before = split()
    rows = before.order[changed(before)]
    events.loc[rows, "item"] = rng.choice(shop.item_ids[:5], len(rows))
    events.loc[rows, ["price", "rating"]] = 100.0
    after = split()
    assert after.log.digest != before.log.digest
    assert after.item_ids.equals(before.item_ids)
    return before, after


def most_test_events(split):
    """All test events and later ones, but for the first ``N_KEPT`` cases, whose ranks must then not move."""
    changed = np.isin(split.parts, (TEST, UNUSED))
    changed[split.test.positions[:N_KEPT]] = False
    return changed
