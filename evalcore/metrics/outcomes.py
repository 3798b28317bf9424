"""What one method did on every test case. Keeping cases, not means, makes comparisons paired."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class RecommendOutcome:
    """For each of ``LogSplit.test``: items scored ``above`` the target, and ``tied`` with it (itself included).

    A target that cannot be recommended at all (seen before, or outside the recall set) has ``tied`` 0.
    ``covered`` says whether the target has a vector. ``details`` holds tuned settings and diagnostics, and
    ``curve`` one row an epoch: training loss, validation Recall@10. A rank beyond ``depth`` counts as a miss.
    """

    above: NDArray[np.int32]
    tied: NDArray[np.int32]
    covered: NDArray[np.bool_]
    seconds: float = 0.0
    details: dict[str, float] = field(default_factory=dict)
    curve: NDArray[np.float64] | None = None
    depth: int | None = None


@dataclass(frozen=True, eq=False)
class ClassifyOutcome:
    """The class ``predicted`` for each of ``LabelSplit.test`` (repeats × items), and who has a vector."""

    predicted: NDArray[np.int32]
    covered: NDArray[np.bool_]
    seconds: float = 0.0
    details: dict[str, float] = field(default_factory=dict)
