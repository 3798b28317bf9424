"""The health of a whole study: checking every run, and summing the findings up."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from evalcore.domain.digest import digest_of
from evalcore.domain.wording import counted, joined, listed
from evalcore.features.health.checks import LEVELS, Health
from evalcore.features.health.checks.findings import OK, SERIOUS, WARNING
from evalcore.features.health.jobs import health, health_jobs
from evalcore.features.health.leaks import leak_checks, leak_of_run, leak_states
from evalcore.jobs import Job, Study
from evalcore.present.section import Section, Table
from evalcore.study.workflow import Work, Workflow

# Up to this much work is over before a worker process would have started.
_INLINE_SECONDS = 2.0


@dataclass(frozen=True)
class Checkup:
    """The summary is stored, so that a page can open on it. The candidates in ``unsure`` may have seen test events.

    ``worst`` describes each candidate's worst run, with the ``levels`` and ``titles`` of its findings by check.
    """

    worst: dict[str, dict[str, Any]]
    unsure: Sequence[str] = ()

    @classmethod
    def of(cls, study: Study) -> Self:
        """Sum up the study's checks, which must all be done."""
        jobs = health_jobs(study)
        states = [(leak.state, leak.cause) for leak in leak_states(study, jobs).values()]
        key = digest_of("worst runs", health.version, study.digest, states)
        return cls(
            study.remember(key, lambda: {name: _worst(study, name, runs) for name, runs in jobs.items()}),
            _unsure(study, jobs),
        )

    @property
    def most_worrying(self) -> str:
        return max(self.worst, key=lambda name: max(1, LEVELS.index(self.worst[name]["level"])))

    @property
    def sentence(self) -> str:
        return _sentence({name: run["level"] for name, run in self.worst.items()}, self.unsure)

    def by_check(self, field: str) -> pd.DataFrame:
        """Return ``levels`` or ``titles``, as candidates × checks."""
        return pd.DataFrame([run[field] for run in self.worst.values()], index=list(self.worst))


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
        return _with_leak(study, name, run, study.compute(health_jobs(study)[name][run - 1]))


def health_checks(study: Study, names: Collection[str]) -> list[Job[Any]]:
    """Return the checks of these candidates' runs, those for leaks included, that this study can make."""
    by_name = health_jobs(study)
    jobs: list[Job[Any]] = [
        *(job for name in names for job in by_name.get(name, ())),
        *leak_checks(study, names),
    ]
    return [job for job in jobs if job.quick or not study.read_only]


def _with_leak(study: Study, name: str, run: int, found: Health) -> Health:
    """Add what is known of a leak to a run's findings. Runs count from 1."""
    return leak_of_run(study, name, run).added_to(found) if study.log else found


def serious_findings(study: Study, names: Collection[str]) -> dict[str, str]:
    """Say what each candidate's finished checks found that is serious, leaks apart, or why one failed."""
    found = {name: _serious(study, jobs) for name, jobs in health_jobs(study).items() if name in names}
    return {name: text for name, text in found.items() if text}


def health_section(study: Study, names: Collection[str]) -> Section:
    """Lay out the worst run of each of these candidates, as far as their checks have finished."""
    jobs = {name: runs for name, runs in health_jobs(study).items() if name in names}
    finished = {
        name: [
            _with_leak(study, name, n, found) for n, found in enumerate(map(study.result, runs), 1) if found
        ]
        for name, runs in jobs.items()
    }
    checked = {name: max(runs, key=lambda run: run.gravity) for name, runs in finished.items() if runs}
    records = [
        (name, finding.level, f"{finding.title}. {finding.explanation}", finding.remedy)
        for name, health in checked.items()
        for finding in health.findings
    ]
    findings = pd.DataFrame(records, columns=["candidate", "level", "finding", "what to do"])
    notes = ["It reads every run, and shows the worst of each candidate."]
    if unchecked := [name for name in jobs if name not in checked]:
        notes.append(f"Not checked: {listed(unchecked)}.")
    return Section(
        "Health of the vectors",
        _sentence({name: health.level for name, health in checked.items()}, _unsure(study, checked)),
        tables=[
            Table("Health findings", findings[findings["level"] != OK]),
            Table("All checks", findings, shown=False),
        ],
        notes=notes,
    )


def _sentence(levels: Mapping[str, str], unsure: Sequence[str]) -> str:
    found = [
        f"{what} {listed(names, 3)}"
        for level, what in ((SERIOUS, "a serious problem in"), (WARNING, "reason for a second look at"))
        if (names := [name for name in levels if levels[name] == level])
    ]
    # No alarm must not read as no leak.
    doubt = f" It cannot tell whether {listed(unsure, 3)} saw the test events." if unsure else ""
    return f"The health check {f'found {joined(found)}' if found else 'raised no alarm'}.{doubt}"


def _unsure(study: Study, names: Collection[str]) -> list[str]:
    return [name for name, leak in leak_states(study, names).items() if leak.state == "unknown" and study.log]


def _serious(study: Study, jobs: Sequence[Job[Health]]) -> str:
    by_run = {
        number: [finding for finding in result.findings if finding.level == SERIOUS]
        for number, job in enumerate(jobs, 1)
        if (result := study.result(job))
    }
    if not (bad := [number for number, findings in by_run.items() if findings]):
        errors = [status.error for status in study.status(jobs) if status.state == "failed"]
        return f"the health check failed, so a problem may have gone unseen. {errors[0]}" if errors else ""
    others = f" (and {counted(len(bad) - 1, 'other run')})" if len(bad) > 1 else ""
    where = f" in run {bad[0]}{others}" if len(jobs) > 1 else ""
    details = " ".join(f"{each.title}. {each.explanation} {each.remedy}".strip() for each in by_run[bad[0]])
    return f"the health check found a serious problem{where}, so its scores may mislead. {details}"


def _worst(study: Study, name: str, jobs: Sequence[Job[Health]]) -> dict[str, Any]:
    results = [_with_leak(study, name, run, study.compute(job)) for run, job in enumerate(jobs, 1)]
    worst = max(results, key=lambda result: result.gravity)
    return {
        "run": results.index(worst) + 1,
        "level": worst.level,
        "alarms": "; ".join(finding.title for finding in worst.alarms),
        "levels": {finding.check: finding.level for finding in worst.findings},
        "titles": {finding.check: finding.title for finding in worst.findings},
        "coverage": {what: matched / total for what, total, matched in worst.matches.itertuples(index=False)},
    }
