"""What a report says: the verdicts, the runs, kernel against retrain, health, and all that is needed to repeat it."""

import json
import platform
from dataclasses import asdict, replace
from datetime import UTC, datetime
from importlib.metadata import version

import pandas as pd

from evalcore.domain.wording import counted, first_sentence, quoted, without_flags
from evalcore.features.compare.comparison import Comparison
from evalcore.features.compare.sections import Focus, comparison_sections
from evalcore.features.health.checkup import health_checks, health_section, serious_findings
from evalcore.features.stability.choices import featured_candidate
from evalcore.features.stability.workflow import MeasureRuns
from evalcore.jobs import Study
from evalcore.present.report import report_html
from evalcore.present.section import Section, Table
from evalcore.store.refs import RunRef

_SLIDE_WARNINGS = 3
_SLIDE_FIGURE_HEIGHT = 510
_PACKAGES = ("numpy", "scipy", "pandas", "scikit-learn", "numba", "jax", "optax")


def report_of(comparison: Comparison, focus: Focus | None = None) -> str:
    """Return the report, which opens on the ``focus``, or else on the task whose metric was chosen."""
    study, plan = comparison.snapshot.study, comparison.snapshot.plan
    study.run(health_checks(study, plan.candidates))
    comparison = replace(comparison, serious=serious_findings(study, plan.candidates))
    focus = focus or Focus(min(comparison.tasks, key=lambda task: task not in comparison.metrics))
    sections = comparison_sections(comparison, focus)
    first = next(place for place, section in enumerate(sections) if section.figure)
    answer = sections[first]
    warnings = [*(section.answer for section in sections[:first]), *answer.warnings]
    body = [
        *([Section("What could change the decision", warnings=warnings)] if warnings else []),
        *sections[first + 1 :],
        _runs_section(study),
        health_section(comparison.snapshot.study, comparison.snapshot.plan.candidates),
        _repeat_section(comparison),
    ]
    slide = replace(
        answer,
        figure=lambda: comparison.plot_decision(focus.task).update_layout(height=_SLIDE_FIGURE_HEIGHT),
        paragraphs=[without_flags(paragraph) for paragraph in answer.paragraphs],
        warnings=[first_sentence(warning) for warning in warnings[:_SLIDE_WARNINGS]],
        notes=[*answer.notes, answer.caption],
    )
    named = f" of the study {quoted(study.name)}" if study.files.durable else ""
    subtitle = f"{counted(len(plan.candidates), 'candidate')}{named}. Evalcore Workbench, {datetime.now(UTC):%d %B %Y}."
    return report_html(subtitle, slide, body)


def _runs_section(study: Study) -> Section:
    if name := featured_candidate(study):
        if not study.read_only:
            study.run(MeasureRuns(name).jobs(study))
        if found := MeasureRuns(name).result(study):
            return replace(found.overview(), title=f"One item in every run of {quoted(name)}")
    return Section("Runs", "No runs of one candidate were compared, so how far they differ is unknown.")


def _repeat_section(comparison: Comparison) -> Section:
    plan = comparison.snapshot.plan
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
        **{package: version(package) for package in _PACKAGES},
        **{f"{method.name} ({method.task})": str(method.version) for method in methods},
    }
    runs = [
        (f"{name} (leaked)" if name in comparison.leaks else name, candidate.run_label(number), _made(run))
        for name, candidate in plan.candidates.items()
        for number, run in enumerate(candidate.runs, 1)
    ]
    return comparison.repeat_section(
        Table("Settings", pd.DataFrame(settings.items(), columns=["setting", "value"]).map(str)),
        Table("Versions", pd.DataFrame(versions.items(), columns=["part", "version"])),
        Table("Runs", pd.DataFrame(runs, columns=["candidate", "run", "what it is"])),
    )


def _made(run: RunRef) -> str:
    how = (origin := run.origin) and f"{origin.method} {json.dumps(origin.settings)}, seed {origin.seed}"
    return f"{run.n_items:,} × {run.dim}, {how or 'uploaded'}"
