import numpy as np
import pandas as pd
import pytest

from evalcore import InputError, compare
from evalcore.domain import Embeddings
from tests.planted import events_of, make_shop

SHOP = make_shop()
GOOD, POOR = SHOP.vectors(0.3), SHOP.vectors(3.0)


def noise(width, seed=5):
    return Embeddings(SHOP.item_ids, np.random.default_rng(seed).standard_normal((len(SHOP.item_ids), width)))


def test_wide_noise_is_held_against_random_vectors_of_its_own_width():
    found = compare({"wide": noise(768), "narrow": noise(4)}, log=SHOP.log)
    rows = {row.candidate: row for row in found.table("recommend", "kernel")}
    assert rows["wide"].score.value > rows["baseline:random-4"].score.high
    assert rows["wide"].baseline == "baseline:random"
    assert not found.verdict().beats_baselines


def test_lacking_the_unsold_items_is_no_advantage():
    rng, unsold = np.random.default_rng(0), [f"unsold {number}" for number in range(9_000)]
    twins = GOOD.vectors[rng.integers(len(GOOD), size=len(unsold))] + rng.normal(0, 0.1, (len(unsold), 8))
    whole = Embeddings([*GOOD.item_ids, *unsold], np.vstack([GOOD.vectors, twins]))
    catalogue = pd.DataFrame({"item": whole.item_ids, "title": "thing"})
    found = compare({"whole": whole, "cut": SHOP.vectors(1.5)}, log=SHOP.log, catalogue=catalogue)
    assert found.verdict().winner == "whole"
    assert "ranks only the log's items" in " ".join(found.caveats())


@pytest.mark.parametrize("settings", [{"metric": "ndcg@37"}, {"popularity_correction": True}])
def test_where_the_error_was_not_measured_nobody_is_ruled_out(settings, study):
    assert compare({"good": GOOD, "poor": POOR}, log=SHOP.log, study=study).shortlist("recommend") == ["good"]
    found = compare(study=study, **settings)
    assert found.shortlist("recommend") == ["good", "poor"]
    assert "rules nobody out" in " ".join(found.caveats())


def test_targets_that_repeat_the_event_before_name_no_winner():
    bought = SHOP.events["item"].to_numpy().reshape(400, -1)
    found = compare({"good": GOOD, "noise": noise(8)}, log=events_of(np.repeat(bought, 3, axis=1)))
    assert found.verdict().winner is None
    assert "--events" in str(found.verdict())
    assert {use["winner"] for use in found.to_json()["uses"]} == {None}


def test_the_best_candidate_for_new_items_is_named():
    new = SHOP.item_ids[:36]
    last = SHOP.events["timestamp"] == SHOP.events["timestamp"].max()
    events = SHOP.events[last | ~SHOP.events["item"].isin(new)]
    warm = Embeddings(GOOD.item_ids[36:], GOOD.vectors[36:])
    found = compare({"from the log": warm, "from text": SHOP.vectors(0.5)}, log=events, use="neighbours")
    assert found.cold_start().winner == found.to_json()["cold_start"]["winner"] == "from text"
    assert set(found.slices("novelty")["slice"]) == {"Never seen in training", "Seen in training"}
    assert compare({"good": GOOD}, log=SHOP.log).cold_start() is None


def test_a_study_remembers_the_use_and_the_current_candidate(study):
    compare({"good": GOOD, "poor": POOR}, log=SHOP.log, use="neighbours", current="poor", study=study)
    answer = compare(study=study).to_json()
    assert [use["use"] for use in answer["uses"]] == ["neighbours", "small-model", "transformer", "with-ids"]
    assert (answer["verdicts"][0]["method"], answer["decision"]["action"]) == ("cosine", "switch")
    assert all(
        row["lift_value"] > 0
        for row in answer["results"]
        if (row["candidate"], row["method"]) == ("good", "cosine")
    )
    assert compare(study=study, current="").decision() is None
    for settings in ({"use": "search"}, {"current": "gone"}):
        with pytest.raises(InputError, match=r"Choose among|Name one"):
            compare(study=study, **settings)
