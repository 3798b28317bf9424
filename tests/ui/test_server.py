import socket
import tomllib

import pandas as pd
import pytest

from evalcore.study.library import APP_ROOT
from evalcore.ui import server


def test_only_this_machines_own_addresses_count_as_loopback():
    assert all(map(server.is_loopback, ["localhost", "127.0.0.1", "::1"]))
    assert not any(map(server.is_loopback, ["0.0.0.0", "::", "192.0.2.1", "localhost.example", ""]))


def test_the_checkouts_config_agrees_with_the_launcher():
    written = (
        pd.json_normalize(tomllib.loads((APP_ROOT / ".streamlit/config.toml").read_text())).iloc[0].to_dict()
    )
    options = server.server_options("127.0.0.1", 8501, visitors=False)
    assert written == {name: options[name] for name in written}
    assert (written["server.address"], written["browser.gatherUsageStats"]) == ("127.0.0.1", False)


def test_other_host_names_are_let_in_for_visitors_only(monkeypatch):
    monkeypatch.setenv("EVALCORE_ALLOWED_HOSTS", "shop.example, lab.example")
    owner, visitors = (server.server_options("127.0.0.1", 8501, visitors=mode) for mode in (False, True))
    assert set(visitors["server.allowedHosts"]) - set(owner["server.allowedHosts"]) == {
        "shop.example",
        "lab.example",
    }
    assert visitors["client.showErrorDetails"] == "none"
    assert visitors["server.maxUploadSize"] == 200


def test_any_other_host_turns_visitors_on(cli, study, monkeypatch):
    """Nothing listens here: the port is not probed and the server is a stand-in."""
    started = []

    class StandIn:
        def run(self, config):
            started.append((config["server.address"], server.os.environ["EVALCORE_VISITORS"]))

    for name in ("EVALCORE_STUDY", "EVALCORE_SCHEDULER", "EVALCORE_VISITORS"):
        monkeypatch.setenv(name, "")
    monkeypatch.setattr(server.sys, "argv", [])
    monkeypatch.setattr(server, "_usable_port", lambda host, port: 8501)
    monkeypatch.setattr(server.runpy, "run_path", lambda path: {"app": StandIn()})
    for flags in ([], ["--host", "0.0.0.0"]):
        assert cli("app", study.folder, "--no-browser", *flags).status == 0
    assert started == [("127.0.0.1", ""), ("0.0.0.0", "1")]


def test_a_port_in_use_is_explained(cli, study):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        finished = cli("app", study.folder, "--port", taken.getsockname()[1])
    assert finished.status == 2
    assert "Set --port" in finished.err


@pytest.mark.parametrize("flags", [[], ["--visitors"]])
def test_a_folder_that_is_no_study_is_refused_before_a_server_starts(cli, tmp_path, flags):
    (tmp_path / "notes.txt").touch()
    finished = cli("app", tmp_path, *flags)
    assert finished.status == 2
    assert "no study" in finished.err
