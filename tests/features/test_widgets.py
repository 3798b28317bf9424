"""What needs no browser; tests/browser/test_notebook.py has the rest."""

import sys

import pytest

from evalcore import InputError, compare, stability
from tests.planted import make_shop

SHOP = make_shop()


@pytest.fixture(scope="module")
def runs():
    return stability([SHOP.vectors(seed=seed, rotated=True) for seed in range(2)])


@pytest.fixture(autouse=True)
def no_browser(monkeypatch):
    monkeypatch.setattr("plotly.graph_objects.Figure.show", lambda figure, **options: None)


def test_every_item_is_offered_by_its_name(runs):
    search, item = runs.widget().children[1].children
    for search.value in ("", runs.typical_item):
        assert item.label == runs.items.names[runs.typical_item]
    few = stability([(list("abcdefghijklmnopqrst"), SHOP.vectors(seed=seed).vectors[:20]) for seed in (0, 1)])
    assert sorted(name for name, _ in few.widget().children[1].children[1].options) == [
        *"abcdefghijklmnopqrst"
    ]


def test_the_use_and_the_model_on_show_are_always_those_of_the_headline():
    given = {"good": SHOP.vectors(), "poor": SHOP.vectors(3.0)}
    controls, words, _ = compare(given, log=SHOP.events).widget().children
    _, use, _, model = controls.children
    assert (use.value, model.value) == ("small-model", "kernel")
    use.value = "neighbours"
    assert model.value == "cosine"
    assert "Measured directly" in words.value or "measured directly" in words.value


@pytest.mark.slow
def test_choosing_a_model_chooses_its_use():
    found = compare({"good": SHOP.vectors()}, log=SHOP.events, retrain="dense", use="neighbours")
    _, use, _, model = found.widget().children[0].children
    assert (use.value, model.value) == ("neighbours", "cosine")
    model.value = "dense"
    assert (use.value, model.value) == ("small-model", "dense")


def test_a_search_that_finds_nothing_says_so_as_text_and_keeps_the_item(runs):
    words, controls, _ = runs.widget().children
    search, item = controls.children
    search.value = "<img>"
    assert "No item matches “&lt;img&gt;”" in words.value
    assert item.value == runs.typical_item


def test_a_search_says_how_many_of_its_matches_it_lists(runs):
    words, controls, _ = runs.widget().children
    controls.children[0].value = "i00"
    assert "The list holds 50 of 100 items." in words.value


def test_without_the_extra_the_error_names_it(runs, monkeypatch):
    for module in ("evalcore.present.widget", "evalcore.features.stability.widget"):
        monkeypatch.delitem(sys.modules, module, raising=False)
    monkeypatch.setitem(sys.modules, "ipywidgets", None)
    with pytest.raises(InputError, match=r"pip install '\.\[notebook\]'"):
        runs.widget()
