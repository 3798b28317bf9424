"""Holding out whole visits, as a user meets it: files, flags, studies, leaks and own rankings."""

import numpy as np
import pandas as pd
import pytest

import evalcore
from evalcore.domain import InputError, Protocol, split_log
from evalcore.domain.log_split import TEST
from evalcore.domain.own_test import with_test, without_test
from evalcore.features.compare.own import cases as own_cases
from evalcore.features.compare.own.inputs import store_external_results
from evalcore.features.health.declarations import declare
from evalcore.features.health.leaks import leak_states
from evalcore.readers import ReadOptions, read_log
from evalcore.store.refs import to_json
from evalcore.study.inputs import store_inputs
from evalcore.tasks.recommend.rankings import grade_rankings

N_USERS, ITEMS = 30, [f"i{n}" for n in range(120)]
CUTOFF, VISITS = "2020-01-04", Protocol(target="visit")


@pytest.fixture
def baskets():
    """Each user fills a basket of four items on each of five days, an item a minute."""
    rng = np.random.default_rng(0)
    rows = [
        (f"u{user}", item, pd.Timestamp(2020, 1, 1 + n // 4, 9, n % 4), f"b{user}-{n // 4}")
        for user in range(N_USERS)
        for n, item in enumerate(rng.choice(ITEMS, 20, replace=False))
    ]
    return pd.DataFrame(rows, columns=["user", "item", "time", "order_id"])


def vectors(seed):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(len(ITEMS), 4)), ITEMS)


def n_tested(log):
    return int((split_log(log, None, VISITS).parts == TEST).sum())


def test_visit_ids_gather_events_of_different_times_and_leave_the_digest_alone(baskets):
    named, bare = read_log(baskets.sample(frac=1, random_state=0)), read_log(baskets.drop(columns="order_id"))
    assert named.digest == bare.digest
    assert (n_tested(named), n_tested(bare)) == (4 * N_USERS, N_USERS)
    assert read_log(baskets, ReadOptions(columns={"log.visit": "none"})).visits is None


@pytest.mark.parametrize(
    "values", [lambda n: np.arange(n), lambda n: np.arange(n) % 20, lambda n: np.arange(n) % 2]
)
def test_a_line_number_a_place_or_a_flag_is_no_visit_id(baskets, values):
    assert read_log(baskets.assign(order_id=values(len(baskets)))).visits is None


def test_an_event_with_no_visit_id_goes_by_its_time(baskets):
    baskets["time"] = baskets["time"].dt.floor("D")
    baskets.loc[(baskets.index % 4 == 0) | (baskets["user"] == "u0"), "order_id"] = None
    assert n_tested(read_log(baskets)) == 4 * N_USERS


def test_a_test_file_that_cuts_through_a_basket_holds_out_all_of_it(baskets):
    is_last = baskets.index % 20 == 19
    log = read_log(baskets[~is_last])
    joined, _ = with_test(log, read_log(baskets[is_last], ReadOptions(columns={"visit": "order_id"})))
    assert n_tested(joined) == 4 * N_USERS
    assert np.array_equal(without_test(joined).visits, log.visits)


