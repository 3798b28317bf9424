"""How often the product's shortlist keeps the candidate that retrains best."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import combinations, permutations

import numpy as np
import pandas as pd

from benchmarks.agreement.judging import Judge
from benchmarks.agreement.truth import Outcome
from benchmarks.data_set import DataSet
from evalcore.metrics.intervals import critical_value
from evalcore.tasks.classify.cases import ClassifyGrader
from evalcore.tasks.recommend.cases import RecommendGrader
from evalcore.tasks.task import Grader
from evalcore.verdict.contenders import contenders
from evalcore.verdict.scoreboard import Grade, Scoreboard, grade

SUBSET = 4


@dataclass(frozen=True, eq=False)
class _Remembering(Scoreboard):
    """A pair's p-value does not depend on who else competes, so the subsets share them."""

    known: dict[tuple[str, str], float] = field(default_factory=dict)

    def p_value(self, first: str, second: str) -> float:
        if (first, second) not in self.known:
            self.known[first, second] = super().p_value(first, second)
        return self.known[first, second]


def grades_of(outcomes: Mapping[str, Outcome], data: DataSet, task: str, metric: str) -> dict[str, Grade]:
    grader: Grader = RecommendGrader(np.ones(len(data.log_split.test), bool))
    if task == "classify" and data.label_split is not None:
        grader = ClassifyGrader(np.ones(data.label_split.test.shape, bool), data.label_split)
    return grade(grader, metric, {name: [[outcome]] for name, outcome in outcomes.items()})


def shortlists(grades: Mapping[str, Grade], judge: Judge, error: float | None) -> pd.DataFrame:
    """A row for the whole field and for every subset: its ``field``, the shortlist's ``size``, and whether that
    keeps the ``best``, and the best or one ``near`` it: within the 95% interval of their retrained gap.
    """
    truth = judge.truth.to_dict()
    near = {
        (best, other)
        for best, other in permutations(truth, 2)
        if truth[best] - truth[other] <= critical_value(np.inf) * judge.gap_error(best, other)
    }
    known: dict[tuple[str, str], float] = {}
    rows = []
    for names in (tuple(truth), *combinations(truth, SUBSET)):
        kept, best = (
            contenders(_Remembering({name: grades[name] for name in names}, error, known=known)),
            names[0],
        )
        rows.append(
            (len(names), len(kept), best in kept, any(name == best or (best, name) in near for name in kept))
        )
    return pd.DataFrame(rows, columns=["field", "size", "best", "near"])
