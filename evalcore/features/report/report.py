"""What a report says: the verdicts, the runs, kernel against retrain, health, and all that is needed to repeat it."""

import json
import platform
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import pandas as pd

from evalcore.domain.wording import counted, first_sentence, listed, quoted
from evalcore.features.compare.comparison import Comparison
from evalcore.features.compare.figures.decision import CROSS_READING, DECISION_READING, lifts_figure
from evalcore.features.health.checks.findings import OK
from evalcore.features.health.checkup import health_checks, on_doubts, serious_findings, with_leak
from evalcore.features.health.jobs import health_jobs
from evalcore.features.report.story import RunStory
from evalcore.jobs import Study
from evalcore.present.report import report_html
from evalcore.present.section import Section, Table
from evalcore.tasks.table import TASKS, metric_named
from evalcore.verdict.caveats import failure_notes, grave_caveats

_TITLE = "Which embedding to use"
_SLIDE_FIGURE_HEIGHT = 510
_PACKAGES = ("evalcore-workbench", "numpy", "scipy", "pandas", "scikit-learn", "numba", "jax", "optax")


def report_of(comparison: Comparison) -> str:
    study, plan = comparison.snapshot.study, comparison.snapshot.plan
    study.run(health_checks(study, plan.candidates))
    comparison = replace(comparison, serious=serious_findings(study, plan.candidates))
    # The task that was on screen, or the only one whose metric was chosen, comes first.
    tasks = sorted(comparison.tasks, key=lambda task: task not in comparison.metrics)
    sections = [section for task in tasks for section in _task_sections(comparison, task)]
    if failures := failure_notes(comparison.failures):
        sections.append(Section("Jobs that failed", notes=failures))
    sections += [
        _runs_section(study),
        _health_section(comparison),
        _repeat_section(comparison),
    ]
    named = f" of the study {quoted(study.name)}" if study.files.durable else ""
    subtitle = f"{counted(len(plan.candidates), 'candidate')}{named}. Evalcore Workbench, {datetime.now(UTC):%d %B %Y}."
    return report_html(_TITLE, subtitle, _slide(comparison, tasks[0]), sections)


def _slide(comparison: Comparison, task: str) -> Section:
    brief = comparison.brief(task)
    how_sure = " ".join([brief.how_sure, *comparison.settings_in_force()])
    paragraphs = [
        brief.in_people,
        brief.set_aside,
        how_sure and f"How sure? {how_sure}",
        f"Next: {brief.next_step}",
    ]
    notes = list(map(first_sentence, grave_caveats(comparison, brief.verdict)))[:3]
    notes += [CROSS_READING] if brief.verdict.leaves_some_out else []
    figure = comparison.plot_decision(task).update_layout(height=_SLIDE_FIGURE_HEIGHT)
    return Section(
        TASKS[task].title, brief.headline, figure=lambda: figure, paragraphs=paragraphs, notes=notes
    )


