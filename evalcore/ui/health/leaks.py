"""Candidates that saw the test events: who, the way out, and the user's own word."""

from collections.abc import Sequence

import streamlit as st

from evalcore import Study
from evalcore.domain.leak import QUESTION
from evalcore.domain.wording import listed, quoted
from evalcore.features.derive.workflow import originals
from evalcore.features.health.declarations import ALL, CONTENT, TRAINING_PART, declarations, declare
from evalcore.features.health.leaks import fair_cutoff, leak_states, set_cutoff
from evalcore.study.workflow import revision
from evalcore.ui.data.protocol_form import training_part_button
from evalcore.ui.display import cached
from evalcore.ui.text import explained, literal, plain

_DATE = "date"
_CHOICES = {
    "": "Not said",
    CONTENT: "Text or images, and no events",
    TRAINING_PART: "The training part only",
    ALL: "The whole log",
    _DATE: "The events before a date",
}


def leak_panel(study: Study, checked: object) -> None:
    """Show nothing unless a candidate is set aside. ``checked`` must change when a check's finding does."""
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
            training_part_button(study, "leak")
            st.caption(
                "No candidate has seen those."
                if cutoff
                else "Train again on this file, and upload the new vectors."
            )


def question_panel(study: Study, unsure: Sequence[str], expanded: bool, also: str | None = None) -> None:
    """Ask about the ``unsure`` candidates, and let the word on one more be changed.

    Sizes follow their parents, so those are asked about first.
    """
    asked = [*([name for name in originals(study) if name in unsure] or unsure), *([also] if also else [])]
    if not asked:
        return
    with st.expander(QUESTION, expanded, icon=":material/help:"):
        st.caption("Vectors that saw the test's answers score too well, and the check often cannot tell.")
        answers, said = {}, declarations(study)
        with st.container(horizontal=True):
            for name in dict.fromkeys(asked):
                # What was said of another split, or of some runs only, is asked afresh.
                word = None if name in unsure else said.get(study.candidates[name].runs[0].digest)
                held = word.text if word else ""
                text = trained_on(literal(name), f"declared-{name}-{held}", held)
                if text is not None and text != held:
                    answers[name] = text
        with st.container(horizontal=True):
            saved = st.button("Save", "declare", type="primary", disabled=study.read_only or not answers)
            if study.log:
                training_part_button(study, "unsure")
        if saved:
            with explained():
                declare(study, answers)
                st.rerun()


def trained_on(label: str, key: str, held: str = "") -> str | None:
    """Ask what vectors saw. Return the answer: empty for none, and None while its date is lacking."""
    place = list(_CHOICES).index(held if held in _CHOICES else _DATE)
    choice = st.selectbox(label, list(_CHOICES), place, _CHOICES.__getitem__, key=key, width=280)
    if choice != _DATE:
        return choice
    date = "" if held in _CHOICES else held
    return st.text_input("Date", date, key=f"{key}-date", placeholder="2014-01-31", width=160).strip() or None
