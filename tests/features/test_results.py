"""What holds for every result: it prints short, draws itself, and can be audited."""

import json
from datetime import UTC, datetime

import pandas as pd
import pytest
from plotly.graph_objects import Figure

import evalcore
from tests.planted import make_shop

SHOP = make_shop()
GOOD, POOR = SHOP.vectors(), SHOP.vectors(3.0)
ARMS = pd.DataFrame({"arm": ["control", "new"], "visitors": [10_000, 10_000], "conversions": [500, 600]})
USERS = (SHOP.log.user_ids, GOOD.vectors[SHOP.log.items[: len(SHOP.log.user_ids)] % len(GOOD)])
VERBS = {
    "inspect": (lambda: evalcore.inspect(GOOD, log=SHOP.events), [SHOP.log, GOOD]),
    "inspect two": (lambda: evalcore.inspect(GOOD, POOR), [GOOD, POOR]),
    "split": (lambda: evalcore.split(SHOP.events), [SHOP.log]),
    "train": (lambda: evalcore.train("svd", log=SHOP.events, dim=4), [SHOP.log]),
    "derive": (lambda: evalcore.derive({"good": GOOD}, int8=True), [GOOD]),
    "stability": (lambda: evalcore.stability([GOOD, POOR]), [GOOD, POOR]),
    "ship": (lambda: evalcore.ship(GOOD, POOR), [GOOD, POOR]),
    "explore": (lambda: evalcore.explore(GOOD, POOR), [GOOD, POOR]),
}


@pytest.fixture(scope="module")
def comparison():
    return evalcore.compare({"good": GOOD, "poor": POOR}, catalogue=SHOP.items, retrain="lr", current="poor")


@pytest.fixture
def assert_shows_itself(monkeypatch):
    def check(result):
        shown = []
        monkeypatch.setattr("IPython.display.display", lambda bundle, **options: shown.append(bundle))
        monkeypatch.setattr("plotly.io.renderers.default", "plotly_mimetype")
        result._ipython_display_()
        assert shown[0]["text/plain"] == str(result)
        assert 20 < len(str(result)) < 700
        assert sum("application/vnd.plotly.v1+json" in bundle for bundle in shown) == 1
        assert isinstance(result.plot(), Figure)

    return check


@pytest.mark.parametrize("verb", VERBS)
def test_a_verbs_result_shows_itself_and_names_its_inputs(verb, assert_shows_itself):
    call, given = VERBS[verb]
    assert_shows_itself(result := call())
    assert [each["digest"] for each in result.to_json()["inputs"]] == [each.digest for each in given]


@pytest.mark.parametrize("part", ["verdict", "decision", "brief", "sizes", "agreement"])
def test_a_comparisons_part_shows_itself(comparison, part, assert_shows_itself):
    assert_shows_itself(getattr(comparison, part)())


def test_the_ship_report_carries_the_version_and_both_digests():
    report = evalcore.ship(GOOD, POOR).to_html()
    assert all(fact in report for fact in (f"Workbench {evalcore.__version__}", GOOD.digest, POOR.digest))


def test_the_digest_of_an_online_test_follows_its_figures(assert_shows_itself):
    first, second = evalcore.online(ARMS), evalcore.online(ARMS.assign(conversions=[500, 601]))
    assert_shows_itself(first)
    assert first.inputs[0]["digest"] != second.inputs[0]["digest"]


@pytest.mark.slow
def test_the_json_and_the_report_carry_the_version_the_time_and_every_digest(cli, tmp_path):
    study, report = tmp_path / "study", tmp_path / "report.html"
    given = {"log": SHOP.events, "user_vectors": {"good": USERS}, "scores": {"good": 0.3, "poor": 0.1}}
    evalcore.compare({"good": GOOD, "poor": POOR}, study=study, **given)
    found = json.loads(cli("compare", "good", "--study", study, "--json", "--report", report).out)
    assert cli("--version").out == f"evalcore {found['version']}\n" == f"evalcore {evalcore.__version__}\n"
    assert 0 <= (datetime.now(UTC) - datetime.fromisoformat(found["created"])).total_seconds() < 3600
    assert [(each["kind"], each["candidate"]) for each in found["inputs"]] == [
        ("log", None),
        ("vectors of items", "good"),
        ("vectors of users", "good"),
        ("scores", "good"),
    ]
    facts = found["version"], f"Created {found['created'][:4]}", *(each["digest"] for each in found["inputs"])
    assert all(fact in report.read_text("utf-8") for fact in facts)
