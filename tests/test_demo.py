"""The shipped demo is whole, current, and what the product's own code computes."""

import shutil

import numpy as np
import pytest

from data.build_demo import LEAKED, demo_jobs
from evalcore.domain import silent
from evalcore.features.compare.plan import Plan
from evalcore.features.compare.workflow import Compare
from evalcore.features.train.workflow import Train
from evalcore.geometry.neighbours import unit_length
from evalcore.jobs import Study
from evalcore.models import MODELS
from evalcore.pretrain import PRETRAINERS
from evalcore.scores import SCORES
from evalcore.study import library as shelf
from evalcore.tasks.method import MethodTable
from tests.planted import mean_metric


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return Study(shutil.copytree(shelf.DEMO, tmp_path_factory.mktemp("demo") / "study"))


def test_the_demo_is_undamaged_and_small(demo):
    assert demo.check() == []
    assert sum(path.stat().st_size for path in shelf.DEMO.parent.rglob("*") if path.is_file()) < 20e6


def test_it_holds_a_candidate_of_every_family(demo):
    methods = {
        origin.method for candidate in demo.candidates.values() if (origin := candidate.runs[0].origin)
    }
    assert methods == set(PRETRAINERS) - {"random"}


def test_nothing_that_the_pages_open_on_is_missing(demo):
    jobs = demo_jobs(demo)
    missing = [
        job.label for job, status in zip(jobs, demo.status(jobs), strict=True) if status.state != "done"
    ]
    assert not missing, "A version changed: rebuild the demo, as data/README.md says."


def test_it_shows_a_leak_and_all_four_uses(demo):
    found = Compare().result(demo)
    assert found.leaks == [LEAKED]
    assert list(found.use_verdicts("recommend")) == ["neighbours", "small-model", "transformer", "with-ids"]


@pytest.mark.parametrize("use", ["neighbours", "small-model", "transformer", "with-ids"])
def test_every_use_has_a_confirmed_pick_which_leads_the_table(demo, use):
    found = Compare(use=use).result(demo)
    verdict = found.verdict("recommend")
    fits = verdict.partly_retrained or verdict
    assert not found.failures
    assert not verdict.conclusion.to_confirm
    assert not fits.provisional
    glance = found.at_a_glance("recommend").set_index("candidate")
    assert glance.iloc[:, 0][verdict.pick] == f"{fits.row(verdict.pick).score.value:.4f}*"
    assert not glance.T.duplicated().any()


def test_it_remembers_no_choice_and_says_where_vectors_earn_their_place(demo):
    assert Compare.remembered(demo) == (None, None)
    text = " ".join(Compare().result(demo).to_text().split())
    assert "Simple counting does better." in text
    assert "Vectors earn their place in variety and classifying." in text


# Another processor rounds differently, so these compare within a tolerance, not bit for bit.
@pytest.mark.parametrize("method", ["kernel", "kernel-paper"])
def test_its_ranks_can_be_recomputed(demo, method):
    job = Plan(demo).jobs_of(SCORES.named(method, "recommend"))["Item2vec"][0][0]
    assert mean_metric(job.call(demo.files, silent)) == pytest.approx(mean_metric(demo.result(job)), rel=1e-3)


@pytest.mark.parametrize("method", ["kernel", "kernel-paper", "lr"])
def test_its_predictions_can_be_recomputed(demo, method):
    job = Plan(demo).jobs_of(MethodTable("", [*SCORES, *MODELS]).named(method, "classify"))["Item2vec"][0][0]
    assert (job.call(demo.files, silent).predicted == demo.result(job).predicted).mean() > 0.97


def test_its_vectors_can_be_trained_again(demo):
    (job,) = Train("item2vec", {"epochs": 2}).jobs(demo)
    again, shipped = job.call(demo.files, silent), demo.load(demo.candidates["Item2vec 2 epochs"].runs[0])
    assert np.median(np.linalg.norm(unit_length(again.vectors) - unit_length(shipped.vectors), axis=1)) < 0.01
