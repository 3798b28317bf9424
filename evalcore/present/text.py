"""Sections as plain text, for a terminal and for ``print``."""

import textwrap
from collections.abc import Iterable

from evalcore.present.section import Section

_WIDTH = 100


def as_text(sections: Iterable[Section], *, details: bool = False) -> str:
    return "\n\n".join(_section(section) for section in sections if details or not section.detail)


def _section(section: Section) -> str:
    lines = [section.title, *(_wrapped(text) for text in (section.answer, *section.paragraphs) if text)]
    for table in section.shown_tables:
        lines += ["", f"{table.name}:", table.cells().to_string(index=False)]
    if section.notes and section.shown_tables:
        lines.append("")
    return "\n".join([*lines, *(_wrapped(note, "- ") for note in section.notes)])


def _wrapped(text: str, bullet: str = "") -> str:
    """Flags, paths and names stay on one line, so that they can be copied."""
    return textwrap.fill(
        text,
        _WIDTH,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_long_words=False,
        break_on_hyphens=False,
    )
