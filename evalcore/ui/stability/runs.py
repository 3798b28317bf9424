"""The Stability page's controls and tabs for one candidate's runs."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from evalcore import Study
from evalcore.domain import Embeddings
from evalcore.domain.embeddings import SECOND_TABLES
from evalcore.domain.file_names import file_name
from evalcore.features.stability.choices import featured_candidate, reads_log, swap_models, working_candidate
from evalcore.features.stability.drift.swap import Swap
from evalcore.features.stability.runs import MATRICES, RunStability, swap_section
from evalcore.features.stability.workflow import SwapTests
from evalcore.features.train.workflow import Train
from evalcore.study.export import embeddings_parquet
from evalcore.ui import url
from evalcore.ui.data.protocol_form import say_cutoff
from evalcore.ui.display import cached, download_button
from evalcore.ui.jobs import start_button
from evalcore.ui.navigation import next_step
from evalcore.ui.sections import kept_sections, show_section
from evalcore.ui.stability.item_picker import pick_items, show_with_items
from evalcore.ui.text import literal


def choose_candidate(study: Study) -> str:
    names = [name for name, candidate in study.candidates.items() if len(candidate.runs) > 1]
    featured = featured_candidate(study) or names[0]
    # Runs that were trained from this page are what the user came to see.
    if st.session_state.get("featured", featured) != featured:
        url.write("candidate", None)
    st.session_state["featured"] = featured
    return url.select("Candidate", "candidate", names, featured, help="Those with two runs or more.")


def offer_ten_runs(study: Study) -> None:
    st.write(
        "Vectors of two numbers can be drawn with nothing hidden. Train ten such runs of Item2vec to see it."
    )
    training = Train("item2vec", {"dim": 2, "window": 3, "negatives": 3}, runs=10)
    start_button(training.on(study), "Train ten 2-D runs", "ten-runs")


def choose_swap(study: Study, key: str, old: str, new: str | None = None) -> Swap | None:
    """Return the chosen model's swap test, or draw its button or progress. A short test starts unasked."""
    models = {model.name: model for model in swap_models(study)}
    titles = {name: model.title for name, model in models.items()}
    meanings = "  \n".join(f"**{each.title}**, to {each.task}. {each.summary}" for each in models.values())
    name = url.select("Model", key, titles, help=meanings, width=260)
    if reads_log(models[name]):
        say_cutoff(study)
    test = SwapTests(old, new, [models[name]])
    if not test.result(study):
        work = test.on(study).start() if test.starts_unasked(study) else test.on(study)
        start_button(work, "Run the swap test", f"{key}-swap")
    return next(iter(test.result(study)), None)


def offer_vectors(label: str, name: str, make: Callable[[], Embeddings], *runs: Embeddings) -> None:
    """Offer what is made of these runs, with the second tables that all of them have."""
    download_button(label, lambda: embeddings_parquet(make()), f"{file_name(name)}.parquet")
    for kind, title in SECOND_TABLES.items():
        if all(kind in run.tables for run in runs):
            content = partial(lambda kind: embeddings_parquet(make().tables[kind]), kind)
            download_button(f"Their {title}", content, f"{file_name(name)}-{kind}.parquet")


def swap_tab(study: Study, name: str, found: RunStability) -> None:
    if not swap_models(study):
        next_step("A catalogue with labels, or a log, shows what these differences do to a model.")
    else:
        if swap := choose_swap(study, "model", name):
            (section,) = kept_sections(("swap", swap), lambda: [swap_section(swap)])
            show_section(replace(section, tables=(), notes=[swap.note]), "swap")
        st.caption(
            "The swap test fits a model on run 1 and, without refitting, serves it each other run. A model reads "
            "coordinates, so a rotation that changes no similarity can still break it."
        )
        if (working := working_candidate(study)) != name and found.summary.dim <= 2:
            st.caption(f"Two dimensions make a weak model. {literal(working)} shows the effect at full size.")
    st.markdown(
        "**The fix:** align every new run to the one that the model was fitted on (under *Ship a new version*), "
        "or refit the model. The consensus, the mean of the aligned runs, is steadier than any one of them."
    )
    offer_vectors("Download the consensus", f"{name}-consensus", found.consensus, *found.shared.runs)


def item_tab(found: RunStability, name: str, item: str) -> None:
    show_section(cached(("item", name, item), lambda: found.item_section(item)))
    other = pick_items(found.items, "against", "Its similarity to another item", 1)
    show_section(cached(("similarity", name, item, *other), lambda: found.similarity_section(item, *other)))


def catalogue_tab(found: RunStability, name: str) -> None:
    show_with_items(cached(("by item", name), found.stability_by_item))
    for column, section in zip(
        st.columns(2), kept_sections(("breakdowns", name), found.breakdowns), strict=False
    ):
        with column:
            st.markdown(f"**{section.title}**")
            show_section(section)
    show_section(found.matrix_section(url.select("Run against run", "matrix", list(MATRICES))))
