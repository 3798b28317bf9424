"""The widgets in a real JupyterLab."""

import os
import secrets
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

from evalcore import compare
from tests.browser.driving import await_port, free_port
from tests.planted import make_shop

SHOP = make_shop()
CELLS = [
    "import evalcore\nevalcore.stability('good', study='study', swap='none').widget()",
    "evalcore.compare(study='study').widget()",
]


@pytest.fixture
def notebook_url(tmp_path):
    items = SHOP.items.set_index("item")
    items.loc["i0042", "title"] = "Smoked <b>paprika</b>"
    runs = {
        "good": [SHOP.vectors(seed=seed, rotated=True) for seed in range(3)],
        "<i>poor": SHOP.vectors(3.0),
    }
    compare(runs, log=SHOP.events, catalogue=items.reset_index(), retrain="lr,svm", study=tmp_path / "study")
    cells = [nbformat.v4.new_code_cell(cell) for cell in CELLS]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), tmp_path / "widgets.ipynb")
    port, token = free_port(), secrets.token_hex(8)
    settings = [
        *(
            "--ip=127.0.0.1",
            f"--port={port}",
            "--no-browser",
            "--allow-root",
            f"--IdentityProvider.token={token}",
        ),
        # It would otherwise ask the internet for news, updates and extensions.
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    own = {
        name: str(tmp_path / "jupyter")
        for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    }
    own["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    server = subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *settings], cwd=tmp_path, env=os.environ | own
    )
    try:
        assert await_port(port, server), "JupyterLab did not start."
        yield f"http://127.0.0.1:{port}/lab/tree/widgets.ipynb?token={token}"
    finally:
        server.terminate()
        server.wait()


def test_the_widgets_redraw_for_an_item_a_task_a_use_a_metric_and_a_model(visit, notebook_url):
    page = visit(notebook_url, wait=False, viewport={"width": 1440, "height": 2000})
    page.get_by_text("(ipykernel) | Idle").wait_for()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator('.lm-Menu [data-command="runmenu:run-all"]').click()
    runs, verdict = (page.locator(".jp-Cell").nth(place).locator(".widget-vbox") for place in (0, 1))

    expect(runs).to_contain_text("3 runs put an item in 3 places")
    runs.get_by_label("Search").fill("paprika")
    runs.get_by_label("Search").press("Enter")
    expect(runs.locator(".legendtext")).to_have_text("Smoked <b>paprika</b> (i0042)")

    axis = verdict.locator(".xtitle")
    expect(axis).to_have_text("Kernel score (NDCG)")
    verdict.get_by_label("Metric").select_option("Recall@20")
    expect(axis).to_have_text("Kernel score (Recall@20)")
    verdict.get_by_label("Use", exact=True).select_option("Similar items")
    expect(axis).to_have_text("Nearest neighbours (Recall@20)")
    verdict.get_by_label("Task").select_option(index=1)
    expect(axis).to_have_text("Logistic regression (macro-F1)")
    verdict.get_by_label("Model").select_option("Support vector machine")
    expect(axis).to_have_text("Support vector machine (macro-F1)")
    expect(verdict).to_contain_text("“good” looks best. “good” may have seen the test's answers.")
    expect(verdict.locator(".ytick").nth(1)).to_have_text("<i>poor")
