"""Similar items, judged within a visit."""

import numpy as np
import pandas as pd
import pytest

import evalcore
from evalcore.tasks.recommend import within_visit

N_ITEMS, CUTOFF = 60, "2024-04-01"
IDS = [f"i{n:02}" for n in range(N_ITEMS)]


@pytest.fixture(scope="module")
def log():
    """Forty users come every month of half a year, and fill a basket from one of six shelves."""
    rng, rows = np.random.default_rng(0), []
    for user in range(40):
        for month in range(1, 7):
            items = 10 * rng.integers(6) + rng.choice(10, rng.integers(1, 6), replace=False)
            rows += [(f"u{user}", IDS[item], pd.Timestamp(2024, month, 1 + user % 28)) for item in items]
    return pd.DataFrame(rows, columns=["user_id", "item_id", "timestamp"])


def vectors(noise, n_items=N_ITEMS):
    values = np.eye(6).repeat(10, axis=0) + noise * np.random.default_rng(1).normal(size=(N_ITEMS, 6))
    return pd.DataFrame(values, pd.Index(IDS, name="item_id")).add_prefix("d")[:n_items]


def compared(log, candidates, **more):
    settings = {"cutoff": CUTOFF, "target": "visit", "trained_on": dict.fromkeys(candidates, "content")}
    return evalcore.compare(candidates, log=log, use="neighbours", **settings | more)


def cosines(table):
    units = table.div(np.linalg.norm(table, axis=1), axis=0)
    return units @ units.T


def by_hand(visits, scores):
    """Return Recall@10 by plain loops. Ties at the tenth place share it."""

    def recall(query, others):
        if query not in scores:
            return 0.0
        row = scores[query].drop(query)
        found = [
            np.clip((10 - (row > row[x]).sum()) / (row == row[x]).sum(), 0, 1) for x in others if x in row
        ]
        return sum(found) / len(others)

    baskets = visits.groupby(["user_id", "timestamp"])["item_id"].agg(set)
    means = baskets[baskets.map(len) > 1].map(lambda items: np.mean([recall(q, items - {q}) for q in items]))
    return means.groupby("user_id").mean().mean()


@pytest.fixture(scope="module")
def comparison(log):
    return compared(log, {"old": vectors(0.6, 45), "new": vectors(0.2)}, current="old")


def test_each_item_of_a_visit_asks_for_the_others(log, comparison):
    held, trained = log[log["timestamp"] >= CUTOFF], log[log["timestamp"] < "2024-03-01"]
    baskets = pd.crosstab([trained["user_id"], trained["timestamp"]], trained["item_id"])
    baskets = baskets.reindex(columns=IDS, fill_value=0)
    together, popularity = baskets.T @ baskets, baskets.sum() / 1000
    expected = {
        "new": cosines(vectors(0.2)),
        "old": cosines(vectors(0.6, 45)),
        "baseline:counts": together.add(popularity, axis=0),
        "baseline:popularity": (0 * together).add(popularity, axis=0),
    }
    rows = {row.candidate: row for row in comparison.table("recommend", "within-visit", "recall@10")}
    for name, scores in expected.items():
        assert rows[name].score.value == pytest.approx(by_hand(held, scores)), name


def test_it_decides_the_use_and_the_gate_while_cosine_stays(comparison):
    found = comparison.to_json()
    assert (found["verdicts"][0]["method"], found["verdicts"][0]["pick"]) == ("within-visit", "new")
    assert comparison.decision().passes
    assert "cosine" in comparison.methods("recommend")


def test_queries_that_the_current_candidate_lacks_are_counted_and_reported_apart(log, comparison):
    held = log[log["timestamp"] >= CUTOFF]
    asked = held[held.groupby(["user_id", "timestamp"])["item_id"].transform("size") > 1]
    lacking = asked[asked["item_id"] >= IDS[45]]
    assert comparison.verdict().row("old").details["queries with no vector"] == len(lacking)
    cold = comparison.cold_start()
    assert (cold.row("old").score.value, cold.row("new").score.n) == (0, lacking["user_id"].nunique())
    assert "queries that “old” lacks" in comparison.cold_start_sentence()


