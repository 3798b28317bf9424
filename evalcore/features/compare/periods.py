"""Dated versions over time. Each is ranked once, on all visits since the first date, and graded period by period."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from evalcore.domain import InputError, Progress, silent
from evalcore.domain.log_split import cutoff_ticks
from evalcore.domain.wording import counted, listed, quoted
from evalcore.features.compare.figures.scores import periods_figure
from evalcore.features.compare.slices import Grades, slice_scores
from evalcore.features.health.leaks import training_dates
from evalcore.metrics.correction import popularity_weights
from evalcore.metrics.intervals import side_of
from evalcore.present.section import Section, Table
from evalcore.scores import SCORES
from evalcore.tasks.recommend.cases import RecommendGrader, copy_groups
from evalcore.tasks.recommend.jobs import COUNTS, POPULARITY
from evalcore.tasks.recommend.plan import tests_baskets
from evalcore.verdict.scoreboard import Grade, Scoreboard, grade
from evalcore.verdict.wording import on_lift

if TYPE_CHECKING:
    from evalcore.features.compare.comparison import Comparison

PERIODS = {"month": "M", "week": "W"}
_BETTER = {1: "getting better", 0: "not clearly getting better", -1: "getting worse"}
_STALE = {-1: "goes stale", 0: "does not clearly go stale", 1: "does not go stale"}


def require_periods(by: str, dates: Mapping[str, str]) -> None:
    if by not in PERIODS:
        raise InputError(f"There is no period {by!r}. Choose {' or '.join(PERIODS)}.")
    if not dates:
        raise InputError(
            "Scores over time need a log with times, and dated candidates (--trained-on NAME=DATE)."
        )


def over_time(comparison: "Comparison", by: str, progress: Progress = silent) -> Section:
    """Score each version, by its use's score, on the periods that start on or after its date. They are the table."""
    study, plan = comparison.snapshot.study, comparison.snapshot.plan
    verdict = comparison.verdict("recommend")
    jobs: Any = plan.tasks[verdict.task]
    score = SCORES.named(comparison.screening_score(verdict.task, verdict.judge.use))
    able = [name for name, ref in plan.candidates.items() if jobs.can_judge(score, ref)]
    dates = training_dates(study, able)
    require_periods(by, dates)
    first, clip = next(iter(dates.values())), comparison.conditions.clip
    protocol = replace(plan.protocol, cutoff=first, target="visit")
    jobs = replace(jobs, split=replace(jobs.split, protocol=protocol, visits=study.visits))
    (split := study.load(jobs.split)).require_cases()
    if score.use == "neighbours":
        score = SCORES.named("within-visit" if tests_baskets(study, jobs.split) else "cosine")
    runs = {name: [jobs.judge(score, run, 0) for run in plan.candidates[name].runs] for name in dates}
    runs |= {name: jobs.baselines(score, 1)[name] for name in (POPULARITY, COUNTS)}
    study.run([job.labelled(f"over time, {name}") for name in runs for job in runs[name]], progress)
    outcomes = {name: [[study.compute(job)] for job in runs[name]] for name in runs}

    test, ticks = split.test, split.log.ticks_per_second
    periods = pd.to_datetime(test.times // ticks, unit="s").to_period(PERIODS[by])[test.query_of]
    starts = periods.start_time.as_unit("s").asi8 * ticks
    later = {name: starts >= cutoff_ticks(split.log, dates.get(name, first)) for name in runs}
    weights = None if clip is None else popularity_weights(split.train_counts[test.targets], clip)
    # In groups every user keeps one place in all periods, so that two periods are paired too.
    grader = RecommendGrader(np.ones(len(starts), bool), weights, copy_groups(split))

    def graded(names: Sequence[str], keep: np.ndarray) -> dict[str, Grade]:
        found = grade(grader.within(keep), verdict.metric, {name: outcomes[name] for name in names})
        return {name: each for name, each in found.items() if each.mean.n}

    grades: Grades = {}
    for period in periods.unique().sort_values():
        keep = np.asarray(periods == period)
        grades[str(period).partition("/")[0]] = graded(
            [name for name in runs if later[name][keep].all()], keep
        )
    table = slice_scores(grades).rename(columns={"slice": "period"})
    if not (scored := [name for name in dates if name in set(table["candidate"])]):
        raise InputError(f"No {by} with visits to test starts after {first}. Give a log that goes on longer.")
    newest, better = scored[-1], "It takes versions of two dates to tell whether they are getting better."
    if older := [name for name in scored if dates[name] != dates[newest]]:
        lift = Scoreboard(graded([newest, older[-1]], later[newest])).lift(newest, older[-1])
        gain = f"{quoted(newest)} scores {on_lift(lift)} against {quoted(older[-1])}"
        better = f"The versions are {_BETTER[side_of(lift)]}: since its date, {gain}."
    left_out = listed([name for name in plan.candidates if name not in scored])
    return Section(
        "Over time",
        f"{better} {_on_staleness(scored[0], grades, by)}",
        figure=lambda: periods_figure(table, f"{score.title} ({verdict.metric_title})", comparison.colours),
        caption=f"Bars are 95% intervals. The baselines count only events before {first}, so they age too.",
        tables=[Table(f"{verdict.metric_title} by {by}", table, shown=False)],
        notes=[left_out and f"{left_out}: no date, or no {by} after it."],
    )


def _on_staleness(name: str, grades: Grades, by: str) -> str:
    own = {period: found[name] for period, found in grades.items() if name in found}
    if (first := min(own)) == (last := max(own)):
        return f"It takes two {by}s to tell how fast one goes stale."
    lift, age = (
        Scoreboard(own).lift(last, first),
        pd.Period(last, PERIODS[by]) - pd.Period(first, PERIODS[by]),
    )
    moves = f"in {counted(age.n, by)} its score moves {on_lift(lift)}, seasons included"
    return f"{quoted(name)} {_STALE[side_of(lift)]}: {moves}."
