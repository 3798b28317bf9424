"""A result's sections on a page."""

from collections.abc import Iterable

import streamlit as st

from evalcore.domain.file_names import file_name
from evalcore.present.section import Section
from evalcore.ui.display import show_chart, show_table
from evalcore.ui.text import plain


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


def show_section(section: Section) -> None:
    """Draw all but the title, for which a page has its own heading or tab."""
    if section.answer:
        st.markdown(f"**{plain(section.answer)}**")
    for paragraph in section.paragraphs:
        st.markdown(plain(paragraph))
    if section.figure:
        show_chart(section.figure(), file_name(section.title.lower()))
    for table in section.shown_tables:
        show_table(table.cells(), table.name, download=table.download)
    for note in section.notes:
        st.caption(plain(note))
