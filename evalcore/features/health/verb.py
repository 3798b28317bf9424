"""The health of what ``inspect`` is given. The verb stands in stability, since it also sets files side by side."""

from collections.abc import Sequence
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
from evalcore.readers.options import KINDS, Kind, ReadOptions
from evalcore.study.digests import inputs_of, records
from evalcore.study.draft import working_in
from evalcore.study.inputs import changed_protocol, store_inputs
from evalcore.study.settings import SPLITTING, remembered, require_applied, warn_idle


def inspect_file(
    source: Any,
    kind: Kind | None,
    study: str | Path | Study | None,
    options: ReadOptions,
    log: Any,
    catalogue: Any,
    cutoff: str | None,
    target: str | None,
    trained_on: str | None,
) -> Inspection:
    """Say what one file holds, and check the health of any vectors in it."""
    if kind not in (None, *KINDS):
        raise InputError(f"{kind!r} is no kind of file. Use one of: {', '.join(KINDS)}.")
    is_alone = log is None and catalogue is None
    # Vectors that are neither matched nor kept need no ids, so row numbers serve as well.
    asked = replace(options, ids_matter=not is_alone or study is not None)
    reading = read(source, kind or (None if is_alone else "embeddings"), asked)
    if not reading.runs and not is_alone:
        raise InputError(
            f"Only embeddings are checked against a log or a catalogue. Inspect the {kind} alone."
        )
    if not reading.runs:
        warn_idle("vectors", trained_on=trained_on if study else None)
    if study is None:
        # A copy of the vectors on disk would cost more than the check.
        require_applied(None, options, **{"log": log, "catalogue": catalogue, reading.kind: reading})
        events = None if log is None else read_log(log, options)
        items = None if catalogue is None else read_catalogue(catalogue, options)
        protocol = Protocol(cutoff=str(cutoff) if cutoff else None, target=target or "event")
        inputs = records(reading.candidates, log=reading.log or events, catalogue=reading.catalogue or items)
        return _worst(reading, _check_now(reading, events, items, protocol, trained_on), tuple(inputs))
    with working_in(study) as study:
        return inspect_in(study, [reading], options, log, catalogue, cutoff, target, trained_on)[0]


def inspect_in(
    study: Study,
    readings: Sequence[Reading],
    options: ReadOptions,
    log: Any,
    catalogue: Any,
    cutoff: str | None,
    target: str | None,
    trained_on: str | None,
) -> list[Inspection]:
    """Put the readings in the study, and check each. They are of one kind, and their candidates' names differ."""
    first = readings[0]
    require_applied(study, options, **{"log": log, "catalogue": catalogue, first.kind: first})
    stored = store_inputs(
        study,
        log=first.log if log is None else log,
        catalogue=first.catalogue if catalogue is None else catalogue,
        candidates=[each for reading in readings for each in reading.candidates] or None,
        protocol=changed_protocol(study, cutoff=cutoff, target=target),
        options=options,
    )
    if trained_on is not None:
        declare(study, dict.fromkeys(stored.names or (), trained_on))

    def healths(reading: Reading) -> list[Health]:
        if reading.remarks.n_not_finite:
            # A study does not know of the rows that were left out, so its checks would miss them.
            items = study.load(study.catalogue) if study.catalogue else None
            return _check_now(reading, study.load_log(), items, study.protocol.dividing, trained_on)
        runs = [(each.name, n + 1) for each in reading.candidates for n in range(len(each.runs))]
        return [HealthCheck().of_run(study, name, run) for name, run in runs]

    inputs = inputs_of(study, stored.names or ())
    remembered(study, SPLITTING if first.runs else (), events=log, cutoff=cutoff, target=target)
    return [_worst(reading, healths(reading), inputs) for reading in readings]


def _check_now(
    reading: Reading,
    log: Interactions | None,
    catalogue: Catalogue | None,
    protocol: Protocol,
    trained_on: str | None,
) -> list[Health]:
    """Check each run in this process, and store nothing."""
    dropped = reading.remarks.n_not_finite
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


def _worst(reading: Reading, healths: list[Health], inputs: tuple[Any, ...]) -> Inspection:
    worst = max(healths, key=lambda health: health.gravity, default=None)
    return Inspection(reading, worst, healths.index(worst) + 1 if worst else 1, inputs=inputs)
