"""The one place that pins a verdict's words."""

import pytest

from evalcore.verdict.conclusion import Kind
from tests.verdict.test_conclusion import NO_VECTORS, PLANTED, one_table

WORDS = {
    Kind.USE: ("Use “a”.", "Check it in an online test."),
    Kind.LOOKS_BEST: ("“a” looks best so far.", "Confirm the pick by retraining."),
    Kind.BASELINE_WINS: (
        "“a” is the best candidate, but simple counting does better.",
        "Try simple counting first.",
    ),
    Kind.ONLY_CANDIDATE: ("“a” is the only candidate with a fair test.", "Check it in an online test."),
    Kind.LEADS: (
        "Take “a” for now: it leads, but could be 15% behind the best.",
        "Test on more shoppers: that would narrow the bound most.",
    ),
    Kind.TAKE: (
        "Take “b”, at 50% of the size of “a”. At worst it is 1.4% behind the best.",
        "Check it in an online test.",
    ),
    Kind.NO_BETTER_THAN_BASELINE: (
        "No candidate clearly beats plain popularity. Among them, take “a”.",
        "Look for better candidates.",
    ),
    Kind.ADDS_NOTHING: (
        "No candidate clearly adds anything to a model that learns its own vectors. Among them, take “a”.",
        "Look for better candidates.",
    ),
    Kind.SWITCH: ("Switch from “now” to “a”: +25.0% (+18.9% to +31.1%).", "Check it in an online test."),
    Kind.STAY: ("Stay with “now”: no challenger does better.", "Nothing to change."),
    Kind.ALL_LEAKED: (
        "No winner: every candidate likely saw the test's answers.",
        "Train “cheat” again on the training part alone.",
    ),
}


@pytest.mark.parametrize("kind", PLANTED)
def test_the_brief_the_verdict_and_the_decision_open_with_one_headline(kind):
    results = PLANTED[kind]()
    brief = results.brief()
    assert (brief.headline, brief.next_step) == WORDS[kind]
    for said in filter(None, (brief, results.verdict(), results.decision())):
        assert str(said).startswith(brief.headline)


def test_the_verdicts_sentence_gives_the_figures():
    assert str(PLANTED[Kind.BASELINE_WINS]().verdict()).endswith(
        "“a” has Recall@10 0.300 by retraining the small network, on one run and one seed, "
        "and beats plain popularity (0.100). "
        "No candidate beats simple counting (0.400), which needs no embeddings."
    )


def test_the_brief_counts_people():
    said = PLANTED[Kind.BASELINE_WINS]().brief().in_people
    assert said.endswith("for 30 of 100 shoppers (29–31). Simple counting manages 40; plain popularity 10.")


def test_a_leaked_candidate_is_said_to_be_set_aside():
    said = PLANTED[Kind.ONLY_CANDIDATE]().brief().set_aside
    assert said == "“cheat” likely saw the test's answers, so cannot win."


def test_with_ids_says_what_the_winner_adds():
    brief = one_table({"a": 0.4, "b": 0.2, NO_VECTORS: 0.2}, "sasrec-ids").brief()
    assert all("“a” adds +100.0% (" in str(said) for said in (brief, brief.verdict))


def test_the_next_step_has_its_flag():
    assert PLANTED[Kind.LOOKS_BEST]().brief().flag == "--confirm"
    assert one_table({"my a": 0.4}, unsure=["my a"]).brief().flag.startswith("--trained-on 'my a'=content")


def test_a_lift_whose_error_is_unknown_has_no_interval():
    decision = one_table({"a": 0.5, "now": 0.4}, "kernel", error=None, current="now").decision()
    assert "to “a”, on balance: +25.0% (error unknown)." in decision.sentence()
