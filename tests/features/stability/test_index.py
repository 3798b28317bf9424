"""Shipping to an index of similar items."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import evalcore
from evalcore.domain import Embeddings
from tests.planted import rotation

N_ITEMS, N_OLD = 200, 180
IDS = pd.Index([f"i{n:03}" for n in range(N_ITEMS)])
SHELVES = np.arange(N_ITEMS) % 10
LATE, BEST = np.arange(170, 180), np.arange(10)
DATES = {"old": "2024-03-01", "new": "2024-05-01"}


@pytest.fixture(scope="module")
def log():
    """Each month's basket comes from one shelf. Items from ``LATE`` on are first sold in March."""
    rng, rows = np.random.default_rng(0), []
    for user in range(150):
        for month in range(1, 7):
            shelf = np.flatnonzero(rng.integers(10) == SHELVES[: LATE[0] if month < 3 else N_ITEMS])
            items = [shelf[0], *rng.choice(shelf[1:], 2, replace=False)]
            rows += [(f"u{user}", IDS[item], pd.Timestamp(2024, month, 1 + user % 28)) for item in items]
    return pd.DataFrame(rows, columns=["user_id", "item_id", "timestamp"])


def version(seed, n_items=N_ITEMS, noise=0.05, mixed=()):
    values = np.eye(10)[SHELVES] + noise * np.random.default_rng(seed).normal(size=(N_ITEMS, 10))
    values[list(mixed)] = np.roll(values[list(mixed)], 1, axis=0)
    return Embeddings(IDS[:n_items], (values @ rotation(10) if seed > 1 else values)[:n_items])


OLD, NEW = [version(seed, N_OLD, mixed=LATE) for seed in (0, 1)], version(2)


def shipped(log, new=NEW, old=OLD, **more):
    settings = {"use": "neighbours", "target": "visit", "trained_on": DATES}
    return evalcore.ship(old, new, log=log, **settings | more)


@pytest.fixture(scope="module")
def found(log):
    titles = pd.DataFrame({"item_id": IDS, "title": "Title " + IDS})
    return shipped(log, catalogue=titles)


def hit_rate(visits, queries, index):
    cosines = queries.vectors @ index.vectors.T / np.linalg.norm(index.vectors, axis=1)
    np.fill_diagonal(cosines, -np.inf)
    tens = dict(zip(queries.item_ids, IDS.to_numpy()[np.argsort(-cosines)[:, :10]], strict=True))
    baskets = visits.groupby(["user_id", "timestamp"])["item_id"].agg(set)
    return np.mean([not items.isdisjoint(tens.get(each, ())) for items in baskets for each in items])


def test_each_way_is_scored_on_later_visits_alone(log, found):
    old, aligned, later = OLD[0], found.aligned(), log[log["timestamp"] >= DATES["new"]]
    grown = Embeddings(IDS, np.vstack([old.vectors, aligned.vectors[N_OLD:]]))
    ways = {"old": (old, old), "aligned": (aligned, old), "added": (aligned, grown), "rebuilt": (NEW, NEW)}
    expected = {way: hit_rate(later, *tables) for way, tables in ways.items()}
    index = found.to_json()["index"]
    for way, value in expected.items():
        assert index["scores"][way]["value"] == pytest.approx(value)
        assert index["gains"][way]["value"] == pytest.approx(value / expected["old"] - 1)
    assert index["gains"]["unaligned"]["high"] < 0
    assert found.decision.sentence.startswith("Yes, rebuild the index")


def test_items_that_gained_most_of_their_events_are_learning(log, found):
    sold = set(log[log["timestamp"] < DATES["new"]]["item_id"]) & set(IDS[LATE])
    assert set(found.to_json()["learning"]) == sold
    assert f"{len(sold)} are learning" in found.items_sentence
    assert replace(found, growing=found.growing & False).ship is False


@pytest.mark.parametrize("since", ["2024-01-01", "2024-01-20", DATES["old"]])
def test_best_sellers_that_were_mixed_up_are_held_however_much_the_log_grew(log, since):
    held = shipped(log, version(2, mixed=BEST), trained_on=DATES | {"old": since}, max_loss=1)
    assert held.ship is False
    assert "moved far more" in held.decision.sentence


def test_without_reruns_best_sellers_are_held_to_their_own_movement(found):
    events = np.arange(N_OLD)
    movement = np.where(events >= 160, 0.2, 0.4)
    movement[-3:] = 0.7
    change = replace(found.change, noise=None, movement=movement, usual=np.full(N_OLD, 0.4))
    assert (change.moved.sum(), change.among_peers(events).moved.sum()) == (0, 3)


def test_slipped_ids_are_held(log):
    slipped = Embeddings(IDS[:N_OLD], np.roll(OLD[0].vectors, 1, axis=0))
    assert shipped(log, slipped).decision.sentence.startswith("No: the ids have slipped")


def test_a_worse_index_is_a_no_with_a_next_step(log):
    sentence = shipped(log, version(2, noise=1), OLD[0]).decision.sentence
    assert sentence.startswith("No: a rebuild takes the hit rate")
    assert "Keep the old index" in sentence


@pytest.mark.parametrize("seen", ["all", "2025-01-01"])
def test_a_version_that_saw_every_visit_cannot_pass(log, seen):
    held = shipped(log, old=version(0), trained_on=seen)
    assert held.ship is None
    assert "saw the test's answers" in held.decision.sentence


def test_an_old_version_that_saw_the_test_is_said_to_raise_the_bar(log, found):
    assert "The old version saw" in shipped(log, trained_on=DATES | {"old": "all"}).to_text()
    assert "The old version saw" not in found.to_text()


def test_added_items_keep_their_titles_and_counts(log, found):
    added = found.to_frame().query("status == 'added'")
    assert sorted(added["title"]) == list("Title " + IDS[N_OLD:])
    assert added["events"].sum() == log[log["timestamp"] < "2024-05-01"]["item_id"].isin(IDS[N_OLD:]).sum()


def test_a_report_replaces_only_an_earlier_one(log, tmp_path):
    path = tmp_path / "check.html"
    path.write_text("mine")
    with pytest.raises(evalcore.InputError, match="--force"):
        shipped(log, report=path)
    shipped(log, report=path, force=True)
    shipped(log, report=path, target="event")
    assert "what its shopper chose next" in path.read_text()


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"use": "neighbours"}, "needs a log"),
        ({"use": "gru"}, "no check"),
        ({"trained_on": {"a": "all"}}, "old="),
    ],
)
def test_what_cannot_be_checked_is_refused(given, words):
    with pytest.raises(evalcore.InputError, match=words):
        evalcore.ship(OLD, NEW, **given)
