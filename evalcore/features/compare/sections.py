"""A comparison laid out once, for the terminal, a notebook, the report and the pages.

To add a section, write a function that yields it and list that in ``PARTS``.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from evalcore.domain.wording import counted, duration, quoted
from evalcore.features.compare.figures import decision as figures
from evalcore.features.compare.keywords import keyword_sections
from evalcore.features.compare.merits import merit_sections
from evalcore.features.compare.variety import against_counting, variety_sections
from evalcore.features.compare.why import why_of
from evalcore.present.section import Fact, Section, Table
from evalcore.scores import DEFAULT_ALPHA
from evalcore.tasks.inputs import LOG
from evalcore.tasks.recommend.jobs import COUNTS
from evalcore.tasks.table import TASKS, baseline_title, metric_named
from evalcore.tasks.task import RANDOM, Extra, is_baseline, is_random
from evalcore.tasks.uses import USES
from evalcore.verdict.caveats import caveats, failure_notes, grave_caveats
from evalcore.verdict.conclusion import Action
from evalcore.verdict.verdict import Verdict
from evalcore.verdict.wording import join, on_allowances, on_lift

if TYPE_CHECKING:
    from evalcore.features.compare.comparison import Comparison

_COUNTING = "Counting tallies what is bought again or together."
_GLANCE = "At a glance (* could be the best, ~ estimated without training)"


class Focus(NamedTuple):
    """What a reader is looking at: a task, and any model and score without training that they chose."""

    task: str
    model: str | None = None
    score: str | None = None


def comparison_sections(comparison: "Comparison", focus: Focus | None = None) -> list[Section]:
    """Return the sections of every task, starting with the one in focus."""
    first = [focus] if focus else []
    focuses = first + [Focus(task) for task in comparison.tasks if not focus or task != focus.task]
    sections = [section for each in focuses for section in _task_sections(comparison, each)]
    if stale := comparison.snapshot.external.rankings.stale_note:
        sections.insert(0, Section("", stale))
    if failures := failure_notes(comparison.failures):
        sections.append(Section("Jobs that failed", notes=failures, detail=bool(focuses)))
    return sections


def answer_section(comparison: "Comparison", task: str) -> Section:
    """Say which to use, how sure that is, what to do next and what could change the decision."""
    brief = comparison.brief(task)
    verdict = brief.verdict
    how_sure = join(brief.how_sure, *_settings_in_force(comparison, task), brief.at_worst)
    advises_baseline = verdict.conclusion.next_step.action is Action.TRY_BASELINE
    cost = against_counting(comparison, task) if advises_baseline else ""
    counting = _COUNTING if verdict.pick and verdict.row(COUNTS) else ""
    return Section(
        f"{TASKS[task].title}, by {verdict.metric_title}",
        brief.headline,
        paragraphs=[
            brief.in_people,
            join(counting, *(section.answer for section in merit_sections(comparison, task))),
            how_sure and f"How sure? {how_sure}",
            join(f"Next: {brief.next_step}", brief.flag and f"({brief.flag})", cost),
        ],
        figure=lambda: comparison.plot_decision(task),
        caption=figures.CROSS_READING if verdict.leaves_some_out else "",
        warnings=list(grave_caveats(comparison, verdict)),
        notes=[brief.set_aside],
    )


def lift_sections(comparison: "Comparison", focus: Focus) -> Iterator[Section]:
    verdict = comparison.verdict(focus.task)
    drawn = verdict.partly_retrained or verdict
    if verdict.decision and drawn.decision and drawn.decision.challengers:
        yield Section(
            "Against the current candidate",
            verdict.decision.sentence(),
            figure=lambda: figures.lifts_figure(drawn, comparison.colours),
            detail=True,
        )


def _reason_sections(comparison: "Comparison", focus: Focus) -> Iterator[Section]:
    yield from (replace(section, answer="") for section in merit_sections(comparison, focus.task))
    if why := why_of(comparison, focus.task):
        yield why.section()
    yield from variety_sections(comparison, focus.task)
    if comparison.periods and LOG in TASKS[focus.task].inputs:
        yield comparison.periods


def doubt_sections(comparison: "Comparison", focus: Focus, method: str | None = None) -> Iterator[Section]:
    """Say what stands behind the verdict, or behind the scores of another ``method``."""
    task = focus.task
    verdict = comparison.verdict_by(task, method) if method else comparison.verdict(task)
    cold_start = (
        comparison.cold_start_sentence(None, method) if Extra.COLD_START in TASKS[task].extras else ""
    )
    yield Section(
        "How sure is that?",
        str(verdict),
        paragraphs=[
            on_allowances(verdict),
            f"{verdict.margin()} {verdict.advice()}",
            metric_named(verdict.metric, task).meaning,
        ],
        notes=[*caveats(comparison, verdict), cold_start],
        detail=True,
    )


def _score_sections(comparison: "Comparison", focus: Focus) -> Iterator[Section]:
    task, given = focus.task, comparison.snapshot.external
    verdict, scores = comparison.verdict(task), comparison.to_frame().query("task == @task")
    glance = titled_table(comparison, task, _GLANCE, at_a_glance(comparison, verdict))
    headings = {verdict.method: "~" * verdict.provisional + verdict.judge.title}
    for use, each in comparison.use_verdicts(task).items():
        headings[use] = "~" * each.provisional + USES[use].title
    headings |= {verdict.confirming_model: "Retrained"} if verdict.partly_retrained else {}
    numbers = scores[scores["metric"] == verdict.metric]
    glance = replace(glance, numbers=numbers, headings={**glance.headings, **headings})
    leaks = [
        f"{quoted(name)}: {cause}" for name, cause in TASKS[task].leaks(comparison.conditions)[0].items()
    ]
    own = [note for note in given.notes if task == comparison.tasks[0] and note != given.rankings.stale_note]
    best_uses = [found.sentence for found in comparison.best_uses(task)]
    yield Section("", tables=[glance], notes=[comparison.split_words(task), *leaks, *own, *best_uses])
    yield from keyword_sections(comparison, verdict)
    everything = Table(f"All {task} scores, with coverage and times", scores, shown=False)
    yield replace(summary := summary_section(comparison, task), tables=[*summary.tables, everything])


def summary_section(comparison: "Comparison", task: str, method: str | None = None) -> Section:
    """Set every method's scores side by side, starting with those of ``method`` or else of the verdict."""
    frame = comparison.summary(task, None, method)
    name = f"{metric_named(comparison.metric_of(task), task).title} under each method"
    reading = "Low and high bound the first score's 95% interval. Coverage is the share of test cases with a vector."
    common = " Common is the score on the cases that every candidate covers." if "common" in frame else ""
    tables = [titled_table(comparison, task, name, frame)]
    return Section("All scores", tables=tables, notes=[reading + common], detail=True)


