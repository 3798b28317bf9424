"""The user's own test events, and files read in the light of each other."""

import numpy as np
import pandas as pd
import pytest

from evalcore import Study, compare
from evalcore.domain import Catalogue, InputError, Interactions, Protocol, split_labels, split_log
from evalcore.domain.log_split import TEST, TRAIN, VALIDATION, cutoff_ticks
from evalcore.domain.own_test import with_test, without_test
from evalcore.pretrain.corpus import Corpus
from evalcore.study.inputs import store_inputs
from evalcore.tasks.events import Histories, TrainingEvents

START = 1_600_000_000


def frame(text, timed=True):
    """Events such as ``ua1``: user u had item a at time 1."""
    events = pd.DataFrame([(word[0], word[1], START + int(word[2:])) for word in text.split()])
    return events.set_axis(["user", "item", "time"], axis=1).iloc[:, : 2 + timed]


def log_of(text, timed=True, marks=None):
    return Interactions.from_events(*(column for _, column in frame(text, timed).items()), marks=marks)


def pairs(split, part):
    events = split.events(part)
    return " ".join(events["user"] + events["item"])


def vectors(ids, **columns):
    return pd.DataFrame(
        {**columns, "item": ids, "vector": list(np.random.default_rng(0).normal(size=(len(ids), 4)))}
    )


LOG = "ua1 ub2 uc3 va1 wa1 wb2"


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path / "study")


@pytest.mark.parametrize("log_timed", [True, False])
@pytest.mark.parametrize("test_timed", [True, False])
def test_each_users_first_test_event_tests_and_the_rest_is_counted(log_timed, test_timed):
    log = log_of(LOG, log_timed)
    joined, notes = with_test(log, log_of("ue4 ud5 ua6 vb4 xa4", test_timed))
    split = split_log(joined, None, Protocol())
    assert [pairs(split, part) for part in (TRAIN, VALIDATION, TEST)] == ["ua ub va wa wb", "uc", "ue vb"]
    assert "2 further test events" in split.words
    assert "1 test user with no earlier event" in split.words
    assert "2 of 5 test events are on items that the log does not have" in notes[-1]
    assert without_test(joined).digest == log.digest != joined.digest


@pytest.mark.parametrize("timed", [True, False])
def test_test_events_that_are_still_in_the_log_do_not_train(timed):
    joined, notes = with_test(log_of(LOG), log_of("uc3 wb2", timed))
    split = split_log(joined, None, Protocol())
    assert [pairs(split, part) for part in (TRAIN, VALIDATION, TEST)] == ["ua va wa", "ub", "uc wb"]
    assert notes == ["2 of 2 test events are in the log too. Nothing trains on them."]
    assert without_test(joined).digest == log_of(LOG).digest


def test_times_in_another_unit_still_meet():
    test = Interactions.from_events(["u"], ["c"], [(START + 3) * 1000])
    assert "1 of 1 test events are in the log too" in with_test(log_of(LOG), test)[1][0]


@pytest.mark.parametrize("by_item", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_no_method_or_pretrainer_is_handed_a_test_event(seed, by_item):
    """Test events, and they alone, are on the items from 20 up, and fall anywhere in a user's history."""
    random = np.random.default_rng(seed)
    users, items, times = (random.integers(most, size=300) for most in (40, 30, 6))
    marks = np.where(items >= 20, TEST, np.where((items < 3) & (seed > 1), VALIDATION, TRAIN))
    log = Interactions.from_events(
        users, items, times if seed % 2 else None, marks=None if by_item else marks
    )
    parts = pd.Series(np.array(["train", "validation", "test"])[marks], items).groupby(level=0).first()
    split = split_log(log, Catalogue(parts.to_frame("split")) if by_item else None, Protocol())
    is_secret = split.item_ids.astype(int) >= 20
    events, histories = TrainingEvents.of(split), Histories.before(split.test, split)
    handed = [events.items, events.validation.items, events.validation_targets, histories.items]
    assert not is_secret[np.concatenate([*handed, Corpus.of(split, None, None).events.tokens])].any()
    assert len(split.test) > 20
    assert is_secret[split.test.targets].all()
    assert len(set(split.test.users)) == len(split.test)
    for cases in (split.test, split.validation):
        assert cases.n_earlier.min() > 0
        assert (Histories.before(cases, split).last(10) == cases.history).all()


def test_an_event_listed_twice_is_the_test_and_a_tie_puts_the_test_last():
    split = split_log(log_of("ua1 ub1 uc1 uc1 ud1", marks=[0, 0, 0, 2, 0]), None, Protocol())
    assert (pairs(split, TEST), split.test.n_earlier.tolist(), len(split.train_items)) == ("uc", [3], 2)


def test_the_catalogues_split_is_the_label_split():
    table = pd.DataFrame(
        {"label": ["x", "y"] * 20, "split": ["test"] * 6 + ["train"] * 34}, map(str, range(10, 50))
    )
    split = split_labels(Catalogue(table), Protocol())
    assert split.test.tolist() == [[0, 1, 2, 3, 4, 5]]
    assert sorted([*split.train[0], *split.validation[0]]) == list(range(6, 40))
    assert split.validation.shape == (1, 4)
    assert "own test items" in split.words


def test_a_study_keeps_its_test_events_until_they_or_the_log_go(study):
    store_inputs(study, log=frame(LOG))
    bare = study.log
    assert not store_inputs(study, test=frame("ua9")).replaced
    store_inputs(study, test=frame("ud9"))
    store_inputs(study, log=frame(LOG))
    assert pairs(study.load(study.log_split()), TEST) == "ud"
    store_inputs(study, test="")
    assert study.log == bare
    store_inputs(study, test=frame("ud9"))
    assert "went with the old log" in store_inputs(study, log=frame(LOG + " wc3")).notes[0]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"test": frame("ud9"), "protocol": Protocol(cutoff="2020-01-01")}, "both say what to hold out"),
        (
            {
                "catalogue": pd.DataFrame({"item": [*"abc"], "split": ["train", "train", "test"]}),
                "protocol": Protocol(cutoff="2020"),
            },
            "catalogue.split=none",
        ),
        (
            {"log": frame(LOG).assign(split=["train", "test"] * 3), "test": frame("ud9")},
            "both name test events",
        ),
        ({"test": frame("xa9")}, "None of the 1 test users"),
        ({"test": frame(LOG)}, "No user has a test event and two events before it"),
        ({"log": None, "test": frame("ud9")}, "need a log"),
    ],
)
def test_a_split_that_cannot_work_is_refused_and_nothing_is_stored(given, message, study):
    with pytest.raises(InputError, match=message):
        store_inputs(study, **{"log": frame(LOG), **given})
    assert study.log is None


