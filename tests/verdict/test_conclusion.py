"""What is concluded from planted results. The words for it are pinned in test_wording.py."""

import pytest

from evalcore.verdict.conclusion import Action, Kind, Step
from tests.verdict.boards import OWN, results_of, rows_of

COUNTING, NO_VECTORS = "baseline:counts", "baseline:no-vectors"


def one_table(rates, method="dense", users=4_000, error=0.0, current=None, leaked=(), **fields):
    rows = rows_of(method, rates, error, users, current=current, leaked=leaked)
    return results_of(rows, current=current, leaked=leaked, **fields)


def with_a_newcomer(**fields):
    """The score cannot tell three apart. Retraining has ruled one out, and has not met the newest."""
    scores = rows_of("kernel", {"lost": 0.41, "won": 0.4, "new": 0.4}, error=0.05)
    return results_of(scores, rows_of("dense", {"lost": 0.3, "won": 0.4}), **fields)


PLANTED = {
    Kind.USE: lambda: one_table({"a": 0.4, "b": 0.3}),
    Kind.LOOKS_BEST: lambda: one_table({"a": 0.4, "b": 0.2}, "kernel", error=0.05),
    Kind.BASELINE_WINS: lambda: one_table({"a": 0.3, "b": 0.2, COUNTING: 0.4}),
    Kind.ONLY_CANDIDATE: lambda: one_table({"cheat": 0.9, "a": 0.4}, leaked=["cheat"]),
    Kind.LEADS: lambda: one_table({"a": 0.4, "b": 0.4}, users=400),
    Kind.TAKE: lambda: one_table({"a": 0.4, "b": 0.4}, users=40_000, item_bytes={"a": 256, "b": 128}),
    Kind.NO_BETTER_THAN_BASELINE: lambda: one_table({"a": 0.1, "b": 0.05}),
    Kind.ADDS_NOTHING: lambda: one_table({"a": 0.4, "b": 0.2, NO_VECTORS: 0.4}, "sasrec-ids"),
    Kind.SWITCH: lambda: one_table({"a": 0.5, "now": 0.4}, current="now"),
    Kind.STAY: lambda: one_table({"a": 0.3, "now": 0.4}, current="now"),
    Kind.ALL_LEAKED: lambda: one_table({"cheat": 0.9}, leaked=["cheat"]),
}


@pytest.mark.parametrize(
    ("kind", "pick", "step"),
    [
        (Kind.USE, "a", Step(Action.TEST_ONLINE)),
        (Kind.LOOKS_BEST, "a", Step(Action.CONFIRM, ("dense",))),
        (Kind.BASELINE_WINS, "a", Step(Action.TRY_BASELINE)),
        (Kind.ONLY_CANDIDATE, "a", Step(Action.TEST_ONLINE)),
        (Kind.LEADS, "a", Step(Action.ADD_CASES)),
        (Kind.TAKE, "b", Step(Action.TEST_ONLINE)),
        (Kind.NO_BETTER_THAN_BASELINE, "a", Step(Action.FIND_BETTER)),
        (Kind.ADDS_NOTHING, "a", Step(Action.FIND_BETTER)),
        (Kind.SWITCH, "a", Step(Action.TEST_ONLINE)),
        (Kind.STAY, "now", Step(Action.NOTHING)),
        (Kind.ALL_LEAKED, None, Step(Action.TRAIN_AGAIN, ("cheat",))),
    ],
)
def test_each_planted_result_gets_its_conclusion_and_step(kind, pick, step):
    found = PLANTED[kind]().verdict().conclusion
    assert (found.kind, found.pick and found.pick.name, found.next_step) == (kind, pick, step)


def test_a_leaked_candidate_stays_visible_but_neither_wins_nor_rules_out():
    verdict = one_table({"cheat": 0.9, "a": 0.4, "b": 0.2}, leaked=["cheat"]).verdict()
    assert [row.candidate for row in verdict.candidates] == ["a", "b", "cheat"]
    assert (verdict.winner, verdict.starred) == ("a", ("a",))


def test_a_leader_that_may_have_leaked_is_not_recommended():
    found = one_table({"a": 0.4, "b": 0.3}, unsure=["a"]).verdict().conclusion
    assert (found.kind, found.next_step) == (Kind.LOOKS_BEST, Step(Action.SAY_TRAINED_ON, ("a",)))


def test_the_decision_is_to_stay_when_the_score_ruled_every_challenger_out():
    scores = rows_of("kernel", {"now": 0.4, "noise": 0.1}, error=0.05, current="now")
    results = results_of(scores, rows_of("dense", {"now": 0.4}, current="now"), current="now")
    decision = results.decision()
    assert (results.verdict().conclusion.kind, decision.action, decision.passes) == (Kind.STAY, "stay", False)


def test_rankings_that_leave_the_current_candidate_out_ask_for_it():
    scores = rows_of("kernel", {"now": 0.4, "a": 0.4, "b": 0.4}, error=0.05, current="now")
    ranked = rows_of("your-rankings", {"a": 0.3, "b": 0.2}, current="now")
    verdict = results_of(scores, ranked, current="now", known_models=OWN).verdict()
    assert (verdict.method, verdict.conclusion.kind) == ("your-rankings", Kind.STAY)
    assert verdict.conclusion.next_step == Step(Action.GIVE_RANKINGS, ("now",))
    assert verdict.to_json()["decision"] == "cannot tell"


def test_an_unproven_switch_keeps_the_current_candidates_star_and_says_the_interval_that_decided():
    hopeless = {f"poor {number}": 0.2 for number in range(6)}
    verdict = one_table({"a": 0.425, "now": 0.4, **hopeless}, current="now").verdict()
    measured, deciding = verdict.decision.lift("a"), verdict.decision.deciding_lift("a")
    assert (verdict.winner, verdict.decision.action, verdict.decision.advice) == (
        "a",
        "cannot tell",
        "switch",
    )
    assert verdict.starred == ("a", "now")
    assert deciding.low < 0 < measured.low
    assert f"({deciding.low:+.1%} to {deciding.high:+.1%})" in verdict.decision.sentence()


def test_a_newcomer_does_not_bring_back_those_that_retraining_ruled_out():
    verdict = with_a_newcomer().verdict()
    assert {"won", "new"} <= set(verdict.starred)
    assert (verdict.method, verdict.provisional, len(verdict.tied)) == ("kernel", True, 3)
