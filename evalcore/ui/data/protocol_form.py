"""The settings that decide which cases every candidate meets, and the training part for download."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

import pandas as pd
import streamlit as st

from evalcore import Study
from evalcore.domain import InputError, Protocol
from evalcore.domain.protocol import TARGETS
from evalcore.features.split.parts import training_part
from evalcore.study.inputs import store_inputs
from evalcore.study.settings import has_test_file
from evalcore.tasks.inputs import LABELS, LOG
from evalcore.tasks.search.task import JUDGEMENTS
from evalcore.tasks.table import TASKS
from evalcore.ui.display import download_button
from evalcore.ui.text import explained, plain

_PART = "Download the training part"
_CAPTIONS = {
    "Single events": "Predict the next item, even of an open basket.",
    "Whole visits": "Predict the next basket or session. Vectors must have seen none of it.",
}


def protocol_form(study: Study, task: str) -> None:
    """Show the settings of the split on which this task is tested."""
    for kind, form in _FORMS.items():
        if kind in TASKS[task].inputs:
            form(study)


def say_cutoff(study: Study) -> None:
    """A cutoff or a target changes every figure that comes from the log, so pages that show one say so."""
    if study.log and study.protocol.by_visit:
        st.caption("Whole visits are held out for testing.")
    if study.log and (cutoff := study.protocol.cutoff):
        st.caption(plain(f"A time cutoff is set: events from {cutoff} on are held out for testing."))


def target_control(label: str, held: str | None) -> str | None:
    """Ask what to hold out. With none ``held``, there is no answer until the user gives one."""
    titles, place = list(_CAPTIONS), TARGETS.index(held) if held else None
    choice = st.radio(label, titles, place, captions=list(_CAPTIONS.values()), horizontal=True)
    return choice and TARGETS[titles.index(choice)]


def _log_form(study: Study) -> None:
    protocol = study.protocol
    with st.form("protocol", border=False):
        st.caption(
            plain(_split_words(study)) + " All items are ranked. "
            "Results under other settings are kept, and come back with those settings."
        )
        target = target_control("Hold out", protocol.target)
        cutoff = st.text_input(
            "Time cutoff",
            protocol.cutoff or "",
            placeholder="None, or a date such as 2014-01-31",
            help="Hold out all events from this time on. Each user's first is tested, or every visit.",
            width=320,
        ).strip()
        exclude_seen = st.checkbox("Do not rank items that the user has seen", protocol.exclude_seen)
        max_users = st.number_input("Test users, at most", 1, value=protocol.max_users, step=1_000, width=260)
        has_users = any(each.has("users") for each in study.candidates.values())
        protocol = replace(
            protocol,
            similarity=_similarity(protocol, "User", "dot") if has_users else protocol.similarity,
            target=target or protocol.target,
            cutoff=cutoff or None,
            max_users=max_users,
            exclude_seen=exclude_seen,
        )
        _apply_button(study, protocol=protocol, to_score=True)
    st.caption("Add your own test events, or a recall set, like any file, and give it that use.")
    if has_test_file(study):
        with st.popover("Remove your test events", disabled=study.read_only):
            st.markdown("The log's own last events are then the test. Your own file stays as it is.")
            if st.button("Remove them from this study"):
                store_inputs(study, test="")
                st.rerun()
    if study.recall_set:
        label = f"Remove the recall set ({study.recall_set.n_events:,} pairs)"
        st.button(label, on_click=study.remove, args=("recall_set",), disabled=study.read_only)
    training_part_button(study, "protocol")
    st.caption("Vectors that you train on this alone have seen nothing of the test.")


def _label_form(study: Study) -> None:
    with st.form("protocol", border=False):
        if is_own := bool(study.catalogue and study.catalogue.has("split")):
            st.caption("The catalogue's split column says which items are held out.")
        else:
            st.caption("The labelled items are split 80/10/10 within each class, several times over.")
        repeats = st.number_input("Splits", 1, 50, study.protocol.repeats, disabled=is_own)
        _apply_button(study, protocol=replace(study.protocol, repeats=repeats))
    download_button(_PART, lambda: _training_labels(study), "train-labels.parquet")
    st.caption("These are the first split's labels, so set Splits to 1 for such vectors.")


def _search_form(study: Study) -> None:
    with st.form("protocol", border=False):
        label, held = "Least grade that Recall and MRR count", study.protocol.relevant
        relevant = st.number_input(label, 0.0, value=held, placeholder="Any above 0", width=320)
        similarity = _similarity(study.protocol, "Query", "cosine")
        _apply_button(
            study, protocol=replace(study.protocol, relevant=relevant or None, similarity=similarity)
        )


def _similarity(protocol: Protocol, whose: str, usual: str) -> str | None:
    """Queries and users have different defaults, so the setting stays as it is unless the choice changes."""
    titles, held = {"cosine": "Cosine", "dot": "Inner product"}, protocol.similarity or usual
    choice = st.radio(f"{whose} vectors meet items by", titles, list(titles).index(held), titles.__getitem__)
    return protocol.similarity if choice == held else choice


_FORMS = {LOG: _log_form, LABELS: _label_form, JUDGEMENTS: _search_form}


def _apply_button(study: Study, **inputs: Any) -> None:
    if st.form_submit_button("Apply", disabled=study.read_only):
        with explained():
            store_inputs(study, **inputs)
            st.rerun()


def _split_words(study: Study) -> str:
    if (study.log and "marks" in study.log.columns) or (study.catalogue and study.catalogue.has("split")):
        with suppress(InputError):
            return str(study.load(cast(Any, study.log_split())).words)
    if cutoff := study.protocol.cutoff:
        tested = "Every visit" if study.protocol.by_visit else "Each user's first event"
        return f"{tested} from {cutoff} on tests, and nothing from then on trains."
    return f"Each user's last {study.protocol.target} tests, the one before validates and the rest train."


def _training_labels(study: Study) -> bytes:
    split = study.load(cast(Any, study.label_split()))
    rows = split.train[0]
    table = pd.DataFrame({"item": split.item_ids[rows], "label": split.class_names[split.labels[rows]]})
    return bytes(table.to_parquet(index=False))


def training_part_button(study: Study, key: str) -> None:
    download_button(_PART, lambda: training_part(study), "train.parquet", key=f"{key}-training-part")
