"""Made ``inputs/``, the two ``.evalcore`` archives, ``study-folder.zip`` and the files of figures.

It runs against commit 01362db only, whose internals it imports, and is kept as the record of how they were made:

    PYTHONPATH=<a checkout of 01362db> EVALCORE_WORKERS=1 python make_study.py <an empty scratch folder>
"""

import json
import shutil
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd

import evalcore

HERE = Path(__file__).resolve().parent
INPUTS = HERE / "inputs"
N_ITEMS, N_USERS, N_AISLES, DIM = 120, 160, 4, 8


def write_inputs():
    """A shop whose users mostly keep to one aisle. The vectors follow from the aisles, and never read the log."""
    rng = np.random.default_rng(0)
    (INPUTS / "sharp").mkdir(parents=True, exist_ok=True)
    ids = np.array([f"i{number:03}" for number in range(N_ITEMS)])
    aisles = np.arange(N_ITEMS) % N_AISLES
    words = ["apple pear plum", "soap brush towel", "nail screw bolt", "pen ink paper"]
    titles = [
        " ".join([*rng.choice(words[aisle].split(), 2), rng.choice(["big", "small"])]) for aisle in aisles
    ]
    labels = np.take(["fruit", "bath", "tools", "office"], aisles)
    pd.DataFrame({"item": ids, "label": labels, "title": titles}).to_csv(
        INPUTS / "catalogue.csv", index=False
    )

    appeal = 1 / (5 + np.arange(N_ITEMS) // N_AISLES)
    events, recalled = [], []
    for user in range(N_USERS):
        liking = appeal * np.where(aisles == user % N_AISLES, 1, 0.04)
        bought = rng.choice(ids, rng.integers(5, 11), replace=False, p=liking / liking.sum())
        days = np.sort(rng.choice(60, len(bought), replace=False))
        times = pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")
        events += [(f"u{user:03}", item, time) for item, time in zip(bought, times, strict=True)]
        recalled += [(f"u{user:03}", item) for item in ids[aisles == user % N_AISLES][:20]]
    pd.DataFrame(events, columns=["user", "item", "timestamp"]).to_csv(INPUTS / "log.csv", index=False)
    pd.DataFrame(recalled, columns=["user", "item"]).to_csv(INPUTS / "recall.csv", index=False)

    def write(name, vectors):
        table = pd.DataFrame(vectors, pd.Index(ids, name="item")).add_prefix("d")
        table.to_csv(INPUTS / name, float_format="%.4f")

    truth = rng.normal(size=(N_AISLES, DIM))[aisles] + 0.7 * rng.normal(size=(N_ITEMS, DIM))
    for run in (1, 2, 3):
        rotation = np.linalg.qr(rng.normal(size=(DIM, DIM)))[0]
        write(f"sharp/run-{run}.csv", (truth + 0.1 * rng.normal(size=truth.shape)) @ rotation)
    write("noise.csv", rng.normal(size=truth.shape))
    (INPUTS / "arms.csv").write_text(
        "arm,candidate,visitors,conversions,orders,gmv,orders_sd,gmv_sd\n"
        "A,noise,10000,500,600,30000,0.3,20\n"
        "B,sharp,10000,700,900,42000,0.35,24\n"
    )


def fill(folder):
    """Returns the figures. The jobs that only pages start are asked for as the pages ask."""
    plan = import_module("evalcore.study.stability_plan")
    study = import_module("evalcore.study").Study(folder)
    evalcore.compare(
        [INPUTS / "sharp", INPUTS / "noise.csv"],
        log=INPUTS / "log.csv",
        catalogue=INPUTS / "catalogue.csv",
        recall_set=INPUTS / "recall.csv",
        study=study,
    )
    trained = [
        evalcore.train("item2vec", dim=DIM, runs=2, name="trained", study=study),
        evalcore.train("svd", dim=DIM, name="factors", study=study),
    ]
    evalcore.compare(retrain="lr,svm,gru,attention,wide-deep", study=study)
    evalcore.compare(retrain="dense", seeds=2, study=study)
    structure = evalcore.experiments(only="structure", runs=4, study=study)
    online = evalcore.online(INPUTS / "arms.csv", study=study)
    health = import_module("evalcore.study.tasks.health").health_jobs(study)
    jobs = [job for runs in health.values() for job in runs] + plan.opening_jobs(study)
    assert not study.run(jobs + plan.umap_jobs(study, "sharp", "noise"))
    comparison = evalcore.compare(study=study)
    assert not comparison.failures
    return {
        "compare": comparison.to_json(),
        "curves": comparison.curves("dense").to_dict("list"),
        "train": [each.to_json() for each in trained],
        "vectors": [[run.vectors[0].tolist() for run in each.runs] for each in trained],
        "structure": structure.to_json(),
        "online": online.to_json(),
    }


def fill_experiments(folder):
    """A study of its own, since the experiments add candidates. The text encoder is kept out: it needs a download."""
    sys.modules["sentence_transformers"] = None
    return evalcore.experiments(INPUTS, only="models,towers,sweep", study=folder).to_json()


def keep(name, folder, figures):
    (HERE / f"{name}.json").write_text(
        json.dumps(import_module("evalcore.terminal.shell")._plain(figures)) + "\n"
    )
    study = import_module("evalcore.study").Study(folder, read_only=True)
    with (HERE / f"{name}.evalcore").open("wb") as sink:
        import_module("evalcore.study.archive").export_study(study, sink)


if __name__ == "__main__":
    scratch = Path(sys.argv[1])
    write_inputs()
    keep("study", scratch / "study", fill(scratch / "study"))
    shutil.make_archive(HERE / "study-folder", "zip", scratch / "study")
    keep("experiments", scratch / "experiments", fill_experiments(scratch / "experiments"))
