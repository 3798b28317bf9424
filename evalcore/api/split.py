"""The verb ``split``."""

from pathlib import Path
from typing import Any

from evalcore.domain import InputError, Protocol, split_log
from evalcore.jobs import Study
from evalcore.readers import read_log
from evalcore.readers.options import DEFAULTS, ReadOptions
from evalcore.workflows.inputs import changed_protocol, folder_of, opened, store_inputs
from evalcore.workflows.split import PartFiles, Split


def split(
    log: Any = None,
    *,
    cutoff: str | None = None,
    out: str | Path | None = None,
    force: bool = False,
    study: str | Path | Study | None = None,
    options: ReadOptions = DEFAULTS,
) -> Split:
    """Divide a log as ``compare`` does. Embeddings trained on ``train`` alone have seen no test event.

    Args:
        log: Events, as a path or a table.
        cutoff: Hold out all events from this time on. An empty text drops the study's cutoff.
        out: A folder for train.parquet, validation.parquet and test.parquet.
        force: Replace files that this same call did not write.
        study: A folder that keeps the log and the cutoff, and supplies either if it is left out.
        options: Answers to a reader's questions.
    """
    kept = None if study is None else opened(study)
    protocol = (
        changed_protocol(kept, cutoff=cutoff) if kept else Protocol(cutoff=str(cutoff) if cutoff else None)
    )
    files = PartFiles(out, log, protocol.cutoff, force, folder_of(study))
    files.require_free()
    if log is not None:
        events = read_log(log, options)
    elif kept and kept.log:
        events = kept.load(kept.log)
    else:
        raise InputError("There is no log to split. Give one with --log, or a study that holds one.")
    items = kept.load(kept.catalogue) if kept and kept.catalogue and kept.catalogue.has("split") else None
    divided = split_log(events, items, Protocol(cutoff=protocol.cutoff))
    divided.require_cases()
    files.require_free(divided)
    if kept:
        store_inputs(kept, log=None if log is None else events, protocol=protocol)
    return files.write(divided)
