"""A script written against the release's command line."""

import socket
import subprocess
import sys
import time
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.usefixtures("shop")

DATA = "--log log.csv --catalogue catalogue.csv"
READING = (
    "--ids x --row-numbers --column user=x --drop-bad --drop-zero --dates day-first --labels first --part x "
    "--header --no-header --json"
)
FLAGS = {
    "app": "--host 127.0.0.1 --port 8501 --scheduler x --visitors --browser --no-browser",
    "inspect": f"{DATA} {READING} --as log --strict",
    "split": f"{READING} --log x --out x --cutoff x",
    "train": f"{DATA} {READING} --out x --runs 1 --seed 1 --cutoff x --dim 1 --window 1 --negatives 1 --epochs 1 "
    "--rate 1 --source x --head x --target x --model x --study x --name x --scheduler x",
    "stability": f"{DATA} {READING} --swap lr --consensus x",
    "ship": f"{DATA} {READING} --swap lr --min-overlap 0.5 --max-loss 0.5 --aligned x",
    "compare": f"{DATA} {READING} --retrain lr --seeds 1 --shortlist --metric mrr --alpha 1 --cutoff x --exclude-seen "
    "--include-seen --popularity-correction --clip 9 --max-users 9 --recall-set x --study x --report x --scheduler x",
    "experiments": f"{DATA} {READING} --only x --runs 4 --study x --scheduler x",
    "online": f"{DATA} {READING} --control x --metric x --template --study x --scheduler x",
    "study resume": "--scheduler x",
    "study delete": "--yes",
}


@pytest.mark.parametrize("name", FLAGS)
def test_every_flag_is_known(name, command):
    """An unknown flag is refused before --help is looked at, and with --help nothing runs."""
    command(f"{name} {FLAGS[name]} --help")
    command(f"{name} --no-such-flag --help", status=[2])


def test_bad_input_exits_with_2(command):
    done = command("inspect absent.csv --json", status=[2])
    assert "absent.csv" in done.err
    assert not done.out


def test_inspect(command, released):
    found = command(f"inspect sharp {DATA} --strict --json").json()
    released("inspect embeddings", found)
    assert [found[key] for key in ("kind", "rows", "dim", "runs", "first_id")] == [
        "embeddings",
        120,
        8,
        3,
        "i000",
    ]
    released("inspect log", command("inspect log.csv --as log --json").json())
    released("inspect catalogue", command("inspect catalogue.csv --json").json())

    table = pd.read_csv("sharp/run-1.csv")
    table.assign(item=np.random.default_rng(0).permutation(table["item"])).to_csv("shuffled.csv", index=False)
    assert command(f"inspect shuffled.csv {DATA}").out
    command(f"inspect shuffled.csv {DATA} --strict", status=[1])


def test_reading_flags(command):
    def read(line):
        return command(f"inspect {line} --json").json()

    table = pd.read_csv("noise.csv", index_col="item")
    Path("ids.txt").write_text("\n".join(table.index))
    np.savez("two.npz", narrow=table.to_numpy()[:, :3], wide=table.to_numpy())
    assert read("two.npz --part wide --ids ids.txt")["digest"] == read("noise.csv --header")["digest"]
    numbered = read("two.npz --part narrow --row-numbers")
    assert (numbered["first_id"], numbered["dim"]) == ("0", 3)

    table.iloc[0], table.iloc[1, 2] = 0, np.nan
    table.to_csv("spoiled.csv", header=False)
    assert read("spoiled.csv --no-header --drop-bad --drop-zero")["rows"] == 118

    Path("odd.csv").write_text("who,what,when\na,x,01/02/2024\na,y,02/01/2024\nb,x,03/04/2024\n")
    odd = "odd.csv --as log --column user=who --column log.item=what --column time=when --dates"
    assert read(f"{odd} day-first")["digest"] != read(f"{odd} month-first")["digest"]

    Path("tree.csv").write_text("item,label\nx,food > fruit\ny,food > bread\nz,home > soap\n")
    first, last, level = (read(f"tree.csv --labels {rule}")["digest"] for rule in ("first", "last", "1"))
    assert first == level != last


def test_split(command, released):
    found = command("split --log log.csv --out parts --cutoff 2024-02-15 --json").json()
    released("split with a cutoff", found)
    for part in found["parts"]:
        assert len(pd.read_parquet(f"parts/{part['part']}.parquet")) == part["events"]
    released("events", pd.read_parquet("parts/test.parquet"))
    assert command("split --log log.csv --out parts --cutoff 2024-02-15").out


