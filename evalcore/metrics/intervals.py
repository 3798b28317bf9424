"""95% intervals that count the test sample, the pre-training run and the downstream seed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

SIGNIFICANCE = 0.05
_PADDING_OF_ONE, _PADDING_OF_TWO = 5, 2


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval, and the number of users, items or candidates behind it."""

    value: float
    low: float
    high: float
    n: int

    def __format__(self, spec: str) -> str:
        spec = spec or ".4g"
        if np.isnan(self.low) and np.isnan(self.high):
            return f"{self.value:{spec}}"
        return f"{self.value:{spec}} (95% interval {self.low:{spec}} to {self.high:{spec}})"


@dataclass(frozen=True, eq=False)
class Measurement:
    """One model's score on ``n`` users or items.

    ``deviations`` says how the score moves when they are resampled: its squared length is the score's
    variance, and its product with another model's is their covariance. That is what pairs a comparison.
    """

    value: float
    deviations: NDArray[np.float64]
    n: int


@dataclass(frozen=True)
class Noise:
    """The variance of a score, by source. A source that was not repeated is None: unknown, not zero.

    ``spread`` is the variance that the repeats show, on ``repeats - 1`` degrees of freedom. ``overlap`` is the
    part of it that is mere chance on single cases, which ``sample`` already holds.
    """

    sample: float
    spread: float = 0.0
    overlap: float = 0.0
    repeats: int = 1
    seed: float | None = None

    @property
    def training(self) -> float:
        """Return what runs and seeds add to the noise of the sample."""
        return max(0.0, self.spread - self.overlap)


def measure_mean(values: NDArray, weights: NDArray | None = None) -> Measurement:
    """Return the (self-normalised) mean of one value a case, with the limit of endless resampling in closed form."""
    n = len(values)
    shares = np.full(n, 1 / max(n, 1)) if weights is None else weights / weights.sum()
    # Not a BLAS product, whose last digit changes with the number of threads.
    mean = float((shares * values).sum()) if n else np.nan
    return Measurement(mean, shares * (values - mean) * np.sqrt(n / max(n - 1, 1)), n)


def pool(runs: Sequence[Sequence[Measurement]]) -> tuple[Measurement, Noise]:
    """Return the mean over runs, each the mean over its own seeds, and how noisy it is."""
    pooled = [_average(seeds) for seeds in runs]
    if len(runs) == 1:
        mean, noise = pooled[0]
        seed = noise.training if noise.repeats > 1 else None
        return mean, Noise(noise.sample, noise.spread, noise.overlap, noise.repeats, seed)
    mean, noise = _average([run for run, _ in pooled])
    excess = [(part.spread - part.overlap) * part.repeats for _, part in pooled if part.repeats > 1]
    seed = None
    if excess:
        of_mean = np.mean(excess) * sum(1 / len(seeds) for seeds in runs) / len(runs) ** 2
        seed = float(np.clip(of_mean, 0, noise.training))
    return mean, Noise(noise.sample, noise.spread, noise.overlap, noise.repeats, seed)


def total_variance(sample: float, n: int, noises: Sequence[Noise], known: float = 0.0) -> tuple[float, float]:
    """Return the variance and Satterthwaite's degrees of freedom of a score or a gap, given its ``sample`` variance."""
    variance = known + sample + sum(noise.training for noise in noises)
    # The spread of few repeats is more often too small than too large, and would then claim degrees of
    # freedom that it lacks. Padding it, for this purpose alone, brings the coverage back to 95%. Two
    # spreads are seldom both too small, so they need less.
    repeated = [noise for noise in noises if noise.repeats > 1]
    parts = [(sample, max(n - 1, 1))]
    for noise in repeated:
        freedom = noise.repeats - 1
        padding = (_PADDING_OF_ONE if len(repeated) == 1 else _PADDING_OF_TWO) / freedom
        parts.append((max(0.0, noise.spread * (1 + padding) - noise.overlap), freedom))
    doubt = sum(part**2 / freedom for part, freedom in parts)
    return variance, (known + sum(part for part, _ in parts)) ** 2 / doubt if doubt else np.inf


def critical_value(freedom: float, level: float = SIGNIFICANCE) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - level / 2))


def two_sided_p(gap: float, variance: float, freedom: float) -> float:
    from scipy.special import stdtr

    if abs(gap) < 1e-12:
        return 1.0
    return float(2 * stdtr(freedom, -abs(gap) / np.sqrt(variance))) if variance > 0 else 0.0


def score_interval(mean: Measurement, noise: Noise | None = None) -> Estimate:
    """Return Wilson's interval for a score in 0…1, at the sample size that its variance implies.

    It is the usual value ± t × standard error, except that it stays in range and that 0 hits in 20 is not
    called certain.
    """
    if mean.n < 2:
        return Estimate(mean.value, 0.0, 1.0, mean.n)
    noise = noise or Noise(float(np.square(mean.deviations).sum()))
    variance, freedom = total_variance(noise.sample, mean.n, [noise])
    value = min(max(mean.value, 0.0), 1.0)
    widest = value * (1 - value)
    pull = critical_value(freedom) ** 2 * (variance / widest if widest > 1e-12 else 1 / mean.n)
    centre = (value + pull / 2) / (1 + pull)
    half = float(np.sqrt(pull * widest + pull**2 / 4)) / (1 + pull)
    return Estimate(value, max(0.0, min(value, centre - half)), min(1.0, max(value, centre + half)), mean.n)


def _average(repeats: Sequence[Measurement]) -> tuple[Measurement, Noise]:
    count = len(repeats)
    values = np.array([repeat.value for repeat in repeats])
    deviations = np.mean([repeat.deviations for repeat in repeats], axis=0)
    mean = Measurement(float(values.mean()), deviations, repeats[0].n)
    sample = float(np.square(deviations).sum())
    if count == 1:
        return mean, Noise(sample)
    scatter = sum(float(np.square(repeat.deviations - deviations).sum()) for repeat in repeats)
    return mean, Noise(sample, float(values.var(ddof=1)) / count, scatter / (count - 1) / count, count)


def side_of(estimate: Estimate, neutral: float = 0) -> int:
    """Return 1 if the whole interval is above ``neutral``, -1 if it is below, and otherwise 0."""
    return int(estimate.low > neutral + 1e-9) - int(estimate.high < neutral - 1e-9)
