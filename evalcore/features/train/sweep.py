"""The combinations of settings that a training request asks for."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import product
from math import prod
from typing import Any

from evalcore.domain import InputError
from evalcore.domain.wording import comma_list
from evalcore.pretrain import complete_settings
from evalcore.pretrain.table import SETTINGS

MOST_SETTINGS = 64


def sweep(method: str, settings: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return the complete, checked settings of every combination."""
    values = {key: _choices(key, value) for key, value in settings.items()}
    for key in values:
        if not values[key]:
            raise InputError(f"{key} has no value. Give one, or several to sweep over.")
    if (count := prod(map(len, values.values()))) > MOST_SETTINGS:
        raise InputError(f"This sweep has {count:,} combinations. Use at most {MOST_SETTINGS} at a time.")
    family = [
        complete_settings(method, dict(zip(values, each, strict=True))) for each in product(*values.values())
    ]
    return list({tuple(member.values()): member for member in family}.values())


def swept_settings(family: Sequence[Mapping[str, Any]]) -> list[str]:
    """Return the names of the settings in which the members differ."""
    return [key for key in SETTINGS if len({member.get(key) for member in family}) > 1]


def _choices(key: str, given: Any) -> list[Any]:
    """Return the values to try. Numbers may come as text, from a flag or a form; free text may hold commas."""
    if given is None and key in ("prefix", "fields"):
        return [""]
    if key == "fields":  # They make one text, and are no sweep.
        return [",".join(comma_list(given))]
    if key == "model" and isinstance(given, str) and not os.path.exists(os.path.expanduser(given)):
        return comma_list(given)
    if key in ("model", "prefix", "checksum"):
        return list(map(str, given)) if isinstance(given, list | tuple) else [str(given)]
    if isinstance(given, str):
        given = given.split(",")
    return [_as_number(value) for value in given] if hasattr(given, "__iter__") else [given]


def _as_number(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    for kind in (int, float):
        with suppress(ValueError):
            return kind(value)
    return value.strip()
