"""The health findings of a study's runs."""

import streamlit as st

from evalcore import Study
from evalcore.features.health.checks import Finding, Health
from evalcore.features.health.checkup import Checkup
from evalcore.features.health.figures import CHECK_NAMES, check_figure, checks_figure, plotted_checks
from evalcore.features.health.workflow import HealthCheck
from evalcore.ui import url
from evalcore.ui.display import cached, show_chart, show_table
from evalcore.ui.health.leaks import leak_panel, question_panel
from evalcore.ui.jobs import job_panel
from evalcore.ui.narrow import show_wide_chart
from evalcore.ui.text import literal, plain, without_flags

_BADGES = {
    "ok": ":green-badge[ok]",
    "note": ":blue-badge[note]",
    "warning": ":orange-badge[warning]",
    "serious": ":red-badge[serious]",
}
_EARLIER_NAMES = {"Norms": "norms", "Effective rank": "effective_rank"}
_CHECK = HealthCheck()


def checked_up(study: Study) -> Checkup | None:
    """Starts the checks that are missing. None, with their progress on show, until all are done."""
    if (checkup := _CHECK.result(study)) is not None:
        return checkup
    with st.spinner("Checking the vectors"):
        work = _CHECK.start(study)
    return _CHECK.result(study) if job_panel(work, "health") else None


def show_checks(study: Study, checkup: Checkup) -> None:
    figure = cached(
        ("checks", checkup.worst),
        lambda: checks_figure(checkup.by_check("levels"), checkup.by_check("titles")),
    )
    show_wide_chart(figure, "checks")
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
    health = _CHECK.of_run(study, name, run)
    words, pictures = st.columns(2, gap="large")
    with words:
        st.markdown("\n\n".join(_described(finding) for finding in health.findings if finding.level != "ok"))
        if passed := [finding for finding in health.findings if finding.level == "ok"]:
            with st.expander(
                f"{len(passed)} checks found nothing", expanded=len(passed) == len(health.findings)
            ):
                st.markdown("\n\n".join(map(_described, passed)))
    with pictures:
        _plot(health, f"{name} {run}")
    if len(health.neighbours):
        with st.expander("Do similar items look related?"):
            st.caption("A few random items, and their nearest by cosine.")
            columns = {
                "item title": st.column_config.TextColumn(width="medium"),
                "cosine": st.column_config.NumberColumn(format="%.2f"),
            }
            show_table(health.neighbours, "neighbours", height=250, column_config=columns)


def _plot(health: Health, run_key: str) -> None:
    if checks := plotted_checks(health):
        check = url.select(
            "Plot", "check", {each: CHECK_NAMES[each] for each in checks}, aliases=_EARLIER_NAMES
        )
        show_chart(cached(("check", run_key, check), lambda: check_figure(health, check)), "check-figure")


def _described(finding: Finding) -> str:
    remedy = f"  \n*What to do:* {plain(without_flags(finding.remedy))}" if finding.remedy else ""
    return f"{_BADGES[finding.level]} **{plain(finding.title)}.** {plain(finding.explanation)}{remedy}"
