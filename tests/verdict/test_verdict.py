import numpy as np
import pytest

from evalcore.metrics.intervals import Measurement, measure_mean
from evalcore.verdict.caveats import caveats
from evalcore.verdict.conclusion import Kind
from evalcore.verdict.contenders import contenders
from evalcore.verdict.rows import RUN, SAMPLE, SEED
from evalcore.verdict.scoreboard import Grade, Scoreboard
from tests.verdict.boards import USERS, graded, outcome, results_of, rows_of


def independent(values, error):
    """Scores whose sample noises are unrelated, each with this standard error."""
    deviations = np.eye(len(values)) * error
    return {str(i): Grade.of([[Measurement(value, deviations[i], 10**6)]]) for i, value in enumerate(values)}


def test_a_clear_lead_names_a_winner_and_its_baseline():
    verdict = results_of(rows_of("dense", {"a": 0.3, "b": 0.4})).verdict()
    assert (verdict.winner, verdict.tied, verdict.provisional) == ("b", [], False)
    assert (verdict.conclusion.kind, verdict.baseline.candidate) == (Kind.USE, "baseline:popularity")


def test_a_small_lead_names_those_that_cannot_be_told_apart():
    verdict = results_of(rows_of("dense", {"a": 0.395, "b": 0.4, "c": 0.2})).verdict()
    assert (verdict.winner, verdict.tied) == (None, ["b", "a"])
    assert verdict.conclusion.kind is Kind.TAKE


@pytest.mark.parametrize(
    ("popularity", "words"), [(0.5, "does worse than"), (0.395, "does not clearly beat")]
)
def test_the_best_candidate_is_not_recommended_unless_it_beats_the_baseline(popularity, words):
    verdict = results_of(rows_of("dense", {"a": 0.3, "b": 0.4}, popularity=popularity)).verdict()
    assert not verdict.beats_baselines
    assert verdict.conclusion.kind is Kind.NO_BETTER_THAN_BASELINE
    assert f"{words} plain popularity" in str(verdict)


def test_pairing_finds_a_gap_far_smaller_than_either_interval():
    values = np.random.default_rng(0).random(200) * 0.9
    better = values + np.random.default_rng(1).uniform(0, 0.004, 200)
    board = Scoreboard({"a": Grade.of([[measure_mean(values)]]), "b": Grade.of([[measure_mean(better)]])})
    assert board.scores["b"].estimate.low < board.value("a")
    assert contenders(board) == ["b"]


def test_a_candidate_ties_with_its_own_copy():
    score = Grade.of([[measure_mean(np.random.default_rng(0).random(50))]])
    assert contenders(Scoreboard({"a": score, "b": score})) == ["a", "b"]


def test_a_lead_that_wins_among_two_is_too_small_among_twenty():
    lead = 0.5 + 2.4 * np.sqrt(2) * 0.01
    assert contenders(Scoreboard(independent([lead, 0.5], 0.01))) == ["0"]
    assert len(contenders(Scoreboard(independent([lead] + [0.5] * 19, 0.01)))) == 20


def test_adding_hopeless_candidates_does_not_hide_a_winner():
    lead = 0.5 + 2.4 * np.sqrt(2) * 0.01
    assert contenders(Scoreboard(independent([lead, 0.5] + [0.1] * 18, 0.01))) == ["0"]


def test_a_lead_within_the_spread_of_runs_decides_nothing():
    assert results_of(rows_of("dense", {"a": 0.45, "b": 0.4})).verdict().winner == "a"
    assert results_of(rows_of("dense", {"a": [0.35, 0.45, 0.55], "b": 0.4})).verdict().winner is None


def test_a_leader_known_from_two_runs_does_not_keep_junk_in_the_race():
    verdict = results_of(rows_of("dense", {"wild": [0.3, 0.6], "steady": 0.4, "junk": 0.05})).verdict()
    assert verdict.tied == ["wild", "steady"]


