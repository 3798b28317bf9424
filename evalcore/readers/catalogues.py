"""A table as a catalogue."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.domain import Catalogue
from evalcore.domain.catalogue import NUMBER_COLUMNS, TEXT_COLUMNS
from evalcore.domain.ids import as_ids
from evalcore.readers import limits, names
from evalcore.readers.cells import (
    as_text,
    flaw,
    is_list,
    mask,
    matches,
    optional_numbers,
    parse_ids,
    repeated,
)
from evalcore.readers.options import ReadOptions, quoted
from evalcore.readers.roles import Roles, distinct_share, is_empty, is_numeric, is_vector
from evalcore.readers.table import INDEX, Column, RawTable, Remarks
from evalcore.readers.times import looks_like_times

_LABEL_DIVIDER = r"\s*(?:\||>|›|»)\s*"


def build_catalogue(table: RawTable, options: ReadOptions, remarks: Remarks) -> Catalogue:
    limits.require_at_most(len(table), limits.MAX_ITEMS, "items")
    roles = Roles(table, "catalogue", options, remarks)
    _find_columns(table, roles)
    roles.note_unused()
    ids = parse_ids(table.columns[roles.found["item"]], "item ids", remarks)
    frame = pd.DataFrame(index=range(len(table)))
    for role, name in roles.found.items():
        if role in NUMBER_COLUMNS:
            frame[role] = optional_numbers(table.columns[name], name, table.decimal_comma, remarks)
        elif role in TEXT_COLUMNS:
            column = table.columns[name]
            texts = _labels(column, options, remarks) if role == "label" else as_text(column)
            frame[role] = pd.array(texts, dtype="str")
    no_id = mask(ids.is_null())
    repeats = repeated(ids, ~no_id)
    flaws = flaw(no_id, "rows have no item id") + flaw(repeats, "item ids repeat an earlier one", ids)
    remarks.drop_or_ask([*table.flaws, *flaws], options)
    return Catalogue(frame.set_axis(as_ids(ids))[~(no_id | repeats)])


def _find_columns(table: RawTable, roles: Roles) -> None:
    roles.by_name("item", "item", "key")
    for role in (*TEXT_COLUMNS, *NUMBER_COLUMNS):
        roles.by_name(role)
    plain = [name for name in roles.free if not is_vector(table, name)]
    index_last = sorted(plain, key=lambda name: name == INDEX)
    unique = (name for name in index_last if distinct_share(table, name) == 1)
    if table.has_header:
        roles.by_guess("item", (name for name in plain if names.plain(name).endswith("id") or name == INDEX))
    roles.by_guess("item", unique if table.has_header else plain)
    roles.require("item")
    if table.has_header:
        labels = (name for name in roles.free if re.search("category|label|genre", names.plain(name)))
        roles.by_guess("label", labels)
        return
    texts = [name for name in roles.free if not (is_numeric(table, name) or is_empty(table, name))]
    texts = [name for name in texts if not looks_like_times(table.sample(name))]
    if len(texts) > 1 or (texts and distinct_share(table, texts[0]) > 0.5):
        roles.by_guess("title", sorted(texts, key=lambda name: -distinct_share(table, name)))
    roles.by_guess("label", (name for name in texts if name in roles.free))


def _labels(column: Column, options: ReadOptions, remarks: Remarks) -> pa.Array:
    labels = as_text(column)
    if not is_list(column.type) and matches(labels, r"^\d+\.0$").any():
        labels = parse_ids(labels, "labels", remarks)
    if (unknown := matches(labels, r"^(?:#?N/A|NULL|NaN|nan|<NA>|\\N)$")).any():
        remarks.note(
            f"{unknown.sum():,} labels such as {quoted(labels[int(unknown.argmax())])} count as unknown."
        )
        labels = pc.if_else(unknown, None, labels)
    several = matches(labels, _LABEL_DIVIDER)
    if not several.any() or options.labels == "whole":
        return labels
    if options.labels is None:
        remarks.note(
            f"{several.sum():,} label cells have several parts, such as {quoted(labels[int(several.argmax())])}. "
            "Each whole cell is one class (--labels first, last or a level)."
        )
        return labels
    distinct = pc.dictionary_encode(labels)
    parts = pc.split_pattern_regex(distinct.dictionary, _LABEL_DIVIDER).to_pylist()
    if options.labels.isdigit():
        picked = [" > ".join(path[: int(options.labels)]) for path in parts]
    else:
        picked = [path[0 if options.labels == "first" else -1] for path in parts]
    remarks.note(f"The label rule {options.labels!r} leaves {len(np.unique(picked)):,} classes.")
    return pa.array(picked, pa.large_string()).take(distinct.indices)
