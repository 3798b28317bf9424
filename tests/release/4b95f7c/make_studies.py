"""Made ``inputs/``, ``written/``, the two ``.evalcore`` archives and ``figures.json``.

It must run on commit 4b95f7c, and is kept as the record of how they were made:

    PYTHONPATH=<a checkout of 4b95f7c> EVALCORE_WORKERS=1 python make_studies.py <an empty scratch folder>
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeClassifier

import evalcore

HERE = Path(__file__).resolve().parent
SHOP, INPUTS, WRITTEN = HERE.parent / "inputs", HERE / "inputs", HERE / "written"
SHARP, NOISE = SHOP / "sharp", SHOP / "noise.csv"


class MeanOfHistory:
    def fit(self, sequences, vectors, seed):
        self.vectors = vectors

    def scores(self, histories):
        return np.array([self.vectors[history].mean(axis=0) for history in histories]) @ self.vectors.T


def command(*words):
    subprocess.run([sys.executable, "-m", "evalcore", *map(str, words)], check=True)


def write_inputs():
    """More files for the shop of ``../inputs``: views beside its purchases, a split, and a poor model's rankings."""
    rng = np.random.default_rng(0)
    INPUTS.mkdir(exist_ok=True)
    log, catalogue = pd.read_csv(SHOP / "log.csv"), pd.read_csv(SHOP / "catalogue.csv")
    views = log.sample(200, random_state=0).assign(item=rng.choice(catalogue["item"], 200), event="view")
    pd.concat([log.assign(event="purchase"), views]).to_csv(INPUTS / "events.csv", index=False)
    log.groupby("user").tail(1).head(100).to_csv(INPUTS / "test.csv", index=False)
    parts = np.where(np.arange(len(catalogue)) % 5 == 0, "test", "train")
    catalogue.assign(split=parts).to_csv(INPUTS / "split-catalogue.csv", index=False)
    users = log["user"].unique()
    lists = [" ".join(rng.choice(catalogue["item"], 20, replace=False)) for _ in users]
    pd.DataFrame({"user": users, "items": lists}).to_csv(INPUTS / "ranked-at-random.csv", index=False)


def figures_of(study):
    """Only what no later release may change: models' results and the user's own."""
    comparison = evalcore.compare(study=study)
    assert not comparison.failures
    table = comparison.to_frame()
    table = table[~table["method"].str.match("kernel|cosine") & table["metric"].isin(["ndcg", "macro_f1"])]
    table = table[~table["candidate"].str.match("baseline:(?!no-vectors)")]
    return table[["candidate", "task", "method", "metric", "value", "seconds", "runs", "n"]].to_dict(
        "records"
    )


def fill_cutoff(study):
    """Purchases alone, a cutoff, each kind of declaration and of derived candidate, and all of the user's own."""
    ids = pd.read_csv(NOISE)["item"].tolist()
    rng = np.random.default_rng(1)
    others = {name: (ids, rng.normal(size=(len(ids), 8))) for name in ("whole", "dated")}
    evalcore.compare(
        {"sharp": SHARP, "noise": NOISE, **others},
        log=INPUTS / "events.csv",
        catalogue=SHOP / "catalogue.csv",
        options=evalcore.ReadOptions(events=["purchase"]),
        cutoff="2024-02-15",
        trained_on={"sharp": "content", "noise": "train", "whole": "all", "dated": "2024-02-10"},
        scores={"sharp": 0.31, "noise": 0.12, "dated": 0.11},
        rankings={"sharp": SHOP / "recall.csv", "noise": INPUTS / "ranked-at-random.csv"},
        use="transformer",
        current="noise",
        study=study,
    )
    training = evalcore.train("svd", dim=8, name="factors", study=study)
    evalcore.derive(["factors"], pca=4, int8=True, study=study)
    evalcore.derive(["whole"], binary=True, study=study)
    evalcore.derive(["dated"], truncate=4, study=study)
    evalcore.derive(["factors", "noise"], concat=True, study=study)
    evalcore.compare(retrain="lr,sasrec", study=study)
    evalcore.compare(retrain={"ridge": RidgeClassifier(), "mean": MeanOfHistory()}, study=study)
    online = evalcore.online(SHOP / "arms.csv", study=study)
    stability = evalcore.stability("sharp", swap="lr,dense", study=study)
    evalcore.ship("sharp", "noise", swap="lr", study=study)
    evalcore.explore("sharp", "noise", study=study)
    evalcore.inspect(NOISE, study=study)
    return {
        "results": figures_of(study),
        "train": training.to_json()["runs"],
        "online": [row for row in online.to_json()["results"] if row["metric"] == "wide-deep"],
        "swaps": stability.to_json()["swaps"],
    }


def fill_own_test(study):
    """The user's own test events and test labels, with every setting of the protocol changed."""
    evalcore.compare(
        {"sharp": SHARP / "run-1.csv", "noise": NOISE},
        log=SHOP / "log.csv",
        catalogue=INPUTS / "split-catalogue.csv",
        test=INPUTS / "test.csv",
        exclude_seen=True,
        max_users=90,
        trained_on={"sharp": "content", "noise": "content"},
        retrain="svm,dense,sasrec-ids",
        study=study,
    )
    return {"results": figures_of(study)}


def write_outputs():
    first, second = SHARP / "run-1.csv", SHARP / "run-2.csv"
    command("derive", NOISE, "--pca", 4, "--int8", "--out", WRITTEN / "sizes")
    command("stability", first, second, "--consensus", WRITTEN / "consensus.parquet")
    command("ship", first, first, "--aligned", WRITTEN / "aligned.parquet")


if __name__ == "__main__":
    write_inputs()
    figures = {}
    for name, fill in (("cutoff", fill_cutoff), ("own-test", fill_own_test)):
        folder = Path(sys.argv[1], name)
        figures[name] = fill(folder)
        command("study", "export", folder, HERE / f"{name}.evalcore")
    (HERE / "figures.json").write_text(json.dumps(figures) + "\n")
    write_outputs()
