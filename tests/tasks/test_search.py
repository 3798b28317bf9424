"""The search task, against trec_eval and against cases worked by hand."""

from html import unescape

import numpy as np
import pandas as pd
import pytest
import pytrec_eval

import evalcore
from evalcore.domain import Catalogue, Embeddings, Judgements, Queries
from evalcore.tasks.search.cases import SearchCases, SearchGrader
from evalcore.tasks.search.evaluation import by_fusion, by_keywords
from evalcore.tasks.search.jobs import BM25

N_QUERIES, N_ITEMS = 40, 150
QUERY_IDS, ITEM_IDS = (
    pd.Index([f"q{i}" for i in range(N_QUERIES)]),
    pd.Index([f"i{i}" for i in range(N_ITEMS)]),
)
TREC_NAMES = {
    "ndcg@10": "ndcg_cut_10",
    "ndcg": "ndcg",
    "recall@10": "recall_10",
    "recall@100": "recall_100",
    "hit_rate@10": "success_10",
    "mrr": "recip_rank",
}
_rng = np.random.default_rng(0)
ITEMS = _rng.normal(size=(N_ITEMS, 16)) * _rng.uniform(0.5, 2, (N_ITEMS, 1))
# Query i is about item i, and has five more judgements.
JUDGEMENTS = pd.DataFrame(
    [
        (QUERY_IDS[query], ITEM_IDS[item], grade)
        for query in range(N_QUERIES)
        for item, grade in zip(
            [query, *_rng.choice(range(N_QUERIES, N_ITEMS), 5, replace=False)],
            [3, 2, 1, 1, 0, 0],
            strict=True,
        )
    ],
    columns=["query", "item", "grade"],
)
ASKED = {
    name: ITEMS[:N_QUERIES] + _rng.normal(size=(N_QUERIES, 16)) * noise
    for name, noise in (("good", 1), ("poor", 6))
}
CATALOGUE = pd.DataFrame(
    {
        "item": ITEM_IDS,
        "title": [f"tool t{i}" for i in range(N_ITEMS)],
        "label": ["odd", "even"] * (N_ITEMS // 2),
    }
)


def texts(n_named):
    """The first ``n_named`` queries name their item, and the others share no word with any."""
    return pd.DataFrame(
        {"query": QUERY_IDS, "text": [f"t{i}" if i < n_named else "no such" for i in range(N_QUERIES)]}
    )


def compare(**given):
    usual = {
        "candidates": dict.fromkeys(ASKED, Embeddings(ITEM_IDS, ITEMS)),
        "query_vectors": {name: Embeddings(QUERY_IDS, vectors) for name, vectors in ASKED.items()},
        "judgements": JUDGEMENTS,
    }
    return evalcore.compare(**usual | given)


def products(name, cosine=True):
    items = ITEMS / np.linalg.norm(ITEMS, axis=1, keepdims=True) if cosine else ITEMS
    return pd.DataFrame(ASKED[name] @ items.T, QUERY_IDS, ITEM_IDS)


def assert_as_trec_eval(found, method, scores, relevant=1):
    qrels = {
        query: dict(zip(own["item"], own["grade"], strict=True)) for query, own in JUDGEMENTS.groupby("query")
    }
    run = {query: row.dropna().to_dict() for query, row in scores.iterrows()}
    theirs = pytrec_eval.RelevanceEvaluator(qrels, set(TREC_NAMES.values()), relevant).evaluate(run)
    for metric, name in TREC_NAMES.items():
        ours = found.verdict_by("search", method, metric).row("good").score.value
        assert ours == pytest.approx(sum(each[name] for each in theirs.values()) / N_QUERIES, abs=1e-9)


@pytest.mark.parametrize(("similarity", "relevant"), [(None, None), ("dot", 2)])
def test_the_metrics_equal_trec_evals(similarity, relevant):
    found = compare(similarity=similarity, relevant=relevant)
    scores = products("good", cosine=not similarity)
    assert_as_trec_eval(found, "vector-search", scores, relevant or 1)
    top = found.snapshot.outcomes(found.verdict().judge)["good"][0][0].top_of(0)
    assert list(top) == list(scores.loc["q0"].nlargest(10).index)


def test_what_is_lacking_scores_zero_and_is_said():
    unanswered = pd.DataFrame({"query": ["hopeless"], "item": ["i0"], "grade": [0]})
    found = compare(
        candidates={"good": Embeddings(ITEM_IDS[10:], ITEMS[10:]), "poor": Embeddings(ITEM_IDS, ITEMS)},
        query_vectors={"good": Embeddings(QUERY_IDS[:-3], ASKED["good"][:-3])},
        judgements=pd.concat([JUDGEMENTS, unanswered]),
        current="poor",
    )
    assert_as_trec_eval(found, "vector-search", products("good").iloc[:-3, 10:])
    said = " ".join([found.split_words(), *found.caveats()])
    for words in (
        "no relevant item: 1 query",
        "3 queries",
        "10 judged items",
        "140 of 150",
        "no query vectors",
    ):
        assert words in said
    assert not found.decision().passes


def test_the_gate_needs_no_word_on_training(study):
    assert compare(study=study, current="poor").decision().passes
    assert not evalcore.compare(study=study, current="good").decision().passes


def test_the_gate_stays_shut_for_a_challenger_with_a_head_start():
    judged = ITEM_IDS.isin(JUDGEMENTS["item"])
    fewer_items = {"good": Embeddings(ITEM_IDS[judged], ITEMS[judged]), "poor": Embeddings(ITEM_IDS, ITEMS)}
    fewer_queries = {
        name: Embeddings(QUERY_IDS[:n], ASKED[name][:n]) for name, n in (("good", 40), ("poor", 20))
    }
    for given in ({"candidates": fewer_items}, {"query_vectors": fewer_queries}):
        gate = compare(current="poor", **given).decision().gate
        assert gate.good_enough
        assert not gate.passes


def test_a_trec_run_is_graded_as_trec_eval_grades_it(tmp_path):
    lists = {name: products(name).iloc[2:].where(lambda s: s.rank(axis=1) > N_ITEMS - 20) for name in ASKED}
    for name, scores in lists.items():
        rows = scores.stack().dropna().items()
        lines = [f"{query} Q0 {item} 0 {score} {name}\n" for (query, item), score in rows]
        (tmp_path / f"{name}.run").write_text("".join(lines))
    found = compare(rankings={name: tmp_path / f"{name}.run" for name in lists})
    assert found.verdict().method == "your-rankings"
    assert_as_trec_eval(found, "your-rankings", lists["good"])
    assert any("2 of 40 tested queries have no list" in note for note in found.caveats())


@pytest.mark.parametrize(("name", "n_named", "adds"), [("poor", N_QUERIES, False), ("good", 10, True)])
def test_it_is_said_when_vectors_add_nothing_to_keywords(name, n_named, adds, tmp_path):
    # Only the named item is relevant, so keywords are perfect where they find anything.
    found = compare(
        candidates={name: Embeddings(ITEM_IDS, ITEMS)},
        query_vectors={name: Embeddings(QUERY_IDS, ASKED[name])},
        judgements=JUDGEMENTS.query("grade == 3"),
        queries=texts(n_named),
        catalogue=CATALOGUE.drop(columns="label"),
    )
    rows = {(row["candidate"], row["method"], row["metric"]): row for row in found.to_json()["results"]}
    keywords = rows[BM25, "vector-search", "ndcg@10"]
    assert (keywords["value"], keywords["judged"]) == pytest.approx((n_named / 40, n_named / 400))
    assert (name, "fused", "ndcg@10") in rows
    assert [(verdict.method, verdict.pick) for verdict in found.verdicts] == [("vector-search", name)]
    report = unescape(found.report(tmp_path / "report.html").read_text("utf-8"))
    assert ("add nothing to keyword search" in report) is not adds


def test_queries_are_sliced_by_length_and_relevant_items_by_category():
    found = compare(queries=texts(10), catalogue=CATALOGUE)
    lengths = found.slices("length", "search").query("candidate == @BM25")
    assert list(lengths["n"]) == [10, 30]
    assert lengths["value"].iloc[0] > 0 == lengths["value"].iloc[1]
    assert set(found.slices("category", "search")["slice"]) == {"odd", "even"}


def test_it_warns_when_the_order_changes_on_judged_items_alone():
    # "bold" has unjudged items above the right one, and "safe" has the wrong one above it.
    judgements = pd.DataFrame(
        [(q, i, g) for q in QUERY_IDS for i, g in (("i0", 1), ("i1", 0))], columns=JUDGEMENTS.columns
    )
    items = Embeddings(ITEM_IDS[:6], np.eye(6))
    orders = {"bold": [2, 1, 3, 4, 5, 6], "safe": [5, 6, 1, 2, 3, 4]}
    asked = {name: Embeddings(QUERY_IDS, np.tile(order, (N_QUERIES, 1))) for name, order in orders.items()}
    found = compare(candidates=dict.fromkeys(orders, items), query_vectors=asked, judgements=judgements)
    assert found.verdict().pick == "safe"
    assert any("without the unjudged items “bold” and “safe”" in note for note in found.caveats())
    assert not any("The order changes" in note for note in compare().caveats())


def test_fusion_adds_reciprocal_ranks_and_leaves_out_what_keywords_do_not_match():
    judgements = Judgements(pd.Index(["q"] * 4), pd.Index(list("abcd")), np.ones(4))
    catalogue = Catalogue(pd.DataFrame({"title": ["saw", "saw", "電動 drill", "drill"]}, list("abcd")))
    cases = SearchCases.of(judgements, Queries(pd.Index(["q"]), pd.Index(["電 Drill"])))
    keywords = by_keywords(cases, catalogue)
    assert (list(keywords.top_of(0)), list(keywords.tied)) == (["c", "d"], [0, 0, 1, 1])
    # Vectors order them a, b, d and lack c. So d has 1/62 + 1/63, a and c have 1/61, and b has 1/62.
    items = Embeddings(pd.Index(list("dba")), np.float32([[1], [2], [3]]))
    fused = by_fusion(cases, items, Embeddings(pd.Index(["q"]), np.ones((1, 1))), False, catalogue)
    assert (list(fused.above), list(fused.tied)) == ([1, 3, 1, 0], [2, 1, 2, 1])
    assert SearchGrader(np.ones(4, bool), cases.targets).scores("recall@2", fused) == pytest.approx([0.5])


@pytest.mark.parametrize(
    ("given", "words"), [({"judgements": JUDGEMENTS[:30]}, "5 queries"), ({"relevant": 9}, "0 queries")]
)
def test_too_few_queries_name_no_winner(given, words):
    found = compare(**given)
    assert found.verdict().pick is None
    assert words in found.sections()[0].paragraphs[0]
    assert found.to_json()["verdicts"][0]["winner"] is None


def test_a_smaller_size_is_held_against_its_parent(study):
    compare(study=study)
    evalcore.derive(["good"], truncate=2, study=study)
    (family,) = evalcore.compare(study=study).sizes().families
    assert (family.parent, [size.within_margin for size in family.sizes]) == ("good", ["no"])
