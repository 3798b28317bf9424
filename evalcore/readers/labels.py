"""A column of labels as classes."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.readers.cells import as_text, parse_ids
from evalcore.readers.columns import Column, is_list, matches
from evalcore.readers.options import Remarks, quoted

_DIVIDER = r"\s*(?:\||>|›|»)\s*"
_WRITTEN_LIST = r"""^(?:\[+\s*['"].*\]|\{.*\})$"""


def parse_labels(column: Column, name: str, rule: str | None, remarks: Remarks) -> pa.Array:
    labels = as_text(column)
    if not is_list(column.type) and matches(labels, r"^\d+\.0$").any():
        labels = parse_ids(labels, "labels", remarks)
    if (unknown := matches(labels, r"^(?:#?N/A|NULL|null|NaN|nan|<NA>|\\+N|\[\]|\{\})$")).any():
        remarks.note(
            f"{unknown.sum():,} labels such as {quoted(labels[int(unknown.argmax())])} count as unknown."
        )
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
        if (several := matches(cells, divider)).any():
            remarks.note(
                f"{several.sum():,} label cells have several parts, such as {quoted(labels[int(several.argmax())])}. "
                "Each whole cell is one class (--labels first, last or a level)."
            )
        return labels
    distinct = pc.dictionary_encode(cells)
    paths = pc.split_pattern_regex(distinct.dictionary, divider).to_pylist()
    picked = [
        " > ".join(path[: int(rule)]) if rule.isdigit() else path[0 if rule == "first" else -1]
        for path in paths
    ]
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
    remarks.note(
        f"{len(odd):,} labels differ from another only in spelling and were joined to it, such as "
        f"{quoted(odd.index[0])} to {quoted(odd.iloc[0])}."
    )
    places = pc.index_in(labels, pa.array(spellings.tolist(), labels.type))
    return pa.array(usual.tolist(), pa.large_string()).take(places)
