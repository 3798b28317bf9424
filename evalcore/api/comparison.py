"""The result of comparing candidates: tables, verdicts and figures."""

from dataclasses import asdict, dataclass, field
from functools import lru_cache
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from evalcore.api.saving import require_output, write_file
from evalcore.compare.caveats import caveats, failure_notes
from evalcore.compare.findings import Findings
from evalcore.compare.graders import ClassifyGrader, Outcomes
from evalcore.compare.slices import (
    SLICINGS,
    Slices,
    class_scores,
    confusions,
    count_bands,
    largest_categories,
    slice_scores,
)
from evalcore.compare.verdict import Verdict
from evalcore.compare.words import METRIC_NAMES, TASK_NAMES
from evalcore.domain import InputError
from evalcore.domain.ids import rows_of
from evalcore.figures import scores as figures
from evalcore.figures.theme import candidate_colours
from evalcore.kernel import DEFAULT_ALPHA
from evalcore.study import Study
from evalcore.study.checkup import serious_findings
from evalcore.study.gather import Gathering
from evalcore.study.plan import Plan

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_SCORE_COLUMNS = [
    "candidate",
    "task",
    "method",
    "metric",
    "value",
    "low",
    "high",
    "seconds",
    "runs",
    "seeds",
    "n",
]
_COVERAGE_COLUMNS = ["coverage", "common_value", "common_low", "common_high"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison(Findings):
    """Wherever a task, metric or method is left out, it is that of the verdict."""

    _gathering: Gathering
    _inputs: tuple[Path, ...] = ()
    colours: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, gathering: Gathering, metrics: dict[str, str] | None = None) -> Self:
        plan = gathering.plan
        return cls(
            gathering.rows(),
            {name: tuple(run.origin for run in ref.runs) for name, ref in plan.candidates.items()},
            gathering.cases.get("recommend"),
            gathering.cases.get("classify"),
            plan.protocol,
            gathering.clip,
            plan.recall_set is not None,
            gathering.failures,
            metrics or {},
            serious_findings(gathering.study, plan.candidates),
            _gathering=gathering,
            colours=candidate_colours(gathering.study.candidates),
        )

    def __repr__(self) -> str:
        return (
            "\n".join(f"{verdict.task}: {verdict}" for verdict in self.verdicts)
            or "Comparison(no scores yet)"
        )

    def _repr_html_(self) -> str:
        parts = []
        for task in self.tasks:
            parts.append(f"<p><b>{TASK_NAMES[task]}.</b> {escape(str(self.verdict(task)))}</p>")
            parts.append(self.summary(task).to_html(index=False, na_rep="", float_format="{:.4f}".format))
            parts.append(f"<ul>{''.join(f'<li>{escape(note)}</li>' for note in self.caveats(task))}</ul>")
        return "".join(parts + [f"<p>{escape(note)}</p>" for note in failure_notes(self)])

    def to_frame(self) -> pd.DataFrame:
        """One row for each candidate, task, method and metric. ``common_*`` is on the cases that all cover."""
        records = [
            vars(row) | vars(row.score) | {f"common_{key}": value for key, value in vars(row.common).items()}
            for row in self.rows
        ]
        return pd.DataFrame(records, columns=_SCORE_COLUMNS + _COVERAGE_COLUMNS)

    def summary(self, task: str | None = None, metric: str | None = None) -> pd.DataFrame:
        """One row for each candidate, best first: the verdict's score with its interval, then the other methods'.

        Where vectors are missing, ``common`` is that score on the cases that all candidates cover.
        """
        verdict = self.verdict(task, metric)
        records: dict[str, dict[str, object]] = {row.candidate: {} for row in verdict.candidates}
        records |= {name: {} for name in verdict.screened}
        columns = dict.fromkeys([verdict.method, "low", "high", *self.methods(verdict.task), "coverage"])
        for method in self.methods(verdict.task):
            for row in self.table(verdict.task, method, verdict.metric):
                records.setdefault(row.candidate, {}).update(
                    {method: row.score.value, "coverage": row.coverage}
                )
        for row in verdict.rows:
            records[row.candidate] |= {
                "low": row.score.low,
                "high": row.score.high,
                "common": row.common.value,
            }
        shown = [*columns, *["common"] * any(row.coverage < 1 for row in verdict.rows)]
        return pd.DataFrame([{"candidate": name, **record} for name, record in records.items()])[
            ["candidate", *shown]
        ]

    def to_json(self) -> dict[str, Any]:
        agreements = [
            {"task": task, "metric": self.metric_of(task), **asdict(found), "warnings": found.warnings()}
            for task in self.tasks
            for model in self.models(task)
            for kernel in self.methods(task)
            if kernel not in self.models(task) and (found := self.agreement(task, model=model, kernel=kernel))
        ]
        return {
            "results": self.to_frame().to_dict("records"),
            "verdicts": [verdict.to_json() for verdict in self.verdicts],
            "agreements": agreements,
            "diagnostics": self.diagnostics().to_dict("records"),
            "caveats": {task: self.caveats(task) for task in self.tasks},
            "failures": [{"job": label, "error": error} for label, error in self.failures.items()],
        }

    def caveats(self, task: str | None = None, metric: str | None = None) -> list[str]:
        return caveats(self, self.verdict(task, metric))

    def diagnostics(self) -> pd.DataFrame:
        """What each method tuned or noticed on the way, such as the alignments of ``kernel-paper``."""
        details = {(row.candidate, row.task, row.method): row.details for row in self.rows}
        records = [(*place, *detail) for place, found in details.items() for detail in found.items()]
        return pd.DataFrame(records, columns=["candidate", "task", "method", "name", "value"])

    def slices(
        self, by: str, task: str | None = None, metric: str | None = None, method: str | None = None
    ) -> pd.DataFrame:
        """Scores by the target's ``popularity`` or ``category``, by ``history`` length, or F1 by ``class``."""
        verdict = self.verdict(task or ("classify" if by == "class" else None), metric)
        grader, outcomes = self._gathering.grader(verdict.task), self._outcomes(verdict, method)
        if by not in self.slicings(verdict.task):
            choices = ", ".join(self.slicings(verdict.task))
            raise InputError(
                f"The {verdict.task} task cannot be sliced by {by!r} here. Choose among {choices}."
            )
        if by == "class" and isinstance(grader, ClassifyGrader):
            return class_scores(grader, outcomes)
        return slice_scores(grader, verdict.metric, outcomes, self._slices(verdict.task, by))

    def slicings(self, task: str) -> list[str]:
        """The ways to slice a task that this study's data allows."""
        plan = self._gathering.plan
        lacking = {"category": plan.label_split is None, "popularity": plan.log_split is None}
        return [by for by in SLICINGS[task] if not lacking.get(by)]

    def confusions(self, method: str | None = None) -> pd.DataFrame:
        """Which class each candidate takes for which, the commonest mistake first."""
        outcomes = self._outcomes(self.verdict("classify"), method)
        return confusions(self._gathering.grader("classify"), outcomes)  # type: ignore[arg-type]

    def curves(self, model: str | None = None) -> pd.DataFrame:
        """Training loss and validation Recall@10 of retrained towers, epoch by epoch."""
        model = model or next(iter(self.models("recommend")), None)
        records = [
            (name, run, seed, epoch, *point)
            for name, runs in self._outcomes(self.verdict("recommend"), model).items()
            for run, seeds in enumerate(runs, 1)
            for seed, outcome in enumerate(seeds, 1)
            for epoch, point in enumerate(() if outcome.curve is None else outcome.curve, 1)
        ]
        return pd.DataFrame(
            records, columns=["candidate", "run", "seed", "epoch", "loss", "validation_recall"]
        )

    def plot(self, task: str | None = None, metric: str | None = None, method: str | None = None) -> "Figure":
        """Every score with its interval, beside the baselines."""
        verdict = self.verdict(self.task_for(task, metric, method), metric)
        return figures.field_figure(
            self.table(verdict.task, self._method(verdict, method), metric), self.colours
        )

    def plot_agreement(
        self,
        task: str | None = None,
        metric: str | None = None,
        model: str | None = None,
        kernel: str = "kernel",
    ) -> "Figure":
        """A kernel score against a retrain score."""
        task = self.task_for(task, metric, model)
        if (found := self.agreement(task, metric, model, kernel)) is None:
            raise InputError(
                f"No candidate has both scores for {task} yet. Compare again with a model to retrain."
            )
        tables = self.table(task, kernel, metric), self.table(task, found.model, metric)
        return figures.agreement_figure(*tables, self.colours)

    def plot_slices(
        self, by: str, task: str | None = None, metric: str | None = None, method: str | None = None
    ) -> "Figure":
        verdict = self.verdict(task or ("classify" if by == "class" else None), metric)
        title = f"{'F1' if by == 'class' else METRIC_NAMES[verdict.metric]} by {method or verdict.method}"
        return figures.slices_figure(self.slices(by, task, metric, method), title, self.colours)

    def plot_curves(self, model: str | None = None) -> "Figure":
        return figures.curves_figure(self.curves(model), self.colours)

    def report(self, path: str | Path, *, force: bool = False) -> Path:
        """Write one HTML file that works offline. It replaces an earlier report, and another file only by force."""
        from evalcore.api.report import is_report, report_of

        require_output(Path(path), self._inputs, is_report, force=force)
        return write_file(Path(path), report_of(self, self._gathering).encode())

    def _method(self, verdict: Verdict, method: str | None) -> str:
        if method and method not in (known := self.methods(verdict.task)):
            raise InputError(
                f"There are no {method} scores for {verdict.task}. There are: {', '.join(known)}."
            )
        return method or verdict.method

    def _outcomes(self, verdict: Verdict, method: str | None) -> Outcomes:
        method = self._method(verdict, method)
        outcomes = self._gathering.outcomes(verdict.task, method)
        names = [row.candidate for row in self.table(verdict.task, method, verdict.metric)]
        return {name: outcomes[name] for name in names if name in outcomes}

    def _slices(self, task: str, by: str) -> Slices:
        study, plan = self._gathering.study, self._gathering.plan
        if task == "classify" and plan.log_split and plan.label_split:
            log, labels = study.load(plan.log_split), study.load(plan.label_split)
            counts = np.append(log.train_counts, 0)[rows_of(labels.item_ids, log.item_ids)]
            return count_bands(counts[labels.test], "events")
        cases = self._gathering.cases["recommend"]
        if by == "category":
            return largest_categories(cases.target_labels)
        return count_bands(cases.n_earlier if by == "history" else cases.target_counts, "events")


def gathering_of(study: Study, alpha: float = DEFAULT_ALPHA, clip: float | None = None) -> Gathering:
    """All that the study holds just now. It starts nothing."""
    return Gathering(study, _plan(study, study.digest, alpha), clip)


@lru_cache(maxsize=8)
def _plan(study: Study, digest: str, alpha: float) -> Plan:
    """A plan remembers its jobs' keys, which take longer to work out than a click should."""
    return Plan(study, alpha)
