"""Example files for a first upload: a made-up shop, and vectors of known quality."""

import io
import zipfile
from itertools import product

import numpy as np
import pandas as pd

_AISLES = {
    "Camping": ("tent", "lantern", "stove", "sleeping bag", "rucksack"),
    "Cooking": ("pan", "whisk", "apron", "kettle", "mixing bowl"),
    "Cycling": ("helmet", "pump", "saddle", "bell", "pannier"),
    "Garden": ("trowel", "hose", "planter", "rake", "watering can"),
    "Office": ("stapler", "notebook", "desk lamp", "folder", "pen"),
    "Running": ("trainers", "socks", "vest", "cap", "water bottle"),
}
_COLOURS = ("Black", "Blue", "Green", "Grey", "Orange", "Red", "White", "Yellow")
_NOISE = {"sharp-run1": 0.2, "sharp-run2": 0.2, "sharp-run3": 0.2, "blurred": 1.6, "noisy": 2.4}
_USERS, _EVENTS, _DIM, _LOYALTY = 2_000, 8, 12, 0.85


def example_files() -> dict[str, pd.DataFrame]:
    """Return tables by file name. Shoppers mostly keep to one aisle, which the vectors tell more or less clearly."""
    rng = np.random.default_rng(0)
    catalogue = pd.DataFrame(
        [
            (f"{colour} {thing}", aisle)
            for aisle, things in _AISLES.items()
            for thing, colour in product(things, _COLOURS)
        ],
        columns=["title", "label"],
    )
    catalogue.insert(0, "item", [f"sku-{row:03}" for row in catalogue.index])
    per_aisle, shape = len(catalogue) // len(_AISLES), (_USERS, _EVENTS)
    home, astray = rng.integers(len(_AISLES), size=(_USERS, 1)), rng.integers(len(_AISLES), size=shape)
    rows = per_aisle * np.where(rng.random(shape) < _LOYALTY, home, astray)
    rows += rng.permuted(np.tile(np.arange(per_aisle), (_USERS, 1)), axis=1)[:, :_EVENTS]
    days = np.cumsum(rng.integers(1, 20, shape), axis=1)
    log = pd.DataFrame(
        {
            "user": np.repeat([f"u{user:04}" for user in range(_USERS)], _EVENTS),
            "item": catalogue["item"].to_numpy()[rows.ravel()],
            "timestamp": np.datetime64("2024-01-01") + days.ravel(),
        }
    )
    files = {"log.csv": log, "catalogue.csv": catalogue}
    centres = rng.standard_normal((len(_AISLES), _DIM)).repeat(per_aisle, axis=0)
    for name, noise in _NOISE.items():
        turn = np.linalg.qr(rng.standard_normal((_DIM, _DIM)))[0]
        vectors = pd.DataFrame((centres + noise * rng.standard_normal(centres.shape)) @ turn)
        files[f"{name}.csv"] = catalogue[["item"]].join(vectors.round(4).add_prefix("dim_"))
    return files


def example_zip() -> bytes:
    with zipfile.ZipFile(sink := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, table in example_files().items():
            archive.writestr(name, table.to_csv(index=False))
    return sink.getvalue()
