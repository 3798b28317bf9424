"""Gathering what a report shows, and writing it."""

import os
from pathlib import Path

from evalcore.domain import InputError


def require_writable(path: Path) -> None:
    """Asked before the work, so that a mistyped path does not cost an hour's retraining."""
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(
            f"Cannot write the report to {path}. Name a file in a writable folder, such as report.html."
        )
