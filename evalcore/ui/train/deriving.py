"""Making smaller and joined candidates from a page."""

from dataclasses import replace

import streamlit as st

from evalcore import Study
from evalcore.domain.wording import counted, joined, quoted
from evalcore.features.derive.workflow import AUTO, Derive, can_tune, originals
from evalcore.ui import url
from evalcore.ui.navigation import link_to
from evalcore.ui.sections import show_sections
from evalcore.ui.text import explained, plain

_USUAL, _JOIN = "Try the usual sizes", "Join candidates"


def deriving_tab(study: Study) -> None:
    if not (held := study.candidates):
        st.caption("Once the study has a candidate, you can make it smaller here, or join it to another.")
        return
    st.caption(
        "Smaller vectors cost less to store and serve. Joined ones hold what each of their parts knows."
    )
    way = url.select("What to make", "derive", [_USUAL, _JOIN], widget=st.radio, horizontal=True)
    choices = list(dict.fromkeys([*originals(study), *held]))
    with st.container(horizontal=True):
        if way == _USUAL:
            workflow = Derive([url.select("Candidate", "parent", choices, width=240)])
        else:
            names = url.select_several("Candidates", "join", {name: name for name in choices}, [], width=420)
            hint = f"One for each candidate, such as 1,0.5, or {AUTO} to tune them on the log's validation events."
            weights = st.text_input("Weights", placeholder="Equal", key="weights", help=hint, width=150)
            workflow = Derive(names, concat=True, weights=weights.strip().lower() or None)
    if workflow.concat and len(workflow.names) < 2:
        st.caption("Choose two or more. Each is centred and scaled alike, so that none drowns another.")
    else:
        with explained():
            _make(study, workflow)


def join_button(study: Study, pair: tuple[str, str], use: str | None, *, tune: bool) -> None:
    """Offer the join of two candidates that win different slices, until the study holds it."""
    workflow = Derive(pair, concat=True, weights=AUTO if tune and can_tune(study) else None, use=use)
    how = "with weights tuned on validation" if workflow.tunes else "scaled alike"
    if made := workflow.result(study):
        st.caption(plain(f"Their join is among the candidates: {made.to_frame()['candidate'].item()}."))
    elif st.button(
        "Join the two", help=f"Adds a candidate that holds both, {how}.", disabled=study.read_only
    ):
        _run(study, workflow)


def _make(study: Study, workflow: Derive) -> None:
    children = (replace(workflow, weights=None) if workflow.tunes else workflow).children(study)
    sizes = [f"{quoted(each.name)} ({counted(each.recipe.n_bytes(each.width), 'byte')})" for each in children]
    if (made := workflow.result(study)) is None:
        if st.button(f"Make {counted(len(children), 'candidate')}", key="make", disabled=study.read_only):
            _run(study, workflow)
        st.caption(plain(f"Makes {joined(sizes)}. Sizes are those of one item."))
        return
    show_sections(made.sections())
    link_to("compare", "Compare the candidates")


def _run(study: Study, workflow: Derive) -> None:
    with explained(), st.spinner("Making the candidates"):
        workflow.run(study)
        st.rerun()
