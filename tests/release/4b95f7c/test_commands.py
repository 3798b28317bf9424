"""A script written against what the release's docs show of the command line."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.usefixtures("shop")

READING = "--events x --encoding utf-8 --delimiter ; --packed-bits --no-packed-bits"
# The flags that 01362db lacked.
FLAGS = {
    "inspect": f"{READING} --cutoff x --trained-on all --study x",
    "split": f"{READING} --force --study x",
    "train": f"{READING} --force --prefix x",
    "derive": f"{READING} --truncate 1 --pca 1 --int8 --binary --concat --out x --force --study x --json --ids x "
    "--row-numbers --column item=x --drop-bad --drop-zero --dates day-first --labels first --part x --header "
    "--no-header",
    "stability": f"{READING} --force --study x",
    "ship": f"{READING} --max-lost 0.5 --force --study x",
    "compare": f"{READING} --use neighbours --test x --trained-on x=all --scores x --rankings x=x --cases x "
    "--current x --margin 0.5 --gate --details --force",
    "experiments": READING,
    "online": READING,
    "study export": "--force",
}
# The keys at each place in a command's JSON. A list stands for each of its elements.
COMPARE_KEYS = {
    "": "leaks split cold_start diagnostics caveats failures",
    "results": "candidate task method metric value low high seconds runs seeds n coverage leaked common_value "
    "common_low common_high lift_value lift_low lift_high",
    "verdicts": "task method metric winner tied provisional beats_baselines beats_counts decision sentence",
    "uses": "use method metric winner tied provisional sentence",
    "split": "recommend classify",
    "decision": "current action challenger margin passes lifts sentence",
    "decision.lifts.sharp": "value low high",
    "agreements": "spearman kendall regret pick best kernel_seconds retrain_seconds warnings",
    "best_uses": "model use",
    "sizes": "method metric provisional margin",
    "sizes.parents": "parent bytes smallest sizes unjudged sentence",
}
SWAP_KEYS = "model metric own swapped aligned baseline intervals"
STABILITY_KEYS = {
    "": "runs rotation_share neighbour_overlap cka intervals chance items queries outlying_runs run_files "
    "least_stable notes",
    "swap": SWAP_KEYS,
    "swaps": SWAP_KEYS,
}
SHIP_KEYS = {
    "": "ship verdict neighbour_overlap cka intervals chance run_noise beyond_noise items queries added removed "
    "moved most_moved notes",
    "lost": "items share",
    "checks": "name passed sentence objection",
    "swaps": SWAP_KEYS,
}
DERIVE_KEYS = {
    "": "notes",
    "candidates": "candidate parents settings runs items dim bytes parent_bytes folder",
}


def assert_keys(printed, pinned):
    for place, keys in pinned.items():
        found = [printed]
        for step in filter(None, place.split(".")):
            values = [each[step] for each in found]
            found = [each for value in values for each in (value if isinstance(value, list) else [value])]
        assert found, place
        for each in found:
            assert set(keys.split()) <= each.keys(), place


def compact(vectors, transform_file):
    """The release's docs give this function for serving a new item."""
    with np.load(transform_file) as transform:
        values = (vectors.astype(np.float32) - transform["mean"]) * transform["weights"]
        if "components" in transform:
            values = values @ transform["components"]
        values = values[:, : transform["dim"]]
        if transform["precision"] == "int8":
            return np.clip(np.rint(values / transform["scale"]), -127, 127).astype(np.int8)
        return np.packbits(values > 0, axis=1) if transform["precision"] == "binary" else values


@pytest.mark.parametrize("name", FLAGS)
def test_every_flag_is_known(name, command):
    """An unknown flag is refused before --help is looked at, and with --help nothing runs."""
    command(f"{name} {FLAGS[name]} --help")
    command(f"{name} --no-such-flag --help", status=[2])


def test_the_keys_of_compare(imported, command):
    found = command("compare --json --study", imported("cutoff")).json()
    assert_keys(found, COMPARE_KEYS)
    assert {each["use"] for each in found["uses"]} >= {"neighbours", "small-model", "transformer", "with-ids"}
    scores = {"cosine", "kernel", "kernel-paper", "kernel-transformer", "kernel-ids"}
    assert {row["method"] for row in found["results"]} >= scores
    baselines = {f"baseline:{name}" for name in ("popularity", "majority", "random", "counts", "no-vectors")}
    assert {row["candidate"] for row in found["results"]} >= baselines


def test_items_marked_test_get_a_cold_start_verdict(command):
    found = command("compare noise.csv --log log.csv --catalogue split-catalogue.csv --json").json()
    assert_keys(found, {"cold_start": "task method metric winner tied sentence n"})


