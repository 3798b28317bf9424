import logging

import pandas as pd
import pytest

from evalcore.domain import InputError
from evalcore.readers import read_log

NOON = 1_579_089_600  # 2020-01-15 12:00 UTC
HOURS_AHEAD = {
    **dict.fromkeys(
        ["GMT+0100", "GMT+01:00", "GMT+1", "UTC+1", "utc+01", "UTC +01:00", "(GMT+1)", "+0100"], 1
    ),
    **dict.fromkeys(["GMT+0100 (Central European Standard Time)", "+0100 CET", "+01:00[Europe/Berlin]"], 1),
    **dict.fromkeys(["GMT+5:30", "GMT+530", "UTC+0530"], 5.5),
    **dict.fromkeys(["GMT-0800", "UTC−8", "-08:00"], -8),
    **dict.fromkeys(["GMT", "UTC", "GMT+0000", "+0000 UTC"], 0),
    "GMT+10": 10,
}


def times_of(texts):
    return read_log(
        pd.DataFrame({"user": "u", "item": map(str, range(len(texts))), "time": texts})
    ).timestamps


@pytest.mark.parametrize("noon", ["2020-01-15 12:00:00", "Wed Jan 15 2020 12:00:00", "15/01/2020 12:00 PM"])
def test_an_offset_means_hours_ahead_of_utc_however_it_is_written(noon, caplog):
    with caplog.at_level(logging.WARNING):
        read = {zone: (NOON - times_of([f"{noon} {zone}"])[0]) / 3600 for zone in HOURS_AHEAD}
        times_of([f"{noon} {zone}" for zone in HOURS_AHEAD])
    assert read == HOURS_AHEAD
    assert "Only some times have a zone" not in caplog.text


@pytest.mark.parametrize("time", ["2020-01-15 12:00:00 Etc/GMT+1", "Jan 15 12:00:00 GMT+1.5 2020"])
def test_an_offset_in_doubt_is_not_guessed(time):
    with pytest.raises(InputError, match="no readable time"):
        times_of(["2020-01-15 12:00:00", time])


def test_an_offset_before_the_year_keeps_its_sign():
    assert times_of(["Wed Jan 15 12:00:00 GMT+01:00 2020"])[0] == NOON - 3600
