"""Nested records, odd types and labels, as databases and shops export them."""

import json
import uuid
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

from evalcore.domain import InputError
from evalcore.readers import ReadOptions, read
from tests.readers.forms import lines, npy, parquet, read_candidates, zipped

VECTORS = [[0.5, -1.25], [0.25, 3.5], [1.5, 0.125]]
POINTS = [{"id": key, "vector": vector} for key, vector in zip("abc", VECTORS, strict=True)]
HITS = [{"_id": each["id"], "_source": {"embedding": each["vector"]}} for each in POINTS]


def notes(found):
    return " ".join(found.remarks.notes)


def content(found):
    (run,) = found.runs
    return list(run.item_ids), run.vectors.tolist()


def events(found):
    return found.log.to_frame()[["user", "item"]].agg("".join, axis=1).tolist()


@pytest.mark.parametrize(
    "data",
    [
        json.dumps({"result": {"points": POINTS, "next_page_offset": None}, "status": "ok"}),
        json.dumps({"took": 1, "_shards": {"total": 1}, "hits": {"total": {"value": 3}, "hits": HITS}}),
        json.dumps({"data": {"Get": {"Product": POINTS}}}),
        json.dumps({"id": "response-1", "matches": POINTS}),
        lines(json.dumps({"result": {"points": page}}) for page in (POINTS[:2], POINTS[2:])),
        parquet(id=list("abc"), v=[{"list": [{"element": x} for x in row]} for row in VECTORS]),
        parquet(id=list("abc"), v=[[{"element": x} for x in row] for row in VECTORS]),
        parquet(id=list("abc"), result=[{"embedding": row, "tokens": 3} for row in VECTORS]),
        parquet(id=list("abc"), v=VECTORS, image=[b"\xff\xd8\xff" * 99] * 3),
    ],
    ids=["qdrant", "elastic", "weaviate", "response", "pages", "bigquery", "elements", "struct", "image"],
)
def test_vectors_are_found_however_they_are_wrapped(data, reading):
    assert content(reading(data)) == (list("abc"), VECTORS)


@pytest.mark.parametrize("view", [pa.list_view, pa.large_list_view])
def test_list_views_are_lists(view):
    table = pa.table({"id": list("abc"), "v": pa.array(VECTORS, view(pa.float32()))})
    assert content(read(table.take([2, 0]))) == (["c", "a"], [VECTORS[2], VECTORS[0]])


@pytest.mark.parametrize(
    "records",
    [
        [
            {"session": "u", "ts": 9, "events": [{"sku": "b", "ts": 2}, {"sku": "a", "ts": 1}]},
            {"session": "w", "ts": 9, "events": []},
            {"session": "v", "ts": 9, "events": [{"sku": "c", "ts": 3}]},
        ],
        [
            {"id": 1, "customer": {"id": "u"}, "line_items": [{"id": 7, "sku": "a"}, {"id": 8, "sku": "b"}]},
            {"id": 2, "customer": {"id": "v"}, "line_items": [{"id": 9, "sku": "c"}]},
        ],
        [
            {
                "user": "u",
                "visits": [
                    {"day": 1, "seen": [{"item": "a", "n": 1}]},
                    {"day": 2, "seen": [{"item": "b", "n": 1}]},
                ],
            },
            {"user": "v", "visits": [{"day": 1, "seen": [{"item": "c", "n": 1}]}]},
        ],
        [
            {"user_id": user, "params": [{"key": "page", "value": 1}], "items": [{"item_id": item}]}
            for user, item in ("ua", "ub", "vc")
        ],
    ],
    ids=["sessions", "orders", "two levels", "analytics"],
)
def test_events_inside_records_are_rows(records, reading):
    assert events(reading(lines(map(json.dumps, records)))) == ["ua", "ub", "vc"]
    assert events(read(pa.Table.from_pylist(records))) == ["ua", "ub", "vc"]


def test_a_map_from_users_to_their_events_is_a_log(reading):
    sessions = {"u": [{"item": "a", "ts": 1}, {"item": "b", "ts": 2}], "v": [{"item": "c", "ts": 3}]}
    assert events(reading(json.dumps(sessions))) == ["ua", "ub", "vc"]


def test_two_lists_of_items_are_a_question_and_one_further_down_is_no_rival(reading, refusal):
    record = {"user": "u", "views": [{"sku": "a", "n": 1}], "purchases": [{"sku": "b", "n": 1}]}
    data = lines([json.dumps(record), json.dumps(record | {"user": "v"})])
    assert "'views', 'purchases'" in refusal(data)
    assert events(reading(data, part="purchases")) == ["ub", "vb"]
    order = {"user": "u", "shipments": [{"n": 1, "lines": record["views"]}], "lines": record["purchases"]}
    assert events(reading(json.dumps([order]))) == ["ub"]


