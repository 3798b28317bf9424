"""Showing a user's text. Streamlit renders Markdown nearly everywhere, and fetches its images."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from evalcore.domain import InputError
from evalcore.domain.wording import without_flags
from evalcore.readers.options import Question

# Escaping does not stop these: links, emoji and icons are found in the text after it is parsed.
_ALWAYS_RENDERED = re.compile(r"://|www\.|@[^@]*\.[a-z]|:[\w/+-]+[:\[{]|^:+[a-z]", re.IGNORECASE)
_MARKUP = re.compile(r"[\\`*\[\]<>#$~|&]|(?<![^\W_])_|_(?![^\W_])|(?<=\S):(?=[A-Za-z])")


def literal(text: object) -> str:
    """Return a name or an id as a code span that nothing inside it can close."""
    words = " ".join(str(text).split())
    fence = "`" * (max(map(len, re.findall("`+", words)), default=0) + 1)
    return f"{fence} {words} {fence}"


def plain(sentence: object) -> str:
    """Return a sentence, with user text somewhere inside it, as Markdown that reads as it is written."""
    words = (
        literal(word) if _ALWAYS_RENDERED.search(word) else _MARKUP.sub(r"\\\g<0>", word)
        for word in str(sentence).split()
    )
    return re.sub(r"^(\d+(?=[.)] )|(?=[-+] |--))", r"\1\\", " ".join(words))


def prose(sentence: object) -> str:
    """Return one of the product's own sentences as ``plain`` does, less its advice for a terminal."""
    return plain(without_flags(sentence.text if isinstance(sentence, Question) else str(sentence)))


def answer(sentence: str) -> None:
    """Show the one plain sentence on which a page opens."""
    st.subheader(prose(sentence), anchor=False)


def show_error(error: object) -> None:
    st.error(prose(error), icon=":material/error:")


@contextmanager
def explained() -> Iterator[None]:
    """Show bad input as a message, and go on with the rest of the page."""
    try:
        yield
    except InputError as error:
        show_error(error)
