"""One contract for every score and model. A record added to either table is tested here with no more work."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from evalcore.domain import Embeddings, InputError, Protocol
from evalcore.domain.coverage import covering_vectors
from evalcore.metrics.baselines import popularity_outcome
from evalcore.models import MODELS
from evalcore.scores import DEFAULT_ALPHA, ITEM_SCORES, SCORES
from evalcore.tasks.events import ItemVectors
from evalcore.tasks.recommend.evaluation import fit_ranker, rank_targets
from evalcore.tasks.table import TASKS
from tests.leaks import N_KEPT, before_and_after, most_test_events
from tests.planted import f1_of, make_shop, mean_metric

SHOP = make_shop()
RUN = SHOP.vectors(noise=0.5)
PARTIAL = Embeddings(RUN.item_ids[:150], RUN.vectors[:150])
# The log has prices and ratings, which a model given no catalogue reads, and which could leak.
SPLIT, CHANGED = before_and_after(SHOP, Protocol(), most_test_events)
LABELS = SHOP.label_split
RECOMMENDERS = [method for method in (*ITEM_SCORES, *MODELS) if method.task == "recommend"]
CLASSIFIERS = [*SCORES.of("classify"), *MODELS.of("classify")]
# A method that also reads item facts or learns ids can tell equal vectors apart, and does well on noise.
BY_VECTORS_ALONE = [m for m in RECOMMENDERS if "catalogue" not in m.reads and not m.learns_ids]
SLOW_MODELS = ("gru", "attention", "wide-deep", "sasrec", "sasrec-ids")
FACTORS = {
    "one row times 1e6": np.append(1e6, np.ones(179)),
    "three rows far apart": np.append([1e3, 1e12, 1e30], np.ones(177)),
    "all times 1e30": np.full(180, 1e30),
    "all times 1e-30": np.full(180, 1e-30),
}


def every(methods):
    cases = [
        pytest.param(method, marks=pytest.mark.slow if method.name in SLOW_MODELS else ())
        for method in methods
    ]
    return pytest.mark.parametrize("method", cases, ids=lambda method: f"{method.name}-{method.task}")


def outcome_of(method, run, split=None, seed=0):
    split = split or (SPLIT if method.task == "recommend" else LABELS)
    return TASKS[method.task].evaluate(method, run, split, seed, alpha=DEFAULT_ALPHA)


def value_of(method, run):
    outcome = outcome_of(method, run)
    return mean_metric(outcome) if method.task == "recommend" else f1_of(outcome, LABELS)


@cache
def fitted(method):
    """One fit that several tests share, and its outcome."""
    ranker = fit_ranker(method, RUN, SPLIT, alpha=DEFAULT_ALPHA)
    return ranker, rank_targets(ranker, SPLIT)


@pytest.mark.parametrize("table", [SCORES, MODELS], ids=lambda table: table.kind)
def test_a_name_finds_one_record_and_an_unknown_one_is_refused(table):
    for method in table:
        assert table.named(method.name, method.task) is method
        assert method.task in TASKS
        assert method.title
        assert method.summary
    with pytest.raises(InputError, match=f"no {table.kind} 'nonesuch'.*{table.names()[0]}"):
        table.named("nonesuch")


def test_models_names_are_apart_from_each_other_and_from_scores():
    assert len({*MODELS.names()} - {*SCORES.names()}) == len(MODELS.methods)


@every(RECOMMENDERS)
def test_a_recommender_finds_the_planted_groups(method):
    assert mean_metric(fitted(method)[1]) > 1.3 * mean_metric(popularity_outcome(SPLIT))


@every(RECOMMENDERS)
def test_a_recommender_is_repeatable_and_blind_to_test_events(method):
    before, after = fitted(method)[1], outcome_of(method, RUN, CHANGED)
    assert_array_equal(after.curve, before.curve)
    assert_array_equal(after.above[:N_KEPT], before.above[:N_KEPT])


@pytest.mark.parametrize("name", SLOW_MODELS)
def test_a_slow_models_first_epochs_are_repeatable_and_blind_to_test_events(name, two_epochs):
    before, after = (outcome_of(MODELS.named(name), RUN, split) for split in (SPLIT, CHANGED))
    assert len(before.curve) == 2
    assert_array_equal(after.curve, before.curve)
    assert_array_equal(after.above[:N_KEPT], before.above[:N_KEPT])


@every([method for method in RECOMMENDERS if method in SCORES])
def test_a_score_is_blind_to_events_after_a_cutoff(method):
    splits = before_and_after(SHOP, Protocol(cutoff="2020-09-20"), most_test_events)
    assert_array_equal(*(outcome_of(method, RUN, split).above[:N_KEPT] for split in splits))


@every(RECOMMENDERS)
def test_the_seed_matters_only_where_the_record_says_so(method, two_epochs):
    first, second = (outcome_of(method, RUN, seed=seed) for seed in (0, 1))
    assert (first.above != second.above).any() == method.seeded


@every([method for method in RECOMMENDERS if method.swappable])
def test_a_swappable_model_served_its_own_vectors_ranks_as_before(method):
    ranker, before = fitted(method)
    served = ranker.serving(ItemVectors(*covering_vectors(RUN, SPLIT.item_ids)))
    assert_array_equal(rank_targets(served, SPLIT).above, before.above)


# A use that is its own score leaves the latest item out, so not all equal vectors tie.
@every([method for method in BY_VECTORS_ALONE if not method.exact])
def test_equal_vectors_tie_and_items_without_one_come_last(method, two_epochs):
    outcome = outcome_of(method, Embeddings(PARTIAL.item_ids, np.full((150, 8), 0.37)))
    assert_array_equal(outcome.covered, SPLIT.test.targets < 150)
    assert_array_equal(outcome.above, np.where(outcome.covered, 0, 150))
    assert_array_equal(outcome.tied, np.where(outcome.covered, 150, 30))


@every([*(method for method in BY_VECTORS_ALONE if method in SCORES), *CLASSIFIERS])
def test_planted_groups_score_above_noisy_ones_and_those_above_none(method):
    clear, noisy, none = (value_of(method, SHOP.vectors(noise)) for noise in (0.2, 1.5, 100))
    assert clear > noisy > none
    if method.task == "classify":
        assert clear > 0.95 > noisy > 0.35 > none


@every(ITEM_SCORES)
@pytest.mark.parametrize("value", [0.0, 0.37])
def test_constant_vectors_score_no_more_than_a_baseline(method, value):
    outcome = outcome_of(method, Embeddings(SHOP.item_ids, np.full((180, 7), value)))
    if method.task == "classify":
        assert f1_of(outcome, LABELS, "micro_f1") == pytest.approx(1 / 6)
    elif method in BY_VECTORS_ALONE:
        assert mean_metric(outcome) == pytest.approx(
            np.mean(1 / np.log2(np.arange(180) + 2)), abs=2e-3 if method.exact else 1e-9
        )
    else:
        assert np.isfinite(mean_metric(outcome))


@every(CLASSIFIERS)
def test_a_classifier_is_blind_to_test_labels_and_gives_uncovered_items_the_majority_class(method):
    labels = LABELS.labels.copy()
    labels[LABELS.test[0]] = 0
    before, after = (outcome_of(method, PARTIAL, split) for split in (LABELS, replace(LABELS, labels=labels)))
    assert_array_equal(after.predicted[0], before.predicted[0])
    assert set(before.predicted[~before.covered]) == {LABELS.majority(0)}


@every([*ITEM_SCORES, MODELS.of("recommend")[0], *MODELS.of("classify")])
def test_a_method_survives_runaway_rows_and_any_units(method):
    values = {
        name: value_of(method, Embeddings(RUN.item_ids, RUN.vectors * factors[:, None]))
        for name, factors in FACTORS.items()
    }
    # Rounding alone moves a network's score by 2%; a collapse loses a third.
    tolerance = 0.08 if method.seeded else 0.03
    assert values == pytest.approx(dict.fromkeys(FACTORS, value_of(method, RUN)), rel=tolerance)


@pytest.mark.parametrize(
    "lengths",
    [np.geomspace(1e-4, 1e4, 180), np.repeat([0, 1], [178, 2]), np.repeat([1e-6, 1], [150, 30])],
    ids=["a heavy tail", "mostly zero", "mostly untrained"],
)
def test_vectors_with_no_runaway_row_are_left_as_they_are(lengths):
    run = Embeddings(RUN.item_ids, RUN.vectors * lengths[:, None])
    assert_array_equal(covering_vectors(run, run.item_ids)[0], run.vectors)


def test_a_runaway_row_keeps_its_direction_and_gets_the_median_length():
    run = Embeddings(list("abcde"), [[1, 0], [0, 4], [5, 0], [0, 6], [3e6, -4e6]])
    assert_array_equal(covering_vectors(run, run.item_ids)[0], [[1, 0], [0, 4], [5, 0], [0, 6], [3, -4]])
    assert run.vectors[-1, 0] == 3e6
