from base64 import b64decode

import numpy as np
import plotly.graph_objects as go
import pytest
from numpy.testing import assert_allclose

import evalcore
from evalcore.domain import Candidate, Embeddings
from evalcore.features.stability.drift import maps
from evalcore.models import MODELS
from evalcore.study.export import embeddings_parquet
from evalcore.tasks.method import Method
from evalcore.tasks.ranker import Ranker
from tests.planted import make_shop

SHOP = make_shop()
RUNS = [SHOP.vectors(noise=0.02, dim=2, seed=seed, rotated=True) for seed in range(10)]
HOSTILE = "<img src=x> %{x}"
ITEMS = SHOP.items.assign(title=HOSTILE, label=SHOP.items["label"] + HOSTILE)


@pytest.fixture(scope="module")
def found():
    return evalcore.stability(RUNS, catalogue=ITEMS, log=SHOP.events, swap="none")


def points(trace):
    return np.column_stack([np.frombuffer(b64decode(trace[axis]["bdata"]), np.float32) for axis in "xy"])


def test_the_picture_shows_the_items_own_coordinates_beside_the_aligned_ones(found):
    figure = go.Figure(found.plot("i0007").to_dict())
    raw = np.array([run.vectors[7] for run in RUNS])
    left, right = (trace for trace in figure.data if trace.hovertext)
    assert_allclose(points(left), raw, atol=1e-6)
    assert points(right).std(axis=0).max() < 0.05
    assert_allclose(np.hypot(*points(right).T), np.hypot(*raw.T), rtol=1e-5)
    assert (left.text[-1], right.text[-1]) == ("10", "all")
    for title, trace in zip(figure.layout.annotations, (left, right), strict=True):
        variance = points(trace).var(axis=0, ddof=1).sum()
        assert float(title.text.split()[-1]) == pytest.approx(variance, rel=0.01)


def test_a_sampled_map_says_so_and_draws_any_found_item_on_top_and_among_its_own(monkeypatch):
    monkeypatch.setattr(maps, "MOST_MAP_ITEMS", 60)
    both = evalcore.explore(SHOP.vectors(0.01), SHOP.vectors(0.01, seed=1, rotated=True))
    assert "a random 60 of 180 items" in both.sections()[0].caption
    drawn, group_of = both.maps[0].item_ids, dict(zip(SHOP.item_ids, SHOP.groups, strict=True))
    for item in (drawn[0], *SHOP.item_ids.difference(drawn)[:6]):
        figure = go.Figure(both.plot(item=item).to_dict())
        for axis, side in zip(("x", "x2"), both.maps, strict=True):
            *_, diamonds, star = figure.select_traces({"xaxis": axis})
            assert (len(diamonds.hovertext), star.hovertext) == (10, (item,))
            beneath = drawn[(side.points == points(star)).all(axis=1)][0]
            assert beneath == item if item in drawn else group_of[beneath] == group_of[item]
        assert all((words.yref, words.y) == ("paper", 1) for words in figure.layout.annotations)


def test_figures_are_valid_and_hold_a_users_text_as_text(found):
    both = evalcore.explore(*RUNS[:2], catalogue=ITEMS, log=SHOP.events)
    figures = [
        found.plot(),
        found.plot(["i0001", "i0002", "i0003"]),
        both.plot(),
        both.plot("events", "i0001", ["i0002"]),
    ]
    for figure in figures:
        drawn = str(go.Figure(figure.to_dict()).to_dict())
        assert "&lt;img" in drawn
        assert "<img" not in drawn
        assert "%{x}" not in drawn
    assert "<img" not in both._repr_html_()


def test_an_items_neighbours_and_kernel_values_are_those_of_each_run(found):
    table, vectors = found.neighbours("i0000"), RUNS[3].vectors.astype(float)
    cosines = vectors @ vectors[0] / np.linalg.norm(vectors, axis=1)
    assert list(table["run 4"].dropna().sort_values().index) == list(
        SHOP.item_ids[np.argsort(-cosines)[1:11]]
    )
    assert table["runs"].sum() == 100
    expected = [run.vectors[0] @ run.vectors[5] for run in RUNS]
    assert_allclose(found.kernel("i0000", "i0005")["inner_product"], expected, atol=1e-5)
    with pytest.raises(evalcore.InputError, match="'nope'"):
        found.plot("nope")


def test_a_noisy_category_comes_first():
    noise = np.where(SHOP.groups == 4, 0.8, 0.1)[:, None]
    runs = [SHOP.vectors(noise, seed=seed, rotated=True) for seed in range(3)]
    table = evalcore.stability(runs, catalogue=SHOP.items, swap="none").by_category
    assert table.index[0] == "group 4"
    assert table["low"].iloc[0] > table["high"].iloc[1]


def test_explore_puts_a_moved_item_first_and_marks_its_lost_and_gained_neighbours():
    left = SHOP.vectors()
    vectors = left.vectors.copy()
    vectors[0] = vectors[1] + 0.01
    both = evalcore.explore(left, Embeddings(left.item_ids, -vectors), catalogue=SHOP.items)
    assert both.to_frame().index[0] == "i0000"
    labels = both.neighbours("i0000").groupby("status")["label"].agg(set).to_dict()
    assert labels == {"lost": {"group 0"}, "gained": {"group 1"}}


def test_verbs_reuse_a_studys_candidates_and_replace_none(study, tmp_path):
    study.update(catalogue=SHOP.catalogue, candidates=[Candidate("v2", RUNS[:3])])
    before, path = study.candidates["v2"], tmp_path / "v2.parquet"
    path.write_bytes(embeddings_parquet(RUNS[4]))
    assert evalcore.stability(RUNS[:3], study=study).swaps[0].model == "lr"
    for _ in range(2):
        assert evalcore.ship("v2", path, swap="none", study=study).change.noise.n_runs == 3
    assert evalcore.explore("v2", path, study=study).names == ("v2", "v2 (2)")
    with pytest.raises(evalcore.InputError, match="only one run"):
        evalcore.stability([RUNS[5]], study=study)
    assert list(study.candidates) == ["v2", "v2 (2)"]
    assert study.candidates["v2"] == before


def test_a_new_swappable_model_gets_a_swap_test(monkeypatch):
    def fit(events, vectors, seed, catalogue):
        assert len(catalogue) == len(SHOP.items)
        own = vectors[0]

        def serving(served):
            return Ranker(lambda histories: own[histories.last(1)[:, 0] % len(own)], *served, serving=serving)

        return serving(vectors)

    model = Method("last", "Last item", "recommend", 1, fit, reads=("catalogue",), swappable=True)
    monkeypatch.setattr(MODELS, "methods", [*MODELS, model])
    runs = [SHOP.vectors(noise=0.0, seed=seed, rotated=True) for seed in range(2)]
    (swap,) = evalcore.stability(runs, log=SHOP.events, catalogue=SHOP.items, swap="last").swaps
    assert swap.model == "last"
    assert abs(swap.aligned_loss.value) < abs(swap.swapped_loss.value)
