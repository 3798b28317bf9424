import gc

import pytest

from evalcore import Study
from evalcore.domain import Candidate, Protocol
from evalcore.features.compare.plan import plan_of
from evalcore.store.memory import SHARED_INPUTS, VIEWS, Recent
from evalcore.study.library import delete_study
from tests.planted import make_shop

SHOP = make_shop()


def test_a_memo_is_kept_until_the_inputs_change(tmp_path):
    study = Study(tmp_path / "s")
    assert study.memo("key", lambda: 1) == study.memo("key", pytest.fail) == 1
    study.update(protocol=Protocol(max_users=7))
    assert study.memo("key", lambda: 2) == 2


def test_studies_with_equal_inputs_keep_their_own_file_names(tmp_path):
    for name in ("ours.csv", "theirs.csv"):
        study = Study(tmp_path / name)
        study.update(log=SHOP.log, candidates=[Candidate("a", (SHOP.vectors().named(name),))])
        assert plan_of(study).candidates["a"].runs[0].file_name == name


def test_nothing_is_kept_of_a_study_that_is_gone(tmp_path):
    deleted, passing = Study(tmp_path / "s"), Study.temporary()
    deleted.memo("key", lambda: 1)
    passing.update(log=SHOP.log)
    passing.load(passing.log)
    view = next(key for key in VIEWS._values if key[0] == deleted.files.scope)
    log = passing.files.scope, passing.log
    assert SHARED_INPUTS.find(log) is not None
    delete_study(deleted)
    del passing
    gc.collect()
    assert VIEWS.find(view) is None
    assert SHARED_INPUTS.find(log) is None


def test_values_of_unknown_size_are_bounded_in_number():
    shelf = Recent(300, least_bytes=100)
    for number in range(5):
        shelf.keep(("s", number), object())
    assert [shelf.find(("s", number)) is not None for number in range(5)] == [False, False, True, True, True]
