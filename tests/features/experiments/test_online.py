import math

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from scipy.stats.contingency import relative_risk

from evalcore.domain import InputError
from evalcore.features.experiments.online.arms import TEMPLATE, Arm, read_arms
from evalcore.features.experiments.online.lifts import clear_pairs, lift, offline_sentence, online_sentence
from evalcore.metrics.intervals import Estimate
from evalcore.readers import Source


def arms_in(text):
    return read_arms(Source("test.csv", text.encode()))


def converting(*conversions, visitors=10_000):
    return [Arm(name, name, visitors, count) for name, count in zip("ABCD", conversions, strict=False)]


def test_conversion_lift_and_its_interval_are_scipys():
    gain = lift(Arm("B", "B", 8_000, 300), Arm("A", "A", 10_000, 310), "conversions")
    oracle = relative_risk(300, 8_000, 310, 10_000)
    expected = np.array([oracle.relative_risk, *oracle.confidence_interval()]) - 1
    assert [gain.value, gain.low, gain.high] == pytest.approx(expected)


@pytest.mark.parametrize("count", [0, 1, 9])
def test_few_conversions_get_scipys_exact_interval(count):
    gain = lift(Arm("B", "B", 5_000, count), Arm("A", "A", 10_000, 40), "conversions")
    shares = np.array(binomtest(count, count + 40).proportion_ci())
    assert [gain.low, gain.high] == pytest.approx(2 * shares / (1 - shares) - 1)


def test_one_visitor_who_converts_beats_nobody():
    assert not clear_pairs([Arm("A", "A", 10_000, 500), Arm("B", "B", 1, 1)], "conversions")


@pytest.mark.parametrize(("buyers", "clear"), [(1, False), (5, False), (7, True), (500, True)])
def test_no_gmv_loses_to_many_buyers_and_not_to_a_few(buyers, clear):
    spent = 80.0 * (np.arange(10_000) < buyers)
    arms = [
        Arm("A", "A", 10_000, gmv=0, gmv_sd=0),
        Arm("B", "B", 10_000, gmv=spent.sum(), gmv_sd=spent.std()),
    ]
    assert clear_pairs(arms, "gmv") == ([(arms[1], arms[0])] if clear else [])


def test_a_total_without_its_spread_gets_a_lift_and_no_interval():
    arms = [Arm("A", "A", 1_000, gmv=2_000), Arm("B", "B", 500, gmv=1_100)]
    gain = lift(arms[1], arms[0], "gmv")
    assert gain.value == pytest.approx(0.1)
    assert math.isnan(gain.low)
    assert "without a column gmv_sd we cannot tell" in online_sentence(arms, arms[0], "gmv")


def test_gmv_intervals_cover_the_true_lift_of_skewed_spending():
    rng, covered = np.random.default_rng(0), []
    for _ in range(400):
        spent = [(rng.random(4_000) < share) * rng.lognormal(3, 0.7, 4_000) for share in (0.05, 0.06)]
        control, arm = (Arm("x", "x", 4_000, gmv=each.sum(), gmv_sd=each.std(ddof=1)) for each in spent)
        gain = lift(arm, control, "gmv")
        covered.append(gain.low < 0.2 < gain.high)
    assert 0.92 < np.mean(covered) < 0.98


def test_equal_arms_are_seldom_told_apart_however_many_there_are():
    rng = np.random.default_rng(0)
    told = [bool(clear_pairs(converting(*rng.binomial(10_000, 0.03, 4)), "conversions")) for _ in range(500)]
    assert np.mean(told) < 0.065


@pytest.mark.parametrize(
    ("conversions", "words"),
    [
        ((300, 310, 420), "“C” beats the control “A” in conversion rate, by +40.0%"),
        (
            (300, 310, 305),
            "We cannot tell that any arm beats the control “A” in conversion rate; the best is “B”",
        ),
        ((300, 352, 305), "allowing for 3 comparisons"),
        ((500, 310, 305), "No arm reaches the control “A”"),
        ((0, 500), "“B” beats the control “A” in conversion rate, with 500 against none"),
        ((500, 0), "No arm reaches the control “A” in conversion rate; the nearest is “B”, at -100.0%"),
        # Five heads in a row have a two-sided chance of 1 in 16, and six of 1 in 32.
        ((0, 5), "with 5 against none, but we cannot tell"),
        ((0, 6), "“B” beats"),
        ((0, 0), "nothing to compare"),
    ],
)
def test_the_sentence_claims_no_more_than_the_counts_show(conversions, words):
    arms = converting(*conversions)
    assert words in online_sentence(arms, arms[0], "conversions")


