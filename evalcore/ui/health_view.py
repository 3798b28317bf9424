"""The health findings of a study's runs."""

import streamlit as st
from plotly.graph_objects import Figure

from evalcore.figures.health import CHECK_NAMES, check_figure, checks_figure, plotted_checks
from evalcore.health import Finding, Health
from evalcore.jobs import Study
from evalcore.ui.display import show_chart, show_table
from evalcore.ui.jobs import job_panel
from evalcore.ui.text import literal, plain
from evalcore.workflows.health.checkup import Checkup, HealthJobs
from evalcore.workflows.health.jobs import health_jobs

_BADGES = {
    "ok": ":green-badge[ok]",
    "note": ":blue-badge[note]",
    "warning": ":orange-badge[warning]",
    "serious": ":red-badge[serious]",
}
# Up to this much work is over before a worker process would have started.
_INLINE_SECONDS = 2.0


def checked_up(study: Study) -> Checkup | None:
    """Starts the checks that are missing. None, with their progress on show, until all are done."""
    by_candidate = _jobs(study, study.digest)
    jobs = [job for runs in by_candidate.values() for job in runs]
    if new := [job for job, status in zip(jobs, study.status(jobs), strict=True) if status.state == "new"]:
        with st.spinner("Checking the vectors"):
            (study.run if (study.estimate(new) or 0) < _INLINE_SECONDS else study.submit)(new)
    return Checkup.of(study, by_candidate) if jobs and job_panel(study, jobs, "health") else None


def show_checks(study: Study, checkup: Checkup) -> None:
    show_chart(_checks_figure(checkup, study.digest), "checks")
    st.caption(
        "Each candidate's worst run. A note is a trait that sound vectors often have; the findings are below."
    )


def health_tab(study: Study, checkup: Checkup) -> None:
    names = list(study.candidates)
    with st.container(horizontal=True):
        name = st.selectbox(
            "Candidate",
            names,
            names.index(checkup.most_worrying),
            key="candidate",
            bind="query-params",
            width=280,
        )
        jobs = _jobs(study, study.digest)[name]
        run = checkup.worst[name]["run"]
        if len(jobs) > 1:
            run = st.selectbox(
                "Run", range(1, len(jobs) + 1), run - 1, key="run", bind="query-params", width=110
            )
    if file_name := study.candidates[name].runs[run - 1].file_name:
        st.caption(f"From {literal(file_name)}.")
    health = study.compute(jobs[run - 1])
    words, pictures = st.columns(2, gap="large")
    with words:
        st.markdown("\n\n".join(_described(finding) for finding in health.findings if finding.level != "ok"))
        if passed := [finding for finding in health.findings if finding.level == "ok"]:
            with st.expander(
                f"{len(passed)} checks found nothing", expanded=len(passed) == len(health.findings)
            ):
                st.markdown("\n\n".join(map(_described, passed)))
    with pictures:
        _plot(health, jobs[run - 1].key)
    if len(health.neighbours):
        st.markdown(
            "**Sample neighbours.** A few random items and their nearest by cosine: do they look related?"
        )
        show_table(
            health.neighbours,
            "neighbours",
            height=250,
            column_config={
                "item title": st.column_config.TextColumn(width="medium"),
                "cosine": st.column_config.NumberColumn(format="%.2f"),
            },
        )


def _plot(health: Health, job_key: str) -> None:
    if checks := plotted_checks(health):
        check = st.selectbox(
            "Plot", checks, format_func=CHECK_NAMES.__getitem__, key="check", bind="query-params"
        )
        show_chart(_check_figure(health, job_key, check), "check-figure")


def _described(finding: Finding) -> str:
    remedy = f"  \n*What to do:* {plain(finding.remedy)}" if finding.remedy else ""
    return f"{_BADGES[finding.level]} **{plain(finding.title)}.** {plain(finding.explanation)}{remedy}"


@st.cache_resource(show_spinner=False, max_entries=16)
def _jobs(_study: Study, digest: str) -> HealthJobs:
    return health_jobs(_study)


@st.cache_resource(show_spinner=False, max_entries=16)
def _checks_figure(_checkup: Checkup, digest: str) -> Figure:
    return checks_figure(_checkup.by_check("levels"), _checkup.by_check("titles"))


@st.cache_resource(show_spinner=False, max_entries=64)
def _check_figure(_health: Health, job_key: str, check: str) -> Figure:
    return check_figure(_health, check)
