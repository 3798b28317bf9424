"""The pick, its bound and the advice that follows from them."""

from dataclasses import replace

import numpy as np
import pytest

from evalcore.domain.protocol import Protocol
from evalcore.metrics.intervals import measure_mean
from evalcore.verdict.conclusion import Action
from evalcore.verdict.pick import Pick, bound, choose
from evalcore.verdict.scoreboard import Grade, Loss, Scoreboard
from tests.verdict.boards import OWN, results_of, rows_of

METRICS = "ndcg", "recall@10"


def board(rates, users=2_000, seed=0, stray=0.0):
    """Users differ in how easy they are, so candidates' hits go together."""
    rng = np.random.default_rng(seed)
    ease = 2 * rng.random(users)
    hits = {name: rng.random(users) < rate * ease for name, rate in rates.items()}
    return Scoreboard({name: Grade.of([[measure_mean(each)]]) for name, each in hits.items()}, stray=stray)


def judged(rates, method="dense", users=4_000, stray=0.0, current=None, leaked=(), **fields):
    strays = stray if isinstance(stray, dict) else dict.fromkeys(METRICS, stray)
    error = 0.03 if method == "kernel" else 0.0
    rows = rows_of(method, rates, error, users, current=current, leaked=leaked, strays=strays)
    return results_of(rows, current=current, leaked=leaked, **fields)


def test_a_loss_worked_by_hand():
    hits = {"a": [1, 1, 1, 0], "b": [1, 0, 0, 0]}
    found = Scoreboard({name: Grade.of([[measure_mean(np.array(each))]]) for name, each in hits.items()})
    # The differences are 0, 1, 1, 0: a mean of 1/2 whose variance is 1/12, on 3 degrees of freedom.
    loss = found.loss("a", "b")
    assert loss[:4] == pytest.approx((-0.5 / 0.75, 1 / 12 / 0.75**2, 0, 3))
    assert choose(found.losses()).at_worst == pytest.approx((-0.5 + 2.3534 / 12**0.5) / 0.75, abs=1e-4)


def test_rivals_in_reach_share_the_five_percent_and_hopeless_ones_do_not():
    close, closer, hopeless = Loss(-0.01, 0.02**2), Loss(0.0, 0.02**2), Loss(-0.5, 0.02**2)
    assert bound("a", {"b": close, "x": hopeless}).at_worst == pytest.approx(-0.01 + 1.6449 * 0.02, abs=1e-5)
    both = bound("a", {"b": close, "c": closer, "x": hopeless})
    assert (both.at_worst, both.rivals) == (pytest.approx(1.96 * 0.02, abs=1e-5), ("c", "b"))


def test_the_judges_stray_remains_with_endless_users():
    assert bound("a", {"b": Loss(0.0, stray=0.06)}).at_worst == pytest.approx(0.06)


@pytest.mark.parametrize("stray", [0.0, 0.06])
def test_the_bound_shrinks_with_the_lead_and_with_users_and_is_zero_for_a_clear_winner(stray):
    def at_worst(rate, users):
        return judged({"a": rate, "b": 0.4}, users=users, stray=stray).verdict().at_worst

    assert at_worst(0.4, 1_000) > at_worst(0.4, 4_000) > at_worst(0.41, 4_000) > at_worst(0.5, 4_000) == 0


def test_the_bound_shrinks_with_more_runs():
    few, many = (judged({name: [0.37, 0.43] * pairs for name in "ab"}).verdict().at_worst for pairs in (1, 4))
    assert few > many > 0


def test_a_winner_by_the_served_model_loses_nothing():
    verdicts = [judged({"a": rate, **dict.fromkeys("bcde", 0.4)}).verdict() for rate in (0.42, 0.44, 0.46)]
    assert {(each.pick, each.at_worst) for each in verdicts if each.winner} == {("a", 0)}


def test_neither_order_nor_names_matter():
    found = board({"a": 0.3, "b": 0.31, "c": 0.29, "d": 0.1}, stray=0.05)
    new = dict(zip("abcd", "zyxw", strict=True))
    renamed = replace(found, scores={new[name]: found.scores[name] for name in "cadb"})
    first, second = choose(found.losses()), choose(renamed.losses())
    assert (new[first.name], first.at_worst) == (second.name, pytest.approx(second.at_worst))


@pytest.mark.parametrize("others", [1, 7])
def test_the_bound_covers_the_true_loss_where_that_is_hardest(others):
    """The rest stand just where the bound ends, which is where it fails most often."""
    rates = {"best": 0.3, **{str(n): 0.3 - (0.026 if others > 1 else 0.024) for n in range(others)}}
    picks = [choose(board(rates, seed=seed).losses()) for seed in range(300)]
    assert np.mean([1 - rates[pick.name] / 0.3 <= pick.at_worst for pick in picks]) >= 0.93
    assert np.median([pick.at_worst for pick in picks]) < 0.1


