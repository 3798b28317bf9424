import pandas as pd

from evalcore.present.spreadsheet import csv_bytes


def test_text_that_looks_like_a_formula_is_defused_and_numbers_are_not():
    frame = pd.DataFrame(
        {"=name": ["=1+1", "@x", " -2", None], "gain": [-1.5, 2, 3, 4]},
        pd.Index(["+a", "b", "c", "d"], name="item"),
    )
    assert csv_bytes(frame).decode("utf-8-sig").splitlines() == [
        "item,'=name,gain",
        "'+a,'=1+1,-1.5",
        "b,'@x,2.0",
        "c,' -2,3.0",
        "d,,4.0",
    ]


def test_an_empty_table_keeps_its_header():
    assert csv_bytes(pd.DataFrame(columns=["a", "b"])).decode("utf-8-sig").split() == ["a,b"]
