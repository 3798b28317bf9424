import numpy as np
import pytest

from evalcore.domain import silent
from evalcore.pretrain.resuming import in_blocks

TEXTS = [str(number) for number in range(1_300)]


def attempt(key="model", most=np.inf):
    """Return the vectors, and the texts that were encoded. It is interrupted after ``most`` of them."""
    seen = []

    def encode(block):
        if len(seen) >= most:
            raise KeyboardInterrupt
        seen.extend(block)
        return np.array(block, np.float32)[:, None]

    return in_blocks(encode, TEXTS, key, silent)[:, 0].tolist(), seen


@pytest.fixture(autouse=True)
def _interrupted(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with pytest.raises(KeyboardInterrupt):
        attempt(most=1_024)


def test_only_the_rest_is_encoded_and_nothing_stays_behind(tmp_path):
    assert attempt() == (list(range(1_300)), TEXTS[1_024:])
    assert not list(tmp_path.rglob("*.npy"))


def test_a_block_that_was_cut_short_is_encoded_again(tmp_path):
    (path,) = tmp_path.rglob("512.npy")
    path.write_bytes(path.read_bytes()[:-9])
    assert attempt() == (list(range(1_300)), TEXTS[512:])


def test_another_model_takes_over_nothing():
    assert attempt("another")[1] == TEXTS