def test_one_candidate_loses_nothing_and_one_case_could_hide_any_loss():
    assert choose(board({"a": 0.3}).losses()) == Pick("a", 0.0)
    assert choose(board({"a": 0.5, "b": 0.0}, users=1).losses()).at_worst == 1


def test_a_much_smaller_candidate_is_preferred_only_while_its_bound_is_small():
    def pick(users, small):
        return judged({"a": 0.402, "b": 0.4}, users=users, item_bytes={"a": 256, "b": small}).verdict().pick

    assert (pick(20_000, 128), pick(20_000, 200), pick(1_000, 128)) == ("b", "a", "a")


def test_where_nothing_was_measured_there_is_a_pick_and_no_bound():
    verdict = judged({"a": 0.41, "b": 0.4}, "kernel", stray=None).verdict()
    assert (verdict.to_json()["pick"], verdict.to_json()["at_worst"]) == ("a", None)
    assert "no bound" in verdict.sentence()


def test_hits_get_their_own_bound():
    results = judged({"a": 0.4, "b": 0.4}, "kernel", 40_000, {"ndcg": 0.04, "recall@10": 0.2})
    brief = replace(results, metrics={}).brief()
    assert brief.verdict.at_worst < 0.05
    assert brief.at_worst == "In hits (Recall@10), “a” could be 20% behind, or 8.0 of 100 shoppers."


@pytest.mark.parametrize(
    ("method", "rates", "users", "stray", "action"),
    [
        ("kernel", 0.4, 20_000, 0.07, Action.CONFIRM),
        ("kernel", 0.4, 300, 0.07, Action.ADD_CASES),
        ("dense", 0.4, 20_000, 0.07, Action.USE_OWN_MODEL),
        ("dense", [0.36, 0.4, 0.44], 20_000, 0.0, Action.ADD_RUNS),
    ],
)
def test_a_wide_bound_names_the_remedy_for_its_largest_part(method, rates, users, stray, action):
    verdict = judged({"a": rates, "b": rates}, method, users, stray).verdict()
    assert verdict.conclusion.narrowing.action is action


@pytest.mark.parametrize(
    ("rate", "advice", "pick"), [(0.39, "stay", "now"), (0.405, "stay", "now"), (0.415, "switch", "a")]
)
def test_advice_needs_no_proof_but_the_gate_does(rate, advice, pick):
    verdict = judged({"a": rate, "now": 0.4}, "kernel", stray=0.06, current="now").verdict()
    found = verdict.decision.to_json()
    assert (found["advice"], verdict.pick, found["action"], found["passes"]) == (
        advice,
        pick,
        "cannot tell",
        False,
    )
    assert found["deciding_lifts"]["a"]["high"] > found["lifts"]["a"]["high"]


def test_staying_never_claims_less_than_the_lift_on_screen_leaves_open():
    results = judged({"a": 0.4, "now": 0.4}, current="now")
    high = results.decision().deciding_lift("a").high
    assert results.brief().headline == f"Stay with “now”: the most that “a” could gain is {high:.1%}."


def test_a_current_candidate_with_no_hits_is_not_said_to_be_within_reach():
    results = judged({"a": 0.4, "now": 0.0}, current="now")
    assert (results.decision().advice, results.decision().at_stake[0]) == ("switch", 0)


def test_staying_counts_the_pick_first_even_if_the_challenger_is_not_retrained_yet():
    scores = rows_of("kernel", dict.fromkeys(("now", "a", "b"), 0.4), error=0.05, current="now")
    fits = rows_of("dense", {"now": 0.45, "b": 0.4}, current="now")
    assert results_of(scores, fits, current="now").brief().in_people.startswith("“now” puts")


def test_a_leaked_current_candidate_is_never_the_pick():
    results = judged({"a": 0.3, "b": 0.2, "now": 0.4}, current="now", leaked=["now"])
    assert (results.verdict().pick, results.decision().advice) == ("a", "stay")
    assert results.brief().headline == "Stay with “now” until it has a fair test. Of the others, take “a”."


def test_the_bound_does_not_speak_for_candidates_that_were_left_out():
    scores = rows_of("kernel", dict.fromkeys("abc", 0.4), error=0.05)
    results = results_of(scores, rows_of("your-rankings", {"a": 0.4, "b": 0.4}), known_models=OWN)
    assert "behind the best of those tested." in results.brief().headline


def test_a_bound_on_visits_says_where_its_error_was_measured():
    results = judged({"a": 0.4, "b": 0.4}, "kernel", stray=0.06)
    conditions = replace(results.conditions, protocol=Protocol(target="visit"))
    said = replace(results, conditions=conditions).brief().at_worst
    assert "measured on single events" in said
    assert "of 100 shoppers" not in said
    assert "single events" not in results.brief().at_worst
