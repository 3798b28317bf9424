"""Do the scores that need no training agree with retraining, and what did each cost?"""

import streamlit as st

from evalcore.domain.wording import counted, duration
from evalcore.features.compare.figures.decision import DECISION_READING
from evalcore.scores import DEFAULT_ALPHA
from evalcore.tasks.recommend.task import RECOMMEND
from evalcore.tasks.table import metric_named
from evalcore.ui import url
from evalcore.ui.compare import tabs
from evalcore.ui.compare import view as controls
from evalcore.ui.compare.own_results import own_results_panel
from evalcore.ui.compare.retraining import retrain_panel
from evalcore.ui.compare.scoring import offer_other_task, report_button, scored
from evalcore.ui.compare.sizes import sizes_panel
from evalcore.ui.data.protocol_form import protocol_form
from evalcore.ui.display import cached, show_chart
from evalcore.ui.health.leaks import question_panel
from evalcore.ui.navigation import study_with_candidates
from evalcore.ui.text import answer, plain

st.title("Compare")
study = study_with_candidates()
view = controls.View.of(study)
task, comparison = view.task, scored(study, view)
verdict, models = comparison.verdict(task), comparison.models(task)

headline = st.container()
with st.container(horizontal=True, vertical_alignment="bottom"):
    controls.task_control(study, view)
    controls.metric_control(view)
    score_slot = st.container(width=175)
    model = None
    if models:
        fitting = [
            name for name in models if not view.use or comparison.method(task, name).use in (view.use, None)
        ]
        first = verdict.method if verdict.method in models else next(iter(fitting), None)
        model = controls.model_control("Retrained model", comparison, task, models, first)
    else:
        url.write("model", None)
    use = comparison.method(task, model).use if model else None
    with score_slot:
        scores = {name: comparison.method(task, name).title for name in comparison.scores(task)}
        usual = comparison.screening_score(task, use)
        score = url.select("Score without training", "kernel", scores, usual if usual in scores else None)
    if "alpha" in comparison.method(task, score).reads:
        controls.alpha_control(view)
    with st.popover("Options"):
        controls.use_control(study, view, comparison)
        controls.further_controls(study, view)
    report_button(comparison)

key = comparison.snapshot.key, view, model, score
agreement = (
    cached((*key, "agreement"), lambda: comparison.agreement(task, None, model, score)) if model else None
)
meaning = " ".join([metric_named(view.metric, view.task).meaning, *comparison.settings_in_force()])
if view.alpha != DEFAULT_ALPHA and task == RECOMMEND.name:
    meaning += f" The paper's score has α = {view.alpha:g}."
if agreement and agreement.measurable:
    with headline:
        answer(f"{agreement.plain_sentence()} {verdict.doubt}")
    show_chart(cached(key, lambda: comparison.plot_agreement(task, None, model, score)), "agreement")
    st.caption(plain(f"Points that rise from left to right agree. Bars are 95% intervals. {meaning}"))
    figures = agreement.figures()
    for column, (label, value, detail) in zip(st.columns(len(figures)), figures, strict=True):
        with column.container(gap=None):
            st.metric(label, value)
            st.caption(plain(detail))
    if warnings := agreement.warnings():
        st.warning(" ".join(warnings), icon=":material/warning:")
    retrain_panel(study, view.workflow, comparison, task)
else:
    rows = [row for row in comparison.table(task, score) if row.candidate in comparison.origins]
    took = duration(sum(row.seconds for row in rows))
    scoring = f"{counted(len(rows), 'candidate')} scored without training in {took}."
    retrained = f"With {agreement.n} retrained, it" if agreement else "It"
    doubt = f"{retrained} is too early to say whether retraining agrees."
    if comparison.method(task, score).exact and not model:
        doubt = "For this use the score is the thing itself, so nothing has to confirm it."
    with headline:
        answer(f"{scoring} {doubt}")
    retrain_panel(study, view.workflow, comparison, task)
    show_chart(
        cached(key, lambda: comparison.plot_decision(task, None, model if agreement else score, score)),
        "field",
    )
    st.caption(plain(f"{DECISION_READING} {meaning}"))

question_panel(study, verdict.unsure, expanded=False)

# Scores given by the user have no cases, so the tabs fall back on the verdict's method.
method = model if model and not comparison.is_given_score(model) else score
own = "Training curves" if task == RECOMMEND.name else "Confusions"
label, tab = url.tabs(["Scores", "Slices", own, "Uncertainty", "Size", "Your model", "Protocol"])
with tab:
    if label == "Scores":
        tabs.scores_tab(comparison, view, method)
    elif label == "Slices":
        tabs.slices_tab(comparison, view, method)
    elif label == "Training curves":
        tabs.curves_tab(comparison, view, method)
    elif label == "Confusions":
        tabs.confusions_tab(comparison, view, method)
    elif label == "Uncertainty":
        tabs.uncertainty_tab(comparison, comparison.verdict_by(task, method))
    elif label == "Size":
        sizes_panel(study, comparison, task)
    elif label == "Your model":
        own_results_panel(study, comparison)
    else:
        protocol_form(study, task)
offer_other_task(study)
