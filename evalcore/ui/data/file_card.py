"""One waiting file: what it was taken for, the reader's question, and its columns for correction."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from evalcore.domain import InputError
from evalcore.readers.cells import as_text
from evalcore.readers.options import DATE_ORDERS, LABEL_RULES, NO_COLUMN, ROLES, Question, Remarks
from evalcore.readers.sorting import ID_LIST, SKIPPED, USES, Batch, Entry
from evalcore.readers.table import INDEX, RawTable
from evalcore.ui.text import literal, prose, show_error
from evalcore.ui.url import with_value

_GUESS = "(guess)"
_ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be", "cp1252", "latin-1", "cp1250", "cp1251", "shift_jis", "gbk")
_DELIMITERS = {",": ",", ";": ";", "\t": "tab", "|": "|", " ": "space"}
_BYTES = {None: _GUESS, True: "packed bits", False: "numbers"}
_SHOWN_ROWS, _SHOWN_COLUMNS, _SHOWN_LETTERS = 5, 30, 80
_SWITCHES = {
    "drop_bad": "Leave out the bad rows",
    "row_numbers": "Use row numbers, from 0, as ids",
    "drop_zero": "Leave out zero vectors",
}

Take = Callable[[Any], object]


@dataclass(frozen=True)
class FileCard:
    """One answer can change the reader's other guesses, so each control is set from the entry at every run."""

    batch: Batch
    entry: Entry

    def show(self) -> None:
        entry, reading = self.entry, self.entry.reading
        # A model's rankings and scores have no other use.
        is_sorted = entry.use in (None, *USES)
        about, use, name = (
            st.columns([3, 1, 1], vertical_alignment="center") if is_sorted else [st.container()] * 3
        )
        about.markdown(literal(entry.source.name) + (f" holds {reading.summary}." if reading else ""))
        if is_sorted:
            with use:
                self._choice("Use as", USES, entry.use, partial(self._set, "use"))
        if reading and entry.is_second_table:
            owner = self.batch.owner_of(entry)
            with name:
                self._choice(
                    "Candidate", list(self.batch.owners), owner, partial(setattr, entry, "candidate")
                )
            if owner is None:
                st.warning(
                    "Whose are these? Choose the candidate, or drop its item vectors too.",
                    icon=":material/help:",
                )
        elif reading and len(reading.candidates) == 1:
            bound = self._bound("name", entry.candidate, partial(setattr, entry, "candidate"))
            name.text_input("Candidate", help="Files with one name become runs of one candidate.", **bound)
        if isinstance(entry.error, Question):
            st.warning(prose(entry.error), icon=":material/help:")
            self._ask(entry.error)
        elif entry.error:
            show_error(entry.error)
        if reading and reading.remarks.lines:
            about.caption(prose(" ".join(reading.remarks.lines)))
        if reading and reading.remarks.events:
            self._events(reading.remarks)
        if entry.gives_ids:
            st.caption("It also gives its ids, in row order, to the vectors that have none.")
        if entry.use not in (ID_LIST, SKIPPED):
            key = f"details-{entry.number}"
            with st.expander("Columns and first rows", key=key, on_change="rerun", type="compact") as details:
                if details.open and entry.table is not None:
                    self._columns(entry.table)
                    self._options(entry.table)
                if details.open:
                    self._decoding()

    def _ask(self, question: Question) -> None:
        option = question.option
        if option == "row_numbers":
            self._id_list("Take the ids from")
        if option in _SWITCHES:
            st.button(
                _SWITCHES[option], f"answer-{self.entry.number}", on_click=self._set, args=(option, True)
            )
        elif option == "packed_bits":
            self._bytes("Read as")
        elif option == "encoding":
            self._choice("Read as", _ENCODINGS, None, partial(self._set, option))
        elif role := option.partition(".")[2]:
            self._choice(f"Column of the {role}", question.choices, None, partial(self._set_column, option))
        elif option != "kind":
            label = "Read as" if option == "dates" else "Read"
            self._choice(label, question.choices, None, partial(self._set, option))

    def _columns(self, table: RawTable) -> None:
        st.dataframe(_first_rows(table), hide_index=True)
        kind, found, choices = self.entry.kind, self._found_columns(), [_GUESS, NO_COLUMN, *table.columns]
        with st.container(horizontal=True):
            # The row is a column of an id list, and is asked about where it matters.
            for role in (role for role in (ROLES[kind] if kind else ()) if role != "row"):
                key, unset = f"{kind}.{role}", _GUESS if role == "vector" else NO_COLUMN
                shown = self.entry.options.columns.get(key) or found.get(role) or unset
                shown = _GUESS if ".." in shown else shown
                self._choice(role.capitalize(), choices, shown, partial(self._set_column, key))
        if kind == "embeddings" and "vector" not in found and len(table.columns) > 2:
            self._dimensions(list(table.columns))

    def _options(self, table: RawTable) -> None:
        kind, options = self.entry.kind, self.entry.options
        with st.container(horizontal=True, vertical_alignment="bottom"):
            self._switch("The first row names the columns", table.has_header, partial(self._set, "header"))
            for option in _SWITCHES if kind == "embeddings" else ["drop_bad"]:
                self._switch(_SWITCHES[option], getattr(options, option), partial(self._set, option))
            if kind == "catalogue":
                rules, rule = [*LABEL_RULES, *"123456789"], options.labels or "whole"
                self._choice("Part or level of labels like A > B", rules, rule, partial(self._set, "labels"))
            if kind == "log":
                keep = partial(self._set_events, [each for each in options.events if each != "all"])
                self._switch("Keep returns and non-clicks", "all" in options.events, keep)
                self._guessed("Dates", "dates", DATE_ORDERS, options.dates)
            if kind == "embeddings":
                self._bytes("Whole numbers are")
            if kind == "embeddings" and self._found_columns().get("item", INDEX) == INDEX:
                self._id_list("Id list")

    def _decoding(self) -> None:
        """Show how the file is opened, which matters most when it could not be."""
        options, typed = self.entry.options, partial(self._guessed, accept_new_options=True)
        delimiter = _DELIMITERS.get(options.delimiter or "", options.delimiter)
        with st.container(horizontal=True):
            typed("Encoding", "encoding", _ENCODINGS, options.encoding)
            typed("Delimiter", "delimiter", list(_DELIMITERS.values()), delimiter)
            typed("Sheet, array or file inside", "part", (), options.part)

    def _events(self, remarks: Remarks) -> None:
        kept = [kind for kind in remarks.kept_events if kind in remarks.events]
        take = partial(self._set_events, keep_all="all" in self.entry.options.events)
        titles = {kind: f"{kind} ({count:,})" for kind, count in remarks.events.items()}
        st.multiselect(
            "Events that count", titles, format_func=titles.__getitem__, **self._bound("events", kept, take)
        )

    def _dimensions(self, headings: list[str]) -> None:
        """List the other columns, since the dimensions may be thousands."""
        reading, key = self.entry.reading, f"not-dimensions-{self.entry.number}"
        dimensions = reading.remarks.dimensions if reading else []
        if reading:
            st.session_state[key] = sorted(set(headings) - set(dimensions), key=headings.index)

        def choose(names: list[str]) -> None:
            left_out = set(names)
            spans = [
                f"{name}..{name}" for name in dict.fromkeys(dimensions + headings) if name not in left_out
            ]
            self._set_column("embeddings.vector", ",".join(spans) or _GUESS)

        st.multiselect("Columns that are no dimensions", headings, key=key, on_change=with_value(key, choose))

    def _bytes(self, label: str) -> None:
        values, shown = (
            {word: value for value, word in _BYTES.items()},
            _BYTES[self.entry.options.packed_bits],
        )
        self._choice(label, list(values), shown, lambda word: self._set("packed_bits", values[word]))

    def _id_list(self, label: str) -> None:
        if lists := {source.name: source for source in self.batch.id_lists}:
            chosen = self.entry.options.ids and self.entry.options.ids.name
            self._choice(label, list(lists), chosen, lambda name: self._set("ids", lists[name]))
        else:
            st.caption("Upload its ids, one a line and in row order, as `ids.txt` or with the use *id list*.")

    def _guessed(
        self, label: str, option: str, choices: Sequence[str], value: str | None, **more: Any
    ) -> None:
        """Offer a choice that may be left to the reader."""
        offered = list(dict.fromkeys([_GUESS, *choices, shown := value or _GUESS]))
        self._choice(
            label, offered, shown, lambda new: self._set(option, None if new == _GUESS else new), **more
        )

    def _choice(self, label: str, choices: Sequence[str], value: str | None, take: Take, **more: Any) -> None:
        bound = self._bound(label, value if value in choices else None, lambda new: new and take(new))
        st.selectbox(label, choices, 0 if value in choices else None, width=190, **bound, **more)

    def _switch(self, label: str, value: bool, take: Take) -> None:
        st.checkbox(label, **self._bound(label, value, take))

    def _bound(self, name: str, value: Any, take: Take) -> dict[str, Any]:
        """Return the arguments that make a widget show ``value`` and give a change to ``take``."""
        st.session_state[key := f"{name}-{self.entry.number}"] = value
        return {"key": key, "on_change": with_value(key, take)}

    def _found_columns(self) -> dict[str, str]:
        return self.entry.reading.remarks.columns if self.entry.reading else {}

    def _set(self, option: str, value: Any) -> None:
        try:
            self.batch.change(self.entry, **{option: value})
        except InputError as error:
            st.toast(prose(error))

    def _set_column(self, key: str, column: str) -> None:
        columns = {**self.entry.options.columns, key: column}
        self._set("columns", {role: name for role, name in columns.items() if name != _GUESS})

    def _set_events(self, kinds: list[str], keep_all: bool) -> None:
        self._set("events", [*kinds, "all"] if keep_all else kinds)


def _first_rows(table: RawTable) -> pd.DataFrame:
    shown = list(table.columns.items())[:_SHOWN_COLUMNS]
    cells = {name: pd.Series(as_text(column[:_SHOWN_ROWS]), dtype="str") for name, column in shown}
    return pd.DataFrame({name: texts.str[:_SHOWN_LETTERS] for name, texts in cells.items()})
