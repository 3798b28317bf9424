import pandas as pd
import pytest

import evalcore
from evalcore.domain import Candidate, Embeddings, InputError, Origin, Protocol, split_log
from evalcore.domain.embeddings import log_key_of
from evalcore.domain.log_split import TRAIN
from evalcore.domain.own_test import with_test
from evalcore.features.health.checkup import serious_findings
from evalcore.features.health.declarations import declare
from evalcore.features.health.leaks import fair_cutoff, leak_checks, leak_states, set_cutoff
from evalcore.readers import read_log
from tests.leaky import EVENTS, LOG, factorised, planted

LAST = split_log(LOG, None, Protocol())
WHOLE, HONEST = (factorised(LAST, chosen) for chosen in (LAST.parts >= 0, LAST.parts == TRAIN))


def holding(study, cutoff=None, **runs):
    candidates = [Candidate(name, (run,)) for name, run in runs.items()]
    study.update(log=LOG, candidates=candidates, protocol=Protocol(cutoff=cutoff))
    return study


def states(study):
    return {name: leak.state for name, leak in leak_states(study, study.candidates).items()}


def trained_under(cutoff, log=LOG):
    key = log_key_of(split_log(log, None, Protocol(cutoff=cutoff)))
    return Embeddings(HONEST.item_ids, HONEST.vectors, Origin("svd", log_key=key))


def test_a_comparison_sets_a_leak_aside_until_the_user_overrules_it(study):
    holding(study, whole=WHOLE, honest=HONEST)
    assert states(study) == {"whole": "unknown", "honest": "unknown"}
    assert evalcore.compare(study=study, progress=False).leaks == ["whole"]
    assert states(study)["honest"] == "clear"
    assert "evalcore split" in leak_states(study, ["whole"])["whole"].reason
    assert not serious_findings(study, ["whole"])
    assert fair_cutoff(study) is None
    declare(study, {"whole": "train", "honest": "ALL"})
    assert states(study) == {"whole": "clear", "honest": "leaked"}
    assert not leak_checks(study, study.candidates)


def test_inspect_finds_a_leak_and_draws_it():
    vectors = WHOLE.item_ids, WHOLE.vectors
    found = evalcore.inspect(vectors, log=EVENTS)
    assert (found.findings[0].check, found.is_serious) == ("leak", True)
    before, held_out = found.plot().data
    assert held_out.y[0] > 0.7 * before.y.mean()
    assert not evalcore.inspect(vectors, log=EVENTS, trained_on="2020-09-19", cutoff="2020-09-19").is_serious
    with pytest.raises(InputError, match="--log"):
        evalcore.inspect(vectors, trained_on="all")


@pytest.mark.parametrize(
    ("trained", "tested", "state"),
    [
        (None, None, "clear"),
        (None, "2020-09-17", "leaked"),
        ("2020-09-17", None, "clear"),
        ("2020-09-17", "2020-09-19", "clear"),
        ("2020-09-19", "2020-09-17", "leaked"),
    ],
)
def test_an_origin_and_a_declared_training_part_are_held_to_the_protocol_in_force(
    study, trained, tested, state
):
    declare(holding(study, trained, ours=trained_under(trained), theirs=HONEST), {"theirs": "train"})
    assert states(holding(study, tested)) == {"ours": state, "theirs": state}


def test_training_here_on_the_file_that_split_wrote_is_recognised(study):
    run = trained_under(None, read_log(evalcore.split(EVENTS).train))
    assert states(holding(study, ours=run)) == {"ours": "clear"}
    assert states(holding(study, "2020-09-16")) == {"ours": "leaked"}


def test_the_fair_cutoff_is_the_latest_date_and_must_suit_everyone(study):
    holding(study, "2020-09-16", a=WHOLE, b=HONEST, text=planted(1))
    declare(study, {"a": "2020-09-17", "b": "2020-09-19", "text": "content"})
    assert fair_cutoff(study) == "2020-09-19"
    assert fair_cutoff(holding(study, "2020-09-16", ours=trained_under(None))) is None
    study.remove_candidate("ours")
    set_cutoff(study, fair_cutoff(study))
    assert set(states(study).values()) == {"clear"}
    declare(study, {"a": "2021-01-01"})
    assert states(study)["a"] == "leaked"
    assert fair_cutoff(study) is None


def test_a_declaration_follows_a_rename_and_does_not_pass_to_other_vectors(study):
    declare(holding(study, old=WHOLE), {"old": "all"})
    study.rename_candidate("old", "new")
    assert states(study) == {"new": "leaked"}
    assert states(holding(study, new=HONEST)) == {"new": "unknown"}


@pytest.mark.parametrize(("word", "state"), [("all", "leaked"), ("train", "unknown")])
def test_a_further_run_neither_ends_a_declaration_nor_inherits_it(study, word, state):
    study.update(log=LOG, candidates=[Candidate("new", (planted(1), planted(2)))])
    declare(study, {"new": word})
    study.update(candidates=[Candidate("new", (planted(1), planted(2), planted(3)))])
    assert states(study) == {"new": state}
    assert not leak_states(study, ["new"])["new"].declared