def _agreement_sections(comparison: "Comparison", focus: Focus) -> Iterator[Section]:
    others = [Focus(focus.task, model) for model in comparison.models(focus.task) if model != focus.model]
    for each in [focus, *others] if focus.score or not others else others:
        yield agreement_section(comparison, each)


def agreement_section(comparison: "Comparison", focus: Focus) -> Section:
    """Say whether a score without training orders the candidates as a retrained model does."""
    task, model, score = focus
    score = score or comparison.screening_score(task, comparison.method(task, model).use if model else None)
    agreement = comparison.agreement(task, None, model, score) if model else None
    estimate, rows = comparison.method(task, score), comparison.table(task, score)
    title = f"{estimate.title} against {comparison.method(task, model).title if model else 'retraining'}"
    meaning = join(
        metric_named(comparison.metric_of(task), task).meaning, *_settings_in_force(comparison, task)
    )
    if agreement and agreement.measurable:
        return Section(
            title,
            f"{agreement.sentence()} {comparison.verdict(task).doubt}".strip(),
            figure=lambda: comparison.plot_agreement(task, None, model, score),
            caption=f"Points that rise from left to right agree. Bars are 95% intervals. {meaning}",
            facts=[Fact(*figure) for figure in agreement.figures()],
            warnings=agreement.warnings(),
            detail=True,
        )
    seconds = [row.seconds for row in rows if not is_baseline(row.candidate)]
    subject = f"With {agreement.n} retrained, it" if agreement else "It"
    doubt = f"{subject} is too early to say whether retraining agrees."
    if estimate.exact and not model:
        doubt = "For this use the score is the thing itself, so nothing has to confirm it."
    # Unless a score was chosen, the figure would be that of the answer again.
    drawn = model if agreement else score
    return Section(
        title,
        f"{counted(len(seconds), 'candidate')} scored without training in {duration(sum(seconds))}. {doubt}",
        figure=(lambda: comparison.plot_decision(task, None, drawn, score)) if focus.score else None,
        caption=f"{figures.DECISION_READING} {meaning}",
        notes=[agreement.sentence()] if agreement else [],
        detail=True,
    )


