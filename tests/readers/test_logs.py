"""Which rows and columns of a shop's export make the log."""

import re

import pandas as pd
import pytest

from evalcore.readers.options import Question


def table(header, *rows):
    return "\n".join([header, *rows]).lstrip() + "\n"


def items(found):
    return "".join(found.log.to_frame()["item"])


def said(found):
    return " ".join(found.remarks.notes)


def funnel(column, kinds):
    rows = (f"u,{item},{time},{kind}" for time, (item, kind) in enumerate(zip("abcd", kinds, strict=True)))
    return table(f"user,item,time,{column}", *rows)


FUNNELS = [
    ("event", ["view", "addtocart", "remove_from_cart", "transaction"]),
    ("event_name", ["view_item", "add_to_cart", "refund", "purchase"]),
    ("what", ["Product Viewed", "Product Added To Cart", "Product Removed", "Order Completed"]),
    ("type", ["clicks", "carts", "impression", "orders"]),
    ("x", ["PV", "CART", "CANCELLED", "BUY"]),
]


@pytest.mark.parametrize(("column", "kinds"), FUNNELS)
def test_kinds_are_counted_and_what_undoes_is_left_out(column, kinds, reading):
    found = reading(funnel(column, kinds))
    assert items(found) == "abd"
    assert found.remarks.events == dict.fromkeys(kinds, 1)
    assert f"Left out: {kinds[2]!r} (1)" in said(found)
    assert "--events" in said(found)


@pytest.mark.parametrize(("column", "kinds"), FUNNELS)
def test_the_user_chooses_kinds_in_the_files_words_or_the_common_ones(column, kinds, reading):
    text = funnel(column, kinds)
    assert items(reading(text, events=f"{kinds[0].upper()},{kinds[2]}")) == "ac"
    assert items(reading(text, events="purchase")) == "d"
    assert items(reading(text, events="all")) == "abcd"


def test_kinds_in_codes_or_another_language(reading):
    assert items(reading(funnel("behavior_type", "1241"), events="1")) == "ad"
    assert items(reading(funnel("art", ["Ansicht", "Kauf", "Ansicht", "Kauf"]), events="Kauf")) == "bd"


def test_a_kind_that_the_log_lacks_is_a_question_with_the_counts(reading):
    with pytest.raises(Question, match=r"'view' \(3\), 'buy' \(1\)") as raised:
        reading(funnel("event", ["view", "view", "view", "buy"]), events="veiw")
    assert (raised.value.option, raised.value.choices) == ("events", ("view", "buy"))
    assert "No column holds kinds" in said(reading("user,item\nu,a\n", events="buy"))


def test_the_one_column_that_is_left_is_the_item(reading):
    assert items(reading(table("session,aid,ts,type", "1,a,1,clicks", "1,b,2,carts"))) == "ab"


def test_a_column_called_event_may_be_the_item(reading):
    assert items(reading("user,event\nu,a\nu,b\n")) == "ab"


def test_kinds_that_have_no_item_are_no_bad_rows(reading):
    text = table("user_id,event_name,item_id,ts", "u,session_start,,1", "u,purchase,a,2", "u,scroll,,3")
    assert items(reading(text)) == "a"


@pytest.mark.parametrize(
    ("column", "values", "kept"),
    [
        ("Quantity", ["2", "-3", "0", "1"], "acd"),
        ("qty_ordered", ["1", "1", "(2)", "1"], "abd"),
        ("order_status", ["delivered", "canceled", "Returned", "partially_refunded"], "ad"),
        ("state", ["complete", "voided", "not returned", "complete"], "acd"),
        ("returned_at", ["", "2024-01-01", "NULL", ""], "acd"),
        ("is_cancelled", ["False", "False", "True", "False"], "abd"),
        ("amount", ["9.5", "-9.5", "4", "0"], "acd"),
        ("amount", ["-9.5", "-2", "-4", "8"], "abcd"),
        ("discount_amount", ["0", "-2", "0", "0"], "abcd"),
        ("_fivetran_deleted", ["false", "true", "false", "false"], "acd"),
        ("payment_status", ["paid", "declined", "chargeback", "paid"], "ad"),
        ("transaction_type", ["Rental", "Return", "Rental", "Rental"], "acd"),
        ("feedback", ["like", "dislike", "like", "skip"], "ac"),
        ("type", ["Lamp", "Stain remover", "Lamp", "Mug"], "abcd"),
        ("verb", ["pdp_open", "add_to_bag", "bag_remove", "checkout"], "abd"),
        ("what", ["play", "skip", "like", "play"], "acd"),
        ("clicks,impressions", ["0,5", "2,5", "1,5", "0,5"], "bc"),
        ("clicked", "tfft", "ad"),
        ("label", "1001", "ad"),
        ("is_click", ["true", "false", "true", "true"], "acd"),
        ("label", "0123", "abcd"),
        ("reordered", "0110", "abcd"),
        ("verified_purchase", ["true", "false", "true", "true"], "abcd"),
        ("customer_status", ["new", "returning", "cancelled", "new"], "abcd"),
        ("category", ["Baskets", "Lamps", "Removers", "Mugs"], "abcd"),
        ("Quantity", ["-1"] * 4, "abcd"),
    ],
)
def test_returns_cancellations_and_non_clicks_are_left_out_with_a_note(column, values, kept, reading):
    found = reading(funnel(column, values))
    assert items(found) == kept
    assert ("Left out" in said(found)) == (len(kept) < 4)
    assert items(reading(funnel(column, values), events="all")) == "abcd"