def test_a_sessions_start_is_not_the_time_of_its_events(reading):
    seen = [
        {"sku": item, "ts": 1_700_000_000 + second} for item, second in zip("dbca", (4, 2, 3, 1), strict=True)
    ]
    found = reading(json.dumps([{"session": "u", "timestamp": 1_700_000_000, "events": seen}]))
    assert (found.remarks.columns["time"], events(found)) == ("ts", ["ua", "ub", "uc", "ud"])


@pytest.mark.parametrize("name", ["_COL_{}", "_c{}", "column{}", "int64_field_{}", "f{}_"])
def test_names_that_a_warehouse_made_up_are_no_header(name, reading):
    def export(*columns):
        return parquet(**{name.format(place): column for place, column in enumerate(columns)})

    assert content(reading(export([7, 8, 9], *zip(*VECTORS, strict=True)))) == (list("789"), VECTORS)
    log = export(list("uuv"), list("bac"), [1_700_000_002, 1_700_000_001, 1_700_000_003])
    assert events(reading(log)) == ["ua", "ub", "vc"]
    assert events(reading(log, "log", columns={"user": name.format(1), "item": name.format(0)}))[0] == "au"


def test_a_products_variants_are_no_rows(reading):
    products = [
        {"id": key, "title": "Jug", "variants": [{"id": 1, "sku": "s"}, {"id": 2, "sku": "t"}]}
        for key in "ab"
    ]
    assert list(reading(json.dumps({"products": products})).catalogue.item_ids) == ["a", "b"]


def test_fvecs_is_read_and_its_lists_of_neighbours_are_refused(reading, refusal):
    def written(matrix):
        return b"".join(np.int32(2).tobytes() + row.tobytes() for row in matrix)

    assert content(reading(written(np.float32(VECTORS)), ids=list("abc"))) == (list("abc"), VECTORS)
    assert ".ivecs" in refusal(written(np.int32([[4, 7], [0, 9]])))
    assert ".bvecs" in refusal((np.int32(8).tobytes() + bytes(range(100, 108))) * 3)
    assert "sparse" in refusal('id,embedding\na,"{1:0.5,3:0.25}/5"\nb,"{2:1.5}/5"\n')


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pa.array([uuid.UUID(int=1).bytes], pa.uuid()), "00000000-0000-0000-0000-000000000001"),
        (pa.array([b"\xfe" * 16]), "fefefefe-fefe-fefe-fefe-fefefefefefe"),
        (pa.array([b"sixteen letters!"], pa.binary(16)), "sixteen letters!"),
        (pa.array([Decimal(9007199254740993)], pa.decimal128(38, 9)), "9007199254740993"),
    ],
)
def test_uuids_and_decimals_are_ids_in_every_kind_of_file(column, expected, reading):
    unused = {"thumbnail": [b"\xff\x00"], "waited": pa.array([1], pa.duration("s"))}
    assert list(reading(parquet(item=column, v=[[1.0]], **unused)).runs[0].item_ids) == [expected]
    assert list(reading(parquet(item=column, label=["x"], **unused)).catalogue.item_ids) == [expected]
    assert list(reading(parquet(item=column, user=column, **unused)).log.item_ids) == [expected]


@pytest.mark.parametrize("width", [2, 20])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_header_repeated_in_joined_files_is_no_row(width, encoding, reading):
    header = "id," + ",".join(f"d{place}" for place in range(width))
    found = reading(b"".join(f"{header}\n{key}{',0.5' * width}\n".encode(encoding) for key in "abc"))
    assert content(found) == (list("abc"), [[0.5] * width] * 3)
    assert "2 row(s) that repeat the header" in notes(found)


def test_labels_that_differ_only_in_spelling_are_one_class(reading):
    spellings = ["Café", "Cafe\u0301", "Café", "Pet food", "PET\u00a0 FOOD", "Pet food", "Pets", ""]
    found = reading("item,label\n" + lines(f"i{row},{label}" for row, label in enumerate(spellings)))
    assert found.catalogue.table["label"].value_counts().to_dict() == {"Café": 3, "Pet food": 3, "Pets": 1}
    assert "2 labels differ" in notes(found)


@pytest.mark.parametrize(
    "data",
    [
        "item\tclass:token_seq\na\tComedy Drama\nb\tWar\n",
        "item\tgenres\na\t['Comedy', 'Drama']\nb\t['War']\n",
        'item\tgenres\na\t[["Comedy","Drama"]]\nb\t[["War"]]\n',
        "item\tgenres\na\t{Comedy,Drama}\nb\t{War}\n",
        "item\tgenres\na\tComedy, Drama\nb\tWar\n",
        "item\tgenres\na\tComedy/Drama\nb\tWar\n",
        parquet(item=["a", "b"], genres=[["Comedy", "Drama"], ["War"]]),
        parquet(item=["a", "b"], genres=[[{"name": "Comedy"}, {"name": "Drama"}], [{"name": "War"}]]),
    ],
    ids=range(8),
)
def test_a_rule_picks_from_any_list_of_labels(data, reading):
    for rule, expected in (("first", "Comedy"), ("last", "Drama")):
        assert reading(data, labels=rule).catalogue.table["label"].tolist() == [expected, "War"]


