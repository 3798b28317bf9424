"""Scores and rankings, in the shapes that people save them in."""

import pandas as pd
import pytest

from evalcore import readers
from evalcore.domain import InputError
from evalcore.readers import ReadOptions, Source
from evalcore.readers.rankings import require_best_first

LISTS = {"u1": ["b7", "a7", "c7"], "u2": ["c7", "b7"]}


def read(kind, given, **options):
    source = Source("results.txt", given.encode()) if isinstance(given, str) else given
    reading = readers.read(source, kind, ReadOptions(**options))
    return reading.log or reading.scores


def lists_of(given, **options):
    return read("rankings", given, **options).to_frame().groupby("user")["item"].agg(list).to_dict()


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
        "user,item,rating,prediction\nu1,b7,1,.9\nu1,a7,5,.8\nu1,c7,3,.7\nu2,c7,2,.9\nu2,b7,4,.1\n",
        "user,item,rank,score\nu1,c7,0,1\nu1,b7,0,3\nu1,a7,0,2\nu2,c7,0,2\nu2,b7,0,1\n",
        "user,item,distance\nu1,b7,.1\nu1,a7,.2\nu1,c7,.3\nu2,c7,.1\nu2,b7,.2\nu2,-1,3e38\n",
        "u1 Q0 a7 2 0.8 als\nu1 Q0 b7 1 0.9 als\nu1 Q0 c7 3 0.7 als\nu2 Q0 c7 1 0.9 als\nu2 Q0 b7 2 0.8 als\n",
        "user,recs\nu1,\"array(['b7', 'a7', 'c7'], dtype='<U2')\"\nu2,\"[np.str_('c7'), np.str_('b7')]\"\n",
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


@pytest.mark.parametrize(
    "cell", ["tensor([7, 5], device='cuda:0')", "[np.int64(7), np.int64(5)]", "[[7, 5]]"]
)
def test_a_printed_tensor_keeps_its_first_item(cell):
    assert lists_of(f'user,recs\nu,"{cell}"\n') == {"u": ["7", "5"]}


def test_a_filler_is_an_item_only_if_the_log_has_it():
    text = "user,r1,r2,r3\nu,a,-1,0\nv,,,\n"
    assert lists_of(text, known_ids=pd.Index(["a"])) == {"u": ["a"]}
    assert lists_of(text, known_ids=pd.Index(["a", "-1", "0"])) == {"u": ["a", "-1", "0"]}


@pytest.mark.parametrize(("answer", "order"), [("distance", ["a", "b"]), ("none", ["b", "a"])])
def test_a_distance_that_falls_along_each_list_is_a_question(answer, order):
    text = "user,item,distance\nu,a,.9\nu,b,.2\n"
    with pytest.raises(InputError, match="score=distance"):
        lists_of(text)
    assert lists_of(text, columns={"rankings.score": answer}) == {"u": order}


@pytest.mark.parametrize(
    "text",
    [
        "user,item,rank,tag\nu,a,1,x\nu,b,2,x\nu,c,1,y\nu,d,2,y\n",
        "user,item,score,model\nu,a,.9,x\nu,b,.8,x\nu,c,.7,y\nu,d,.6,y\n",
        'user,tag,items\nu,x,"[a, b]"\nu,y,"[c, d]"\n',
    ],
)
def test_two_models_in_one_file_are_never_merged(text):
    with pytest.raises(InputError, match=r"2 models .* --part"):
        lists_of(text)
    assert lists_of(text, part="y") == {"u": ["c", "d"]}


def test_lists_that_score_far_better_reversed_are_a_question():
    users = [f"u{number}" for number in range(30)]
    text = "user,item,score\n" + "".join(f"{u},{i},{n}\n" for u in users for n, i in enumerate("abcde"))
    answers = pd.DataFrame({"user": users, "item": "a"})

    def check(**columns):
        options = ReadOptions(columns={f"rankings.{role}": name for role, name in columns.items()})
        reading = readers.read(Source("r.csv", text.encode()), "rankings", options)
        require_best_first(reading.log, answers, reading.remarks, options)
        return reading.log.to_frame()["item"][0]

    with pytest.raises(InputError, match=r"1.000 against 0.200.*rankings.rank=score"):
        check()
    assert (check(rank="score"), check(rank="none")) == ("a", "e")


def test_equal_scores_tie_whatever_the_order_of_the_rows():
    rankings = read("rankings", "user,item,score\nu,z,1\nu,a,1\nu,m,5\n")
    assert rankings.ratings.tolist() == [1, 2, 2]


def test_an_id_from_the_downloaded_cases_loses_its_guard():
    assert lists_of("user,item\n'-5,'=a\n'-5,b\n") == {"-5": ["=a", "b"]}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("user,item,weight\nu1,a,1\nu1,b,2\n", "'weight' may order"),
        ("u1,a7,1\nu1,b7,2\nu2,a7,1\n", "several rows for a user"),
        ("user,item,rank\nu1,a,537\nu2,b,3\n", "not the rank of the answer"),
        ("user,item,rank\nu1,a,1\nu1,b,x\n", "1 of 2 rows have no rank"),
        ("user,item_1,item_2\nu1,0.5,0.1\nu2,0.2,0.3\n", "fractions where items"),
        ("user,item,score\nu1,a,\nu1,b,\n", "2 of 2 rows have no rank"),
        ("user,item,rating,prediction\nu,a,1,2\nu,b,3,1\nu,c,2,3\n", "Both 'rating' and 'prediction'"),
        ("user,item,position,score\nu,a,2,.9\nu,b,1,.8\nu,c,3,.7\n", "'score' orders the lists otherwise"),
        ('user,recs\nu,"[(1, 0.5), (2, 0.4)]"\n', "pairs or records"),
        ('user,recs\nu,"tensor([1, 2, ..., 8, 9])"\n', "cut short"),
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
        "model,mean_reciprocal_rank\na,0.25\nb,0.5\n",
        "model,negative test_rmse\na,0.25\nb,0.5\n",
        '{"a": 0.25, "b": 0.5}',
        {"a": 0.25, "b": 0.5},
        pd.Series({"a": 0.25, "b": 0.5}),
        pd.DataFrame({"auc": [0.25, 0.5]}, index=["a", "b"]),
    ],
)
def test_every_shape_gives_the_same_scores(given):
    assert read("scores", given) == {"a": (0.25,), "b": (0.5,)}


def test_a_score_keeps_its_interval():
    found = read("scores", "model,ci_low,ndcg,ci_high\na,0.1,0.2,0.4\nb,,0.3,\n")
    assert found == {"a": (0.2, 0.1, 0.4), "b": (0.3,)}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("candidate,auc,ndcg\na,1,2\nb,2,1\n", "Both 'auc' and 'ndcg'"),
        ("candidate,val_loss\na,1\nb,2\n", "higher score must be better"),
        ("model,test_rmse\na,1\nb,2\n", "higher score must be better"),
        ("model,MAE@10\na,1\nb,2\n", "higher score must be better"),
        ("model,metric,value\na,rmse,1\nb,rmse,2\n", "higher score must be better"),
        ("candidate,score\na,1\na,2\n", "repeat a candidate"),
        ("candidate,score,low,high\na,1,2,3\n", "outside their interval"),
        ({"a": 1.0, "b": float("nan")}, "1 of 2 scores are no numbers"),
        ({}, "no rows"),
    ],
)
def test_doubtful_scores_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        read("scores", given)
