import numpy as np
import pandas as pd
import pytest

from evalcore.domain import Catalogue, InputError, Interactions, Protocol, split_labels, split_log
from evalcore.domain.log_split import TEST, TRAIN, VALIDATION
from tests.planted import make_shop


def split_of(users, items, times=None, **protocol):
    return split_log(Interactions.from_events(list(users), list(items), times), None, Protocol(**protocol))


def items_of(split, part):
    return "".join(split.events(part)["item"])


def test_the_last_event_tests_the_one_before_validates_and_short_users_only_train():
    split = split_of("uuuuvv", "dbcaxy", [4, 2, 3, 1, 1, 2])
    assert [items_of(split, part) for part in (TRAIN, VALIDATION, TEST)] == ["abxy", "c", "d"]
    assert split.test.history.tolist() == [[-1] * 7 + [0, 1, 2]]
    assert split.validation.history.tolist() == [[-1] * 8 + [0, 1]]
    assert split.train_counts.tolist() == [1, 1, 0, 0, 1, 1]


def test_a_history_holds_the_last_ten_events_of_its_own_user():
    split = split_of("u" * 13 + "v" * 3, "abcdefghijklmxyz")
    assert ["".join(split.item_ids[row[row >= 0]]) for row in split.test.history] == ["cdefghijkl", "xy"]


def test_a_log_without_times_keeps_its_row_order():
    assert items_of(split_of("uvuvuv", "czbyax"), TEST) == "ax"


def test_times_one_nanosecond_apart_stay_in_order():
    assert items_of(split_of("uuu", "abc", 1_600_000_000 * 10**9 + np.array([3, 2, 1])), TEST) == "a"


def test_tied_times_favour_neither_id_order_nor_file_order():
    users, items = np.repeat(np.arange(2000), 4).astype(str), np.tile(list("abcd"), 2000)
    split = split_of(users, items, np.zeros(8000))
    assert np.abs(np.bincount(split.test.targets) / 2000 - 0.25).max() < 0.035
    assert split.same_time_share == 1
    assert items_of(split_of(users[::-1], items[::-1], np.zeros(8000)), TEST) == items_of(split, TEST)
    assert items_of(split_of(users, items, np.zeros(8000), seed=1), TEST) != items_of(split, TEST)


@pytest.mark.parametrize("cutoff", ["1970-01-01T00:00:05", "5"])
def test_nothing_from_the_cutoff_on_trains(cutoff):
    split = split_of("uuuuuvvww", "abcdexyzz", [1, 2, 3, 5, 6, 1, 2, 4, 7], cutoff=cutoff)
    assert [items_of(split, part) for part in (TRAIN, VALIDATION, TEST)] == ["abxyz", "c", "d"]


@pytest.mark.parametrize(("times", "cutoff"), [(None, "5"), ([1, 2, 3], "soon"), ([1, 2, 3], "")])
def test_an_unusable_cutoff_is_refused(times, cutoff):
    with pytest.raises(InputError, match="cutoff"):
        split_of("uuu", "abc", times, cutoff=cutoff)


def test_a_log_too_short_to_test_says_so():
    with pytest.raises(InputError, match="three events"):
        split_of("uuv", "abc").require_cases()


def test_sampling_users_keeps_the_training_part_and_the_catalogue():
    shop = make_shop()
    sampled = split_log(shop.log, shop.catalogue, Protocol(max_users=50))
    assert (len(sampled.test), sampled.n_testable_users, sampled.n_items) == (50, 400, 180)
    assert sampled.training_key == shop.log_split.training_key
    assert sampled.test.users.max() > 300


def test_catalogue_items_that_were_never_bought_are_ranked_too():
    catalogue = Catalogue(pd.DataFrame(index=["new", "a"]))
    split = split_log(Interactions.from_events(list("uuu"), list("abc")), catalogue, Protocol())
    assert list(split.item_ids) == ["a", "b", "c", "new"]


def test_label_splits_are_stratified_disjoint_and_set_small_classes_aside():
    labels = ["big"] * 100 + ["least"] * 10 + ["small"] * 9 + [None]
    table = pd.DataFrame({"label": labels}, index=[f"i{row}" for row in range(120)])
    split = split_labels(Catalogue(table), Protocol())
    assert (split.n_classes_set_aside, split.n_items_set_aside) == (1, 9)
    for parts in zip(split.train, split.validation, split.test, strict=True):
        assert [np.bincount(split.labels[rows]).tolist() for rows in parts] == [[80, 8], [10, 1], [10, 1]]
        assert sorted(np.concatenate(parts)) == list(range(110))
    assert len({tuple(rows) for rows in split.test}) == split.repeats
    assert split_labels(Catalogue(table[::-1]), Protocol(repeats=1)).training_key == split.training_key
