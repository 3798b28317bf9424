import pandas as pd
import pytest

from evalcore import compare, split, train
from evalcore.domain import Candidate, InputError, Protocol, TrainingError
from evalcore.features.train.workflow import Train
from evalcore.pretrain import train_run
from tests.planted import make_shop

SHOP = make_shop()


def test_runs_are_the_pre_trainers_own_with_seeds_that_count_on():
    training = train(log=SHOP.events, runs=2, seed=5, epochs=3)
    expected = [train_run("item2vec", SHOP.log_split, None, None, {"epochs": 3}, seed) for seed in (5, 6)]
    assert [run.digest for run in training.runs] == [run.digest for run in expected]
    assert training.to_frame()[["candidate", "seed"]].to_numpy().tolist() == [
        ["item2vec epochs=3", seed] for seed in (5, 6)
    ]
    assert len(training.plot().data[0].median) == 2


def test_trained_candidates_go_straight_into_a_comparison_without_a_leak_warning():
    candidates = [*train(log=SHOP.events).candidates, *train("random", log=SHOP.events).candidates]
    comparison = compare(candidates, log=SHOP.events, catalogue=SHOP.items)
    assert comparison.verdict("recommend").winner == "item2vec"
    assert not any(
        "another split" in note or "cannot know" in note for note in comparison.caveats("recommend")
    )


def test_a_sweep_makes_a_candidate_of_each_combination(study):
    train(log=SHOP.events, study=study, window=[2, 5, 2], negatives=(1, 3), runs=2, name="mine")
    settings = {name: ref.runs[0].origin.settings for name, ref in study.candidates.items()}
    assert {name: (each["window"], each["negatives"]) for name, each in settings.items()} == {
        f"mine window={window} negatives={negatives}": (window, negatives)
        for window in (2, 5)
        for negatives in (1, 3)
    }
    assert {len(ref.runs) for ref in study.candidates.values()} == {2}


def test_more_runs_join_their_candidate_under_its_new_name_and_repeat_nothing(study):
    train(log=SHOP.events, study=study, runs=2)
    study.rename_candidate("item2vec", "renamed")
    study.update(protocol=Protocol(exclude_seen=True, max_users=7))
    jobs = Train("item2vec", runs=3).jobs(study)
    assert [status.state for status in study.status(jobs)] == ["done", "done", "new"]
    study.run(jobs)
    assert {name: len(ref.runs) for name, ref in study.candidates.items()} == {"renamed": 3}


def test_runs_never_join_an_upload_or_a_candidate_of_another_split(study):
    study.update(candidates=[Candidate("item2vec", (SHOP.vectors(dim=32),))])
    train(log=SHOP.events, study=study)
    train(study=study, cutoff="2020-09-20")
    assert {name: len(ref.runs) for name, ref in study.candidates.items()} == {
        "item2vec": 1,
        "item2vec (2)": 1,
        "item2vec (3)": 1,
    }


def test_a_diverged_run_fails_with_its_cause_and_leaves_the_others_standing(study):
    training = train(log=SHOP.events, study=study, rate=[1e6, 0.025])
    assert (
        list(study.candidates)
        == [candidate.name for candidate in training.candidates]
        == ["item2vec rate=0.025"]
    )
    assert ["diverged" in cause for cause in training.failures.values()] == [True]
    with pytest.raises(TrainingError, match="Lower the rate"):
        train(study=study, rate=1e6)


@pytest.mark.parametrize(
    ("method", "arguments", "words"),
    [
        ("word2vec", {}, "title column"),
        ("glove", {}, "no method 'glove'"),
        ("item2vec", {"head": "mlp"}, "no setting 'head'"),
        ("item2vec", {"dim": 0}, "dim is 0"),
        ("item2vec", {"window": []}, "no value"),
        ("item2vec", {"window": range(1, 10), "negatives": range(1, 10)}, "81 combinations"),
        ("item2vec", {"runs": 0}, "runs is 0"),
        ("item2vec", {"seed": -1}, "seed is -1"),
        ("item2vec", {"name": "baseline:mine"}, "cannot name"),
        ("item2vec", {"cutoff": "1999-01-01"}, "before the cutoff"),
        ("encoder", {"runs": 3}, "Ask for one run"),
    ],
)
def test_bad_input_is_refused_and_leaves_the_study_unchanged(study, method, arguments, words):
    before = study.digest
    with pytest.raises(InputError, match=words):
        train(method, log=SHOP.events, study=study, **arguments)
    assert study.digest == before


def test_split_gives_the_last_event_to_test_and_the_one_before_to_validation():
    events = pd.DataFrame({"user": list("aaaabb"), "item": list("zyxwuv"), "timestamp": [4, 3, 2, 1, 1, 2]})
    parts = split(events)
    assert [part["item"].tolist() for part in (parts.train, parts.validation, parts.test)] == [
        list("wxuv"),
        ["y"],
        ["z"],
    ]
    assert list(parts.plot().data[0].x) == parts.to_frame()["events"].tolist() == [4, 1, 1]
