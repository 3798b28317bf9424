import numpy as np
import pandas as pd
import pytest

from evalcore import compare
from evalcore.domain import Catalogue
from evalcore.features.compare.shoppers.workflow import ShowShoppers, titles_of
from tests.planted import make_shop

SHOP = make_shop()
RUNS = {"good": SHOP.vectors(), "poor": SHOP.vectors(4.0)}
TITLES = SHOP.items.assign(title="Item " + SHOP.items["item"])


def shoppers_by(study, score, **settings):
    found = compare(RUNS, log=SHOP.events, catalogue=TITLES, study=study, **settings)
    return found, ShowShoppers(score, ("good", "poor")).run(study)


def test_a_shopper_has_their_own_events_and_the_ten_nearest_items(study):
    shoppers = shoppers_by(study, "cosine")[1]
    user = shoppers.at_random[0]
    *before, last = "Item " + SHOP.events[SHOP.events["user"] == user].sort_values("timestamp")["item"]
    shopper = shoppers.shopper(user)
    assert (shopper.history, shopper.bought) == (before[::-1], [last])

    units = RUNS["good"].vectors / np.linalg.norm(RUNS["good"].vectors, axis=1, keepdims=True)
    nearest = np.argsort(-units @ units[list(TITLES["title"]).index(before[-1])])[1:11]
    assert shopper.shelves["good"].items == list(TITLES["title"].iloc[nearest])


@pytest.mark.parametrize(
    ("score", "exclude_seen"), [("kernel", False), ("kernel-ids", False), ("kernel", True)]
)
def test_the_top_tens_add_up_to_the_comparisons_recall(study, score, exclude_seen):
    found, shoppers = shoppers_by(study, score, exclude_seen=exclude_seen)
    hits = [shoppers.shopper(user).shelves["good"].hits != [] for user in shoppers.users]
    (row,) = (row for row in found.table("recommend", score, "recall@10") if row.candidate == "good")
    assert np.mean(hits) == pytest.approx(row.score.value)


def test_the_most_different_cases_favour_both_candidates_equally(study):
    shoppers = shoppers_by(study, "kernel")[1]
    places = [shoppers.users.index(user) for user in shoppers.most_different]
    good, poor = (outcome.above[places] for outcome in shoppers.outcomes.values())
    assert list(good < poor) == [True, True, False, False]


def test_items_that_share_a_title_are_told_apart_by_their_ids():
    catalogue = Catalogue(pd.DataFrame({"title": ["Milk", "Milk", "Eggs", None]}, pd.Index(list("abcd"))))
    assert titles_of(pd.Index(list("accdz")), catalogue) == ["Milk (a)", "Eggs", "Eggs", "d", "z"]
