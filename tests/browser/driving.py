"""Starting the app, and the few moves that browser tests share."""

import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager

EVALCORE = (sys.executable, "-m", "evalcore")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def await_port(port, process):
    """True once something listens there, and False if the process ends first."""
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return True
        time.sleep(0.03)
    return False


@contextmanager
def running_app(*arguments, command=EVALCORE, **options):
    """Yields the address of ``evalcore app`` with these arguments. ``options`` go to ``Popen``."""
    port = free_port()
    line = [*command, "app", *map(str, arguments), "--port", str(port), "--no-browser"]
    with tempfile.TemporaryFile("w+") as output:
        server = subprocess.Popen(line, stdout=output, stderr=subprocess.STDOUT, **options)
        try:
            assert await_port(port, server), "The app did not start."
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()
            server.wait()
            output.seek(0)
            print(output.read())


def settle(page):
    """Wait until the page's script has run to its end, and fail if it raised."""
    page.wait_for_timeout(250)
    page.locator(
        '[data-testid="stApp"][data-test-script-state="notRunning"] [data-testid="stMain"] h1'
    ).wait_for()
    errors = page.get_by_test_id("stException").or_(page.get_by_text("This page failed")).all_inner_texts()
    assert not errors, errors


def choose(page, label, option):
    """Pick an option in the select box with this label."""
    settle(page)  # A box whose value the last click resets is replaced.
    box = page.get_by_test_id("stSelectbox").filter(has=page.get_by_text(label, exact=True)).locator("input")
    box.scroll_into_view_if_needed()
    settle(page)  # A scroll or a rerun that ends after the click would close the list.
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option).first.click()
    settle(page)


def go_to(page, title):
    """Follow the sidebar's link to another page."""
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
    settle(page)
