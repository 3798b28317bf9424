"""The query vectors of the text encoders that a study has run."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from evalcore.features.train.jobs import encode_queries
from evalcore.jobs import Job, Study
from evalcore.store.refs import RunRef
from evalcore.study.workflow import Work


def query_job(study: Study, settings: Mapping[str, Any]) -> Job[Any]:
    """Its key leaves out the settings that only the items' texts read."""
    read = {name: settings[name] for name in ("model", "checksum", "max_tokens") if name in settings}
    return encode_queries.job(study.queries, read).labelled(f"Queries, {settings['model']}")


def attach_queries(study: Study, names: Collection[str] | None = None) -> Work:
    """Give each encoder's run the vectors of the study's present queries, or none while those are not encoded.

    Returns the work that is left for the candidates ``names``, or else for all.
    """
    held, new, left = list(study.candidates.values()), [], {}
    for candidate in held:
        runs = []
        for run in candidate.runs:
            job = _job_for(study, run)
            runs.append(replace(run, queries=study.trained_run(job)) if job else run)
            if job and not runs[-1].queries and (names is None or candidate.name in names):
                left[job.key] = job
        new.append(replace(candidate, runs=tuple(runs)))
    # Unlike equality, the text of a candidate includes its second tables.
    if repr(new) != repr(held) and not study.read_only:
        study.set_candidates(new)
    return Work(study, list(left.values()))


def encoding_notes(study: Study, names: Collection[str]) -> list[str]:
    """Return what the runs of these candidates, and their query vectors, note of their texts."""
    runs = [(name, each.runs[0]) for name, each in study.candidates.items() if name in names]
    tables = [(name, table) for name, run in runs for table in (run, run.queries) if table]
    return [f"{name}: {table.origin.note}" for name, table in tables if table.origin and table.origin.note]


def _job_for(study: Study, run: RunRef) -> Job[Any] | None:
    """A file's word on its origin never chooses a model to load, and query vectors that the user gave stay."""
    origin, is_given = run.origin, run.queries and not run.queries.origin
    if not study.queries or not origin or origin.method != "encoder" or run.file_name or is_given:
        return None
    return query_job(study, origin.settings)
