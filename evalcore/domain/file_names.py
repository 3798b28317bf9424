"""People's names for things, as names for files."""

import re


def file_name(text: str) -> str:
    """Turn any text into one harmless part of a path."""
    return re.sub(r"[^\w.-]+", "-", text)[:60].strip(".-") or "untitled"
