"""Choose between pre-trained item embeddings without retraining a model on each.

The names in ``__all__`` are the public API. Each loads on first use, which keeps commands quick to start.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

_PUBLIC = {
    "InputError": "domain.InputError",
    "ReadOptions": "readers.ReadOptions",
    "compare": "api.compare.compare",
    "experiments": "api.experiments.experiments",
    "explore": "api.stability.explore",
    "inspect": "api.inspection.inspect",
    "online": "api.online.online",
    "ship": "api.stability.check_version",
    "split": "api.split.split",
    "stability": "api.stability.check_stability",
    "train": "api.train.train",
}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'evalcore' has no attribute {name!r}")
    module, attribute = _PUBLIC[name].rsplit(".", 1)
    return getattr(import_module(f"evalcore.{module}"), attribute)


def __dir__() -> list[str]:
    return __all__


class _Package(ModuleType):
    def __setattr__(self, name: str, value: Any) -> None:
        # Importing a subpackage such as ``compare`` would otherwise hide the verb of that name.
        if not (name in _PUBLIC and isinstance(value, ModuleType)):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Package
