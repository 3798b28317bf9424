"""Vectors are said to earn their place only where they beat every baseline."""

import numpy as np
import pytest

from evalcore import compare
from evalcore.features.compare.merits import merit_sections
from tests.planted import events_of, make_shop

SHOP = make_shop(n_items=600, n_users=300, n_events=6, loyalty=1.0)
NEW = "Items new to the shopper"


@pytest.fixture(scope="module")
def log():
    """Seven shoppers in ten end on their first item again, which only counting can know."""
    bought = SHOP.events.sort_values(["user", "timestamp"])["item"].to_numpy().reshape(300, 6).copy()
    again = np.arange(300) % 10 < 7
    bought[again, -2:] = bought[again, 1::-1]
    return events_of(bought)


def merits(log, vectors, **settings):
    found = compare({"a": vectors}, log=log, catalogue=SHOP.items, use="neighbours", **settings)
    (section,) = merit_sections(found, "recommend")
    return {fact.name: fact.value for fact in section.facts}, " ".join(found.sections()[0].paragraphs)


def test_vectors_that_know_the_aisles_earn_their_place_on_new_items_but_not_on_repeats(log):
    values, first_screen = merits(log, SHOP.vectors(), trained_on={"a": "content"})
    assert (values["Repeats"], values[NEW], values["Classifying"]) == ("No", "Yes", "Yes")
    assert "Vectors earn their place in items new to the shopper" in first_screen
    assert "Counting tallies" in first_screen


def test_noise_earns_nothing_though_its_lists_are_varied(log):
    values, first_screen = merits(log, SHOP.vectors(1000.0), trained_on={"a": "content"})
    assert "Variety" in values
    assert "Yes" not in values.values()
    assert "earn their place" not in first_screen


def test_the_answer_says_when_the_test_events_are_the_users_own(log):
    last = log.groupby("user").tail(1)
    found = compare({"a": SHOP.vectors()}, log=log.drop(last.index), test=last)
    assert "The test events are your own." in " ".join(found.sections()[0].paragraphs)
