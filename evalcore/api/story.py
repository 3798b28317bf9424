"""A study in three steps, in sentences computed from its results: runs differ, what matters, how to choose."""

from collections.abc import Sequence
from dataclasses import dataclass

from plotly.graph_objects import Figure

from evalcore.api.comparison import Comparison
from evalcore.compare.verdict import Verdict
from evalcore.compare.words import counted, duration
from evalcore.study import Study


@dataclass(frozen=True, eq=False)
class RunsStory:
    differ: str
    matters: str
    figure: Figure


def runs_story(study: Study, names: Sequence[str], wait: bool) -> RunsStory | None:
    return None


def choosing_story(comparison: Comparison, verdict: Verdict) -> str:
    model = None if verdict.provisional else verdict.method
    if agreement := comparison.agreement(verdict.task, verdict.metric, model):
        cost = f"It took {duration(agreement.kernel_seconds)}, against {duration(agreement.retrain_seconds)}."
        return " ".join([agreement.sentence(), cost, *agreement.warnings()[:1]])
    seconds = sum(row.seconds for row in verdict.candidates)
    return (
        f"The kernel score ranked {counted(len(verdict.candidates), 'candidate')} in {duration(seconds)} with no "
        f"training, and {len(verdict.contenders)} could still win. Retraining shows whether it is right on your data."
    )