def test_the_default_split_given_by_hand_scores_the_same():
    random = np.random.default_rng(0)
    log = pd.DataFrame(
        {"user": np.arange(400) // 5, "item": random.integers(30, size=400), "time": np.arange(400)}
    )
    last, run = log["time"] % 5 == 4, {"a": vectors(range(30))}
    ways = [
        {"log": log},
        {"log": log[~last], "test": log[last]},
        {"log": log.assign(split=np.where(last, "test", "train"))},
    ]
    found = [compare(run, **way).to_json()["results"] for way in ways]
    scores = [[(row["candidate"], row["method"], row["value"]) for row in rows] for rows in found]
    assert scores[0] == scores[1] == scores[2]


def test_eight_digits_are_a_date_unless_the_logs_times_reach_around_them():
    assert cutoff_ticks(log_of(LOG), "20140101") == cutoff_ticks(log_of(LOG), "2014-01-01") == 1_388_534_400
    assert cutoff_ticks(log_of(LOG), "1600000002") == 1_600_000_002
    assert cutoff_ticks(Interactions.from_events([*"uu"], [*"ab"], [5, 30_000_000]), "20140101") == 20_140_101


def test_every_file_takes_the_column_that_joins_the_others(study):
    log = frame(LOG).rename(columns={"item": "sku"}).assign(item_id=[*"pqrpqr"])
    store_inputs(study, log=log, candidates={"a": vectors([*"abc"])})
    assert list(study.load(study.log).item_ids) == [*"abc"]
    store_inputs(study, candidates={"b": vectors([*"xyz"], sku=[*"abc"])})
    assert list(study.load_candidate("b").runs[0].item_ids) == [*"abc"]


def test_vectors_of_numbered_users_are_not_ranked_as_items(study):
    log = pd.DataFrame({"user": np.arange(300) // 3, "item": np.arange(300) % 40})
    with pytest.raises(InputError, match="are the log's users"):
        store_inputs(study, log=log, candidates={"a": vectors(range(100))})
    store_inputs(study, log=log, candidates={"a": vectors(range(40)), "more": vectors(range(60))})
    store_inputs(study, catalogue=pd.DataFrame({"item": range(100)}), candidates={"all": vectors(range(100))})


def test_test_events_on_unknown_items_are_refused_unless_a_file_has_them(tmp_path):
    study = Study(tmp_path, durable=False)
    log = pd.DataFrame({"user": [*"uuuvvv"], "item": ["1031", "1032", "1033"] * 2})
    with pytest.raises(InputError, match="it has '1,033', and the log '1033'"):
        store_inputs(study, log=log, test=pd.DataFrame({"user": ["u"], "item": ["1,033"]}))
    new = pd.DataFrame({"user": "u", "item": ["2000"] * 10})
    with pytest.raises(InputError, match="new items' catalogue"):
        store_inputs(study, log=log, test=new)
    store_inputs(study, log=log, test=new, catalogue=pd.DataFrame({"item": ["2000"], "title": ["Jug"]}))
    assert "2000" in study.load_log().item_ids
