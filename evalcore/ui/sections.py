"""A result's sections on a page."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from evalcore.domain.file_names import file_name
from evalcore.present.section import Section, Table
from evalcore.ui.display import cached, csv_button, show_chart, show_table
from evalcore.ui.text import plain, prose

_MOST_ROWS_UNSCROLLED = 20


def show_sections(sections: Iterable[Section]) -> None:
    """A detail is worked out only once its expander is open."""
    for section in sections:
        if not section.detail:
            show_section(section)
        elif (
            panel := st.expander(plain(section.title), key=f"open-{section.title}", on_change="rerun")
        ).open:
            with panel:
                show_section(section)
                for table in section.tables:
                    if not table.shown:
                        csv_button(table.download, table.name)


def show_section(section: Section, key: str = "") -> None:
    """Draw all but the title, for which a page has its own heading or tab. ``key`` names the figure's file."""
    if section.answer:
        st.markdown(f"**{prose(section.answer)}**")
    for paragraph in filter(None, section.paragraphs):
        st.markdown(prose(paragraph))
    if section.figure:
        show_chart(
            section.figure(), key or file_name(section.title.lower()), "wide" if section.wide else None
        )
        if section.caption:
            st.caption(plain(section.caption))
    if section.facts:
        for column, fact in zip(st.columns(len(section.facts)), section.facts, strict=True):
            with column.container(gap=None):
                st.metric(plain(fact.name), plain(fact.value))
                st.caption(prose(fact.explanation))
    if section.warnings:
        st.warning(prose(" ".join(section.warnings)), icon=":material/warning:")
    for table in section.shown_tables:
        show_numbers(table)
    show_notes(section.notes)


def show_notes(notes: Iterable[str]) -> None:
    if lines := [f"- {prose(note)}" for note in notes if note]:
        st.markdown("\n".join(lines))


def show_numbers(table: Table) -> None:
    """Numbers stay numbers, so that their columns sort. Titles take the place of codes, in the download too."""
    columns: dict[Any, Any] = dict(table.headings)
    for name in table.sortable.select_dtypes("floating"):
        columns[name] = st.column_config.NumberColumn(table.headings.get(name), format=f"%.{table.digits}f")
    st.caption(plain(table.name))
    height = "content" if len(table.frame) <= _MOST_ROWS_UNSCROLLED else "auto"
    show_table(table.sortable, table.name, table.titled, column_config=columns, placeholder="", height=height)


def kept_sections(view: tuple[object, ...], make: Callable[[], Iterable[Section]]) -> list[Section]:
    """Keep sections and their figures out of a click. ``view`` names all that they depend on but the inputs."""
    made = st.spinner("Working this out")(lambda: list(make()))
    return [
        replace(section, figure=section.figure and partial(cached, (*view, place), section.figure))
        for place, section in enumerate(cached(view, made))
    ]
