"""A column of any type as text, ids or numbers."""

import uuid
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalcore.domain import InputError
from evalcore.readers.columns import (
    Column,
    is_bytes,
    is_list,
    is_number,
    list_array,
    list_lengths,
    matches,
    whole,
)
from evalcore.readers.options import Remarks, quoted

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
WRAPPERS = r"(?:np|numpy)\.\w+|array|tensor|DenseVector"
MISSING = r"(?i)^(?:|na|n/a|#n/a|nan|nat|null|[(\[<]null[)\]>]|none|<na>|\\+n|-|–|—|\?)$"


def cast_or_none(column: Column, target: pa.DataType) -> pa.Array | None:
    """A few cells are tried first, since Arrow fails only after building an error for every bad one."""
    try:
        column[:100].cast(target)
        return whole(column.cast(target))
    except pa.ArrowInvalid:
        return None


def as_text(column: Column, divider: str = "|") -> pa.Array:
    """Trimmed text, null where empty. A list becomes its entries with the ``divider`` between them."""
    return _null_if_empty(pc.utf8_trim_whitespace(_cast_to_text(column, divider)))


def codes_of(column: Column) -> NDArray[np.int32]:
    """A number for each distinct text."""
    return pc.dictionary_encode(as_text(column), null_encoding="encode").indices.to_numpy()


def unwrapped(texts: Column) -> Column:
    """Printed arrays, tensors and NumPy's scalars as the bare lists and values."""
    texts = pc.replace_substring_regex(texts, r",?\s*\b(?:dtype|device|grad_fn)=[^,)]*", "")
    return pc.replace_substring_regex(texts, rf"\b(?:{WRAPPERS})\((?:([^()]*)\))?", r"\1")


def parse_ids(column: Column, what: str, remarks: Remarks, exact: bool = False) -> pa.Array:
    """Ids as text, null where missing, with a spreadsheet's marks undone and its damage reported."""
    if pa.types.is_nested(column.type):
        raise InputError(f"Its {what} are lists or records. Choose a column with one id in each row.")
    if pa.types.is_floating(column.type):
        column = _whole_numbers(column, what)
    if pa.types.is_decimal(column.type):
        column = cast_or_none(column, pa.decimal256(76, 0)) or column
    texts = _cast_to_text(column)
    if exact or pa.types.is_integer(column.type):
        return _null_if_empty(texts)
    ids = pc.utf8_trim_whitespace(texts)
    if not ids.equals(texts):
        remarks.note(f"Removed the spaces around some {what}.")
    # One look at the raw bytes spares ordinary ids the patterns below.
    content = ids.buffers()[2].to_pybytes() if ids.buffers()[2] else b""
    if b"+" in content and (damaged := matches(ids, r"^\d(?:[.,]\d+)?[eE]\+\d\d$")).any():
        raise _damaged_ids(ids, damaged, what)
    if b"=" in content and matches(ids, r'^="[^"]*"$').all():
        ids = pc.utf8_slice_codeunits(ids, 2, -1)
        remarks.note(f'Removed a spreadsheet\'s ="..." from around the {what}.')
    if b"." in content or b"," in content:
        ids = _without_zero_fractions(ids, what, remarks)
    if len(ids) and (last := ids[-1].as_py()) in ("Total", "TOTAL", "Grand Total", "Sum"):
        remarks.note(f"The last of the {what} is {last!r}. If that row is a spreadsheet's total, delete it.")
    return _null_if_empty(ids)


def parse_floats(texts: Column, dtype: Any = np.float64) -> NDArray[Any]:
    """Text written with decimal points, as numbers; NaN for whatever is none."""
    target = pa.from_numpy_dtype(dtype)
    if (numbers := cast_or_none(texts, target)) is None:
        texts = pc.replace_substring(pc.utf8_trim_whitespace(texts), "−", "-")
        numbers = pc.if_else(pc.match_substring_regex(texts, rf"^(?:{NUMBER}|[-+]?(?i:inf))$"), texts, None)
        numbers = numbers.cast(target)
    return whole(numbers).to_numpy(zero_copy_only=False)


