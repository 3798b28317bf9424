import base64
import html
import io
import re

import pandas as pd
import pytest

from evalcore import compare
from evalcore.domain import Embeddings
from tests.planted import make_shop

SHOP = make_shop()
HOSTILE = "=1+1</script><img src=x>"
FLAT = Embeddings(SHOP.item_ids, SHOP.vectors().vectors * 0 + 1)


@pytest.fixture(scope="module")
def comparison():
    runs = {"good": [SHOP.vectors(seed=seed, rotated=True) for seed in range(3)], HOSTILE: FLAT}
    return compare(runs, log=SHOP.events, catalogue=SHOP.items, retrain="lr", max_users=321)


@pytest.fixture(scope="module")
def body(comparison, tmp_path_factory):
    return (
        comparison.report(tmp_path_factory.mktemp("report") / "new" / "r.html")
        .read_text("utf-8")
        .split("</head>")[-1]
    )


def downloads(body):
    links = re.findall(r'download="([^"]+)" href="data:text/csv;base64,([^"]+)"', body)
    return {name: pd.read_csv(io.BytesIO(base64.b64decode(content))) for name, content in links}


def test_it_holds_the_verdicts_the_runs_the_agreement_and_the_caveats(comparison, body):
    text = html.unescape(body)
    for sentence in (
        *comparison.verdicts,
        comparison.agreement("classify").sentence(),
        *comparison.caveats(),
    ):
        assert str(sentence) in text
    assert "3 runs put an item in 3 places" in text
    assert body.count("Plotly.newPlot") == 1 + sum(bool(each.figure) for each in comparison.sections())


def test_it_names_the_unhealthy_candidate(body):
    assert f"found a serious problem in “{HOSTILE}”" in html.unescape(body)


def test_it_holds_what_is_needed_to_repeat_it(body):
    tables = downloads(body)
    assert {SHOP.log.digest, FLAT.digest} <= set(tables["inputs.csv"]["SHA-256 digest"])
    assert tables["settings.csv"].set_index("setting").loc["max_users", "value"] == "321"
    assert tables["versions.csv"].set_index("part").loc["pandas", "version"] == pd.__version__


def test_every_table_downloads_with_the_values_of_the_comparison(comparison, body):
    tables = downloads(body)
    assert len(tables) >= body.count("<table>")
    assert tables["macro-f1-under-each-method.csv"]["lr"].tolist() == pytest.approx(
        comparison.summary("classify")["lr"].tolist()
    )


def test_no_download_holds_a_figure_as_words(body):
    for name, table in downloads(body).items():
        cells = table.astype(str).stack().dropna()
        assert not cells.str.match(r"'[+-]\d|0\.\d+( to |\*)").any(), name


def test_a_hostile_name_stays_text_in_the_page_its_charts_and_its_spreadsheets(body):
    assert "<img" not in body
    assert body.count("</script>") == body.count("<script")
    assert f"'{HOSTILE}" in set(downloads(body)["ndcg-under-each-method.csv"]["candidate"])
