"""Which jobs make up a training request: settings × runs, each bound for a candidate."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from math import prod
from typing import Any

from evalcore.domain import Embeddings, InputError, Protocol
from evalcore.features.train.jobs import pretrain_run
from evalcore.jobs.job import Job
from evalcore.jobs.study import Study
from evalcore.pretrain import PRETRAINERS, complete_settings, require_inputs
from evalcore.pretrain.table import SETTINGS, needs_of, reads_log
from evalcore.readers import unused_name
from evalcore.store.refs import CandidateRef

MOST_SETTINGS = 64


def training_jobs(
    study: Study, method: str, family: Sequence[dict[str, Any]], seeds: range, name: str | None
) -> list[Job[Embeddings]]:
    """Return a job for each member and seed. Each job's ``candidate`` says where its run goes.

    Each member of ``family``, a complete set of settings, becomes a candidate. Runs join a candidate only
    if all that it holds was trained in the same way, so an upload or another recipe is never mixed in.
    """
    swept = swept_settings(family)
    catalogue, held, usual = study.catalogue, study.candidates, PRETRAINERS[method].defaults
    taken, jobs = set(held), []
    for member in family:
        require_inputs(method, member, study.log is not None, catalogue)
        inputs = _inputs_read(study, method, member)
        alike = [each for each in held if _holds_only(study, held[each], method, inputs, member)]
        shown = (
            swept if name else [key for key in SETTINGS if key in swept or member.get(key) != usual.get(key)]
        )
        wanted = " ".join(
            [(name or method).strip(), *(f"{key}={member.get(key, '')}" for key in shown)]
        ).strip()
        if name:
            alike = [each for each in alike if each == wanted or each.startswith(f"{wanted} (")]
        candidate = alike[0] if alike else unused_name(wanted, taken)
        taken.add(candidate)
        for number, seed in enumerate(seeds, 1):
            job = pretrain_run.job(method, *inputs, member, seed if PRETRAINERS[method].seeded else 0)
            label = f"{candidate}, run {number}" if len(seeds) > 1 else candidate
            jobs.append(job.into(candidate).labelled(label))
    return jobs


def sweep(method: str, settings: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return the complete, checked settings of every combination."""
    values = {key: _choices(key, value) for key, value in settings.items()}
    for key in values:
        if not values[key]:
            raise InputError(f"{key} has no value. Give one, or several to sweep over.")
    if (count := prod(map(len, values.values()))) > MOST_SETTINGS:
        raise InputError(f"This sweep has {count:,} combinations. Use at most {MOST_SETTINGS} at a time.")
    family = [
        complete_settings(method, dict(zip(values, each, strict=True))) for each in product(*values.values())
    ]
    return list({tuple(member.values()): member for member in family}.values())


def swept_settings(family: Sequence[Mapping[str, Any]]) -> list[str]:
    """Return the names of the settings in which the members differ."""
    return [key for key in SETTINGS if len({member.get(key) for member in family}) > 1]


def _choices(key: str, given: Any) -> list[Any]:
    """Return the values to try. Numbers may come as text, from a flag or a form; free text may hold commas."""
    if key == "prefix" and given is None:
        return [""]
    if key in ("model", "prefix", "checksum"):
        return list(map(str, given)) if isinstance(given, list | tuple) else [str(given)]
    if isinstance(given, str):
        given = given.split(",")
    return [_as_number(value) for value in given] if hasattr(given, "__iter__") else [given]


def _as_number(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    for kind in (int, float):
        with suppress(ValueError):
            return kind(value)
    return value.strip()


def _inputs_read(study: Study, method: str, settings: Mapping[str, Any]) -> tuple[Any, Any, Any]:
    """A job's key holds only what its run depends on, so that changing anything else repeats no training."""
    needs, protocol = needs_of(method, settings), study.protocol
    log_split = study.log_split(Protocol(seed=protocol.seed, cutoff=protocol.cutoff))
    return (
        log_split if reads_log(method, settings) else None,
        study.catalogue,
        study.label_split(replace(protocol, repeats=1)) if "label" in needs else None,
    )


def _holds_only(
    study: Study, candidate: CandidateRef, method: str, inputs: tuple[Any, ...], settings: Mapping[str, Any]
) -> bool:
    return all(
        run.origin is not None
        and (run.origin.method, run.origin.settings) == (method, settings)
        and study.trained_run(pretrain_run.job(method, *inputs, settings, run.origin.seed)) == run
        for run in candidate.runs
    )
