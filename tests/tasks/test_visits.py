"""Whole visits as the test: the split, what methods are handed, and how their rankings are graded."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from evalcore import compare
from evalcore.domain import Catalogue, InputError, Interactions, Protocol, split_log
from evalcore.domain.log_split import TEST, TRAIN, UNUSED, VALIDATION
from evalcore.features.compare.shoppers.workflow import ShowShoppers
from evalcore.features.stability.drift.swap import swap_recommender
from evalcore.metrics.baselines import popularity_outcome
from evalcore.metrics.cases import unit_scores
from evalcore.metrics.item_lists import recalled_items
from evalcore.metrics.outcomes import RecommendOutcome, Targets
from evalcore.models import MODELS
from evalcore.models.own import own_model
from evalcore.scores import BUYING_AGAIN, COUNTING, DEFAULT_ALPHA, ITEM_SCORES
from evalcore.store.refs import to_json
from evalcore.tasks.events import Histories, TrainingEvents
from evalcore.tasks.ranker import Ranker
from evalcore.tasks.recommend.cases import RecommendGrader, count_copies
from evalcore.tasks.recommend.evaluation import evaluate, rank_targets
from tests.planted import make_shop

VISITS = Protocol(target="visit")
SHOP = make_shop(n_events=12, n_users=200)
RUN = SHOP.vectors(noise=0.5)
BASKETS = SHOP.events.assign(timestamp=100 + np.arange(len(SHOP.events)) % 12 // 3)
"""Each user has four visits of three items, at the times 100 to 103."""


def split_of(visits, marks=None, **settings):
    """``visits`` gives each user's as ``"ab c"``, one word a visit, at the times 1, 2 and so on."""
    rows = [
        (user, item, time)
        for user, words in visits.items()
        for time, word in enumerate(words.split(), 1)
        for item in word
    ]
    marks = marks and [marks.get((user, item), TRAIN) for user, item, _ in rows]
    log = Interactions.from_events(*zip(*rows, strict=True), marks=marks)
    return split_log(log, None, replace(VISITS, **settings))


def letters(split, rows):
    return "".join(sorted(split.item_ids[rows]))


def told(split, cases):
    """Each case's user, history and targets."""
    asked = Histories.before(cases, split)
    return [
        (
            split.log.user_ids[user],
            letters(split, asked.items[asked.starts[case] : asked.ends[case]]),
            letters(split, cases.targets[cases.targets_of(case)]),
        )
        for case, user in enumerate(cases.users)
    ]


def baskets(events=BASKETS, **settings):
    log = Interactions.from_events(events["user"], events["item"], events["timestamp"])
    return split_log(log, SHOP.catalogue, replace(VISITS, **settings))


def test_the_default_target_is_in_no_key_and_an_unknown_one_is_refused():
    assert "target" not in to_json(Protocol())
    assert to_json(VISITS)["target"] == "visit"
    with pytest.raises(InputError, match="Choose event or visit"):
        Protocol(target="basket")


def test_the_last_visit_tests_and_the_one_before_validates():
    split = split_of({"u": "ab cd ae", "v": "a bc", "w": "def"})
    assert told(split, split.test) == [("u", "abcd", "ae"), ("v", "a", "bc")]
    assert told(split, split.validation) == [("u", "ab", "cd")]
    assert letters(split, split.train_items) == "aabdef"
    assert list(split.test.times) == [3, 2]


def test_every_visit_after_a_cutoff_is_tested_on_the_history_before_it():
    split = split_of({"u": "a b cd ef", "v": "a b"}, cutoff="3")
    assert told(split, split.test) == [("u", "ab", "cd"), ("u", "abcd", "ef")]
    assert told(split, split.validation) == [("u", "a", "b")]
    assert (letters(split, split.train_items), split.n_testable_users) == ("aab", 1)


def test_an_own_test_event_takes_its_whole_visit_out_of_training():
    split = split_of({"u": "a b cd e", "v": "f"}, {("u", "c"): TEST, ("u", "e"): TEST, ("v", "f"): TEST})
    assert told(split, split.test) == [("u", "ab", "cd"), ("u", "abcd", "e")]
    assert letters(split, split.train_items) == "a"
    assert split.words == (
        "Your own test events are held out: 2 visits of 1 user. Held out with them: 1 other event of the same "
        "visits. Left out: 1 test event with no earlier visit."
    )


