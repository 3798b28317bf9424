"""A real server and a real Chromium. Any request to another host fails the test."""

import os
import shutil
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest

from tests.browser.driving import running_app, settle

_LOCAL_SCHEMES = ("data", "blob", "file", "about")


@pytest.fixture(scope="module")
def chromium():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no chromium on PATH.")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=90_000)
    # Not for the whole session: Playwright's event loop would be in the way of notebooks and Dask.
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--enable-unsafe-swiftshader"])
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def serve():
    """Starts ``evalcore app`` on a study, with any further flags, and returns its address."""
    with ExitStack() as servers:
        yield lambda study, *flags: servers.enter_context(running_app(study.folder, *flags))


@pytest.fixture
def visit(chromium):
    """Opens an address in a browser of its own, waits for the page, and returns it.

    Keywords go to Playwright's ``new_context``, for example ``color_scheme="dark"``.
    """
    contexts, strays = [], []

    def is_stray(url):
        parts = urlsplit(url)
        return parts.scheme not in _LOCAL_SCHEMES and parts.hostname not in (
            "127.0.0.1",
            "workbench.localhost",
        )

    def refuse(route):
        strays.append(route.request.url)
        route.abort()

    def run(url, *, wait=True, **options):
        # The app's content policy would hide the very requests that are looked for here.
        context = chromium.new_context(
            bypass_csp=True, **{"viewport": {"width": 1440, "height": 900}, **options}
        )
        contexts.append(context)
        context.set_default_timeout(90_000)
        context.route(is_stray, refuse)
        page = context.new_page()
        page.on("websocket", lambda socket: is_stray(socket.url) and strays.append(socket.url))
        page.goto(url)
        if wait and url.startswith("http"):
            settle(page)
        return page

    yield run
    for context in contexts:
        context.close()
    assert not strays, f"Requests left this machine: {strays}"
