"""Keyword search: BM25 on the catalogue's text."""

import re
from collections.abc import Iterable, Iterator
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import Catalogue, InputError
from evalcore.domain.catalogue import OTHER_TEXT, TEXT_COLUMNS

Ranking = tuple[NDArray[np.integer], NDArray[np.floating]]
"""One query's item rows, ascending, and their scores. An item that is not among them is not ranked."""

# Chinese, Japanese and Thai put no spaces between words, so each of their characters is a term.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_TERM = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]{{2,}}")
_INDEXES: WeakKeyDictionary[Catalogue, Any] = WeakKeyDictionary()


def text_columns(columns: Iterable[str]) -> list[str]:
    """Keywords search all the text that an encoder could have read."""
    return [name for name in columns if name in TEXT_COLUMNS or name.startswith(OTHER_TEXT)]


def keyword_rankings(catalogue: Catalogue, texts: Iterable[str]) -> Iterator[Ranking]:
    """Yield for each text the catalogue's rows that share a term with it."""
    if catalogue not in _INDEXES:
        _INDEXES[catalogue] = _index_of(catalogue)
    index = _INDEXES[catalogue]
    for text in texts:
        scores = index.get_scores_from_ids(index.get_tokens_ids(_TERM.findall(text.lower())))
        rows = np.flatnonzero(scores > 0)
        yield rows, scores[rows]


def _index_of(catalogue: Catalogue) -> Any:
    """Use no stemmer and no stop words, since the language is not known."""
    import bm25s

    columns = [catalogue.table[name].fillna("") for name in text_columns(catalogue.columns)]
    texts = [" ".join(cells) for cells in zip(*columns, strict=True)]
    terms = bm25s.tokenize(texts, token_pattern=_TERM.pattern, stopwords=[], show_progress=False)
    if not terms.vocab:
        raise InputError("The catalogue's text holds no words to search. Give the items titles.")
    index = bm25s.BM25()
    index.index(terms, show_progress=False)
    return index
