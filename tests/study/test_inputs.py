"""One function stores inputs, and refuses only what its caller cannot work with."""

import pytest

from evalcore import InputError, split
from evalcore.domain import Candidate, Embeddings, Protocol
from evalcore.study.inputs import store_inputs
from tests.planted import make_shop

SHOP = make_shop()
STRANGERS = [Candidate("a", [Embeddings(SHOP.item_ids + "x", SHOP.vectors().vectors)])]


@pytest.mark.parametrize(
    "given",
    [
        {"log": SHOP.events.drop_duplicates(SHOP.events.columns[0])},
        {"log": SHOP.log, "candidates": STRANGERS},
    ],
)
def test_what_cannot_be_scored_is_refused_only_for_scoring(study, given):
    with pytest.raises(InputError):
        store_inputs(study, **given, to_score=True)
    assert (study.log, study.candidates) == (None, {})
    store_inputs(study, **given)
    assert study.log


def test_ready_candidates_need_no_other_data_and_a_replacement_is_told(study):
    assert store_inputs(study, candidates=STRANGERS).names == ["a"]
    stored = store_inputs(study, candidates=[Candidate("a", [SHOP.vectors()])])
    assert stored.replaced[0].startswith("Replaced the candidate")


def test_a_cutoff_must_fit_the_log_for_every_caller(study):
    with pytest.raises(InputError):
        store_inputs(study, log=SHOP.log, protocol=Protocol(cutoff="2999-01-01"))
    assert study.log is None


def test_split_keeps_its_log_and_cutoff_in_a_study(study, tmp_path):
    with pytest.raises(InputError, match="no log"):
        split(study=study)
    first = split(SHOP.events, cutoff="2020-09-20", study=study)
    for _ in range(2):
        assert split(study=study, out=tmp_path / "parts").train.equals(first.train)
    assert len(split(study=study, cutoff="").train) > len(first.train)
