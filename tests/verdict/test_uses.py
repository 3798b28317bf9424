import pytest

from tests.verdict.boards import results_of, rows_of

A_FIRST, B_FIRST = {"a": 0.5, "b": 0.3}, {"a": 0.3, "b": 0.5}
SPLIT = rows_of("kernel", A_FIRST), rows_of("cosine", B_FIRST), rows_of("kernel-transformer", B_FIRST)


def test_the_verdict_says_when_the_best_depends_on_the_use_until_one_is_chosen():
    assert "The best depends on the use: “b” leads for “Similar items”; “a” leads for “Small model”" in str(
        results_of(*SPLIT).verdict()
    )
    assert "depends" not in str(results_of(*SPLIT, use="small-model").verdict())
    assert "depends" not in str(results_of(SPLIT[0], rows_of("cosine", A_FIRST)).verdict())


@pytest.mark.parametrize(
    ("use", "method", "winner", "provisional"),
    [
        (None, "kernel", "a", True),
        ("neighbours", "cosine", "b", False),
        ("transformer", "kernel-transformer", "b", True),
    ],
)
def test_the_use_picks_the_score_behind_the_verdict_and_the_shortlist(use, method, winner, provisional):
    results = results_of(*SPLIT, use=use)
    verdict = results.verdict()
    assert (verdict.method, verdict.winner, verdict.provisional) == (method, winner, provisional)
    assert results.shortlist("recommend") == [winner]


def test_another_uses_model_does_not_confirm_the_chosen_use():
    tables = *SPLIT, rows_of("dense", A_FIRST)
    assert [each.method for each in results_of(*tables, use="transformer").verdicts] == [
        "kernel-transformer",
        "dense",
    ]
    assert results_of(*tables, rows_of("sasrec", {"b": 0.5}), use="transformer").verdict().method == "sasrec"


def test_the_chosen_model_decides_every_answer():
    results = results_of(SPLIT[0], rows_of("dense", A_FIRST), rows_of("gru", B_FIRST), model="gru")
    assert [(each.method, each.winner) for each in results.verdicts] == [("gru", "b"), ("dense", "a")]


def test_a_score_whose_error_is_unknown_rules_nobody_out():
    assert results_of(rows_of("kernel", A_FIRST, error=None)).shortlist("recommend") == ["a", "b"]


def test_equal_favourites_never_make_a_pick_worse_than_itself():
    kernel = rows_of("kernel", {"a": 0.5, "a (2)": 0.5, "c": 0.1})
    found = results_of(kernel, rows_of("dense", {"a": 0.3, "a (2)": 0.4, "c": 0.1})).agreement()
    assert (found.pick, found.best, found.regret) == ("a", "a (2)", pytest.approx(0.25))
