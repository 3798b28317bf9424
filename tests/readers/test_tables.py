"""Logs and catalogues, and what holds for all delimited text."""

import pytest

from evalcore.domain import InputError
from evalcore.readers import ReadOptions, Source
from evalcore.readers.formats import decode
from tests.readers.forms import lines


def notes(reading):
    return " ".join(reading.remarks.notes)


def test_the_third_field_of_movielens_is_the_rating_and_not_the_time(reading):
    log = reading("1::20::5::978300760\n1::10::3::978300100\n2::10::4.5::978300999\n", name="ratings.dat").log
    assert log.to_frame().values.tolist() == [
        ["1", "10", 978300100],
        ["1", "20", 978300760],
        ["2", "10", 978300999],
    ]
    assert log.ratings.tolist() == [3, 5, 4.5]


def test_dates_that_fit_both_orders_are_a_question(reading, refusal):
    text = "user,item,date\nu,a,01/02/2024\nu,b,02/01/2024\n"
    assert "--dates" in refusal(text)
    assert list(reading(text, dates="day-first").log.to_frame()["item"]) == ["b", "a"]
    assert list(reading(text, dates="month-first").log.to_frame()["item"]) == ["a", "b"]
    assert "no readable time (first: row 3" in refusal(text + "u,c,13/01/2024\n", dates="month-first")


def test_times_are_kept_in_the_coarsest_unit_that_loses_nothing(reading):
    def times(*cells):
        return reading(
            lines(["user,item,time", *(f"u,{item},{cell}" for item, cell in enumerate(cells))])
        ).log.timestamps.tolist()

    assert times("2001-09-09 01:46:40") == [10**9]
    assert times("2001-09-09T01:46:40.25") == times("1000000000.25") == [10**12 + 250]
    assert times(3, 1700000000123456789, 1700000000123456790)[1:] == [
        1700000000123456789,
        1700000000123456790,
    ]
    assert times(10**12) == [10**12]


def test_times_in_two_units_are_refused(refusal):
    assert "mix seconds" in refusal("user,item,time\nu,a,1700000000\nu,b,1700000001000\n")


def test_events_with_gaps_are_counted_and_dropped_only_on_request(reading, refusal):
    text = "user,item,time\nu,a,2024-01-01\n,b,2024-01-02\nu,c,soon\nu,d,2024-01-04\n"
    assert (
        "1 of 4 events have no user (first: row 2). 1 of 4 events have no readable time (first: row 3, 'soon')"
        in refusal(text)
    )
    assert list(reading(text, drop_bad=True).log.item_ids) == ["a", "d"]


def test_a_log_says_when_it_cannot_be_split_well(reading):
    text = "user,item,time\nu,a,5\nu,b,5\nu,b,5\nv,a,5\n"
    for part in ("All times are equal", "Only 0 of 2 users have the three events", "Collapsed 1 rows"):
        assert part in notes(reading(text))
    assert reading(text, columns={"log.time": "none"}).log.timestamps is None


def test_a_basket_stands_in_for_the_user(reading):
    assert list(reading("Basket ID,product\nb1,x\nb2,y\n").log.user_ids) == ["b1", "b2"]


def test_unknown_names_are_a_question_that_a_column_option_answers(reading, refusal):
    text = "who,what,when\nu,a,2024-01-02\nu,b,2024-01-01\n"
    assert "--column log.user=NAME" in refusal(text, "log")
    assert "no column 'whom'" in refusal(text, "log", columns={"user": "whom"})
    assert list(reading(text, columns={"user": "who", "item": "what"}).log.to_frame()["item"]) == ["b", "a"]


@pytest.mark.parametrize("options", [{"columns": {"colour": "x"}}, {"dates": "iso"}, {"labels": "0"}])
def test_an_option_that_means_nothing_is_refused(options):
    with pytest.raises(InputError, match=r"Use|Write"):
        ReadOptions(**options)


@pytest.mark.parametrize("delimiter", ["\t", ",", "::"])
def test_one_stray_quote_does_not_swallow_the_following_rows(delimiter, reading):
    rows = [("item", "title"), ("1", '"Big record'), ("2", "Plain"), ("3", 'A 12" record'), ("4", "Last")]
    table = reading(lines(delimiter.join(row) for row in rows)).catalogue.table
    assert table["title"].to_dict() == dict(rows[1:])


def test_two_stray_quotes_in_a_tsv_do_not_enclose_the_rows_between(reading):
    table = reading('item\ttitle\n1\t"Big\n2\tPlain\n3\tSize 12"\n').catalogue.table
    assert table["title"].to_dict() == {"1": '"Big', "2": "Plain", "3": 'Size 12"'}


def test_movielens_titles_are_latin_1(reading):
    found = reading(
        "1::Amélie (2001)::Comedy|Romance\n2::Heat, The (1995)::Action\n".encode("latin-1"), name="movies.dat"
    )
    assert found.catalogue.table.loc["1"].to_dict() == {"label": "Comedy|Romance", "title": "Amélie (2001)"}
    assert "Windows-1252" in notes(found)
    assert "--labels" in notes(found)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [("whole", ["A > B > C", "X|Y"]), ("first", ["A", "X"]), ("last", ["C", "Y"]), ("2", ["A > B", "X > Y"])],
)
def test_the_user_picks_the_rule_for_several_labels_in_a_cell(rule, expected, reading):
    assert (
        list(reading("item,category\n1,A > B > C\n2,X|Y\n", labels=rule).catalogue.table["label"]) == expected
    )


def test_repeated_items_in_a_catalogue_are_a_question(reading, refusal):
    text = "item,label\na,x\nb,y\na,z\n"
    assert "1 of 3 item ids repeat an earlier one (first: row 3, 'a')" in refusal(text)
    assert reading(text, drop_bad=True).catalogue.table["label"].to_dict() == {"a": "x", "b": "y"}


def test_a_price_that_is_no_number_is_unknown_and_noted(reading):
    found = reading("item;price;title\na;1.234,50 €;x\nb;on request;y\nc;;z\n")
    assert found.catalogue.table["price"].fillna(-1).tolist() == [1234.5, -1, -1]
    assert "1 of 3 values of 'price' are no numbers" in notes(found)


def test_a_small_table_below_a_title_keeps_its_cells_as_text():
    source = Source("arms.csv", b"Test of May;;\narm;visitors;gmv\nA;010;1,5\n")
    columns = decode(source, "catalogue", ReadOptions(header=True)).columns
    texts = {name: cells.to_pylist() for name, cells in columns.items()}
    assert texts == {"arm": ["A"], "visitors": ["010"], "gmv": ["1,5"]}


def test_two_labels_that_cross_are_a_question_and_two_levels_of_one_are_not(reading, refusal):
    def catalogue(header, second):
        return lines([f"item,{header}", *(f"i{n},c{n % 4},d{n % second}" for n in range(24))])

    assert "Both 'category' and 'genre'" in refusal(catalogue("category,genre", 3))
    for header, second in (("category,department", 2), ("label,genre", 3), ("categories,main_category", 3)):
        assert reading(catalogue(header, second)).remarks.columns["label"] == header.partition(",")[0]


@pytest.mark.parametrize("column", ["label", "category"])
def test_fractions_in_a_label_column_are_told_that_labels_are_classes(column, reading):
    found = reading(f"item,title,{column}\na,Cup,0.5\nb,Pot,0.25\n")
    assert "labels are classes" in notes(found)