def is_report(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(1024)
    return f"<title>{_TITLE}</title>".encode() in head and b"default-src 'none'" in head


def _task_sections(comparison: Comparison, task: str) -> Iterator[Section]:
    verdict = comparison.verdict(task)
    scores = comparison.to_frame().query("task == @task")
    reading = f"{DECISION_READING} {metric_named(verdict.metric, verdict.task).meaning}"
    yield Section(
        TASKS[task].title,
        str(verdict),
        figure=lambda: comparison.plot_decision(task),
        paragraphs=[reading, f"{verdict.margin()} {verdict.advice()}"],
        notes=[note for note in comparison.details(task) if note != str(verdict)],
        tables=[
            Table(
                "At a glance; a star could be the best",
                comparison.at_a_glance(task),
                numbers=scores[scores["metric"] == verdict.metric],
            ),
            Table(
                f"{metric_named(verdict.metric, verdict.task).title} under each method",
                comparison.summary(task),
            ),
            Table(f"All {task} scores, with coverage and times", scores, shown=False),
        ],
    )
    if decision := verdict.decision:
        yield Section(
            f"{TASKS[task].title}: against the current candidate",
            decision.sentence(),
            figure=lambda: lifts_figure(verdict, comparison.colours),
        )
    agreements = list(
        filter(None, (comparison.agreement(task, model=model) for model in comparison.models(task)))
    )
    for agreement in agreements:
        yield Section(
            f"{TASKS[task].title}: without training, against {agreement.model}",
            agreement.sentence(),
            figure=partial(comparison.plot_agreement, task, model=agreement.model),
            notes=agreement.notes(),
        )
    if not agreements:
        unknown = (
            "Nothing was retrained, so whether the kernel score agrees with retraining here is not known."
        )
        yield Section(f"{TASKS[task].title}: kernel against retraining", paragraphs=[unknown])


def _runs_section(study: Study) -> Section:
    title = "One item in every run"
    story = RunStory.of(study) if study.read_only else RunStory.computed(study)
    if story is None:
        return Section(
            title, paragraphs=["No runs of one candidate were compared, so how far they differ is unknown."]
        )
    return Section(
        title,
        story.runs_differ,
        figure=lambda: story.picture,
        paragraphs=[story.caption, story.what_matters],
    )


def _health_section(comparison: Comparison) -> Section:
    study, plan = comparison.snapshot.study, comparison.snapshot.plan
    jobs = {name: runs for name, runs in health_jobs(study).items() if name in plan.candidates}
    results = {
        name: [
            with_leak(study, name, run, found)
            for run, found in enumerate(map(study.result, runs), 1)
            if found
        ]
        for name, runs in jobs.items()
    }
    checked = {name: max(runs, key=lambda run: run.gravity) for name, runs in results.items() if runs}
    records = [
        (name, finding.level, f"{finding.title}. {finding.explanation}", finding.remedy)
        for name, health in checked.items()
        for finding in health.findings
    ]
    findings = pd.DataFrame(records, columns=["candidate", "level", "finding", "what to do"])
    findings = comparison.marked(findings)
    alarmed = [name for name, health in checked.items() if health.alarms]
    answer = f"The check raised an alarm for {listed(alarmed)}." if alarmed else "The check raised no alarm."
    answer += on_doubts(comparison.conditions.unsure) if study.log else ""
    scope = ["It reads every run, and shows the worst of each candidate."]
    if unchecked := [name for name in jobs if name not in checked]:
        scope.append(f"Not checked: {listed(unchecked)}.")
    remarks = findings[findings["level"] != OK]
    tables = [] if remarks.empty else [Table("Health findings", remarks)]
    tables.append(Table("All checks", findings, shown=False))
    return Section("Health of the vectors", answer, paragraphs=[" ".join(scope)], tables=tables)


def _repeat_section(comparison: Comparison) -> Section:
    study, plan = comparison.snapshot.study, comparison.snapshot.plan
    methods = [
        comparison.method(task, name) for task in comparison.tasks for name in comparison.methods(task)
    ]
    clip, seeds = comparison.conditions.clip, comparison.snapshot.seeds
    settings = {
        **asdict(plan.protocol),
        "alpha": plan.alpha,
        "use": comparison.use or "not chosen",
        "current": comparison.conditions.current or "none",
        "popularity correction": "off" if clip is None else f"clipped at {clip:g}",
        **{f"{method.name} seeds": seeds[method] for method in methods if method.seeded and method in seeds},
    }
    versions = {
        "python": platform.python_version(),
        **{package: _installed(package) for package in _PACKAGES},
        **{f"{method.name} ({method.task})": method.version for method in methods},
    }
    data = (("log", study.log), ("catalogue", plan.catalogue), ("recall set", plan.recall_set))
    inputs = [(name, "", ref.digest) for name, ref in data if ref]
    for name, candidate in plan.candidates.items():
        earlier = None
        for number, run in enumerate(candidate.runs, 1):
            origin, made = run.origin, f"{run.n_items:,} × {run.dim}, uploaded"
            if origin:
                recipe = f"{run.n_items:,} × {run.dim}, {origin.method} {json.dumps(origin.settings)}"
                made, earlier = f"{'the same' if recipe == earlier else recipe}, seed {origin.seed}", recipe
            mark = " (leaked)" if name in comparison.leaks else ""
            inputs.append((f"{name}{mark}, {candidate.run_label(number)}", made, run.digest))
    return Section(
        "To repeat it",
        paragraphs=[
            "A digest covers the parsed content, however the file was saved. The command evalcore inspect prints it."
        ],
        tables=[
            Table("Settings", pd.DataFrame(_as_text(settings), columns=["setting", "value"])),
            Table("Versions", pd.DataFrame(_as_text(versions), columns=["part", "version"])),
            Table("Inputs", pd.DataFrame(inputs, columns=["input", "what it is", "SHA-256 digest"])),
        ],
    )


def _installed(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:
        return "not installed as a package"


def _as_text(values: Mapping[str, object]) -> list[tuple[str, str]]:
    return [(name, str(value)) for name, value in values.items()]
