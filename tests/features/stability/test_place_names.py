import numpy as np
import pandas as pd
import pytest

from evalcore.features.stability.drift.maps import place_names

CENTRES = {"Tents": (0, 0), "Kettles": (10, 0), "Saddles": (0, 10)}
NAMES = np.repeat(list(CENTRES), 100)
POINTS = np.array([CENTRES[name] for name in NAMES]) + np.random.default_rng(0).normal(0, 0.5, (300, 2))
IDS = pd.Index([f"i{row}" for row in range(300)])


@pytest.mark.parametrize(
    "columns", [{"label": NAMES}, {"title": [f"Fine {name.lower()} 2x" for name in NAMES]}]
)
def test_each_planted_cluster_is_named_where_it_lies(columns):
    found = place_names(POINTS, pd.DataFrame(columns, IDS))
    assert sorted(spot.name for spot in found) == sorted(CENTRES)
    for spot in found:
        assert (spot.x, spot.y) == pytest.approx(CENTRES[spot.name], abs=1.5)


def test_labels_that_are_spread_evenly_name_nothing():
    labels = np.random.default_rng(0).permutation(np.arange(300) % 10).astype(str)
    assert place_names(POINTS, pd.DataFrame({"label": labels}, IDS)) == []
