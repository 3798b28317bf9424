import pandas as pd
import pytest

import evalcore
from evalcore.domain import Candidate, Embeddings, InputError, Origin, Protocol, split_log
from evalcore.domain.embeddings import log_key_of
from evalcore.domain.log_split import TRAIN
from evalcore.readers import read_log
from evalcore.workflows.health.checkup import serious_findings
from evalcore.workflows.health.leaks import declare, fair_cutoff, leak_checks, leak_states, set_cutoff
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


def test_a_declaration_follows_a_rename_and_ends_with_its_vectors(study):
    declare(holding(study, old=WHOLE), {"old": "all"})
    study.rename_candidate("old", "new")
    assert states(study) == {"new": "leaked"}
    assert states(holding(study, new=HONEST)) == {"new": "unknown"}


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
