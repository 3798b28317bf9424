import pytest

from evalcore.verdict.confirming import with_fits, worth_fitting
from evalcore.verdict.pick import choose
from evalcore.verdict.scoreboard import Loss


def losses(stray=0.0, **values):
    return {
        name: {
            rival: Loss((other - value) / max(other, value), stray=stray)
            for rival, other in values.items()
            if rival != name
        }
        for name, value in values.items()
    }


SCORED = losses(0.06, a=100, b=99, c=98, d=80)


def test_one_fit_changes_nothing():
    mixed = with_fits(SCORED, losses(a=50))
    assert mixed["a"]["c"].share == pytest.approx(-0.02)


def test_a_fit_that_disappoints_moves_its_candidate_down_against_all():
    mixed = with_fits(SCORED, losses(a=45, b=49.5))
    assert choose(mixed).name == "b"
    assert mixed["a"]["b"] == Loss(4.5 / 49.5)
    assert mixed["a"]["c"].share == pytest.approx(8 / 98) == -mixed["c"]["a"].share
    assert (mixed["b"]["c"].share, mixed["b"]["c"].stray) == pytest.approx((-1 / 99, 0.06))


@pytest.mark.parametrize(
    ("margin", "current", "names"),
    [(0.03, None, "abc"), (0.03, "d", "adbc"), (0.2, None, "ab"), (0.2, "d", "ad")],
)
def test_confirming_takes_the_pick_the_current_one_and_rivals_that_could_gain_the_margin(
    margin, current, names
):
    assert worth_fitting(SCORED, choose(SCORED), [], margin, current) == list(names)


def test_a_score_of_unknown_error_spares_no_fit():
    scored = losses(None, a=100, b=10, c=20)
    assert worth_fitting(scored, choose(scored), [], 0.03) == ["a", "c", "b"]
