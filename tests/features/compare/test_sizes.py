import json

import numpy as np
import pytest

from evalcore import Study, compare, derive
from evalcore.domain import Embeddings
from evalcore.features.compare.sizes import paired_changes, smaller_sizes
from evalcore.features.health.declarations import declare
from evalcore.metrics.intervals import measure_mean
from tests.planted import make_shop

SHOP = make_shop(n_users=1500)
# The six groups span five dimensions, and those come last: truncation keeps only faint noise.
FAINT = 0.01 * np.random.default_rng(0).standard_normal((180, 27))
WIDE = Embeddings(SHOP.item_ids, np.hstack([FAINT, SHOP.vectors(0.05, dim=5).vectors]))


@pytest.fixture(scope="module")
def comparison():
    study = Study.temporary()
    derive({"wide": WIDE}, pca=[1, 5, 16], truncate=4, study=study)
    return compare(log=SHOP.events, study=study, use="small-model", trained_on={"wide": "content"})


def test_the_smallest_size_that_will_do_is_the_planted_rank(comparison):
    sizes = comparison.sizes(margin=0.2)
    assert sizes.smallest == {"wide": "wide pca-5"}
    assert "20 bytes an item in place of 128" in str(sizes)
    parent, baseline = (sizes.verdict.row(name).score.value for name in ("wide", "baseline:random"))
    assert f"margin is {0.2 * parent / (parent - baseline):.0%} of the lead" in str(sizes)
    answers = sizes.to_frame().set_index("candidate")["within_margin"]
    assert answers["wide truncate-4"] == "no"
    assert json.loads(json.dumps(sizes.to_json()))["parents"][0]["smallest"] == "wide pca-5"
    assert list(sizes.plot().data[0].x) == [128, 4, 16, 20, 64]


def test_nothing_is_shown_to_be_within_a_margin_that_is_under_the_scores_error(comparison):
    sizes = comparison.sizes(margin=0.005)
    assert sizes.smallest == {"wide": None}
    assert str(sizes).startswith("No smaller size of “wide” is shown to lose less than 0.5%")


def test_with_one_run_the_intervals_are_those_of_the_gate(comparison):
    gate = compare(study=comparison.snapshot.study, current="wide").verdict()
    for size in comparison.sizes().families[0].sizes:
        assert vars(size.sure_change) == pytest.approx(vars(gate.row(size.candidate).sure_lifts["wide"]))


def test_sizes_of_a_leaked_parent_are_not_judged(study):
    derive({"wide": WIDE}, int8=True, study=study)
    declare(study, {"wide": "all"})
    sizes = compare(log=SHOP.events[:4000], study=study).sizes(margin=0.9)
    assert sizes.smallest == {"wide": None}
    assert "saw the test events" in str(sizes)


def test_a_size_is_held_against_its_earliest_ancestor_under_any_name(study):
    derive({"a": WIDE, "b": SHOP.vectors()}, concat=True, study=study)
    derive(["a", "b"], concat=True, int8=True, study=study)
    derive("a", pca=8, study=study)
    derive("a pca-8", binary=True, study=study)
    study.rename_candidate("a", "renamed")
    assert {parent: list(sizes) for parent, sizes in smaller_sizes(study.candidates).items()} == {
        "a + b": ["a + b int8"],
        "renamed": ["a pca-8", "a pca-8 binary"],
    }


def test_luck_that_runs_hand_on_is_no_noise_but_their_own_losses_are():
    cases = np.random.default_rng(0).random(5000)

    def runs(*levels):
        return [[measure_mean(level * cases)] for level in levels]

    parent = runs(0.3, 0.5, 0.7)
    _, alike = paired_changes(runs(0.297, 0.495, 0.693), parent, 0.0, 1)
    _, uneven = paired_changes(runs(0.35, 0.445, 0.69), parent, 0.0, 1)
    assert (alike.low, alike.high, uneven.value) == pytest.approx((-0.01, -0.01, -0.01))
    assert uneven.low < -0.1


def test_of_many_sizes_at_the_margin_one_is_seldom_shown_to_be_within_it():
    rng, wrong = np.random.default_rng(0), {1: 0, 8: 0}
    for _ in range(150):
        parent = rng.random(300)
        children = [[[measure_mean(0.95 * parent + rng.normal(0, 0.2, 300))]] for _ in range(8)]
        for among in wrong:
            lows = [paired_changes(child, [[measure_mean(parent)]], 0.0, among)[1].low for child in children]
            wrong[among] += max(lows) > -0.05
    assert wrong[8] <= 0.05 * 150 < wrong[1]


def test_retraining_settles_what_the_score_cannot(study):
    derive({"a": [SHOP.vectors(1.0, seed=seed) for seed in range(2)]}, int8=True, study=study)
    retrained = compare(catalogue=SHOP.items, retrain="lr", study=study, margin=0.1)
    assert retrained.sizes(method="kernel").smallest == {"a": None}
    (found,) = retrained.to_json()["sizes"]
    assert (found["method"], found["parents"][0]["smallest"]) == ("lr", "a int8")