def test_a_status_on_an_orders_first_line_holds_for_the_order(reading):
    text = table(
        "Name,Email,Financial Status,Created at,Lineitem quantity,Lineitem sku",
        "#1,x@example.com,paid,2024-03-10,1,a",
        "#1,x@example.com,,2024-03-10,1,b",
        "#2,x@example.com,refunded,2024-03-11,1,c",
        "#2,x@example.com,,2024-03-11,1,d",
    )
    found = reading(text)
    assert items(found) == "ab"
    assert found.remarks.columns == {"user": "Email", "item": "Lineitem sku", "time": "Created at"}


def test_one_returned_line_does_not_take_its_order_along(reading):
    assert (
        items(reading(table("user,item,time,returned", "u,a,1,yes", "u,b,1,", "u,c,2,", "u,d,2,"))) == "bcd"
    )


@pytest.mark.parametrize("nobody", ["", "NA", r"\N", r"\\N", "NULL", "[NULL]", "nan", "(not set)", "Guest"])
def test_a_missing_user_is_no_user_and_the_session_is_offered(nobody, reading, refusal):
    text = table("order_id,user_session,user_id,item", f"o1,s1,{nobody},NA", f"o2,s2,{nobody},b", "o3,s3,7,c")
    assert "2 of 3 events have no user" in refusal(text)
    assert "--column log.user=user_session" in refusal(text)
    assert list(reading(text, drop_bad=True).log.user_ids) == ["7"]
    assert list(reading(text, columns={"log.user": "user_session"}).log.item_ids) == ["NA", "b", "c"]


@pytest.mark.parametrize("nothing", [r"\N", r"\\N", "(not set)"])
def test_a_warehouses_mark_for_no_value_is_no_item(nothing, reading, refusal):
    text = table("user,item,event", "u,a,view", f"u,{nothing},login", "u,b,view")
    assert items(reading(text)) == "ab"
    assert "1 of 3 events have no item" in refusal(text.replace("login", "view"))


@pytest.mark.parametrize(
    ("header", "other", "time"),
    [
        ("date,seen", ["2024-01-01 09:00", "2024-01-01 08:00", "2024-01-02 07:00"], "seen"),
        ("joined,seen", ["2024-01-01 09:00", "2024-01-01 08:00", "2024-01-02 07:00"], "seen"),
        ("date,shipped", ["2024-01-05 09:00", "2024-01-03 08:00", "2024-01-04 07:00"], "date"),
        ("date,loaded", ["2024-02-01 09:00"] * 3, "date"),
    ],
)
def test_a_day_yields_only_to_a_time_that_keeps_its_order(header, other, time, reading):
    rows = (f"u,{item},2024-01-0{day},{each}" for item, day, each in zip("abc", "112", other, strict=True))
    assert reading(table(f"user,item,{header}", *rows)).remarks.columns["time"] == time


def test_zero_is_a_user_unless_it_dwarfs_the_others(reading, refusal):
    others = [f"{user},a" for user in range(1, 30)]
    assert len(reading(table("user,item", "0,a", "0,b", *others)).log.user_ids) == 30
    assert "40 of 69 events have no user" in refusal(table("user,item", *["0,a"] * 40, *others))
    assert "User 'x' has 40 of 69" in said(reading(table("user,item", *["x,a"] * 40, *others)))


