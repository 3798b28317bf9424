"""A user's own model, from Python, the command line and the app."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import evalcore
from tests.planted import make_shop

SHOP = make_shop()
CANDIDATES = {"sharp": SHOP.vectors(0.2), "soft": SHOP.vectors(1.5), "noise": SHOP.vectors(100)}
SOURCE = """
import functools
import numpy as np

LAST = 5

@functools.cache
def sign():
    return 1

class Mean:
    def __init__(self, power=1):
        self.power = power

    def fit(self, sequences, vectors, seed):
        print("fitting")
        self.vectors = vectors

    def scores(self, histories):
        return sign() * np.array([self.vectors[each[-LAST:]].mean(axis=0) for each in histories]) @ self.vectors.T
"""


def defined(source=SOURCE, **more):
    scope = {"__name__": "a_notebook", **more}
    exec(source, scope)
    return scope["Mean"]


def compared(retrain, **more):
    return evalcore.compare(CANDIDATES, log=SHOP.events, catalogue=SHOP.items, retrain=retrain, **more)


@pytest.fixture
def module(tmp_path, monkeypatch):
    """A working folder with a model's module, a log and a candidate."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    SHOP.events.to_csv("log.csv", index=False)
    pd.DataFrame(CANDIDATES["sharp"].vectors, SHOP.item_ids).add_prefix("d").to_csv("sharp.csv")
    Path("shop_models.py").write_text(SOURCE)
    yield tmp_path / "shop_models.py"
    sys.modules.pop("shop_models", None)


def test_own_models_get_a_verdict_and_agreement_and_stay_in_the_study(study, open_page):
    pipeline = make_pipeline(StandardScaler(), RidgeClassifier())
    result = compared({"ridge": pipeline, "averager": defined()()}, study=study)
    assert not hasattr(pipeline[-1], "coef_")
    for found in (result, evalcore.compare(study=study.folder)):
        for task, name in (("classify", "ridge"), ("recommend", "averager")):
            assert found.verdict(task).winner == "sharp"
            assert not found.verdict(task).provisional
            assert found.agreement(task, model=name).regret == 0
            assert found.plot_agreement(task).data
        assert (
            len(found.to_frame().query("method == 'averager' and metric == 'ndcg' and low < value < high"))
            >= 3
        )
    for visitor in (False, True):
        page = open_page("compare", study, visitor=visitor)
        assert page.selectbox(key="model").value == "averager"
        assert ("own-model" in [each.key for each in page.text_input]) != visitor


def test_a_changed_model_never_gets_an_old_result(study):
    def value(model):
        frame = compared({"mine": model}, study=study).to_frame()
        return frame.query("candidate == 'sharp' and method == 'mine' and metric == 'ndcg'")["value"].item()

    assert value(defined()()) > 1.5 * value(defined(SOURCE.replace("return 1", "return -1"))())


@pytest.mark.parametrize(("versions", "again"), [((None, None), True), ((1, 2), True), ((1, 1), False)])
def test_a_model_is_fitted_again_unless_it_states_the_same_version(study, monkeypatch, versions, again):
    model, values = defined(SOURCE.replace("return 1", "return int(os.environ['SIGN'])"), os=os), []
    for sign, model.version in zip(("1", "-1"), versions, strict=True):
        monkeypatch.setenv("SIGN", sign)
        model.scores.__globals__["sign"].cache_clear()
        found = evalcore.compare(CANDIDATES, log=SHOP.events, retrain={"mine": model}, study=study)
        values.append(found.verdict().row("sharp").score.value)
    assert values[1] < values[0] / 1.5 if again else values[1] == values[0]
    stored = evalcore.compare(study=study)
    assert stored.verdict().row("sharp").score.value == values[1]
    assert f"mine as fitted on {time.strftime('%Y-%m-%d')}" in stored.brief().how_sure


def test_two_models_of_one_version_keep_their_own_results():
    up, down = defined(), defined(SOURCE.replace("return 1", "return -1"))
    up.version = down.version = 1
    found = evalcore.compare(CANDIDATES, log=SHOP.events, retrain={"up": up, "down": down})
    up, down = (found.verdict_by("recommend", name).row("sharp").score.value for name in ("up", "down"))
    assert up > 1.5 * down


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (('print("fitting")', "raise KeyError('rank')"), "KeyError in fit: 'rank'"),
        (('print("fitting")', "raise SystemExit(3)"), "SystemExit in fit"),
        ((" @ self.vectors.T", ""), "returned the shape (400, 8), not (400, 180)"),
        (("return 1", "return np.nan"), "all NaN"),
    ],
)
def test_a_broken_model_fails_alone_with_its_cause(change, cause):
    result = compared({"broken": defined(SOURCE.replace(*change))(), "sound": defined()()})
    assert cause in str(result.failures)
    assert result.models("recommend") == ["sound"]


@pytest.mark.parametrize(
    ("retrain", "message"),
    [
        ({"mine": 3}, "is no model"),
        ({"lr": RidgeClassifier()}, "cannot name"),
        ("no_such_module:x", "Cannot import"),
    ],
)
def test_what_is_no_model_is_refused(retrain, message):
    with pytest.raises(evalcore.InputError, match=message):
        compared(retrain)


@pytest.mark.slow
def test_a_path_and_a_scripts_class_run_in_workers_and_leave_the_answer_clean(module):
    Path("script.py").write_text(
        SOURCE
        + """
if __name__ == "__main__":
    import evalcore
    from evalcore.cli import main
    evalcore.compare(["sharp.csv"], log="log.csv", retrain={"mine": Mean(2)}, study="study")
    main(["compare", "--study", "study", "--retrain", "shop_models:Mean", "--json"])
"""
    )
    environment = os.environ | {"EVALCORE_WORKERS": "2"}
    done = subprocess.run(
        [sys.executable, "script.py"], env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    assert "failed" not in done.stderr
    assert '"shop_models:Mean"' in json.dumps(json.loads(done.stdout))
    assert set(evalcore.compare(study="study").models("recommend")) == {"mine", "shop_models:Mean"}


def test_an_abandoned_job_or_a_link_never_imports_a_model(module, study, open_page):
    module.write_text(SOURCE.replace('print("fitting")', "import os; os._exit(9)"))
    line = [
        "compare",
        "sharp.csv",
        "--log",
        "log.csv",
        "--retrain",
        "shop_models:Mean",
        "--study",
        study.folder,
    ]
    assert subprocess.run([sys.executable, "-m", "evalcore", *line], check=False).returncode == 9
    module.write_text("open('imported', 'w').close()\n" + SOURCE)
    study = evalcore.Study(study.folder)
    abandoned = study.abandoned()
    study.resume()
    study.wait()
    assert {"Name the model again" in status.error for status in study.status(abandoned)} == {True}
    open_page("compare", study, **{"own-model": "shop_models:Mean"})
    assert not Path("imported").exists()
