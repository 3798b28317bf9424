"""The buttons that retrain in the background, and the progress of what they started."""

from dataclasses import replace

import streamlit as st

from evalcore import Comparison, Study
from evalcore.domain.wording import counted, joined, percent
from evalcore.features.compare.background import Confirmation, latest_confirmation, start_confirmation
from evalcore.features.compare.own.models import models_named
from evalcore.features.compare.workflow import MOST_SEEDS, Compare
from evalcore.models import MODELS
from evalcore.study.workflow import Work, revision
from evalcore.tasks.method import Method
from evalcore.ui.jobs import job_panel, show_failures
from evalcore.ui.session import is_visitor
from evalcore.ui.text import explained, plain, show_error
from evalcore.verdict.verdict import Verdict

_CONFIRM = "Confirm the pick"


def retrain_panel(study: Study, workflow: Compare, comparison: Comparison, task: str) -> None:
    if study.read_only or _is_busy(study, comparison, retry=True):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        buttons = st.container(horizontal=True, width="content")
        usual = comparison.confirming_model(task)
        workflow = _with_choices(workflow, task, usual)
    if not (own := [model for model in workflow.models if model.task == task] or list(filter(None, [usual]))):
        st.caption(
            "This use is measured directly, so there is nothing to confirm. "
            "Choose a model under **Models and seeds** to try one anyway."
        )
        return
    workflow = replace(workflow, models=own)
    everyone, best_first = workflow.retraining(study, comparison), _to_confirm(study, workflow, comparison)
    with buttons:
        _confirm(workflow, best_first)
        if st.button("Retrain all", key="retrain", disabled=everyone.done):
            workflow.retrain(study, comparison)
            st.rerun()
    st.caption(
        f"**{_CONFIRM}** {_best_first(workflow)}: {_cost(best_first)}. "
        f"**Retrain all** fits every candidate: {_cost(everyone)}."
    )


def confirm_button(study: Study, workflow: Compare, comparison: Comparison, verdict: Verdict) -> None:
    """Offer the fits that the conclusion waits for, also while another step comes first."""
    if study.read_only or _is_busy(study, comparison):
        return
    if verdict.conclusion.to_confirm and (
        model := comparison.confirming_model(verdict.task, verdict.judge.use)
    ):
        workflow = replace(workflow, models=[model])
        if not (work := _to_confirm(study, workflow, comparison)).done:
            with st.container(horizontal=True, vertical_alignment="center"):
                _confirm(workflow, work)
                st.caption(f"It {_best_first(workflow)}: {_cost(work)}.")


def _confirm(workflow: Compare, work: Work) -> None:
    if st.button(_CONFIRM, key="confirm", type="primary", disabled=work.done):
        start_confirmation(work.study, workflow)
        st.rerun()


def _to_confirm(study: Study, workflow: Compare, comparison: Comparison) -> Work:
    return Work(study, [job for work in workflow.confirming(comparison) for job in work.unfinished])


def _best_first(workflow: Compare) -> str:
    models = joined([model.phrase for model in workflow.models])
    return (
        f"fits {plain(models)}, best first, while that could improve the pick by {percent(workflow.margin)}"
    )


def _cost(work: Work) -> str:
    if work.done:
        return "done"
    return f"{counted(len(work.unfinished), 'fit')} to go, {work.time_left() or 'in the background'}"


def _is_busy(study: Study, comparison: Comparison, *, retry: bool = False) -> bool:
    """Show the progress of any retraining, or why it stopped."""
    if (latest := latest_confirmation(study)) and latest.is_alive():
        _follow(latest, revision(study))
        return True
    if latest and latest.error:
        show_error(latest.error)
    if (started := comparison.snapshot.retraining()).active or retry:
        job_panel(started, "retraining")
    else:
        show_failures(started)
    return started.active


@st.fragment(run_every=1.0)
def _follow(confirmation: Confirmation, seen: tuple[object, ...]) -> None:
    """Rerun the page whenever a job changes its state, so that the verdict takes in each fit."""
    if not confirmation.is_alive() or confirmation.study.deleted or revision(confirmation.study) != seen:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(min(1.0, confirmation.share), plain(f"Confirming. {confirmation.step}"))
        if st.button("Cancel", key="confirm-cancel"):
            confirmation.cancel()
            st.rerun()


def _with_choices(workflow: Compare, task: str, usual: Method | None) -> Compare:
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
    return replace(workflow, models=models, seeds=seeds)


def _own_model(task: str) -> list[Method]:
    """Naming a model runs its code on the server, so neither a visitor nor a link can."""
    if not is_visitor():
        path = st.text_input("Your own model", key="own-model", placeholder="package.module:name")
        with explained():
            return [model for model in models_named(path) if model.task == task]
    return []
