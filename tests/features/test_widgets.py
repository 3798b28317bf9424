"""What needs no browser; tests/browser/test_notebook.py has the rest."""

import sys

import pytest

from evalcore import InputError, stability
from tests.planted import make_shop

SHOP = make_shop()


@pytest.fixture(scope="module")
def runs():
    return stability([SHOP.vectors(seed=seed, rotated=True) for seed in range(2)])


def test_a_search_that_finds_nothing_says_so_as_text_and_keeps_the_item(runs, monkeypatch):
    monkeypatch.setattr("plotly.graph_objects.Figure.show", lambda figure, **options: None)
    words, controls, _ = runs.widget().children
    search, item = controls.children
    search.value = "<img>"
    assert "No item matches “&lt;img&gt;”" in words.value
    assert item.value == runs.typical_item


def test_without_the_extra_the_error_names_it(runs, monkeypatch):
    monkeypatch.delitem(sys.modules, "evalcore.features.stability.widget", raising=False)
    monkeypatch.setitem(sys.modules, "ipywidgets", None)
    with pytest.raises(InputError, match=r"pip install '\.\[notebook\]'"):
        runs.widget()
