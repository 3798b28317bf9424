"""No flag is dropped in silence, and none is refused after the study has changed."""

import ast
import importlib
import inspect

import pytest

import evalcore
from evalcore import Study, cli
from evalcore.domain import Candidate
from evalcore.pretrain.table import SETTINGS
from evalcore.study.export import embeddings_parquet
from evalcore.terminal import shell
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


@pytest.mark.parametrize(
    "name", ["inspect", "split", "train", "derive", "stability", "ship", "compare", "experiments", "online"]
)
def test_every_flag_reaches_the_verb_or_is_read_by_its_command(name):
    importlib.import_module(cli._COMMANDS[name])
    command = inspect.unwrap(
        next(each.callback for each in shell.app.registered_commands if each.name == name)
    )
    read = {node.id for node in ast.walk(ast.parse(inspect.getsource(command))) if isinstance(node, ast.Name)}
    taken = {*inspect.signature(getattr(evalcore, name)).parameters, *(SETTINGS if name == "train" else ())}
    assert set(inspect.signature(command).parameters) - read - taken == set()
