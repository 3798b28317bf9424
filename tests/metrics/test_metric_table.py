"""One contract for every metric, and cutoffs worked by hand."""

import numpy as np
import pytest

import evalcore
from evalcore.domain import InputError
from evalcore.metrics.cases import f1_metric, ranking_metric
from evalcore.tasks.method import Method
from evalcore.tasks.table import TASKS, metric_named, metrics_of, tasks_with_metric
from tests.planted import make_shop


def gains(metric, *cases):
    return ranking_metric(metric, *np.transpose(cases))


@pytest.mark.parametrize("task", TASKS)
def test_a_metric_is_found_by_its_task_and_name(task):
    for metric in TASKS[task].metrics.usual:
        assert metric_named(metric.name, task) is metric
        assert metric.title.lower() in metric.meaning.lower()


def test_another_tasks_metric_is_refused():
    with pytest.raises(InputError, match=r"no metric 'ndcg' for this task. Choose among micro_f1, macro_f1"):
        metric_named("ndcg", "classify")


@pytest.mark.parametrize("name", ["auc", "recall@0", "recall@-1", "recall@2.5", "recall@", "micro_f1@5"])
def test_an_unknown_metric_is_refused(name):
    with pytest.raises(InputError, match=r"There is no metric.*recall@K"):
        tasks_with_metric(name)


@pytest.mark.parametrize("metric", [*metrics_of("recommend"), "recall@1", "ndcg@7"])
def test_a_gain_falls_from_one_and_is_shared_by_ties_and_nothing_for_the_unranked(metric):
    by_rank = gains(metric, *((above, 1) for above in range(30)))
    assert by_rank[0] == 1 > by_rank[-1] >= 0
    assert (np.diff(by_rank) < 1e-12).all()
    assert gains(metric, (5, 20), (0, 0)) == pytest.approx([by_rank[5:25].mean(), 0])


@pytest.mark.parametrize("metric", metrics_of("classify"))
def test_a_class_metric_runs_from_all_wrong_to_all_right(metric):
    truth = np.array([0, 0, 1, 2])
    wrong, some, right = (f1_metric(metric, truth, each) for each in ((truth + 1) % 3, truth % 2, truth))
    assert 0 == wrong < some < right == 1


def test_cutoffs_by_hand():
    cases = (0, 1), (2, 1), (3, 1), (1, 4)  # Ranks 1, 3 and 4, and a tie over 2 to 5.
    assert gains("recall@3", *cases) == pytest.approx([1, 1, 0, 2 / 4])
    assert gains("ndcg@3", *cases) == pytest.approx([1, 1 / 2, 0, (1 / np.log2(3) + 1 / 2) / 4])
    assert gains("ndcg@999", *cases) == pytest.approx(gains("ndcg", *cases))


def test_a_new_cutoff_comes_from_a_studys_stored_ranks(study, monkeypatch):
    shop = make_shop()
    asked = {"candidates": {"a": shop.vectors()}, "log": shop.events, "retrain": "dense", "study": study}
    first = evalcore.compare(**asked)
    monkeypatch.setattr(Method, "fitter", lambda *_, **__: pytest.fail("Fitted again."))

    def dense(result, metric):
        return (
            result.to_frame()
            .query("candidate == 'a' and method == 'dense' and metric == @metric")["value"]
            .item()
        )

    again = {k: evalcore.compare(**asked, metric=f"recall@{k}") for k in (3, 180)}
    assert 0 < dense(again[3], "recall@3") < dense(first, "recall@10") < 1
    assert dense(again[180], "recall@180") == pytest.approx(1)
    assert not again[3].verdict().provisional
