"""The top of the Stability page: the choice of candidate, the picture's figures, and the offer to train runs."""

import math
from collections.abc import Callable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from evalcore import Study
from evalcore.domain.wording import percent
from evalcore.drift.sentences import SKETCH_NOTE
from evalcore.drift.swap import Swap
from evalcore.ui.display import cached, show_chart
from evalcore.ui.item_picker import pick_items
from evalcore.ui.jobs import start_button
from evalcore.ui.kept_results import kept
from evalcore.workflows.stability.choices import featured_candidate, swap_models
from evalcore.workflows.stability.runs import MOST_ITEMS, RunStability
from evalcore.workflows.stability.workflow import MeasureRuns, SwapTests
from evalcore.workflows.train.workflow import Train

_MEASURES: dict[str, tuple[str, Callable[[float], str], str]] = {
    "rotation_share": (
        "Rotation share",
        percent,
        "The share of the scatter that goes when each run is turned to match the others.",
    ),
    "neighbour_overlap": (
        "Neighbour overlap",
        percent,
        "The share of an item's 10 nearest neighbours that two runs have in common.",
    ),
    "cka": ("CKA", "{:.3f}".format, "How alike two runs' similarities between all items are; 1 is the same."),
}


def choose_candidate(study: Study) -> str:
    names = [name for name, candidate in study.candidates.items() if len(candidate.runs) > 1]
    featured = featured_candidate(study) or names[0]
    # Runs that were trained from this page are what the user came to see.
    if st.session_state.get("featured", featured) != featured:
        st.session_state["candidate"] = featured
    st.session_state["featured"] = featured
    hint = "Candidates with one run are not listed: stability needs at least two."
    return st.selectbox(
        "Candidate", names, names.index(featured), key="candidate", bind="query-params", help=hint
    )


def show_sketch(study: Study, name: str, picker: DeltaGenerator) -> None:
    """The picture, while the runs are still being measured. Its items are chosen in ``picker``."""
    measuring = MeasureRuns(name)
    if not measuring.on(study).active:
        return
    picture = kept(study, measuring.preview, "sketch", name)
    with picker:
        items = pick_items(picture.items, "item", "Items", MOST_ITEMS)
    show_chart(cached(("sketch", study.digest, name, *items), lambda: picture.plot(items)), "runs")
    st.caption(SKETCH_NOTE)


def show_measures(found: RunStability) -> None:
    for column, (name, reading) in zip(st.columns(3, border=True), found.readings.items(), strict=True):
        label, words, meaning = _MEASURES[name]
        if math.isnan(reading.value) or (name == "rotation_share" and found.summary.identical):
            column.metric(label, None)
            column.caption(f"Undefined here, since nothing varies. {meaning}")
            continue
        interval = (
            ""
            if math.isnan(reading.low)
            else f"95% interval {words(reading.low)} to {words(reading.high)} · "
        )
        column.metric(label, words(reading.value))
        column.caption(f"{meaning}  \n{interval}by chance {words(reading.chance)}")


def offer_ten_runs(study: Study) -> None:
    st.write(
        "Ten runs of Item2vec in two dimensions (window 3, 3 negatives) can be drawn with nothing hidden."
    )
    training = Train("item2vec", {"dim": 2, "window": 3, "negatives": 3}, runs=10)
    start_button(training.on(study), "Train ten 2-D runs", "ten-runs")


def choose_swap(study: Study, key: str, old: str, new: str | None = None) -> Swap | None:
    """The chosen model's swap test; until there is one, its button or progress. A short test starts unasked."""
    models = {model.name: model for model in swap_models(study)}
    name = st.segmented_control(
        "Model",
        list(models),
        default=next(iter(models)),
        required=True,
        key=key,
        bind="query-params",
        help="  \n".join(f"{name}: {model.title}, to {model.task}." for name, model in models.items()),
    )
    test = SwapTests(old, new, [models[name]])
    if not test.result(study):
        work = test.on(study).start() if test.starts_unasked(study) else test.on(study)
        start_button(work, "Run the swap test", f"{key}-swap")
    return next(iter(test.result(study)), None)
