"""Results of the user's own model: the test cases to download, and scores or rankings to upload."""

from functools import partial

import streamlit as st

from evalcore import Comparison, Study
from evalcore.domain import InputError
from evalcore.domain.wording import counted
from evalcore.features.compare.own.inputs import remove_rankings, remove_scores, store_external_results
from evalcore.present.spreadsheet import csv_bytes
from evalcore.readers import Source
from evalcore.readers.formats.shards import as_one
from evalcore.readers.sorting import Batch, Entry
from evalcore.study.inputs import held_item_ids
from evalcore.ui.data.file_card import FileCard
from evalcore.ui.display import download_button
from evalcore.ui.navigation import can_change
from evalcore.ui.sections import show_notes
from evalcore.ui.text import literal, prose


def own_results_panel(study: Study, comparison: Comparison) -> None:
    """After a change it reruns the page, whose scoring then grades new rankings."""
    if decision := comparison.decision():
        st.write(prose(decision.gate_sentence(on_page=True)))
    for found in comparison.best_uses():
        st.markdown(f"**{prose(found.sentence)}**")
    show_notes(comparison.snapshot.external.notes)
    can_change(study)
    left, right = st.columns(2, gap="large")
    with left:
        st.markdown("**One score for each candidate**")
        st.caption("Any measure of your own model, higher being better. It shows the use most like yours.")
        _upload(study, "A table of candidate and score", "scores")
    with right:
        _rankings(study, comparison)
    removal_buttons(study)


def removal_buttons(study: Study, key: str = "own-remove") -> None:
    """Show what the study holds of the user's results. It needs no comparison, so a page that failed can offer it."""
    if scored := [name for name, result in study.own_results.items() if result.score]:
        label = f"Remove the {counted(len(scored), 'score')}"
        st.button(label, key, on_click=remove_scores, args=(study,), disabled=study.read_only)
    for name, result in study.own_results.items():
        if result.rankings:
            with st.container(horizontal=True, vertical_alignment="center"):
                size = f"{counted(result.rankings.n_users, 'list')} of {counted(result.depth, 'item')}"
                st.markdown(f"Rankings for {literal(name)}: {size}")
                remove = partial(remove_rankings, study, name)
                st.button("Remove", f"{key}-{name}", on_click=remove, disabled=study.read_only)


def _rankings(study: Study, comparison: Comparison) -> None:
    st.markdown(f"**Ranked items for each {'test user' if study.log else 'query'}**")
    if not study.log and not study.judgements:
        st.caption("Add a log or judgements to have your own model's rankings graded.")
        return
    if study.log:
        st.caption(
            "Train your model on the training part, and have it rank items for the test cases, once with each "
            "candidate. The rankings get intervals and a verdict."
        )
        download_button("Download the cases", lambda: csv_bytes(comparison.test_cases()), "test-cases.csv")
    if study.judgements:
        st.caption("What your own search returns for the judged queries, such as a TREC run, gets a verdict.")
    # With no default, a file cannot go to the wrong candidate unnoticed.
    name = st.selectbox(
        "Ranked with the candidate",
        list(study.candidates),
        index=None,
        key=f"own-candidate-{st.session_state['own-round']}",
        disabled=study.read_only,
    )
    key = "query" if not study.log else "visit" if study.protocol.by_visit else "user"
    _upload(study, f"A table of {key}, item and rank, or a list of items for each {key}", "rankings", name)


def _upload(study: Study, label: str, kind: str, name: str | None = None) -> None:
    """The file waits in a preview, as on the Data page, until the user adds it. Several are shards of one."""
    key = f"own-{kind}-{st.session_state.setdefault('own-round', 0)}"
    if not (files := st.file_uploader(label, accept_multiple_files=True, key=key, disabled=study.read_only)):
        return
    if kind == "rankings" and name is None:
        st.info("Choose the candidate that these rankings were made with.")
        return
    upload = [name, *(file.file_id for file in files)]
    if st.session_state.get(f"own-{kind}", [None])[0] != upload:
        sources = [Source(file.name, file.getvalue()) for file in files]
        batch = Batch([Entry(as_one(sources, kind) if sources[1:] else sources[0], use=kind)])
        batch.study_ids = held_item_ids(study, with_log=True)
        with st.spinner("Reading"):
            batch.change(batch.entries[0], part=name)
        st.session_state[f"own-{kind}"] = upload, batch
    (entry,) = (batch := st.session_state[f"own-{kind}"][1]).entries
    with st.container(border=True):
        FileCard(batch, entry).show()
    if st.button(f"Add these {kind}", type="primary", disabled=entry.error is not None):
        scores, rankings = (entry.source, {}) if name is None else (None, {name: entry.source})
        try:
            store_external_results(study, scores, rankings, entry.options)
        except InputError as error:
            entry.error = error
        else:
            st.session_state["own-round"] += 1
        st.rerun()