def test_vectors_that_come_back_under_another_name_have_seen_the_same(study):
    declare(holding(study, a=HONEST, b=WHOLE), {"a": "all"})
    study.remove_candidate("a")
    declare(study, {"b": "content"})
    assert states(holding(study, again=HONEST)) == {"b": "clear", "again": "leaked"}
    with pytest.raises(InputError, match="very vectors"):
        declare(holding(study, twin=HONEST), {"again": "all", "twin": "train"})


@pytest.mark.parametrize("fate", ["kept", "replaced", "removed"])
def test_sizes_of_a_leaked_parent_stay_leaked_whatever_is_said_of_them(study, fate):
    (small,) = evalcore.derive(
        "prod", truncate=4, study=holding(study, prod=HONEST), progress=False
    ).candidates
    declare(study, {small.name: "train", "prod": "all"})
    if fate == "replaced":
        declare(holding(study, prod=planted(1)), {"prod": "content"})
    elif fate == "removed":
        study.remove_candidate("prod")
    assert states(study)[small.name] == "leaked"


def test_a_withdrawn_word_leaves_the_sizes_too(study):
    declare(holding(study, prod=HONEST), {"prod": "all"})
    (small,) = evalcore.derive("prod", truncate=4, study=study, progress=False).candidates
    declare(study, {"prod": ""})
    study.remove_candidate("prod")
    assert states(study) == {small.name: "unknown"}


def test_a_size_is_not_cleared_by_showing_the_check_less_than_its_parent(study):
    (bit,) = evalcore.derive(
        "prod", truncate=1, binary=True, study=holding(study, prod=WHOLE), progress=False
    ).candidates
    study.remove_candidate("prod")
    assert states(study) == {bit.name: "leaked"}
    faint = Embeddings(planted(1).item_ids, planted(1).vectors, bit.runs[0].origin)
    holding(study, "2020-09-17", faint=faint, text=planted(2)).run(leak_checks(study, ["faint", "text"]))
    assert states(study) == {bit.name: "unknown", "faint": "unknown", "text": "clear"}


def test_the_training_part_of_no_log_or_of_another_is_not_this_ones(study):
    study.update(candidates=[Candidate("early", (planted(1),))])
    declare(study, {"early": "train"})
    assert states(study) == {"early": "clear"}
    declare(holding(study, a=HONEST), {"a": "train"})
    assert states(study) == {"early": "unknown", "a": "clear"}
    study.update(log=read_log(EVENTS.groupby("user").head(6)))
    assert states(study)["a"] == "unknown"


def test_no_word_and_no_copy_clears_a_leak_on_record(study):
    holding(study, "2020-09-17", ours=trained_under(None), copy=HONEST)
    assert set(states(study).values()) == {"leaked"}
    declare(study, {"ours": "train"})
    assert set(states(study).values()) == {"leaked"}


def test_declarations_that_were_stored_by_candidate_are_read(study):
    holding(study, a=HONEST, b=WHOLE)
    entries = {"gone": ["all", "", [HONEST.digest]], "a": ["content", "", [HONEST.digest, WHOLE.digest]]}
    study.set_note("trained on", entries)
    assert states(study) == {"a": "leaked", "b": "clear"}


@pytest.mark.parametrize(
    ("log_time", "test_time"),
    [
        (lambda ms: ms, lambda ms: ms // 1000),
        (lambda ms: ms, lambda ms: (ms + 500) // 1000),
        (lambda ms: ms // 1000, lambda ms: ms),
        (lambda ms: ms, lambda ms: ms // 86_400_000 * 86_400),
        (lambda ms: ms, lambda ms: ms // 1000 - 5 * 3600),
    ],
    ids=["cut to seconds", "rounded", "a coarser log", "dates", "another zone"],
)
def test_shared_test_events_are_not_trained_on_however_times_are_written(log_time, test_time):
    events = pd.DataFrame(
        [
            (f"u{u}", f"i{(u + k) % 5}", 1_600_000_000_000 + k * 90_000_123 + 37 * u)
            for u in range(30)
            for k in range(6)
        ],
        columns=["user", "item", "timestamp"],
    )
    last = events.groupby("user").tail(1)
    log, notes = with_test(
        read_log(events.assign(timestamp=log_time(events["timestamp"]))),
        read_log(last.assign(timestamp=test_time(last["timestamp"]))),
    )
    assert notes == ["30 of 30 test events are in the log too. Nothing trains on them."]
    # Each user's first event has the test's item too, and is another event.
    assert (len(log), len(split_log(log, None, Protocol()).train_items)) == (180, 120)


@pytest.mark.parametrize(
    ("given", "message"), [({"b": "all"}, "no candidate"), ({"a": "everything"}, "content")]
)
def test_a_bad_declaration_changes_nothing(study, given, message):
    with pytest.raises(InputError, match=message):
        declare(holding(study, a=WHOLE, c=HONEST), {"c": "all"} | given)
    assert set(states(study).values()) == {"unknown"}


def test_split_adds_a_readable_time_only_for_dates():
    test = evalcore.split(EVENTS).test
    assert list(test) == ["user", "item", "timestamp", "time"]
    assert (test["time"] == pd.Timestamp("2020-09-20 12:26:40")).all()
    for log in (EVENTS.drop(columns="timestamp"), EVENTS.assign(timestamp=EVENTS.index % 8)):
        assert "time" not in evalcore.split(log).test
