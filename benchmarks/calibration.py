"""Does the verdict know its own noise? Simulated studies with a known truth go through the product's statistics.

python -m benchmarks.calibration [--trials 2000]
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from evalcore.domain import Catalogue, LabelSplit, Protocol, split_labels
from evalcore.metrics.intervals import measure_mean
from evalcore.metrics.resampled_f1 import ItemResamples
from evalcore.verdict.contenders import contenders
from evalcore.verdict.scoreboard import Grade, Scoreboard

MANY = 8
USERS = 1_000
CLASS_SIZES = np.array([400, 250, 150, 100, 80, 60, 50, 40, 40, 30])
QUALITY = 0.4

Draw = Callable[[float], Grade]
"""Draws one more candidate of a given true quality on the trial's own cases."""


@dataclass(frozen=True)
class Design:
    """``run_sd`` and ``seed_sd`` shift a whole run or seed; cases differ in difficulty besides."""

    metric: str
    runs: int
    seeds: int
    run_sd: float = 0.0
    seed_sd: float = 0.0

    def qualities(self, rng: np.random.Generator, quality: float) -> np.ndarray:
        runs = rng.normal(quality, self.run_sd, (self.runs, 1, 1))
        return runs + rng.normal(0, self.seed_sd, (self.runs, self.seeds, 1))

    def trial(self, rng: np.random.Generator) -> Draw:
        return self._items(rng) if self.metric == "macro-F1" else self._users(rng)

    def truth(self, quality: float) -> float:
        if self.metric != "macro-F1":
            return quality
        hits = quality * CLASS_SIZES
        claims = hits + (1 - quality) * (CLASS_SIZES.sum() - CLASS_SIZES) / (len(CLASS_SIZES) - 1)
        return float(np.mean(2 * hits / (CLASS_SIZES + claims)))

    def _users(self, rng: np.random.Generator) -> Draw:
        ease = 0.6 * (rng.beta(0.5, 2, USERS) - 0.2)

        def draw(quality: float) -> Grade:
            means = self.qualities(rng, quality) + ease + rng.uniform(-0.1, 0.1, USERS)
            luck = rng.random(means.shape)
            values = (luck < means) * 1.0 if self.metric == "hit rate" else means * 3 * luck**2
            return Grade.of([[measure_mean(seed) for seed in run] for run in values])

        return draw

    def _items(self, rng: np.random.Generator) -> Draw:
        split, resamples = _label_design()
        shared = rng.random(len(split.labels))

        def draw(quality: float) -> Grade:
            # An item meets the same fate in every split that tests it, and half are hard for all candidates.
            shape = (self.runs, self.seeds, len(shared))
            luck = np.where(rng.random(shape) < 0.7, shared, rng.random(shape))
            wrong = (split.labels + rng.integers(1, split.n_classes, shape)) % split.n_classes
            predicted = np.where(luck < self.qualities(rng, quality), split.labels, wrong)[..., split.test]
            return Grade.of([[resamples.measure("macro_f1", seed) for seed in run] for run in predicted])

        return draw


DESIGNS = (
    Design("graded gain", 1, 1),
    Design("hit rate", 1, 1),
    Design("macro-F1", 1, 1),
    Design("graded gain", 1, 5, seed_sd=0.02),
    Design("graded gain", 3, 1, run_sd=0.005),
    Design("graded gain", 3, 1, run_sd=0.05),
    Design("hit rate", 5, 2, run_sd=0.02, seed_sd=0.01),
    Design("graded gain", 10, 1, run_sd=0.03),
    Design("graded gain", 2, 1, run_sd=0.03),
)


def simulate(design: Design, trials: int, seed: int = 0) -> dict[str, float]:
    """Shares of the trials. The four standard errors are the true ones, measured on equal candidates."""
    rng = np.random.default_rng(seed)
    truth = design.truth(QUALITY)
    nulls, gaps = [], []
    for _ in range(trials):
        draw = design.trial(rng)
        scores = {str(number): draw(QUALITY) for number in range(MANY)}
        two = Scoreboard({name: scores[name] for name in "01"})
        score, gap, left = scores["0"].estimate, two.gap("0", "1"), contenders(Scoreboard(scores))
        gaps.append(np.var([each.mean.value for each in scores.values()], ddof=1))
        nulls.append(
            {
                "winner among 2 equals": len(contenders(two)) == 1,
                f"winner among {MANY} equals": len(left) == 1,
                "a best one ruled out": "0" not in left,
                "score covered": score.low <= truth <= score.high,
                "gap covered": gap.low <= 0 <= gap.high,
            }
        )
    slope = (design.truth(QUALITY + 0.01) - truth) / 0.01
    lead = 4 * np.sqrt(2 * np.mean(gaps)) / slope
    found = 0
    for _ in range(trials):
        draw = design.trial(rng)
        pair = {"better": draw(QUALITY + lead / 2), "worse": draw(QUALITY - lead / 2)}
        found += contenders(Scoreboard(pair)) == ["better"]
    return pd.DataFrame(nulls).mean().to_dict() | {"gap of 4 s.e. found": found / trials}


@cache
def _label_design() -> tuple[LabelSplit, ItemResamples]:
    labels = np.repeat(np.arange(len(CLASS_SIZES)), CLASS_SIZES)
    split = split_labels(Catalogue(pd.DataFrame({"label": labels})), Protocol())
    return split, ItemResamples(split.test, split.labels[split.test], split.n_classes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2_000)
    trials = parser.parse_args().trials
    for number, design in enumerate(DESIGNS):
        shares = simulate(design, trials)
        if not number:
            print("| Metric | Runs × seeds | Run, seed s.d. |", " | ".join(shares), "|")
            print("|---" * (3 + len(shares)) + "|")
        cells = [design.metric, f"{design.runs} × {design.seeds}", f"{design.run_sd:g}, {design.seed_sd:g}"]
        print("|", " | ".join(cells + [f"{share:.1%}" for share in shares.values()]), "|", flush=True)


if __name__ == "__main__":
    main()
