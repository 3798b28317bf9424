"""Candidates that saw the test events: who, the way out, and the user's own word."""

from functools import partial

import streamlit as st

from evalcore import Study
from evalcore.domain.wording import listed, quoted
from evalcore.ui.display import cached
from evalcore.ui.text import explained, plain
from evalcore.workflows.health.declarations import ALL, CONTENT, TRAINING_PART, declarations, declare
from evalcore.workflows.health.leaks import fair_cutoff, leak_states, set_cutoff
from evalcore.workflows.split import training_part
from evalcore.workflows.studies.revision import revision

_DATE = "date"
_CHOICES = {
    "": "Not said",
    CONTENT: "Text or images, and no events",
    TRAINING_PART: "The training part only",
    ALL: "The whole log",
    _DATE: "The events before a date",
}


def leak_panel(study: Study, checked: object) -> None:
    """Shows nothing unless a candidate is set aside. ``checked`` must change when a check's finding does."""
    states, cutoff = cached(
        (str(study.folder), revision(study), checked, "leaks"),
        lambda: (leak_states(study, study.candidates), fair_cutoff(study)),
    )
    leaked = {name: leak for name, leak in states.items() if leak.state == "leaked"}
    if not leaked or not study.log:
        return
    with st.container(border=True):
        st.markdown(
            f":orange-badge[Set aside] **{plain(listed(list(leaked)))} cannot be judged fairly.** "
            "Vectors that have seen the answers score too well."
        )
        st.caption("  \n".join(plain(f"{quoted(name)}: {leak.cause}") for name, leak in leaked.items()))
        with st.container(horizontal=True, vertical_alignment="center"):
            if cutoff and st.button(
                plain(f"Test on the events from {cutoff} on"),
                "fair-cutoff",
                type="primary",
                disabled=study.read_only,
            ):
                with explained():
                    set_cutoff(study, cutoff)
                    st.rerun()
            st.download_button(
                "Download the training part",
                partial(training_part, study),
                "train.parquet",
                key="leak-training-part",
                on_click="ignore",
                icon=":material/download:",
            )
            st.caption(
                "No candidate has seen those."
                if cutoff
                else "Train again on this file, and upload the new vectors."
            )


def declaration_controls(study: Study) -> None:
    if not study.candidates:
        return
    said = declarations(study)
    declared = {
        name: said[ref.runs[0].digest] for name, ref in study.candidates.items() if ref.runs[0].digest in said
    }
    with st.expander("Say what a candidate was trained on"):
        st.caption("Your word overrules the check. It holds until the candidate's vectors are replaced.")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.selectbox("Vectors", list(study.candidates), key="declared-name", width=260)
            text = declared[name].text if name in declared else ""
            choice = st.selectbox(
                "Trained on",
                list(_CHOICES),
                list(_CHOICES).index(text if text in _CHOICES else _DATE),
                format_func=_CHOICES.__getitem__,
                key=f"declared-{name}-{text}",
                width=280,
            )
            if choice == _DATE:
                held = "" if text in _CHOICES else text
                choice = st.text_input("Date", held, placeholder="2014-01-31", width=160).strip() or _DATE
            saved = st.button("Save", key="declare", disabled=study.read_only or choice == _DATE)
        if saved:
            with explained():
                declare(study, {name: choice})
                st.rerun()
