"""A column of any type as text, ids or numbers."""

import uuid
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalcore.domain import InputError
from evalcore.readers.columns import Column, is_bytes, is_list, is_number, list_array, list_lengths, whole
from evalcore.readers.options import Remarks, quoted

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_WRAPPERS = r"(?:np|numpy)\.\w+|array|tensor|DenseVector"
_ENTRY = rf"(?:{_NUMBER}|(?i:nan|-?inf))"
WRITTEN_VECTOR = (
    rf"^\s*(?:(?:{_WRAPPERS})?[\[({{]\s*)+['\"]?{_ENTRY}"  # in brackets
    rf"|^\s*{_ENTRY}(?:(?:[\s;|]|, )+{_ENTRY})+\s*$"  # 0.1 0.2
    rf"|^(?:{_ENTRY}(?:,{_ENTRY}){{2,}}|-?\d*\.\d+,{_ENTRY})$"  # 0.1,0.2 but not the number 1,2
    r"|^-?\d+,\d+(?:[ ;]+-?\d+(?:,\d+)?)+$"  # 0,1 0,2
)
BASE64 = r"^(?:[A-Za-z0-9+/]{4}){2,}(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$"
MISSING = r"(?i)^(?:|na|n/a|#n/a|nan|nat|null|[(\[<]null[)\]>]|none|<na>|\\+n|-|–|—|\?)$"


def mask(flags: Column) -> NDArray[np.bool_]:
    return whole(flags.fill_null(False)).to_numpy(zero_copy_only=False)


def matches(texts: Column, pattern: str) -> NDArray[np.bool_]:
    return mask(pc.match_substring_regex(texts, pattern))


def is_missing(texts: Column) -> NDArray[np.bool_]:
    return matches(texts.fill_null(""), MISSING)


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
    return pc.replace_substring_regex(texts, rf"\b(?:{_WRAPPERS})\((?:([^()]*)\))?", r"\1")


def parse_ids(column: Column, what: str, remarks: Remarks, exact: bool = False) -> pa.Array:
    """Ids as text, null where missing, with a spreadsheet's marks undone and its damage reported."""
    if pa.types.is_nested(column.type):
        raise InputError(f"Its {what} are lists or records. Choose a column with one id in each row.")
    if pa.types.is_floating(column.type):
        values, bits = parse_numbers(column), np.finfo(column.type.to_pandas_dtype()).nmant + 1
        _require_all_digits(column, np.abs(values) > 2**bits, what)
        if not (np.nan_to_num(values) % 1).any():
            column = pa.array(values, pa.int64(), from_pandas=True)
    if pa.types.is_decimal(column.type):
        column = cast_or_none(column, pa.decimal256(76, 0)) or column
    texts = _cast_to_text(column)
    if exact or pa.types.is_integer(column.type):
        return _null_if_empty(texts)
    ids = pc.utf8_trim_whitespace(texts)
    # One look at the raw bytes spares ordinary ids the patterns below.
    content = bytes(ids.buffers()[2] or b"")
    if b"+" in content:
        _require_all_digits(ids, matches(ids, r"^\d(?:[.,]\d+)?[eE]\+\d\d$"), what)
    if b"=" in content and matches(ids, r'^="[^"]*"$').all():
        ids = pc.utf8_slice_codeunits(ids, 2, -1)
    # 12.0 is the id 12 after a trip through floats, unless other ids show that fractions mean something.
    if (b"." in content or b"," in content) and not matches(ids, r"^-?\d+[.,](?:0?[1-9]\d*|00\d+)$").any():
        ids = pc.replace_substring_regex(ids, r"^(-?\d+)[.,]00?$", r"\1")
    if (row := pc.index(pc.equal(ids, texts), False).as_py()) >= 0:
        remarks.note(f"Read {what} such as {quoted(texts[row])} as {quoted(ids[row])}.")
    if len(ids) and (last := ids[-1].as_py()) in ("Total", "TOTAL", "Grand Total", "Sum"):
        remarks.note(f"The last of the {what} is {last!r}. If that row is a spreadsheet's total, delete it.")
    return _null_if_empty(ids)


def parse_floats(texts: Column, dtype: Any = np.float64) -> NDArray[Any]:
    """Text written with decimal points, as numbers; NaN for whatever is none."""
    target = pa.from_numpy_dtype(dtype)
    if (numbers := cast_or_none(texts, target)) is None:
        texts = pc.replace_substring(pc.utf8_trim_whitespace(texts), "−", "-")
        numbers = pc.if_else(pc.match_substring_regex(texts, rf"^(?:{_NUMBER}|[-+]?(?i:inf))$"), texts, None)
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
    odd = np.isnan(numbers)
    odd[odd] = ~is_missing(as_text(column.filter(odd)))
    remarks.note(*flaw(odd, f"values of {quoted(name)} are no numbers and count as unknown", column))
    return numbers


def flaw(bad: NDArray[np.bool_], what: str, examples: Column | None = None) -> list[str]:
    """A sentence with the count and the first of the bad rows; nothing if there are none."""
    if not bad.any():
        return []
    row = int(bad.argmax())
    example = examples[row].as_py() if examples is not None else None
    shown = "" if example is None else f", {quoted(example)}"
    return [f"{bad.sum():,} of {len(bad):,} {what} (first: row {row + 1:,}{shown})."]


def require_uncut(texts: Column, mark: str, what: str, examples: Column | None = None) -> None:
    if cut := flaw(matches(texts, mark), f"{what} were cut short with '...' as they were printed", examples):
        raise InputError(f"{cut[0]} Export them whole, with frame.to_parquet(...) or after .tolist().")


def repeated(keys: pa.Array, among: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Which of the rows in ``among`` repeat the key of an earlier one."""
    return among & pd.Series(keys, dtype="str").where(among).duplicated().to_numpy()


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


def _require_all_digits(ids: Column, damaged: NDArray[np.bool_], what: str) -> None:
    if cause := flaw(damaged, f"{what} are damaged: a spreadsheet or a float column has rounded them", ids):
        raise InputError(f"{cause[0]} The digits are lost. Export again with that column as text.")
