"""A command does all or nothing, judges what it was given, and says what it takes from the study."""

import logging

import numpy as np
import pytest

import evalcore
from evalcore import InputError, ReadOptions, Study, compare, derive, split
from evalcore.domain import Candidate, Protocol
from evalcore.readers import read_log
from evalcore.study.draft import working_in
from evalcore.study.export import embeddings_parquet
from evalcore.study.settings import event_kinds
from tests.planted import make_shop

SHOP = make_shop()
GOOD, POOR, OTHER = SHOP.vectors(), SHOP.vectors(4.0), SHOP.vectors(seed=3)
LATER = SHOP.events.iloc[5:]
KINDS = SHOP.events.assign(event=np.where(np.arange(len(SHOP.events)) % 7, "purchase", "view"))


@pytest.fixture
def study(tmp_path):
    study = Study(tmp_path / "s", durable=False)
    study.update(log=SHOP.log, candidates=[Candidate("live", (GOOD,)), Candidate("new", (POOR,))])
    study.change_own_results({"new": {"score": (0.5,)}})
    return study


def state(study):
    entries = study.index.query(
        "SELECT * FROM entries WHERE name NOT LIKE 'memo:%' AND name NOT LIKE 'audit:%'"
    )
    return sorted(map(tuple, entries)), study.files.names(), sorted(study.files.folder.iterdir())


REFUSED = {
    "current": lambda **given: compare({"new": OTHER}, current="typo", **given),
    "trained on": lambda **given: compare({"new": OTHER}, trained_on={"new": "who knows"}, **given),
    "rankings": lambda **given: compare({"new": OTHER}, rankings={"new": "missing.csv"}, **given),
    "scores": lambda **given: compare({"new": OTHER}, scores={"typo": 1.0}, **given),
    "inspect": lambda **given: evalcore.inspect(OTHER, trained_on="who knows", **given),
    "derive": lambda log, **given: derive({"new": OTHER}, pca=9999, **given),
    "split": lambda **given: split(cutoff="2999-01-01", **given),
    "ship": lambda **given: evalcore.ship(GOOD, OTHER, swap="lr", **given),
    "stability": lambda **given: evalcore.stability([GOOD, OTHER], swap="lr", **given),
}


@pytest.mark.parametrize("command", REFUSED.values(), ids=REFUSED)
def test_a_refused_command_leaves_no_trace_and_claims_none(study, tmp_path, caplog, command):
    before = state(study)
    for given in (study, tmp_path / "fresh"):
        with pytest.raises(InputError):
            command(log=LATER, study=given)
    assert state(study) == before
    assert not (tmp_path / "fresh").exists()
    assert "Replaced" not in caplog.text


def at_step(number, action):
    """Progress that lets a second command act at the given report."""
    steps = iter(range(10**6))
    return lambda share, step: action() if next(steps) == number else None


@pytest.mark.parametrize("number", [0, 1, 4])
@pytest.mark.parametrize("change", ["vectors", "log"])
def test_a_command_judges_what_it_was_given_or_stops(study, number, change):
    second = Study(study.folder, durable=False)
    changes = (
        {"candidates": [Candidate("new", (OTHER,))]} if change == "vectors" else {"log": read_log(LATER)}
    )
    progress = at_step(number, lambda: second.update(**changes))
    try:
        found = compare({"live": GOOD, "new": POOR}, log=SHOP.log, study=study, progress=progress)
        judged = (
            found.snapshot.plan.candidates["new"].runs[0].digest,
            found.snapshot.plan.tasks["recommend"].split.log.digest,
        )
    except InputError as error:
        judged = str(error)
    assert second.candidates["new"].runs[0].digest == OTHER.digest or second.log.digest != SHOP.log.digest
    assert judged == (POOR.digest, SHOP.log.digest) or judged.startswith("Another command changed")


def test_two_commands_that_add_different_candidates_both_count(study):
    with working_in(study) as first, working_in(study) as second:
        first.update(candidates=[Candidate("a", (OTHER,))])
        second.update(candidates=[Candidate("b", (SHOP.vectors(seed=4),))])
    assert set(study.candidates) == {"live", "new", "a", "b"}
    assert list(first.candidates) == ["live", "new", "a"]
    assert study.check() == []


