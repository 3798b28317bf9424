"""The paper's two classifying experiments, as tabs of the Experiments page."""

from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from evalcore import Study
from evalcore.domain import InputError
from evalcore.features.experiments import four_models
from evalcore.features.experiments.result import Experiment
from evalcore.features.experiments.structure import METRICS, RUNS, Structure
from evalcore.features.experiments.structure_findings import FEWEST_RUNS, MOST_RUNS
from evalcore.metrics.table import F1_METRICS
from evalcore.ui import url
from evalcore.ui.data.protocol_form import say_cutoff
from evalcore.ui.jobs import start_button
from evalcore.ui.sections import kept_sections, show_sections
from evalcore.ui.text import answer

_METRIC_WORDS = {"macro_f1": "Each label alike (macro-F1)", "micro_f1": "Each item alike (micro-F1)"}
_NAMES = (
    "**CL** vectors are learned from your titles, and **BERT** vectors come from a ready-made language model. "
    "**LR** (logistic regression) reads their coordinates, and **IP** compares items by inner product. "
    "The score runs from 0 to 1: macro-F1 counts each label alike, and micro-F1 each item. "
    "Any candidate can stand for either."
)
_FAMILIES = {"CL": "Learned from your titles (CL)", "BERT": "From a language model (BERT)"}
_TRAIN_LABELS = {"CL": "Train word2vec for CL", "BERT": "Encode the titles with ALBERT"}


def structure_tab(study: Study) -> None:
    Structure().jobs(study)  # It refuses a study that lacks the data, before any control is drawn.
    headline = st.container()
    with st.container(horizontal=True):
        metric = url.select(
            "The score counts",
            "metric",
            _METRIC_WORDS,
            aliases={F1_METRICS.named(name).title: name for name in METRICS},
            help=" ".join(F1_METRICS.named(name).meaning for name in METRICS),
            width=250,
        )
        runs = st.number_input(
            "Trainings", FEWEST_RUNS, MOST_RUNS, RUNS, key="structure-runs", bind="query-params", width=150
        )
    say_cutoff(study)
    workflow = Structure(runs, metric)
    if (result := workflow.result(study)) is None:
        with headline:
            answer("When the vectors are trained again, which kind of classifier keeps working?")
        st.markdown(
            f"The test trains vectors {runs} times in each of four ways, and labels your items from them with "
            "three classifiers: one that compares items with each other, and two that read coordinates."
        )
        start_button(workflow.on(study), "Run the test", "structure")
        return
    show_experiment(result, headline)


def four_models_tab(study: Study) -> None:
    four_models.require_labels(study)
    headline, trained = st.container(), four_models.family_candidates(study)
    st.caption(_NAMES)
    options, chosen = {name: name for name in study.candidates}, {}
    with st.container(horizontal=True):
        for family, label in _FAMILIES.items():
            key = family.lower()
            name = url.chosen(key, options, trained.get(family))
            url.control(st.selectbox, label, key, options, name, placeholder="None yet", width=280)
            if name:
                chosen[family] = name
    workflow = four_models.FourModels(chosen)
    result = workflow.result(study)
    if result:
        show_experiment(result, headline)
    else:
        with headline:
            answer("Which vectors of the titles label your items best? Test it here.")
    if chosen and not result:
        start_button(workflow.on(study), "Fit both classifiers", "fit")
    for family, label in _TRAIN_LABELS.items():
        if family not in chosen:
            if not (study.catalogue and study.catalogue.has("title")):
                raise InputError(f"{family} vectors need a catalogue with titles, or pick a candidate above.")
            start_button(four_models.FAMILIES[family].on(study), label, f"train-{family}", type="secondary")


def show_experiment(result: Experiment, headline: DeltaGenerator) -> None:
    """Put the answer in ``headline``, above the controls, and the rest here."""
    first, *details = kept_sections((result.sentence, result.rows, result.notes), result.sections)
    with headline:
        answer(first.answer)
    show_sections([replace(first, answer=""), *details])
