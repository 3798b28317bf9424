"""The query vectors of the text encoders that a study has run."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from evalcore.domain import Embeddings, Progress
from evalcore.features.train.jobs import encode_queries
from evalcore.jobs import Job, Study
from evalcore.store.refs import RunRef
from evalcore.study.workflow import Workflow


def query_job(study: Study, settings: Mapping[str, Any]) -> Job[Embeddings]:
    """Its key leaves out the settings that only the items' texts read."""
    read = {name: settings[name] for name in ("model", "checksum", "max_tokens") if name in settings}
    return encode_queries.job(study.queries, read).labelled(f"Queries, {settings['model']}")


@dataclass(frozen=True)
class EncodeQueries(Workflow[Study]):
    """Encode the study's queries for each of the candidates ``names``, or else all, that an encoder made here."""

    names: Collection[str] | None = None

    def jobs(self, study: Study) -> list[Job[Any]]:
        chosen = [each for name, each in study.candidates.items() if self.names is None or name in self.names]
        jobs = (_job_for(study, run) for candidate in chosen for run in candidate.runs)
        return list({job.key: job for job in jobs if job}.values())

    def result(self, study: Study) -> Study:
        """Give each run its finished query vectors, and drop those of queries that the study no longer holds."""

        def renewed(run: RunRef) -> RunRef:
            job = _job_for(study, run)
            return replace(run, queries=study.trained_run(job)) if job else run

        held = list(study.candidates.values())
        new = [replace(each, runs=tuple(map(renewed, each.runs))) for each in held]
        # Unlike equality, the text of a candidate includes its second tables.
        if repr(new) != repr(held) and not study.read_only:
            study.set_candidates(new)
        return study

    def finish(self, study: Study, progress: Progress) -> list[str]:
        """Encode what is lacking, and return notes. A model that no longer loads must not stop the others."""
        lacking = self.on(study).unfinished
        failures = study.run(lacking, progress) if lacking else []
        notes = encoding_notes(self.result(study), study.candidates if self.names is None else self.names)
        return [*notes, *(f"{each.label} failed. {each.error}" for each in failures)]


def encoding_notes(study: Study, names: Collection[str]) -> list[str]:
    """Return what the runs of these candidates, and their query vectors, note of their texts."""
    runs = [(name, each.runs[0]) for name, each in study.candidates.items() if name in names]
    tables = [(name, table) for name, run in runs for table in (run, run.queries) if table]
    return [f"{name}: {table.origin.note}" for name, table in tables if table.origin and table.origin.note]


def _job_for(study: Study, run: RunRef) -> Job[Embeddings] | None:
    """A file's word on its origin never chooses a model to load, and query vectors that the user gave stay."""
    origin, is_given = run.origin, run.queries and not run.queries.origin
    if not study.queries or not origin or origin.method != "encoder" or run.file_name or is_given:
        return None
    return query_job(study, origin.settings)
