"""JSON and JSON Lines, and the same shapes as Python objects."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from evalcore.domain import InputError
from evalcore.readers import limits, names
from evalcore.readers.columns import list_array, python_column, whole
from evalcore.readers.formats.nesting import field_name, is_records
from evalcore.readers.options import ReadOptions, choose_part
from evalcore.readers.source import Source
from evalcore.readers.table import INDEX, RawTable, named

_ENVELOPE_FIELDS = 4  # With more nested fields, an object is a map from ids and no response.
_SEQUENCES = (list, tuple, np.ndarray)
# Between values there may be comment lines, or the fences of text that was pasted from Markdown.
_GAP = re.compile(r"(?:\s|(?://|#|```).*)*+")
_START = re.compile(
    _GAP.pattern + r'(?:\{\s*["}]|\[\s*(?:[{"\]]|(?:\[\s*)*+(?:"|(?:[\d.eE+-]+|NaN|null)\s*[,\]])))'
)


class _Object(dict[str, Any]):
    """A JSON object that remembers repeated keys, which in an id → vector map are repeated ids."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs if len(pairs) > len(self) else None


def is_json(head: str) -> bool:
    """Bracketed numbers with spaces between them are printed vectors, and ``[CLS] 0.1`` is a word vector."""
    return bool(_START.match(head))


def decode_json(source: Source, options: ReadOptions, *_: object) -> RawTable:
    limits.require_memory(8 * source.size)
    text, values = source.read().decode(), []
    decoder, position = json.JSONDecoder(object_pairs_hook=_Object), next(_GAP.finditer(text)).end()
    try:
        while position < len(text):
            value, end = decoder.raw_decode(text, position)
            values.append(value)
            position = next(_GAP.finditer(text, end)).end()
    except json.JSONDecodeError as error:
        place = f"line {error.lineno:,}, column {error.colno:,} ({error.msg})"
        raise InputError(f"It is not valid JSON at {place}. Mend that place or export it again.") from None
    except (RecursionError, ValueError):
        raise InputError("It is nested too deeply or has an endless number. Export plain records.") from None
    return table_of_value(values[0] if len(values) == 1 else values, options)


def table_of_value(value: Any, options: ReadOptions, depth: int = 0) -> RawTable:
    limits.require_at_most(depth, limits.MAX_NESTING, "levels of nesting")
    if isinstance(value, Mapping):
        return _table_of_mapping(value, options, depth)
    if not isinstance(value, _SEQUENCES) or not len(value):
        raise InputError("It holds no records. Export a list of records, or a map from id to vector.")
    if all(isinstance(record, Mapping) for record in value):
        actions = [record.get("index", record.get("create")) for record in value[::2] if len(record) == 1]
        if 2 * len(actions) == len(value) and all(isinstance(each, Mapping) for each in actions):
            # Elasticsearch's bulk form has the id on one line and the rest on the next.
            return _table_of_records({**ids, **rest} for ids, rest in zip(actions, value[1::2], strict=True))
        if all(len(record) == 1 for record in value) and len({key for record in value for key in record}) > 1:
            return _table_of_pairs([pair for record in value for pair in record.items()])
        return _table_of_records(value)
    pairs = (isinstance(row, list | tuple) and len(row) == 2 for row in value)
    if all(pairs) and all(isinstance(row[1], _SEQUENCES) for row in value):
        return _table_of_pairs(value)
    return RawTable({"1": _column(list(value))}, has_header=False)


def _table_of_mapping(mapping: Mapping[Any, Any], options: ReadOptions, depth: int) -> RawTable:
    match mapping:
        case {"columns": list(headings), "data": list(rows)} if all(isinstance(row, list) for row in rows):
            index = mapping.get("index") if isinstance(mapping.get("index"), list) else []
            records = [dict(zip(map(str, headings), row, strict=False)) for row in rows]
            for record, key in zip(records, index or [], strict=False):
                record[INDEX] = key
            return _table_of_records(records)
    keys = [str(key) for key in mapping] if len(mapping) <= limits.MAX_COLUMNS else []
    nested = {str(key): value for key, value in mapping.items() if isinstance(value, (*_SEQUENCES, Mapping))}
    known = [key for key in keys if names.is_known(key)]
    has_key = any(names.is_known(key, "item", "key") for key in known)
    if has_key and any(names.is_known(key, "item", "key") for key in known if key not in nested):
        return _table_of_records([mapping])
    # A vocabulary may hold the word "item" too, but its vectors are all fractions.
    starts = (value[:50] if isinstance(value, _SEQUENCES) else () for value in nested.values())
    are_fractions = all(any(isinstance(cell, float | np.floating) for cell in start) for start in starts)
    if has_key and len(nested) > 1 and not are_fractions:
        return _table_of_columns(nested)
    wrapped = [key for key, value in nested.items() if _holds_rows(value)]
    if not wrapped and len(nested) <= _ENVELOPE_FIELDS:
        wrapped = [key for key, value in nested.items() if _hides_records(value, depth)]
    is_map = len(nested) > len(mapping) / 2 and len(wrapped) != 1 and not (set(wrapped) & {"data", *known})
    if wrapped and not is_map:
        wrapped = [key for key in wrapped if key == "data" or names.is_known(key, "vector")] or wrapped
        return table_of_value(nested[choose_part(wrapped, "lists", options)], options, depth + 1)
    return _table_of_pairs(getattr(mapping, "pairs", None) or list(mapping.items()))