def test_ids_join_a_visits_times_and_one_that_spans_the_cutoff_is_not_tested():
    log = Interactions.from_events(["u"] * 6, list("abcded"), [1, 2, 5, 6, 7, 8], visits=[9, 4, 4, 7, 7, 7])
    split = split_log(log, None, replace(VISITS, cutoff="4"))
    assert list(split.parts) == [TRAIN, VALIDATION, UNUSED, TEST, TEST, TEST]
    assert told(split, split.test) == [("u", "abc", "de")]
    assert told(split, split.validation) == [("u", "a", "b")]


def test_visits_that_interleave_stay_whole_and_need_no_times():
    log = Interactions.from_events(["u"] * 5, list("abcde"), visits=[9, 4, 7, 4, 7])
    split = split_log(log, None, VISITS)
    assert told(split, split.test) == [("u", "abd", "ce")]


def test_a_log_that_cannot_be_split_by_visits_is_refused():
    with pytest.raises(InputError, match="has neither"):
        split_log(Interactions.from_events(["u"] * 3, list("abc")), None, VISITS)
    with pytest.raises(InputError, match="three visits"):
        split_of({"u": "abc def"}).require_cases()
    cold = Catalogue(pd.DataFrame({"split": ["test"]}, index=["a"]))
    with pytest.raises(InputError, match="cuts through visits"):
        split_log(split_of({"u": "b c ad"}).log, cold, VISITS)


def test_a_sample_of_users_keeps_all_their_visits():
    cases = baskets(cutoff="102", max_users=30).test
    assert list(np.bincount(cases.unit_of)) == [2] * 30


def test_scores_are_averaged_within_a_user_and_intervals_are_over_users():
    # Popularity ranks a, b, and then c, d and e in a tie.
    split = split_of({"u": "ab c a de", "v": "a c ab"}, cutoff="3")
    outcome = popularity_outcome(split)
    assert_allclose(unit_scores("recall@1", outcome), [(1 + 0) / 2, 1 / 2])
    assert_allclose(unit_scores("recall@3", outcome), [(1 + 1 / 3) / 2, 1])
    assert RecommendGrader(np.ones(5, bool)).measure("ndcg", outcome).n == 2


def test_the_popularity_correction_weighs_targets_within_a_visit_and_users_by_their_mean_weight():
    targets = Targets(np.array([0, 0, 1]), np.ones(3), 2, (np.array([0, 1]),))
    outcome = RecommendOutcome(np.array([0, 5, 0]), np.ones(3, int), np.ones(3, bool), targets=targets)
    grader = RecommendGrader(np.ones(3, bool), np.array([1.0, 3.0, 4.0]))
    assert grader.measure("recall@1", outcome).value == pytest.approx((2 * 1 / 4 + 4 * 1) / 6)


def test_buying_again_ranks_own_items_by_their_count_and_then_by_popularity():
    split = split_of({"u": "bc c abcd", "v": "a", "w": "a", "x": "ab"})
    outcome = evaluate(BUYING_AGAIN, None, split)
    assert (list(outcome.above), list(outcome.tied)) == ([2, 1, 0, 3], [1] * 4)


def test_popularity_without_seen_items_agrees_with_the_general_ranker():
    split = baskets(cutoff="102", exclude_seen=True)
    counts = split.train_counts.astype(float)
    ranker = Ranker(lambda asked: np.tile(counts, (len(asked), 1)), None, np.ones(split.n_items, bool))
    found, wanted = popularity_outcome(split), rank_targets(ranker, split)
    assert_array_equal([found.above, found.tied], [wanted.above, wanted.tied])
    assert (found.tied == 0).any()


def test_a_users_recall_set_serves_each_of_their_visits():
    split = split_of({"u": "a b c d", "v": "a b c"}, cutoff="3")
    lists = recalled_items(Interactions.from_events(list("uuv"), list("cda")), split, split.test)
    assert list(zip(lists.cases, split.item_ids[lists.items], strict=True)) == [
        (0, "c"), (0, "d"), (1, "c"), (1, "d"), (2, "a"),
    ]  # fmt: skip


