"""The app on its demo against an empty Streamlit app: the time to the first chart, and the cost of a click.

    python -m benchmarks.app [--repeats 5]

Both run in Chromium, which must be on PATH. A start lasts from the command until the page shows its chart
(the empty app: its one control). A rerun lasts from the browser's message until the server's last answer, timed
twice: as that leaves the server, and as the browser, which draws meanwhile, takes it in.
"""

import argparse
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.relay import Relay
from benchmarks.timing import print_table

EMPTY_APP = 'import streamlit as st\nst.title("Empty")\nst.selectbox("Metric", ["a", "b", "c"])\n'
CHART_APP = EMPTY_APP + 'st.plotly_chart({"data": [{"y": [1, 2]}]})\n'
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
            # On every frame; a locator would look only twice a second.
            page.wait_for_function("selector => document.querySelector(selector)", arg=first)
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


def relayed(page: Page) -> Relay:
    relay = Relay(urlsplit(page.url).port or 80)
    page.goto(f"http://127.0.0.1:{relay.port}")
    return relay


def rerun_seconds(
    page: Page, relay: Relay, click: Callable[[], None], turns: int = 15
) -> tuple[float, float]:
    """Medians, at the server and in the browser."""
    served, seen = [], []
    for _ in range(turns):
        settle(page)
        before = page.evaluate("window.asked")
        click()
        page.wait_for_function(f"window.asked > {before}")
        settle(page)
        served.append(relay.answer_seconds())
        seen.append(page.evaluate("window.answered - window.asked") / 1000)
    return median(served), median(seen)


def changing(page: Page, label: str) -> Callable[[], None]:
    """Picks the first option that is not the present one, and so goes back and forth between two."""
    box = page.get_by_role("combobox", name=label).first

    def click() -> None:
        box.click()
        page.get_by_role("option", selected=False).first.click()

    return click


def go_to(page: Page, title: str) -> None:
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
    page.get_by_role("heading", name=title, level=1).wait_for()


def click_costs(page: Page) -> dict[str, tuple[float, float]]:
    cost = partial(rerun_seconds, page, relayed(page))
    page.get_by_role("button", name="Options").click()
    costs = {"Overview: another metric": cost(changing(page, "Metric"))}
    page.keyboard.press("Escape")
    go_to(page, "Compare")
    costs["Compare: another metric"] = cost(changing(page, "Metric"))
    go_to(page, "Stability")
    draw = page.get_by_role("button", name="Random item")
    costs["Stability: a new item each time"] = cost(draw.click)
    costs["Stability: another candidate"] = cost(changing(page, "Candidate"))
    return costs


def bare_app(script: Path, code: str) -> list[str]:
    script.write_text(code)
    return [sys.executable, "-m", "streamlit", "run", str(script), *EMPTY_FLAGS.split(), "--server.port"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    repeats = parser.parse_args().repeats
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        os.environ["EVALCORE_STUDIES"] = folder
        empty = bare_app(Path(folder, "empty.py"), EMPTY_APP), '[data-testid="stSelectbox"]'
        demo = [sys.executable, "-m", "evalcore", "app", "--no-browser", "--port"], CHART
        apps = {
            "An empty app": empty,
            "An empty app with one Plotly chart": (bare_app(Path(folder, "chart.py"), CHART_APP), CHART),
            "The demo": demo,
        }
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        starts: dict[str, list[float]] = {name: [] for name in apps}
        for name in [*apps] * repeats:
            with opened(browser, *apps[name]) as (_, seconds):
                starts[name].append(seconds)
        with opened(browser, *empty) as (page, _):
            costs = {"An empty app": rerun_seconds(page, relayed(page), changing(page, "Metric"))}
        with opened(browser, *demo) as (page, _):
            costs |= click_costs(page)
    print_ratios(["Start", "To the first chart"], {name: [median(times)] for name, times in starts.items()})
    print_ratios(["Click", "At the server", "In the browser"], costs)


def print_ratios(header: list[str], rows: Mapping[str, Sequence[float]]) -> None:
    def cell(seconds: float, empty: float) -> str:
        return f"{1000 * seconds:,.0f} ms ({seconds / empty:.1f}×)"

    print_table(header, [[name, *map(cell, times, rows["An empty app"])] for name, times in rows.items()])


if __name__ == "__main__":
    main()
