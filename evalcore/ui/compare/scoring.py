"""What the Overview and Compare pages share: scoring without being asked, caveats and the report."""

from dataclasses import replace

import streamlit as st

from evalcore import Comparison, Study
from evalcore.domain.wording import first_sentence
from evalcore.features.compare.views import viewed
from evalcore.features.compare.workflow import Compare
from evalcore.features.health.checks.leaks import QUESTION
from evalcore.study.revision import revision
from evalcore.ui.compare.view import View
from evalcore.ui.health.leaks import question_panel
from evalcore.ui.jobs import job_panel
from evalcore.ui.navigation import link_to, stop_at
from evalcore.ui.text import plain, without_flags
from evalcore.verdict.caveats import grave_caveats
from evalcore.verdict.verdict import Verdict

_UNLOCKS = {
    "recommend": "Add a log to compare at recommending too",
    "classify": "Add a catalogue with labels to compare at classifying too",
}


def scored(study: Study, view: View) -> Comparison:
    """Start the scores that are missing. The page ends here, on their progress, until there are some."""
    workflow, task, now = view.workflow, view.task, revision(study)
    unasked = study.memo(("unasked", now, view.alpha), lambda: Compare(alpha=view.alpha).on(study))
    # A read-only study holds some results in memory alone, where they come and go unrecorded.
    done = (unasked.refreshed() if study.read_only else unasked).done
    if done and task in (comparison := _viewed(study, now, view)).tasks:
        return _with_warning(comparison)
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
    return _with_warning(comparison)


def _with_warning(comparison: Comparison) -> Comparison:
    if note := comparison.snapshot.given.rankings.stale_note:
        st.warning(plain(note), icon=":material/warning:")
    return comparison


def _viewed(study: Study, revision: tuple[object, ...], view: View) -> Comparison:
    """Most clicks only read the same tables in another way."""

    def read() -> Comparison:
        compare = Compare(alpha=view.alpha, clip=view.clip, current=view.current or "")
        whole = study.memo((revision, repr(compare)), lambda: compare.result(study))
        return viewed(replace(whole, margin=view.margin), view.task, view.metric, view.use, view.model)

    return study.memo((revision, view), read)


def caveat_panel(study: Study, comparison: Comparison, verdict: Verdict) -> None:
    """Only what could change the decision, and of that only the gravest one's first sentence unasked."""
    question_panel(study, verdict.unsure, bool(verdict.in_doubt))
    if grave := [note for note in grave_caveats(comparison, verdict) if QUESTION not in note]:
        label = first_sentence(grave[0]) + (f" And {len(grave) - 1} more." if grave[1:] else "")
        with st.expander(plain(label), icon=":material/warning:"):
            show_notes(grave)


def show_notes(notes: list[str]) -> None:
    st.markdown("\n".join(f"- {plain(without_flags(note))}" for note in notes))


def offer_other_task(study: Study) -> None:
    tasks = Compare().tasks(study)
    for task, label in _UNLOCKS.items():
        if task not in tasks:
            link_to("data", label)


def report_button(comparison: Comparison) -> None:
    def report() -> str:
        from evalcore.features.report.report import report_of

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
