"""Times, however written, as whole numbers since 1970 in the coarsest unit that loses nothing."""

import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalcore.domain import InputError
from evalcore.readers.cells import as_text, cast_or_none, matches, parse_numbers
from evalcore.readers.columns import Column, is_number, whole
from evalcore.readers.options import DATE_ORDERS, Question, ReadOptions, Remarks, quoted

Times = tuple[NDArray[np.int64], NDArray[np.bool_]]
"""The values, and which rows have one."""

CLOCK = r"^\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?$"
_SHORT_DATE = r"^(\d{1,2})[/.-] ?(\d{1,2})[/.-] ?(\d{4}|\d\d)\b,?"
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]*"
_NAMED_MONTH = rf"\d\W*{_MONTH}\W+\d\d|{_MONTH}\W+\d\d?\b.*\d{{4}}"
_DATE = rf"^\d{{4}}[-/.]\d{{1,2}}[-/.]\d|^\d{{8}}T\d|{_SHORT_DATE}|{_NAMED_MONTH}"
# An offset with a word before or after it, as in JavaScript's "GMT+0100 (CET)" and Go's "+0100 CET".
_WORDY_OFFSET = (
    r"(?i)(:\d\d(?:\.\d+)?(?: ?[AP]M)?) *\(?(?:GMT|UTC?)? *([-+]) ?(\d\d?(?::?\d\d)?)\)?"
    r"(?: *\(.*\)| *\[.*\]| +[A-Z]{3,5})?( \d{4}|)$"
)
_SERIAL_OF_1970 = 25_569
_SERIALS = (32_874, 54_789)  # 1990 to 2050


def looks_like_times(sample: pa.Array, or_numbers: bool = True) -> bool:
    """Dates or, with ``or_numbers``, numbers as large as epoch seconds are since 1990."""
    if pa.types.is_timestamp(sample.type) or pa.types.is_date(sample.type):
        return True
    texts = as_text(sample).drop_null()
    epochs = r"^(?:[6-9]\d{8}|[12]\d{9})(?:\d{3}){0,3}(?:\.\d+)?$"
    return bool(len(texts) and matches(texts, f"{epochs}|{_DATE}" if or_numbers else _DATE).mean() > 0.9)


def parse_times(column: Column, options: ReadOptions, remarks: Remarks) -> Times:
    if pa.types.is_date(column.type):
        column = column.cast(pa.timestamp("ms"))
    if pa.types.is_timestamp(column.type):
        ticks, known = _integers(column)
        return _coarsest(ticks, ("s", "ms", "us", "ns").index(column.type.unit)), known
    if pa.types.is_integer(column.type):
        return _of_integers(*_integers(column), remarks)
    if is_number(column.type):
        return _of_numbers(parse_numbers(column), remarks)
    texts = as_text(column)
    for exact in (pa.int64(), pa.timestamp("us"), pa.timestamp("us", "UTC")):
        if (values := cast_or_none(texts, exact)) is not None:
            return parse_times(values, options, remarks)
    # Logs repeat their times, so each distinct text is parsed once.
    encoded = pc.dictionary_encode(texts.fill_null(""))
    is_date = matches(encoded.dictionary, _DATE)
    if not is_date.any():
        ticks, known = _of_numbers(parse_numbers(encoded.dictionary), remarks)
    else:
        ticks, known = _of_dates(pc.if_else(is_date, encoded.dictionary, None), options, remarks)
    codes = encoded.indices.to_numpy()
    return ticks[codes], known[codes]


def _integers(column: Column) -> Times:
    values = whole(column.cast(pa.int64()))
    return values.fill_null(0).to_numpy(), values.is_valid().to_numpy(zero_copy_only=False)


def _coarsest(ticks: NDArray[np.int64], steps: int) -> NDArray[np.int64]:
    while steps and not (ticks % 1000).any():
        ticks, steps = ticks // 1000, steps - 1
    return ticks


def _of_integers(values: NDArray[np.int64], known: NDArray[np.bool_], remarks: Remarks) -> Times:
    """Whole numbers stay as they are, unless all of them spell dates."""
    if not known.any():
        return values, known
    low, high = values[known].min(), values[known].max()
    if _SERIALS[0] <= low <= high <= _SERIALS[1]:
        return _of_serials(values.astype(np.float64), known, remarks)
    for scale, layout in ((1, "%Y%m%d"), (10**6, "%Y%m%d%H%M%S")):
        if 1970_01_01 * scale <= low <= high < 2100_01_01 * scale:
            moments = pd.to_datetime(values[known].astype(str), format=layout, errors="coerce")
            if not moments.hasnans:
                remarks.note(f"Read times such as {low} as year, month and day.")
                seconds = np.zeros_like(values)
                seconds[known] = moments.as_unit("s").asi8
                return seconds, known
    if 10**8 < low < 10**10 and high > 10**11:
        raise InputError(f"Its times mix seconds ({low}) with a finer unit ({high}). Export them in one.")
    return values, known