def _holds_rows(value: Any) -> bool:
    rows = value.values() if isinstance(value, Mapping) else value
    return len(value) > 0 and all(isinstance(row, (*_SEQUENCES, Mapping)) for row in rows)


def _hides_records(value: Any, depth: int) -> bool:
    if isinstance(value, Mapping):
        return depth < limits.MAX_NESTING and any(_hides_records(each, depth + 1) for each in value.values())
    return isinstance(value, list) and len(value) > 0 and _holds_rows(value)


def _table_of_columns(columns: dict[str, Any]) -> RawTable:
    if all(isinstance(column, Mapping) for column in columns.values()):
        rows = dict.fromkeys(key for column in columns.values() for key in column)
        return _table_of_records({name: column.get(row) for name, column in columns.items()} for row in rows)
    lists = {name: column for name, column in columns.items() if isinstance(column, _SEQUENCES)}
    lengths = {name: len(column) for name, column in lists.items() if names.is_known(name)}
    if len(set(lengths.values())) != 1:
        counts = ", ".join(f"{count:,} in {name!r}" for name, count in lengths.items())
        raise InputError(f"Its lists differ in length ({counts}). Give one entry for each item in each.")
    lists = {name: column for name, column in lists.items() if len(column) in lengths.values()}
    return RawTable(named(lists, [_column(list(column)) for column in lists.values()]))


def _table_of_pairs(pairs: Any) -> RawTable:
    if pairs and all(isinstance(value, Mapping) for _, value in pairs):
        return _table_of_records({INDEX: key, **value} for key, value in pairs)
    keys, values = _column([key for key, _ in pairs]), _column([value for _, value in pairs])
    return RawTable({"user" if is_records(values.type) else "id": keys, "values": values})


def _table_of_records(records: Iterable[Mapping[Any, Any]], depth: int = 1) -> RawTable:
    flat = [_flattened(record, depth) for record in records]
    headings = list(dict.fromkeys(key for record in flat for key in record))
    limits.require_memory(16 * len(headings) * len(flat))
    columns = [_column([record.get(key) for record in flat], depth) for key in headings]
    return RawTable(named(headings, columns))


def _flattened(record: Mapping[Any, Any], depth: int) -> dict[str, Any]:
    """Nested fields under their own names, the outermost winning: a batch response hides its vector deep."""
    limits.require_at_most(depth, limits.MAX_NESTING, "levels of nesting")
    outer: dict[str, Any] = {}
    inner: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, Mapping) and not {"type", "values"} <= value.keys() and value.keys() != {"list"}:
            inner |= {field_name(str(key), name): cell for name, cell in _flattened(value, depth + 1).items()}
        else:
            outer[str(key)] = value
    return outer | {key: value for key, value in inner.items() if key not in outer}


def _column(values: list[Any], outer_depth: int = 0) -> pa.Array:
    lists = [value if isinstance(value, list) else [] for value in values]
    if any(lists) and all(isinstance(record, Mapping) for each in lists for record in each):
        fields = _table_of_records((record for each in lists for record in each), outer_depth + 1).columns
        if fields:
            records = pa.StructArray.from_arrays(list(map(whole, fields.values())), list(fields))
            return list_array(np.array(list(map(len, lists))), records)
    for value in values:
        depth = 0
        while isinstance(value, list) and value:
            value, depth = value[0], depth + 1
        limits.require_at_most(depth, limits.MAX_NESTING, "levels of nesting")
    return python_column(values)
