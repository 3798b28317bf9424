"""Judgements and queries, in the forms that people have them."""

import pytest

from evalcore.domain import InputError, Judgements, Queries
from evalcore.readers import ReadOptions, Source, read
from evalcore.readers.options import Question

CLEAN = Judgements(["q1", "q1", "q2"], ["d1", "d2", "d1"], [2, 0, 1])


def reading(name, text, kind=None, **options):
    return read(Source(name, text.encode()), kind, ReadOptions(**options))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("trec.txt", "q1 0 d1 2\nq1 0 d2 0\nq2 0 d1 1\n"),
        ("marco.tsv", "q2\tQ0\td1\t1\nq1\tQ0\td1\t2\nq1\tQ0\td2\t0\n"),
        ("test.tsv", "query-id\tcorpus-id\tscore\nq1\td1\t2\nq1\td2\t0\nq2\td1\t1\n"),
        ("qrels.csv", "q1,d1,2\nq1,d2,0\nq2,d1,1\n"),
        ("twice.csv", "relevance,product_id,query\n2,d1,q1\n0,d2,q1\n1,d1,q2\n2.0,d1,q1\n"),
        (
            "a.jsonl",
            '{"query_id": "q1", "doc_id": "d1", "relevance": 2}\n{"query_id": "q1", "doc_id": "d2", "relevance": 0}\n'
            '{"query_id": "q2", "doc_id": "d1", "relevance": 1}\n',
        ),
    ],
)
def test_every_form_is_recognised_and_gives_the_same_judgements(name, text):
    assert reading(name, text).judgements.digest == CLEAN.digest


def test_clicks_have_grade_one_however_often_they_repeat():
    clicks = reading("c.csv", "query,item\nred hat,a\nred hat,a\nsock,b\n").judgements
    assert (clicks.grades.tolist(), clicks.by_text) == ([1, 1], True)


def test_conflicting_grades_are_refused():
    with pytest.raises(InputError, match=r"query 'q1', item 'd1', with 1\.0 and 2\.0"):
        reading("j.csv", "query,item,grade\nq1,d1,2\nq1,d1,1\n")


def test_a_left_over_column_that_may_hold_grades_is_a_question():
    text = "query,item,clicked\nq1,a,1\nq1,b,0\n"
    with pytest.raises(Question, match="'clicked' may hold grades"):
        reading("c.csv", text)
    assert reading("c.csv", text, columns={"judgements.grade": "clicked"}).judgements.grades.tolist() == [
        1,
        0,
    ]


def test_a_trec_run_is_not_taken_for_judgements():
    with pytest.raises(InputError, match="ranking"):
        reading("run.txt", "q1 Q0 d1 1 9.5 bm25\nq1 Q0 d2 2 7.5 bm25\n", "judgements")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "queries.jsonl",
            '{"_id": "1", "text": "red hat", "metadata": {}}\n{"_id": "2", "text": "sock"}\n',
        ),
        ("queries.tsv", "1\tred hat\n2\tsock\n"),
        ("asked.csv", "query,query_id\nsock,2\nred hat,1\n"),
        ("asked.csv", "query,text\n1,red hat\n2,sock\n"),
    ],
)
def test_every_form_is_recognised_and_gives_the_same_queries(name, text):
    assert reading(name, text).queries.digest == Queries(["1", "2"], ["red hat", "sock"]).digest


def test_beirs_corpus_is_a_catalogue():
    text = (
        '{"_id": "d1", "title": "", "text": "A red hat."}\n{"_id": "d2", "title": "Sock", "text": "Wool."}\n'
    )
    table = reading("corpus.jsonl", text).catalogue.table
    assert table["description"].to_dict() == {"d1": "A red hat.", "d2": "Wool."}


def test_queries_named_by_their_texts_get_their_ids():
    queries = Queries(["q1", "q2"], ["red hat", "sock"])
    by_text = Judgements(["red hat", "red hat", "sock"], ["d1", "d2", "d1"], [2, 0, 1])
    assert by_text.by_id(queries).digest == CLEAN.by_id(queries).digest == CLEAN.digest


def test_query_vectors_in_a_candidates_folder_do_not_become_items(tmp_path):
    (tmp_path / "items.csv").write_text("id,d0,d1\na,0.5,0.25\nb,0.1,0.3\n")
    (tmp_path / "queries.csv").write_text("id,d0,d1\nq1,0.5,0.5\n")
    assert read(tmp_path, "embeddings").runs[0].item_ids.tolist() == ["a", "b"]
