"""The buttons that retrain in the background, and the progress of what they started."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from evalcore.api.comparison import Comparison
from evalcore.compare.findings import MODELS, task_of
from evalcore.compare.verdict import Verdict
from evalcore.compare.words import counted, joined
from evalcore.study import Job, Study
from evalcore.study.estimate import in_words
from evalcore.study.gather import Gathering
from evalcore.study.plan import MOST_SEEDS
from evalcore.ui.jobs import job_panel, start_button

_FIRST_MODELS = ("lr", "svm", "dense")
_MODELS_HELP = (
    "**lr** is logistic regression and **svm** an SVM on inner products. **dense**, **gru** and **attention** are "
    "two-tower recommenders that differ in how they sum up the history. **wide-deep** adds popularity, price "
    "and rating."
)


def retrain_panel(study: Study, comparison: Comparison, gathering: Gathering, task: str, metric: str) -> None:
    if study.read_only:
        st.caption("This study is read-only. To retrain, choose **My study** in the sidebar.")
        return
    started = gathering.retrains_started()
    if not gathering.has_done(started):
        job_panel(study, started, "retraining")
    if any(gathering.statuses[job.key].active for job in started):
        return
    plan, shortlist = gathering.plan, comparison.shortlist(task, metric)
    with st.container(horizontal=True, vertical_alignment="center"):
        buttons = st.container(horizontal=True, width="content")
        models, seeds, runs = _choices(plan.tasks, max(len(ref.runs) for ref in plan.candidates.values()))
    own = [model for model in models if task_of(model) == task] or MODELS[task][:1]
    contenders = f"the {counted(len(shortlist), 'candidate')} that the kernel score cannot rule out"
    offers = [
        ("confirm", "Confirm the shortlist", own, contenders, shortlist),
        ("retrain", "Retrain all", models or own, "every candidate", None),
    ]
    captions: list[str] = []
    for key, label, chosen, scope, names in offers:
        jobs = plan.retrain_jobs(chosen, seeds, names, runs)
        done = gathering.has_done(jobs)
        if buttons.button(label, key=key, type="secondary" if captions else "primary", disabled=done):
            study.submit(jobs, retry=True)
            st.rerun()
        captions.append(
            f"**{label}** fits {joined(chosen)} on {scope}: {'done' if done else _cost(study, jobs)}."
        )
    st.caption(" ".join(captions))


def confirm_button(study: Study, comparison: Comparison, gathering: Gathering, verdict: Verdict) -> None:
    """The one step from a provisional verdict to a firm one."""
    if verdict.provisional:
        jobs = gathering.plan.retrain_jobs(MODELS[verdict.task][:1], names=comparison.shortlist(verdict.task))
        explanation = f"Retrains {MODELS[verdict.task][0]} on the candidates that could still win."
        start_button(study, jobs, "Confirm the shortlist", "confirm", help=explanation)


def _choices(tasks: Sequence[str], most_runs: int) -> tuple[list[str], int, int | None]:
    offered = [model for task in ("classify", "recommend") if task in tasks for model in MODELS[task]]
    with st.popover("Models and seeds"):
        first = [model for model in _FIRST_MODELS if model in offered]
        models = st.pills(
            "Models", offered, selection_mode="multi", default=first, key="models", help=_MODELS_HELP
        )
        seeds = st.number_input(
            "Seeds",
            1,
            MOST_SEEDS,
            key="seeds",
            help="Train each tower this many times on each run, to measure its noise.",
        )
        runs = st.number_input(
            "Runs of each candidate, at most", 1, most_runs, None, key="runs", placeholder="All"
        )
    return models, seeds, runs


def _cost(study: Study, jobs: Sequence[Job[Any]]) -> str:
    seconds = study.estimate(jobs)
    return "in the background" if seconds is None else f"{in_words(seconds)}, in the background"
