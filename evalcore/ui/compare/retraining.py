"""The buttons that retrain in the background, and the progress of what they started."""

from dataclasses import replace

import streamlit as st

from evalcore import Comparison, Study
from evalcore.domain.wording import counted, joined
from evalcore.features.compare.own.models import models_named
from evalcore.features.compare.workflow import MOST_SEEDS, Compare
from evalcore.models import MODELS
from evalcore.tasks.method import Method
from evalcore.ui.jobs import job_panel, start_button
from evalcore.ui.session import is_visitor
from evalcore.ui.text import explained, plain
from evalcore.verdict.verdict import Verdict


def retrain_panel(study: Study, workflow: Compare, comparison: Comparison, task: str) -> None:
    if study.read_only:
        st.caption("This study is read-only. To retrain, choose **My study** in the sidebar.")
        return
    started = comparison.snapshot.retraining()
    job_panel(started, "retraining")
    if started.active:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        buttons = st.container(horizontal=True, width="content")
        usual = comparison.confirming_model(task)
        workflow = _with_choices(workflow, study, task, usual)
    if not (own := [model for model in workflow.models if model.task == task] or list(filter(None, [usual]))):
        st.caption(
            "This use has no model to retrain. Choose one under **Models and seeds** to try it anyway."
        )
        return
    contenders = (
        f"the {counted(len(comparison.shortlist(task, use=own[0].use)), 'candidate')} that could still win"
    )
    offers = [
        ("confirm", "Confirm the shortlist", contenders, replace(workflow, models=own, shortlist=True)),
        ("retrain", "Retrain all", "every candidate", replace(workflow, models=own)),
    ]
    captions: list[str] = []
    for key, label, scope, offer in offers:
        work = offer.retraining(study, comparison)
        if buttons.button(label, key=key, type="secondary" if captions else "primary", disabled=work.done):
            offer.retrain(study, comparison)
            st.rerun()
        cost = "done" if work.done else ", ".join(filter(None, [work.time_left(), "in the background"]))
        models = joined([model.title.lower() if model in MODELS else model.title for model in offer.models])
        captions.append(f"**{label}** fits the {plain(models)} on {scope}: {cost}.")
    st.caption(" ".join(captions))


def confirm_button(study: Study, workflow: Compare, comparison: Comparison, verdict: Verdict) -> None:
    """Offer the retraining that ends a provisional verdict, also while another step comes first."""
    if verdict.provisional and verdict.fair and (model := comparison.confirming_model(verdict.task)):
        work = replace(workflow, models=[model], shortlist=True).retraining(study, comparison)
        explanation = f"Retrains the {model.title.lower()} on the candidates that could still win."
        start_button(work, "Confirm the shortlist", "confirm", help=explanation)


def _with_choices(workflow: Compare, study: Study, task: str, usual: Method | None) -> Compare:
    """The model that the use calls for, as on the Overview, unless the user picks others."""
    offered = MODELS.of(task)
    with st.popover("Models and seeds"):
        names = st.pills(
            "Models",
            [model.name for model in offered],
            selection_mode="multi",
            default=[usual.name] if usual else [],
            format_func=lambda name: MODELS.named(name).title,
            key=f"models-{task}-{usual and usual.name}",
            help="\n\n".join(f"**{model.title}.** {model.summary}" for model in offered),
        )
        models = [*map(MODELS.named, names), *_own_model(task)]
        explanation = "Train each seeded model this many times on each run, to measure its noise."
        seeds = st.number_input("Seeds", 1, MOST_SEEDS, key="seeds", help=explanation)
        most = max(len(candidate.runs) for candidate in study.candidates.values())
        runs = st.number_input(
            "Runs of each candidate, at most", 1, most, None, key="runs", placeholder="All"
        )
    return replace(workflow, models=models, seeds=seeds, runs=runs)


def _own_model(task: str) -> list[Method]:
    """Naming a model runs its code on the server, so neither a visitor nor a link can."""
    if not is_visitor():
        path = st.text_input("Your own model", key="own-model", placeholder="package.module:name")
        with explained():
            return [model for model in models_named(path) if model.task == task]
    return []
