"""What the Overview and Compare pages share: scoring without being asked, and the controls of a comparison."""

import streamlit as st

from evalcore import Comparison, Study
from evalcore.metrics.correction import DEFAULT_CLIP
from evalcore.metrics.table import metric_named, metrics_of
from evalcore.scores import DEFAULT_ALPHA
from evalcore.tasks import TASKS
from evalcore.ui.jobs import job_panel
from evalcore.ui.navigation import link_to, next_step, stop_at
from evalcore.ui.text import plain
from evalcore.verdict.caveats import caveats
from evalcore.verdict.verdict import Verdict
from evalcore.workflows.compare.workflow import Compare

_ALPHAS = (1e-6, 1e-5, DEFAULT_ALPHA, 1e-3, 1e-2, 1e-1, 1.0)
_CLIPS = {
    "Off": None,
    **{f"Clipped at {clip:g}": clip for clip in (90.0, 95.0, DEFAULT_CLIP)},
    "Unclipped": 100.0,
}
_UNLOCKS = {
    "recommend": "Add a log to compare at recommending too",
    "classify": "Add a catalogue with labels to compare at classifying too",
}


def task_and_metric(study: Study) -> tuple[str, str]:
    """Two controls, or else the end of the page with the next step."""
    tasks = Compare().tasks(study)
    if not tasks:
        next_step(
            "To say which embedding is best, the workbench needs a task: a **log** of users and items to recommend "
            "the next item, or a **catalogue** with labels to classify items.",
            label="Add a log or a catalogue",
        )
        link_to("stability", "See how the runs differ, which needs neither")
        st.stop()
    task = st.segmented_control(
        "Task", tasks, default=tasks[0], required=True, format_func=str.title, key="task", bind="query-params"
    )
    metrics = sorted(metrics_of(task), key=lambda metric: metric != TASKS[task].default_metric)
    meanings = "\n\n".join(metric_named(metric).meaning for metric in metrics)
    metric = st.selectbox(
        "Metric",
        metrics,
        format_func=lambda name: metric_named(name).title,
        key="metric",
        bind="query-params",
        help=meanings,
        width=135,
    )
    return task, metric


def alpha_control() -> float:
    explanation = "In kernel-paper an item of the history counts α / (α + its share of all events)."
    return st.selectbox(
        "α",
        _ALPHAS,
        _ALPHAS.index(DEFAULT_ALPHA),
        "{:g}".format,
        "alpha",
        explanation,
        bind="query-params",
        width=115,
    )


def correction_control() -> float | None:
    """The clipping percentile, or None for no popularity correction."""
    choice = st.selectbox(
        "Popularity correction",
        list(_CLIPS),
        key="correction",
        bind="query-params",
        help="Weighs each test case by 1 / the popularity of its target, so that best-sellers do not decide "
        "everything. Clipping caps the weights at a percentile, which keeps a few rare targets from taking over.",
        width=170,
    )
    return _CLIPS[choice]


def scored(study: Study, task: str, workflow: Compare) -> Comparison:
    """Start the scores that are missing. The page ends here, on their progress, until there are some."""
    work = workflow.scoring(study, sorted(workflow.tasks(study), key=lambda other: other != task))
    if not work.done:
        work = work.start()
        job_panel(workflow.scoring(study, [task]), "kernel-scores")
    if not (checks := workflow.checking(study)).done:
        checks = checks.start()
        if work.done:
            job_panel(checks, "health-checks")
    comparison = workflow.result(study)
    if task not in comparison.tasks:
        if work.active:
            st.caption(
                "Working out each candidate's kernel scores, which need no training. Other pages stay usable."
            )
            st.stop()
        stop_at(f"No candidate has a score for the {task} task.", label="Check the data")
    return comparison


def show_caveats(comparison: Comparison, verdict: Verdict) -> None:
    st.markdown("\n".join(f"- {plain(note)}" for note in caveats(comparison, verdict)))


def offer_other_task(study: Study) -> None:
    for task, label in _UNLOCKS.items():
        if task not in Compare().tasks(study):
            link_to("data", label)


def report_button(comparison: Comparison) -> None:
    def report() -> str:
        from evalcore.workflows.compare.report import report_of

        return report_of(comparison)

    explanation = (
        "One HTML file that works offline: verdicts, figures, health findings, caveats and settings."
    )
    st.download_button(
        "Report",
        report,
        "report.html",
        "text/html",
        help=explanation,
        on_click="ignore",
        icon=":material/download:",
    )
