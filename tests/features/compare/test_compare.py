from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evalcore import compare
from evalcore.domain import Embeddings, InputError, Origin, TrainingError
from evalcore.features.compare import snapshot
from evalcore.features.compare.plan import Plan
from evalcore.features.compare.workflow import Compare
from evalcore.jobs import Study
from evalcore.models import MODELS
from evalcore.scores import ITEM_SCORES, SCORES, next_item
from evalcore.store.memory import RESULTS
from evalcore.tasks.classify.task import CLASSIFY
from evalcore.tasks.recommend.task import RECOMMEND
from tests.planted import events_of, f1_of, make_shop, mean_metric

SHOP = make_shop()
GOOD, POOR = SHOP.vectors(0.3), SHOP.vectors(3.0)
BOTH = {"good": GOOD, "poor": POOR}
DATA = {"log": SHOP.events, "catalogue": SHOP.items}


@pytest.fixture(scope="module")
def compared():
    return compare({"good": [GOOD, SHOP.vectors(seed=1)], "poor": POOR}, **DATA, retrain="lr")


def stand_in(monkeypatch, fit):
    models = [
        replace(m, fit=fit, settings={}, reads=tuple({"recall_set"} & set(m.reads)))
        for m in MODELS.of("recommend")
    ]
    monkeypatch.setattr(MODELS, "methods", [*models, *MODELS.of("classify")])


def whose(vectors):
    return Embeddings(SHOP.log_split.item_ids, vectors.values).digest


@pytest.fixture
def towers(monkeypatch):
    """Stands in for the towers, which have their own tests, and records what they were asked."""
    calls = []

    def fit(events, vectors, seed):
        calls.append((whose(vectors), seed))
        return replace(next_item.fit(events, vectors, seed), curve=np.array([[2.0, 0.1], [1.0, 0.2]]))

    stand_in(monkeypatch, fit)
    return calls


def value(comparison, candidate, method, metric):
    frame = comparison.to_frame().set_index(["candidate", "method", "metric"])
    return frame.loc[(candidate, method, metric), "value"]


def test_the_planted_winner_is_found_in_both_tasks(compared):
    verdicts = [
        (each.task, each.method, each.metric, each.winner, each.provisional) for each in compared.verdicts
    ]
    assert verdicts == [
        ("recommend", "kernel", "ndcg", "good", True),
        ("classify", "lr", "macro_f1", "good", False),
    ]


def test_every_method_that_ran_shows_every_candidate_and_both_baselines(compared):
    found = compared.to_frame().groupby(["task", "method"])["candidate"].agg(set).to_dict()
    everyone = {"good", "poor", "baseline:random"}
    assert found == {
        **{
            ("recommend", method): everyone
            | {"baseline:popularity", "baseline:counts"}
            | ({"baseline:no-vectors"} if method == "kernel-ids" else set())
            for method in (score.name for score in ITEM_SCORES)
        },
        **{
            ("classify", method): everyone | {"baseline:majority"}
            for method in (*SCORES.names("classify"), "lr")
        },
    }


def test_a_row_is_the_mean_over_runs_of_the_plain_metric(compared):
    runs = [
        RECOMMEND.evaluate(SCORES.named("kernel-paper"), run, SHOP.log_split, alpha=1e-4)
        for run in (GOOD, SHOP.vectors(seed=1))
    ]
    assert value(compared, "good", "kernel-paper", "mrr") == pytest.approx(
        np.mean([mean_metric(r, "mrr") for r in runs])
    )
    outcome = CLASSIFY.evaluate(SCORES.named("kernel", "classify"), POOR, SHOP.label_split)
    assert value(compared, "poor", "kernel", "macro_f1") == pytest.approx(f1_of(outcome, SHOP.label_split))


def test_arrays_and_data_frames_score_as_the_same_vectors(compared):
    frame = pd.DataFrame(POOR.vectors, index=pd.Index(POOR.item_ids, name="item"))
    again = compare({"array": (list(POOR.item_ids), POOR.vectors), "frame": frame}, log=SHOP.events)
    assert value(again, "array", "kernel", "ndcg") == value(compared, "poor", "kernel", "ndcg")
    assert again.verdict().tied == ["array", "frame"]


@pytest.mark.parametrize("by", ["popularity", "category", "history"])
def test_slices_add_up_to_the_whole(compared, by):
    part = compared.slices(by).query("candidate == 'poor'")
    assert part["n"].sum() == 400
    assert np.average(part["value"], weights=part["n"]) == pytest.approx(
        value(compared, "poor", "kernel", "ndcg")
    )


