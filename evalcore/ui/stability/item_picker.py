"""Choosing items by title or id. The URL holds the choice, as ids, so that a link restores it."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from evalcore.features.stability.items import Items
from evalcore.present.section import Section
from evalcore.ui import url
from evalcore.ui.display import show_table
from evalcore.ui.sections import show_section
from evalcore.ui.text import literal, plain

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


def pick_items(items: Items, parameter: str, label: str, most: int, place: Any = st) -> list[str]:
    """Return up to ``most`` ids; one more pushes the earliest out. The box goes in ``place``, and the choice here."""
    chosen = [item for item in dict.fromkeys(st.query_params.get_all(parameter)) if items.has(item)][-most:]
    if unknown := [item for item in st.query_params.get_all(parameter) if not items.has(item)]:
        st.toast(f"Not every run here has the item {literal(unknown[0])}.")
    url.write(parameter, chosen)
    key = f"pick-{parameter}"

    def add(text: str | None) -> None:
        st.session_state[key] = None
        if text and (item := _item_meant(items, text, parameter)):
            url.write(parameter, [*chosen, item])

    matches = st.session_state.get(f"matches-{parameter}", [])
    listed = items.listed_names if len(items) <= _MOST_OPTIONS else []
    st.html(_SEARCH_ROW)
    # Unlike a multiselect, this box closes its list on a choice, and so uncovers the picture and keeps the focus.
    place.selectbox(
        label,
        list(dict.fromkeys(matches + listed)),
        index=None,
        key=key,
        on_change=url.with_value(key, add),
        placeholder="An id or words of a title",
        accept_new_options=True,
        filter_mode="contains",
    )
    with st.container(horizontal=True):
        for item in chosen:
            drop = partial(url.write, parameter, [other for other in chosen if other != item])
            st.button(
                plain(items.names[item]), f"drop-{parameter}-{item}", on_click=drop, icon=":material/close:"
            )
    return chosen


def show_with_items(section: Section) -> None:
    """Draw a section whose tables list items."""
    show_section(replace(section, tables=()))
    for table in section.shown_tables:
        show_items(table.download, table.name, table.name)


def show_items(table: pd.DataFrame, name: str, title: str) -> None:
    """Draw a table of items, in which choosing a row chooses that item. The download holds every row."""

    def choose(state: Any) -> None:
        if rows := state.selection.rows:
            url.write("item", str(table.index[rows[0]]))

    columns = {each: st.column_config.NumberColumn(each.replace("_", " "), format="%.2f") for each in _SHARES}
    # Long titles would push the numbers out of sight.
    columns["title"] = st.column_config.TextColumn(width="medium")
    cut = f": the first {_MOST_ROWS:,} of {len(table):,}" if len(table) > _MOST_ROWS else ""
    st.caption(f"{title}{cut}. Choose a row to see that item.")
    show_table(
        table.head(_MOST_ROWS),
        name,
        table,
        on_select=url.with_value(f"table-{name}", choose),
        selection_mode="single-row",
        column_config=columns,
        placeholder="",
        height=280,
    )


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
    listed = f" The list now opens with {min(len(places), _MOST_MATCHES)} of them." if len(places) else ""
    st.toast(f"{len(places):,} items match {literal(text)}.{listed}", duration="long")
    return None
