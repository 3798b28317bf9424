import numpy as np
import pytest

from evalcore.metrics.intervals import measure_mean
from evalcore.models import MODELS
from evalcore.verdict.conclusion import Action, Step
from evalcore.verdict.evidence import Evidence
from evalcore.verdict.scoreboard import Grade, Scoreboard
from tests.verdict.boards import OWN, graded, outcome, results_of, rows_of


def decided(rates, method="dense", error=0.0, leaked=(), users=4_000, margin=0.02):
    rows = rows_of(method, rates, error, users, current="now", leaked=leaked)
    return results_of(rows, current="now", leaked=leaked, margin=margin).verdict()


@pytest.mark.parametrize(
    ("new", "action", "passes"), [(0.5, "switch", True), (0.3, "stay", False), (0.4, "cannot tell", False)]
)
def test_a_challenger_must_be_shown_better_or_no_worse(new, action, passes):
    decision = decided({"now": 0.4, "new": new}).decision
    assert (decision.action, decision.passes) == (action, passes)
    assert decision.lift("new").value == pytest.approx(new / 0.4 - 1)


def test_an_equal_challenger_passes_the_gate_once_the_margin_holds_its_interval():
    decision = decided({"now": 0.4, "new": 0.4}, margin=0.1).decision
    assert (decision.action, decision.passes) == ("stay", True)


@pytest.mark.parametrize("error", [0.2, None])
def test_a_score_that_may_stray_as_far_as_the_lead_decides_nothing(error):
    decision = decided({"now": 0.4, "new": 0.5}, "kernel", error).decision
    assert (decision.action, decision.passes) == ("cannot tell", False)


def test_a_current_candidate_that_saw_the_answers_can_lose_but_not_win():
    assert decided({"now": 0.5, "new": 0.3}, leaked=["now"]).decision.action == "cannot tell"
    assert decided({"now": 0.3, "new": 0.5}, leaked=["now"]).decision.action == "switch"


def test_a_leaked_challenger_opens_no_gate():
    assert not decided({"now": 0.3, "new": 0.5}, leaked=["new"]).decision.passes


def test_the_interval_of_a_lift_covers_the_true_ratio():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(400):
        skill = rng.random(500)
        grades = {
            name: Grade.of([[measure_mean(rng.random(500) < rate * skill)]])
            for name, rate in {"a": 0.9, "b": 0.3}.items()
        }
        lift = Scoreboard(grades).lift("a", "b")
        covered += lift.low <= 2 <= lift.high
    assert 0.92 <= covered / 400 <= 0.98


def test_users_missing_from_the_current_rankings_do_not_hand_a_worse_challenger_the_gate():
    listed = np.arange(4_000) < 2_000
    outcomes = {"now": [[outcome(0.4, covered=listed)]], "new": [[outcome(0.3, 1)]]}
    retrained = results_of(graded("dense", outcomes, current="now"), current="now")
    assert retrained.decision().action == "switch"
    given = results_of(graded("your-rankings", outcomes, current="now"), current="now", known_models=OWN)
    assert (given.decision().action, given.decision().passes) == ("cannot tell", False)
    assert given.verdict().conclusion.next_step == Step(Action.GIVE_RANKINGS, ("now",))
    assert "no list for 50%" in given.decision().sentence()


@pytest.mark.parametrize(("use", "passes"), [(None, True), ("small-model", True), ("neighbours", False)])
def test_the_gate_waits_for_the_use_of_the_model_that_was_asked_for(use, passes):
    tables = [rows_of(name, {"now": 0.3, "new": 0.5}, current="now") for name in ("kernel", "dense")]
    evidence = Evidence(("dense",), {MODELS.named("dense"): ()})
    decision = results_of(*tables, current="now", use=use, evidence=evidence).decision()
    assert decision.passes == passes
    assert ("--use small-model" in decision.gate_sentence()) != passes
