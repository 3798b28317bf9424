"""A digest of a user's model that changes with its settings, its state or its code.

An installed library counts by its version, and the user's own classes and functions by their code and by the
globals that they name. Not seen: a file that the model reads while it runs, and what a module that is
imported inside a function imports in turn from outside its own package.
"""

import dis
import hashlib
import sys
from collections.abc import Iterator
from functools import cache
from importlib.metadata import packages_distributions, version
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from evalcore.domain.digest import digest_of

_BOOKKEEPING = {
    "_abc_impl",
    "__dict__",
    "__weakref__",
    "__slotnames__",
    "__firstlineno__",
    "_is_protocol",
    "__annotations_cache__",
}


def fingerprint_of(model: Any) -> str:
    return _digest(model, {})


def _digest(value: Any, seen: dict[int, tuple[Any, str]]) -> str:
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    if value is None or isinstance(value, int | float | complex | str):
        return repr(value)
    if id(value) not in seen:
        # The value is kept, since a later one could otherwise take its id.
        seen[id(value)] = value, "itself"
        parts = [_digest(part, seen) for part in _parts(value)]
        unordered = isinstance(value, set | frozenset)
        seen[id(value)] = value, digest_of(type(value).__name__, sorted(parts) if unordered else parts)
    return seen[id(value)][1]


def _parts(value: Any) -> list[Any]:
    if type(value) in (list, tuple, set, frozenset, dict):
        return list(value.items() if isinstance(value, dict) else value)
    if isinstance(value, ModuleType):
        names = {name: each for name, each in vars(value).items() if not name.startswith("__")}
        return [value.__name__, _release(value.__name__) or names]
    if isinstance(value, type | FunctionType) and (release := _release(value.__module__ or "")):
        closed = _closed_over(value) if isinstance(value, FunctionType) else None
        return [value.__module__, value.__qualname__, release, closed]
    if isinstance(value, type):
        return [
            value.__bases__,
            {name: each for name, each in vars(value).items() if name not in _BOOKKEEPING},
        ]
    if isinstance(value, FunctionType):
        code, scope = value.__code__, value.__globals__
        named = {name: scope[name] for name in _names(code, "LOAD_GLOBAL", "LOAD_NAME") if name in scope}
        # An import may be relative, so the function's own package counts too.
        imported = [
            _release(name) or _source(name) + _source(scope.get("__package__") or "")
            for name in _names(code, "IMPORT_NAME")
        ]
        return [code, value.__defaults__, value.__kwdefaults__, _closed_over(value), named, imported]
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    try:
        reduced = value.__reduce_ex__(4)
    except Exception:  # noqa: BLE001 - a lock or a property has no state to save, and each refuses in its own way.
        return [type(value), *(getattr(value, name, None) for name in ("__func__", "fget", "__dict__"))]
    # Lists and dicts of other classes give their contents as iterators.
    return (
        [reduced, getattr(value, "__wrapped__", None)]
        if isinstance(reduced, str)
        else [list(p) if isinstance(p, Iterator) else p for p in reduced]
    )


def _closed_over(function: FunctionType) -> list[Any]:
    return [cell.cell_contents for cell in function.__closure__ or () if "empty" not in repr(cell)[-8:]]


def _names(code: CodeType, *operations: str) -> list[str]:
    inner = [
        name for each in code.co_consts if isinstance(each, CodeType) for name in _names(each, *operations)
    ]
    return [step.argval for step in dis.get_instructions(code) if step.opname in operations] + inner


@cache
def _release(module: str) -> str:
    """The version of the installed library that holds the module; empty for the user's own code."""
    top = module.partition(".")[0]
    if top in sys.stdlib_module_names:
        return "python"
    if any({"site-packages", "dist-packages"} & set(place.parts) for place in _places(top)):
        return " ".join(map(version, _distributions().get(top, ())))
    return ""


_distributions = cache(packages_distributions)


def _places(top: str) -> list[Path]:
    try:
        spec = find_spec(top)
    except (ImportError, ValueError):
        return []
    return [Path(place) for place in spec.submodule_search_locations or [spec.origin or ""]] if spec else []


def _source(module: str) -> list[bytes]:
    """For code that is imported only when the model runs."""
    files = (sorted(place.rglob("*.py")) or [place] for place in _places(module.partition(".")[0]))
    return [file.read_bytes() for group in files for file in group if file.is_file()]
