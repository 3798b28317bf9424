"""Starting work from a page, and following it without holding the page up."""

from typing import Any, TypeVar

import streamlit as st

from evalcore import Study
from evalcore.domain.wording import counted
from evalcore.study.workflow import Work, Workflow
from evalcore.ui.display import cached
from evalcore.ui.text import plain, show_error
from evalcore.verdict.caveats import failure_notes

T = TypeVar("T")

_POLL_SECONDS = 1.0
_MOST_ERRORS = 3


def start_button(work: Work, label: str, key: str, **options: Any) -> bool:
    """Show a button with an estimate of the time, then the work's progress. Return True once it is done."""
    if work.active or work.complete:
        return job_panel(work, key)
    with st.container(horizontal=True, vertical_alignment="center"):
        disabled = options.pop("disabled", False) or work.study.read_only
        if st.button(label, key=key, disabled=disabled, **{"type": "primary", **options}):
            work.start(retry=True)
            st.rerun()
        cost = f"{counted(len(work) - work.count('done'), 'job')}, {work.time_left() or 'in the background'}."
        st.caption("This study is read-only." if work.study.read_only else cost)
    show_failures(work)
    return False


def job_panel(work: Work, key: str) -> bool:
    """Show the work's progress or its errors, and rerun the page when it ends. Return True once it is done."""
    if work.active:
        _follow(work, key)
    elif work.count("failed", "cancelled"):
        show_failures(work)
        if not work.study.read_only and st.button("Try again", key=f"{key}-retry"):
            work.start(retry=True)
            st.rerun()
    return work.done


def in_background(study: Study, workflow: Workflow[T], key: str) -> T | None:
    """Return the workflow's result. Until there is one, start its jobs and show their progress."""
    if (found := workflow.result(study)) is not None:
        return found
    work = workflow.on(study).start()
    if work.study.read_only and work.count("new"):
        st.info("This has not been computed, and the study is read-only.")
    return workflow.result(study) if job_panel(work, key) else None


def kept_result(study: Study, workflow: Workflow[T], key: str, *view: object) -> T | None:
    """Do as ``in_background`` does, but keep a result that is too slow to assemble at every click."""
    return cached((workflow, *view), lambda: workflow.result(study)) or in_background(study, workflow, key)


@st.fragment(run_every=_POLL_SECONDS)
def _follow(work: Work, key: str) -> None:
    if work.study.deleted or not (work := work.refreshed()).active:
        st.rerun()
    work.study.resume(work.jobs)
    (share, step), started = work.progress(), len(work) - work.count("new")
    count = f"{work.count('done')} of {started} done. " if started > 1 else ""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(min(1.0, max(0.0, share)), plain(count + step))
        if st.button("Cancel", key=f"{key}-cancel"):
            work.study.cancel(work.jobs)
            st.rerun()


def show_failures(work: Work) -> None:
    for note in failure_notes(work.failures())[:_MOST_ERRORS]:
        show_error(note)
    if cancelled := work.count("cancelled"):
        st.caption(f"Cancelled {cancelled:,} of {len(work):,}. Finished results were kept.")
