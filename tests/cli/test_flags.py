"""No flag is dropped in silence, and none is refused after the study has changed."""

import pytest

from evalcore import Study
from evalcore.domain import Candidate
from evalcore.readers.export import embeddings_parquet
from tests.planted import make_shop

SHOP = make_shop()


@pytest.fixture
def given(tmp_path):
    """A new version of ``a``, and a study of labelled items that holds the old one."""
    study = Study(tmp_path / "s", durable=False)
    held = [Candidate("a", (SHOP.vectors(),)), Candidate("live", (SHOP.vectors(3.0),))]
    study.update(catalogue=SHOP.catalogue, candidates=held)
    (tmp_path / "a.parquet").write_bytes(embeddings_parquet(SHOP.vectors(seed=1)))
    return study, ["compare", tmp_path / "a.parquet", "--study", study.folder]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--gate"], "Name it with --current"),
        (["--cases", "cases.csv"], "there is no log"),
        (["--labels", "first"], "cannot change the catalogue"),
        (["--trained-on", "a=content", "--trained-on", "a=all"], "twice"),
        (["--column", "item=x", "--column", "item=y"], "two columns"),
    ],
)
def test_a_refused_flag_leaves_the_study_as_it_was(cli, given, monkeypatch, tmp_path, flags, words):
    monkeypatch.chdir(tmp_path)
    study, command = given
    before = study.digest
    finished = cli(*command, *flags)
    assert (finished.status, study.digest) == (2, before)
    assert words in finished.err


def test_a_gate_takes_the_studys_current_candidate_and_says_so(cli, given, caplog):
    study, command = given
    study.set_note("current", "live")
    finished = cli(*command, "--gate", "--json", "--details", "--force", "--seeds", "1", "--seeds=1")
    assert {"a", "live"} <= {row["candidate"] for row in finished.json["results"]}
    for words in ("“live” is in production", "--details has no effect", "--force has no effect"):
        assert caplog.text.count(words) == 1
    assert "--seeds is given more than once" in finished.err
