"""What the Overview and Compare pages share: scoring without being asked, caveats and the report."""

import streamlit as st

from evalcore import Comparison, Study
from evalcore.ui.jobs import job_panel
from evalcore.ui.navigation import link_to, stop_at
from evalcore.ui.text import plain
from evalcore.ui.view import View
from evalcore.workflows.compare.workflow import Compare

_UNLOCKS = {
    "recommend": "Add a log to compare at recommending too",
    "classify": "Add a catalogue with labels to compare at classifying too",
}


def scored(study: Study, view: View) -> Comparison:
    """Start the scores that are missing. The page ends here, on their progress, until there are some."""
    workflow, task = view.workflow, view.task
    work = workflow.scoring(study, sorted(workflow.tasks(study), key=lambda other: other != task))
    # The checks go first: a candidate that saw the test events must not be named the winner meanwhile.
    if not (checks := workflow.checking(study)).done:
        checks = checks.start()
        job_panel(checks, "health-checks")
    if not work.done:
        work = work.start()
        if not checks.active:
            job_panel(workflow.scoring(study, [task]), "kernel-scores")
    comparison = workflow.result(study)
    if checks.active or (
        work.active and (task not in comparison.tasks or workflow.scoring(study, [task]).active)
    ):
        st.caption("Checking and scoring each candidate, which needs no training. Other pages stay usable.")
        st.stop()
    if task not in comparison.tasks:
        stop_at(f"No candidate has a score for the {task} task.", label="Check the data")
    return comparison


def show_notes(notes: list[str]) -> None:
    st.markdown("\n".join(f"- {plain(note)}" for note in notes))


def offer_other_task(study: Study) -> None:
    for task, label in _UNLOCKS.items():
        if task not in Compare().tasks(study):
            link_to("data", label)


def report_button(comparison: Comparison) -> None:
    def report() -> str:
        from evalcore.workflows.compare.report import report_of

        return report_of(comparison)

    explanation = "This view as one HTML file that works offline. Its first page is a slide."
    st.download_button(
        "Report",
        report,
        "report.html",
        "text/html",
        help=explanation,
        on_click="ignore",
        icon=":material/download:",
    )
