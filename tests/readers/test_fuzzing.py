"""Damaged files give content or an input error, and nothing else. EVALCORE_FUZZ sets the rounds for each form."""

import json
import os
import random
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

from evalcore.domain import InputError
from evalcore.readers import ReadOptions, Source, read
from tests.readers.forms import FORMS, arrow_stream
from tests.readers.test_round_trips import LOG_FORMS, events, table

ROUNDS = int(os.environ.get("EVALCORE_FUZZ", "12"))
SPLINTERS = [
    *(bytes([byte]) for byte in b'\n\r\t ,;|"[]{}():.-0e\0\xff'),
    *(
        b"::",
        b"...",
        b"null",
        b"NaN",
        b"1e999",
        b"9" * 25,
        b"[]",
        b"{}",
        b'""',
        b"true",
        b"\\ud800",
        b"\xef\xbb\xbf",
    ),
]


def damage(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5, 20])):
        # Headers decide the most, so half of the blows land near the start.
        start = rng.randrange(1 + min(len(data), rng.choice([130, len(data)])))
        length = rng.choice([0, 1, 1, 4, 30])
        match rng.randrange(10):
            case 0:
                del data[start:]
            case 1:
                data[start:start] = data[start : start + length]
            case 2 | 3 | 4:
                data[start : start + 1] = rng.randbytes(1)
            case _:
                data[start : start + length] = rng.choice(SPLINTERS)
    return bytes(data)


def sound_file(form):
    if form.startswith("log, "):
        return LOG_FORMS[form.removeprefix("log, ")](events().head(12))
    ids, vectors = table(1)
    return next(iter(FORMS[form](ids[:6], vectors[:6]).values()))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", [*FORMS, *(f"log, {form}" for form in LOG_FORMS)])
def test_a_damaged_file_is_read_or_refused_by_name(form):
    rng, sound = random.Random(form), sound_file(form)
    for _ in range(ROUNDS):
        data = damage(sound.encode() if isinstance(sound, str) else sound, rng)
        read_or_refuse(Source("damaged", data), rng)


def read_or_refuse(source, rng):
    kind = rng.choice([None, None, "embeddings", "log", "catalogue"])
    try:
        outcome = read(source, kind, ReadOptions(row_numbers=True, drop_bad=rng.random() < 0.5)).name
    except InputError as error:
        outcome = str(error)
    assert outcome.startswith(getattr(source, "name", "The "))


KEYS = [
    "id",
    "item",
    "user",
    "time",
    "embedding",
    "values",
    "type",
    "size",
    "indices",
    "data",
    "columns",
    "index",
    "run",
    "label",
    "price",
    "d0",
    "d1",
    "",
]
ATOMS = [
    None,
    True,
    0,
    1,
    -3,
    0.5,
    1e300,
    10**30,
    float("nan"),
    "",
    "a",
    "[1, 2]",
    "2024-01-02",
    "\ud800",
    [0.5, 1],
    [],
]


def any_json(rng, depth=0):
    size = rng.randrange(4)
    match rng.randrange(2 if depth == 0 else 4) if depth < 4 else 3:
        case 0:
            return {key: any_json(rng, depth + 1) for key in rng.sample(KEYS, size + 1)}
        case 1:
            return [any_json(rng, depth + 1) for _ in range(size)] * rng.choice([1, 2])
    return rng.choice(ATOMS)


@pytest.mark.filterwarnings("error")
def test_json_of_any_shape_is_read_or_refused_by_name():
    rng = random.Random(0)
    for _ in range(30 * ROUNDS):
        read_or_refuse(Source("odd", json.dumps(any_json(rng)).encode()), rng)


COLUMNS = [
    *(
        pa.array([1, 2, None], kind)
        for kind in ("uint64", "float16", "float32", "date32", "time32[s]", "duration[s]")
    ),
    *(
        pa.array(values)
        for values in ([None] * 3, [True] * 3, [b"\xff", b"a", b""], ["a", "b", "a"], [0.5, 1e300, np.inf])
    ),
    pa.array([2**63 + 5] * 3, "uint64"),
    pa.array([Decimal("1.50")] * 3),
    pa.array([2**62, 0, 1], pa.timestamp("ms", "UTC")),
    pa.array([[("a", 1)]] * 3, pa.map_(pa.string(), pa.int8())),
    pa.array([[1.5], [2.5], None], pa.list_view(pa.float32())),
    *(
        pa.array([cell, cell, None])
        for cell in ([], [None], ["a"], [0.5, None], [[1, 2]], [[[1]]], [{"a": 1}], {"a": 1})
    ),
    pa.array([{"type": "x", "values": [1]}] * 3),
    pa.array([{"type": 0, "size": -1, "indices": [7], "values": [[1]]}] * 3),
]


@pytest.mark.filterwarnings("error")
def test_columns_of_any_type_in_any_role_are_read_or_refused_by_name():
    rng = random.Random(0)
    for _ in range(30 * ROUNDS):
        names = rng.choice([["user", "item"], ["item", "embedding"], ["item"], []]) + rng.sample(KEYS, 2)
        read_or_refuse(
            Source("odd", arrow_stream(pa.table([rng.choice(COLUMNS) for _ in names], names))), rng
        )