@pytest.mark.parametrize(
    ("header", "row", "user", "item"),
    [
        ("transaction_id,user_pseudo_id,item_id", "t,1.17,a", "user_pseudo_id", "item_id"),
        ("user_id,user_pseudo_id,item_id", ",1.17,a", "user_pseudo_id", "item_id"),
        ("fullVisitorId,visitId,productSKU", "1,2,a", "fullVisitorId", "productSKU"),
        ("order_id,customer_email,line_product_id", "1,x@example.com,a", "customer_email", "line_product_id"),
        ("customer_id,customer_unique_id,sku", "1,2,a", "customer_unique_id", "sku"),
        ("vendor_account_id,order_id,sku", "1,2,a", "order_id", "sku"),
        ("ga_session_id,is_new_user,sku", "1,0,a", "ga_session_id", "sku"),
        ("customer_order_id,customer_id,item_id,sku", "1,2,,a", "customer_id", "sku"),
    ],
)
def test_a_person_beats_a_visit_and_an_empty_column_is_passed_over(header, row, user, item, reading):
    assert reading(table(header, row, row)).remarks.columns == {"user": user, "item": item}


@pytest.mark.parametrize(
    ("row", "columns"),
    [
        ("{u},2014-05-01T10:1{n}:09Z,30050010{n},0", {"user": "1", "time": "2", "item": "3"}),
        ("2014-05-1{n},{u},p{n}", {"time": "1", "user": "2", "item": "3"}),
        ("151154506{n},{u},p{n}", {"time": "1", "user": "2", "item": "3"}),
        ("{u},20{n},40{n},151154506{n}", {"user": "1", "item": "2", "time": "4"}),
        ("{u},20{n},4{n},{kind},151154506{n}", {"user": "1", "item": "2", "event": "4", "time": "5"}),
        ("B00000000{u},A{n}XQ,4.0,140000000{n}", {"item": "1", "user": "2", "rating": "3", "time": "4"}),
        ("{u},123456789{n},4", {"user": "1", "item": "2", "rating": "3"}),
    ],
)
def test_columns_with_no_header_are_told_by_their_values(row, columns, reading):
    rows = (row.format(n=n, u=n // 3, kind=["pv", "buy"][n % 2]) for n in range(9))
    assert reading(table("", *rows), "log" if row.startswith("15") else None).remarks.columns == columns


@pytest.mark.parametrize(
    ("header", "item"),
    [
        ("user,asin,parent_asin", "parent_asin"),
        ("user,product_id,sku", "sku"),
        ("user,hue,ref", "ref"),
        ("", "3"),
    ],
)
def test_the_item_is_the_column_that_joins_the_other_files(header, item, reading):
    text = table(header, *(f"u{n // 3},c{n},p{n % 4}" for n in range(9)))
    found = reading(text, "log", known_ids=pd.Index(["p0", "p1", "p2", "p3", "p9"], dtype="str"))
    assert found.remarks.columns["item"] == item
    assert re.search(rf"item = (column |'){item}'? \(p0\)", found.remarks.shown)


def test_numbers_that_fall_among_the_ids_by_chance_do_not_overrule_a_name(reading):
    text = table("user,item,position", *(f"{n // 3},x{n},{n % 3}" for n in range(9)))
    assert (
        reading(text, known_ids=pd.Index(map(str, range(50)), dtype="str")).remarks.columns["item"] == "item"
    )


def test_two_plausible_readings_are_a_question_that_does_not_advise_dropping(refusal):
    for text, flag in [
        (table("user,asin,parent_asin", "u,c1,p", "u,c2,p"), "log.item"),
        (table("query,item", "jug,a", "jug,b"), "log.user"),
        (table("", "red jug,a", "red jug,b", "oak tray,c"), "log.user"),
        (table("user,item,shipped", "u,a,2024-01-01", "u,b,", "u,c,"), "log.time"),
    ]:
        message = refusal(text, "log")
        assert f"--column {flag}=NAME" in message
        assert "--drop-bad" not in message


def test_records_written_as_text_are_refused_with_that_cause(refusal):
    assert "pairs or records" in refusal(
        '[{"user": "u", "events": [["a", 1700000001], ["b", 1700000002]]}]', "log"
    )
    assert "pairs or records" in refusal(
        table("user,payload", 'u,"{""item"": 1}"', 'u,"{""item"": 2}"'), "log"
    )


def test_a_catalogue_is_taken_for_neither_a_log_nor_vectors(reading):
    assert (
        reading(table("sku,title,owner_user_id,qty,created_at", "a,Jug,1,5,2024-01-01")).kind == "catalogue"
    )
    assert (
        reading('{"title": "Jug", "features": ["red", "tall"], "parent_asin": "a"}\n', name="m.jsonl").kind
        == "catalogue"
    )


def test_a_stray_value_in_a_split_column_is_named(refusal):
    assert "(first: row 3, 'tset')" in refusal(funnel("split", ["train", "test", "tset", "Test."]))


def test_users_with_no_items_are_counted(reading):
    assert "2 of 5 rows, which have no items" in said(
        reading("0 5 6 7 8\n1\n2 3 4 5\n3\n4 9 8 7 6 5\n", name="a.txt")
    )


@pytest.mark.parametrize(
    ("column", "values", "marks"),
    [
        ("split", ["train", "train", "val", "test"], [0, 0, 1, 2]),
        ("eval_set", ["Training", "", "DEV", "hold-out"], [0, 0, 1, 2]),
        ("group", ["control", "test", "control", "test"], None),
        ("env", ["dev", "test", "dev", "test"], None),
        ("split", ["train"] * 4, None),
    ],
)
def test_a_split_column_is_known_by_its_values(column, values, marks, reading):
    log = reading(funnel(column, values)).log
    assert (None if log.marks is None else log.marks.tolist()) == marks
    assert (log.digest == reading(funnel("x", "1111")).log.digest) == (marks is None)


def sequences(found):
    return found.log.to_frame().groupby("user")["item"].agg(list).to_dict()


def test_the_reading_is_one_line_with_a_sample_of_each_role(reading):
    found = reading(table("visitor,sku,date,hue", "u,a,2024-01-31,red", "u,b,2024-02-01,red"))
    assert found.remarks.lines[0] == (
        "Read user = 'visitor' (u), item = 'sku' (a), time = 'date' (2024-01-31); not used: 'hue'."
    )


@pytest.mark.parametrize(
    "text",
    [
        table("user,item,day,seen", "u,b,1,2024-02-01", "u,a,31,2024-01-31"),
        table("user,item,year,month,day", "u,b,2024,2,1", "u,a,2024,1,31"),
        table("user,item,joined,seen", "u,b,2020-01-01,2024-02-01", "u,a,2020-01-01,2024-01-31"),
        table("user,item,timestamp,joined", "u,b,2,2020-01-01", "u,a,1,2020-01-01"),
        table("", "u,2024-02-01T10:00:00Z,30.25,-97.75,b", "u,2024-01-31T10:00:00Z,30.27,-97.74,a"),
    ],
)
def test_the_values_settle_which_column_is_the_time(text, reading):
    assert sequences(reading(text)) == {"u": ["a", "b"]}


@pytest.mark.parametrize(
    ("header", "row", "role"),
    [
        ("user,item,seen,billed", "u{a},p{b},2024-01-{n},2024-02-{m}", "time"),
        ("customer_id,household_id,item", "c{a},h{b},p{n}", "user"),
        ("user,item_id,product_id", "u{n},v{a},p{b}", "item"),
    ],
)
def test_two_columns_that_fit_a_role_are_a_question(header, row, role, refusal):
    rows = (row.format(a=n % 6, b=n % 7, n=n, m=38 - n) for n in range(10, 28))
    assert re.search(f"Both .* may hold the {role}", refusal(table(header, *rows), "log"))


def test_a_list_that_was_shown_is_no_view(reading):
    text = table(
        "user,item,event", "u,a,view_item_list", "u,b,view_item", "u,c,Product List Viewed", "u,d,view_cart"
    )
    assert sequences(reading(text, events="view")) == {"u": ["b"]}


def test_an_order_gives_its_list_of_products(reading):
    text = (
        '{"user": "u", "event": "Product Viewed", "properties": {"product_id": "a"}}\n'
        '{"user": "u", "event": "Order Completed", "properties": {"products": [{"sku": "b"}, {"sku": "c"}]}}\n'
    )
    assert sequences(reading(text, events="purchase")) == {"u": ["b", "c"]}
    assert sequences(reading(text)) == {"u": ["a", "b", "c"]}


@pytest.mark.parametrize("times", [("", "", "", ""), (",timestamp", ",50", ",60", ",70")])
def test_a_list_of_earlier_items_is_a_question_and_counts_each_once(times, reading, refusal):
    text = table(*map(str.__add__, ("user,item_id_list,item_id", "u,b a,c", "u,b a c,d", "v,c d,a"), times))
    assert "--column log.history=item_id_list" in refusal(text)
    assert sequences(reading(text, columns={"log.history": "item_id_list"})) == {
        "u": [*"bacd"],
        "v": [*"cda"],
    }
    assert sequences(reading(text, columns={"log.history": "none"})) == {"u": ["c", "d"], "v": ["a"]}


def test_trec_judgements_give_their_relevant_items(reading):
    assert sequences(reading("u 0 a7 1\nu 0 b7 0\nv 0 c7 2\n", "log")) == {"u": ["a7"], "v": ["c7"]}


def test_a_stray_byte_is_named_by_its_line(reading, refusal):
    data = b"item,title\n1,Jug\n2,Caf\xe9\n" + "3,24” wide\n".encode()
    assert re.search("line 3.*--encoding latin-1", refusal(data))
    assert reading(data, encoding="latin-1").catalogue.table["title"].iloc[1] == "Café"
