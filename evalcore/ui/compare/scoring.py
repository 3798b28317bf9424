"""What the Overview and Compare pages share: scoring without being asked, and the caveats."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from evalcore import Comparison, Study
from evalcore.domain.leak import QUESTION
from evalcore.domain.wording import first_sentence
from evalcore.features.compare.views import viewed
from evalcore.features.compare.workflow import Compare
from evalcore.features.train.queries import attach_queries
from evalcore.study.workflow import revision
from evalcore.tasks.uses import DEFAULT_USE
from evalcore.ui.compare.view import View
from evalcore.ui.health.leaks import question_panel
from evalcore.ui.jobs import job_panel, start_button
from evalcore.ui.navigation import stop_at
from evalcore.ui.sections import show_notes
from evalcore.ui.text import plain
from evalcore.verdict.verdict import Verdict


def scored(study: Study, view: View) -> Comparison:
    """Start the scores that are missing. The page ends here, on their progress, until there are some."""
    # This waits for a click, since a model may be downloaded.
    if study.judgements and (left := attach_queries(study)):
        st.caption("The study's text encoders have not read these queries yet.")
        start_button(left, "Encode the queries", "encode-queries")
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
    # The chosen use's scores come next, and its verdict shows while the others are worked out.
    chosen = workflow.scoring(study, [task], view.use or DEFAULT_USE).start()
    work = work.start()
    if not checks.active:
        job_panel(chosen if chosen.active else workflow.scoring(study, [task]), "kernel-scores")
    comparison = workflow.result(study)
    if checks.active or chosen.active or (work.active and task not in comparison.tasks):
        st.caption("Checking and scoring each candidate, which needs no training. Other pages stay usable.")
        st.stop()
    if task not in comparison.tasks:
        stop_at(f"No candidate has a score for the {task} task.", label="Check the data")
    return _with_warning(comparison)


def _with_warning(comparison: Comparison) -> Comparison:
    if note := comparison.snapshot.external.rankings.stale_note:
        st.warning(plain(note), icon=":material/warning:")
    return comparison


def _viewed(study: Study, revision: tuple[object, ...], view: View) -> Comparison:
    """Most clicks only read the same tables in another way."""

    def read() -> Comparison:
        compare = Compare(alpha=view.alpha, clip=view.clip, current=view.current or "")
        whole = study.memo((revision, repr(compare)), lambda: compare.result(study))
        return viewed(replace(whole, margin=view.margin), view.task, view.metric, view.use, view.model)

    return study.memo((revision, view), read)


def caveat_panel(study: Study, verdict: Verdict, warnings: Sequence[str]) -> None:
    """Only what could change the decision, and of that only the gravest one's first sentence unasked."""
    question_panel(study, verdict.unsure, bool(verdict.in_doubt))
    if grave := [note for note in warnings if QUESTION not in note]:
        label = first_sentence(grave[0]) + (f" And {len(grave) - 1} more." if grave[1:] else "")
        with st.expander(plain(label), icon=":material/warning:"):
            show_notes(grave)
