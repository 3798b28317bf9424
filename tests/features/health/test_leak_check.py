"""The check for leaks, on logs whose truth is planted."""

from dataclasses import replace

import numpy as np
import pytest

from evalcore.domain import Embeddings, Interactions, Protocol, split_log
from evalcore.domain.log_split import TEST, TRAIN, VALIDATION
from evalcore.features.health.checks.leak_check import Evidence, Ratio, check_leak, judge
from tests.leaky import IDS, LOG, POPULARITY, factorised, planted
from tests.planted import events_of, make_shop

LAST = split_log(LOG, None, Protocol())
STEPS = np.arange(len(LOG)) % 8
SPLITS = {
    "last event": LAST,
    "cutoff": split_log(LOG, None, Protocol(cutoff="2020-09-19")),
    "visits": split_log(replace(LOG, visits=STEPS // 2), None, Protocol(target="visit")),
    "own": split_log(replace(LOG, marks=np.where(STEPS >= 6, TEST, TRAIN).astype(np.int8)), None, Protocol()),
}
every_split = pytest.mark.parametrize("split", SPLITS.values(), ids=SPLITS)


@every_split
def test_vectors_of_the_whole_log_are_caught_and_honest_ones_cleared(split):
    assert check_leak(factorised(split, split.parts >= 0), split).state == "leaked"
    assert check_leak(factorised(split, split.parts <= VALIDATION), split).state == "clear"


def test_the_default_training_part_leaks_under_an_earlier_cutoff():
    earlier = split_log(LOG, None, Protocol(cutoff="2020-09-17"))
    assert check_leak(factorised(LAST, LAST.parts == TRAIN), earlier).state == "leaked"


def test_a_leak_in_a_few_columns_of_wide_vectors_is_not_cleared():
    run = factorised(LAST, LAST.parts >= 0)
    wide = np.c_[np.random.default_rng(1).normal(0, 500**-0.5, (len(run), 500)), run.vectors]
    assert check_leak(Embeddings(run.item_ids, wide), LAST).state != "clear"
    assert check_leak(Embeddings(run.item_ids, wide[:, :500]), LAST).state == "clear"


@every_split
@pytest.mark.parametrize("noise", [0, 0.3, 1])
def test_vectors_that_simply_fit_are_not_accused(split, noise):
    run = planted(noise)
    assert check_leak(run, split).state != "leaked"
    assert check_leak(Embeddings(IDS, np.c_[run.vectors, np.log(POPULARITY)]), split).state != "leaked"


@pytest.mark.parametrize("noise", [0.01, 0.3, 100])
def test_the_small_shop_is_not_accused(noise):
    shop = make_shop()
    assert check_leak(shop.vectors(noise), shop.log_split).state != "leaked"


@pytest.mark.parametrize("value", [0, 1, 1e30])
def test_constant_vectors_are_not_accused(value):
    assert check_leak(Embeddings(IDS, np.full((len(IDS), 70), value)), LAST).state != "leaked"


def test_a_tiny_log_cannot_tell():
    events = events_of(IDS[np.arange(40).reshape(10, 4)])
    log = Interactions.from_events(events["user"], events["item"], events["timestamp"])
    assert check_leak(planted(0), split_log(log, None, Protocol())).state == "unknown"


@pytest.mark.parametrize(
    ("value", "error", "state"),
    [(1, 0.05, "leaked"), (1, 0.2, "unknown"), (0.5, 0.2, "unknown"), (0.5, 0.05, "clear")],
)
def test_a_wide_interval_decides_nothing(value, error, state):
    evidence = Evidence(0.9, 0.8, 0.8, (Ratio("held-out events", value, error),), np.zeros((3, 0)))
    assert judge(evidence, after_cutoff=False).state == state
