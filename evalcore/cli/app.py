"""``evalcore app``."""

import gc
from pathlib import Path
from typing import Annotated

import typer

from evalcore.terminal.shell import SchedulerFlag, app


@app.command("app")
def open_app(
    study: Annotated[
        Path | None,
        typer.Argument(
            metavar="[STUDY]", help="A study's folder, new or not. The default is the grocery demo."
        ),
    ] = None,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but loopback turns on --visitors.")
    ] = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="The default is the first free port from 8501.")
    ] = None,
    scheduler: SchedulerFlag = None,
    visitors: Annotated[
        bool,
        typer.Option(
            "--visitors", help="Show the study read-only, and give each visitor a private, passing one."
        ),
    ] = False,
    browser: Annotated[bool, typer.Option(help="Open the app in a browser, where there is a screen.")] = True,
) -> None:
    """Open the workbench in a browser."""
    # The imports make many objects and no garbage, so collecting meanwhile would only delay the start.
    gc.disable()
    try:
        from evalcore.ui.server import serve
    finally:
        gc.freeze()
        gc.enable()

    serve(study, host=host, port=port, scheduler=scheduler, visitors=visitors, browser=browser)
