"""Confirming best first, with a planted score and a planted model."""

import shutil
import threading

import numpy as np
import pytest

from evalcore import Study, compare
from evalcore.domain import TrainingError
from evalcore.features.compare import snapshot
from evalcore.features.compare.background import latest_confirmation, start_confirmation
from evalcore.features.compare.workflow import Compare
from evalcore.models import MODELS
from evalcore.scores import next_item
from evalcore.verdict.conclusion import Action
from tests.features.compare.test_compare import SHOP, stand_in, whose

FIELD = {
    name: SHOP.vectors(noise, seed=seed)
    for seed, (name, noise) in enumerate({"a": 0.3, "b": 0.31, "c": 2.5, "d": 4.0}.items())
}
NAMES = {run.digest: name for name, run in FIELD.items()}


class Model:
    """It retrains as the score says, but for the candidates that it ``spoils`` or ``fails`` on."""

    def __init__(self):
        self.calls, self.spoils, self.fails = [], [], []

    def __call__(self, events, vectors, seed):
        self.calls.append(name := NAMES.get(whose(vectors), "baseline"))
        if name in self.fails:
            raise TrainingError("It diverged.")
        if name in self.spoils:
            noise = np.random.default_rng(0).normal(0, 2 * vectors.values.std(), vectors.values.shape)
            vectors = vectors._replace(values=(vectors.values + noise).astype(np.float32))
        return next_item.fit(events, vectors, seed)


@pytest.fixture
def model(monkeypatch):
    stand_in(monkeypatch, planted := Model())
    # So large an error rules nobody out, and the score goes on deciding.
    monkeypatch.setattr(snapshot, "measured_error", lambda *_: 0.9)
    return planted


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    folder, declared = tmp_path_factory.mktemp("scored") / "study", dict.fromkeys(FIELD, "content")
    compare(FIELD, log=SHOP.events, study=folder, use="small-model", trained_on=declared)
    return folder


@pytest.fixture
def study(scored, model, tmp_path):
    return Study(shutil.copytree(scored, tmp_path / "study"), durable=False)


def test_it_fits_the_leaders_then_the_baselines_and_the_score_still_decides(study, model):
    steps = []
    before = compare(study=study).verdict()
    after = compare(study=study, confirm=True, progress=lambda share, step: steps.append(step)).verdict()
    assert model.calls[0] == before.pick
    assert (sorted(model.calls[:2]), set(model.calls[2:])) == (["a", "b"], {"baseline"})
    assert (after.method, after.provisional, after.tied) == ("kernel", True, before.tied)
    assert before.conclusion.next_step.action is Action.CONFIRM is not after.conclusion.next_step.action
    assert any("fits left" in step for step in steps)
    model.calls.clear()
    compare(study=study, confirm=True)
    assert not model.calls


def test_the_pick_changes_when_the_leader_retrains_worse(study, model):
    model.spoils = [leader := compare(study=study).verdict().pick]
    verdict = compare(study=study, confirm=True).verdict()
    assert {verdict.pick, leader} == {"a", "b"}
    assert (verdict.method, verdict.leader.candidate) == ("kernel", leader)


def test_a_failed_fit_is_tried_once_and_confirms_nothing(study, model):
    model.fails = ["a"]
    found = compare(study=study, confirm=True)
    assert (model.calls.count("a"), model.calls.count("b"), len(found.failures)) == (1, 1, 1)
    assert found.verdict().conclusion.next_step.action is Action.CONFIRM
    model.fails = []
    assert not compare(study=study, confirm=True).verdict().conclusion.to_confirm


def test_with_a_gate_it_goes_on_until_the_model_decides(study, cli):
    status = cli("compare", "--study", study.folder, "--confirm", "--gate", "--current", "d").status
    assert (status, compare(study=study).verdict().method) == (0, "dense")


def test_a_gate_does_not_pass_on_a_score_that_the_fits_contradict(study, model):
    model.spoils = ["b"]
    decision = compare(study=study, confirm=True, current="a").decision()
    lacks = [lack.problem for lack in decision.gate.lacks]
    assert any("do not bear out" in problem for problem in lacks)


def test_an_exact_use_has_nothing_to_confirm(study, model, caplog):
    assert not compare(study=study, confirm=True, use="neighbours").verdict().provisional
    assert "nothing to confirm" in caplog.text
    assert not model.calls


def test_in_the_background_it_can_be_cancelled_and_resumed(study, monkeypatch):
    workflow, sent = Compare(models=[MODELS.named("dense")]), threading.Event()
    with monkeypatch.context() as stalled:
        stalled.setattr(study, "_send", lambda jobs: sent.set())
        start_confirmation(study, workflow)
        assert sent.wait(30)
        latest_confirmation(study).cancel()
    assert [status.state for status in workflow.result(study).snapshot.retraining().statuses] == ["cancelled"]
    monkeypatch.setattr(study, "_send", study.run)
    start_confirmation(study, workflow)
    latest_confirmation(study).join()
    assert not workflow.result(study).verdict().conclusion.to_confirm
