"""The verb ``inspect``."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from evalcore.domain import Catalogue, InputError, Interactions, Protocol, split_log
from evalcore.features.health.checks import Health, check_health
from evalcore.features.health.checkup import HealthCheck
from evalcore.features.health.declarations import Declaration, declare
from evalcore.features.health.leaks import leak_alone
from evalcore.features.health.result import Inspection
from evalcore.jobs import Study
from evalcore.readers import Reading, read, read_catalogue, read_log
from evalcore.readers.options import DEFAULTS, KINDS, Kind, ReadOptions
from evalcore.study.draft import working_in
from evalcore.study.inputs import changed_protocol, store_inputs
from evalcore.study.settings import SPLITTING, remembered, require_applied, warn_idle


def inspect(
    source: Any,
    *,
    kind: Kind | None = None,
    log: Any = None,
    catalogue: Any = None,
    cutoff: str | None = None,
    target: str | None = None,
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
        target: What is held out: each ``event`` alone (the default) or a whole ``visit``. A study remembers it.
        trained_on: What the vectors have seen: ``content``, ``train``, ``all`` or a date. It overrules that check.
        study: A folder that keeps what was read and the findings, and supplies a log or catalogue that is left out.
        options: Answers to a reader's questions.
    """
    if kind not in (None, *KINDS):
        raise InputError(f"{kind!r} is no kind of file. Use one of: {', '.join(KINDS)}.")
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
        # A copy of the vectors on disk would cost more than the check.
        require_applied(None, options, **sources)
        events = None if log is None else read_log(log, options)
        items = None if catalogue is None else read_catalogue(catalogue, options)
        protocol = Protocol(cutoff=str(cutoff) if cutoff else None, target=target or "event")
        return _worst(reading, _check_now(reading, events, items, protocol, trained_on))
    with working_in(study) as study:
        require_applied(study, options, **sources)
        stored = store_inputs(
            study,
            log=reading.log if log is None else log,
            catalogue=reading.catalogue if catalogue is None else catalogue,
            candidates=list(reading.candidates) or None,
            protocol=changed_protocol(study, cutoff=cutoff, target=target),
            options=options,
        )
        names = stored.names or ()
        if trained_on is not None:
            declare(study, dict.fromkeys(names, trained_on))
        if reading.remarks.dropped["not finite"]:
            # A study does not know of the rows that were left out, so its checks would miss them.
            items = study.load(study.catalogue) if study.catalogue else None
            healths = _check_now(reading, study.load_log(), items, study.protocol.dividing, trained_on)
        else:
            runs = [(name, n + 1) for name in names for n in range(len(study.candidates[name].runs))]
            healths = [HealthCheck().of_run(study, name, run) for name, run in runs]
        kept = remembered(study, SPLITTING if reading.runs else (), events=log, cutoff=cutoff, target=target)
        return replace(_worst(reading, healths), remembered=kept)


def _check_now(
    reading: Reading,
    log: Interactions | None,
    catalogue: Catalogue | None,
    protocol: Protocol,
    trained_on: str | None,
) -> list[Health]:
    """Check each run in this process, and store nothing."""
    dropped = reading.remarks.dropped["not finite"]
    if log is None:
        if protocol != Protocol() or trained_on:
            raise InputError(
                "--cutoff, --target and --trained-on are about a log, and there is none. Give one with --log."
            )
        return [check_health(run, None, catalogue, dropped) for run in reading.runs]
    split = split_log(log, catalogue, protocol)
    if protocol != Protocol():
        split.require_cases()
    said = Declaration.of(trained_on, split) if trained_on else None
    return [
        leak_alone(run, split, said).added_to(check_health(run, log, catalogue, dropped))
        for run in reading.runs
    ]


def _worst(reading: Reading, healths: list[Health]) -> Inspection:
    worst = max(healths, key=lambda health: health.gravity, default=None)
    return Inspection(reading, worst, healths.index(worst) + 1 if worst else 1)
