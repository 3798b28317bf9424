import json
import os
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from evalcore import compare, train
from evalcore.domain import Catalogue, InputError, Queries
from evalcore.features.train.queries import attach_queries
from evalcore.features.train.workflow import Train
from evalcore.pretrain import complete_settings, train_run
from evalcore.pretrain.prompts import prompt_for, run_version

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


def save_with_prompts(folder, **prompts):
    from sentence_transformers import SentenceTransformer

    SentenceTransformer(str(save_model(folder / "bare")), prompts=prompts).save(str(folder / "prompted"))
    return folder / "bare", folder / "prompted"


def by_hand(model, texts):
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(str(model)).encode(list(texts))


def test_commas_sweep_over_models_unless_they_are_in_a_folders_name(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    (tmp_path / "a,b").mkdir()
    models = lambda given: [each["model"] for each in Train("encoder", {"model": given}).family]  # noqa: E731
    assert models("one/a, two/b") == ["one/a", "two/b"]
    assert [os.path.normpath(each) for each in models("~/a,b")] == [str(tmp_path / "a,b")]


@pytest.mark.parametrize(
    ("model", "saved", "expected"),
    [
        ("intfloat/multilingual-e5-large", {"query": "", "document": ""}, ["query: ", "passage: "]),
        ("intfloat/multilingual-e5-large-instruct", {}, ["", ""]),
        ("intfloat/e5-small-v2", {"query": "find: "}, ["find: ", ""]),
        ("mine", {"query": "q: ", "document": "", "passage": "p: "}, ["q: ", "p: "]),
        ("albert/albert-base-v2", {}, ["", ""]),
    ],
)
def test_a_models_saved_prompts_go_before_those_of_its_family(model, saved, expected):
    assert [prompt_for(side, model, saved) for side in ("query", "document")] == expected


def test_a_stored_run_stands_unless_it_may_have_missed_a_prompt(tmp_path):
    folder = {"model": str(tmp_path), "checksum": "0"}
    kept = [
        {"model": "albert/albert-base-v2"},
        {"model": "intfloat/e5-small-v2", "prefix": "query: "},
        folder,
    ]
    assert [run_version(each) for each in kept] == [1, 1, 1]
    (tmp_path / "config_sentence_transformers.json").write_text('{"prompts": {"passage": "p: "}}')
    assert [run_version(each) for each in ({"model": "intfloat/e5-small-v2"}, folder)] == [2, 2]


@pytest.mark.text
def test_each_side_gets_its_own_prompt_and_changed_queries_never_keep_old_vectors(tmp_path, study):
    bare, prompted = save_with_prompts(tmp_path, query="query: ", passage="saw, ")
    study.update(queries=Queries(pd.Index(["q"]), pd.Index(["dry hair"])))
    trained = train("encoder", catalogue=catalogue(), model=prompted, name="m", study=study)
    (run,) = study.load_candidate("m").runs
    np.testing.assert_allclose(run.queries.vectors, by_hand(bare, ["query: dry hair"]), atol=1e-5)
    np.testing.assert_allclose(run.vectors, by_hand(bare, "saw, " + run.item_ids.map(TITLES)), atol=1e-5)
    assert trained.notes == [
        "m: The prompt 'saw, ' went before each text.",
        "m: The prompt 'query: ' went before each query.",
    ]
    study.update(queries=Queries(pd.Index(["q"]), pd.Index(["power drill"])))
    left = attach_queries(study)
    assert not study.candidates["m"].has("queries")
    left.finish()
    assert not attach_queries(study)
    (run,) = study.load_candidate("m").runs
    np.testing.assert_allclose(run.queries.vectors, by_hand(bare, ["query: power drill"]), atol=1e-5)


@pytest.mark.text
def test_texts_that_are_cut_are_counted(tmp_path):
    model = save_model(tmp_path)
    # With [CLS] and [SEP], the drill and the saw have eight tokens, and the others seven.
    notes = [encoded(catalogue(), model=model, max_tokens=most).origin.note for most in (7, 8)]
    assert notes == ["Cut 2 of 6 texts at 7 tokens.", ""]


@pytest.mark.text
def test_fields_name_any_columns_but_the_label(tmp_path):
    model = save_model(tmp_path)
    table = pd.DataFrame({"item": ["a", "b"], "title": ["saw", "drill"], "kind of power": ["electric", None]})
    table = table.assign(brand="steel", category=["hair", "blade"])
    (run,) = train("encoder", catalogue=table, model=model, fields="kind of power,title").runs
    np.testing.assert_allclose(run.vectors, by_hand(model, ["electric saw", "drill"]), atol=1e-5)
    for field in ("category", "label", "colour"):
        with pytest.raises(InputError, match=f"no text in .{field}"):
            train("encoder", catalogue=table, model=model, fields=["title", field])


@pytest.mark.text
def test_a_static_model_gives_the_mean_of_its_words_vectors(tmp_path):
    save_model(tmp_path / "bert")
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(tmp_path / "bert" / "tokenizer.json"))
    weights = np.random.default_rng(0).standard_normal((tokenizer.get_vocab_size(), 4)).astype(np.float32)
    SentenceTransformer(modules=[StaticEmbedding(tokenizer, weights)]).save(str(tmp_path / "static"))
    run = encoded(catalogue(), model=tmp_path / "static", max_tokens=2)
    words = [tokenizer.token_to_id(word) for word in TITLES["saw"].lower().split()]
    np.testing.assert_allclose(run.vectors[run.rows_for(["saw"])[0]], weights[words].mean(axis=0), atol=1e-6)


