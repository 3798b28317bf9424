"""Did a run see the test events? Told from the vectors and the log, with no training."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import Embeddings, LogSplit
from evalcore.domain.leak import LeakState
from evalcore.domain.log_split import TEST, TRAIN, UNUSED

_STEPS, _STEPS_IN_VISITS = 6, 20
_LEAST_ITEMS, _LEAST_USERS = 60, 50
# The most that honest vectors are taken to reach. After a cutoff tastes have drifted, so they reach less.
_HONEST_RATIO, _HONEST_RATIO_AFTER_CUTOFF = 0.7, 0.55


@dataclass(frozen=True, eq=False)
class LeakCheck:
    """``reason`` follows a candidate's name and a colon. ``foreign`` vectors seem to owe nothing to the log.

    ``curve`` has three rows: the step from the test event, the mean lean there, and its standard error.
    """

    state: LeakState
    reason: str
    foreign: bool = False
    curve: NDArray[np.float32] = field(default_factory=lambda: np.zeros((3, 0), np.float32))


@dataclass(frozen=True)
class Ratio:
    """The lean of some held-out ``events`` over that of the same users' training events, with a standard error."""

    events: str
    value: float
    error: float

    def __str__(self) -> str:
        low, value, high = (max(0.0, self.value + side * 2 * self.error) for side in (-1, 0, 1))
        return f"the {self.events} {value:.0%} as well as the training events (95% interval {low:.0%} to {high:.0%})"


@dataclass(frozen=True, eq=False)
class Evidence:
    """The measures of ``Memory``; NaN where the log is too thin. The thresholds were set as docs/accuracy.md says."""

    popularity: float
    company: float
    detail: float
    ratios: tuple[Ratio, ...]
    curve: NDArray[np.float32]

    @property
    def made_from_log(self) -> bool:
        """In a log with little detail, outside vectors could fit as well, so it takes stronger signs."""
        return (
            self.company >= 1.1
            or (self.detail >= 0.55 and self.popularity >= 0.95)
            or (self.detail >= 0.7 and (self.popularity >= 0.55 or self.company >= 0.7))
        )

    @property
    def foreign(self) -> bool:
        return self.popularity < 0.45 and self.company < 0.55


def check_leak(run: Embeddings, split: LogSplit) -> LeakCheck:
    return judge(gather_evidence(run, split), bool(split.protocol.cutoff))


def judge(evidence: Evidence | None, after_cutoff: bool) -> LeakCheck:
    if evidence is not None and evidence.foreign:
        reason = (
            "the vectors show no sign of having been trained on this log: they explain "
            f"{evidence.popularity:.0%} of its items' popularity, where such vectors mostly explain over 55%."
        )
        return LeakCheck("clear", reason, True, evidence.curve)
    if evidence is None or not evidence.ratios:
        return LeakCheck("unknown", "the log has too few users and items in common with the vectors to tell.")
    honest = _HONEST_RATIO_AFTER_CUTOFF if after_cutoff else _HONEST_RATIO
    whole, worst = evidence.ratios[0], max(evidence.ratios, key=lambda ratio: ratio.value - 2.5 * ratio.error)
    is_high = worst.value - 2.5 * worst.error >= honest and worst.value >= honest + 0.1
    if is_high and evidence.made_from_log:
        reason = (
            f"the vectors likely saw the test events. They remember {worst}, where vectors that never saw them "
            f"mostly stay under {honest:.0%}."
        )
        return LeakCheck("leaked", reason, curve=evidence.curve)
    if whole.value + 2 * whole.error < honest + 0.1 and all(each.value < honest for each in evidence.ratios):
        reason = f"the vectors match {whole}. Vectors that saw both come near 100%."
        return LeakCheck("clear", reason, curve=evidence.curve)
    doubt = "but vectors that simply fit the data do that too" if is_high else "which could go either way"
    return LeakCheck("unknown", f"the vectors match {worst}, {doubt}.", curve=evidence.curve)


def gather_evidence(run: Embeddings, split: LogSplit) -> Evidence | None:
    """Return None where there is too little to go by."""
    from evalcore.features.health.checks.memory import Memory

    memory, tests = Memory(run, split), np.flatnonzero(split.parts == TEST)
    tests = tests[np.unique(memory.users[tests], return_index=True)[1]]
    if len(memory.sample) < _LEAST_ITEMS or len(tests) < _LEAST_USERS:
        return None
    reach = _STEPS_IN_VISITS if split.protocol.by_visit else _STEPS
    steps, users = np.arange(-reach, reach), memory.users[tests, None]
    places = tests[:, None] + steps
    if split.protocol.by_visit:
        # The validation visit could fill the steps before the test, so they count from the last training event.
        trained = np.maximum.accumulate(np.where(split.parts == TRAIN, np.arange(len(split.parts)), -1))
        places[:, :reach] = trained[tests, None] + 1 + steps[:reach]
    n_after = split.offsets[users + 1] - 1 - places
    inside = (places >= split.offsets[users]) & (n_after >= 0)
    leans, parts = np.full(places.shape, np.nan), np.full(places.shape, -1)
    leans[inside], parts[inside] = memory.leans(places[inside]), split.parts[places[inside]]
    held = np.isin(parts, (TEST, UNUSED))
    # Vectors may have seen some only: all but each user's last two, or all up to a date.
    slices = {"held-out events": held, "held-out events before each user's last two": held & (n_after >= 2)}
    if split.log.timestamps is not None:
        times = split.log.timestamps[split.order[tests], None]
        slices["earliest test events"] = (parts == TEST) & (times < np.quantile(times, 1 / 3))
    ratios = [lean_ratio(name, leans, chosen, parts == TRAIN) for name, chosen in slices.items()]
    curve = [
        (step, known.mean(), known.std() / np.sqrt(len(known)))
        for step, column in zip(steps, np.where(held | (steps < 0), leans, np.nan).T, strict=True)
        if -_STEPS <= step < _STEPS and len(known := column[np.isfinite(column)]) >= _LEAST_USERS
    ]
    return Evidence(
        memory.popularity(),
        *memory.company(),
        tuple(filter(None, ratios)),
        np.array(curve, np.float32).reshape(-1, 3).T,
    )


def lean_ratio(
    events: str, leans: NDArray[np.floating], held: NDArray[np.bool_], trained: NDArray[np.bool_]
) -> Ratio | None:
    """Users weigh alike. Return None if they are too few, or their training events show no lean to compare with."""
    sides = [side & np.isfinite(leans) for side in (held, trained)]
    both = sides[0].any(1) & sides[1].any(1)
    if (n := both.sum()) < _LEAST_USERS:
        return None
    above, below = (leans[both].mean(1, where=side[both]) for side in sides)
    if not below.mean() > 4 * below.std() / np.sqrt(n):
        return None
    value = above.mean() / below.mean()
    return Ratio(events, float(value), float((above - value * below).std() / np.sqrt(n) / below.mean()))
