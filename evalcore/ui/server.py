"""Starting the app's server, with settings that keep it to this machine unless told otherwise."""

import ipaddress
import os
import runpy
import socket
import sys
import threading
import time
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Any

from streamlit import get_option

from evalcore import Study
from evalcore.domain import InputError
from evalcore.domain.cores import worker_count
from evalcore.study.library import APP_ROOT, demo_folder
from evalcore.study.visitors import Quotas

_FIRST_PORT = 8501
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


def serve(
    study: Path | None, *, host: str, port: int | None, scheduler: str | None, visitors: bool, browser: bool
) -> None:
    visitors = visitors or not is_loopback(host)
    # Tried here so that a bad port, setting, folder or scheduler is a message in the terminal.
    port = _usable_port(host, port)
    options = server_options(host, port, visitors=visitors)
    worker_count()
    opened = Study(study or demo_folder(), scheduler=scheduler, read_only=visitors)
    opened.resume()
    os.environ.update(
        EVALCORE_STUDY=str(opened.folder),
        EVALCORE_SCHEDULER=scheduler or "",
        EVALCORE_VISITORS="1" if visitors else "",
    )
    url = f"http://{f'[{host}]' if ':' in host else host}:{port}/{options['server.baseUrlPath']}".rstrip("/")
    mode = "read-only, for visitors" if visitors else "for you alone"
    print(
        f"Evalcore Workbench is at {url} with the study in {opened.folder}, {mode}. Ctrl-C stops it.",
        flush=True,
    )
    if browser and not visitors and _has_screen():
        threading.Thread(target=_open_when_ready, args=(host, port, url), daemon=True).start()
    script = APP_ROOT / "app.py"
    sys.argv = [str(script)]
    runpy.run_path(str(script))["app"].run(config=options)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def server_options(host: str, port: int, *, visitors: bool) -> dict[str, Any]:
    """Return Streamlit's settings. .streamlit/config.toml repeats the owner's, for ``streamlit run app.py``."""
    # Checking the Host header stops a web page from reaching this machine through a name of its own.
    named = os.environ.get("EVALCORE_ALLOWED_HOSTS", "").replace(",", " ").split() if visitors else []
    allowed = list(dict.fromkeys([*_LOOPBACK_NAMES, host, *named])) if named or is_loopback(host) else []
    base = os.environ.get("STREAMLIT_SERVER_BASE_URL_PATH") or get_option("server.baseUrlPath")
    return {
        "server.baseUrlPath": base.strip("/"),
        "server.address": host,
        "server.port": port,
        "server.allowedHosts": allowed,
        "server.headless": True,
        "server.fileWatcherType": "none",
        "server.maxUploadSize": Quotas.from_environment().upload_megabytes if visitors else 4000,
        "browser.gatherUsageStats": False,
        "logger.hideWelcomeMessage": True,
        "logger.level": "warning",
        # Walking every object of numba and scikit-learn after each click costs more than the click.
        "runner.postScriptGC": False,
        "runner.magicEnabled": False,
        "client.toolbarMode": "viewer",
        "client.showErrorDetails": "none" if visitors else "full",
        "client.showErrorLinks": False,
        "theme.light.primaryColor": "#0072B2",
        "theme.dark.primaryColor": "#2B8FCC",
    }


def _usable_port(host: str, port: int | None) -> int:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for tried in [port] if port else range(_FIRST_PORT, _FIRST_PORT + 50):
        try:
            with socket.socket(family) as probe:
                # Elsewhere this admits a port that was closed a moment ago; on Windows, one that is in use.
                if sys.platform != "win32":
                    probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                probe.bind((host, tried))
            return tried
        except OSError as error:
            cause = error.strerror
    raise InputError(f"Cannot listen on {host}, port {port or _FIRST_PORT}: {cause}. Set --port or --host.")


def _has_screen() -> bool:
    """Without one, ``webbrowser`` would start a text browser in the server's own terminal."""
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def _open_when_ready(host: str, port: int, url: str) -> None:
    for _ in range(600):
        with suppress(OSError), socket.create_connection((host, port)):
            webbrowser.open(url)
            return
        time.sleep(0.1)