def parse_numbers(column: Column, decimal_comma: bool = False) -> NDArray[np.float64]:
    """Numbers as people write them, with either decimal mark, grouping or a currency; else NaN.

    The column itself tells which mark it uses; ``decimal_comma`` decides for one like 1,234.
    """
    if is_number(column.type) or pa.types.is_boolean(column.type):
        return whole(column.cast(pa.float64(), safe=False)).to_numpy(zero_copy_only=False)
    texts = _cast_to_text(column)
    if (numbers := cast_or_none(texts, pa.float64())) is not None:
        return numbers.to_numpy(zero_copy_only=False)
    texts = pc.utf8_normalize(as_text(texts), "NFKC")
    texts = pc.replace_substring_regex(texts, r"[$€£¥ '’]|^(?:USD|EUR|GBP)|(?:USD|EUR|GBP)$", "")
    texts = pc.replace_substring_regex(texts, r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2")
    grouped = matches(texts, r"^[-+−]?[1-9]\d{0,2}(?:,\d{3})+$")
    has_comma = (matches(texts, r"^[-+−]?[\d.]*,\d+(?:[eE][-+]?\d+)?$") & ~grouped).any()
    has_point = matches(texts, r"^[-+−]?[\d,]*\.(?:\d{1,2}|\d{4,})$|,\d{3}[.,]\d").any()
    if has_comma or (decimal_comma and not has_point):
        in_thousands = pc.match_substring_regex(texts, r"^[-+−]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?$")
        texts = pc.if_else(in_thousands, pc.replace_substring(texts, ".", ""), texts)
        return parse_floats(pc.replace_substring(texts, ",", "."))
    in_thousands = pc.match_substring_regex(texts, r"^[-+−]?\d{1,3}(?:,\d{2,3})*,\d{3}(?:\.\d*)?$")
    return parse_floats(pc.if_else(in_thousands, pc.replace_substring(texts, ",", ""), texts))


def optional_numbers(column: Column, name: str, decimal_comma: bool, remarks: Remarks) -> NDArray[np.float64]:
    """A price or a rating: a cell that is no number counts as unknown, with a note."""
    numbers = parse_numbers(column, decimal_comma)
    numbers = np.where(np.abs(numbers) < np.finfo(np.float32).max, numbers, np.nan)
    unknown = np.flatnonzero(np.isnan(numbers))
    texts = as_text(column.take(unknown)).fill_null("")
    if len(odd := np.flatnonzero(~matches(texts, MISSING))):
        remarks.note(
            f"{len(odd):,} values of {quoted(name)} are no numbers and count as unknown "
            f"(first: row {unknown[odd[0]] + 1:,}, {quoted(texts[odd[0]])})."
        )
    return numbers


def flaw(bad: NDArray[np.bool_], what: str, examples: Column | None = None) -> list[str]:
    """A sentence with the count and the first of the bad rows; nothing if there are none."""
    if not bad.any():
        return []
    row = int(bad.argmax())
    example = examples[row].as_py() if examples is not None else None
    shown = "" if example is None else f", {quoted(example)}"
    return [f"{bad.sum():,} of {len(bad):,} {what} (first: row {row + 1:,}{shown})."]


def repeated(keys: pa.Array, among: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Which of the rows in ``among`` repeat the key of an earlier one."""
    rows = np.flatnonzero(among)
    codes = pc.dictionary_encode(keys.take(rows), null_encoding="encode").indices.to_numpy()
    result = np.zeros(len(keys), bool)
    # Codes are handed out in order of first appearance.
    result[rows[1:]] = codes[1:] <= np.maximum.accumulate(codes)[:-1]
    return result


def _cast_to_text(column: Column, divider: str = "|") -> pa.Array:
    if is_list(column.type) and not pa.types.is_struct(column.type.value_type):
        lists = whole(column)
        entries = list_array(list_lengths(lists), _cast_to_text(lists.flatten()).fill_null(""))
        return pc.binary_join(entries, pa.scalar(divider, pa.large_string()))
    if pa.types.is_nested(column.type) or pa.types.is_interval(column.type):
        return pa.nulls(len(column), pa.large_string())
    if is_bytes(column.type):
        texts = cast_or_none(column, pa.large_string())
        is_words = texts is not None and not matches(texts, r"[\x00-\x08]").any()
        return texts if is_words else pa.array(map(_bytes_as_id, column.to_pylist()), pa.large_string())
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    return whole(column.cast(pa.large_string()))


def _bytes_as_id(cell: bytes | None) -> str | None:
    """A UUID or a hash. Anything longer, such as an image, is no id, and its start will do."""
    return None if cell is None else str(uuid.UUID(bytes=cell)) if len(cell) == 16 else cell[:64].hex()


def _null_if_empty(texts: pa.Array) -> pa.Array:
    empty = pc.equal(pc.binary_length(texts), 0)
    return pc.if_else(empty, None, texts) if pc.any(empty).as_py() else texts


def _whole_numbers(column: Column, what: str) -> Column:
    values = parse_numbers(column)
    inexact = np.abs(values) > 2 ** (np.finfo(column.type.to_pandas_dtype()).nmant + 1)
    if inexact.any():
        raise _damaged_ids(column, inexact, what)
    missing = np.isnan(values)
    if (values[~missing] % 1).any():
        return column
    return pa.array(np.nan_to_num(values).astype(np.int64), mask=missing)


def _without_zero_fractions(ids: pa.Array, what: str, remarks: Remarks) -> pa.Array:
    """12.0 is the id 12 after a trip through floats, unless other ids show that fractions mean something."""
    zero = matches(ids, r"^-?\d+[.,]00?$")
    if not zero.any() or (matches(ids, r"^-?\d+[.,]\d+$") & ~zero).any():
        return ids
    remarks.note(f"Read {what} such as {quoted(ids[int(zero.argmax())])} as whole numbers.")
    return pc.replace_substring_regex(ids, r"^(-?\d+)[.,]00?$", r"\1")


def _damaged_ids(ids: Column, damaged: NDArray[np.bool_], what: str) -> InputError:
    cause = flaw(damaged, f"{what} are damaged: a spreadsheet or a float column has rounded them", ids)[0]
    return InputError(f"{cause} The lost digits cannot be restored. Export again with that column as text.")
