import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from evalcore.domain import Catalogue, Embeddings, Interactions, Origin
from evalcore.readers import Source, read, read_catalogue, read_log
from evalcore.study.export import embeddings_parquet
from tests.readers.forms import FORMS, lines, read_embeddings, write_files, xlsx

AWKWARD_IDS = ["0108775015", "NA", "null", "9007199254740993", "café", "1E5", "-7", "True", "nan", "B00-X.1"]


def table(seed):
    rng = np.random.default_rng(seed)
    n_items, dim = rng.integers(10, 40), [2, 3, 7, 20][seed % 4]
    numeric = [str(key) for key in rng.choice(10**6, n_items, replace=False)]
    ids = [numeric, AWKWARD_IDS + numeric[10:], [f"sku{key}" for key in numeric]][seed % 3]
    vectors = rng.standard_normal((n_items, dim)) * 10.0 ** rng.integers(-2, 2)
    vectors[rng.random(vectors.shape) < 0.05] = 0
    return ids, vectors.astype(np.float32)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_one_table_has_the_same_digest(form, tmp_path):
    for seed in range(6):
        ids, vectors = table(seed)
        (run,) = read(write_files(tmp_path / str(seed), FORMS[form](ids, vectors))).runs
        assert list(run.item_ids) == ids
        assert run.digest == Embeddings(ids, vectors).digest


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(
    ids=st.lists(
        st.text('ab0,;"|=<\n\\é ', min_size=1).filter(lambda key: key == key.strip()),
        min_size=4,
        max_size=4,
        unique=True,
    ),
    vectors=arrays(np.float32, (4, 3), elements=st.floats(width=32, allow_nan=False, allow_infinity=False)),
)
def test_any_ids_and_any_finite_values_survive(ids, vectors):
    for form in ("csv", "csv, tabs", "cell, list", "parquet, list", "json lines"):
        ((name, content),) = FORMS[form](ids, vectors).items()
        run = read_embeddings(Source(name, content.encode() if isinstance(content, str) else content))
        assert run.digest == Embeddings(ids, vectors).digest, form


def test_python_objects_have_the_digest_of_their_files():
    ids, vectors = table(1)
    objects = [
        (ids, vectors),
        (np.array(ids), vectors.astype(float)),
        dict(zip(ids, vectors, strict=True)),
        pd.DataFrame(vectors, index=ids),
        pd.DataFrame({"item": ids, "embedding": list(vectors)}),
        pd.Series(list(vectors), index=ids),
        pa.table({"id": ids, "vector": vectors.tolist()}),
        Embeddings(ids, vectors),
    ]
    assert {read_embeddings(each).digest for each in objects} == {Embeddings(ids, vectors).digest}


def test_gensim_objects_and_the_files_that_gensim_writes_read_alike(tmp_path):
    keyed = pytest.importorskip("gensim.models").KeyedVectors(20)
    keyed.add_vectors(*table(7))
    keyed.save_word2vec_format(tmp_path / "text")
    keyed.save_word2vec_format(tmp_path / "binary", binary=True)
    digests = {read_embeddings(each).digest for each in (keyed, tmp_path / "text", tmp_path / "binary")}
    assert digests == {Embeddings(*table(7)).digest}


def test_an_exported_run_comes_back_with_its_origin():
    run = Embeddings(*table(1), Origin("item2vec", {"dim": 3}, 4, "key", None))
    again = read_embeddings(Source("run.parquet", embeddings_parquet(run)))
    assert (again.digest, again.origin) == (run.digest, run.origin)


def events():
    rng = np.random.default_rng(0)
    times = pd.to_datetime(1_600_000_000 + rng.integers(10**7, size=60), unit="s")
    return pd.DataFrame(
        {"user": rng.integers(8, size=60), "item": rng.choice(AWKWARD_IDS, 60), "timestamp": times}
    )


def timed(frame, spell):
    return frame.assign(timestamp=spell(frame["timestamp"])).to_csv(index=False)


def seconds(times):
    return times.astype("datetime64[s]").astype("int64")


