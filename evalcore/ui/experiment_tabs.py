"""The paper's two classifying experiments, as tabs of the Experiments page."""

import streamlit as st

from evalcore import Study
from evalcore.domain import InputError
from evalcore.metrics.table import metric_named
from evalcore.ui.display import show_chart, show_table
from evalcore.ui.jobs import start_button
from evalcore.ui.navigation import stop_at
from evalcore.ui.text import answer, plain
from evalcore.workflows.experiments import four_models
from evalcore.workflows.experiments.findings import FEWEST_RUNS, MOST_RUNS
from evalcore.workflows.experiments.result import Experiment
from evalcore.workflows.experiments.structure import METRICS, RUNS, Structure

_HEADS = (
    "A **head** is the classifier that reads the vectors. The **inner-product** head is an SVM that holds a weight "
    "for each training item, so it reads only inner products between items. The **linear** head (logistic "
    "regression) and the small **MLP** hold weights for coordinates."
)
_USES = (
    "Each point is one run. **Refitted**: the head is fitted on the run that it reads. **Kept**: it was fitted on "
    "another run. **Aligned**: the new run is first turned onto that one. The dashed line is the majority class."
)
_FAMILY_HELP = {
    "CL": "Contrastive learning. The paper's is word2vec on titles.",
    "BERT": "A frozen text encoder. The paper's is ALBERT.",
}
_TRAIN_LABELS = {"CL": "Train word2vec for CL", "BERT": "Encode the titles with ALBERT"}


def structure_tab(study: Study) -> None:
    try:
        Structure().jobs(study)
    except InputError as error:
        stop_at(plain(error))
    headline = st.container()
    with st.container(horizontal=True):
        metric = st.selectbox(
            "Metric",
            METRICS,
            format_func=lambda name: metric_named(name).title,
            key="metric",
            bind="query-params",
            help=" ".join(metric_named(name).meaning for name in METRICS),
            width=150,
        )
        runs = st.number_input(
            "Runs", FEWEST_RUNS, MOST_RUNS, RUNS, key="structure-runs", bind="query-params", width=150
        )
    workflow = Structure(runs, metric)
    if (result := workflow.result(study)) is None:
        with headline:
            answer(
                "Is a head steadier if it reads vectors the way they were trained, as the paper has it? Test it here."
            )
        st.markdown(
            f"{_HEADS} The test pre-trains {runs} runs in each of four ways, and reads every run with all three."
        )
        start_button(workflow.on(study), "Run the test", "structure")
        return
    with headline:
        answer(result.sentence)
    show_chart(result.plot(), "spreads")
    st.caption(f"{_HEADS} {_USES}")
    show_table(result.tables["findings"], "structure-findings")
    with st.expander("All scores"):
        show_table(result.tables["scores"], "structure-scores")
    show_notes(result)


def four_models_tab(study: Study) -> None:
    try:
        four_models.require_labels(study)
    except InputError as error:
        stop_at(plain(error))
    headline, names, trained = st.container(), list(study.candidates), four_models.family_candidates(study)
    with st.container(horizontal=True):
        picked = {
            family: st.selectbox(
                f"{family} vectors",
                names,
                None,
                key=family.lower(),
                bind="query-params",
                help=f"{explanation} Pick any candidate to stand for it.",
                placeholder=trained.get(family, "None yet"),
                width=280,
            )
            for family, explanation in _FAMILY_HELP.items()
        }
    chosen = {family: name for family in picked if (name := picked[family] or trained.get(family))}
    workflow = four_models.FourModels(chosen)
    result = workflow.result(study)
    with headline:
        answer(
            result.sentence
            if result
            else "The paper reads contrastive (CL) and BERT vectors of titles by logistic regression (LR) and by "
            "inner product (IP). Which is best here is not known yet."
        )
    if result:
        show_chart(result.plot(), "four-models")
        show_table(result.tables["models"], "four-models")
        show_notes(result)
    elif chosen:
        start_button(workflow.on(study), "Fit LR and IP", "fit")
    for family, label in _TRAIN_LABELS.items():
        if family not in chosen:
            if not (study.catalogue and study.catalogue.has("title")):
                stop_at(
                    f"{family} vectors are made from titles. Add a catalogue that has them, or pick a candidate above."
                )
            start_button(four_models.FAMILIES[family].on(study), label, f"train-{family}", type="secondary")


def show_notes(result: Experiment) -> None:
    st.caption("\n".join(f"- {plain(note)}" for note in result.notes))
