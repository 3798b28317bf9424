"""Adding files to a study: the drop zone, and the preview in which the user confirms how they were sorted."""

from datetime import datetime
from functools import partial
from pathlib import PurePosixPath

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from evalcore import Study
from evalcore.domain import Candidate, Catalogue, Embeddings, InputError, Interactions, split_log
from evalcore.domain.embeddings import SECOND_TABLES
from evalcore.domain.leak import QUESTION
from evalcore.domain.visits import is_of_baskets
from evalcore.domain.wording import counted, joined, percent
from evalcore.features.health.checks.matching import count_matches, describe_misses, near_misses
from evalcore.features.health.declarations import WORDS, Declaration, declare
from evalcore.features.health.leaks import clear_on_record
from evalcore.readers import Source, unused_name
from evalcore.readers.formats.shards import RUN_MARK
from evalcore.readers.sorting import RECALL_SET, TEST, Batch, in_file_order
from evalcore.study.inputs import changed_protocol, held_item_ids, store_inputs
from evalcore.study.library import create_study
from evalcore.study.settings import event_kinds
from evalcore.study.workflow import revision
from evalcore.ui.data.contents import TABLES
from evalcore.ui.data.file_card import FileCard
from evalcore.ui.data.protocol_form import target_control
from evalcore.ui.display import cached
from evalcore.ui.health.leaks import trained_on
from evalcore.ui.session import is_visitor, switch_to
from evalcore.ui.text import answer, explained, literal, plain, prose, show_error

_FORMS = (
    "CSV, Parquet, Excel, JSON, `.npy`, safetensors or word2vec; zip and gzip too. Drop vectors that have no ids "
    "together with their id list. Files named like `model-run1`, `model-run2` become runs of one candidate, "
    "and shards one table. `model-queries` and `model-users` are that candidate's query and user vectors."
)
_KEEP_BOTH, _JOIN, _REPLACE = "Keep both", "Add as further runs", "Replace it"


def waiting_batch(study: Study) -> Batch:
    """Files stay here, parsed, until they are added or discarded; the uploader itself would forget them."""
    return st.session_state.setdefault(f"batch:{study.folder}", Batch())


