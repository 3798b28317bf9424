"""The quick version of benchmarks/calibration.py. The bounds allow for the luck of 300 trials."""

import pytest

from benchmarks.calibration import MANY, Design, simulate


@pytest.mark.parametrize(
    "design",
    [
        Design("hit rate", 1, 1),
        Design("macro-F1", 1, 1),
        Design("graded gain", 5, 2, run_sd=0.03, seed_sd=0.01),
    ],
    ids=lambda design: design.metric,
)
@pytest.mark.slow
def test_the_verdict_knows_its_own_noise(design):
    shares = simulate(design, trials=300)
    assert shares["winner among 2 equals"] <= 0.08
    assert shares[f"winner among {MANY} equals"] <= 0.02
    assert shares["a best one ruled out"] <= 0.06
    assert 0.92 <= shares["score covered"] <= 0.98
    assert 0.92 <= shares["gap covered"] <= 0.98
    assert shares["gap of 4 s.e. found"] >= 0.8
