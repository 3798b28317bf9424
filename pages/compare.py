"""Do the scores that need no training agree with retraining, and what did each cost?"""

from dataclasses import replace

import streamlit as st

from evalcore.features.compare.sections import Focus, agreement_section, doubt_sections
from evalcore.tasks.table import TASKS
from evalcore.tasks.task import Extra
from evalcore.ui import url
from evalcore.ui.compare import tabs
from evalcore.ui.compare import view as controls
from evalcore.ui.compare.own_results import own_results_panel
from evalcore.ui.compare.retraining import retrain_panel
from evalcore.ui.compare.scoring import scored
from evalcore.ui.data.protocol_form import protocol_form
from evalcore.ui.health.leaks import question_panel
from evalcore.ui.navigation import study_with_candidates
from evalcore.ui.report import report_button
from evalcore.ui.sections import kept_sections, show_section
from evalcore.ui.text import answer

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
    with st.popover("Options", key="options"):
        controls.use_control(study, view, comparison)
        controls.further_controls(study, view)
    focus = Focus(task, model, score)
    report_button(comparison, focus)

key = comparison.snapshot.key, view, focus
(section,) = kept_sections(key, lambda: [agreement_section(comparison, focus)])
with headline:
    answer(section.answer)
# Retraining is the next step until there is an agreement to show.
above, chart, below = st.container(), st.container(), st.container()
with chart:
    show_section(replace(section, answer=""), "agreement" if section.facts else "field")
with below if section.facts else above:
    retrain_panel(study, view.workflow, comparison, task)

question_panel(study, verdict.unsure, expanded=False)

# Scores given by the user have no cases, so the tabs fall back on the verdict's method.
method = model if model and not comparison.is_given_score(model) else score
own = [extra.value for extra in (Extra.CURVES, Extra.CONFUSIONS) if extra in TASKS[task].extras]
label, tab = url.tabs(["Scores", "Slices", *own, "Uncertainty", "Size", "Your model", "Protocol"])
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
        show_section(kept_sections((*key, label), lambda: doubt_sections(comparison, focus, method))[0])
    elif label == "Size":
        tabs.sizes_tab(study, comparison, task)
    elif label == "Your model":
        own_results_panel(study, comparison)
    else:
        protocol_form(study, task)