def test_the_item_of_a_catalogue_tells_its_rows_apart(reading, refusal):
    found = reading("product_code,article_id,department_name\n1,11,x\n1,12,x\n2,21,y\n", "catalogue")
    assert found.catalogue.table["label"].to_dict() == {"11": "x", "12": "x", "21": "y"}
    found = reading("Slug,Title,Variant Price\njug,Jug,8\njug,,11\nlamp,Lamp,25\n")
    assert list(found.catalogue.item_ids) == ["jug", "lamp"]
    assert "--drop-bad" not in refusal("id,product_code,title\n1,p,A\n2,p,B\n3,q,C\n")


def test_a_price_or_a_link_is_no_label(reading):
    for text in (
        "1|Jug|http://a.example/1\n2|Lamp|http://a.example/2\n",
        "item,title,target\na,Jug,9.99\nb,Lamp,4.50\n",
    ):
        assert list(reading(text, "catalogue").catalogue.table) == ["title"]


def test_an_id_list_may_have_a_heading(reading):
    files = {"vectors.tsv": "0.1\t0.5\n0.7\t-0.2\n", "metadata.tsv": "label\njug\nlamp\n"}
    assert list(reading(zipped(files)).runs[0].item_ids) == ["jug", "lamp"]


def test_packed_bits_are_asked_about_and_quantised_numbers_are_not(reading, refusal):
    floats = np.random.default_rng(0).standard_normal((40, 64))
    packed, signs = np.packbits(floats > 0, axis=1), np.sign(floats)
    assert "--packed-bits" in refusal(npy(packed), row_numbers=True)
    assert reading(npy(packed), row_numbers=True, packed_bits=False).runs[0].dim == 8
    signed = (packed.astype(int) - 128).astype(np.int8)
    assert "--packed-bits" in refusal(npy(signed), row_numbers=True)
    assert reading(npy(np.int8(30 * floats)), row_numbers=True).runs[0].dim == 64
    for data in (npy(packed), npy(signed), parquet(embedding=[row.tobytes() for row in packed])):
        assert np.array_equal(reading(data, row_numbers=True, packed_bits=True).runs[0].vectors, signs)
    quantised = (255 * (floats - floats.min()) / np.ptp(floats)).astype(np.uint8)
    assert reading(npy(quantised), row_numbers=True).runs[0].dim == 64
    assert reading(npy(floats), row_numbers=True, packed_bits=True).runs[0].dim == 64


def test_the_user_overrules_the_encoding_the_delimiter_and_the_dimensions(reading):
    found = reading("item~title\n1~Чайник, 2,5 л\n".encode("cp1251"), encoding="windows-1251", delimiter="~")
    assert found.catalogue.table["title"].tolist() == ["Чайник, 2,5 л"]
    found = reading("id,x,mass,y,z\na,0.5,9.5,1.5,2.5\n", columns={"vector": "y..z,x"})
    assert content(found) == (["a"], [[1.5, 2.5, 0.5]])
    with pytest.raises(InputError, match="no encoding"):
        ReadOptions(encoding="klingon")


def test_utf_8_stays_utf_8_however_odd_and_other_text_is_asked_about(reading, refusal):
    assert reading("item,title\n0,°C \u200b★\n").catalogue.table["title"].tolist() == ["°C \u200b★"]
    japanese = "item,title\n0,、。あ\n".encode("shift_jis")
    assert "--encoding" in refusal(japanese + b"\n" * (len(japanese) % 2))
    assert reading(japanese, encoding="shift_jis").catalogue.table["title"].tolist() == ["、。あ"]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("title", ["Jug", "Café", "Crème", "ØÜß"])
@pytest.mark.parametrize("rows", [1, 400])
def test_text_needs_no_byte_order_mark(encoding, title, rows, reading):
    text = "item,title\n" + lines(f"{row},{title}" for row in range(rows))
    assert reading(text.encode(encoding)).catalogue.digest == reading(text).catalogue.digest


@pytest.mark.parametrize("end", ["\r", "\r\n", "\r\r\n"])
def test_any_line_end_ends_a_line(end, reading):
    assert list(reading(f"item,label{end}a,x{end}b,y{end}").catalogue.item_ids) == ["a", "b"]


def test_leaving_out_rows_is_not_advised_when_none_would_be_left(refusal):
    message = refusal("id,d0,d1,d2\na,0.5,,1.5\nb,1.5,,0.5\n")
    assert "empty: 'd1'" in message
    assert "--drop-bad" not in message


def test_a_message_calls_a_named_array_by_its_name():
    with pytest.raises(InputError, match=r"^mine: It has 3 vectors but no ids"):
        read_candidates({"mine": np.array(VECTORS)})
