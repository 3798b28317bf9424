"""How a result shows in a notebook."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from evalcore.present.section import Section


def show_sections(sections: Sequence[Section], text: str) -> None:
    """Show the sections in a cell, with the first figure in its place. A terminal shows the ``text``."""
    end = next((end for end, each in enumerate(sections, 1) if each.figure), len(sections))
    main = sections[end - 1]
    show({"text/plain": text, "text/html": as_notebook_html(sections[:end])})
    if main.figure:
        # Unlike figure.show(), this needs no extra, and opens no browser from a terminal.
        show(main.figure()._repr_mimebundle_(config={"displaylogo": False}))
        show({"text/html": as_notebook_html([Section("", paragraphs=[main.caption]), *sections[end:]])})


def show(bundle: dict[str, Any], **options: Any) -> Any:
    from IPython.display import display

    return display(bundle, raw=True, **options)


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
