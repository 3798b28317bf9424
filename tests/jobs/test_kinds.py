"""What stored jobs depend on: names of kinds, arguments and fields, and never where the code lives."""

import dataclasses
import json
import re
from pathlib import Path
from typing import get_args, get_type_hints

import pytest

from evalcore.domain import Protocol
from evalcore.jobs.job import KIND_MODULES, kind_named
from evalcore.store import refs
from evalcore.study.library import APP_ROOT
from tests.jobs import toys

RELEASED = json.loads(Path(__file__).with_name("released_kinds.json").read_text())


def records_in(hint, found):
    """Every dataclass that a value of this type can hold."""
    if dataclasses.is_dataclass(hint) and hint not in found:
        found.append(hint)
        for field in get_type_hints(hint).values():
            records_in(field, found)
    for part in get_args(hint):
        records_in(part, found)
    return found


def can_be_built(record, names):
    fields = [field for field in dataclasses.fields(record) if field.init]
    required = {field.name for field in fields if field.default is field.default_factory}
    return required <= set(names) <= {field.name for field in fields}


def test_every_module_that_declares_a_kind_is_listed():
    declaring = {
        ".".join(path.relative_to(APP_ROOT).with_suffix("").parts)
        for path in (APP_ROOT / "evalcore").rglob("*.py")
        if re.search(r"^\s*@(\w+\.)*job_kind\b", path.read_text(encoding="utf-8"), re.MULTILINE)
    }
    assert declaring == set(KIND_MODULES)


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_kind_keeps_its_name_its_arguments_and_its_results_fields(name):
    """A kind whose version is raised finds no old result, so its entry may then change."""
    kind = kind_named(name)
    assert kind, "Stored studies name this kind."
    keyed = kind.signature.parameters.keys() - {"progress", *kind.unstored}
    assert keyed == set(RELEASED[name]["arguments"].split())
    for fields in RELEASED[name]["records"]:
        assert any(can_be_built(record, fields.split()) for record in records_in(kind.returns, [])), fields


def test_a_job_that_moves_to_another_module_keeps_its_key_and_its_result(study, monkeypatch):
    run = toys.stored(study, toys.vectors())
    study.run([toys.toy_sums.job(run)])
    assert not any(b"tests.jobs" in content for content in toys.contents(study.folder).values())
    toys.forget_loaded()
    monkeypatch.setattr(toys.toy_sums.function, "__module__", "moved")
    monkeypatch.setattr(toys.Sums, "__module__", "moved")
    assert study.result(toys.toy_sums.job(run)) is not None


def test_a_new_field_changes_no_key_until_it_leaves_its_default(monkeypatch):
    @dataclasses.dataclass(frozen=True)
    class Later(Protocol):
        folds: int = 1
        weights: dict = dataclasses.field(default_factory=dict)

    monkeypatch.setitem(refs._STORED, Later, refs._STORED[Protocol])
    monkeypatch.setitem(refs._KINDS, "protocol", Later)
    released = {
        "$": "protocol",
        "seed": 0,
        "cutoff": None,
        "exclude_seen": False,
        "max_users": 50_000,
        "repeats": 5,
    }
    assert refs.to_json(Later()) == released
    assert refs.from_json(released) == Later()
    assert refs.to_json(Later(folds=3)) == released | {"folds": 3}


def test_every_field_that_is_always_stored_exists():
    for kind, (_, always) in refs._STORED.items():
        assert can_be_built(kind, always.split()), kind
