"""Damaged files give content or an input error, and nothing else. EVALCORE_FUZZ sets the rounds for each form."""

import os
import random

import pytest

from evalcore.domain import InputError
from evalcore.readers import ReadOptions, Source, read
from tests.readers.forms import FORMS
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
        kind = rng.choice([None, None, "embeddings", "log", "catalogue"])
        try:
            outcome = read(
                Source("damaged", data), kind, ReadOptions(row_numbers=True, drop_bad=rng.random() < 0.5)
            ).name
        except InputError as error:
            outcome = str(error)
        assert outcome.startswith("damaged")
