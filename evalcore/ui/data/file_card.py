"""One waiting file: what it was taken for, the reader's question, and its columns for correction."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from evalcore.domain import InputError
from evalcore.domain.wording import without_flags
from evalcore.readers import Question
from evalcore.readers.cells import as_text
from evalcore.readers.options import DATE_ORDERS, LABEL_RULES, NO_COLUMN, ROLES
from evalcore.readers.sorting import ID_LIST, SKIPPED, USES, Batch, Entry
from evalcore.readers.table import INDEX, RawTable, Remarks
from evalcore.ui.text import literal, plain, show_error
from evalcore.ui.url import with_value

_GUESS = "(guess)"
_ENCODINGS = (
    "utf-8",
    "utf-16-le",
    "utf-16-be",
    "cp1252",
    "iso8859-1",
    "cp1250",
    "cp1251",
    "shift_jis",
    "gbk",
)
_DELIMITERS = {",": ",", ";": ";", "\t": "tab", "|": "|", " ": "space"}
_BYTES = {None: _GUESS, True: "packed bits", False: "numbers"}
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
                on_change=with_value(key, lambda new: setattr(entry, "candidate", new)),
                help="Files with one name become runs of one candidate.",
            )
        if isinstance(entry.error, Question):
            st.warning(plain(entry.error.text), icon=":material/help:")
            _ask(batch, entry, entry.error)
        elif entry.error:
            show_error(entry.error)
        if entry.reading and (notes := entry.reading.remarks.notes):
            about.caption(plain(without_flags(" ".join(notes))))
        if entry.reading and entry.reading.remarks.events:
            _events(batch, entry, entry.reading.remarks)
        if entry.gives_ids:
            st.caption("It also gives its ids, in row order, to the vectors that have none.")
        if entry.use not in (ID_LIST, SKIPPED):
            details = st.expander(
                "Columns and first rows", key=f"details-{entry.number}", on_change="rerun", type="compact"
            )
            if details.open:
                with details:
                    if entry.table is not None:
                        _details(batch, entry, entry.table)
                    _text_form(batch, entry)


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
    elif option == "packed_bits":
        _bytes_choice(batch, entry)
    elif option == "encoding":
        st.caption("If it is text, set its encoding under *Columns and first rows*.")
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
            _choice(
                entry,
                role.capitalize(),
                choices,
                _GUESS if ".." in shown else shown,
                _column_setter(batch, entry, key),
            )
    if entry.kind == "embeddings" and "vector" not in found and len(table.columns) > 2:
        _dimensions(batch, entry, list(table.columns))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _switch(entry, "The first row names the columns", table.has_header, _setter(batch, entry, "header"))
        for option in _SWITCHES if entry.kind == "embeddings" else ["drop_bad"]:
            _switch(entry, _SWITCHES[option], getattr(options, option), _setter(batch, entry, option))
        if entry.kind == "catalogue":
            rules = [*LABEL_RULES, *"123456789"]
            _choice(
                entry,
                "Part or level of labels like A > B",
                rules,
                options.labels or "whole",
                _setter(batch, entry, "labels"),
            )
        if entry.kind == "log":
            kinds = [kind for kind in options.events if kind != "all"]
            _switch(
                entry,
                "Keep returns and non-clicks",
                "all" in options.events,
                lambda keep: batch.change(entry, events=[*kinds, "all"] if keep else kinds),
            )
            _guessed_choice(entry, "Dates", DATE_ORDERS, options.dates, _setter(batch, entry, "dates"))
        if entry.kind == "embeddings":
            _bytes_choice(batch, entry, "Whole numbers are")
        if entry.kind == "embeddings" and found.get("item", INDEX) == INDEX:
            _id_list_choice(batch, entry, "Id list")


def _text_form(batch: Batch, entry: Entry) -> None:
    """How the file is opened, which matters most when it could not be."""
    options = entry.options

    def setter(option: str) -> Callable[[str | None], None]:
        def take(value: str | None) -> None:
            try:
                batch.change(entry, **{option: value})
            except InputError as error:
                st.toast(plain(error))

        return take

    with st.container(horizontal=True):
        _guessed_choice(entry, "Encoding", _ENCODINGS, options.encoding, setter("encoding"), is_open=True)
        delimiter = _DELIMITERS.get(options.delimiter or "", options.delimiter)
        _guessed_choice(
            entry, "Delimiter", list(_DELIMITERS.values()), delimiter, setter("delimiter"), is_open=True
        )
        _guessed_choice(entry, "Sheet, array or file inside", (), options.part, setter("part"), is_open=True)


def _events(batch: Batch, entry: Entry, remarks: Remarks) -> None:
    key, keeps_all = f"events-{entry.number}", "all" in entry.options.events
    st.session_state[key] = [kind for kind in remarks.kept_events if kind in remarks.events]
    st.multiselect(
        "Events that count",
        list(remarks.events),
        format_func=lambda kind: f"{kind} ({remarks.events[kind]:,})",
        key=key,
        on_change=with_value(
            key, lambda new: batch.change(entry, events=new + (["all"] if keeps_all else []))
        ),
    )


def _dimensions(batch: Batch, entry: Entry, headings: list[str]) -> None:
    """The others are listed, since the dimensions may be thousands."""
    key = f"not-dimensions-{entry.number}"
    dimensions = entry.reading.remarks.dimensions if entry.reading else []
    if entry.reading:
        st.session_state[key] = sorted(set(headings) - set(dimensions), key=headings.index)

    def choose(names: list[str]) -> None:
        left_out = set(names)
        chosen = [name for name in dict.fromkeys(dimensions + headings) if name not in left_out]
        spans = ",".join(f"{name}..{name}" for name in chosen)
        _column_setter(batch, entry, "embeddings.vector")(spans or _GUESS)

    st.multiselect("Columns that are no dimensions", headings, key=key, on_change=with_value(key, choose))


def _bytes_choice(batch: Batch, entry: Entry, label: str = "Read as") -> None:
    values = {word: value for value, word in _BYTES.items()}
    shown = _BYTES[entry.options.packed_bits]
    _choice(entry, label, list(values), shown, lambda word: batch.change(entry, packed_bits=values[word]))


def _guessed_choice(
    entry: Entry,
    label: str,
    choices: Sequence[str],
    value: str | None,
    take: Callable[[Any], None],
    is_open: bool = False,
) -> None:
    """A choice that may be left to the reader. If ``is_open``, another can be typed."""
    offered = list(dict.fromkeys([_GUESS, *choices, value or _GUESS]))
    _choice(
        entry,
        label,
        offered,
        value or _GUESS,
        lambda chosen: take(None if chosen == _GUESS else chosen),
        is_open,
    )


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
    entry: Entry,
    label: str,
    choices: Sequence[str],
    value: str | None,
    take: Callable[[Any], None],
    is_open: bool = False,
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
        accept_new_options=is_open,
        on_change=with_value(key, lambda new: take(new) if new else None),
    )


def _switch(entry: Entry, label: str, value: bool, take: Callable[[Any], None]) -> None:
    key = f"{label}-{entry.number}"
    st.session_state[key] = value
    st.checkbox(label, key=key, on_change=with_value(key, take))


def _first_rows(table: RawTable) -> pd.DataFrame:
    shown = list(table.columns.items())[:_SHOWN_COLUMNS]
    cells = {
        name: pd.Series(as_text(column[:_SHOWN_ROWS]), dtype="str").str[:_SHOWN_LETTERS]
        for name, column in shown
    }
    return pd.DataFrame(cells)
