"""The top of the Stability page: the choice of candidate, the picture's figures, and the offer to train runs."""

import math
from collections.abc import Callable
from typing import Any

import streamlit as st

from evalcore.drift.sentences import percent
from evalcore.jobs import Job, Study
from evalcore.ui.jobs import in_background, start_button
from evalcore.workflows.stability.plan import featured_candidate, stability_job, swap_job, swap_models
from evalcore.workflows.stability.runs import RunStability
from evalcore.workflows.train.plan import training_jobs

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
_UNASKED_SECONDS = 20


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


def stability_of(study: Study, name: str) -> RunStability | None:
    """None, with the job's progress or error on the page, until the runs have been measured."""
    job = stability_job(study, name)
    if in_background(study, job, "stability") is None:
        return None
    return _loaded(study, str(study.folder), study.digest, name)


@st.cache_resource(max_entries=4, show_spinner=False)
def _loaded(_study: Study, folder: str, digest: str, name: str) -> RunStability | None:
    return RunStability.of(_study, name)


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
    jobs = training_jobs(study, "item2vec", {"dim": 2, "window": 3, "negatives": 3}, runs=10)
    start_button(study, jobs, "Train ten 2-D runs", "ten-runs")


def choose_swap(study: Study, key: str, old: str, new: str | None = None) -> Job[Any]:
    """The control for the swap test's model, and its button or progress. A short test starts unasked."""
    model = st.segmented_control(
        "Model",
        models := swap_models(study),
        default=models[0],
        required=True,
        key=key,
        bind="query-params",
        help="lr and svm classify items by label; dense, gru and attention recommend the next item.",
    )
    job = swap_job(study, model, old, new)
    if study.result(job) is None:
        if model == "lr" and (study.estimate([job]) or 0) < _UNASKED_SECONDS:
            study.submit([job])
        start_button(study, [job], "Run the swap test", f"{key}-swap")
    return job
