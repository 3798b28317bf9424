from dataclasses import replace

import numpy as np
import pytest

from evalcore import compare, derive
from evalcore.domain import Embeddings
from evalcore.features.compare import why as why_module
from evalcore.features.compare.figures.decision import decision_figure
from evalcore.features.compare.why import why_of
from evalcore.metrics.intervals import measure_mean
from evalcore.verdict.scoreboard import Grade
from evalcore.verdict.slices import gaps_between
from tests.planted import make_shop

SHOP = make_shop(n_users=1200)


def damaged(group, seed=0):
    vectors, rows = SHOP.vectors(dim=24, seed=seed).vectors.copy(), SHOP.groups == group
    vectors[rows] = np.random.default_rng(seed).standard_normal((rows.sum(), 24))
    return Embeddings(SHOP.item_ids, vectors)


def simulated(seed, lead=0.0, run_noise=0.0):
    """Two candidates of three runs on 600 cases, sliced in three ways. A run's luck is shared within a slice."""
    rng = np.random.default_rng(seed)
    groups, hard = rng.integers(4, size=(3, 600)), rng.normal(0.4, 0.1, 600)
    runs = {
        name: [
            hard + gain + rng.normal(0, 0.1, 600) + rng.normal(0, run_noise, 4)[groups[0]] for _ in range(3)
        ]
        for name, gain in (("a", lead), ("b", 0))
    }

    def grades(keep):
        return {name: Grade.of([[measure_mean(run[keep])] for run in each]) for name, each in runs.items()}

    slices = {(by, group): grades(groups[by] == group) for by in range(3) for group in range(4)}
    return gaps_between(("a", "b"), grades(slice(None)), slices)


@pytest.mark.parametrize("setting", [{}, {"run_noise": 0.03}, {"lead": 0.05}], ids=str)
def test_where_no_slice_differs_a_reason_appears_in_one_trial_of_twenty_at_most(setting):
    assert np.mean([bool(simulated(seed, **setting).reasons) for seed in range(200)]) <= 0.05


@pytest.fixture(scope="module")
def both_damaged():
    runs = {"no-2": damaged(2), "no-4": damaged(4, seed=1)}
    return compare(runs, log=SHOP.log, catalogue=SHOP.catalogue, use="neighbours")


def test_a_damaged_category_is_named_first():
    runs = {"sound": SHOP.vectors(dim=24), "hurt": damaged(3)}
    found = compare(runs, log=SHOP.log, catalogue=SHOP.catalogue, use="neighbours")
    first = found.to_json()["why"][0]
    assert list(first) == ["task", "slice", "group", "gain", "low", "high", "n", "sentence"]
    assert (first["slice"], first["group"]) == ("category", "group 3")
    scores = found.slices("category").query("slice == 'group 3'").set_index("candidate")["value"]
    assert first["gain"] == pytest.approx(scores["sound"] - scores["hurt"])
    assert "“sound” gains most on “Category: group 3”" in " ".join(found.to_text().split())
    assert not why_of(found, "recommend").gaps.each_wins_some


def test_it_says_where_the_pick_loses_and_shows_cases_from_there(both_damaged):
    why = why_of(both_damaged, "recommend")
    own, other = (f"group {name[-1]}" for name in why.pair)
    assert f"gains most on “Category: {other}”" in why.sentence()
    assert f"loses most on “Category: {own}”" in why.sentence()
    assert why.gaps.each_wins_some
    cases = why.cases(both_damaged, why.drawn[-1])
    assert cases["next item"].str.startswith(f"g{own[-1]}w").all()
    pick, rival = (cases[f"“{name}”"].median() for name in why.pair)
    assert pick > rival


def test_a_class_is_a_slice_too():
    shop = make_shop(n_items=900)
    vectors = shop.vectors().vectors.copy()
    vectors[shop.groups == 1] = np.random.default_rng(0).permutation(vectors)[:150]
    found = compare(
        {"sound": shop.vectors(), "hurt": Embeddings(shop.item_ids, vectors)}, catalogue=shop.catalogue
    )
    why = why_of(found, "classify")
    assert why.gaps.reasons[0].group == "group 1"
    cases = why.cases(found, why.gaps.reasons[0])
    assert set(cases["label"]) == set(cases["“sound”"]) == {"group 1"}


@pytest.mark.slow
def test_the_rival_is_the_current_candidate_and_never_a_leaked_one():
    runs = {
        name: SHOP.vectors(noise) for name, noise in (("best", 0.3), ("near", 1.5), ("old", 3), ("saw", 1))
    }
    asked = {"log": SHOP.log, "use": "neighbours", "trained_on": {"saw": "all"}}
    assert why_of(compare(runs, **asked), "recommend").pair == ("best", "near")
    assert why_of(compare(runs, current="old", **asked), "recommend").pair == ("best", "old")


def test_a_second_look_grades_nothing(both_damaged, monkeypatch):
    first = why_of(both_damaged, "recommend")
    monkeypatch.delattr(why_module, "slice_grades")
    assert why_of(both_damaged, "recommend") is first


@pytest.mark.slow
def test_one_button_joins_two_that_win_different_slices(open_page, study):
    compare(
        {"a": damaged(2), "b": damaged(4, 1)},
        log=SHOP.log,
        catalogue=SHOP.catalogue,
        use="neighbours",
        study=study,
    )
    page = open_page("overview", study)
    page = next(button for button in page.button if button.label == "Join the two").click().run()
    (join,) = set(study.candidates) - {"a", "b"}
    assert not page.exception
    assert compare(study=study).verdict("recommend").leader.candidate == join


def test_an_estimate_is_drawn_on_the_scale_of_those_that_were_retrained(both_damaged):
    verdict = both_damaged.verdict("recommend")
    first, second = verdict.fair
    fits = replace(verdict, rows=(replace(first, score=replace(first.score, value=first.score.value / 2)),))
    fitted, estimated = decision_figure(fits, verdict.rows, {}).data[0].x
    assert estimated / fitted == pytest.approx(second.score.value / first.score.value)


@pytest.mark.slow
def test_the_size_tab_offers_the_size_it_names_and_draws_no_empty_chart(open_page, study):
    derive({"a": SHOP.vectors()}, int8=True, study=study)
    compare(log=SHOP.log, use="neighbours", study=study)
    page = open_page("compare", study, tab="Size")
    assert "Download “a int8”" in [button.proto.label for button in page.get("download_button")]
    assert compare(study=study, trained_on={"a": "all"}).sizes().sections()[0].figure is None
