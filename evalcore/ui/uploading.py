"""Adding files to a study: the drop zone, and the preview in which the user confirms how they were sorted."""

from datetime import datetime

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from evalcore.compare.words import counted, joined
from evalcore.domain import Candidate, InputError
from evalcore.health.findings import share_text
from evalcore.health.matching import count_matches, describe_misses, near_misses
from evalcore.readers import Source
from evalcore.readers.sorting import Batch
from evalcore.study import Study
from evalcore.study.shelf import create_study
from evalcore.ui.file_card import file_card
from evalcore.ui.session import is_visitor, switch_to
from evalcore.ui.text import answer, explained, literal, plain, show_error

_FORMS = (
    "CSV, Parquet, Excel, JSON, `.npy`, safetensors or word2vec; zip and gzip too. Drop vectors that have no ids "
    "together with their id list. Files named like `model-run1`, `model-run2` become runs of one candidate."
)


def waiting_batch(study: Study) -> Batch:
    """Files stay here, parsed, until they are added or discarded; the uploader itself would forget them."""
    return st.session_state.setdefault(f"batch:{study.folder}", Batch())


def drop_zone(study: Study) -> None:
    round_number = st.session_state.setdefault("upload-round", 0)
    zone, by_path = (st.container(), None) if is_visitor() else st.columns([3, 2], gap="medium")
    files = zone.file_uploader(
        "Embeddings, a log, a catalogue: drop any of them, all at once",
        accept_multiple_files=True,
        key=f"upload-{round_number}",
        help=_FORMS,
    )
    sources = [Source(file.name, file.getvalue()) for file in files]
    with explained():
        if by_path and (path := _path_form(by_path, round_number)):
            sources.append(Source.at(path))
        if sources:
            with st.spinner("Reading"):
                waiting_batch(study).add(sources, study.candidates)
            st.session_state["upload-round"] += 1
            st.rerun()


def preview(study: Study, batch: Batch) -> None:
    """The page while files wait."""
    unread = sum(entry.error is not None for entry in batch.entries)
    try:
        log, catalogue, candidates = batch.log, batch.catalogue, batch.candidates
    except InputError as error:
        answer("These files do not fit together yet.")
        show_error(error)
        is_ready = False
    else:
        runs = sum(len(candidate.runs) for candidate in candidates)
        found = [f"{counted(len(candidates), 'candidate')} ({counted(runs, 'run')})"] if candidates else []
        found += [name for name, part in (("a log", log), ("a catalogue", catalogue)) if part is not None]
        doubt = (
            f"{counted(unread, 'file')} {'needs' if unread == 1 else 'need'} your attention."
            if unread
            else ""
        )
        answer(f"Found {joined(found)}. {doubt}" if found else doubt or "Nothing is left to add.")
        _say_what_changes(study, batch)
        is_ready = bool(found) and not unread
    with st.container(horizontal=True):
        add = st.button("Add to study", type="primary", disabled=not is_ready)
        can_start_anew = not is_visitor() and bool(study.candidates or study.log or study.catalogue)
        start_anew = can_start_anew and st.button("Start a new study with these", disabled=not is_ready)
        st.button("Discard", on_click=batch.entries.clear)
    if add or start_anew:
        with explained():
            target = create_study(f"Upload of {datetime.now():%d %b %H:%M}") if start_anew else study
            _store(target, batch)
            if start_anew:
                switch_to(target.folder.name)
            st.rerun()
    for entry in batch.entries:
        file_card(batch, entry)


def _path_form(place: DeltaGenerator, round_number: int) -> str:
    with (
        place.form(f"path-{round_number}", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        path = st.text_input("Or the path of a large file or a folder")
        return path.strip().strip('"') if st.form_submit_button("Read") else ""


def _store(study: Study, batch: Batch) -> None:
    candidates = (_with_held_runs(study, candidate) for candidate in batch.candidates)
    with st.spinner("Storing"):
        study.update(log=batch.log, catalogue=batch.catalogue, candidates=candidates)
    batch.entries.clear()


def _with_held_runs(study: Study, candidate: Candidate) -> Candidate:
    held = study.load_candidate(candidate.name).runs if candidate.name in study.candidates else ()
    return Candidate(candidate.name, held + candidate.runs)


def _say_what_changes(study: Study, batch: Batch) -> None:
    for name, new, old in (("log", batch.log, study.log), ("catalogue", batch.catalogue, study.catalogue)):
        if new is not None and old is not None and new.digest != old.digest:
            st.warning(f"Adding these files replaces the study's {name}.")
    log = batch.log or (study.load(study.log) if study.log else None)
    catalogue = batch.catalogue or (study.load(study.catalogue) if study.catalogue else None)
    against = log or catalogue
    for candidate in batch.candidates:
        ids, text = (
            candidate.runs[0].item_ids,
            f"{literal(candidate.name)}: {counted(len(candidate.runs), 'run')}",
        )
        text += " to join those of that name in the study" * (candidate.name in study.candidates)
        counts = count_matches(ids, log, catalogue)
        shares = [
            f"{share_text(matched / total)} of the {what}"
            if "events" in what
            else f"{matched:,} of {total:,} {what}"
            for what, total, matched in counts.values
        ]
        text += f", with vectors for {joined(shares)}." if shares else "."
        if against and counts["matched"][0] < counts["total"][0] / 2:
            st.warning(f"{text} {plain(describe_misses(near_misses(against.item_ids, ids)))}")
        else:
            st.markdown(text)
