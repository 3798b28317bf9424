"""The app on its demo against an empty Streamlit app: the time to the first chart, and the cost of a click.

    python -m benchmarks.app [--repeats 3]

Both run in Chromium, which must be on PATH. A start lasts from the command until the page shows its chart
(the empty app: its one control). A rerun lasts from the browser's message until the server's last answer.
"""

import argparse
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.timing import print_table

EMPTY_APP = 'import streamlit as st\nst.title("Empty")\nst.selectbox("Metric", ["a", "b", "c"])\n'
EMPTY_FLAGS = "--server.address 127.0.0.1 --server.headless true --browser.gatherUsageStats false"
# The product turns these off to save time, so the peer does too.
EMPTY_FLAGS += " --server.fileWatcherType none --runner.postScriptGC false"
CHART = ".js-plotly-plot .main-svg"

STOPWATCH = """
const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (message) {
  if (!this.watched) this.addEventListener("message", (event) => (window.answered = event.timeStamp));
  this.watched = true;
  window.asked = performance.now();
  return send.call(this, message);
};
"""


@contextmanager
def opened(browser: Browser, command: list[str], first: str) -> Iterator[tuple[Page, float]]:
    """Runs a server whose last flag is the port. Gives its page, and the seconds until ``first`` showed."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.set_default_timeout(120_000)
    page.add_init_script(STOPWATCH)
    started = time.perf_counter()
    with subprocess.Popen([*command, str(port)], stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None and not listens(port):
                time.sleep(0.01)
            page.goto(f"http://127.0.0.1:{port}")
            page.locator(first).first.wait_for()
            yield page, time.perf_counter() - started
        finally:
            page.close()
            server.kill()


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def settle(page: Page) -> None:
    page.wait_for_function("window.answered > window.asked && performance.now() - window.answered > 250")
    page.locator('[data-test-script-state="notRunning"]').wait_for()


def rerun_seconds(page: Page, click: Callable[[int], None], turns: int = 6) -> float:
    seconds = []
    for turn in range(turns):
        settle(page)
        before = page.evaluate("window.asked")
        click(turn)
        page.wait_for_function(f"window.asked > {before}")
        settle(page)
        seconds.append(page.evaluate("window.answered - window.asked") / 1000)
    return median(seconds)


def changing(page: Page, label: str) -> Callable[[int], None]:
    """Picks the first option that is not the present one, and so goes back and forth between two."""
    box = page.get_by_role("combobox", name=label).first

    def click(turn: int) -> None:
        box.click()
        page.get_by_role("option", selected=False).first.click()

    return click


def go_to(page: Page, title: str) -> None:
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
    page.get_by_role("heading", name=title, level=1).wait_for()


def click_costs(page: Page) -> dict[str, float]:
    costs = {"Overview: another metric": rerun_seconds(page, changing(page, "Metric"))}
    go_to(page, "Compare")
    costs["Compare: another metric"] = rerun_seconds(page, changing(page, "Metric"))
    go_to(page, "Stability")
    draw = page.get_by_role("button", name="Random item")
    costs["Stability: a new item each time"] = rerun_seconds(page, lambda turn: draw.click())
    costs["Stability: another candidate"] = rerun_seconds(page, changing(page, "Candidate"))
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    starts: dict[str, list[float]] = {"empty": [], "app": []}
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        os.environ["EVALCORE_STUDIES"] = folder
        (script := Path(folder, "empty.py")).write_text(EMPTY_APP)
        empty = [sys.executable, "-m", "streamlit", "run", str(script), *EMPTY_FLAGS.split(), "--server.port"]
        app = [sys.executable, "-m", "evalcore", "app", "--no-browser", "--port"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for repeat in range(repeats):
            with opened(browser, empty, '[data-testid="stSelectbox"]') as (page, seconds):
                starts["empty"].append(seconds)
                if not repeat:
                    empty_rerun = rerun_seconds(page, changing(page, "Metric"))
            with opened(browser, app, CHART) as (page, seconds):
                starts["app"].append(seconds)
                if not repeat:
                    costs = click_costs(page)
    rows = [("Start to the first chart", median(starts["app"]), median(starts["empty"]))]
    rows += [(name, seconds, empty_rerun) for name, seconds in costs.items()]
    print_table(
        ["Work", "The app", "An empty app", "Ratio"],
        [
            (name, f"{1000 * ours:,.0f} ms", f"{1000 * peer:,.0f} ms", f"{ours / peer:.1f}×")
            for name, ours, peer in rows
        ],
    )


if __name__ == "__main__":
    main()
