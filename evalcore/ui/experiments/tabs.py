"""The paper's two classifying experiments, as tabs of the Experiments page."""

import pandas as pd
import streamlit as st

from evalcore import Study
from evalcore.domain import InputError
from evalcore.domain.wording import without_flags
from evalcore.features.experiments import four_models
from evalcore.features.experiments.figures import kept_heads_figure
from evalcore.features.experiments.findings import CONTRASTIVE, FEWEST_RUNS, MOST_RUNS
from evalcore.features.experiments.result import Experiment
from evalcore.features.experiments.structure import METRICS, RUNS, Structure, tally
from evalcore.metrics.table import F1_METRICS
from evalcore.present.spreadsheet import csv_bytes
from evalcore.tasks.table import baseline_title
from evalcore.ui import url
from evalcore.ui.data.protocol_form import say_cutoff
from evalcore.ui.display import cached, show_chart, show_table
from evalcore.ui.jobs import start_button
from evalcore.ui.narrow import show_wide_chart
from evalcore.ui.navigation import stop_at
from evalcore.ui.text import answer, plain

_HEADS = (
    "A **head** is the classifier that reads the vectors. The **inner-product** head is an SVM that holds a weight "
    "for each training item, so it reads only inner products between items. The **linear** head (logistic "
    "regression) and the small **MLP** hold weights for coordinates."
)
_USES = (
    "Each point is one run. **Refitted**: the head is fitted on the run that it reads. **Kept**: it was fitted on "
    "another run. **Aligned**: the new run is first turned onto that one. The dashed line is the majority class."
)
_QUESTIONS = (
    "Refitted on every run, is the classifier that compares items steadier?",
    "On retrained vectors, does it lose less?",
    "Once those are aligned to the old ones, does it still lose less?",
    "For vectors learned under one classifier, is that classifier steadier?",
    "Does that classifier score higher?",
    "If it reads coordinates, does it lose less on retrained vectors?",
)
"""The findings' questions in plain words, in their order. The paper would answer each with yes."""
_ANSWERS = {"supports": "Yes", "contradicts": "No, the reverse", "cannot tell": "Cannot tell"}
_METRIC_WORDS = {"macro_f1": "Each label alike (macro-F1)", "micro_f1": "Each item alike (micro-F1)"}
_NAMES = (
    "**CL** vectors are learned from your titles, and **BERT** vectors come from a ready-made language model. "
    "**LR** (logistic regression) reads their coordinates, and **IP** compares items by inner product. "
    "The score runs from 0 to 1: macro-F1 counts each label alike, and micro-F1 each item."
)
_FAMILY_LABELS = {"CL": "Learned from your titles (CL)", "BERT": "From a language model (BERT)"}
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
            answer(
                "When the vectors are trained again, which kind of classifier keeps working? Test it here."
            )
        st.markdown(
            f"The test trains vectors {runs} times in each of four ways, and labels your items from them with "
            "three classifiers: one that compares items with each other, and two that read coordinates."
        )
        start_button(workflow.on(study), "Run the test", "structure")
        return
    with headline:
        answer(result.sentence)
    _show_structure(result, metric, (study.digest, runs, metric))


def _show_structure(result: Experiment, metric: str, view: tuple[object, ...]) -> None:
    found = result.to_json()
    cells = [cell for cell in found["results"] if cell["pretraining"] == CONTRASTIVE]
    baseline, title = found["majority"]["value"], F1_METRICS.named(metric).title
    show_chart(cached(("kept heads", *view), lambda: kept_heads_figure(cells, baseline, title)), "kept-heads")
    st.caption(
        "Each classifier labels items from their vectors; 1 would be perfect. Whiskers are 95% intervals, "
        "and the dashed line is always guessing the commonest label."
    )
    st.markdown(f"The paper would answer yes to each question below. {tally(found['findings'])}")
    answers = [_ANSWERS[row["paper"]] for row in found["findings"]]
    st.table(pd.DataFrame({"here": answers}, pd.Index(_QUESTIONS, name="question")))
    details = st.expander("Every run, score and interval", key="structure-details", on_change="rerun")
    if details.open:
        with details:
            show_wide_chart(cached(("spreads", *view), result.plot), "spreads")
            st.caption(f"{_HEADS} {_USES}")
            show_figures(result.tables["findings"], pd.DataFrame(found["findings"]), "structure-findings")
            show_table(result.tables["scores"], "structure-scores")
            show_notes(result)


def four_models_tab(study: Study) -> None:
    try:
        four_models.require_labels(study)
    except InputError as error:
        stop_at(plain(error))
    headline, names, trained = st.container(), list(study.candidates), four_models.family_candidates(study)
    st.caption(_NAMES)
    chosen = {}
    with st.container(horizontal=True):
        for family, explanation in _FAMILY_HELP.items():
            options = {name: name for name in names}
            name = url.chosen(family.lower(), options, trained.get(family))
            hint = f"{explanation} Pick any candidate to stand for it."
            url.control(
                st.selectbox,
                _FAMILY_LABELS[family],
                family.lower(),
                options,
                name,
                help=hint,
                placeholder="None yet",
                width=280,
            )
            if name:
                chosen[family] = name
    workflow = four_models.FourModels(chosen)
    result = workflow.result(study)
    with headline:
        answer(
            result.sentence if result else "Which vectors of the titles label your items best? Test it here."
        )
    if result:
        show_chart(result.plot(), "four-models")
        table = result.tables["models"]
        named = table.assign(model=[baseline_title(name) or name for name in table["model"]])
        show_figures(named, result.to_frame(), "four-models")
        show_notes(result)
    elif chosen:
        start_button(workflow.on(study), "Fit both classifiers", "fit")
    for family, label in _TRAIN_LABELS.items():
        if family not in chosen:
            if not (study.catalogue and study.catalogue.has("title")):
                stop_at(
                    f"{family} vectors are made from titles. Add a catalogue that has them, or pick a candidate above."
                )
            start_button(four_models.FAMILIES[family].on(study), label, f"train-{family}", type="secondary")


def show_figures(table: pd.DataFrame, numbers: pd.DataFrame, name: str) -> None:
    """A table whose cells spell out intervals. A spreadsheet needs plain numbers, so those are what downloads."""
    st.dataframe(table, hide_index=True)
    st.download_button(
        "Download CSV",
        lambda: csv_bytes(numbers),
        f"{name}.csv",
        "text/csv",
        key=f"csv-{name}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


def show_notes(result: Experiment) -> None:
    st.caption("\n".join(f"- {plain(without_flags(note))}" for note in result.notes))
