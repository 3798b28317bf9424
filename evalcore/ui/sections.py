"""A result's sections on a page."""

from collections.abc import Iterable

import streamlit as st

from evalcore.domain.file_names import file_name
from evalcore.present.section import Section, Table
from evalcore.ui.display import show_chart, show_table
from evalcore.ui.text import plain, without_flags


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


def show_section(section: Section, key: str = "") -> None:
    """Draw all but the title, for which a page has its own heading or tab. ``key`` names the figure's file."""
    if section.answer:
        st.markdown(f"**{_markdown(section.answer)}**")
    for paragraph in filter(None, section.paragraphs):
        st.markdown(_markdown(paragraph))
    if section.figure:
        show_chart(section.figure(), key or file_name(section.title.lower()))
    if section.facts:
        for column, fact in zip(st.columns(len(section.facts)), section.facts, strict=True):
            with column.container(gap=None):
                st.metric(plain(fact.name), plain(fact.value))
                st.caption(_markdown(fact.explanation))
    if section.warnings:
        st.warning(_markdown(" ".join(section.warnings)), icon=":material/warning:")
    for table in section.shown_tables:
        _show_table(table)
    show_notes(section.notes)


def show_notes(notes: Iterable[str]) -> None:
    if lines := [f"- {_markdown(note)}" for note in notes if note]:
        st.markdown("\n".join(lines))


def _show_table(table: Table) -> None:
    """Numbers stay numbers, so that their columns sort."""
    numbers = table.frame.select_dtypes("number").reset_index(drop=True)
    frame, fraction = table.cells(), st.column_config.NumberColumn(format=f"%.{table.digits}f")
    frame[numbers.columns] = numbers
    formats = dict.fromkeys(numbers.select_dtypes("floating"), fraction)
    st.caption(plain(table.name))
    show_table(frame, table.name, download=table.download, column_config=formats, placeholder="")


def _markdown(sentence: str) -> str:
    return plain(without_flags(sentence))