@pytest.mark.text
def test_a_bfloat16_checkpoint_runs_in_float32(tmp_path):
    save_model(tmp_path)
    import torch
    from transformers import BertModel

    rounded = BertModel.from_pretrained(tmp_path).to(torch.bfloat16)
    rounded.save_pretrained(tmp_path)
    narrow = encoded(catalogue(), model=tmp_path).vectors
    rounded.float().save_pretrained(tmp_path)
    np.testing.assert_allclose(narrow, encoded(catalogue(), model=tmp_path).vectors, atol=1e-5)


@pytest.mark.text
@pytest.mark.parametrize("model_type", ["bert", "homemade"])
def test_a_model_that_needs_its_own_code_is_told_so(tmp_path, model_type):
    config = save_model(tmp_path) / "config.json"
    own = {"model_type": model_type, "auto_map": {"AutoModel": "own.Model", "AutoConfig": "own.Config"}}
    config.write_text(json.dumps(json.loads(config.read_text()) | own))
    with pytest.raises(InputError, match="code of its own"):
        encoded(catalogue(), model=tmp_path)


@pytest.mark.text
def test_compare_goes_from_texts_to_a_verdict_and_never_encodes_twice(tmp_path, study, monkeypatch):
    models = [str(save_model(tmp_path / name, seed)) for seed, name in enumerate("ab")]
    items = [item for item in TITLES if item not in ("twin", "untitled")]
    queries = pd.DataFrame({"query": [f"q-{item}" for item in items], "text": map(TITLES.get, items)})
    files = {"queries": queries, "judgements": queries[["query"]].assign(item=items, grade=1)}
    files["catalogue"] = Catalogue(catalogue().table.loc[items, ["title"]])
    first = compare(encoders=",".join(models), study=study, **files)
    # Each query is its item's very text, which any encoder finds.
    assert [(row.candidate, row.score.value) for row in first.verdict("search").fair] in (
        [("a", 1), ("b", 1)],
        [("b", 1), ("a", 1)],
    )
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    assert compare(encoders=models, study=study, **files).to_json()["results"] == first.to_json()["results"]
    assert list(study.candidates) == ["a", "b"]
