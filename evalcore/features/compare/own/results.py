"""Results that the user's own model produced elsewhere: a score for each candidate, or rankings for each user."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from evalcore.domain.digest import digest_of
from evalcore.domain.wording import listed
from evalcore.features.compare.own.notes import Rankings
from evalcore.features.compare.plan import JobsByCandidate, Plan
from evalcore.features.health.leaks import leak_states
from evalcore.jobs import Study
from evalcore.metrics.intervals import Estimate
from evalcore.tasks.inputs import LOG
from evalcore.tasks.method import Method
from evalcore.tasks.search.jobs import SearchJobs
from evalcore.tasks.search.task import SEARCH
from evalcore.tasks.table import TASKS
from evalcore.tasks.task import Extra
from evalcore.verdict.rows import ResultRow
from evalcore.verdict.scoreboard import Loss

YOUR_SCORES, YOUR_RANKINGS = "your-scores", "your-rankings"


@dataclass(frozen=True)
class ExternalResults:
    """The ``jobs`` grade the rankings, and the ``rows`` hold the scores. The ``key`` changes when either does."""

    methods: list[Method] = field(default_factory=list)
    jobs: dict[Method, JobsByCandidate] = field(default_factory=dict)
    rows: tuple[ResultRow, ...] = ()
    notes: list[str] = field(default_factory=list)
    key: str = ""
    rankings: Rankings = field(default_factory=Rankings)


def external_results(study: Study, plan: Plan) -> ExternalResults:
    """Return the results for the plan's candidates, and start nothing. Scores belong to the plan's first task."""
    held = {name: result for name, result in study.own_results.items() if name in plan.candidates}
    if not held or not plan.tasks:
        return ExternalResults()
    methods, by_method, notes, rankings = [], {}, [], Rankings()
    rows: tuple[ResultRow, ...] = ()
    if outdated := [name for name, result in held.items() if result.outdated]:
        notes.append(
            f"{listed(outdated)}: the vectors changed, so your model's results were dropped. Give them again."
        )
    ranked = {name: result for name, result in held.items() if result.rankings}
    searched = SEARCH.name in plan.tasks and any(each.training_key == SEARCH.name for each in ranked.values())
    able = (name for name in plan.tasks if Extra.RANKINGS in TASKS[name].extras)
    task = SEARCH.name if searched else next(able, None)
    if task and ranked:
        cases, own = study.result(plan.cases[task]), plan.tasks[task]
        training_key = task
        if not isinstance(own, SearchJobs):
            training_key = study.protocol.targeted((cases or study.load(own.split)).training_key)
        fresh = {name: result for name, result in ranked.items() if result.training_key == training_key}
        depth = min(result.depth for result in (fresh or ranked).values())
        method = Method(YOUR_RANKINGS, f"your rankings, to rank {depth:,}", task, 1, fit="")
        jobs = own.rankings({name: result.rankings for name, result in fresh.items()}, depth)
        if cases:
            outcomes = {name: outcome for name in fresh if (outcome := study.result(jobs[name]))}
            n_items = own.n_items if isinstance(own, SearchJobs) else cases.n_items
            rankings = Rankings(fresh, [name for name in ranked if name not in fresh], outcomes, n_items)
            notes += rankings.notes()
        by_method[method] = {name: [[job.labelled(f"Your rankings, {name}")]] for name, job in jobs.items()}
        methods.append(method)
        if lacking := [name for name in plan.candidates if name not in ranked]:
            notes.append(f"You gave no rankings for {listed(lacking)}.")
    if scores := {name: result.score for name, result in held.items() if result.score}:
        methods.append(Method(YOUR_SCORES, "your scores", next(iter(plan.tasks)), 1, fit=""))
        rows = _score_rows(study, methods[-1], scores)
        lacking = [name for name in plan.candidates if name not in scores]
        notes.append(
            "Your scores have no test cases behind them, so they show agreement but decide no verdict."
            + (f" There is none for {listed(lacking)}." if lacking else "")
        )
    key = digest_of(study.digest, notes, [row.leaked for row in rows])
    return ExternalResults(methods, by_method, rows, notes, key, rankings)


def _score_rows(
    study: Study, method: Method, scores: Mapping[str, tuple[float, ...]]
) -> tuple[ResultRow, ...]:
    """Return a row for each score, best first, but those that saw the test events last."""
    leaks = leak_states(study, list(scores)) if LOG in TASKS[method.task].inputs else {}
    leaked = {name for name, leak in leaks.items() if leak.state == "leaked"}
    names = sorted(scores, key=lambda name: (name in leaked, -scores[name][0], name))
    best, rows = scores[names[0]][0], []
    for name in names:
        value, low, high = (*scores[name], math.nan, math.nan)[:3]
        score = Estimate(value, low, high, 0)
        rows.append(
            ResultRow(
                candidate=name,
                task=method.task,
                method=method.name,
                metric="",
                score=score,
                common=score,
                behind=Estimate(best - value, math.nan, math.nan, 0),
                contender=name not in leaked,
                losses={
                    rival: Loss((scores[rival][0] - value) / (abs(best) or 1), stray=None)
                    for rival in names
                    if rival != name and rival not in leaked
                },
                leaked=name in leaked,
            )
        )
    return tuple(rows)
