"""Whether a table holds embeddings, a log, a catalogue, judgements or queries."""

import re

import pyarrow as pa

from evalcore.readers import names
from evalcore.readers.columns import is_list
from evalcore.readers.embeddings import numbered_columns
from evalcore.readers.options import KINDS, Kind, Question, ReadOptions, listed
from evalcore.readers.table import RawTable
from evalcore.readers.times import looks_like_times


def guess_kind(table: RawTable, options: ReadOptions, file_name: str = "") -> Kind:
    headings = list(table.columns)

    def has(*roles: str) -> bool:
        return any(map(options.columns.get, roles)) or bool(table.known_as(*roles))

    for kind in KINDS:
        if {key.partition(".")[0] for key in options.columns} == {kind}:
            return kind
    if (has("user") and has("item")) or _is_log_by_longer_names(table):
        return "log"
    if for_search := _search_kind(table, file_name.lower()):
        return for_search
    cells = [name for name in headings[:50] if table.is_vector(name)]
    if cells and has("user") and not has("vector"):
        return "log"
    if cells and (has("vector") or not has("label", "title") or is_list(table.columns[cells[0]].type)):
        return "embeddings"
    numbered = numbered_columns(table)
    if numbered and (len(numbered) > 2 or not has("title") or table.has_fractions(numbered[0])):
        return "embeddings"
    is_dated = any(looks_like_times(table.sample(name)) for name in headings[:8])
    if not table.has_header and len(headings) <= 8 and is_dated and table.distinct_share(headings[0]) < 0.9:
        return "log"
    unnamed = [name for name in headings[:12] if not names.is_known(name)]
    if sum(table.has_fractions(name) for name in unnamed) >= 2:
        return "embeddings"
    if has("user") and (has("time") or not has("label", "title")):
        return "log"
    if has("label", "title", "brand", "description", "price"):
        return "catalogue"
    is_numbers = len(unnamed) > 1 and all(table.is_numeric(name) for name in unnamed[1:])
    if table.has_header or len(headings) > 5:
        if is_numbers:
            return "embeddings"
    elif len(headings) > 1 and len(table) > 1 and not pa.types.is_nested(table.columns[headings[1]].type):
        is_timed = any(looks_like_times(table.sample(name)) for name in headings[2:])
        is_timed |= looks_like_times(table.sample(headings[0]), or_numbers=False)
        if is_timed or table.distinct_share(headings[0]) < 1:
            return "log"
        if not is_numbers:
            return "catalogue"
        if len(headings) > 2:
            return "embeddings"
    text = f"Does it hold embeddings, a catalogue or a log? Its columns are {listed(headings)}."
    raise Question(text, "Say which with --as embeddings, --as catalogue or --as log.", "kind", KINDS)


def _search_kind(table: RawTable, file_name: str) -> Kind | None:
    """BEIR's queries look like its corpus, and qrels have no header, so the file's name counts too."""
    has = table.known_as
    if len(headings := list(table.columns)) > 30 or has("vector") or len(numbered_columns(table)) > 1:
        return None
    if has("query") and has("item", "document"):
        return "judgements"
    if not table.has_header and len(headings) <= 4:
        is_trec = len(headings) == 4 and table.values_of(headings[1], 1) in (["0"], ["Q0"])
        if is_trec or re.search("qrel|judg", file_name):
            return "judgements"
    is_texts = len(headings) <= 4 and not all(table.is_numeric(name) for name in headings)
    is_texts = is_texts and not any(table.is_vector(name) or table.has_fractions(name) for name in headings)
    return "queries" if is_texts and (has("query") or re.search("queries|topics", file_name)) else None


def _is_log_by_longer_names(table: RawTable) -> bool:
    named = table.known_as
    items = [name for name in table.columns if names.is_like(name, "item")]
    if not items or not any(names.is_like(name, "person", "visit") for name in table.columns):
        return False
    if not named("label", "title"):
        return not (named("vector") or numbered_columns(table))
    # A catalogue may say who added an item and when, but it lists each item and title once.
    has_repeats = any(table.distinct_share(name) < 0.9 for name in items[:1] + named("title"))
    has_events = any(re.search("quantity|qty|event", names.plain(name)) for name in table.columns)
    return bool(named("time")) and has_repeats and has_events
