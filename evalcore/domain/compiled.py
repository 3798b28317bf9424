"""numba's compiler, with a cache on disk that cannot serve the wrong code and that is never required.

numba's own cache numbers a function's variants in an index without a lock, so two processes can file one
variant under another's number. It also watches only the function's own file, not what that calls.
"""

import atexit
import hashlib
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

try:
    import numba
    from numba.core import caching
except (ImportError, OSError):
    numba = None


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Return ``numba.njit(**options)``, or the plain function where numba cannot load.

    The compiled functions that it calls must be in its own folder.
    """

    def decorate(function: Any) -> Any:
        if numba is None or numba.config.DISABLE_JIT:
            return function
        # Machine code is linked by name, so closures over different values must not share one.
        function.__qualname__ += "".join(f"_{cell.cell_contents}" for cell in function.__closure__ or ())
        dispatcher = numba.njit(**options)(function)
        with suppress(RuntimeError):  # No folder is writable, so each process compiles for itself.
            dispatcher._cache = _cache_class()(function)
        return dispatcher

    return decorate


def ensure_cache_folder() -> None:
    """Call before importing a library, such as UMAP, that fails unless numba can write its cache somewhere."""
    places = caching.UserProvidedCacheLocator, caching.UserWideCacheLocator
    if not any(place.from_function(compiled, __file__) for place in places):
        numba.config.CACHE_DIR = tempfile.mkdtemp(prefix="evalcore-numba-")
        atexit.register(shutil.rmtree, numba.config.CACHE_DIR, ignore_errors=True)


@cache
def _cache_class() -> type:
    class OneFileAVariant(caching.FunctionCache):
        """Each variant has files of its own, named after everything that decides its code."""

        def __init__(self, function: Any) -> None:
            super().__init__(function)
            self._sources = _digest_of_sources(Path(function.__code__.co_filename).parent)

        def load_overload(self, signature: Any, context: Any) -> Any:
            self._turn_to(signature, context.codegen())
            with suppress(Exception):  # A damaged file is compiled again.
                return super().load_overload(signature, context)

        def save_overload(self, signature: Any, result: Any) -> None:
            self._turn_to(signature, result.codegen)
            with suppress(OSError):
                self.flush()
                super().save_overload(signature, result)

        def _turn_to(self, signature: Any, codegen: Any) -> None:
            # numba freezes global numbers into the code, imported ones too.
            numbers = {
                name: value
                for name, value in self._py_func.__globals__.items()
                if type(value) in (int, float)
            }
            facts = numba.__version__, self._sources, numbers, self._index_key(signature, codegen)
            digest = hashlib.sha256(repr(facts).encode()).hexdigest()[:20]
            self._cache_file = caching.IndexDataCacheFile(
                self.cache_path, f"{self._impl.filename_base}-{digest}", digest
            )

    return OneFileAVariant


@cache
def _digest_of_sources(folder: Path) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))).hexdigest()
