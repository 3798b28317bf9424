"""A copied link still shows its view, and one that names none shows the study's own."""

import pytest

import evalcore
from tests.release.checks import content


@pytest.fixture
def shown(imported):
    """A visitor's page would wait for any score that a later release adds, so those are computed first."""
    study = imported("cutoff")
    evalcore.compare(study=study)
    return study


def test_a_link_names_its_use_current_candidate_and_margin(visit):
    link = "/overview?tab=All scores&use={}&current={}&margin={}"
    remembered = content(visit(link.format("transformer", "noise", 0.02)))
    assert content(visit("/overview?tab=All scores")) == remembered
    for view in (
        ("neighbours", "noise", 0.02),
        ("transformer", "sharp", 0.02),
        ("transformer", "noise", 0.1),
    ):
        assert content(visit(link.format(*view))) != remembered, view


def test_a_link_names_a_candidate_and_its_items(visit):
    one, two = (
        visit(f"/stability?candidate=sharp&{items}") for items in ("item=i003", "item=i003&item=i004")
    )
    assert content(one) != content(two)


def test_the_stored_online_results_are_shown(visit):
    assert {"A", "B"} <= set(visit("/experiments?tab=Online results").main.dataframe[0].value["arm"])