def drop_zone(study: Study) -> None:
    round_number = st.session_state.setdefault("upload-round", 0)
    zone, by_path = (st.container(), None) if is_visitor() else st.columns([3, 2], gap="medium")
    files = zone.file_uploader(
        "Embeddings, a log, a catalogue, judgements: drop any of them, all at once",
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
                batch = waiting_batch(study)
                batch.study_ids = held_item_ids(study, with_log=True)
                batch.study_kinds = event_kinds(study) if study.log else None
                batch.add(sources)
            st.session_state["upload-round"] += 1
            st.rerun()


def preview(study: Study, batch: Batch) -> None:
    """Show the page while files wait."""
    choices: dict[str, str] = {}
    said: dict[str, str | None] = {}
    held_out: str | None = ""
    batch.study_dims = {name: each.dim for name, each in study.candidates.items()}
    is_ready, unread = False, sum(entry.error is not None for entry in batch.entries)
    try:
        seconds = [entry for entry in batch.entries if entry.is_second_table and entry.reading]
        unread += sum(batch.owner_of(entry) is None for entry in seconds)
        tables = [use for use in (*TABLES, TEST, RECALL_SET) if batch.content(use) is not None]
        candidates = batch.candidates
    except InputError as error:
        answer("These files do not fit together yet.")
        show_error(error)
    else:
        runs = sum(len(candidate.runs) for candidate in candidates)
        found = [f"{counted(len(candidates), 'candidate')} ({counted(runs, 'run')})"] if candidates else []
        found += dict.fromkeys(str(entry.use) for entry in seconds)
        found += [name if name.endswith("s") else f"a {name}" for name in tables]
        verb = "needs" if unread == 1 else "need"
        doubt = f"{counted(unread, 'file')} {verb} your attention." if unread else ""
        answer(f"Found {joined(found)}. {doubt}" if found else doubt or "Nothing is left to add.")
        _say_what_changes(study, batch)
        choices = {
            each.name: _ask(study, batch, each) for each in candidates if each.name in study.candidates
        }
        if batch.log and is_of_baskets(batch.log):
            held = study.protocol.target if study.log else None
            held_out = target_control("This is a log of baskets. What should the test hold out?", held)
        with explained():
            said = _ask_trained_on(study, batch)
            is_ready = bool(found) and not unread and None not in (*said.values(), held_out)
    with st.container(horizontal=True):
        add = st.button("Add to study", type="primary", disabled=not is_ready)
        can_start_anew = not is_visitor() and bool(study.held())
        start_anew = can_start_anew and st.button("Start a new study with these", disabled=not is_ready)
        st.button("Discard", on_click=batch.entries.clear)
    if add or start_anew:
        with explained():
            target = create_study(f"Upload of {datetime.now():%d %b %H:%M}") if start_anew else study
            _store(target, batch, {} if start_anew else choices, said, held_out or None)
            if start_anew:
                switch_to(target.folder.name)
            st.rerun()
    for entry in batch.entries:
        with st.container(border=True):
            FileCard(batch, entry).show()


def _path_form(place: DeltaGenerator, round_number: int) -> str:
    with (
        place.form(f"path-{round_number}", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        path = st.text_input("Or the path of a large file or a folder")
        return path.strip().strip('"') if st.form_submit_button("Read") else ""


def say_what_was_replaced(study: Study) -> None:
    """The message stays until the study changes, since the health check's reruns would take a passing one away."""
    for sentence in st.session_state.get(f"replaced:{study.digest}", ()):
        st.info(prose(sentence))


def _store(
    study: Study, batch: Batch, choices: dict[str, str], said: dict[str, str | None], target: str | None
) -> None:
    candidates = [_as_chosen(study, batch, each, choices.get(each.name)) for each in batch.candidates]
    tables = {name: batch.content(name) for name in TABLES}
    tables |= {"test": batch.content(TEST), "recall_set": batch.content(RECALL_SET)}
    # The second tables of the study's own candidates. Those of new ones come with their runs.
    held = {
        name: batch.tables_of(name)
        for name in study.candidates.keys() - {each.name for each in batch.candidates}
    }
    for keyword, kind in (("query_vectors", "queries"), ("user_vectors", "users")):
        tables[keyword] = {name: list(found[kind]) for name, found in held.items() if kind in found}
    with st.spinner("Storing"):
        stored = store_inputs(
            study, candidates=candidates or None, protocol=changed_protocol(study, target=target), **tables
        )
    st.session_state[f"replaced:{study.digest}"] = [*stored.replaced, *stored.notes]
    # The word is about these files, and not about the runs that they may have joined.
    answers = {name: text for name, text in said.items() if text}
    declare(study, answers, {each.name: each for each in batch.candidates})
    batch.entries.clear()


def _ask_trained_on(study: Study, batch: Batch) -> dict[str, str | None]:
    """Ask about each candidate that is not known to be clear, and refuse a date that does not fit the log."""
    log, catalogue = _tables(study, batch)
    inputs = (revision(study), log and log.digest, catalogue and catalogue.digest)
    said = {}
    with st.container(horizontal=True):
        for each in batch.candidates:
            view = (*inputs, [run.digest for run in each.runs], "clear on record")
            if not cached(view, partial(clear_on_record, study, each.runs, log, catalogue)):
                key = f"trained-on-{each.name}-{each.runs[0].digest}"
                said[each.name] = trained_on(f"{literal(each.name)}: {QUESTION}", key)
    for text in said.values():
        if text and text not in WORDS:
            Declaration.of(text, split_log(log, catalogue, study.protocol) if log else None)
    return said


def _ask(study: Study, batch: Batch, candidate: Candidate) -> str:
    """Ask what to do with a namesake. By default nothing is lost, and only a file named as a run joins it."""
    held = study.candidates[candidate.name]
    old = _size(len(held.runs), held.runs[0].n_items, held.dim)
    new = _size(len(candidate.runs), len(candidate.runs[0]), candidate.dim)
    unheld = _unheld_runs(study, candidate)
    outcomes = {
        _KEEP_BOTH: f"The new one is named {literal(_free_name(study, batch, candidate))}.",
        _JOIN: f"It gains {counted(len(unheld), 'run')}, and all are scored as one method.",
        _REPLACE: f"This deletes {old}.",
    }
    if candidate.dim != held.dim or not unheld:
        del outcomes[_JOIN]
    # A run under a name that the candidate has already is another version, and no further run.
    new_names = {PurePosixPath(run.file_name).name for run in unheld}
    is_further = new_names.isdisjoint(run.file_name for run in held.runs)
    is_named_as_run = is_further and all(map(RUN_MARK.search, new_names))
    return st.radio(
        f"The study has a {literal(held.name)} already, with {old}. These files hold {new}."
        + ("" if unheld else " The study has these very vectors."),
        list(outcomes),
        index=list(outcomes).index(_JOIN if is_named_as_run and _JOIN in outcomes else _KEEP_BOTH),
        captions=list(outcomes.values()),
        horizontal=True,
        key=f"namesake-{st.session_state['upload-round']}-{candidate.name}",
    )


def _as_chosen(study: Study, batch: Batch, candidate: Candidate, choice: str | None) -> Candidate:
    if choice == _KEEP_BOTH:
        return Candidate(_free_name(study, batch, candidate), candidate.runs)
    if choice == _JOIN:
        held = study.load_candidate(candidate.name).runs
        return Candidate(candidate.name, in_file_order([*held, *_unheld_runs(study, candidate)]))
    return candidate


def _size(n_runs: int, n_items: int, dim: int) -> str:
    return f"{counted(n_runs, 'run')} of {counted(n_items, 'item')} × {counted(dim, 'dimension')}"


def _free_name(study: Study, batch: Batch, candidate: Candidate) -> str:
    return unused_name(candidate.name, [*study.candidates, *(each.name for each in batch.candidates)])


def _unheld_runs(study: Study, candidate: Candidate) -> list[Embeddings]:
    held = {run.digest for run in study.candidates[candidate.name].runs}
    return [run for run in candidate.runs if run.digest not in held]


def _tables(study: Study, batch: Batch) -> tuple[Interactions | None, Catalogue | None]:
    """Return the log and the catalogue that the study would hold."""
    return (
        batch.log or study.load_log(),
        batch.catalogue or (study.load(study.catalogue) if study.catalogue else None),
    )


def _say_what_changes(study: Study, batch: Batch) -> None:
    for name, table in TABLES.items():
        if (new := batch.content(name)) and (old := getattr(study, name)) and new.digest != old.digest:
            st.warning(
                f"Adding these files replaces the study's {name} of {old.size} with one of "
                f"{counted(len(new), table.row)}. The two are not joined."
            )
    log, catalogue = _tables(study, batch)
    against = log or catalogue
    for candidate in batch.candidates:
        ids = candidate.runs[0].item_ids
        counts = count_matches(ids, log, catalogue)
        shares = [
            f"{percent(matched / total)} of the {what}"
            if "events" in what
            else f"{matched:,} of {total:,} {what}"
            for what, total, matched in counts.values
        ]
        text = f"{literal(candidate.name)}: {counted(len(candidate.runs), 'run')}"
        text += f", with vectors for {joined(shares)}." if shares else "."
        for kind, second in candidate.runs[0].tables.items():
            text += f" It has {len(second):,} {SECOND_TABLES[kind]}."
        if against and counts["matched"][0] < counts["total"][0] / 2:
            st.warning(f"{text} {plain(describe_misses(near_misses(against.item_ids, ids)))}")
        else:
            st.markdown(text)