def test_only_users_with_all_the_same_visits_are_copies():
    split = split_of({"u": "a b c d", "v": "a b c d", "w": "a b c e", "x": "a b cd"}, cutoff="3")
    assert count_copies(split).share == 1 / 4


def with_other_visits(time, n_kept=0):
    """The same baskets, but all users after the first ``n_kept`` have other items, and fewer, at this time."""
    changed = (BASKETS["timestamp"] == time) & (np.arange(len(BASKETS)) >= 12 * n_kept)
    return BASKETS.assign(item=BASKETS["item"].mask(changed, BASKETS["item"].iloc[0]))


@pytest.mark.parametrize(("cutoff", "time"), [(None, 103), ("102", 102), ("102", 103)])
def test_changing_a_tested_visit_changes_nothing_that_a_method_is_handed_for_it(cutoff, time):
    def handed(split):
        events = TrainingEvents.of(split)
        asked = Histories.before(split.test, split).part(np.flatnonzero(split.test.times == time))
        tuning = events.validation.items, events.validation_targets, events.in_pairs().validation_targets
        return split.item_ids[np.r_[events.items, *tuning, asked.items[asked.flat()[1]]]]

    before, after = baskets(cutoff=cutoff), baskets(with_other_visits(time), cutoff=cutoff)
    assert len(after.test.targets) < len(before.test.targets)
    assert_array_equal(handed(after), handed(before))


class MeanOfHistory:
    def fit(self, sequences, vectors, seed):
        self.vectors = vectors

    def scores(self, histories):
        return np.array([self.vectors[history].mean(axis=0) for history in histories]) @ self.vectors.T


@pytest.mark.parametrize(
    "method",
    [
        *(score for score in ITEM_SCORES if score.task == "recommend"),
        COUNTING,
        own_model("mine", MeanOfHistory()),
        *(pytest.param(model, marks=pytest.mark.slow) for model in MODELS.of("recommend")),
    ],
    ids=lambda method: method.name,
)
def test_a_method_finds_the_planted_groups_and_is_blind_to_tested_visits(method):
    splits = baskets(), baskets(with_other_visits(103, n_kept=50))
    before, after = (evaluate(method, RUN, split, alpha=DEFAULT_ALPHA) for split in splits)
    kept = np.flatnonzero(splits[0].test.query_of < 50)
    assert_array_equal(after.above[kept], before.above[kept])
    assert_array_equal(after.curve, before.curve)
    assert (
        unit_scores("ndcg", before).mean() > 1.1 * unit_scores("ndcg", popularity_outcome(splits[0])).mean()
    )


@pytest.mark.slow
def test_the_swap_test_counts_users(two_epochs):
    swap = swap_recommender(MODELS.named("dense"), [RUN, SHOP.vectors(0.5, seed=1)], baskets(cutoff="102"))
    assert swap.own.n == swap.aligned_loss.n == 200


def test_a_comparison_counts_users_and_sets_repeats_apart(study):
    runs = {"good": RUN, "poor": SHOP.vectors(4.0)}
    found = compare(runs, log=BASKETS, study=study, target="visit", cutoff="102")
    assert {row.score.n for row in found.rows} == {200}
    first_times = BASKETS.groupby(["user", "item"])["timestamp"].transform("min")
    tested = (
        BASKETS.assign(again=BASKETS["timestamp"] > first_times).query("timestamp >= 102").drop_duplicates()
    )
    scores = found.slices("repeats", metric="recall@10").set_index(["slice", "candidate"])
    assert list(scores.loc[("Bought before", "baseline:buy-again"), ["value", "n"]]) == [
        1,
        tested.query("again")["user"].nunique(),
    ]
    text = " ".join(found.to_text().split())
    assert f"of the {len(tested):,} tested items are repeats" in text

    shoppers = ShowShoppers("cosine", ("good", "poor")).run(study)
    shopper = shoppers.shopper("u0007")
    assert len(shoppers.users) == 200
    assert shopper.bought == sorted(set(BASKETS.query("user == 'u0007' and timestamp == 102")["item"]))
    shelf = shopper.shelves["good"]
    assert {shelf.items[place] for place in shelf.hits} == set(shelf.items) & set(shopper.bought)
