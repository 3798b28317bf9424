"""The health check and the check for leaks, as jobs."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from evalcore.domain import Catalogue, Embeddings, Interactions, LogSplit
from evalcore.features.health.checks import Health, check_health
from evalcore.features.health.checks.leak_check import LeakCheck, check_leak
from evalcore.features.health.checks.user_leaks import check_users
from evalcore.jobs import Job, Study, job_kind
from evalcore.store.refs import LogSplitRef, RunRef, TwoTowersRef


@job_kind(
    version=3,
    quick=lambda given: given["run"].n_items * given["run"].dim < 20_000_000,
    seconds=lambda given: 0.2 + given["run"].n_items * (given["run"].dim + 50) * 5e-8,
)
def health(run: Embeddings, log: Interactions | None, catalogue: Catalogue | None) -> Health:
    return check_health(run, log, catalogue)


@job_kind(
    version=1,
    quick=lambda given: (
        health.job(given["run"], None, None).quick and given["split"].log.n_events < 2_000_000
    ),
    seconds=lambda given: 0.05 + given["split"].log.n_events * 2e-6,
)
def leak_check(run: Embeddings, split: LogSplit) -> LeakCheck:
    """A run that comes with its user vectors is there to have those checked."""
    return check_users(run, split) if run.users else check_leak(run, split)


def leak_jobs(study: Study) -> Callable[[RunRef | TwoTowersRef, LogSplitRef, str], Job[LeakCheck]]:
    """Return a ``leak_job`` that makes each job only once for the study's present inputs."""
    return study.memo("leak jobs", lambda: cache(leak_job))


def leak_job(run: RunRef | TwoTowersRef, split: LogSplitRef, name: str) -> Job[LeakCheck]:
    """Of the protocol, only what divides the log is in its key."""
    return leak_check.job(run, replace(split, protocol=split.protocol.dividing)).labelled(
        f"check for leaks of {name}"
    )


def health_jobs(study: Study) -> dict[str, list[Job[Health]]]:
    """Return one job for each run, by candidate. The answer is shared, so do not change it."""
    log, catalogue = study.log, study.catalogue

    def jobs() -> dict[str, list[Job[Health]]]:
        return {
            name: [health.job(run, log, catalogue).labelled(f"health check of {name}") for run in each.runs]
            for name, each in study.candidates.items()
        }

    # Jobs remember their keys, which pages ask for at every click.
    return study.memo("health jobs", jobs)