def test_a_lead_below_the_kernel_scores_error_decides_nothing_however_many_users():
    scores = independent([0.52, 0.5], error=1e-9)
    assert contenders(Scoreboard(scores)) == ["0"]
    assert contenders(Scoreboard(scores, error=0.05)) == ["0", "1"]


def test_the_shortlist_keeps_the_true_best_when_kernel_scores_stray_by_their_error():
    rng = np.random.default_rng(0)
    truth = np.linspace(0.5, 0.3, 10)
    shortlists = [
        contenders(Scoreboard(independent(rng.normal(truth, 0.05 * truth), 1e-4), 0.05)) for _ in range(200)
    ]
    assert np.mean(["0" in names for names in shortlists]) >= 0.97
    assert np.mean([len(names) for names in shortlists]) < 6


def test_the_verdict_is_provisional_until_every_contender_is_retrained():
    kernel = rows_of("kernel", {"a": 0.4, "b": 0.39, "c": 0.15}, error=0.05)
    assert results_of(kernel).shortlist("recommend") == ["a", "b"]
    early = results_of(kernel, rows_of("dense", {"a": 0.3, "c": 0.1})).verdict()
    assert (early.method, early.provisional, early.tied) == ("kernel", True, ["a", "b"])
    assert early.conclusion.provisional
    final = results_of(kernel, rows_of("dense", {"a": 0.3, "b": 0.4})).verdict()
    assert (final.method, final.provisional, final.winner, final.screened) == ("dense", False, "b", ("c",))


def test_models_that_disagree_each_get_a_verdict_and_a_caveat():
    results = results_of(rows_of("dense", {"a": 0.4, "b": 0.3}), rows_of("gru", {"a": 0.3, "b": 0.4}))
    assert [(verdict.method, verdict.winner) for verdict in results.verdicts] == [
        ("dense", "a"),
        ("gru", "b"),
    ]
    assert "The choice depends on the model: “Small recurrent network” favours “b”." in caveats(
        results, results.verdict()
    )


@pytest.mark.parametrize(
    ("source", "rates", "remedy"),
    [
        (RUN, [[0.2, 0.2], [0.3, 0.3], [0.4, 0.4]], "More pre-training runs"),
        (SEED, [[0.2, 0.3, 0.4]], "More seeds"),
        (SAMPLE, [[0.3, 0.3], [0.3, 0.3]], "More test users"),
    ],
)
def test_the_advice_names_the_planted_source_of_noise(source, rates, remedy):
    outcomes = {"a": [[outcome(rate) for rate in seeds] for seeds in rates], "b": [[outcome(0.2, seed=1)]]}
    verdict = results_of(graded("dense", outcomes)).verdict()
    parts = verdict.uncertainty()
    assert parts[source] > 0.9 * sum(parts.values())
    assert remedy in verdict.advice()


def test_with_one_run_its_noise_is_unknown_and_not_zero():
    verdict = results_of(rows_of("dense", {"a": 0.3, "b": 0.4})).verdict()
    assert list(verdict.uncertainty()) == [SAMPLE]
    assert "Run noise is unknown" in verdict.advice()


def test_a_candidate_that_covers_half_loses_overall_and_leads_on_the_common_cases():
    outcomes = {"half": [[outcome(0.6, covered=np.arange(USERS) % 2 == 0)]], "whole": [[outcome(0.4)]]}
    results = results_of(graded("dense", outcomes))
    whole, half = results.verdict().rows
    assert (whole.candidate, whole.coverage, half.coverage, half.common.n) == ("whole", 1, 0.5, USERS / 2)
    assert half.common.value == pytest.approx(2 * half.score.value)
    assert "that all candidates cover, “half” leads" in " ".join(caveats(results, results.verdict()))


def test_candidates_that_were_ruled_out_keep_the_kernel_scores_order():
    kernel = rows_of("kernel", {"poor": 0.2, "best": 0.6, "fair": 0.4})
    (verdict,) = results_of(kernel, rows_of("dense", {"best": 0.6})).verdicts_for("recommend")
    assert verdict.screened == ("fair", "poor")
