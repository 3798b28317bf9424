"""Choosing items by title or id. The URL holds the choice, as ids, so that a link restores it."""

from typing import Any

import pandas as pd
import streamlit as st

from evalcore.api.items import Items
from evalcore.ui.display import show_table
from evalcore.ui.text import literal

# A longer list would slow every click, so beyond it the server searches, on Enter.
_MOST_OPTIONS = 20_000
_MOST_MATCHES = 100
_SHARES = ("instability", "movement", "usual_movement", "neighbour_overlap")


def chosen_items(items: Items, parameter: str, most: int) -> list[str]:
    return [item for item in dict.fromkeys(st.query_params.get_all(parameter)) if items.has(item)][-most:]


def pick_items(items: Items, parameter: str, label: str, most: int, placeholder: str = "") -> list[str]:
    """Up to ``most`` ids; one more pushes the earliest out."""
    key, listed = f"pick-{parameter}", len(items) <= _MOST_OPTIONS
    chosen = chosen_items(items, parameter, most)
    if unknown := [item for item in st.query_params.get_all(parameter) if not items.has(item)]:
        st.toast(f"Not every run here has the item {literal(unknown[0])}.")
        st.query_params[parameter] = chosen
    names = [str(items.names[item]) for item in chosen]
    st.session_state[key] = names
    matches = st.session_state.get(f"{key}-matches", [])
    st.multiselect(
        label,
        items.listed_names if listed else list(dict.fromkeys(names + matches)),
        key=key,
        on_change=_write_url,
        args=(items, parameter, most),
        placeholder=placeholder or ("Search by title or id" if listed else "Type a title or id, then Enter"),
        accept_new_options=not listed,
        filter_mode="contains",
        select_all=False,
    )
    return chosen


def show_items(table: pd.DataFrame, name: str, parameter: str = "item", **options: Any) -> None:
    """A table of items; choosing a row chooses that item."""

    def choose() -> None:
        if rows := st.session_state[f"table-{name}"].selection.rows:
            st.query_params[parameter] = str(table.index[rows[0]])

    columns = {each: st.column_config.NumberColumn(each.replace("_", " "), format="%.2f") for each in _SHARES}
    # Long titles would push the numbers out of sight.
    columns["title"] = st.column_config.TextColumn(width="medium")
    show_table(
        table,
        name,
        on_select=choose,
        selection_mode="single-row",
        column_config=columns,
        placeholder="",
        **options,
    )


def _write_url(items: Items, parameter: str, most: int) -> None:
    key, chosen = f"pick-{parameter}", []
    for text in st.session_state[key]:
        places = (items.names == text).to_numpy().nonzero()[0]
        if not len(places):
            places = items.search(text)
            st.session_state[f"{key}-matches"] = list(items.names.iloc[places[:_MOST_MATCHES]])
            if len(places) != 1:
                found = f"{len(places):,} items match" if len(places) else "No item matches"
                st.toast(
                    f"{found} {literal(text)}." + " The list now holds the first of them." * bool(len(places))
                )
        chosen += list(items.table.index[places[:1]])
    st.query_params[parameter] = chosen[-most:]
