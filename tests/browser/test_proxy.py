"""Sharing behind nginx with a login and TLS, configured by the very text of docs/studies.md. All stays on loopback."""

import os
import re
import shutil
import ssl
import subprocess
from http.client import HTTPSConnection

import pytest
from playwright.sync_api import expect

from evalcore import compare
from evalcore.jobs import Study
from evalcore.study.library import APP_ROOT
from tests.browser.driving import await_port, choose, free_port, go_to, running_app
from tests.browser.test_views import saved
from tests.browser.test_visitors import upload
from tests.planted import make_shop

# Browsers take every name under .localhost for this machine.
NAME = "workbench.localhost"
MANUAL = (APP_ROOT / "docs" / "studies.md").read_text().replace("workbench.example.com", NAME)
LOGIN = {"ignore_https_errors": True, "http_credentials": {"username": "ann", "password": "secret"}}


@pytest.fixture(scope="module")
def port(chromium, tmp_path_factory):
    """The proxy's port. Only the name, the ports and the folders differ from the manual's."""
    nginx = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not (nginx and shutil.which("openssl")):
        pytest.skip("This needs nginx and openssl on PATH, as from `apt-get install nginx-light openssl`.")
    folder, shop, port = tmp_path_factory.mktemp("proxy"), make_shop(), free_port()
    study = Study(folder / "shop")
    compare({"sharp": shop.vectors(0.3), "blurred": shop.vectors(3)}, catalogue=shop.catalogue, study=study)
    certify = (
        f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN={NAME} -keyout workbench.key -out workbench.pem"
    )
    subprocess.run(certify.split(), cwd=folder, check=True, capture_output=True)
    (folder / "workbench.htpasswd").write_text("ann:{PLAIN}secret\n")
    variable, names, flags = re.search(r"(\w+)=(\S+) evalcore app shop (.*) --port 8501", MANUAL).groups()
    with running_app(study.folder, *flags.split(), env=os.environ | {variable: names}) as app:
        server = re.sub("/etc/(ssl|nginx)", str(folder), re.search("```nginx(.*?)```", MANUAL, re.DOTALL)[1])
        server = server.replace("listen 443", f"listen 127.0.0.1:{port}").replace(
            "http://127.0.0.1:8501", app
        )
        temporary = " ".join(
            f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (config := folder / "nginx.conf").write_text(
            f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {temporary} {server} }}"
        )
        proxy = subprocess.Popen([nginx, "-p", folder, "-c", config, "-e", "stderr"])
        try:
            assert await_port(port, proxy), "nginx did not start."
            yield port
        finally:
            proxy.terminate()
            proxy.wait()


def test_the_proxy_asks_for_a_login(port):
    connection = HTTPSConnection("127.0.0.1", port, context=ssl._create_unverified_context())
    connection.request("GET", "/", headers={"Host": NAME})
    assert connection.getresponse().status == 401
    connection.close()


def test_a_visitor_reads_downloads_uploads_and_comes_back_through_the_proxy(visit, port):
    page = visit(f"https://{NAME}:{port}/overview?tab=All+scores", **LOGIN)
    expect(page.locator("h3").first).to_contain_text("sharp")
    assert saved(page, page.get_by_role("button", name="Report")).rstrip().endswith(b"</html>")
    assert [each["secure"] for each in page.context.cookies() if each["name"] == "evalcore_visitor"] == [True]

    go_to(page, "Data")
    choose(page, "Study", "My study")
    upload(page, "only-anns", 1)
    page.reload()
    expect(page.get_by_role("combobox", name="Candidate")).to_have_value("only-anns")
    expect(visit(page.url, **LOGIN).get_by_test_id("stMain")).to_contain_text(
        "A copied link never carries one"
    )
