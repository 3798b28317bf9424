"""Training candidates in a study."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from evalcore.domain import InputError, Progress, TrainingError, silent
from evalcore.domain.embeddings import require_candidate_name
from evalcore.features.train.jobs import pretrain_run
from evalcore.features.train.queries import attach_queries, query_job
from evalcore.features.train.result import TrainedRuns
from evalcore.features.train.sweep import sweep, swept_settings
from evalcore.jobs import Job, Study
from evalcore.pretrain import PRETRAINERS, require_inputs
from evalcore.pretrain.table import SETTINGS, needs_of, reads_log
from evalcore.readers import unused_name
from evalcore.store.refs import CandidateRef
from evalcore.study.workflow import Work, Workflow, part_of

MOST_RUNS = 100
_LARGEST_SEED = 2**31 - 1


@dataclass(frozen=True)
class Train(Workflow[TrainedRuns]):
    """Train ``runs`` runs of the pre-trainer ``method``, from ``seed`` on, for each combination of ``settings``."""

    method: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    runs: int = 1
    seed: int = 0
    name: str | None = None

    def __post_init__(self) -> None:
        self.family  # noqa: B018 (working it out checks the method and the settings)
        for name, value, least, most in (
            ("runs", self.runs, 1, MOST_RUNS),
            ("seed", self.seed, 0, _LARGEST_SEED),
        ):
            if value != int(value) or not least <= value <= most:
                raise InputError(f"{name} is {value!r}. Use a whole number from {least} to {most:,}.")
        if self.runs > 1 and not PRETRAINERS[self.method].seeded:
            raise InputError(
                f"The method {self.method!r} has no randomness, so {self.runs} runs would be {self.runs} copies. "
                "Ask for one run."
            )
        if self.name is not None:
            require_candidate_name(self.name)

    @cached_property
    def family(self) -> list[dict[str, Any]]:
        """Return the complete settings of each candidate."""
        return sweep(self.method, self.settings)

    @property
    def seeds(self) -> range:
        return range(self.seed, self.seed + self.runs)

    def require_data(self, has_log: bool, catalogue: Any) -> None:
        for member in self.family:
            require_inputs(self.method, member, has_log, catalogue)

    def names(self, study: Study) -> list[str]:
        """Return the names of the candidates that the runs join."""
        return list(dict.fromkeys(str(job.candidate) for job in self.jobs(study)))

    def jobs(self, study: Study) -> list[Job[Any]]:
        """Return a job for each candidate and seed.

        Runs join a candidate only if all that it holds was trained in the same way, so an upload or another recipe
        is never mixed in.
        """
        method, held = self.method, study.candidates
        taken, jobs = set(held), []
        for member in self.family:
            require_inputs(method, member, study.log is not None, study.catalogue)
            inputs, wanted = _inputs_read(study, method, member), self._name_of(member)
            alike = [each for each in held if _holds_only(study, held[each], method, inputs, member)]
            if self.name:
                alike = [each for each in alike if each == wanted or each.startswith(f"{wanted} (")]
            candidate = alike[0] if alike else unused_name(wanted, taken)
            taken.add(candidate)
            for number, seed in enumerate(self.seeds, 1):
                job = pretrain_run.job(method, *inputs, member, seed if PRETRAINERS[method].seeded else 0)
                label = f"{candidate}, run {number}" if self.runs > 1 else candidate
                jobs.append(job.into(candidate).labelled(label))
        return jobs

    def query_jobs(self, study: Study) -> list[Job[Any]]:
        """An encoder also encodes the study's queries."""
        members = self.family if self.method == "encoder" and study.queries else []
        return list({job.key: job for job in (query_job(study, member) for member in members)}.values())

    def on(self, study: Study) -> Work:
        return Work(study, [*self.query_jobs(study), *self.jobs(study)])

    def result(self, study: Study) -> TrainedRuns | None:
        jobs = self.jobs(study)
        attach_queries(study)
        return TrainedRuns(study, jobs) if Work(study, jobs).count("done") else None

    def run(self, study: Study, progress: Progress = silent) -> TrainedRuns:
        """A run that fails leaves the others standing; if all do, their cause is raised."""
        training = TrainedRuns(study, jobs := self.jobs(study))
        study.run([*self.query_jobs(study), *jobs], progress)
        if len(training.failures) == len(jobs):
            raise TrainingError(next(iter(training.failures.values())))
        attach_queries(study)
        return training

    def _name_of(self, member: Mapping[str, Any]) -> str:
        """Name a candidate after its swept settings and, if it was given no name, its unusual ones."""
        swept, usual = swept_settings(self.family), PRETRAINERS[self.method].defaults
        shown = [
            key for key in SETTINGS if key in swept or (not self.name and member.get(key) != usual.get(key))
        ]
        words = [(self.name or self.method).strip(), *(f"{key}={member.get(key, '')}" for key in shown)]
        return " ".join(words).strip()


def encode_sides(study: Study, models: str | Sequence[str], progress: Progress) -> list[str]:
    """Make a candidate of each text encoder, named after its model, and return the names. Raise if any fails."""
    if study.judgements and not study.queries:
        raise InputError("An encoder needs the queries' texts to search with. Give them with --queries.")
    trainings = [Train("encoder", member) for member in sweep("encoder", {"model": models})]
    names = [Path(each.settings["model"]).name for each in trainings]
    trainings = [
        replace(each, name=name)
        if names.count(name) == 1 and each.names(study)[0] not in study.candidates
        else each
        for each, name in zip(trainings, names, strict=True)
    ]
    jobs = [job for each in trainings for job in each.jobs(study)]
    # The queries are few, so a model that cannot load says so before the others have read the whole catalogue.
    first = [job for each in trainings for job in each.query_jobs(study)]
    Work(study, first).finish(part_of(progress, 0, 0.1))
    Work(study, jobs).finish(part_of(progress, 0.1, 1))
    return [str(job.candidate) for job in jobs]


def _inputs_read(study: Study, method: str, settings: Mapping[str, Any]) -> tuple[Any, Any, Any]:
    """A job's key holds only what its run depends on, so that changing anything else repeats no training."""
    needs, protocol = needs_of(method, settings), study.protocol
    log_split = study.log_split(protocol.dividing)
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
