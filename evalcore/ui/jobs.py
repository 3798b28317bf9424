"""Starting jobs from a page, and following them without holding the page up."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, TypeVar

import streamlit as st

from evalcore.study import Job, JobStatus, Study
from evalcore.study.estimate import in_words
from evalcore.study.status import current_step, share_done
from evalcore.ui.text import plain, show_error

T = TypeVar("T")

_POLL_SECONDS = 1.0
_MOST_ERRORS = 3


def start_button(study: Study, jobs: Sequence[Job[Any]], label: str, key: str, **options: Any) -> bool:
    """A button with an estimate of the time, then the jobs' progress. True once all of them are done."""
    statuses = study.status(jobs)
    left = [job for job, status in zip(jobs, statuses, strict=True) if status.state != "done"]
    idle = not any(status.active for status in statuses)
    # A finished training job still has to be asked for, to join its candidate.
    if idle and (left or any(_is_detached(study, job) for job in jobs)):
        with st.container(horizontal=True, vertical_alignment="center"):
            disabled = options.pop("disabled", False) or study.read_only
            if st.button(label, key=key, disabled=disabled, **{"type": "primary", **options}):
                study.submit(jobs, retry=True)
                st.rerun()
            st.caption("This study is read-only." if study.read_only else _cost(study, left))
        _show_failures(statuses)
        return False
    return job_panel(study, jobs, key)


def job_panel(study: Study, jobs: Sequence[Job[Any]], key: str) -> bool:
    """Progress, Cancel, errors and Try again. The page reruns when the jobs end. True once all are done."""
    statuses = study.status(jobs)
    if any(status.active for status in statuses):
        _follow(study, jobs, key)
    elif any(status.state in ("failed", "cancelled") for status in statuses):
        _show_failures(statuses)
        if not study.read_only and st.button("Try again", key=f"{key}-retry"):
            study.submit(jobs, retry=True)
            st.rerun()
    return all(status.state == "done" for status in statuses)


def in_background(study: Study, job: Job[T], key: str) -> T | None:
    """The job's result; until there is one, starts the job unasked and shows its progress."""
    if (found := study.result(job)) is not None:
        return found
    study.submit([job])
    if study.read_only and study.status([job])[0].state == "new":
        st.info("This has not been computed, and the study is read-only.")
    return study.result(job) if job_panel(study, [job], key) else None


@st.fragment(run_every=_POLL_SECONDS)
def _follow(study: Study, jobs: Sequence[Job[Any]], key: str) -> None:
    if not study.index.is_current():
        st.rerun()
    statuses = [status for status in study.status(jobs) if status.state != "new"]
    if not any(status.active for status in statuses):
        st.rerun()
    study.resume(jobs)
    done = sum(status.state == "done" for status in statuses)
    count = f"{done} of {len(statuses)} done. " if len(statuses) > 1 else ""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(min(1.0, max(0.0, share_done(statuses))), plain(count + current_step(statuses)))
        if st.button("Cancel", key=f"{key}-cancel"):
            study.cancel(jobs)
            st.rerun()


def _is_detached(study: Study, job: Job[Any]) -> bool:
    held = study.candidates.get(job.candidate or "")
    return bool(job.candidate) and (held is None or study.trained_run(job) not in held.runs)


def _cost(study: Study, jobs: Sequence[Job[Any]]) -> str:
    seconds = study.estimate(jobs)
    count = f"{len(jobs):,} job{'s' * (len(jobs) != 1)}"
    return f"{count}, {in_words(seconds)}." if seconds is not None else f"{count}, in the background."


def _show_failures(statuses: Sequence[JobStatus]) -> None:
    failed = [status for status in statuses if status.state == "failed"]
    for error, count in Counter(status.error for status in failed).most_common(_MOST_ERRORS):
        first = next(status.label for status in failed if status.error == error)
        show_error(f"{first}{f' and {count - 1} more' if count > 1 else ''} failed. {error}")
    if cancelled := sum(status.state == "cancelled" for status in statuses):
        st.caption(f"Cancelled {cancelled:,} of {len(statuses):,}. Finished results were kept.")
