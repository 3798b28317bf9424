"""What a reader must know before acting on a verdict."""

from collections.abc import Iterator, Mapping

from evalcore.domain.wording import counted, listed, percent, quoted
from evalcore.tasks import TASKS
from evalcore.verdict.results import Results
from evalcore.verdict.verdict import Verdict


def caveats(results: Results, verdict: Verdict) -> list[str]:
    """The gravest first."""
    notes = [f"{quoted(name)}: {news}" for name, news in results.serious.items()]
    notes += [*_on_leaks(results, verdict.task), *_on_the_verdict(results, verdict), *_on_coverage(verdict)]
    if results.conditions.cases.get(verdict.task):
        notes += TASKS[verdict.task].caveats(results.conditions, results.method(verdict.task, verdict.method))
    return notes


def failure_notes(failures: Mapping[str, str]) -> list[str]:
    """From each failed job's label and cause: one note for each cause, however many jobs it stopped."""
    labels: dict[str, list[str]] = {}
    for label, cause in failures.items():
        labels.setdefault(cause, []).append(label)
    return [
        f"{jobs[0]}{f' and {len(jobs) - 1} more' if len(jobs) > 1 else ''} failed. {cause}"
        for cause, jobs in labels.items()
    ]


def _on_leaks(results: Results, task: str) -> Iterator[str]:
    cases, key, held_out = results.conditions.cases.get(task), TASKS[task].origin_key, TASKS[task].held_out
    fair = (None, cases.training_key if cases else None)
    runs = results.origins.items()
    if stale := [
        name for name, origins in runs if any(one and getattr(one, key) not in fair for one in origins)
    ]:
        yield (
            f"{listed(stale)}: trained on another split, so the vectors may have seen these {held_out} "
            "and score too well. Train them again under this protocol."
        )
    if uploaded := [name for name, origins in runs if None in origins]:
        yield (
            f"{listed(uploaded)}: for uploaded vectors we cannot know whether they saw the {held_out}. "
            "If they did, they score too well. Train them on the training part alone, which evalcore split writes "
            "and the Protocol tab offers for download."
        )


def _on_the_verdict(results: Results, verdict: Verdict) -> Iterator[str]:
    runs = {row.candidate: row.runs for row in verdict.candidates}
    if missing := [name for name in results.origins if name not in runs and name not in verdict.screened]:
        yield f"{listed(missing)}: no score, so no part in this verdict."
    if verdict.provisional:
        yield (
            f"The verdict is provisional: in our benchmark a {verdict.method} score strays from the retrain score "
            f"by about {results.method(verdict.task, verdict.method).error:.1%} of its value, and a lead within "
            "that error decides nothing. Retrain the shortlist to confirm it."
        )
    if verdict.screened:
        yield f"{listed(verdict.screened)}: ruled out by the kernel score, and not retrained."
    for other in results.verdicts_for(verdict.task, verdict.metric):
        if not set(other.contenders) & set(verdict.contenders):
            yield f"The choice depends on the model: {other.method} favours {listed(other.contenders)}."
    if partial := [name for name, count in runs.items() if count < len(results.origins[name])]:
        yield f"{listed(partial)}: only some of the runs have a {verdict.method} score."
    if single := [name for name, count in runs.items() if count == 1]:
        yield (
            f"{listed(single)}: one run, so run noise is unknown. The interval holds for these very "
            "vectors, not for training them again."
        )


def _on_coverage(verdict: Verdict) -> Iterator[str]:
    least, task = min(verdict.candidates, key=lambda row: row.coverage), TASKS[verdict.task]
    if least.coverage == 1:
        return
    note = (
        f"{quoted(least.candidate)} has vectors for {percent(least.coverage, 1)} of the test cases; items without "
        f"one {task.uncovered_fate}."
    )
    if not least.common.n:
        yield f"{note} No case is covered by all candidates."
        return
    best = max(verdict.candidates, key=lambda row: row.common.value)
    cases = counted(best.common.n, task.case_noun)
    yield f"{note} On the {cases} that all candidates cover, {quoted(best.candidate)} leads with {best.common:.3f}."
