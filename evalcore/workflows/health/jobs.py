"""The health check as a job."""

from functools import lru_cache

from evalcore.domain import Catalogue, Embeddings, Interactions
from evalcore.health import Health, check_health
from evalcore.jobs import CandidateRef, CatalogueRef, Job, LogRef, Study, job_kind


@job_kind(
    version=2,
    quick=lambda given: given["run"].n_items * given["run"].dim < 20_000_000,
    seconds=lambda given: 0.2 + given["run"].n_items * (given["run"].dim + 50) * 5e-8,
)
def health(run: Embeddings, log: Interactions | None, catalogue: Catalogue | None) -> Health:
    return check_health(run, log, catalogue)


def health_jobs(study: Study) -> dict[str, list[Job[Health]]]:
    """By candidate, one job for each run. The answer is shared, so do not change it."""
    return _jobs(tuple(study.candidates.values()), study.log, study.catalogue)


# Jobs remember their keys, which pages ask for at every click.
@lru_cache(maxsize=16)
def _jobs(
    candidates: tuple[CandidateRef, ...], log: LogRef | None, catalogue: CatalogueRef | None
) -> dict[str, list[Job[Health]]]:
    return {
        each.name: [
            health.job(run, log, catalogue).labelled(f"health check of {each.name}") for run in each.runs
        ]
        for each in candidates
    }
