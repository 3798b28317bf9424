"""The architecture page is true, and the public API is typed and documented."""

import inspect
import pkgutil
import re
from pathlib import Path

import pytest

import evalcore
from evalcore.models import MODELS
from evalcore.scores import SCORES
from tests.planted import make_shop

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs" / "architecture.md").read_text("utf-8")
VERBS = [name for name in evalcore.__all__ if name.islower() and not name.startswith("_")]


def test_the_pages_new_score_and_model_reach_the_verdict_and_the_app(study, open_page, monkeypatch):
    for table in (SCORES, MODELS):
        monkeypatch.setattr(table, "methods", list(table))
    for example in re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL):
        assert len(example.splitlines()) <= 32
        exec(example, {})
    shop = make_shop()
    candidates = {"sharp": shop.vectors(0.2), "noise": shop.vectors(100)}
    result = evalcore.compare(
        candidates, log=shop.events, catalogue=shop.items, retrain="neighbours", study=study
    )
    values = result.to_frame().set_index(["method", "metric", "candidate"])["value"]
    for added in (("last-item", "ndcg"), ("neighbours", "macro_f1")):
        assert values[(*added, "sharp")] > 1.3 * values[(*added, "noise")]
    assert result.verdict("classify").winner == "sharp"
    assert not result.verdict("classify").provisional
    page = open_page("compare", study, task="classify")
    assert page.selectbox(key="model").options == ["Nearest neighbours"]


def test_the_page_names_every_layer_and_only_files_that_exist():
    layers = {module.name for module in pkgutil.iter_modules(evalcore.__path__) if module.ispkg}
    assert layers <= set(re.findall(r"`(\w+)`", PAGE))
    paths = re.findall(r"`(\w+/[\w/.]*)`", PAGE)
    assert [
        path for path in paths if not any((ROOT / top / path).exists() for top in ("", "evalcore", "tests"))
    ] == []


@pytest.mark.parametrize("name", VERBS)
def test_every_parameter_of_a_verb_is_annotated_and_documented(name):
    verb = getattr(evalcore, name)
    signature = inspect.signature(verb)
    assert signature.return_annotation is not signature.empty
    assert [each.name for each in signature.parameters.values() if each.annotation is each.empty] == []
    arguments = inspect.getdoc(verb).partition("Args:")[2]
    assert set(re.findall(r"^    \**(\w+): \S", arguments, re.MULTILINE)) == set(signature.parameters)


def test_no_verb_hides_a_package():
    assert not {module.name for module in pkgutil.iter_modules(evalcore.__path__)} & set(VERBS)
    assert all(inspect.isfunction(getattr(evalcore, name)) for name in VERBS)
