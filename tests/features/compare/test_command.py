import pytest

from evalcore.study.export import embeddings_parquet
from tests.planted import make_shop


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, shop = tmp_path_factory.mktemp("shop"), make_shop()
    shop.events.to_csv(folder / "log.csv", index=False)
    shop.items.to_csv(folder / "items.csv", index=False)
    (folder / "good").mkdir()
    for name, run in {
        "good/1": shop.vectors(),
        "good/2": shop.vectors(seed=1),
        "poor": shop.vectors(3.0),
    }.items():
        (folder / f"{name}.parquet").write_bytes(embeddings_parquet(run))
    return [
        folder / "good",
        folder / "poor.parquet",
        "--log",
        folder / "log.csv",
        "--catalogue",
        folder / "items.csv",
    ]


def values(answer, method, metric):
    rows = [row for row in answer["results"] if (row["method"], row["metric"]) == (method, metric)]
    return {row["candidate"]: row["value"] for row in rows}


def test_the_json_has_the_promised_keys_and_names_the_planted_winner(cli, files):
    answer = cli("compare", *files, "--retrain", "lr,svm", "--json").json
    for row in answer["results"]:
        assert row.keys() >= {"candidate", "task", "method", "metric", "value", "low", "high", "seconds"}
        assert 0 <= row["low"] <= row["value"] <= row["high"] <= 1
    assert {row["metric"] for row in answer["results"]} == {
        "recall@10",
        "ndcg",
        "ndcg@10",
        "mrr",
        "micro_f1",
        "macro_f1",
    }
    assert [
        [verdict[key] for key in ("task", "method", "metric", "winner", "tied")]
        for verdict in answer["verdicts"]
    ] == [
        ["recommend", "kernel", "ndcg", "good", []],
        ["classify", "lr", "macro_f1", "good", []],
        ["classify", "svm", "macro_f1", "good", []],
    ]


def test_the_text_opens_on_the_verdict_and_progress_goes_to_standard_error(cli, files):
    finished = cli("compare", *files, "--metric", "mrr")
    assert finished.out.startswith("Recommend the next item, by MRR\n“good” ")
    assert "Each user's last event is held out" in finished.out
    assert all(
        words in finished.out
        for words in ("of 100 shoppers", "Similar items", "With ids", "\nsimple counting")
    )
    assert len(finished.out) < len(cli("compare", *files, "--metric", "mrr", "--details").out)
    assert "baseline:" not in finished.out
    assert "0% reading" in finished.err


@pytest.mark.parametrize(
    "flags",
    [
        ["--cutoff", "2020-09-20"],
        ["--exclude-seen"],
        ["--popularity-correction"],
        ["--max-users", 50],
        ["--alpha", 1],
    ],
)
def test_each_protocol_flag_changes_recommend_scores_and_no_classify_score(cli, files, flags):
    plain, changed = (cli("compare", *files, *extra, "--json").json for extra in ([], flags))
    assert values(changed, "kernel-paper", "ndcg")["good"] != values(plain, "kernel-paper", "ndcg")["good"]
    assert values(changed, "kernel-paper", "macro_f1") == values(plain, "kernel-paper", "macro_f1")


def test_a_study_answers_again_without_its_files(cli, files, tmp_path):
    first = cli("compare", *files, "--retrain", "lr", "--study", tmp_path / "kept", "--json").json
    assert cli("compare", "--study", tmp_path / "kept", "--json").json == first


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--retrain", "forest"], "Choose among dense"),
        (["missing.npy"], "missing.npy"),
        (["--report", "."], "report.html"),
    ],
)
def test_bad_input_exits_2_with_the_remedy(cli, files, flags, words):
    finished = cli("compare", *files, *flags, "--json")
    assert (finished.status, finished.out) == (2, "")
    assert words in finished.err
