import numpy as np
import pytest
from numpy.testing import assert_array_equal

from evalcore.domain import Embeddings
from evalcore.features.experiments.structure_findings import PRETRAININGS, main_finding, structure_summary
from evalcore.features.experiments.structure_heads import fit_served_head
from evalcore.models import MODELS
from evalcore.pretrain.table import HEADS
from evalcore.tasks.classify.task import CLASSIFY
from tests.planted import make_shop, rotation

SHOP = make_shop()
SPLIT = SHOP.label_split
LARGE = make_shop(n_items=6_000, n_users=10).label_split


@pytest.mark.parametrize("head", HEADS)
def test_only_the_inner_product_head_survives_a_rotation(head):
    run, truth = SHOP.vectors(dim=32), SPLIT.labels[SPLIT.test[0]]
    predict = fit_served_head(head, run, SPLIT, seed=0)
    assert_array_equal(predict(run), truth)
    accuracy = (predict(Embeddings(run.item_ids, run.vectors @ rotation(32))) == truth).mean()
    assert accuracy == 1 if head == "inner-product" else accuracy < 0.6


def test_on_its_own_run_the_inner_product_head_is_the_svm_even_with_dead_dimensions():
    noisy = SHOP.vectors(noise=2.0)
    run = Embeddings(
        noisy.item_ids, np.hstack([noisy.vectors, noisy.vectors[:, :2], np.ones((len(noisy), 1))])
    )
    expected = CLASSIFY.evaluate(MODELS.named("svm"), run, SPLIT).predicted[0]
    assert (expected != SPLIT.labels[SPLIT.test[0]]).any()
    assert_array_equal(fit_served_head("inner-product", run, SPLIT, seed=0)(run), expected)


def test_a_kept_inner_product_head_does_not_survive_unrelated_vectors():
    run = SHOP.vectors()
    shuffled = Embeddings(run.item_ids, np.random.default_rng(0).permutation(run.vectors))
    predicted = fit_served_head("inner-product", run, SPLIT, seed=0)(shuffled)
    assert (predicted == SPLIT.labels[SPLIT.test[0]]).mean() < 0.5


def summary_of(accuracy):
    """``accuracy(pretraining, head, use, run)`` plants each cell's share of right answers."""
    truth, rng = LARGE.labels[LARGE.test[0]], np.random.default_rng(0)
    hardness = rng.permutation(len(truth)) / len(truth)
    predicted = {
        pretraining: np.array(
            [
                [
                    [
                        np.where(hardness < accuracy(pretraining, head, use, run), truth, (truth + 1) % 6)
                        for run in range(10)
                    ]
                    for use in ("refitted", "kept", "aligned")
                ]
                for head in HEADS
            ]
        )
        for pretraining in PRETRAININGS
    }
    summary = structure_summary(predicted, LARGE, "micro_f1")
    return summary, [finding["paper"] for finding in summary["findings"]]


def test_equal_heads_get_cannot_tell_throughout():
    summary, outcomes = summary_of(lambda pretraining, head, use, run: 0.6 + 0.01 * run)
    assert outcomes == ["cannot tell"] * 6
    assert "we cannot tell whether" in main_finding(summary)


@pytest.mark.parametrize(
    ("steady", "outcome", "words"),
    [(True, "supports", "holds up better"), (False, "contradicts", "holds up worse")],
)
def test_the_answer_follows_the_planted_result_for_or_against_the_paper(steady, outcome, words):
    def accuracy(pretraining, head, use, run):
        favoured = (head == pretraining.replace("contrastive", "inner-product")) == steady
        return (
            0.6
            + 0.1 * favoured
            + (0.002 if favoured else 0.02) * (run - 4.5)
            - 0.3 * (use != "refitted" and not favoured)
        )

    summary, outcomes = summary_of(accuracy)
    assert outcomes == [outcome] * 6
    assert words in main_finding(summary)
    assert summary["findings"][1]["value"] == pytest.approx(0.3 if steady else -0.3, abs=0.005)


def test_a_head_that_is_better_everywhere_is_not_taken_for_a_match():
    _, outcomes = summary_of(
        lambda pretraining, head, use, run: 0.5 + 0.2 * (head == "mlp") + 0.1 * (pretraining == "mlp")
    )
    assert outcomes[4] == "cannot tell"