def test_train(command, released):
    line = "--dim 4 --window 2 --negatives 2 --epochs 2 --rate 0.01 --runs 2 --seed 3 --cutoff 2024-02-15"
    found = command(f"train item2vec --log log.csv {line} --out runs --study mine --name own --json").json()
    released("train item2vec", found)
    assert [(run["candidate"], run["seed"]) for run in found["runs"]] == [("own", 3), ("own", 4)]
    settings = {"dim": 4, "window": 2, "negatives": 2, "epochs": 2, "rate": 0.01}
    assert found["runs"][0]["settings"].items() >= settings.items()
    released("vectors", pd.read_parquet("runs/run-02.parquet"))

    line = "--source titles --head linear --target label --epochs 1"
    found = command(f"train supervised --catalogue catalogue.csv {line} --out taught --json").json()
    assert (
        found["runs"][0]["settings"].items()
        >= {"source": "titles", "head": "linear", "target": "label"}.items()
    )


@pytest.mark.parametrize("method", ["word2vec", "doc2vec", "complementary", "graph", "svd", "random"])
def test_the_other_training_methods(method, command):
    assert command(f"train {method} {DATA} --dim 4 --out runs").out
    assert len(pd.read_parquet("runs/run-01.parquet")["embedding"][0]) == 4


def test_stability(command, released):
    found = command(f"stability sharp {DATA} --swap lr,svm --consensus mean.parquet --json").json()
    released("stability", found)
    assert (found["runs"], found["items"], found["swap"]["model"]) == (3, 120, "lr")
    released("vectors", pd.read_parquet("mean.parquet"))
    assert command("stability sharp/run-1.csv sharp/run-2.csv --swap none").out


def test_ship(command, released):
    table = pd.read_csv("sharp/run-1.csv", index_col="item")
    (-table).to_csv("mirrored.csv")
    line = f"ship sharp/run-1.csv mirrored.csv {DATA} --swap lr --min-overlap 0.3 --max-loss 0.5"
    assert command(f"{line} --aligned aligned.parquet --json").json()["ship"] is True
    released("vectors", pd.read_parquet("aligned.parquet"))

    held = command("ship sharp noise.csv --catalogue catalogue.csv --json", status=[1]).json()
    released("ship", held)
    assert held["ship"] is False
    assert command("ship sharp noise.csv --swap none", status=[1]).out


def test_compare(command):
    flags = (
        "--retrain lr --retrain svm --seeds 1 --shortlist --metric mrr --metric micro_f1 --alpha 0.01 "
        "--cutoff 2024-02-15 --exclude-seen --popularity-correction --clip 95 --max-users 100"
    )
    found = command(f"compare sharp noise.csv {DATA} {flags} --study mine --report report.html --json").json()
    verdicts = {verdict["method"]: verdict for verdict in found["verdicts"]}
    assert verdicts.keys() >= {"lr", "svm"}
    assert {(each["task"], each["metric"], each["provisional"]) for each in verdicts.values()} == {
        ("recommend", "mrr", True),
        ("classify", "micro_f1", False),
    }
    assert "sharp" in Path("report.html").read_text(encoding="utf-8")
    assert "sharp" in command("compare --study mine --include-seen").out


def test_compare_on_a_stored_study(stored, command, released):
    released("compare", command("compare --recall-set recall.csv --json --study", stored).json())


def test_a_task_that_fails_is_listed(command, released):
    pd.read_csv("catalogue.csv").assign(label="same").to_csv("one-label.csv", index=False)
    found = command("compare noise.csv --log log.csv --catalogue one-label.csv --json").json()
    released("failures", found["failures"])


def test_online(command, released):
    found = command("online arms.csv --control B --metric orders --study mine --json").json()
    released("online", found)
    assert command("online arms.csv").out
    assert {"arm", "visitors", "conversions"} <= set(
        command("online --template").out.splitlines()[0].split(",")
    )


def test_online_beside_offline_scores(stored, command, released):
    found = command(f"online arms.csv sharp noise.csv {DATA} --json --study", stored).json()
    released("online with candidates", found)
    ranks = {row["metric"]: row["rank"] for row in found["results"] if row["candidate"] == "sharp"}
    assert (ranks["conversions"], ranks["kernel"]) == (1, 1)
    assert "wide-deep" in ranks


def test_looking_after_studies(stored, command):
    command("study resume", stored)
    command("study export", stored, "copy.evalcore")
    copy = Path(command("study import copy.evalcore").out.strip())
    assert str(copy) in [line.split("\t")[0] for line in command("study list").out.splitlines()]
    command("study check", copy)
    command("study delete --yes", copy)
    assert not copy.exists()

    for file in stored.rglob("*.arrow"):
        file.write_bytes(file.read_bytes()[:-9])
    command("study check", stored, status=[1])


def test_the_app_serves_a_study(stored):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = f"--host 127.0.0.1 --port {port} --visitors --no-browser".split()
    server = subprocess.Popen([sys.executable, "-m", "evalcore", "app", stored, *flags])
    try:
        deadline = time.monotonic() + 180
        while True:
            connection = HTTPConnection("127.0.0.1", port, timeout=120)
            try:
                connection.request("GET", "/stability?item=i007")
                assert connection.getresponse().status == 200
                break
            except ConnectionError:
                assert server.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.2)
            finally:
                connection.close()
    finally:
        server.kill()
        server.wait()
