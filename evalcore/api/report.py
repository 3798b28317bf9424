"""What a report says: the verdicts, the runs, kernel against retrain, health, and all that is needed to repeat it."""

import json
import platform
from collections.abc import Iterator
from dataclasses import asdict, replace
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import pandas as pd

from evalcore import kernel, retrain
from evalcore.api.comparison import Comparison
from evalcore.api.run_story import RunStory
from evalcore.compare.caveats import failure_notes
from evalcore.compare.words import METRIC_MEANINGS, METRIC_NAMES, TASK_NAMES, counted, listed, quoted
from evalcore.figures.report import Section, Table, report_html
from evalcore.figures.scores import FIELD_READING
from evalcore.health.findings import OK
from evalcore.study import Study
from evalcore.study.checkup import health_checks, serious_findings
from evalcore.study.gather import Gathering
from evalcore.study.plan import Plan
from evalcore.study.tasks.health import health_jobs

_TITLE = "Which embedding to use"
_PACKAGES = ("evalcore-workbench", "numpy", "scipy", "pandas", "scikit-learn", "numba", "jax", "optax")


def report_of(comparison: Comparison, gathering: Gathering) -> str:
    study, plan = gathering.study, gathering.plan
    study.run(health_checks(study, plan.candidates))
    comparison = replace(comparison, serious=serious_findings(study, plan.candidates))
    sections = [section for task in comparison.tasks for section in _task_sections(comparison, task)]
    if failures := failure_notes(comparison):
        sections.append(Section("Jobs that failed", notes=failures))
    sections += [
        _runs_section(study),
        _health_section(study, plan),
        _repeat_section(comparison, gathering),
    ]
    named = f" of the study {quoted(study.name)}" if study.files.durable else ""
    subtitle = f"{counted(len(plan.candidates), 'candidate')}{named}. Evalcore Workbench, {datetime.now(UTC):%d %B %Y}."
    answers = {TASK_NAMES[task]: str(comparison.verdict(task)) for task in comparison.tasks}
    return report_html(_TITLE, subtitle, answers, sections)


def is_report(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(1024)
    return f"<title>{_TITLE}</title>".encode() in head and b"default-src 'none'" in head


def _task_sections(comparison: Comparison, task: str) -> Iterator[Section]:
    verdict = comparison.verdict(task)
    reading = f"{FIELD_READING} {METRIC_MEANINGS[verdict.metric]}"
    yield Section(
        TASK_NAMES[task],
        figure=comparison.plot(task),
        paragraphs=[reading, f"{verdict.margin()} {verdict.advice()}"],
        notes=comparison.caveats(task),
        tables=[
            Table(f"{METRIC_NAMES[verdict.metric]} under each method", comparison.summary(task)),
            Table(
                f"All {task} scores, with coverage and times",
                comparison.to_frame().query("task == @task"),
                False,
            ),
        ],
    )
    agreements = list(
        filter(None, (comparison.agreement(task, model=model) for model in comparison.models(task)))
    )
    for agreement in agreements:
        yield Section(
            f"{TASK_NAMES[task]}: kernel against retraining {agreement.model}",
            agreement.sentence(),
            comparison.plot_agreement(task, model=agreement.model),
            notes=agreement.notes(),
        )
    if not agreements:
        unknown = (
            "Nothing was retrained, so whether the kernel score agrees with retraining here is not known."
        )
        yield Section(f"{TASK_NAMES[task]}: kernel against retraining", paragraphs=[unknown])


def _runs_section(study: Study) -> Section:
    title = "One item in every run"
    story = RunStory.of(study) if study.read_only else RunStory.computed(study)
    if story is None:
        return Section(
            title, paragraphs=["No runs of one candidate were compared, so how far they differ is unknown."]
        )
    return Section(title, story.runs_differ, story.picture, [story.caption, story.what_matters])


def _health_section(study: Study, plan: Plan) -> Section:
    jobs = {name: runs for name, runs in health_jobs(study).items() if name in plan.candidates}
    results = {name: list(filter(None, map(study.result, runs))) for name, runs in jobs.items()}
    checked = {name: max(runs, key=lambda run: run.gravity) for name, runs in results.items() if runs}
    records = [
        (name, finding.level, f"{finding.title}. {finding.explanation}", finding.remedy)
        for name, health in checked.items()
        for finding in health.findings
    ]
    findings = pd.DataFrame(records, columns=["candidate", "level", "finding", "what to do"])
    alarmed = [name for name, health in checked.items() if health.alarms]
    answer = f"The check raised an alarm for {listed(alarmed)}." if alarmed else "The check raised no alarm."
    scope = ["It reads every run, and shows the worst of each candidate."]
    if unchecked := [name for name in jobs if name not in checked]:
        scope.append(f"Not checked: {listed(unchecked)}.")
    remarks = findings[findings["level"] != OK]
    tables = [] if remarks.empty else [Table("Health findings", remarks)]
    tables.append(Table("All checks", findings, shown=False))
    return Section("Health of the vectors", answer, paragraphs=[" ".join(scope)], tables=tables)


def _repeat_section(comparison: Comparison, gathering: Gathering) -> Section:
    study, plan = gathering.study, gathering.plan
    methods = {method for task in comparison.tasks for method in comparison.methods(task)}
    settings = {
        **asdict(plan.protocol),
        "alpha": plan.alpha,
        "popularity correction": "off" if comparison.clip is None else f"clipped at {comparison.clip:g}",
        **{
            f"{model} seeds": seeds
            for model, seeds in gathering.seeds.items()
            if model in methods & {*retrain.TOWERS}
        },
    }
    versions = {
        "python": platform.python_version(),
        **{package: _installed(package) for package in _PACKAGES},
        **{name: number for name, number in (kernel.VERSIONS | retrain.VERSIONS).items() if name in methods},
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
            inputs.append((f"{name}, {candidate.run_label(number)}", made, run.digest))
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


def _as_text(values: dict[str, object]) -> list[tuple[str, str]]:
    return [(name, str(value)) for name, value in values.items()]