def test_visits_of_one_item_are_still_judged_by_cosine(log):
    found = compared(log.drop_duplicates(["user_id", "timestamp"]), {"new": vectors(0.2)})
    assert found.verdict().method == "cosine"
    assert "within-visit" not in found.methods("recommend")


def test_a_huge_visit_asks_a_sample_and_small_ones_ask_all():
    visit_of = np.repeat([0, 1, 2], [3, 100_000, 1])
    small, huge = np.bincount(visit_of[within_visit.asked_places(visit_of)])
    assert (small, huge) == (3, within_visit.MOST_PAIRS // 99_999)


def test_variety_counts_what_the_top_tens_show(log):
    titles = [f"shelf {n // 10} thing {n}" if n < 30 else f"unique{n}" for n in range(N_ITEMS)]
    catalogue = pd.DataFrame({"item_id": IDS, "title": titles})
    found = compared(log, {"new": vectors(0.2)}, catalogue=catalogue).to_json()["variety"]
    found = pd.DataFrame(found).set_index("candidate")
    words = {item: set(title.split()) for item, title in zip(IDS, titles, strict=True)}
    scores = cosines(vectors(0.2))
    slots = [
        (words[query], words[shown])
        for query in set(log[log["timestamp"] >= CUTOFF]["item_id"])
        for shown in scores[query].drop(query).nlargest(10).index
    ]
    alike = np.mean([len(a & b) / len(a | b) >= 0.5 for a, b in slots])
    assert found.loc["new", "near_duplicates"] == pytest.approx(alike)
    assert found.loc["baseline:popularity", "items_shown"] == pytest.approx(11 / N_ITEMS)
    assert 0.55 < found.loc["baseline:popularity", "best_sellers"] <= 0.6


@pytest.mark.parametrize("target", ["visit", "event"])
def test_advice_to_try_counting_states_its_variety(log, target):
    own_shelf = (log["user_id"].str[1:].astype(int) % 6).astype(str)
    log = log.assign(item_id="i" + own_shelf + log["item_id"].str[-1])
    answer = compared(log, {"poor": vectors(0.9)}, target=target).sections()[0]
    assert answer.paragraphs[-1].startswith("Next: Try simple counting")
    assert "% of the items; “poor”, " in answer.paragraphs[-1]


def test_each_version_is_scored_on_the_periods_after_its_date_and_no_other(log):
    versions = {"old": vectors(0.6), "new": vectors(0.2), "undated": vectors(0.4)}
    dates = {"old": "2024-03-01", "new": "2024-04-15", "undated": "content"}
    found = compared(log, versions, cutoff="2024-05-01", trained_on=dates, by="month", metric="recall@10")
    periods = pd.DataFrame(found.to_json()["periods"])
    months = periods.groupby("candidate")["period"].agg(list)
    assert months["old"] == ["2024-03", "2024-04", "2024-05", "2024-06"]
    assert months["new"] == ["2024-05", "2024-06"]
    assert "undated" not in months
    for row in periods[periods["candidate"].isin(versions)].itertuples():
        visits = log[log["timestamp"].dt.strftime("%Y-%m") == row.period]
        assert row.value == pytest.approx(by_hand(visits, cosines(versions[row.candidate])))
    assert "The versions are getting better" in found.periods.answer
    assert "“old” does not clearly go stale: in 3 months" in found.periods.answer


def test_a_version_goes_stale_when_new_items_take_over(log):
    late = log["timestamp"] >= "2024-06-01"
    log = log.assign(item_id=log["item_id"].mask(late, "fresh-" + log["item_id"]))
    found = compared(log, {"old": vectors(0.2)}, trained_on={"old": "2024-04-01"}, by="week")
    assert "“old” goes stale" in found.periods.answer


@pytest.mark.parametrize(
    ("date", "by", "remedy"),
    [("content", "month", "NAME=DATE"), (CUTOFF, "year", "month or week"), ("2024-06-02", "month", "longer")],
)
def test_what_cannot_be_followed_over_time_is_refused(log, date, by, remedy):
    with pytest.raises(evalcore.InputError, match=remedy):
        compared(log, {"old": vectors(0.2)}, trained_on={"old": date}, by=by)
