"""Checking the health of every run in a study."""

from typing import Any

from evalcore.features.health.checks import Health
from evalcore.features.health.checkup import Checkup, with_leak
from evalcore.features.health.jobs import health_jobs
from evalcore.features.health.leaks import leak_checks
from evalcore.jobs import Job, Study
from evalcore.study.workflow import Work, Workflow

# Up to this much work is over before a worker process would have started.
_INLINE_SECONDS = 2.0


class HealthCheck(Workflow[Checkup]):
    def jobs(self, study: Study) -> list[Job[Any]]:
        checks = [job for runs in health_jobs(study).values() for job in runs]
        return [*checks, *leak_checks(study, study.candidates)]

    def result(self, study: Study) -> Checkup | None:
        work = self.on(study)
        return Checkup.of(study) if len(work) and work.done else None

    def start(self, study: Study) -> Work:
        """Do the missing checks now if that is quick, and otherwise in the background."""
        jobs = self.jobs(study)
        new = [job for job, status in zip(jobs, study.status(jobs), strict=True) if status.state == "new"]
        (study.run if (study.estimate(new) or 0) < _INLINE_SECONDS else study.submit)(new)
        return self.on(study)

    def of_run(self, study: Study, name: str, run: int) -> Health:
        """Return all findings about one run, counted from 1. They are computed now if need be."""
        study.run(leak_checks(study, [name]))
        return with_leak(study, name, run, study.compute(health_jobs(study)[name][run - 1]))
