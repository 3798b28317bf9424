import runpy
from pathlib import Path

import numba
import pytest
from numba.core import caching

import evalcore
from evalcore.domain import compiled

SOURCE = """
from evalcore.domain.compiled import compiled

def times(factor):
    @compiled()
    def multiply(value):
        return value * factor + OFFSET
    return multiply
"""


@pytest.fixture
def times(tmp_path, monkeypatch):
    """Each call stands for a new process: a function that has compiled nothing yet."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    (tmp_path / "toy.py").write_text(SOURCE)

    def load(factor, offset=0):
        compiled._digest_of_sources.cache_clear()
        return runpy.run_path(str(tmp_path / "toy.py"), {"OFFSET": offset})["times"](factor)

    return load


def test_variants_that_are_saved_at_the_same_moment_stay_apart(times, monkeypatch):
    with monkeypatch.context() as race:
        # Each writer read the index before the other wrote it, and the first to write it is last with its code.
        race.setattr(caching.IndexDataCacheFile, "_load_index", lambda self: {})
        assert times(10)(1) == 10
        race.setattr(caching.IndexDataCacheFile, "_save_index", lambda self, overloads: None)
        assert times(3)(1) == 3
    ten = times(10)
    assert (ten(1), times(3)(1)) == (10, 3)
    assert ten.stats.cache_hits


def test_a_change_outside_the_functions_file_compiles_it_again(times, tmp_path):
    assert (times(2)(1), times(2, offset=5)(1)) == (2, 7)
    (tmp_path / "callee.py").write_text("# changed")
    again = times(2)
    assert again(1) == 2
    assert not again.stats.cache_hits


def test_a_damaged_cache_is_made_anew(times, tmp_path):
    times(2)(1)
    for path in tmp_path.glob("__pycache__/*.nb?"):
        path.write_bytes(b"cut")
    assert times(2)(1) == 2
    mended = times(2)
    assert mended(1) == 2
    assert mended.stats.cache_hits


def test_no_writable_folder_is_needed(times, tmp_path, monkeypatch):
    (tmp_path / "__pycache__").touch()
    monkeypatch.setattr(caching.AppDirs, "user_cache_dir", str(tmp_path / "__pycache__"))
    multiply = times(2)
    assert multiply(1) == 2
    with pytest.raises(RuntimeError, match="cannot cache"):
        numba.njit(cache=True)(multiply.py_func)
    compiled.ensure_cache_folder()
    assert numba.njit(cache=True)(multiply.py_func)(1) == 2


def test_nothing_uses_numbas_own_cache():
    sources = Path(evalcore.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if "njit(cache" in path.read_text("utf-8")] == []
