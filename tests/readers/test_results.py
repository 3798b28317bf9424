"""Scores and rankings, in the shapes that people save them in."""

import pandas as pd
import pytest

from evalcore.domain import InputError
from evalcore.readers import ReadOptions, Source
from evalcore.readers.results import read_rankings, read_scores
from evalcore.readers.table import Remarks

LISTS = {"u1": ["b7", "a7", "c7"], "u2": ["c7", "b7"]}


def read(reader, given, **options):
    source = Source("results.txt", given.encode()) if isinstance(given, str) else given
    return reader(source, ReadOptions(**options), Remarks())


def lists_of(given):
    return read(read_rankings, given).to_frame().groupby("user")["item"].agg(list).to_dict()


@pytest.mark.parametrize(
    "given",
    [
        "user,item,rank\nu1,c7,10\nu2,b7,1\nu1,b7,0\nu1,a7,2\nu2,c7,0\n",
        "Item ID;User ID;Score\nc7;u1;-0,5\nb7;u2;0,1\nb7;u1;2,5\na7;u1;1\nc7;u2;0,2\n",
        "user,item,distance\nu1,c7,.9\nu2,b7,.2\nu1,b7,.1\nu1,a7,.2\nu2,c7,0\n",
        ",user,item,model\n0,u1,b7,m\n1,u2,c7,m\n2,u1,a7,m\n3,u1,c7,m\n4,u2,b7,m\n",
        "u1,b7\nu1,a7\nu1,c7\nu2,c7\nu2,b7\n",
        "customer_id,prediction\nu1,b7 a7 c7\nu2,c7 b7\nu3,\n",
        "user,items\nu1,\"['b7', 'a7', 'c7']\"\nu2,\"['c7', 'b7']\"\nu3,[]\n",
        "user,rec_10,rec_1,rec_2,score_1,score_2\nu1,c7,b7,a7,.3,.2\nu2,,c7,b7,.3,.2\n",
        "user,1,2,3\nu1,b7,a7,c7\nu2,c7,b7,NaN\n",
        "u1,b7,a7,c7\nu2,c7,b7\n",
        '{"u1": ["b7", "a7", "c7"], "u2": ["c7", "b7"]}',
        '{"user": "u1", "items": ["a7", "b7", "c7"], "scores": [2, 3, 1]}\n'
        '{"user": "u2", "items": ["c7", "b7"], "scores": [2, 1]}\n',
        LISTS,
        pd.Series(LISTS),
        pd.DataFrame([LISTS["u1"], [*LISTS["u2"], None]], index=list(LISTS)),
        pd.DataFrame(
            {
                "userId": list(LISTS),
                "recommendations": [
                    [{"movieId": item, "rating": -place} for place, item in enumerate(items)][::-1]
                    for items in LISTS.values()
                ],
            }
        ),
    ],
)
def test_every_shape_gives_the_same_lists(given):
    assert lists_of(given) == LISTS


@pytest.mark.parametrize(("header", "odd"), [("user,r1,r2,r3\n", ["x1"]), ("", ["x1"]), ("", [*"abcde"])])
def test_a_row_of_another_length_is_a_list_of_that_length(header, odd):
    lists = {f"u{number}": ["b7", "a7", "c7"] for number in range(9)} | {"u9": odd}
    assert lists_of(header + "".join(f"{user},{','.join(items)}\n" for user, items in lists.items())) == lists


def test_equal_scores_tie_whatever_the_order_of_the_rows():
    rankings = read(read_rankings, "user,item,score\nu,z,1\nu,a,1\nu,m,5\n")
    assert rankings.ratings.tolist() == [1, 2, 2]


def test_an_id_from_the_downloaded_cases_loses_its_guard():
    assert lists_of("user,item\n'-5,'=a\n'-5,b\n") == {"-5": ["=a", "b"]}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("user,item,weight\nu1,a,1\nu1,b,2\n", "whether 'weight' orders"),
        ("u1,a7,1\nu1,b7,2\nu2,a7,1\n", "several rows for a user"),
        ("user,item,rank\nu1,a,537\nu2,b,3\n", "not the rank of the answer"),
        ("user,item,rank\nu1,a,1\nu1,b,x\n", "1 of 2 rows have no rank"),
        ("user,item_1,item_2\nu1,0.5,0.1\nu2,0.2,0.3\n", "fractions where items"),
        ("user,item,score\nu1,a,\nu1,b,\n", "2 of 2 rows have no rank"),
        ("user,item,rank\n", "no rows"),
        ("user\nu1\n", "column of users and one of items"),
    ],
)
def test_doubtful_rankings_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        lists_of(given)


@pytest.mark.parametrize(
    "given",
    [
        "candidate,score\na,0.25\nb,0.5\n",
        "a,0.25\nb,0.5\n",
        ",Embedding,HitRate@10\n0,a,25%\n1,b,50%\n",
        "Score;Name;Epochs\n0,25;a;3\n0,5;b;4\n",
        '{"a": 0.25, "b": 0.5}',
        {"a": 0.25, "b": 0.5},
        pd.Series({"a": 0.25, "b": 0.5}),
        pd.DataFrame({"auc": [0.25, 0.5]}, index=["a", "b"]),
    ],
)
def test_every_shape_gives_the_same_scores(given):
    assert read(read_scores, given) == {"a": (0.25,), "b": (0.5,)}


def test_a_score_keeps_its_interval():
    found = read(read_scores, "model,ci_low,ndcg,ci_high\na,0.1,0.2,0.4\nb,,0.3,\n")
    assert found == {"a": (0.2, 0.1, 0.4), "b": (0.3,)}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("candidate,auc,ndcg\na,1,2\nb,2,1\n", "which column holds the score"),
        ("candidate,val_loss\na,1\nb,2\n", "higher score must be better"),
        ("candidate,score\na,1\na,2\n", "repeat a candidate"),
        ("candidate,score,low,high\na,1,2,3\n", "outside their interval"),
        ({"a": 1.0, "b": float("nan")}, "1 of 2 scores are no numbers"),
        ({}, "no rows"),
    ],
)
def test_doubtful_scores_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        read(read_scores, given)
