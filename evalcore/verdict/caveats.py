"""What a reader must know before acting on a verdict."""

from collections.abc import Iterator, Mapping

from evalcore.domain.leak import QUESTION
from evalcore.domain.wording import counted, listed, percent, quoted
from evalcore.tasks.recommend.evaluation import NO_USER_VECTOR
from evalcore.tasks.table import TASKS, baseline_title
from evalcore.verdict.results import Results
from evalcore.verdict.rows import ResultRow
from evalcore.verdict.verdict import Verdict
from evalcore.verdict.wording import on_uses


def caveats(results: Results, verdict: Verdict) -> list[str]:
    """Return all the caveats, the gravest first."""
    return [*grave_caveats(results, verdict), *_lesser_caveats(results, verdict)]


def grave_caveats(results: Results, verdict: Verdict) -> Iterator[str]:
    """Yield the caveats that could change the decision: they concern a contender, or one that could have been."""
    conditions, task, best = results.conditions, TASKS[verdict.task], set(verdict.contenders)
    yield from (f"{quoted(name)}: {news}" for name, news in results.serious.items())
    if verdict.in_doubt:
        yield _on_unsure(verdict.in_doubt, task.held_out)
    lacking = [
        name for name in verdict.untested if verdict.judge.needs_users and name not in conditions.with_users
    ]
    if lacking:
        yield f"{listed(lacking)}: no user vectors, so no part in this verdict (--user-vectors)."
    if untested := [name for name in verdict.untested if name not in lacking]:
        yield f"{listed(untested)}: no result from this judge, so no part in this verdict."
    for row in verdict.candidates:
        if count := round(row.details.get(NO_USER_VECTOR, 0)):
            yield f"{quoted(row.candidate)} has no vector for {counted(count, 'test user')}, and misses with them."
    for other in results.verdicts_for(verdict.task, verdict.metric):
        if best and not best & set(other.contenders):
            yield f"The choice depends on the model: {quoted(other.judge.title)} favours {listed(other.contenders)}."
    yield from task.confounds(conditions)
    if (fused := results.fused(verdict)) and not verdict.objection and fused.untested == verdict.untested:
        yield from _on_adding_nothing(verdict, fused)
    if task.judged_only:
        title = task.metrics.named(task.default_metric).title
        usual, judged = (
            listed([row.candidate for row in results.verdict_by(task.name, verdict.method, metric).fair], 99)
            for metric in (task.default_metric, task.judged_only)
        )
        if usual != judged:
            yield (
                f"The order changes on judged items alone: it is {usual} by {title}, "
                f"but without the unjudged items {judged}. Judge more of their top tens."
            )
    if (note := _on_coverage(verdict)) and max(verdict.candidates, key=_on_common).candidate not in best:
        yield note


def failure_notes(failures: Mapping[str, str]) -> list[str]:
    """Return one note for each cause of failure, however many jobs it stopped. ``failures`` is by job label."""
    labels: dict[str, list[str]] = {}
    for label, cause in failures.items():
        labels.setdefault(cause, []).append(label)
    return [
        f"{jobs[0]}{f' and {len(jobs) - 1} more' if len(jobs) > 1 else ''} failed. {cause}"
        for cause, jobs in labels.items()
    ]


def _lesser_caveats(results: Results, verdict: Verdict) -> Iterator[str]:
    conditions, task, best = results.conditions, TASKS[verdict.task], set(verdict.contenders)
    yield from (f"{quoted(name)}: {cause}" for name, cause in task.leaks(conditions)[0].items())
    if verdict.provisional and (error := verdict.leader.error) is not None:
        yield (
            f"The verdict is provisional: in our benchmark {verdict.judge.phrase} strays from retraining by "
            f"about {percent(error, 1)} of its value, and a lead within that error decides nothing."
        )
    elif verdict.provisional:
        metric = verdict.metric_title + ("" if conditions.clip is None else " with the popularity correction")
        yield (
            f"The verdict is provisional: how far {verdict.judge.phrase} strays from retraining was not measured "
            f"for {metric}, so it rules nobody out."
        )
    if verdict.chosen_use and verdict.use_leaders:
        yield on_uses(verdict)
    if unsure := [name for name in verdict.unsure if name not in verdict.in_doubt]:
        yield _on_unsure(unsure, task.held_out)
    yield from conditions.notes.get(verdict.method, ())
    yield from conditions.notes.get("", ())
    if verdict.screened:
        score = results.method(verdict.task, results.screening_score(verdict.task, verdict.judge.use))
        yield f"{listed(verdict.screened)}: ruled out by {score.phrase}, and not retrained."
    runs = {row.candidate: row.runs for row in verdict.candidates} if not verdict.given else {}
    if partial := [name for name, count in runs.items() if count < len(results.origins[name])]:
        yield f"{listed(partial)}: only some of the runs have a score from {verdict.judge.phrase}."
    if single := [name for name, count in runs.items() if count == 1]:
        yield (
            f"{listed(single)}: one run, so run noise is unknown. The interval holds for these very "
            "vectors, not for training them again."
        )
    if (note := _on_coverage(verdict)) and max(verdict.candidates, key=_on_common).candidate in best:
        yield note
    if conditions.cases.get(verdict.task):
        yield from task.caveats(conditions, verdict.judge)


def _on_adding_nothing(verdict: Verdict, fused: Verdict) -> Iterator[str]:
    if (strong := verdict.strong_baseline) and not (verdict.beats_counts or fused.beats_counts):
        yield (
            f"These vectors add nothing to {baseline_title(strong.candidate)} that the test can show: no candidate "
            "clearly beats it, alone or fused with it."
        )


def _on_unsure(names: list[str], held_out: str) -> str:
    return (
        f"{listed(names)}: we cannot tell whether the vectors saw the {held_out}. If they did, they score too well. "
        f"{QUESTION} Say so (--trained-on), or train them again on the training part (evalcore split)."
    )


def _on_common(row: ResultRow) -> tuple[bool, float]:
    return not row.leaked, row.common.value


def _on_coverage(verdict: Verdict) -> str:
    least, task = min(verdict.candidates, key=lambda row: row.coverage), TASKS[verdict.task]
    if least.coverage == 1:
        return ""
    note = (
        f"{quoted(least.candidate)} has vectors for {percent(least.coverage, 1)} of the test cases; items without "
        f"one {task.uncovered_fate}."
    )
    if verdict.judge.within_visit:
        note = f"{quoted(least.candidate)} has vectors for {percent(least.coverage, 1)} of the queries; the rest miss."
    if verdict.given:
        share = f"{percent(least.coverage, 1)} of the {task.listed_cases}"
        note = f"{quoted(least.candidate)} has lists for {share}; the rest miss."
    if not least.common.n:
        return f"{note} No case is covered by all candidates."
    best = max(verdict.candidates, key=_on_common)
    cases = counted(best.common.n, task.case_noun)
    return f"{note} On the {cases} that all candidates cover, {quoted(best.candidate)} leads with {best.common:.3f}."
