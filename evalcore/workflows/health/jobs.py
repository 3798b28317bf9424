"""The health check as a job."""

from evalcore.domain import Catalogue, Embeddings, Interactions
from evalcore.health import Health, check_health
from evalcore.jobs import Job, Study, job_kind


@job_kind(
    version=2,
    quick=lambda given: given["run"].n_items * given["run"].dim < 20_000_000,
    seconds=lambda given: 0.2 + given["run"].n_items * (given["run"].dim + 50) * 5e-8,
)
def health(run: Embeddings, log: Interactions | None, catalogue: Catalogue | None) -> Health:
    return check_health(run, log, catalogue)


def health_jobs(study: Study) -> dict[str, list[Job[Health]]]:
    """By candidate, one job for each run."""
    log, catalogue = study.log, study.catalogue
    return {
        name: [health.job(run, log, catalogue).labelled(f"health check of {name}") for run in candidate.runs]
        for name, candidate in study.candidates.items()
    }
