"""The health findings of a study's runs."""

from dataclasses import replace

import streamlit as st

from evalcore import Study
from evalcore.features.health.checkup import Checkup, HealthCheck
from evalcore.features.health.figures import CHECK_NAMES, check_figure, checks_figure
from evalcore.features.health.result import run_sections
from evalcore.study.workflow import revision
from evalcore.ui import url
from evalcore.ui.display import cached, show_chart
from evalcore.ui.health.leaks import leak_panel, question_panel
from evalcore.ui.jobs import job_panel
from evalcore.ui.sections import show_sections
from evalcore.ui.text import literal

_EARLIER_NAMES = {"Norms": "norms", "Effective rank": "effective_rank"}
_CHECK = HealthCheck()


def checked_up(study: Study) -> Checkup | None:
    """Start the checks that are missing. Until all are done, show their progress and return None."""
    if checkup := cached(("checkup", revision(study)), lambda: _CHECK.result(study)):
        return checkup
    with st.spinner("Checking the vectors"):
        work = _CHECK.start(study)
    return _CHECK.result(study) if job_panel(work, "health") else None


def show_checks(study: Study, checkup: Checkup) -> None:
    figure = cached(
        ("checks", checkup.worst),
        lambda: checks_figure(checkup.by_check("levels"), checkup.by_check("titles")),
    )
    show_chart(figure, "checks", "wide")
    st.caption(
        "A candidate is one way of turning items into vectors, and each column is a check on its worst run. "
        "A note is a trait that sound vectors often have."
    )


def health_tab(study: Study, checkup: Checkup) -> None:
    leak_panel(study, repr(checkup.worst))
    question = st.container()
    with st.container(horizontal=True):
        names = list(study.candidates)
        name = url.select("Candidate", "candidate", names, checkup.most_worrying, resets=("run",), width=280)
        runs, run = study.candidates[name].runs, 1
        if len(runs) > 1:
            numbers = [str(number + 1) for number in range(len(runs))]
            run = int(url.select("Run", "run", numbers, str(checkup.worst[name]["run"]), width=110))
        else:
            url.write("run", None)
    with question:
        question_panel(study, checkup.unsure, bool(checkup.unsure), also=name)
    if file_name := runs[run - 1].file_name:
        st.caption(f"From {literal(file_name)}.")
    health = cached(("health", revision(study), name, run), lambda: _CHECK.of_run(study, name, run))
    findings, *details = run_sections(health)
    words, pictures = st.columns(2, gap="large")
    with words:
        show_sections([replace(findings, figure=None), *details])
    if checks := {check: CHECK_NAMES[check] for check in health.plotted_checks}:
        with pictures:
            check = url.select("Plot", "check", checks, aliases=_EARLIER_NAMES)
            show_chart(
                cached(("check", name, run, check), lambda: check_figure(health, check)), "check-figure"
            )