def test_visit_ids_are_in_the_keys_of_a_split_by_visits_and_in_no_other(study, baskets):
    halves = baskets.assign(order_id=baskets.index // 2)
    keys, sizes = [], []
    for log in (baskets.drop(columns="order_id"), baskets, halves):
        store_inputs(study, log=log)
        keys.append([str(to_json(ref)) for ref in (study.log, study.log_split(), study.log_split(VISITS))])
        sizes.append(len(study.load(study.log_split(VISITS)).test.targets))
    assert [len(set(each)) for each in zip(*keys, strict=True)] == [1, 1, 3]
    assert sizes == [N_USERS, 4 * N_USERS, 2 * N_USERS]


def test_split_writes_whole_visits_and_the_study_remembers_and_says_so(cli, baskets, tmp_path, caplog):
    baskets.to_csv(log := tmp_path / "log.csv", index=False)
    common = ("split", "--study", tmp_path / "study", "--json", "--out")
    for chosen in ((), ("--target", "event")):
        cli(*common, tmp_path / "a", "--log", log, *chosen)
        assert caplog.text.count("--target visit") == 1, "Whoever has chosen gets no note."
    assert cli(*common, tmp_path / "a", "--target", "visit").status == 2, "Another split's files stay."
    cli(*common, tmp_path / "b", "--target", "visit")
    again = cli(*common, tmp_path / "b")
    assert "From the study: whole visits are held out" in caplog.text
    assert [part["events"] for part in again.json["parts"]] == [12 * N_USERS, 4 * N_USERS, 4 * N_USERS]
    test = pd.read_parquet(tmp_path / "b" / "test.parquet")
    assert set(test["time"].dt.day) == {5}
    assert list(test.groupby("visit").size()) == [4] * N_USERS


@pytest.mark.parametrize(
    "verb",
    [
        lambda **given: evalcore.compare({"a": vectors(0)}, **given),
        lambda **given: evalcore.train("svd", **given),
        lambda **given: evalcore.split(**given),
        lambda **given: evalcore.inspect(vectors(0), **given),
        lambda **given: evalcore.stability([vectors(0), vectors(1)], **given),
        lambda **given: evalcore.ship(vectors(0), vectors(1), **given),
        lambda **given: evalcore.experiments(**given),
    ],
)
def test_every_verb_refuses_visits_of_a_log_with_neither_times_nor_ids(verb, baskets):
    with pytest.raises(InputError, match="--target event"):
        verb(log=baskets[["user", "item"]], target="visit")


@pytest.mark.slow
def test_train_tells_the_split_from_the_supervised_setting_of_the_same_name(study, baskets):
    labels = pd.DataFrame({"item": ITEMS, "label": [f"c{n % 4}" for n in range(len(ITEMS))]})
    given = {"log": baskets, "catalogue": labels, "source": "log", "epochs": 1, "dim": 4}
    (run,) = evalcore.train("supervised", target="visit,label", study=study, **given).runs
    assert (study.protocol.target, run.origin.settings["target"]) == ("visit", "label")


@pytest.mark.parametrize(
    ("trained", "cutoff", "states"),
    [
        ("event", "", ["clear", "leaked"]),
        ("visit", "", ["clear", "clear"]),
        ("event", CUTOFF, ["clear", "clear"]),
    ],
)
def test_a_written_run_is_fair_under_the_targets_whose_test_it_has_not_seen(
    study, baskets, tmp_path, trained, cutoff, states
):
    evalcore.train("svd", log=baskets, dim=4, target=trained, cutoff=cutoff, out=tmp_path / "run")
    for target, state in zip(("event", "visit"), states, strict=True):
        protocol = Protocol(cutoff=cutoff or None, target=target)
        store_inputs(study, log=baskets, candidates=[tmp_path / "run"], protocol=protocol)
        leak = leak_states(study, ["run"])["run"]
        assert leak.state == state
        assert ("--target visit" in leak.remedy) == (state == "leaked")


def test_a_run_of_the_visit_split_has_seen_the_last_event_of_a_user_with_one_visit(study, baskets):
    log = baskets[(baskets["user"] != "u0") | (baskets["time"].dt.day == 1)]
    evalcore.train("svd", log=log, dim=4, target="visit", name="a", study=study)
    study.update(protocol=Protocol())
    assert "last-visit split, which holds 1 of" in leak_states(study, ["a"])["a"].cause


def test_a_declaration_of_the_event_split_stands_under_visits_until_it_is_withdrawn(study, baskets):
    store_inputs(study, log=baskets, candidates={"a": vectors(0)})
    declare(study, {"a": "train"})
    study.update(protocol=VISITS)
    for text, state in (("train", "leaked"), ("", "unknown"), ("train", "clear")):
        declare(study, {"a": text})
        assert leak_states(study, ["a"])["a"].state == state


def test_each_tested_visit_has_the_history_before_it_and_none_of_its_answers(study, baskets):
    store_inputs(study, log=baskets, protocol=Protocol(cutoff=CUTOFF, target="visit"))
    cases = own_cases.test_cases(study)
    assert cases["visit"].nunique() == 2 * N_USERS
    for number in (4, 5):
        before = baskets[(baskets["user"] == "u7") & (baskets["time"].dt.day < number)]
        assert list(cases.loc[cases["visit"] == f"visit-{number}/u7", "item"]) == list(before["item"])


def lists_of(baskets, days, places):
    """For each visit of these days, twelve items, of which those at ``places`` are answers."""
    rows = []
    for (user, day), visit in baskets.groupby(["user", baskets["time"].dt.day]):
        if day in days:
            wrong, right = (item for item in ITEMS if item not in set(visit["item"])), iter(visit["item"])
            rows += [
                (user, f"visit-{day}/{user}", next(right if n in places else wrong), n) for n in range(1, 13)
            ]
    return pd.DataFrame(rows, columns=["user", "visit", "item", "rank"])


def test_lists_for_visits_are_graded_on_every_answer_and_other_lists_are_refused(study, baskets):
    protocol = Protocol(cutoff=CUTOFF, target="visit")
    store_inputs(study, log=baskets, candidates={"a": vectors(0)}, protocol=protocol)
    lists = lists_of(baskets, (4, 5), (2, 5))
    with pytest.raises(InputError, match="a list for each visit"):
        store_external_results(study, None, {"a": lists.drop(columns="visit")})
    store_external_results(study, None, {"a": lists})
    outcome = study.compute(grade_rankings.job(study.own_results["a"].rankings, study.log_split(), 12))
    ranks = np.sort(np.where(outcome.tied > 0, outcome.above + 1, 99).reshape(-1, 4))
    assert ranks.tolist() == [[2, 5, 99, 99]] * 2 * N_USERS
    study.update(protocol=Protocol(cutoff=CUTOFF))
    with pytest.raises(InputError, match="made for whole visits"):
        store_external_results(study, None, {"a": lists_of(baskets, (4, 5), (1,))})


def test_the_gate_opens_on_better_lists_but_not_on_the_answers_or_under_the_other_target(study, baskets):
    def decision(places, target):
        ranked = {"old": (6,), "new": places}
        rankings = {
            name: lists_of(baskets, (5,), each).drop(columns="visit") for name, each in ranked.items()
        }
        candidates, said = {"old": vectors(0), "new": vectors(1)}, dict.fromkeys(ranked, "content")
        given = {"rankings": rankings, "trained_on": said, "current": "old", "metric": "recall@10"}
        return evalcore.compare(candidates, log=baskets, target=target, study=study, **given).decision()

    assert decision((1, 2, 3), "visit").passes
    assert "another split" in decision((1, 2, 3), "event").gate_sentence()
    cheat = decision((1, 2, 3, 4), "visit")
    assert not cheat.passes
    assert "nearly every answer" in cheat.gate_sentence()


def test_the_app_asks_what_to_hold_out_of_a_log_of_baskets_and_the_form_changes_it(
    study, baskets, tmp_path, open_page
):
    def button(label):
        return next(each for each in page.button if each.label == label)

    baskets.to_csv(tmp_path / "log.csv", index=False)
    page = open_page("data", study, tab="Protocol")
    page.text_input[0].set_value(str(tmp_path / "log.csv"))
    button("Read").click().run()
    assert button("Add to study").disabled
    page.radio[0].set_value("Whole visits").run()
    button("Add to study").click().run()
    assert study.protocol.target == "visit"
    page = open_page("data", study, tab="Protocol")
    next(each for each in page.radio if each.label == "Hold out").set_value("Single events")
    button("Apply").click().run()
    assert study.protocol.target == "event"
