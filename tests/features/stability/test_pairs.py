import json

import numpy as np
import pandas as pd
import pytest

import evalcore
from evalcore.cli import main
from evalcore.domain import Embeddings
from evalcore.study.export import embeddings_parquet
from tests.features.stability.runs import base_vectors, ids, rerun, shuffled_rows

BASE = base_vectors(dim=16)
OLD = Embeddings(ids(400), BASE)
NOISE = np.random.default_rng(1).standard_normal((400, 24))


def pair_of(*tables):
    return evalcore.inspect(*tables).to_json()["pairs"][0]


@pytest.mark.parametrize(
    ("relation", "new"),
    [
        ("same", shuffled_rows(OLD)),
        ("same", Embeddings(ids(400), BASE.astype(np.float16))),
        ("rotation", rerun(3 * BASE, 1)),
        ("rotation", rerun(np.pad(BASE, ((0, 0), (0, 4))), 1)),
        ("related", rerun(BASE, 1, noise=0.5)),
        ("related", Embeddings(ids(400), BASE[:, :6])),
        ("unrelated", Embeddings(ids(400), NOISE)),
        ("unrelated", Embeddings(ids(400), np.roll(BASE, 1, axis=0))),
    ],
)
def test_a_planted_relation_is_named(relation, new):
    pair = pair_of(OLD, new)
    assert pair["relation"] == relation
    assert f" {relation}" in pair["sentence"]
    assert len(pair["changed_most"]) == (0 if relation in ("same", "rotation") else 10)


def test_the_figures_are_those_of_their_definitions_on_the_common_items():
    new = BASE[:, :10] + 0.3 * NOISE[:, :10]
    pair = pair_of(Embeddings(ids(400)[:350], BASE[:350]), Embeddings(ids(400)[20:], new[20:]))
    assert (pair["common"], pair["added"], pair["gone"]) == (330, 50, 20)
    tables = [table[20:350] for table in (BASE, new)]
    x, y = (table - table.mean(axis=0) for table in tables)
    norm = np.linalg.norm
    assert pair["cka"] == pytest.approx(norm(x.T @ y) ** 2 / norm(x.T @ x) / norm(y.T @ y))
    before, after = (np.argsort(-table @ table.T / norm(table, axis=1))[:, 1:11] for table in tables)
    kept = [len({*was} & {*now}) / 10 for was, now in zip(before, after, strict=True)]
    assert pair["overlap"] == pytest.approx(np.mean(kept))
    assert pair["chance"]["overlap"] == 10 / 329
    first, common = pair["changed_most"][0], ids(400)[20:350]
    row = common.get_loc(first["item"])
    assert (first["before"], first["after"]) == ([*common[before[row]]], [*common[after[row]]])


def test_swapped_items_are_all_found_though_the_summary_is_sampled():
    vectors = base_vectors(30_000)
    rows = np.random.default_rng(0).choice(30_000, 100, replace=False)
    swapped = vectors.copy()
    swapped[rows] = vectors[np.roll(rows, 1)]
    found = evalcore.inspect(Embeddings(ids(30_000), vectors), rerun(swapped, 1))
    (pair,) = found.pairs
    assert set(pair.to_frame().index[:100]) == set(ids(30_000)[rows])
    assert "only 100 items really moved" in pair.sentence
    assert "random sample of 2,000 items" in " ".join(found.to_text().split())


@pytest.mark.parametrize(("common", "words"), [(0, "no items"), (5, "only 5 items")])
def test_files_with_few_common_ids_still_get_their_health_and_the_likely_cause(common, words):
    spelled = ids(400)[:common].append(ids(400)[common:].str.upper())
    found = evalcore.inspect([OLD, Embeddings(spelled, BASE)])
    (pair,) = found.to_json()["pairs"]
    assert (pair["common"], pair["gone"], pair["overlap"], pair["cka"]) == (common, 400 - common, None, None)
    text = " ".join(found.to_text().split())
    assert f"have {words} in common" in text
    assert "differ only in letter case" in text
    assert text.count("raised an alarm") == 2


def test_the_command_sets_each_two_files_side_by_side_though_their_names_are_alike(tmp_path, capsys):
    paths = [tmp_path / folder / "v.parquet" for folder in "abc"]
    for path, run in zip(paths, [OLD, rerun(BASE, 1), Embeddings(ids(400), np.ones((400, 4)))], strict=True):
        path.parent.mkdir()
        path.write_bytes(embeddings_parquet(run))
    with pytest.raises(SystemExit, match="1"):
        main(["inspect", *map(str, paths), "--json", "--strict"])
    found = json.loads(capsys.readouterr().out)
    assert [each["dim"] for each in found["files"]] == [16, 16, 4]
    assert [(pair["a"], pair["b"], pair["relation"]) for pair in found["pairs"]] == [
        ("v", "v (2)", "rotation"),
        ("v", "v (3)", "unrelated"),
        ("v (2)", "v (3)", "unrelated"),
    ]


def test_a_log_among_the_files_is_refused_with_its_flag():
    log = pd.DataFrame({"user": list("aabb"), "item": list("xyxz"), "timestamp": range(4)})
    with pytest.raises(evalcore.InputError, match="--log"):
        evalcore.inspect(OLD, log)


@pytest.mark.parametrize(("dim", "times"), [(8, 60), (8, 9), (160, 1e6)])
def test_one_long_row_does_not_make_unrelated_runs_alike(dim, times):
    tables = np.random.default_rng(0).standard_normal((2, 400, dim))
    tables[:, 7] = times * tables[0, 7]
    runs = [Embeddings(ids(400), table) for table in tables]
    found, both = evalcore.stability(runs), evalcore.inspect(*runs)
    for cka in (found.readings["cka"].value, both.to_frame()["cka"][0]):
        assert cka < found.readings["cka"].chance + 0.05
    assert both.pairs[0].relation == "unrelated"
    for result in (found, both):
        assert "shortened: “i000007”" in " ".join(result.to_text().split())
