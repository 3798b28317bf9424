"""A study written in format 1 must open for ever. Never write format-1.evalcore again."""

from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from evalcore.domain import Origin, Protocol
from evalcore.study.archive import import_study
from tests.jobs import toys


@pytest.fixture
def stored(tmp_path):
    return import_study(Path(__file__).with_name("format-1.evalcore"), tmp_path / "stored")


def test_its_inputs_are_read(stored):
    assert (stored.name, stored.protocol) == ("Format one", Protocol(seed=3, cutoff="50"))
    assert stored.note("online") == {"arms": ["a", "b"]}
    assert stored.load(stored.log).to_frame().iloc[1].tolist() == ["u0", "i2", 6]
    assert len(stored.load(stored.recall_set)) == 60
    assert stored.load(stored.catalogue).table.loc["i1"].tolist() == ["b", "b", 1.0]
    assert_allclose(stored.load_candidate("uploaded").runs[1].vectors[0, :2], [0.3455842, 0.82161814])
    assert stored.load_candidate("trained").runs[0].origin == Origin("toy", {"dim": 4}, 5)


def test_its_results_are_found_by_the_same_keys(stored):
    run = stored.candidates["uploaded"].runs[0]
    sums = stored.result(toys.toy_sums.job(run, 2.0))
    assert_allclose(sums.columns, 2 * stored.load(run).vectors.sum(axis=0), rtol=1e-6)
    assert len(stored.result(toys.toy_targets.job(stored.log_split())).columns) == 6


def test_the_same_data_still_has_the_same_digest(stored):
    assert (stored.log.digest, stored.catalogue.digest) == (toys.log().digest, toys.catalogue().digest)