def test_offline_rankings_are_judged_on_clear_pairs_alone():
    def scores(*values):
        return {name: Estimate(value, value, value, 1) for name, value in zip("ABC", values, strict=True)}

    offline = {"kernel": scores(0.2, 0.1, 0.3), "wide-deep": scores(0.1, 0.3, 0.2)}
    sentence = offline_sentence(converting(300, 310, 420), "conversions", offline)
    assert "kernel orders 2 of 2 pairs the same way and wide-deep orders 1 of 2" in sentence
    assert "cannot judge" in offline_sentence(converting(300, 310, 305), "conversions", offline)


@pytest.mark.parametrize(
    "text",
    [
        "arm,visitors,conversions,gmv\nA,12000,300,1500.5\nB,12500,350,1700\n",
        'Variant,Unique Visitors,Buyers,Revenue (USD)\nA,"12,000",300,"$1,500.50"\nB,"12,500",350,"$1,700.00"\n',
        "Arm;Visitors;Conversions;GMV\nA;12.000;300;1.500,50 €\nB;12.500;350;1.700,00 €\n",
        TEMPLATE.splitlines()[0] + "\nA,,12000,300,,1500.5,,\nB,,12500,350,,1700,,\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text):
    assert arms_in(text) == [Arm("A", "A", 12_000, 300, gmv=1500.5), Arm("B", "B", 12_500, 350, gmv=1700)]


@pytest.mark.parametrize(
    "rows",
    [
        "Old;2.000;100;980;4,125\nNew;2.000;115;1.130;5,250",
        "Old;2000;100;980;4,125\nNew;2000;115;1.130 €;5,25",
        "Old;2,000;100;980;4.125\nNew;2,000;115;1,130;5.250",
        "Old;2 000;100;980,00;4,125\nNew;2 000;115;1 130,00;5,250",
        "Old;2.000;100;980;4,125\nNew;2.000;115;1.130;5,250\nTotal;4.000;215;2.110;",
        "Grand Total:;3.990;5%;2.110;\nOld;2.000;100;980;4,125\nNew;2.000;115;1.130;5,250",
    ],
)
def test_one_decimal_mark_serves_the_whole_table_and_a_total_is_no_arm(rows):
    assert arms_in(f"arm;visitors;conversions;gmv;gmv_sd\n{rows}\n") == [
        Arm("Old", "Old", 2_000, 100, gmv=980, gmv_sd=4.125),
        Arm("New", "New", 2_000, 115, gmv=1_130, gmv_sd=5.25),
    ]


def test_typed_numbers_are_never_in_doubt():
    frame = pd.DataFrame({"arm": ["A", "B"], "visitors": ["2.000", "2.000"], "gmv": [980, 1.125]})
    assert [(arm.visitors, arm.gmv) for arm in read_arms(frame)] == [(2_000, 980), (2_000, 1.125)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (TEMPLATE, "filled in"),
        ("arm;visitors;gmv\nA;2000;980\nB;2000;1.130\n", r"thousands or decimals \(first: row 2"),
        ("arm,visitors,gmv\nA,2000,980\nB,2000,1.130\n", "thousands or decimals"),
        ("arm;visitors;gmv;gmv_sd\nA;2000;980;4,125\nB;2000;990;4,250\n", "thousands or decimals"),
        ("arm,visitors,orders\nA,10,1\nB,12,2\nBoth,22,3\n", "'Both', is the sum of the others"),
        ("arm,visitors,gmv,gmv_sd\nA,10,5,0\nB,10,6,0\n", "gmv_sd of 0"),
        ("arm,visitors,orders\nA,10,1\n", "2 to 50 arms"),
        ("arm,visitors,orders\nA,10,1\nA,10,2\n", r"repeat one \(first: row 2, 'A'\)"),
        ("arm,visitors,orders\nA,10,1\nB,0,0\n", "no visitors"),
        ("arm,visitors,orders\nA,10,1\nB,10,\n", r"no orders of 0 or more \(first: row 2"),
        ("arm,visitors,gmv\nA,10,-5\nB,10,inf\n", "2 of 2 rows have no gmv"),
        ("arm,visitors,conversions\nA,1000,0.031\nB,1000,0.034\n", "counts, not rates"),
        ("arm,visitors,conversions\nA,1000,3.1%\nB,1000,3.4%\n", "counts, not rates"),
        ("arm,visitors,conversions\nA,10,11\nB,10,2\n", "more conversions than visitors"),
    ],
)
def test_a_broken_table_is_refused_by_name_with_its_cause(text, words):
    with pytest.raises(InputError, match=f"^test.csv: .*{words}"):
        arms_in(text)