def test_classes_add_up_to_macro_f1_and_confusions_to_the_errors(compared):
    classes = compared.slices("class").query("candidate == 'poor'")
    assert classes["value"].mean() == pytest.approx(value(compared, "poor", "lr", "macro_f1"))
    errors = compared.confusions().query("candidate == 'poor'")["cases"].sum() / SHOP.label_split.test.size
    assert 1 - errors == pytest.approx(value(compared, "poor", "lr", "micro_f1"))


def test_a_group_with_spoiled_vectors_shows_in_its_slice_alone():
    vectors = GOOD.vectors.copy()
    spoiled = Embeddings(GOOD.item_ids[SHOP.groups != 2], vectors[SHOP.groups != 2])
    table = (
        compare({"spoiled": spoiled}, **DATA)
        .slices("category")
        .query("candidate == 'spoiled'")
        .set_index("slice")
    )
    assert table.loc["group 2", "high"] < table.drop("group 2")["low"].min()


def test_figures_draw_the_scores_of_the_table(compared):
    assert list(compared.plot("classify").data[0].x) == compared.summary("classify")["lr"].tolist()
    points = compared.plot_agreement("classify").data[-1]
    assert (points.x[0], points.y[0]) == tuple(
        value(compared, "good", method, "macro_f1") for method in ("kernel", "lr")
    )
    assert len(compared.plot_slices("popularity", "classify").data) == 4


def test_the_unclipped_correction_recovers_the_metric_of_evenly_shown_items():
    """Popularity finds 10 of 40 items. Shown evenly, that is a recall of 0.25; the log's bias makes it 0.7."""
    shown = 1 / np.arange(1, 41)
    bought = np.random.default_rng(0).choice(40, (6_000, 4), p=shown / shown.sum())
    run = Embeddings(pd.Index(range(40)), np.random.default_rng(1).normal(size=(40, 4)))

    def popularity(**settings):
        rows = compare({"any": run}, log=events_of(bought.astype(str)), **settings).table(
            "recommend", "kernel", "recall@10"
        )
        return next(row.score for row in rows if row.candidate == "baseline:popularity")

    corrected = popularity(popularity_correction=True, clip=100)
    assert popularity().low > 0.65
    assert 0.22 < corrected.low < 0.25 < corrected.high < 0.28


def test_each_run_is_retrained_with_seeds_of_its_own(towers):
    found = compare({"good": [GOOD, SHOP.vectors(seed=1)]}, log=SHOP.events, retrain="dense", seeds=3)
    seeds = [seed for digest, seed in towers if digest in (GOOD.digest, SHOP.vectors(seed=1).digest)]
    assert len(set(seeds)) == len(seeds) == 6
    assert (found.verdict().rows[0].runs, found.verdict().rows[0].seeds) == (2, 3)
    assert len(found.curves().query("candidate == 'good'")) == 6 * 2
    assert len(found.plot_curves().data) == 4


def test_the_shortlist_spares_the_hopeless_and_settles_the_verdict(towers):
    verdict = compare(BOTH, log=SHOP.events, retrain="dense", shortlist=True).verdict()
    assert POOR.digest not in dict(towers)
    assert (verdict.method, verdict.winner, verdict.screened) == ("dense", "good", ("poor",))


def test_a_diverged_run_fails_with_its_cause_and_leaves_the_others_standing(monkeypatch):
    def fit(events, vectors, seed):
        if whose(vectors) == POOR.digest:
            raise TrainingError("The towers diverged.")
        return next_item.fit(events, vectors, seed)

    stand_in(monkeypatch, fit)
    found = compare(BOTH, log=SHOP.events, retrain="dense")
    assert found.failures == {"Small network, poor": "The towers diverged."}
    assert (found.verdict().method, found.verdict().winner) == ("dense", "good")


def test_a_study_repeats_nothing_and_opens_without_grading(study, towers, monkeypatch):
    first = compare(BOTH, **DATA, retrain="dense", seeds=2, study=study)
    RESULTS.clear()
    towers.clear()
    monkeypatch.setattr(snapshot, "method_rows", None)
    assert Compare().result(Study(study.folder, read_only=True)).rows == first.rows
    assert compare(study=study.folder).rows == first.rows
    assert compare(BOTH, study=study, retrain="dense", seeds=2).rows == first.rows
    assert not towers


