"""How a result shows in a notebook."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from html import escape

from evalcore.domain import InputError
from evalcore.present.section import Section


def as_notebook_html(sections: Iterable[Section]) -> str:
    """The classes keep Jupyter from setting what lies between two dollar signs as a formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(map(_section, sections))}</div>'


def _section(section: Section) -> str:
    body = [f"<p><b>{escape(section.answer)}</b></p>"] if section.answer else []
    body += [f"<p>{escape(paragraph)}</p>" for paragraph in section.paragraphs if paragraph]
    for table in section.shown_tables:
        body += [f"<p><i>{escape(table.name)}</i></p>", table.cells().to_html(index=False)]
    if section.bullets:
        body += ["<ul>", *(f"<li>{escape(bullet)}</li>" for bullet in section.bullets), "</ul>"]
    title = escape(section.title)
    if section.detail:
        return f"<details><summary>{title}</summary>{''.join(body)}</details>"
    return (title and f"<h4>{title}</h4>") + "".join(body)


@contextmanager
def notebook_extra() -> Iterator[None]:
    """Import a widget inside this, and a missing package becomes an error with the remedy."""
    try:
        yield
    except ModuleNotFoundError:
        raise InputError(
            "Widgets need the extra 'notebook'. In the project's folder, run: pip install '.[notebook]'"
        ) from None
