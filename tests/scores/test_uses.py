"""The scores for neighbours, a transformer and ids, and the baseline that counts."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from evalcore.domain import Embeddings, Interactions, Protocol, split_log
from evalcore.scores import COUNTING, SCORES
from evalcore.scores.counts import follow_shares
from evalcore.scores.strengths import likeliest_strengths
from evalcore.tasks.events import Histories, ItemVectors, TrainingEvents
from evalcore.tasks.recommend.evaluation import rank_targets
from evalcore.tasks.recommend.task import RECOMMEND
from tests.planted import events_of, make_shop, mean_metric

COSINE, TRANSFORMER, WITH_IDS = (
    SCORES.named(name) for name in ("cosine", "kernel-transformer", "kernel-ids")
)
SHOP = make_shop()


def split_of(bought):
    events = events_of(np.asarray(bought))
    return split_log(
        Interactions.from_events(events["user"], events["item"], events["timestamp"]), None, Protocol()
    )


def training(*users, n_items):
    items = np.concatenate(users).astype(np.int32)
    offsets = np.cumsum([0, *map(len, users)])
    validation = Histories(items, offsets[:-1], offsets[1:])
    return TrainingEvents(pd.RangeIndex(n_items), items, offsets, validation, items[offsets[:-1]])


def test_cosine_ignores_length_ties_equal_angles_and_puts_the_latest_item_last():
    values = np.array([[1, 0], [900, 900], [2, 0.1], [0, 5], [-1, 0], [0, -1], [0, 0]], np.float32)
    events = training([3, 0], n_items=7)
    ranker = COSINE.fitter()(events, ItemVectors(values, np.arange(7) < 6), 0)
    ranks = ranker.ranks(events.validation.part(np.zeros(7, int)), np.arange(7))
    assert_array_equal(ranks, [[5, 1, 0, 2, 4, 2, 6], [1, 1, 1, 2, 1, 2, 1]])


def test_follow_shares_by_hand():
    shares = follow_shares(training([0, 1, 2], [3], n_items=4), most=5).toarray()
    counts = np.array([[0, 1, 0.7, 0], [0.5, 0, 1, 0], [0.35, 0.5, 0, 0], [0, 0, 0, 0]])
    assert_allclose(shares, counts / (counts.sum(axis=1, keepdims=True) + 10), rtol=1e-6)
    largest = follow_shares(training([0, 1, 2], [3], n_items=4), most=1).toarray()
    assert_array_equal(largest, np.where(shares == shares.max(axis=1, keepdims=True), shares, 0))


def test_counting_finds_a_planted_order():
    starts = np.random.default_rng(0).integers(200, size=(400, 1))
    outcome = RECOMMEND.evaluate(COUNTING, None, split_of((starts + np.arange(8)) % 200))
    assert mean_metric(outcome, "recall@10") > 0.95
    assert outcome.details["repeats"] < 0.01


def test_counting_learns_that_people_buy_again():
    rng = np.random.default_rng(0)
    favourites = rng.integers(300, size=(400, 4))
    split = split_of(np.take_along_axis(favourites, rng.integers(4, size=(400, 16)), axis=1))
    outcome = RECOMMEND.evaluate(COUNTING, None, split)
    assert mean_metric(outcome, "recall@4") > 0.95
    assert outcome.details["repeats"] > 0.8


@pytest.mark.parametrize("method", [COUNTING, WITH_IDS], ids=lambda method: method.name)
def test_no_table_of_users_by_items_is_made(method):
    n_users, n_items = 400, 200_000
    events = training(*np.random.default_rng(0).integers(n_items, size=(n_users, 6)), n_items=n_items)
    nothing = ItemVectors(np.zeros((n_items, 0), np.float32), np.ones(n_items, bool))
    RECOMMEND.evaluate(method, None, SHOP.log_split)  # Imports and compiles.
    tracemalloc.start()
    method.fitter()(events, nothing, 0).validation_ranks(events)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < n_users * n_items / 2


@pytest.mark.parametrize("method", [COUNTING, TRANSFORMER, WITH_IDS], ids=lambda method: method.name)
def test_without_validation_cases_the_priors_rank(method):
    split = SHOP.log_split
    events = TrainingEvents.of(split)
    events = replace(
        events, validation=events.validation.part(slice(0)), validation_targets=split.test.targets[:0]
    )
    ranker = method.fitter()(events, ItemVectors(*SHOP.vectors().arranged(split.item_ids)), 0)
    assert mean_metric(rank_targets(ranker, split), "recall@30") > 0.4


def test_with_ids_vectors_add_only_what_the_log_lacks():
    shop = make_shop(n_items=600, n_users=600, n_groups=30, n_events=5)
    noise = Embeddings(shop.item_ids, np.random.default_rng(0).standard_normal((600, 64)))
    without, noisy, telling = (
        mean_metric(RECOMMEND.evaluate(WITH_IDS, run, shop.log_split))
        for run in (None, noise, shop.vectors(dim=32))
    )
    assert noisy == pytest.approx(without, rel=0.03)
    assert telling > 1.1 * without


def test_with_ids_an_item_without_a_vector_is_still_ranked():
    run = SHOP.vectors()
    outcome = RECOMMEND.evaluate(WITH_IDS, Embeddings(run.item_ids[:150], run.vectors[:150]), SHOP.log_split)
    assert outcome.above[~outcome.covered].min() < 30


def test_strengths_recover_those_that_made_the_choices():
    rng = np.random.default_rng(0)
    terms, offsets = rng.standard_normal((2, 4000, 8)), rng.standard_normal((4000, 8))
    order = np.argsort(-(1.5 * terms[0] - 0.5 * terms[1] + offsets + rng.gumbel(size=(4000, 8))))
    first, second, offsets = (np.take_along_axis(each, order, axis=1) for each in (*terms, offsets))
    assert_allclose(likeliest_strengths([first, second], offsets, (5.0, 1.0)), [1.5, -0.5], atol=0.08)
