"""Choosing items by title or id. The URL holds the choice, as ids, so that a link restores it."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from evalcore.features.stability.items import Items
from evalcore.present.section import Section
from evalcore.ui import url
from evalcore.ui.display import show_table
from evalcore.ui.sections import show_section
from evalcore.ui.text import literal

# A longer list would slow every click, so beyond it only the server searches, on Enter.
_MOST_OPTIONS = 20_000
_MOST_MATCHES = 100
_MOST_ROWS = 1_000
# Streamlit calls the row that sends the typed words to the server "Add: ...", and has no setting for it.
_SEARCH_ROW = """<style>
[role="option"][data-key="__creatable__"] > * { display: none }
[role="option"][data-key="__creatable__"]::after {
    content: "Search whole titles, in any word order"; padding-left: 0.5rem; font-style: italic; white-space: nowrap
}
</style>"""
_SHARES = ("instability", "movement", "usual_movement", "neighbour_overlap")


def pick_items(items: Items, parameter: str, label: str, most: int, placeholder: str = "") -> list[str]:
    """Return up to ``most`` ids. One more pushes the earliest out."""
    chosen = [item for item in dict.fromkeys(st.query_params.get_all(parameter)) if items.has(item)][-most:]
    if unknown := [item for item in st.query_params.get_all(parameter) if not items.has(item)]:
        st.toast(f"Not every run here has the item {literal(unknown[0])}.")
    url.write(parameter, chosen)
    names = [str(items.names[item]) for item in chosen]
    # Each choice gets a new box, whose list is closed and so leaves the picture in view.
    key = "-".join([f"pick-{parameter}", *chosen])
    # Setting the value, even to what it is, wipes what is being typed and puts another item under the pointer.
    if st.session_state.get(key, []) != names:
        st.session_state[key] = names
    matches = st.session_state.get(f"matches-{parameter}", [])
    listed = items.listed_names if len(items) <= _MOST_OPTIONS else []
    st.html(_SEARCH_ROW)
    st.multiselect(
        label,
        list(dict.fromkeys(names + matches + listed)),
        key=key,
        on_change=url.with_value(key, lambda texts: _write_url(items, texts, parameter, most)),
        placeholder=placeholder or "Type an id or words of a title, then Enter",
        accept_new_options=True,
        filter_mode="contains",
        select_all=False,
    )
    return chosen


def show_with_items(section: Section) -> None:
    """Draw a section whose tables list items."""
    show_section(replace(section, tables=()))
    for table in section.shown_tables:
        st.caption(f"{table.name}. Choose a row to see that item.")
        show_items(table.download.head(_MOST_ROWS), table.name)


def show_items(table: pd.DataFrame, name: str) -> None:
    """Draw a table of items, in which choosing a row chooses that item."""

    def choose(state: Any) -> None:
        if rows := state.selection.rows:
            url.write("item", str(table.index[rows[0]]))

    columns = {each: st.column_config.NumberColumn(each.replace("_", " "), format="%.2f") for each in _SHARES}
    # Long titles would push the numbers out of sight.
    columns["title"] = st.column_config.TextColumn(width="medium")
    show_table(
        table,
        name,
        on_select=url.with_value(f"table-{name}", choose),
        selection_mode="single-row",
        column_config=columns,
        placeholder="",
        height=280,
    )


def _write_url(items: Items, texts: list[str], parameter: str, most: int) -> None:
    found = [_item_meant(items, text, parameter) for text in texts]
    st.query_params[parameter] = list(dict.fromkeys(item for item in found if item is not None))[-most:]


def _item_meant(items: Items, text: str, parameter: str) -> str | None:
    """Return the one item that ``text`` names or describes. Where several fit, offer them and take none."""
    if len(named := items.names.index[items.names == text]):
        return str(named[0])
    if items.has(text.strip()):
        return text.strip()
    places = items.search(text)
    if len(places) == 1:
        return str(items.table.index[places[0]])
    st.session_state[f"matches-{parameter}"] = list(items.names.iloc[places[:_MOST_MATCHES]])
    if len(places):
        st.toast(f"{len(places):,} items match {literal(text)}. Choose one from the top of the list.")
    else:
        st.toast(f"No item matches {literal(text)}.")
    return None
