"""One waiting file: what it was taken for, the reader's question, and its columns for correction."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from evalcore.readers import Question
from evalcore.readers.cells import as_text
from evalcore.readers.options import LABEL_RULES, NO_COLUMN, ROLES
from evalcore.readers.sorting import USES, Batch, Entry
from evalcore.readers.table import RawTable
from evalcore.ui.text import literal, plain, show_error

_GUESS = "(guess)"
_SHOWN_ROWS, _SHOWN_COLUMNS, _SHOWN_LETTERS = 5, 30, 80
_SWITCHES = {
    "drop_bad": "Leave out the bad rows",
    "row_numbers": "Use row numbers, from 0, as ids",
    "drop_zero": "Leave out zero vectors",
}


def file_card(batch: Batch, entry: Entry) -> None:
    with st.container(border=True):
        about, use, name = st.columns([3, 1, 1], vertical_alignment="center")
        about.markdown(
            literal(entry.source.name) + (f" holds {entry.reading.summary}." if entry.reading else "")
        )
        with use:
            _choice(entry, "Use as", USES, entry.use, lambda value: batch.change(entry, use=value))
        if entry.reading and len(entry.reading.candidates) == 1:
            key = f"name-{entry.number}"
            name.text_input(
                "Candidate",
                entry.candidate,
                key=key,
                on_change=lambda: setattr(entry, "candidate", st.session_state[key]),
                help="Files with one name become runs of one candidate.",
            )
        if isinstance(entry.error, Question):
            st.warning(plain(entry.error.text), icon=":material/help:")
            _ask(batch, entry, entry.error)
        elif entry.error:
            show_error(entry.error)
        if entry.reading and (notes := entry.reading.remarks.notes):
            # Here the controls below stand in for the flags that a note names.
            about.caption(plain(" ".join(re.sub(r" \(--[^()]*\)(?=\.$)", "", note) for note in notes)))
        if entry.table is not None and entry.kind:
            details = st.expander(
                "Columns and first rows", key=f"details-{entry.number}", on_change="rerun", type="compact"
            )
            if details.open:
                with details:
                    _details(batch, entry, entry.table)


def _ask(batch: Batch, entry: Entry, question: Question) -> None:
    option = question.option
    if option == "row_numbers":
        _id_list_choice(batch, entry, "Take the ids from")
    if option in _SWITCHES:
        st.button(
            _SWITCHES[option],
            key=f"answer-{entry.number}",
            on_click=batch.change,
            args=(entry,),
            kwargs={option: True},
        )
    elif "." in option:
        _choice(
            entry,
            f"Column of the {option.partition('.')[2]}",
            question.choices,
            None,
            _column_setter(batch, entry, option),
        )
    elif option != "kind":
        _choice(
            entry,
            "Read as" if option == "dates" else "Read",
            question.choices,
            None,
            _setter(batch, entry, option),
        )


def _details(batch: Batch, entry: Entry, table: RawTable) -> None:
    st.dataframe(_first_rows(table), hide_index=True)
    found, options = entry.reading.remarks.columns if entry.reading else {}, entry.options
    with st.container(horizontal=True):
        for role in ROLES[entry.kind] if entry.kind else ():
            key = f"{entry.kind}.{role}"
            shown = options.columns.get(key) or found.get(role) or (_GUESS if role == "vector" else NO_COLUMN)
            choices = [_GUESS, NO_COLUMN, *table.columns]
            _choice(entry, role.capitalize(), choices, shown, _column_setter(batch, entry, key))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _switch(entry, "The first row names the columns", table.has_header, _setter(batch, entry, "header"))
        for option in _SWITCHES if entry.kind == "embeddings" else ["drop_bad"]:
            _switch(entry, _SWITCHES[option], getattr(options, option), _setter(batch, entry, option))
        if entry.kind == "catalogue":
            rules = [*LABEL_RULES, "1", "2", "3"]
            _choice(
                entry,
                "Part or level of labels like A > B",
                rules,
                options.labels or "whole",
                _setter(batch, entry, "labels"),
            )
        if entry.kind == "embeddings" and "item" not in found:
            _id_list_choice(batch, entry, "Id list")


def _id_list_choice(batch: Batch, entry: Entry, label: str) -> None:
    lists = {source.name: source for source in batch.id_lists}
    if lists:
        chosen = entry.options.ids and entry.options.ids.name
        _choice(entry, label, list(lists), chosen, lambda name: batch.change(entry, ids=lists[name]))
    else:
        st.caption(
            "Upload its ids, one a line and in row order. Unless it is named like `ids.txt`, set its use to *id list*."
        )


def _setter(batch: Batch, entry: Entry, option: str) -> Callable[[Any], None]:
    return lambda value: batch.change(entry, **{option: value})


def _column_setter(batch: Batch, entry: Entry, key: str) -> Callable[[str], None]:
    def choose(column: str) -> None:
        columns = {**entry.options.columns, key: column}
        batch.change(entry, columns={role: name for role, name in columns.items() if name != _GUESS})

    return choose


def _choice(
    entry: Entry, label: str, choices: Sequence[str], value: str | None, take: Callable[[Any], None]
) -> None:
    # The entry is the truth, and one answer can change other guesses, so the widget is set from it each time.
    key = f"{label}-{entry.number}"
    st.session_state[key] = value if value in choices else None
    st.selectbox(
        label,
        choices,
        0 if value in choices else None,
        key=key,
        width=190,
        on_change=lambda: take(st.session_state[key]) if st.session_state[key] else None,
    )


def _switch(entry: Entry, label: str, value: bool, take: Callable[[Any], None]) -> None:
    key = f"{label}-{entry.number}"
    st.session_state[key] = value
    st.checkbox(label, key=key, on_change=lambda: take(st.session_state[key]))


def _first_rows(table: RawTable) -> pd.DataFrame:
    shown = list(table.columns.items())[:_SHOWN_COLUMNS]
    cells = {
        name: pd.Series(as_text(column[:_SHOWN_ROWS]), dtype="str").str[:_SHOWN_LETTERS]
        for name, column in shown
    }
    return pd.DataFrame(cells)
