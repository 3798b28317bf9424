import pytest

from evalcore.domain import Candidate, InputError
from evalcore.study.visitors import Quotas, VisitorStudies
from tests.jobs import toys


def test_each_token_has_its_own_study_and_names_no_path():
    visitors = VisitorStudies(Quotas())
    visitors.study_of("ann").update(log=toys.log())
    assert visitors.study_of("../ann").log is None
    assert visitors.study_of("ann").log is not None
    assert visitors.study_of("../ann").folder.parent == visitors.study_of("ann").folder.parent


def test_a_study_expires_after_its_visitor_has_left():
    minute = [0]
    visitors = VisitorStudies(Quotas(minutes=10), clock=lambda: 60 * minute[0])
    left, stayed = visitors.study_of("left"), visitors.study_of("stayed")
    minute[0] = 8
    visitors.keep_alive("stayed")
    minute[0] = 11
    visitors.expire()
    assert not left.folder.exists()
    assert visitors.study_of("stayed") is stayed


def test_quotas_bound_space_jobs_and_visitors():
    visitors = VisitorStudies(Quotas(megabytes=1, jobs=2, studies=1))
    study = visitors.study_of("ann")
    with pytest.raises(InputError, match=r"limit of 1\.0 MB"):
        study.update(candidates=[Candidate("large", (toys.vectors(n=3000, dim=128),))])
    with pytest.raises(InputError, match="limit of 2"):
        study.submit([toys.toy_train.job(seed) for seed in range(3)])
    assert not study.candidates
    assert not study.active()
    assert not list(study.files.folder.iterdir())
    with pytest.raises(InputError, match="no room"):
        visitors.study_of("bob")


def test_a_workers_result_counts_against_the_space_too():
    visitors = VisitorStudies(Quotas(megabytes=1))
    study = visitors.study_of("ann")
    study.submit([job := toys.toy_train.job(0, dim=16_000).into("large")])
    study.wait()
    assert "over its limit" in study.status([job])[0].error


def test_quotas_come_from_the_environment(monkeypatch):
    monkeypatch.setenv("EVALCORE_VISITOR_MINUTES", "5")
    assert Quotas.from_environment() == Quotas(minutes=5)
    monkeypatch.setenv("EVALCORE_VISITOR_JOBS", "-1")
    with pytest.raises(InputError, match="EVALCORE_VISITOR_JOBS is '-1'"):
        Quotas.from_environment()
