"""A table as a catalogue, with its labels as classes."""

import re
from dataclasses import replace
from functools import partial

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.domain import Catalogue
from evalcore.domain.catalogue import NUMBER_COLUMNS, OTHER_TEXT, SPLIT, TEXT_COLUMNS
from evalcore.domain.ids import as_ids
from evalcore.readers import limits, names
from evalcore.readers.cells import as_text, flaw, mask, matches, optional_numbers, parse_ids, repeated
from evalcore.readers.columns import Column, is_list
from evalcore.readers.options import ReadOptions, Remarks, quoted
from evalcore.readers.roles import Roles, part_names
from evalcore.readers.table import INDEX, RawTable
from evalcore.readers.times import looks_like_times

_DIVIDER = r"\s*(?:\||>|›|»)\s*"
_WRITTEN_LIST = r"""^(?:\[+\s*['"].*\]|\{.*\})$"""
_LINK_OR_PRICE = r"^(?:https?://|www\.)|^\D{0,4}\d[\d,. ]*[.,]\d\d\D{0,4}$|^[$€£¥] ?\d+$"


def build_catalogue(table: RawTable, options: ReadOptions, remarks: Remarks) -> Catalogue:
    limits.require_at_most(len(table), limits.MAX_ITEMS, "items")
    roles = Roles(table, "catalogue", options, remarks)
    _find_columns(table, roles)
    as_named = [role for role in TEXT_COLUMNS if roles.found.get(role) == role]
    others = {*options.fields} & table.columns.keys() - {*as_named, roles.found.get("label")}
    roles.show(others)
    for label in [roles.found["label"]] if "label" in roles.found else roles.known_as("label")[:1]:
        if table.has_fractions(label):
            remarks.note(f"{quoted(label)} holds fractions, but labels are classes. Group them first.")
    ids = parse_ids(table.columns[roles.found["item"]], "item ids", remarks)
    frame = pd.DataFrame(index=range(len(table)))
    for role, name in roles.found.items():
        column = table.columns[name]
        if role in NUMBER_COLUMNS:
            frame[role] = optional_numbers(column, name, table.decimal_comma, remarks)
        elif role == "label":
            frame[role] = pd.array(_parse_labels(column, name, options.labels, remarks), dtype="str")
        elif role != "item":
            frame[role] = pd.array(part_names(column) if role == SPLIT else as_text(column), dtype="str")
    for name in others:
        frame[OTHER_TEXT + name] = pd.array(as_text(table.columns[name]), dtype="str")
    no_id = mask(ids.is_null())
    repeats = repeated(ids, ~no_id)
    # A shop's export gives each further variant or image a row, with the item's id and none of its texts.
    continued = repeats & frame.filter(TEXT_COLUMNS).isna().all(axis=1).to_numpy() & ("title" in frame)
    if continued.any():
        remarks.note(f"Left out {continued.sum():,} row(s) that only continue an item above them.")
    bad = no_id | (repeats & ~continued)
    has_rival = bad.any() and any(table.distinct_share(name) == 1 for name in roles.known_as("item", "key"))
    if (has_rival or bad.sum() >= max(3, len(table) / 2)) and "item" not in roles.settled:
        doubt = flaw(bad, f"values of {quoted(roles.found['item'])} are missing or repeated")[0]
        raise roles.question("item", f"{doubt} It may not be the item, or this may be a log.")
    flaws = flaw(no_id, "rows have no item id") + flaw(bad & repeats, "item ids repeat an earlier one", ids)
    remarks.drop_or_ask([*table.flaws, *flaws], options)
    return Catalogue(frame.set_axis(as_ids(ids))[~(no_id | repeats)])


def _find_columns(table: RawTable, roles: Roles) -> None:
    def may_be_label(name: str) -> bool:
        return not (table.has_fractions(name) or _is_link_or_price(table, name))

    def are_levels(name: str, other: str) -> bool:
        """A category and its department are one tree, of which the name picks the level."""
        is_nested = table.n_distinct(name, other) <= 1.2 * max(map(table.n_distinct, (name, other)))
        return is_nested or all("categor" in each.lower() for each in (name, other))

    labels = filter(may_be_label, names.ranked(roles.free, "label"))
    roles.choose("label", labels, roles.named("labels?").__contains__, same=are_levels)
    for role in ("title", "brand", "description", *NUMBER_COLUMNS):
        roles.by_name(role)
    _find_item(table, roles)
    roles.find_split()
    usable = list(filter(may_be_label, roles.free))
    if table.has_header:
        alike = [name for name in usable if re.search("category|label|genre", names.plain(name))]
        longer = [name for name in usable if names.is_known(names.plain(name).removesuffix("name"), "label")]
        roles.by_guess("label", alike + longer)
        return
    texts = [name for name in usable if table.is_words(name) and not looks_like_times(table.sample(name))]
    if len(texts) > 1 or (texts and table.distinct_share(texts[0]) > 0.5):
        roles.by_guess("title", sorted(texts, key=lambda name: -table.distinct_share(name)))
    classes = (name for name in texts if len(table) < 20 or table.distinct_share(name) < 0.9)
    roles.by_guess("label", (name for name in classes if name in roles.free))