def test_a_damaged_result_is_named_and_the_rest_still_opens(study):
    compare(BOTH, log=SHOP.events, study=study)
    study.rename_candidate("good", "fine")
    key = Plan(study).jobs_of(SCORES.named("kernel"))["poor"][0][0].key
    next(study.folder.rglob(f"*{key}*")).write_bytes(b"spoiled")
    RESULTS.clear()
    assert Compare().result(study).verdict().winner == "fine"
    assert list(Compare().result(study).failures) == ["Kernel score (recommend), poor"]
    assert len(compare(study=study).verdict().candidates) == 2


def test_popularity_is_held_to_the_recall_set_that_wide_deep_ranks(towers):
    tests = SHOP.events.groupby("user").tail(1)[["user", "item"]]
    found = compare({"good": GOOD}, log=SHOP.events, retrain="wide-deep", recall_set=tests)
    assert value(found, "baseline:popularity", "wide-deep", "mrr") == pytest.approx(1)
    assert value(found, "baseline:popularity", "kernel", "mrr") < 0.1


def test_a_run_that_read_labels_holds_everyone_to_its_split():
    taught = replace(GOOD, origin=Origin("supervised", label_key=SHOP.label_split.training_key))
    found = compare({"taught": taught, "poor": POOR}, catalogue=SHOP.items)
    assert {row.score.n for row in found.rows} == {SHOP.label_split.test.shape[1]}
    assert "another split" not in " ".join(found.caveats())


@pytest.mark.parametrize(
    ("origin", "inputs", "words"),
    [
        (None, {"max_users": 100}, "a sample of 100 of 400 users"),
        (None, {"popularity_correction": True}, "effective sample size"),
        (None, {"exclude_seen": True}, "a repeated purchase counts as a miss"),
        (
            None,
            {"log": SHOP.events.assign(timestamp=SHOP.events["timestamp"] // 500_000)},
            "basket completion",
        ),
        (None, {"log": None, "catalogue": SHOP.items}, "The titles give the label away"),
    ],
)
def test_a_caveat_appears_when_it_applies_and_not_otherwise(origin, inputs, words):
    own = replace(GOOD, origin=Origin("item2vec", log_key=SHOP.log_split.training_key))
    assert words not in " ".join(compare({"run": own}, log=SHOP.events).caveats())
    assert words in " ".join(
        compare({"run": replace(GOOD, origin=origin)}, **{"log": SHOP.events, **inputs}).caveats()
    )


def test_labels_too_rare_to_split_leave_the_recommend_task_standing():
    found = compare(BOTH, log=SHOP.events, catalogue=SHOP.items.assign(label=SHOP.items["item"]))
    assert found.tasks == ["recommend"]
    assert "classifying needs two" in next(iter(found.failures.values()))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"log": None}, "no task"),
        ({"log": None, "catalogue": SHOP.items, "cutoff": "2020-09-20"}, "belong to a log"),
        ({"retrain": "forest"}, "no model 'forest'"),
        ({"retrain": "lr"}, "lr needs a catalogue with a label column"),
        ({"metric": "auc"}, "no metric 'auc'"),
        ({"metric": "ndcg,mrr"}, "one for each task"),
        ({"seeds": 0}, "seeds is 0"),
        ({"alpha": 0}, "alpha is 0"),
        ({"cutoff": "2001-01-01"}, "two events before the cutoff"),
        ({"recall_set": pd.DataFrame({"user": ["nobody"], "item": ["i0000"]})}, "recall set"),
        ({"log": SHOP.events.assign(item="x" + SHOP.events["item"])}, "good: none of its 180 ids"),
        ({"log": None, "catalogue": SHOP.items.assign(label="same")}, "classifying needs two"),
    ],
)
def test_bad_input_is_named_and_leaves_the_study_unchanged(study, settings, words):
    before = study.digest
    with pytest.raises(InputError, match=words):
        compare(BOTH, **{"log": SHOP.events, **settings}, study=study)
    assert study.digest == before


def test_a_name_with_markup_stays_text_in_notebooks_and_charts():
    found = compare({"<img src=x>": GOOD}, log=SHOP.events)
    assert "<img" not in found._repr_html_() + str(found.plot().to_dict())
    assert "&lt;img src=x&gt;" in found._repr_html_()


def test_progress_only_rises():
    shares = []
    compare(BOTH, catalogue=SHOP.items, retrain="lr", progress=lambda share, step: shares.append(share))
    assert np.diff(shares).min() > -1e-9
    assert shares[0] == 0 < 0.7 < shares[-1] <= 1