def test_a_command_does_not_undo_a_setting_that_changed_meanwhile(study):
    def both():
        with working_in(study) as draft:
            draft.update(candidates=[Candidate("a", (OTHER,))], protocol=draft.protocol)
            study.update(protocol=Protocol(max_users=7))

    with pytest.raises(InputError, match="Another command"):
        both()
    assert (study.protocol.max_users, list(study.candidates)) == (7, ["live", "new"])


@pytest.mark.parametrize("options", [{"events": "purchase"}, {"columns": {"user": "x"}}, {"drop_zero": True}])
def test_an_option_that_cannot_change_stored_data_is_refused(study, options):
    with pytest.raises(InputError, match="acts on a file as it is read"):
        compare(study=study, options=ReadOptions(**options))


def test_arguments_with_nothing_to_act_on_get_a_warning(study, caplog):
    with caplog.at_level(logging.WARNING, "evalcore"):
        compare(study=study, seeds=3, clip=90, margin=0.2, options=ReadOptions(labels="first", header=False))
    idle = {message.split()[0] for message in caplog.messages if "has no effect" in message}
    assert idle == {"--seeds", "--clip", "--margin", "--labels", "--header"}


def from_the_study(caplog):
    return [message for message in caplog.messages if message.startswith("From the study")]


def test_the_kinds_of_event_are_kept_with_the_log_and_stated(study, caplog):
    purchases = ReadOptions(events="purchase")
    split(KINDS, study=study, options=purchases)
    assert from_the_study(caplog) == []
    split(study=study, options=purchases)
    assert "“purchase” count" in from_the_study(caplog)[0]
    split(KINDS, study=study)
    assert "now count, where only “purchase” did" in caplog.text
    split(LATER, study=study)
    assert event_kinds(study) == []


def test_settings_from_an_earlier_command_are_stated_and_given_ones_are_not(study, caplog):
    cutoff = str(int(np.quantile(SHOP.log.timestamps, 0.8)))
    given = {"cutoff": cutoff, "current": "live", "use": "neighbours", "exclude_seen": True}
    compare(study=study, **given)
    assert from_the_study(caplog) == []
    compare(log=LATER, study=study)
    stated = from_the_study(caplog)
    assert len(stated) == len(given)
    assert f"events from {cutoff} on are held out" in stated[0]


def test_a_removed_candidate_is_no_longer_in_production(study):
    study.set_note("current", "live")
    study.rename_candidate("live", "served")
    study.update(candidates=[Candidate("served", (OTHER,))])
    assert study.note("current") == "served"
    study.remove_candidate("served")
    study.update(candidates=[Candidate("served", (POOR,))])
    assert study.note("current") is None


def test_the_studys_candidates_may_be_named_beside_files(study, tmp_path):
    for name in ("a", "live"):
        (tmp_path / f"{name}.parquet").write_bytes(embeddings_parquet(OTHER))
    for given, more in (
        ([tmp_path / "a.parquet"], {"current": "live"}),
        (["live", tmp_path / "a.parquet"], {}),
    ):
        found = compare(given, study=study, **more)
        assert (set(found.snapshot.plan.candidates), found.conditions.current) == ({"a", "live"}, "live")
    with pytest.raises(InputError, match="would replace it"):
        compare(["live", tmp_path / "live.parquet"], study=study)


def test_a_draft_reads_its_own_files_before_the_study_lists_them(study):
    with working_in(study) as draft:
        draft.update(candidates=[Candidate("a", (OTHER,))])
        assert np.array_equal(draft.load_candidate("a").runs[0].vectors, OTHER.vectors)
        assert OTHER.digest not in study.files.names()
    assert OTHER.digest in study.files.names()


def test_giving_the_same_data_again_mends_its_file_though_no_entry_changes(study):
    study.files.path(GOOD.digest).write_bytes(b"garbled")
    assert study.check()
    with working_in(study) as draft:
        draft.update(candidates=[Candidate("live", (GOOD,))])
    assert study.check() == []