def _find_item(table: RawTable, roles: Roles) -> None:
    """A column that tells the rows apart beats one that only has the name for it."""
    title = roles.found.get("title")
    if title and (titled := as_text(table.columns[title]).is_valid()).true_count:
        table = replace(table, columns={name: table.columns[name].filter(titled) for name in roles.free})
    plain = [name for name in roles.free if not table.is_vector(name) and not table.has_fractions(name)]
    shares = {name: table.distinct_share(name) for name in plain}
    roles.by_name("item", test=lambda name: shares.get(name, 1) > 0.9)
    roles.by_name("item", "item", "key")
    roles.item_by_join()
    if table.has_header:
        named_so = [name for name in plain if names.plain(name).endswith("id") or name == INDEX]
        unique = sorted((name for name in plain if shares[name] == 1), key=partial(_is_link_or_price, table))
        roles.by_guess("item", [name for name in named_so if shares[name] > 0.5] + unique + named_so)
    else:
        roles.by_guess("item", (name for name in roles.free if not table.is_vector(name)))
    roles.require("item")


def _is_link_or_price(table: RawTable, name: str) -> bool:
    texts = as_text(table.sample(name)[:100]).drop_null()
    return bool(matches(texts, _LINK_OR_PRICE).sum() > len(texts) / 2)


def _parse_labels(column: Column, name: str, rule: str | None, remarks: Remarks) -> pa.Array:
    labels = as_text(column)
    if not is_list(column.type) and matches(labels, r"^\d+\.0$").any():
        labels = parse_ids(labels, "labels", remarks)
    if (unknown := matches(labels, r"^(?:#?N/A|NULL|null|NaN|nan|<NA>|\\+N|\[\]|\{\})$")).any():
        remarks.note(*flaw(unknown, "labels count as unknown", labels))
        labels = pc.if_else(unknown, None, labels)
    if rule != "whole":
        labels = _one_part(labels, name, rule, remarks)
    return _one_spelling(labels, remarks)


def _one_part(labels: pa.Array, name: str, rule: str | None, remarks: Remarks) -> pa.Array:
    cells, divider = labels, _DIVIDER
    if matches(labels, _WRITTEN_LIST).any():
        cells = pc.utf8_trim(labels, "[]{}'\" ")
        divider = r"""['"]\]*,\s*\[*['"]""" if matches(labels, r"^\[").any() else '"?,"?'
    elif name.endswith(":token_seq"):
        divider = r"\s+"
    elif rule and not matches(labels, _DIVIDER).any():
        # These marks also occur inside one name, so they divide only when a rule asks for parts.
        divider = max((rf"\s*{mark}\s*" for mark in ";/,"), key=lambda mark: matches(labels, mark).sum())
    if rule is None:
        for text in flaw(matches(cells, divider), "label cells have several parts", labels):
            remarks.note(f"{text} Each whole cell is one class (--labels first, last or a level).")
        return labels
    distinct = pc.dictionary_encode(cells)
    paths = pc.split_pattern_regex(distinct.dictionary, divider).to_pylist()
    part = slice(int(rule)) if rule.isdigit() else slice(1) if rule == "first" else slice(-1, None)
    picked = [" > ".join(path[part]) for path in paths]
    remarks.note(f"The label rule {rule!r} leaves {len(set(picked)):,} of {len(paths):,} classes.")
    return pa.array(picked, pa.large_string()).take(distinct.indices)


def _one_spelling(labels: pa.Array, remarks: Remarks) -> pa.Array:
    """Labels that differ only in case, spacing, a final stop or Unicode form take the commonest of their spellings."""
    counts = pd.Series(labels, dtype="str").value_counts().sort_index()
    spellings = counts.sort_values(ascending=False, kind="stable").index
    keys = spellings.str.normalize("NFKC").str.casefold().str.replace(r"\s+|\.$", "", regex=True)
    usual = spellings.to_series().groupby(keys).transform("first")
    if (odd := usual[usual != spellings]).empty:
        return labels
    example = f"{quoted(odd.index[0])} to {quoted(odd.iloc[0])}"
    remarks.note(f"{len(odd):,} labels differ only in spelling and were joined, such as {example}.")
    places = pc.index_in(labels, pa.array(spellings.tolist(), labels.type))
    return pa.array(usual.tolist(), pa.large_string()).take(places)
