"""The result of comparing candidates: tables, verdicts and figures."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from evalcore.domain import InputError
from evalcore.domain.wording import quoted
from evalcore.features.compare.figures import scores as figures
from evalcore.features.compare.figures.decision import decision_figure, lifts_figure
from evalcore.features.compare.own.cases import test_cases
from evalcore.features.compare.sections import at_a_glance, comparison_sections
from evalcore.features.compare.sizes import Sizes, candidate_bytes, sizes_of
from evalcore.features.compare.slices import confusions, slice_grades, slice_scores
from evalcore.features.compare.snapshot import Snapshot
from evalcore.features.compare.variety import variety_of
from evalcore.features.compare.why import why_of
from evalcore.features.health.checkup import serious_findings
from evalcore.present.result import Result
from evalcore.present.section import Section
from evalcore.present.theme import candidate_colours
from evalcore.study.digests import inputs_of
from evalcore.study.outputs import require_output, write_file
from evalcore.tasks.recommend.task import NEW_ITEMS
from evalcore.tasks.table import TASKS, metric_named, metrics_of
from evalcore.tasks.task import Extra
from evalcore.verdict.best_use import BestUse, best_use
from evalcore.verdict.caveats import caveats
from evalcore.verdict.decision import DEFAULT_MARGIN, Decision, require_margin
from evalcore.verdict.results import Results, TableKey
from evalcore.verdict.rows import method_rows
from evalcore.verdict.scoreboard import Outcomes
from evalcore.verdict.verdict import Verdict

if TYPE_CHECKING:
    from ipywidgets import Widget
    from plotly.graph_objects import Figure

_FEWEST_COLD_CASES = 20
_USE_KEYS = ("method", "metric", "pick", "at_worst", "winner", "tied", "provisional", "sentence")
_SCORE_COLUMNS = ["candidate", "task", "method", "metric", "value", "low", "high"]
_EFFORT_COLUMNS = ["seconds", "runs", "seeds", "n"]
_SUMMARY_COLUMNS = ("candidate", "low", "high", "coverage", "common", "leaked")
_COVERAGE_COLUMNS = ["coverage", "common_value", "common_low", "common_high"]
_LIFT_COLUMNS = ["lift_value", "lift_low", "lift_high"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison(Results, Result):
    """Wherever a task, metric or method is left out, it is that of the verdict."""

    snapshot: Snapshot
    paths: tuple[Path, ...] = ()
    colours: dict[str, str] = field(default_factory=dict)
    periods: Section | None = None

    @classmethod
    def of(
        cls,
        snapshot: Snapshot,
        *,
        metrics: dict[str, str],
        use: str | None = None,
        margin: float = DEFAULT_MARGIN,
        model: str | None = None,
    ) -> Self:
        unusual = [metric for task, metric in metrics.items() if metric not in metrics_of(task)]
        return cls(
            rows=(*snapshot.rows(), *(row for metric in unusual for row in snapshot.rows_under(metric))),
            conditions=snapshot.conditions,
            metrics=metrics,
            failures=snapshot.failures,
            serious=serious_findings(snapshot.study, snapshot.plan.candidates),
            known_models=snapshot.models,
            grade=snapshot.rows_under,
            use=use,
            margin=margin,
            given=snapshot.external.rows,
            model=model,
            evidence=snapshot.evidence,
            item_bytes={name: candidate_bytes(ref) for name, ref in snapshot.plan.candidates.items()},
            snapshot=snapshot,
            inputs=inputs_of(snapshot.study, snapshot.plan.candidates),
            colours=candidate_colours(snapshot.study.candidates),
        )

    def __repr__(self) -> str:
        return "\n".join(f"{task}: {self.verdict(task)}" for task in self.tasks) or "No scores yet."

    def sections(self) -> list[Section]:
        return comparison_sections(self)

    def to_frame(self) -> pd.DataFrame:
        """Return one row for each candidate, task, method and metric.

        ``common_*`` is on the cases that all cover, and ``lift_*`` is the share gained over the current candidate.
        """
        current, records = self.conditions.current or "", []
        for row in self.rows:
            parts = {"common": row.common, **({"lift": row.lifts[current]} if current in row.lifts else {})}
            more = {
                f"{name}_{key}": value for name, part in parts.items() for key, value in vars(part).items()
            }
            records.append(vars(row) | vars(row.score) | more | {"judged": row.details.get("judged")})
        lifts = _LIFT_COLUMNS if current else []
        judged = ["judged"] if any("judged" in row.details for row in self.rows) else []
        columns = [*_SCORE_COLUMNS, *_EFFORT_COLUMNS, *_COVERAGE_COLUMNS, "leaked", *lifts, *judged]
        return pd.DataFrame(records, columns=columns)

    def at_a_glance(self, task: str | None = None, metric: str | None = None) -> pd.DataFrame:
        """Return as text the verdict's score and interval, then each use's. A star marks who could be the best."""
        return at_a_glance(self, self.verdict(task, metric))

    def cold_start_sentence(self, metric: str | None = None, method: str | None = None) -> str:
        lacking = self._lacking(self.table_key(_task_with(Extra.COLD_START), metric, method))
        items = f"queries that {quoted(lacking)} lacks" if lacking else "items never seen in training"
        if not (cold := self.cold_start(metric, method)):
            return f"Cold start is not tested: under {_FEWEST_COLD_CASES} test users chose {items}."
        return f"On the {items}, which {cold.leader.score.n:,} test users chose: {cold}"

    def cold_start(self, metric: str | None = None, method: str | None = None) -> Verdict | None:
        """Return the verdict on items new to training, or on the queries that are ``_lacking``, given enough users."""
        key = self.table_key(_task_with(Extra.COLD_START), metric, method)
        keep = TASKS[key.task].slices("novelty", self.conditions).get(NEW_ITEMS)
        if lacking := self._lacking(key):
            served = self._outcomes(key)[lacking][0][0]
            keep = ~served.covered & ~pd.isna(served.query_scores(key.metric))
        return self.verdict_within(key, keep)

    def verdict_within(self, key: TableKey, keep: Any) -> Verdict | None:
        """Return the verdict on the test cases that are marked in ``keep``, given enough users."""
        if keep is None or self.conditions.cases[key.task].n_users(keep) < _FEWEST_COLD_CASES:
            return None
        judge = self.method(key.task, key.method)
        contest = self.snapshot.contest(judge, [key.metric])
        # A score's error was measured on all cases, so here it speaks for itself and not for a model.
        plain = TASKS[key.task].plain_metric
        contest = replace(contest, errors={key.metric: 0.0, plain: 0.0}, strays={}, current=None)
        grader = TASKS[key.task].grader(self.conditions).within(keep)
        rows = method_rows(grader, judge, contest, self.snapshot.outcomes(judge))
        own, hits = (tuple(row for row in rows if row.metric == name) for name in (key.metric, plain))
        return replace(self.verdict_on(key), rows=own, plain_rows=hits, current=None)

    def best_uses(self, task: str | None = None) -> list[BestUse]:
        """Return for each of the user's own models the use whose score agrees best with it."""
        task = self.task_for(task)
        return [
            best_use(self, task, name)
            for name in self.models(task)
            if self.uses(task) and not self.is_builtin(name)
        ]

    def sizes(
        self,
        task: str | None = None,
        metric: str | None = None,
        margin: float | None = None,
        method: str | None = None,
    ) -> Sizes:
        """Find each parent's smallest derived size that is shown to lose less than the margin."""
        require_margin(margin := self.margin if margin is None else margin)
        key = self._with_cases(self.table_key(task, metric, method))
        return sizes_of(self, self.verdict_on(key), margin)

    def split_words(self, task: str | None = None) -> str:
        """Say in a plain sentence what was held out."""
        return TASKS[self.task_for(task)].split_words(self.conditions)

    def test_cases(self) -> pd.DataFrame:
        """Return the test users' earlier events, without the answers, for your own model to rank from."""
        return test_cases(self.snapshot.study)

    def summary(
        self, task: str | None = None, metric: str | None = None, method: str | None = None
    ) -> pd.DataFrame:
        """Return one row a candidate, best first: the verdict's score and interval, then the other methods'.

        Where vectors are missing, ``common`` is that score on the cases that all candidates cover.
        """
        key = self.table_key(task, metric, method)
        verdict, methods = self.verdict_on(key), dict.fromkeys([key.method, *self.methods(key.task)])
        columns = [f"{name} (your model)" if name in _SUMMARY_COLUMNS else name for name in methods]
        names = [*(row.candidate for row in verdict.candidates), *verdict.untested, *verdict.screened]
        records: dict[str, dict[str, object]] = {name: {} for name in names}
        for method, column in zip(methods, columns, strict=True):
            for row in self.table(key.task, method, key.metric):
                record = records.setdefault(row.candidate, {})
                record[column] = row.score.value
                record.setdefault("coverage", row.coverage)
        for row in verdict.rows:
            records[row.candidate] |= {
                "low": row.score.low,
                "high": row.score.high,
                "common": row.common.value,
            }
        shown = ["candidate", columns[0], "low", "high", *columns[1:], "coverage"]
        shown += ["common"] if any(row.coverage < 1 for row in verdict.rows) else []
        frame = pd.DataFrame([{"candidate": name, **record} for name, record in records.items() if record])
        return self.marked(frame[shown], key.task)

    def marked(self, frame: pd.DataFrame, task: str | None = None) -> pd.DataFrame:
        """Add the column ``leaked`` to a table of candidates, if any of them did."""
        leaked = frame["candidate"].isin(self.verdict(task).leaked)
        return frame.assign(leaked=leaked) if leaked.any() else frame

    def answer_json(self) -> dict[str, Any]:
        agreements = [
            {"task": task, "metric": self.metric_of(task), **asdict(found), "warnings": found.warnings()}
            for task in self.tasks
            for model in self.models(task)
            for kernel in self.scores(task)
            if (found := self.agreement(task, model=model, kernel=kernel))
        ]
        uses = {use: each.to_json() for task in self.tasks for use, each in self.use_verdicts(task).items()}
        cold = self.cold_start() if _task_with(Extra.COLD_START) in self.tasks else None
        return {
            "results": self.to_frame().to_dict("records"),
            "verdicts": [verdict.to_json() for verdict in self.verdicts],
            "uses": [{"use": use, **{key: found[key] for key in _USE_KEYS}} for use, found in uses.items()],
            "leaks": self.leaks,
            "split": {task: self.split_words(task) for task in self.tasks},
            "decision": (decision := self.decision()) and decision.to_json(),
            "cold_start": cold and {**cold.to_json(), "n": cold.leader.score.n},
            "why": [each for task in self.tasks if (why := why_of(self, task)) for each in why.to_json()],
            "variety": [each for task in self.tasks for each in variety_of(self, task).values()],
            **({"periods": self.periods.tables[0].frame.to_dict("records")} if self.periods else {}),
            "best_uses": [asdict(found) for found in self.best_uses()],
            "sizes": [sizes.to_json() for task in self.tasks if (sizes := self.sizes(task))],
            "agreements": agreements,
            "diagnostics": self.diagnostics().to_dict("records"),
            "caveats": {task: self.caveats(task) for task in self.tasks},
            "failures": [{"job": label, "error": error} for label, error in self.failures.items()],
        }

    def caveats(self, task: str | None = None, metric: str | None = None) -> list[str]:
        return caveats(self, self.verdict(task, metric))

    def diagnostics(self) -> pd.DataFrame:
        """Return what each method tuned or noticed, such as the alignments of ``kernel-paper``."""
        details = {(row.candidate, row.task, row.method): row.details for row in self.rows}
        records = [(*place, *detail) for place, found in details.items() for detail in found.items()]
        return pd.DataFrame(records, columns=["candidate", "task", "method", "name", "value"])

    def slices(
        self, by: str, task: str | None = None, metric: str | None = None, method: str | None = None
    ) -> pd.DataFrame:
        """Return scores in each group of one of the ``slicings``, such as ``popularity``, ``repeats`` or ``class``."""
        key = self.table_key(task or self._task_sliced(by), metric, method)
        own, outcomes = TASKS[key.task], self._outcomes(key)
        if by not in self.slicings(key.task):
            choices = ", ".join(self.slicings(key.task))
            raise InputError(f"The {key.task} task cannot be sliced by {by!r} here. Choose among {choices}.")
        return slice_scores(slice_grades(own, by, self.conditions, key.metric, outcomes))

    def slicings(self, task: str) -> list[str]:
        """Return the ways to slice a task that this study's data allows."""
        return TASKS[task].slicings_for(self.conditions)

    def confusions(self, method: str | None = None) -> pd.DataFrame:
        """Say which class each candidate takes for which, the commonest mistake first."""
        key = self.table_key(_task_with(Extra.CONFUSIONS), None, method)
        return confusions(self.conditions, self._outcomes(key))

    def curves(self, model: str | None = None) -> pd.DataFrame:
        """Return the training loss and validation Recall@10 of retrained towers, epoch by epoch."""
        task = _task_with(Extra.CURVES)
        key = self.table_key(task, None, model or next(iter(self.models(task)), None))
        records = [
            (name, run, seed, epoch, *point)
            for name, runs in self._outcomes(key).items()
            for run, seeds in enumerate(runs, 1)
            for seed, outcome in enumerate(seeds, 1)
            for epoch, point in enumerate(() if outcome.curve is None else outcome.curve, 1)
        ]
        return pd.DataFrame(
            records, columns=["candidate", "run", "seed", "epoch", "loss", "validation_recall"]
        )

    def plot(self, task: str | None = None, metric: str | None = None, method: str | None = None) -> "Figure":
        """Draw every score with its interval, beside the baselines."""
        verdict = self.verdict_on(self.table_key(self.task_for(task, metric, method), metric, method))
        return figures.field_figure(verdict.rows, self.colours, verdict.judge.title)

    def plot_decision(
        self,
        task: str | None = None,
        metric: str | None = None,
        method: str | None = None,
        score: str | None = None,
    ) -> "Figure":
        """Draw the verdict. Candidates that were not retrained stand at their ``score``."""
        task = self.task_for(task, metric, method)
        key = self.table_key(task, metric, method)
        return self._draw(self.verdict_on(key) if method else self.verdict(task, metric), score)

    def _draw(self, part: Verdict | Decision, score: str | None = None) -> "Figure":
        verdict = part.verdict if isinstance(part, Decision) else part
        verdict, task = verdict.partly_retrained or verdict, verdict.task
        if isinstance(part, Decision) and verdict.decision and verdict.decision.challengers:
            return lifts_figure(verdict, self.colours)
        metric = None if self.is_given_score(verdict.method) else verdict.metric
        # The user's own results are on a scale of their own.
        score = score or self.screening_score(task, verdict.judge.use)
        estimates = () if verdict.given else self.table(task, score, metric)
        return decision_figure(verdict, estimates, self.colours)

    def plot_agreement(
        self,
        task: str | None = None,
        metric: str | None = None,
        model: str | None = None,
        kernel: str | None = None,
    ) -> "Figure":
        """Draw a kernel score against a retrain score."""
        task = self.task_for(task, metric, model)
        if (found := self.agreement(task, metric, model, kernel)) is None:
            raise InputError(
                f"No candidate has both scores for {task} yet. Compare again with a model to retrain."
            )
        tables = self.table(task, found.kernel, metric), self.table(task, found.model, metric)
        return figures.agreement_figure(
            *tables, self.colours, *(self.method(task, rows[0].method).title for rows in tables)
        )

    def plot_slices(
        self, by: str, task: str | None = None, metric: str | None = None, method: str | None = None
    ) -> "Figure":
        key = self.table_key(task or self._task_sliced(by), metric, method)
        measure = "F1" if by == "class" else metric_named(key.metric, key.task).title
        return figures.slices_figure(self.slices(by, *key), f"{measure} by {key.method}", self.colours)

    def plot_curves(self, model: str | None = None) -> "Figure":
        return figures.curves_figure(self.curves(model), self.colours)

    def widget(self) -> "Widget":
        """For Jupyter: the verdict and its chart, with controls for task, use, metric and model. Needs `notebook`."""
        from evalcore.features.compare.widget import comparison_widget

        return comparison_widget(self)

    def report(self, path: str | Path, *, force: bool = False) -> Path:
        """Write one HTML file that works offline. It replaces an earlier report, and another file only by force."""
        from evalcore.features.report.report import report_of
        from evalcore.present.report import is_report

        require_output(Path(path), self.paths, is_report, force=force)
        return write_file(Path(path), report_of(self).encode())

    def _lacking(self, key: TableKey) -> str | None:
        """Return the current candidate, where cold start means the queries that it cannot answer."""
        verdict = self.verdict_on(key)
        return verdict.current if verdict.judge.within_visit and verdict.row(verdict.current or "") else None

    def _with_cases(self, key: TableKey) -> TableKey:
        if self.is_given_score(key.method):
            raise InputError(
                "Your scores have no test cases to go through. Give rankings instead (--rankings)."
            )
        return key

    def _outcomes(self, key: TableKey) -> Outcomes:
        verdict = self.verdict_on(self._with_cases(key))
        outcomes = self.snapshot.outcomes(verdict.judge)
        return {row.candidate: outcomes[row.candidate] for row in verdict.rows if row.candidate in outcomes}

    def _task_sliced(self, by: str) -> str | None:
        """Return the only task that can be sliced in this way, if there is just one."""
        able = [name for name in self.tasks if by in TASKS[name].slicings]
        return able[0] if len(able) == 1 else None


def _task_with(extra: Extra) -> str:
    return next(task.name for task in TASKS.values() if extra in task.extras)