def test_the_keys_of_stability_and_ship(imported, command):
    study = imported("cutoff")
    assert_keys(command("stability sharp --swap lr --json --study", study).json(), STABILITY_KEYS)
    assert_keys(command("ship sharp noise --swap lr --json --study", study, status=[1]).json(), SHIP_KEYS)


def test_the_gate_goes_by_own_rankings(command):
    def decide(line, status):
        gate = "--metric recall@10 --margin 0.05 --gate --json --study mine"
        found = command(f"compare {line} {gate}", status=[status]).json()
        assert found["verdicts"][0]["method"] == "your-rankings"
        return [found["decision"][key] for key in ("action", "passes", "margin")]

    files = "sharp/run-1.csv noise.csv --log log.csv --trained-on run-1=content --trained-on noise=content"
    rankings = "--rankings run-1=recall.csv --rankings noise=ranked-at-random.csv"
    assert decide(f"{files} {rankings} --current noise", 0) == ["switch", True, 0.05]
    assert decide("--current run-1", 1) == ["stay", False, 0.05]


def test_own_scores_test_events_and_cases(command):
    Path("scores.csv").write_text("candidate,score,low,high\nnoise,0.231,0.2,0.25\nrun-1,0.1,0.05,0.15\n")
    own = "--test test.csv --scores scores.csv --cases cases.csv"
    found = command(f"compare sharp/run-1.csv noise.csv --log log.csv {own} --json").json()
    assert {each["best"] for each in found["agreements"] if each["model"] == "your-scores"} == {"noise"}
    assert found["results"][0]["n"] == pd.read_csv("cases.csv")["user"].nunique() == 100


def test_an_own_model_by_its_import_path(command):
    model = "sklearn.linear_model:RidgeClassifier"
    found = command(f"compare noise.csv --catalogue catalogue.csv --retrain {model} --json").json()
    assert model in {row["method"] for row in found["results"]}


def test_new_reading_flags(command):
    def read(line):
        return command(f"inspect {line} --json").json()

    assert read("events.csv --events purchase")["digest"] == read("log.csv")["digest"]
    Path("russian.csv").write_text("item#d0#d1\nЖ#1#2\nЯ#3#5\n", encoding="cp1251")
    assert read("russian.csv --encoding cp1251 --delimiter #")["first_id"] == "Ж"
    np.save("bytes.npy", np.random.default_rng(0).integers(256, size=(30, 4), dtype=np.uint8))
    assert [read(f"bytes.npy {flag}")["dim"] for flag in ("--packed-bits", "--no-packed-bits")] == [32, 4]


def test_inspect_finds_a_declared_leak(command):
    line = "inspect sharp/run-1.csv --log log.csv --cutoff 2024-02-15 --strict --json --trained-on"
    found = command(f"{line} all", status=[1]).json()
    assert_keys(found, {"findings": "check level title explanation remedy"})
    assert ("leak", "serious") in [(each["check"], each["level"]) for each in found["findings"]]
    command(f"{line} 2024-02-15")


def test_split_writes_a_readable_time(command):
    command("split --log log.csv --out parts")
    assert {"user", "item", "timestamp", "time"} <= set(pd.read_parquet("parts/train.parquet"))


@pytest.mark.parametrize("steps", ["--int8", "--binary", "--pca 4 --binary"])
def test_the_documented_function_gives_what_derive_wrote(steps, command):
    found = command(f"derive noise.csv {steps} --out smaller --json").json()
    assert_keys(found, DERIVE_KEYS)
    folder = Path(found["candidates"][0]["folder"])
    written = pd.read_parquet(folder / "run-01.parquet")
    parent = pd.read_csv("noise.csv", index_col="item").loc[written["item"]].to_numpy()
    codes = compact(parent, folder / "run-01.transform.npz")
    np.testing.assert_array_equal(codes, np.stack(written["embedding"]))


def test_a_size_that_the_release_wrote_is_held_against_its_parent(command):
    found = command(
        "compare noise.csv --log log.csv --use neighbours --json", *Path("sizes").iterdir()
    ).json()
    (family,) = found["sizes"][0]["parents"]
    assert (family["parent"], family["bytes"], len(family["sizes"])) == ("noise", 32, 1)


@pytest.mark.parametrize(
    "line",
    [
        "stability sharp --consensus consensus.parquet",
        "ship noise.csv noise.csv --aligned aligned.parquet",
    ],
)
def test_a_command_replaces_what_the_release_wrote_and_other_files_only_by_force(line, command):
    output = Path(line.split()[-1])
    before = output.read_bytes()
    command(line)
    assert output.read_bytes() != before

    output.write_text("My own notes")
    command(line, status=[2])
    command(f"{line} --force")
    assert len(pd.read_parquet(output)) == 120
