import subprocess
import sys

import numpy as np
import pytest

from tests.planted import make_shop
from tests.readers.forms import lines, npy, wide_csv, write_files

SHOP = make_shop()
IDS, VECTORS = list(SHOP.item_ids), SHOP.vectors().vectors


@pytest.fixture
def shop(tmp_path):
    files = {
        "sound.csv": wide_csv(IDS, VECTORS),
        "sound.npy": npy(VECTORS),
        "names": lines(IDS),
        "shuffled.csv": wide_csv(IDS, np.random.default_rng(0).permutation(VECTORS)),
        "log.csv": SHOP.events.to_csv(index=False),
        "items.csv": SHOP.items.to_csv(index=False),
    }
    write_files(tmp_path, files)
    return tmp_path


def test_json_has_the_promised_keys_for_each_kind(shop, cli):
    vectors, log, items = (
        cli("inspect", shop / name, "--json").json for name in ("sound.csv", "log.csv", "items.csv")
    )
    assert [(each["kind"], each["rows"], each["digest"]) for each in (vectors, log, items)] == [
        ("embeddings", 180, SHOP.vectors().digest),
        ("log", 4000, SHOP.log.digest),
        ("catalogue", 180, SHOP.catalogue.digest),
    ]
    assert (vectors["dim"], vectors["first_id"], vectors["notes"]) == (8, "i0000", [])
    assert np.array_equal(np.float32(vectors["first_vector"]), VECTORS[0])
    assert (log["users"], log["items"]) == (400, 180)


def test_an_array_alone_is_numbered_but_needs_ids_to_meet_a_log(shop, cli):
    assert "--ids" in cli("inspect", shop / "sound.npy", "--json").json["notes"][0]
    assert (
        cli("inspect", shop / "sound.npy", "--ids", shop / "names", "--json").json["digest"]
        == SHOP.vectors().digest
    )
    refused = cli("inspect", shop / "sound.npy", "--log", shop / "log.csv")
    assert (refused.status, refused.out, "--row-numbers" in refused.err) == (2, "", True)


def test_strict_exits_1_on_a_serious_finding_and_only_then(shop, cli):
    against = ("--log", shop / "log.csv", "--catalogue", shop / "items.csv")
    assert cli("inspect", shop / "sound.csv", *against, "--strict").status == 0
    assert cli("inspect", shop / "shuffled.csv", *against).status == 0
    failed = cli("inspect", shop / "shuffled.csv", *against, "--strict")
    assert (failed.status, "No better than shuffled vectors" in failed.out) == (1, True)


def test_nan_is_bad_input_until_dropped_and_then_a_serious_finding(tmp_path, cli):
    path = write_files(
        tmp_path, {"e.csv": wide_csv(IDS, np.where(np.arange(180)[:, None] == 5, np.nan, VECTORS))}
    )
    refused, dropped = cli("inspect", path), cli("inspect", path, "--drop-bad", "--strict", "--json")
    assert (refused.status, "e.csv: 1 of 180 vectors contain NaN" in refused.err) == (2, True)
    assert (dropped.status, dropped.json["rows"], dropped.json["findings"][0]["check"]) == (
        1,
        179,
        "not_finite",
    )


def test_the_worst_run_of_a_folder_is_reported(tmp_path, cli):
    runs = {"runs/1.csv": wide_csv(IDS, VECTORS), "runs/2.csv": wide_csv(IDS, np.ones_like(VECTORS))}
    result = cli("inspect", write_files(tmp_path, runs), "--strict")
    assert (result.status, "In run 2" in result.out) == (1, True)


def test_each_question_is_answered_by_the_flag_that_it_names(tmp_path, cli):
    path = write_files(tmp_path, {"x.csv": "who,what,hue,on\nu,a,red,01/02/2024\nu,b,tan,03/04/2024\n"})
    given = []
    for flag, value in (
        ("--as", "log"),
        ("--column", "log.user=who"),
        ("--column", "item=what"),
        ("--dates", "day-first"),
    ):
        asked = cli("inspect", path, *given)
        assert (asked.status, flag in asked.err) == (2, True)
        given += [flag, value]
    assert cli("inspect", path, *given, "--json").json["columns"] == {
        "user": "who",
        "item": "what",
        "time": "on",
    }


@pytest.mark.parametrize(
    "arguments", [["missing.csv"], ["log.csv", "--column", "user"], ["log.csv", "--as", "embeddings"]]
)
def test_bad_input_exits_2_with_a_message(arguments, shop, cli):
    result = cli("inspect", shop / arguments[0], *arguments[1:])
    assert (result.status, result.out, result.err.startswith("Error: ")) == (2, "", True)


def test_control_characters_in_ids_never_reach_the_terminal(tmp_path, cli):
    result = cli(
        "inspect", write_files(tmp_path, {"e.csv": wide_csv([f"\x1b[2J{key}" for key in IDS], VECTORS)})
    )
    assert ("[2Ji0" in result.out, "\x1b" in result.out) == (True, False)


def test_inspect_starts_without_the_heavy_libraries(shop):
    heavy = {"jax", "numba", "sklearn", "scipy", "plotly", "streamlit", "umap"}
    code = (
        "import atexit, sys; from evalcore.cli import main;"
        f"atexit.register(lambda: print(sorted({heavy} & set(sys.modules)))); main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, "inspect", shop / "sound.csv"], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "[]")
