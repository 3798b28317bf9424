import os
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from evalcore import train
from evalcore.domain import Catalogue, InputError
from evalcore.pretrain import complete_settings, train_run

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


@pytest.mark.text
def test_albert_puts_each_title_nearest_to_its_own_kind(albert):
    vectors = albert.vectors[albert.rows_for(["shampoo", "conditioner", "drill", "saw"])]
    distances = np.linalg.norm(vectors[:, None] - vectors, axis=2) + np.diag([np.inf] * 4)
    assert albert.dim == 768
    assert distances.argmin(axis=1).tolist() == [1, 0, 3, 2]


@pytest.mark.text
def test_equal_titles_tie_and_an_item_without_text_has_no_vector(albert):
    assert_array_equal(*albert.vectors[albert.rows_for(["shampoo", "twin"])])
    assert "untitled" not in albert.item_ids


@pytest.mark.text
def test_neither_seed_nor_labels_change_the_vectors(albert):
    assert encoded(catalogue("bababa"), seed=1).digest == albert.digest


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(InputError, match=r"pip install '\.\[text\]'"):
        encoded(catalogue())


@pytest.mark.text
def test_a_model_that_does_not_load_gets_the_folder_as_remedy(tmp_path):
    with pytest.raises(InputError) as raised:
        encoded(catalogue(), model=str(tmp_path))
    if "pip install" in str(raised.value):
        skip_outside_ci(raised.value)
    assert "did not load" in str(raised.value)
    assert "a folder that holds its config" in str(raised.value)


def save_model(folder, seed=0, n_words=None):
    """A tiny untrained BERT that knows the titles' words."""
    try:
        import torch
        from transformers import BertConfig, BertModel, BertTokenizer
    except ImportError as error:
        skip_outside_ci(error)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "query", ":", ","]
    words += sorted(set(" ".join(TITLES.values()).lower().split()))
    torch.manual_seed(seed)
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    BertModel(BertConfig(vocab_size=n_words or len(words), **sizes)).save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(words))
    BertTokenizer.from_pretrained(folder).save_pretrained(folder)
    return folder


@pytest.mark.text
def test_a_replaced_model_is_run_again_and_an_untouched_one_is_not(tmp_path, study):
    def trained():
        (candidate,) = train(
            "encoder", catalogue=catalogue(), model=tmp_path / "model", study=study
        ).candidates
        return candidate.name, candidate.runs[0].digest

    save_model(tmp_path / "model")
    first, asked_for = trained(), complete_settings("encoder", {"model": tmp_path / "model"})
    assert trained() == first
    shutil.copytree(save_model(tmp_path / "other", seed=1), tmp_path / "model", dirs_exist_ok=True)
    name, digest = trained()
    assert (name, digest != first[1]) == (f"{first[0]} (2)", True)
    with pytest.raises(InputError, match="changed since this run was asked for"):
        encoded(catalogue(), **asked_for)


@pytest.mark.text
def test_a_prefix_goes_before_each_text_as_it_was_typed(tmp_path):
    model = save_model(tmp_path)
    plain, prefixed = train("encoder", catalogue=catalogue(), model=model, prefix=["", "query, query: "]).runs
    table = catalogue().table.drop("untitled")
    by_hand = encoded(Catalogue(table.assign(title="query, query: " + table["title"])), model=model)
    assert prefixed.origin.settings["prefix"] == "query, query: "
    np.testing.assert_allclose(prefixed.vectors, by_hand.vectors, atol=1e-5)
    assert not np.allclose(prefixed.vectors, plain.vectors, atol=1e-2)


def test_a_named_model_without_a_prefix_keeps_the_settings_that_key_its_stored_runs():
    assert complete_settings("encoder", {"prefix": ""}) == {"model": "albert/albert-base-v2"}


@pytest.mark.parametrize(
    ("files", "change", "words"),
    [
        (["tokenizer.json", "tokenizer_config.json", "vocab.txt"], None, "has no tokenizer"),
        (["tokenizer.json", "vocab.txt"], None, "has no tokenizer"),
        (["tokenizer.json"], lambda content: content[:99], "did not load"),
        (["model.safetensors"], lambda content: content[:-99], "cut short or damaged"),
        (["model.safetensors"], lambda _: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
)
@pytest.mark.text
def test_a_damaged_folder_is_refused_with_its_cause(tmp_path, files, change, words):
    for path in map(save_model(tmp_path).joinpath, files):
        if change:
            path.write_bytes(change(path.read_bytes()))
        else:
            path.unlink(missing_ok=True)
    with pytest.raises(InputError, match=words):
        encoded(catalogue(), model=tmp_path)


@pytest.mark.text
def test_a_tokenizer_of_a_larger_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="from one model"):
        encoded(catalogue(), model=save_model(tmp_path, n_words=9))
