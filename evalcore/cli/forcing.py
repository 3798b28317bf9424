"""The flag that every command with an output shares."""

from typing import Annotated

import typer

ForceFlag = Annotated[
    bool,
    typer.Option(
        "--force", help="Replace files that this command did not write. Never an input or a study's own."
    ),
]
