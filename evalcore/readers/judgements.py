"""A table as judgements or as queries."""

import re

import numpy as np
import pyarrow.compute as pc

from evalcore.domain import InputError, Judgements, Queries
from evalcore.domain.ids import as_ids
from evalcore.readers import limits, names
from evalcore.readers.cells import as_text, flaw, mask, parse_ids, parse_numbers
from evalcore.readers.options import ReadOptions, Remarks
from evalcore.readers.roles import Roles
from evalcore.readers.table import INDEX, RawTable


def build_judgements(table: RawTable, options: ReadOptions, remarks: Remarks) -> Judgements:
    """With no column of grades, each row is a click, and has grade 1."""
    limits.require_at_most(len(table), limits.MAX_ROWS, "judgements")
    roles = Roles(table, "judgements", options, remarks)
    if table.has_header:
        roles.by_name("query")
        roles.choose("item", roles.known_as("item", "document"), lambda name: roles.joined_share(name) >= 0.5)
        roles.item_by_join()
        roles.choose("grade", roles.known_as("grade"), lambda name: table.is_numeric(name))
        doubtful = (name for name in roles.free if _may_be_grades(table, name))
        if {"query", "item"} <= roles.found.keys():
            roles.ask_about("grade", doubtful, "may hold grades. Without any, every row counts as relevant")
    else:
        columns = list(table.columns)
        if len(columns) > 4:
            raise InputError("It has over four columns, as a ranking has. Give query, item and grade.")
        if len(columns) == 4:  # TREC's second column is the round of judging.
            del columns[1]
        for role, name in zip(("query", "item", "grade"), columns, strict=False):
            roles.choose(role, [name])
    queries, items = (
        parse_ids(table.columns[roles.require(role)], f"{role} ids", remarks, table.exact_ids)
        for role in ("query", "item")
    )
    roles.show()
    no_id = mask(pc.or_(queries.is_null(), items.is_null()))
    grades, flaws = np.ones(len(table)), flaw(no_id, "rows have no query or no item")
    if graded := roles.found.get("grade"):
        grades = parse_numbers(table.columns[graded], table.decimal_comma)
        flaws += flaw(~np.isfinite(grades), "grades are no numbers", as_text(table.columns[graded]))
    else:
        remarks.note("It has no grades, so each item that it lists for a query has grade 1.")
    remarks.drop_or_ask([*table.flaws, *flaws], options)
    keep = ~no_id & np.isfinite(grades)
    judgements = Judgements(as_ids(queries)[keep], as_ids(items)[keep], grades[keep])
    if repeats := keep.sum() - len(judgements):
        remarks.note(f"Merged {repeats:,} row(s) that repeat an earlier one.")
    return judgements


def build_queries(table: RawTable, options: ReadOptions, remarks: Remarks) -> Queries:
    """Queries with no ids are named by their texts."""
    roles = Roles(table, "queries", options, remarks)
    if table.has_header:
        roles.choose("text", roles.known_as("text"))
        roles.by_name("query", "query", "key")
        roles.choose("text", roles.known_as("query") or roles.known_as("title"))
    elif len(columns := list(table.columns)) <= 2:
        roles.choose("query", columns[:1])
        roles.choose("text", columns[1:])
    if len(roles.found) == 1 and not roles.free:
        roles.found.update(dict.fromkeys(("query", "text"), *roles.found.values()))
    ids = parse_ids(table.columns[roles.require("query")], "query ids", remarks, table.exact_ids)
    texts = as_text(table.columns[roles.require("text")])
    roles.show()
    bad = mask(pc.or_(ids.is_null(), texts.is_null()))
    remarks.drop_or_ask([*table.flaws, *flaw(bad, "rows have no id or no text")], options)
    return Queries(as_ids(ids)[~bad], as_ids(texts)[~bad])


def _may_be_grades(table: RawTable, name: str) -> bool:
    if name == INDEX or names.plain(name).endswith("id") or names.is_known(name, "time", "user", "price"):
        return False
    is_named_so = re.search("label|relevan|grade|click", names.plain(name))
    return bool(is_named_so) or (table.is_numeric(name) and len(table.values_of(name, 1)) != 1)