def _size_sections(comparison: "Comparison", focus: Focus) -> Iterator[Section]:
    sizes = comparison.sizes(focus.task)
    yield from (replace(section, detail=not sizes) for section in sizes.sections())


PARTS: dict[str, Callable[["Comparison", Focus], Iterator[Section]]] = {
    "How sure is that?": doubt_sections,
    "All scores": _score_sections,
    "Retraining": _agreement_sections,
    "Size": _size_sections,
}
"""What follows a task's answer. The Overview has a tab of each name, and works out only the open one."""


def _task_sections(comparison: "Comparison", focus: Focus) -> Iterator[Section]:
    """Put the details last, name their task if there are several, and make no remark twice."""
    answer = answer_section(comparison, focus.task)
    parts = _reason_sections, lift_sections, *PARTS.values()
    rest = [section for part in parts for section in part(comparison, focus)]
    prefix = f"{TASKS[focus.task].title}: " if len(comparison.tasks) > 1 else ""
    said = set(answer.warnings)
    yield answer
    for section in sorted(rest, key=lambda section: section.detail):
        notes = [note for note in section.notes if note not in said]
        said.update(notes)
        yield replace(section, title=section.title and prefix + section.title, notes=notes)


def at_a_glance(comparison: "Comparison", verdict: Verdict) -> pd.DataFrame:
    """Return as text the figures that chose the pick, with their interval, and then each use's.

    A star marks who could be the best. Fits that have arrived come before the score that they confirm.
    """
    uses, lead = comparison.use_verdicts(verdict.task, verdict.metric), verdict.partly_retrained or verdict
    # A user's own model may bear the name of a use.
    known = {use: f"{use} (your model)" for use in uses} | {each.method: use for use, each in uses.items()}
    shown = {known.get(each.method, each.method): each for each in (lead, verdict)} | uses
    judge = next(iter(shown))
    records: dict[str, dict[str, str]] = {}
    for column, each in shown.items():
        for row in each.rows:
            if not is_random(row.candidate) or row.candidate == RANDOM:
                record = records.setdefault(row.candidate, {})
                starred = (verdict if column == judge else each).starred
                record[column] = f"{row.score.value:.4f}{'*' if row.candidate in starred else ' '}"
                if column == judge:
                    record["95% interval"] = f"{row.score.low:.4f} to {row.score.high:.4f}"
    if decision := lead.decision:
        for name in decision.challengers:
            records[name]["over current"] = on_lift(decision.deciding_lift(name))
    names = sorted(records, key=is_baseline)
    columns = dict.fromkeys([judge, "95% interval", *(["over current"] if decision else []), *shown], "")
    frame = pd.DataFrame([columns | records[name] for name in names])
    frame.insert(0, "candidate", [f"{name} (leaked)" if name in verdict.leaked else name for name in names])
    return frame


def titled_table(comparison: "Comparison", task: str, name: str, frame: pd.DataFrame) -> Table:
    """Give a table of candidates the titles that a page shows in place of codes."""
    methods = {code: comparison.method(task, code).title for code in comparison.methods(task)}
    leaked = comparison.verdict(task).leaked
    candidates = {
        code: f"{code} (leaked)" if code in leaked else baseline_title(code) or code
        for code in frame["candidate"]
    }
    headings = {code: use.title for code, use in USES.items()} | methods
    return Table(name, frame, headings=headings, titles={"candidate": candidates, "method": methods})


def _settings_in_force(comparison: "Comparison", task: str) -> list[str]:
    """Return a few words on each setting that makes the figures differ from the usual ones."""
    protocol, alpha = comparison.conditions.protocol, comparison.snapshot.plan.alpha
    reads_alpha = any("alpha" in comparison.method(task, name).reads for name in comparison.scores(task))
    active = {
        "The test events are your own.": comparison.split_words(task).startswith("Your own"),
        f"Cutoff {protocol.cutoff}.": protocol.cutoff,
        "Whole visits are tested.": protocol.by_visit,
        "Seen items excluded.": protocol.exclude_seen,
        "Corrected for popularity.": comparison.conditions.clip is not None,
    }
    said = [words for words, setting in active.items() if setting and LOG in TASKS[task].inputs]
    return [*said, f"The paper's score has α = {alpha:g}." if reads_alpha and alpha != DEFAULT_ALPHA else ""]
