"""What a reader must know before acting on a verdict."""

from collections.abc import Iterator

from evalcore.compare.cases import ClassifyCases, RecommendCases
from evalcore.compare.findings import Findings
from evalcore.compare.giveaway import GIVEN_AWAY
from evalcore.compare.verdict import Verdict
from evalcore.compare.words import counted, listed, quoted
from evalcore.domain.label_split import SMALLEST_CLASS
from evalcore.kernel import BENCHMARKED_ERROR
from evalcore.metrics.correction import effective_sample_size, popularity_weights


def caveats(findings: Findings, verdict: Verdict) -> list[str]:
    """The gravest first."""
    notes = [f"{quoted(name)}: {news}" for name, news in findings.serious.items()]
    notes += [*_on_leaks(findings, verdict.task), *_on_the_verdict(findings, verdict)]
    notes += _on_coverage(verdict)
    if verdict.task == "recommend" and findings.recommend_cases:
        notes += _on_users(findings, findings.recommend_cases, verdict)
    if verdict.task == "classify" and findings.classify_cases:
        notes += _on_labels(findings, findings.classify_cases)
    return notes


def failure_notes(findings: Findings) -> list[str]:
    """One for each cause, however many jobs it stopped."""
    labels: dict[str, list[str]] = {}
    for label, cause in findings.failures.items():
        labels.setdefault(cause, []).append(label)
    return [
        f"{jobs[0]}{f' and {len(jobs) - 1} more' if len(jobs) > 1 else ''} failed. {cause}"
        for cause, jobs in labels.items()
    ]


def _on_leaks(findings: Findings, task: str) -> Iterator[str]:
    cases = findings.recommend_cases if task == "recommend" else findings.classify_cases
    key, held_out = ("log_key", "test events") if task == "recommend" else ("label_key", "test labels")
    fair = (None, cases.training_key if cases else None)
    runs = findings.origins.items()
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


def _on_the_verdict(findings: Findings, verdict: Verdict) -> Iterator[str]:
    runs = {row.candidate: row.runs for row in verdict.candidates}
    if missing := [name for name in findings.origins if name not in runs and name not in verdict.screened]:
        yield f"{listed(missing)}: no score, so no part in this verdict."
    if verdict.provisional:
        yield (
            f"The verdict is provisional: in our benchmark a {verdict.method} score strays from the retrain score "
            f"by about {BENCHMARKED_ERROR[verdict.task, verdict.method]:.1%} of its value, and a lead within that "
            "error decides nothing. Retrain the shortlist to confirm it."
        )
    if verdict.screened:
        yield f"{listed(verdict.screened)}: ruled out by the kernel score, and not retrained."
    for other in findings.verdicts_for(verdict.task, verdict.metric):
        if not set(other.contenders) & set(verdict.contenders):
            yield f"The choice depends on the model: {other.method} favours {listed(other.contenders)}."
    if partial := [name for name, count in runs.items() if count < len(findings.origins[name])]:
        yield f"{listed(partial)}: only some of the runs have a {verdict.method} score."
    if single := [name for name, count in runs.items() if count == 1]:
        yield (
            f"{listed(single)}: one run, so run noise is unknown. The interval holds for these very "
            "vectors, not for training them again."
        )


def _on_coverage(verdict: Verdict) -> Iterator[str]:
    least = min(verdict.candidates, key=lambda row: row.coverage)
    if least.coverage == 1:
        return
    fate = "tie for last place" if verdict.task == "recommend" else "get the majority class"
    share = min(least.coverage, 0.999)
    note = (
        f"{quoted(least.candidate)} has vectors for {share:.1%} of the test cases; items without one {fate}."
    )
    if not least.common.n:
        yield f"{note} No case is covered by all candidates."
        return
    best = max(verdict.candidates, key=lambda row: row.common.value)
    cases = counted(best.common.n, "user" if verdict.task == "recommend" else "item")
    yield f"{note} On the {cases} that all candidates cover, {quoted(best.candidate)} leads with {best.common:.3f}."


def _on_users(findings: Findings, cases: RecommendCases, verdict: Verdict) -> Iterator[str]:
    protocol = findings.protocol
    if cases.same_time_share > 0.5:
        yield (
            f"{cases.same_time_share:.0%} of the targets share their time with the event before, so the task is "
            "basket completion, not the next visit."
        )
    if len(cases) < cases.n_testable_users:
        yield (
            f"The scores are from a sample of {len(cases):,} of {cases.n_testable_users:,} users (seed "
            f"{protocol.seed}), ranked among all {cases.n_items:,} items. The intervals allow for that."
        )
    if findings.clip is not None:
        size = effective_sample_size(popularity_weights(cases.target_counts, findings.clip))
        clipped = "not clipped" if findings.clip == 100 else f"clipped at percentile {findings.clip:g}"
        yield (
            f"The popularity correction is on ({clipped}): rare targets weigh more, and the {len(cases):,} users "
            f"have an effective sample size of {size:,.0f}."
        )
    if protocol.exclude_seen:
        yield "Items that a user has seen are not ranked, so a repeated purchase counts as a miss."
    if verdict.method == "wide-deep" and findings.has_recall_set:
        yield "wide-deep and its baselines rank only the recall set, so its scores are on another scale."


def _on_labels(findings: Findings, cases: ClassifyCases) -> Iterator[str]:
    if cases.title_lookup_accuracy >= GIVEN_AWAY:
        yield (
            f"The titles give the label away: looking up one phrase of the title labels "
            f"{cases.title_lookup_accuracy:.0%} of the test items rightly. Embeddings made from text classify "
            "well for that reason alone, which says little about other labels."
        )
    if cases.n_classes_set_aside:
        yield (
            f"Set aside: {counted(cases.n_classes_set_aside, 'label')} with fewer than {SMALLEST_CLASS} items "
            f"({counted(cases.n_items_set_aside, 'item')}); {cases.n_classes:,} classes remain."
        )
    if any(origin and origin.label_key for origins in findings.origins.values() for origin in origins):
        yield "A candidate was trained on labels, so all are held to the one split that it was trained on."
