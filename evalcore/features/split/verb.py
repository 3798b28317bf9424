"""The verb ``split``."""

from pathlib import Path
from typing import Any

from evalcore.domain import InputError, split_log
from evalcore.features.split.parts import PartFiles
from evalcore.features.split.result import Split
from evalcore.jobs import Study
from evalcore.readers import read_log
from evalcore.readers.options import DEFAULTS, ReadOptions
from evalcore.study.digests import inputs_of
from evalcore.study.draft import working_in
from evalcore.study.inputs import changed_protocol, folder_of, store_inputs
from evalcore.study.settings import SPLITTING, remembered, require_applied, warn_idle


def split(
    log: Any = None,
    *,
    cutoff: str | None = None,
    target: str | None = None,
    out: str | Path | None = None,
    force: bool = False,
    study: str | Path | Study | None = None,
    options: ReadOptions = DEFAULTS,
) -> Split:
    """Divide a log as ``compare`` does. Embeddings trained on ``train`` alone have seen no test event.

    Args:
        log: Events, as a path or a table.
        cutoff: Hold out all events from this time on. An empty text drops the study's cutoff.
        target: What is held out: each ``event`` alone (the default) or a whole ``visit``. A study remembers it.
        out: A folder for train.parquet, validation.parquet and test.parquet.
        force: Replace files that this same call did not write.
        study: A folder that keeps the log and these settings, and supplies any that is left out.
        options: Answers to a reader's questions.
    """
    if out is None:
        warn_idle("--out", force=force)
    folder = folder_of(study)
    with working_in(study) as study:
        require_applied(study, options, log=log)
        protocol = changed_protocol(study, cutoff=cutoff, target=target)
        files = PartFiles(out, log, protocol, force, folder)
        files.require_free()
        if log is None and not study.log:
            raise InputError("There is no log to split. Give one with --log, or a study that holds one.")
        events = None if log is None else read_log(log, options)
        store_inputs(study, log=events, protocol=protocol)
        catalogue = study.catalogue
        items = study.load(catalogue) if catalogue and catalogue.has("split") else None
        divided = split_log(study.load_log(), items, protocol.dividing)  # type: ignore[arg-type]
        divided.require_cases()
        files.require_free(divided)
        remembered(study, SPLITTING, events=log, cutoff=cutoff, target=target)
    return Split(divided, files.write(divided), inputs=inputs_of(study))
