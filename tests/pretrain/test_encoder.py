import os
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from evalcore.domain import Catalogue, InputError
from evalcore.pretrain import train_run

TITLES = {
    "shampoo": "Moisturising shampoo for dry hair",
    "conditioner": "Repairing conditioner for damaged hair",
    "drill": "Cordless power drill with two batteries",
    "saw": "Electric circular saw with steel blade",
    "twin": "Moisturising shampoo for dry hair",
    "untitled": "",
}


def catalogue(labels="aabbab"):
    return Catalogue(pd.DataFrame({"title": TITLES.values(), "label": list(labels)}, index=list(TITLES)))


def encoded(items, seed=0, **settings):
    return train_run("encoder", None, items, None, settings, seed)


def skip_outside_ci(error):
    if os.environ.get("CI"):
        raise error
    pytest.skip(str(error))


@pytest.fixture(scope="module")
def albert():
    try:
        return encoded(catalogue())
    except InputError as error:  # The extra is missing, or the model cannot be fetched.
        skip_outside_ci(error)


def test_albert_puts_each_title_nearest_to_its_own_kind(albert):
    vectors = albert.vectors[albert.rows_for(["shampoo", "conditioner", "drill", "saw"])]
    distances = np.linalg.norm(vectors[:, None] - vectors, axis=2) + np.diag([np.inf] * 4)
    assert albert.dim == 768
    assert distances.argmin(axis=1).tolist() == [1, 0, 3, 2]


def test_equal_titles_tie_and_an_item_without_text_has_no_vector(albert):
    assert_array_equal(*albert.vectors[albert.rows_for(["shampoo", "twin"])])
    assert "untitled" not in albert.item_ids


def test_neither_seed_nor_labels_change_the_vectors(albert):
    assert encoded(catalogue("bababa"), seed=1).digest == albert.digest


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(InputError, match=r"pip install '\.\[text\]'"):
        encoded(catalogue())


def test_a_model_that_does_not_load_gets_the_folder_as_remedy(tmp_path):
    with pytest.raises(InputError) as raised:
        encoded(catalogue(), model=str(tmp_path))
    if "pip install" in str(raised.value):
        skip_outside_ci(raised.value)
    assert "did not load" in str(raised.value)
    assert "a folder that holds its config" in str(raised.value)
