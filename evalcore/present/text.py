"""Sections as plain text, for a terminal and for ``print``."""

import textwrap
from collections.abc import Iterable

from evalcore.domain.wording import escape_controls
from evalcore.present.section import Section, Table

_WIDTH = 100


def as_text(sections: Iterable[Section], *, details: bool = False) -> str:
    return "\n\n".join(_section(section) for section in sections if details or not section.detail)


def _section(section: Section) -> str:
    lines = [_wrapped(text) for text in (section.title, section.answer, *section.paragraphs) if text]
    for table in section.shown_tables:
        lines += ["", _wrapped(f"{table.name}:"), *_rows(table)]
    if section.bullets and section.shown_tables:
        lines.append("")
    return "\n".join([*lines, *(_wrapped(bullet, "- ") for bullet in section.bullets)]).lstrip("\n")


def _rows(table: Table) -> list[str]:
    """Line numbers up on the right, and words on the left."""
    numeric, columns = table.frame.select_dtypes("number").rename(columns=table.headings).columns, []
    for name, cells in table.cells().items():
        texts = [escape_controls(" ".join(str(text).split())) for text in (name, *cells)]
        pad, width = str.rjust if name in numeric else str.ljust, max(map(len, texts))
        columns.append([pad(text, width) for text in texts])
    return ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]


def _wrapped(text: str, bullet: str = "") -> str:
    """Flags, paths and names stay on one line, so that they can be copied."""
    return textwrap.fill(
        escape_controls(" ".join(text.split())),
        _WIDTH,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_long_words=False,
        break_on_hyphens=False,
    )
