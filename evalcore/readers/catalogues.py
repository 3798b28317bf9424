"""A table as a catalogue."""

import re
from dataclasses import replace

import pandas as pd

from evalcore.domain import Catalogue
from evalcore.domain.catalogue import NUMBER_COLUMNS, OTHER_TEXT, SPLIT, TEXT_COLUMNS
from evalcore.domain.ids import as_ids
from evalcore.readers import limits, names
from evalcore.readers.cells import as_text, flaw, optional_numbers, parse_ids, repeated
from evalcore.readers.columns import mask, matches
from evalcore.readers.labels import parse_labels
from evalcore.readers.options import ReadOptions, Remarks, quoted
from evalcore.readers.roles import Roles, part_names
from evalcore.readers.table import INDEX, RawTable
from evalcore.readers.times import looks_like_times

_LINK_OR_PRICE = r"^(?:https?://|www\.)|^\D{0,4}\d[\d,. ]*[.,]\d\d\D{0,4}$|^[$€£¥] ?\d+$"


def build_catalogue(table: RawTable, options: ReadOptions, remarks: Remarks) -> Catalogue:
    limits.require_at_most(len(table), limits.MAX_ITEMS, "items")
    roles = Roles(table, "catalogue", options, remarks)
    _find_columns(table, roles)
    as_named = [role for role in TEXT_COLUMNS if roles.found.get(role) == role]
    others = {*options.fields} & table.columns.keys() - {*as_named, roles.found.get("label")}
    roles.show(others)
    label = roles.found.get("label") or next(
        (name for name in roles.free if names.is_known(name, "label")), None
    )
    if label and table.has_fractions(label):
        fate = "Each value counts as a class" if "label" in roles.found else "It is not used"
        remarks.note(
            f"{quoted(label)} holds fractions, but labels are classes, not amounts. {fate}; group them first."
        )
    ids = parse_ids(table.columns[roles.found["item"]], "item ids", remarks)
    frame = pd.DataFrame(index=range(len(table)))
    for role, name in roles.found.items():
        column = table.columns[name]
        if role in NUMBER_COLUMNS:
            frame[role] = optional_numbers(column, name, table.decimal_comma, remarks)
        elif role == "label":
            frame[role] = pd.array(parse_labels(column, name, options.labels, remarks), dtype="str")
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
    rivals = (name for name in roles.free if names.is_known(name, "item", "key"))
    has_rival = bad.any() and any(table.distinct_share(name) == 1 for name in rivals)
    if (has_rival or bad.sum() >= max(3, len(table) / 2)) and "item" not in roles.settled:
        doubt = (
            f"{bad.sum():,} of {len(bad):,} values of {quoted(roles.found['item'])} are missing or repeated"
        )
        raise roles.question("item", f"{doubt}, so it may not be the item, or this may be a log.")
    flaws = flaw(no_id, "rows have no item id") + flaw(bad & repeats, "item ids repeat an earlier one", ids)
    remarks.drop_or_ask([*table.flaws, *flaws], options)
    return Catalogue(frame.set_axis(as_ids(ids))[~(no_id | repeats)])


def _find_columns(table: RawTable, roles: Roles) -> None:
    def may_be_label(name: str) -> bool:
        return not (table.has_fractions(name) or _is_link_or_price(table, name))

    roles.by_name("label", test=may_be_label)
    for role in ("title", "brand", "description", *NUMBER_COLUMNS):
        roles.by_name(role)
    _find_item(table, roles)
    roles.find_split()
    usable = list(filter(may_be_label, roles.free))
    if table.has_header:
        alike = [name for name in usable if re.search("category|label|genre", names.plain(name))]
        spelled_out = [
            name for name in usable if names.is_known(names.plain(name).removesuffix("name"), "label")
        ]
        roles.by_guess("label", alike + spelled_out)
        return
    texts = [name for name in usable if not (table.is_numeric(name) or table.is_empty(name))]
    texts = [name for name in texts if not looks_like_times(table.sample(name))]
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
        unique = sorted(
            (name for name in plain if shares[name] == 1), key=lambda name: _is_link_or_price(table, name)
        )
        roles.by_guess("item", [name for name in named_so if shares[name] > 0.5] + unique + named_so)
    else:
        roles.by_guess("item", (name for name in roles.free if not table.is_vector(name)))
    roles.require("item")


def _is_link_or_price(table: RawTable, name: str) -> bool:
    texts = as_text(table.sample(name)[:100]).drop_null()
    return bool(matches(texts, _LINK_OR_PRICE).sum() > len(texts) / 2)