def _of_numbers(numbers: NDArray[np.float64], remarks: Remarks) -> Times:
    known = np.abs(numbers) < 2.0**63
    numbers = np.where(known, numbers, 0)
    if not (numbers % 1).any():
        return _of_integers(numbers.astype(np.int64), known, remarks)
    if _SERIALS[0] <= numbers[known].min() <= numbers.max() <= _SERIALS[1]:
        return _of_serials(numbers, known, remarks)
    # Fractions of a second, or of a millisecond, as far as a float holds them: to the microsecond.
    steps = 2 if np.abs(numbers).max() < 10**11 else 1 if np.abs(numbers).max() < 10**14 else 0
    return _coarsest(np.rint(numbers * 1000**steps).astype(np.int64), steps), known


def _of_serials(days: NDArray[np.float64], known: NDArray[np.bool_], remarks: Remarks) -> Times:
    remarks.note("Read the times as spreadsheet dates, which count days.")
    seconds = np.where(known, days - _SERIAL_OF_1970, 0) * 86_400
    is_whole = np.abs(seconds - np.rint(seconds)).max() < 0.05
    return np.rint(seconds if is_whole else seconds * 1000).astype(np.int64), known


def _of_dates(texts: pa.Array, options: ReadOptions, remarks: Remarks) -> Times:
    written = _year_first(pd.Series(texts, dtype="str"), options, remarks)
    moments = pd.to_datetime(written, format="ISO8601", utc=True, errors="coerce")
    if (unusual := moments.isna() & written.notna() & ~written.str.fullmatch(r"\d{4}-\d+-\d+")).any():
        written = written.mask(unusual, _plain_offsets(written[unusual]))
        with warnings.catch_warnings(action="ignore"):
            others = pd.to_datetime(written[unusual], format="mixed", utc=True, errors="coerce")
        moments = moments.dt.as_unit("us").fillna(others.dt.as_unit("us"))
    zoned = written.dropna().str.contains(r":\d\d(?:\.\d+)?(?: ?[AaPp][Mm])? ?(?:Z|UTC|GMT|[-+]\d[:\d]*)$")
    if zoned.any() and not zoned.all():
        remarks.note("Only some times have a zone; the others were taken as UTC.")
    return parse_times(pa.array(moments), options, remarks)


def _plain_offsets(written: pd.Series) -> pd.Series:
    """GMT+0100 as +0100. People mean an hour ahead; the parser follows POSIX, for which it is an hour behind."""
    plain = written.str.replace("−", "-").str.replace(_WORDY_OFFSET, r"\1\4 \2\3", regex=True)
    plain = plain.str.replace(r"( [-+])(\d(?::?\d\d)?)$", r"\g<1>0\2", regex=True)
    # Any other spelling is left unread rather than read backwards.
    return plain.mask(plain.str.contains(r"(?:GMT|UTC) *[-+]"))


def _year_first(written: pd.Series, options: ReadOptions, remarks: Remarks) -> pd.Series:
    short = written[written.str.match(_SHORT_DATE)]
    if short.empty:
        return written
    parts = short.str.extract(_SHORT_DATE + "(.*)")
    first, second, year = (parts[place].astype(int) for place in range(3))
    months = dict(zip(DATE_ORDERS, (second, first), strict=True))
    fitting = [order for order in DATE_ORDERS if months[order].max() <= 12]
    if options.dates is None and len(fitting) != 1 and not first.equals(second):
        doubt = "fit both day-first and month-first" if fitting else "mix day-first with month-first"
        text = f"Its dates {doubt} (such as {quoted(short[first != second].iloc[0])})."
        raise Question(text, "Say which with --dates day-first or --dates month-first.", "dates", DATE_ORDERS)
    order = options.dates or (fitting or DATE_ORDERS)[0]
    remarks.note(f"Read dates such as {quoted(short.iloc[0])} as {order}.")
    day, month = (first, second) if order == "day-first" else (second, first)
    year = year.where(year > 99, year + np.where(year < 69, 2000, 1900))
    days = (10_000 * year + 100 * month + day).astype("str").str.replace(r"(..)(..)$", r"-\1-\2", regex=True)
    return written.mask(written.index.isin(short.index), (days + parts[3]).where(month <= 12))