LOG_FORMS = {
    "iso": lambda f: f.to_csv(index=False),
    "iso with a zone": lambda f: timed(f, lambda t: t.dt.tz_localize("UTC").dt.tz_convert("Europe/Berlin")),
    "iso with Z": lambda f: timed(f, lambda t: t.dt.strftime("%Y-%m-%dT%H:%M:%S.000Z")),
    "day first": lambda f: timed(f, lambda t: t.dt.strftime("%d.%m.%Y %H:%M:%S")),
    "month first": lambda f: timed(f, lambda t: t.dt.strftime("%m/%d/%y %I:%M:%S %p")),
    "named months": lambda f: timed(f, lambda t: t.dt.strftime("%d %b %Y %H:%M:%S")),
    "compact": lambda f: timed(f, lambda t: t.dt.strftime("%Y%m%d%H%M%S")),
    "seconds": lambda f: timed(f, seconds),
    "seconds as floats": lambda f: timed(f, lambda t: seconds(t) * 1.0),
    "milliseconds": lambda f: timed(f, lambda t: seconds(t) * 1000),
    "serials": lambda f: timed(f, lambda t: seconds(t) / 86_400 + 25_569),
    "date and clock": lambda f: (
        f[["user", "item"]].assign(Date=f["timestamp"].dt.date, Time=f["timestamp"].dt.time).to_csv()
    ),
    "no header": lambda f: f.to_csv(index=False, header=False, sep="\t"),
    "other names": lambda f: f.set_axis(["Customer ID", "StockCode", "InvoiceDate"], axis=1).to_csv(sep=";"),
    "user beats basket": lambda f: f.assign(basket_id=f.index).iloc[:, ::-1].to_csv(index=False),
    "users through floats": lambda f: f.astype({"user": float}).to_csv(index=False),
    "shuffled rows": lambda f: f.sample(frac=1, random_state=0).to_parquet(),
    "parquet in nanoseconds": lambda f: f.astype(
        {"timestamp": "datetime64[ns]", "item": "category"}
    ).to_parquet(),
    "RecBole": lambda f: (
        timed(f, seconds)
        .replace(",", "\t")
        .replace("user\titem\ttimestamp", "user_id:token\titem_id:token\ttimestamp:float")
    ),
    "json lines": lambda f: f.to_json(orient="records", lines=True, date_format="iso"),
    "xlsx": xlsx,
}


@pytest.mark.parametrize("form", LOG_FORMS)
def test_every_form_of_one_log_has_the_same_digest(form, reading):
    frame = events()
    expected = Interactions.from_events(frame["user"].astype(str), frame["item"], seconds(frame["timestamp"]))
    assert reading(LOG_FORMS[form](frame)).log.digest == expected.digest == read_log(frame).digest


@pytest.mark.parametrize(
    "text",
    [
        "1 7 3 9\n2 4\n3 5 6\n",
        "1,7,3,9\n2,4\n3,5,6\n",
        "1,7,3,9\n2,4,,\n3,5,6,\n",
        "user\titems\n1\t7 3 9\n2\t4\n3\t5 6\n",
        'user,items\n1,"[7, 3, 9]"\n2,[4]\n3,"[5, 6]"\n',
        json.dumps({"1": [7, 3, 9], "2": [4], "3": [5, 6]}),
        lines(["1 7", "2 4", "1 3", "3 5", "3 6", "1 9"]),
    ],
)
def test_one_line_for_each_user_keeps_the_order_of_its_items(text, reading):
    frame = reading(text, "log").log.to_frame()
    assert frame.groupby("user")["item"].agg("".join).to_dict() == {"1": "739", "2": "4", "3": "56"}


def test_every_form_of_one_catalogue_has_the_same_digest(reading):
    titles = ['12" record', "Café, crème", 'Say "hi"', "two\nlines", "=1+1x", *"vwxyz"]
    frame = pd.DataFrame(
        {"item": AWKWARD_IDS, "title": titles, "label": ["a", "b"] * 5, "price": np.arange(10) * 512.25}
    )
    forms = [
        frame.to_csv(index=False),
        frame.to_csv(sep="\t").encode("utf-16"),
        frame.to_csv(sep=";", decimal=",", index=False).encode("cp1252"),
        frame.assign(price=frame["price"].map("${:,.2f}".format)).to_csv(index=False),
        frame.set_index("item").to_parquet(),
        frame.to_json(orient="records"),
        xlsx(frame.assign(title=frame["title"].str.replace("=", "\u2009=")), startrow=2),
    ]
    digests = [reading(form).catalogue.digest for form in forms]
    assert digests == [Catalogue(frame.set_index("item")).digest] * len(forms)
    assert read_catalogue(frame).digest == digests[0]
