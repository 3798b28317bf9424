"""The top of the Stability page: the choice of candidate, the picture's figures, and the offer to train runs."""

import math
from collections.abc import Callable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from evalcore import Study
from evalcore.domain.wording import percent
from evalcore.features.stability.choices import featured_candidate, swap_models
from evalcore.features.stability.drift.swap import Swap
from evalcore.features.stability.runs import MOST_ITEMS, RunStability
from evalcore.features.stability.wording import SKETCH_NOTE, picture_note
from evalcore.features.stability.workflow import MeasureRuns, SwapTests
from evalcore.features.train.workflow import Train
from evalcore.ui import url
from evalcore.ui.data.protocol_form import say_cutoff
from evalcore.ui.display import cached
from evalcore.ui.jobs import start_button
from evalcore.ui.kept_results import kept
from evalcore.ui.narrow import show_paired_chart
from evalcore.ui.stability.item_picker import pick_items

_MEASURES: dict[str, tuple[str, Callable[[float], str], str]] = {
    "rotation_share": (
        "Scatter that is only rotation",
        percent,
        "Rotation share is the share of the scatter that goes when each run is turned to match the others.",
    ),
    "neighbour_overlap": (
        "Neighbours that stay",
        percent,
        "Neighbour overlap is the share of an item's 10 nearest neighbours that two runs have in common.",
    ),
    "cka": (
        "Overall likeness (1 is the same)",
        "{:.3f}".format,
        "Centred kernel alignment (CKA) is how alike two runs' similarities between all items are.",
    ),
}


def choose_candidate(study: Study) -> str:
    names = [name for name, candidate in study.candidates.items() if len(candidate.runs) > 1]
    featured = featured_candidate(study) or names[0]
    # Runs that were trained from this page are what the user came to see.
    if st.session_state.get("featured", featured) != featured:
        url.write("candidate", None)
    st.session_state["featured"] = featured
    hint = "Candidates with one run are not listed: stability needs at least two."
    return url.select("Candidate", "candidate", names, featured, help=hint)


def show_sketch(study: Study, name: str, picker: DeltaGenerator) -> None:
    """The picture, while the runs are still being measured. Its items are chosen in ``picker``."""
    measuring = MeasureRuns(name)
    if not measuring.on(study).active:
        return
    picture = kept(study, measuring.preview, "sketch", name)
    with picker:
        items = pick_items(picture.items, "item", "Items", MOST_ITEMS)
    show_paired_chart(cached(("sketch", study.digest, name, *items), lambda: picture.plot(items)), "runs")
    st.caption(SKETCH_NOTE)


def show_measures(found: RunStability) -> None:
    for column, (name, reading) in zip(st.columns(3, border=True), found.readings.items(), strict=True):
        label, words, meaning = _MEASURES[name]
        if math.isnan(reading.value) or (name == "rotation_share" and found.summary.identical):
            column.metric(label, None, help=meaning)
            column.caption("Undefined here, since nothing varies.")
            continue
        interval = (
            ""
            if math.isnan(reading.low)
            else f"95% interval {words(reading.low)} to {words(reading.high)}  \n"
        )
        column.metric(label, words(reading.value), help=meaning)
        column.caption(f"{interval}By chance: {words(reading.chance)}")
    if found.notes:
        (st.warning if found.summary.outlying_runs else st.caption)(" ".join(found.notes))
    with st.expander("How this is measured"):
        notes = [meaning for _, _, meaning in _MEASURES.values()]
        notes += ["The dotted ellipse spans two standard deviations.", picture_note(found.summary)]
        st.markdown("\n".join(f"- {note}" for note in notes))


def offer_ten_runs(study: Study) -> None:
    st.write(
        "Vectors of two numbers can be drawn with nothing hidden. Train ten such runs of Item2vec to see it."
    )
    training = Train("item2vec", {"dim": 2, "window": 3, "negatives": 3}, runs=10)
    start_button(training.on(study), "Train ten 2-D runs", "ten-runs")


def choose_swap(study: Study, key: str, old: str, new: str | None = None) -> Swap | None:
    """The chosen model's swap test; until there is one, its button or progress. A short test starts unasked."""
    models = {model.name: model for model in swap_models(study)}
    titles = {name: model.title for name, model in models.items()}
    meanings = "  \n".join(
        f"**{model.title}**, to {model.task}. {model.summary}" for model in models.values()
    )
    name = url.select("Model", key, titles, help=meanings, width=260)
    if models[name].task == "recommend":
        say_cutoff(study)
    test = SwapTests(old, new, [models[name]])
    if not test.result(study):
        work = test.on(study).start() if test.starts_unasked(study) else test.on(study)
        start_button(work, "Run the swap test", f"{key}-swap")
    return next(iter(test.result(study)), None)
