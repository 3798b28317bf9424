"""Starting the app's server, with settings that keep it to this machine unless told otherwise."""

import ipaddress
import os
import runpy
import sys
from pathlib import Path
from typing import Any

from evalcore.study import Study
from evalcore.study.shelf import APP_ROOT, demo_folder


def serve(
    study: Path | None, *, host: str, port: int | None, scheduler: str | None, visitors: bool, browser: bool
) -> None:
    visitors = visitors or not is_loopback(host)
    # Opened here so that a bad folder or scheduler is a message in the terminal, before any server starts.
    folder = Study(study or demo_folder(), scheduler=scheduler, read_only=visitors).folder
    os.environ.update(
        EVALCORE_STUDY=str(folder),
        EVALCORE_SCHEDULER=scheduler or "",
        EVALCORE_VISITORS="1" if visitors else "",
    )
    script = APP_ROOT / "app.py"
    sys.argv = [str(script)]
    runpy.run_path(str(script))["app"].run(config=server_options(host, port, visitors=visitors))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def server_options(host: str, port: int | None, *, visitors: bool) -> dict[str, Any]:
    options: dict[str, Any] = {
        "server.address": host,
        "server.headless": True,
        "server.fileWatcherType": "none",
        "server.maxUploadSize": 4000,
        "server.allowedHosts": ["localhost", "127.0.0.1", "::1", host],
        "browser.gatherUsageStats": False,
        "browser.serverAddress": host,
        "client.toolbarMode": "viewer",
        "theme.light.primaryColor": "#0072B2",
        "theme.dark.primaryColor": "#2B8FCC",
    }
    return options | ({"server.port": port} if port else {})
