"""The verb ``inspect``."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from evalcore.domain import InputError
from evalcore.features.health.inspection import Inspection, inspect_alone, inspect_in
from evalcore.jobs import Study
from evalcore.readers import read
from evalcore.readers.options import DEFAULTS, ROLES, Kind, ReadOptions
from evalcore.study.draft import working_in
from evalcore.study.settings import SPLITTING, remembered, require_applied, warn_idle


def inspect(
    source: Any,
    *,
    kind: Kind | None = None,
    log: Any = None,
    catalogue: Any = None,
    cutoff: str | None = None,
    trained_on: str | None = None,
    study: str | Path | Study | None = None,
    options: ReadOptions = DEFAULTS,
) -> Inspection:
    """Say what a file holds, and check the health of any vectors in it.

    Args:
        source: A file, a folder of runs or Python data.
        kind: ``"embeddings"``, ``"log"`` or ``"catalogue"``, if the guess is wrong.
        log: Events, as a path or a table, to check the vectors against.
        catalogue: Items, as a path or a table, to check the vectors against.
        cutoff: Check for a leak of the events from this time on, in place of each user's last.
        trained_on: What the vectors have seen: ``content``, ``train``, ``all`` or a date. It overrules that check.
        study: A folder that keeps what was read and the findings, and supplies a log or catalogue that is left out.
        options: Answers to a reader's questions.
    """
    if kind not in (None, *ROLES):
        raise InputError(f"{kind!r} is no kind of file. Use one of: {', '.join(ROLES)}.")
    is_alone = log is None and catalogue is None
    # Vectors that are neither matched nor kept need no ids, so row numbers serve as well.
    ids_matter = not is_alone or study is not None
    reading = read(source, kind or (None if is_alone else "embeddings"), options, ids_matter=ids_matter)
    if not reading.runs and not is_alone:
        raise InputError(
            f"Only embeddings are checked against a log or a catalogue. Inspect the {kind} alone."
        )
    if not reading.runs:
        warn_idle("vectors", trained_on=trained_on if study else None)
    sources = {"log": log, "catalogue": catalogue, reading.kind: reading}
    if study is None:
        require_applied(None, options, **sources)
        return inspect_alone(reading, log, catalogue, options, cutoff, trained_on)
    with working_in(study) as study:
        require_applied(study, options, **sources)
        found = inspect_in(study, reading, log, catalogue, options, cutoff, trained_on)
        return replace(
            found, remembered=remembered(study, SPLITTING if reading.runs else (), events=log, cutoff=cutoff)
        )
