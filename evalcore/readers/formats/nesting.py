"""Records inside records, as one flat table."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from evalcore.readers import names
from evalcore.readers.columns import Column, fields_of, is_list, list_array, list_lengths, whole
from evalcore.readers.options import ReadOptions, choose_part, quoted
from evalcore.readers.table import RawTable


def unnested(table: RawTable, options: ReadOptions) -> RawTable:
    """A record's fields become columns. A list of records becomes rows, if it has the items or vectors."""
    columns = _flat(table.columns)
    lists = [name for name, column in columns.items() if _holds_the_data(column, columns)]
    if not lists:
        return replace(table, columns=columns)
    # An order has lines, and shipments with lines further down. Views beside purchases are the user's choice.
    with_items = [name for name in lists if _has(columns[name].type, "item")]
    fields = {name: _flat(fields_of(whole(columns[name]).flatten())) for name in with_items}
    nearest = [name for name in with_items if names.best(fields[name], "item")]
    name = choose_part(nearest or with_items[:1] or lists[:1], "lists of items", options)
    records = whole(columns.pop(name))
    lengths, inner = list_lengths(records), fields_of(records.flatten())
    rows = np.repeat(np.arange(len(records)), lengths)
    outer = {f"outer {key}" if key in inner else key: column.take(rows) for key, column in columns.items()}
    empty = "" if lengths.all() else f", and left out {(lengths == 0).sum():,} row(s) with none"
    notes = (*table.notes, f"Read each record in {quoted(name)} as a row{empty}.")
    return unnested(replace(table, columns=outer | inner, notes=notes), options)


def is_records(data_type: pa.DataType) -> bool:
    return is_list(data_type) and pa.types.is_struct(data_type.value_type)


def field_name(record: str, field: str) -> str:
    """A bare ``id`` says too little once it has left its record, such as ``customer``."""
    return f"{record}.{field}" if field == "id" and names.is_known(record, "user", "item") else field


def _holds_the_data(column: Column, outer: dict[str, Column]) -> bool:
    def outside(*roles: str) -> bool:
        return any(names.is_known(name, *roles) and not is_records(each.type) for name, each in outer.items())

    if not is_records(column.type) or outside("item") or outside("vector"):
        return False
    # A product with an id has variants, but an order with an id has items.
    is_container = outside("user") or not outside("key", "title")
    return _has(column.type, "vector") or (is_container and _has(column.type, "item", "key", "time"))


def _has(data_type: pa.DataType, *roles: str) -> bool:
    fields = [data_type.field(place) for place in range(data_type.num_fields)]
    is_named = pa.types.is_struct(data_type) and any(names.is_known(each.name, *roles) for each in fields)
    return is_named or any(_has(each.type, *roles) for each in fields)


def _flat(columns: dict[str, Column]) -> dict[str, Column]:
    """Of two fields with one name the outer stays. Spark's vectors are records too, but they are kept whole."""
    outer: dict[str, Column] = {}
    inner: dict[str, Column] = {}
    for name, wrapped in columns.items():
        column = _unwrapped(wrapped)
        fields = fields_of(column) if pa.types.is_struct(column.type) else {}
        if fields and not {"type", "values"} <= fields.keys():
            inner |= _flat({field_name(name, key): field for key, field in fields.items()})
        else:
            outer[name] = column
    return outer | {name: column for name, column in inner.items() if name not in outer}


def _unwrapped(column: Column) -> Column:
    """Plain lists from Arrow's views, from BigQuery's {list: [{element}]}, and a lone vector's record from its list."""
    if isinstance(column.type, pa.ListViewType | pa.LargeListViewType):
        return _unwrapped(list_array(list_lengths(whole(column)), whole(column).flatten()))
    if pa.types.is_struct(column.type) and column.type.names in (["list"], ["bag"]):
        return _unwrapped(column.flatten()[0])
    if not is_records(column.type):
        return column
    lengths, records = list_lengths(whole(column)), whole(column).flatten()
    if records.type.names in (["element"], ["item"], ["array_element"], ["array"], ["v"]):
        return _unwrapped(list_array(lengths, records.flatten()[0]))
    if {"name"} <= set(fields := fields_of(records)) <= {"name", "id", "slug"}:
        return list_array(lengths, fields["name"])  # Tags or categories.
    if lengths.max(initial=0) == 1 and _has(column.type, "vector"):
        return records.take(pa.array(np.cumsum(lengths) - 1, mask=lengths == 0))
    return column
