"""The paper's four classifiers: contrastive (CL) or BERT vectors of titles, read by LR or by inner product (IP)."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from evalcore.domain import InputError, Progress, silent
from evalcore.domain.digest import digest_of
from evalcore.domain.wording import counted, joined, percent, quoted
from evalcore.features.compare.plan import JobsByCandidate, Plan, all_jobs, plan_of, random_name
from evalcore.features.experiments.figures import models_figure
from evalcore.features.experiments.result import Experiment, with_interval
from evalcore.features.train.workflow import Train
from evalcore.jobs import Job, Study
from evalcore.metrics.intervals import side_of
from evalcore.metrics.table import F1_METRICS
from evalcore.models import MODELS
from evalcore.pretrain import PRETRAINERS
from evalcore.study.workflow import Workflow, part_of
from evalcore.tasks.classify.cases import GIVEN_AWAY, ClassifyGrader
from evalcore.tasks.classify.jobs import MAJORITY
from evalcore.tasks.table import baseline_title
from evalcore.tasks.task import RANDOM
from evalcore.verdict.contenders import contenders
from evalcore.verdict.rows import ROWS_FORMAT
from evalcore.verdict.scoreboard import Scoreboard, grade

FAMILIES = {"CL": Train("word2vec", runs=3), "BERT": Train("encoder")}
"""How the paper's own vectors of each family are made."""
_HEADS = {"LR": MODELS.named("lr"), "IP": MODELS.named("svm")}
_METRICS = ("micro_f1", "macro_f1")


def family_candidates(study: Study) -> dict[str, str]:
    """Return the first candidate of each family that the study has trained, preferring default settings."""
    found = {}
    for family, training in FAMILIES.items():
        origins = {name: ref.runs[0].origin for name, ref in study.candidates.items()}
        changed = {
            name: origin.settings != PRETRAINERS[training.method].defaults
            for name, origin in origins.items()
            if origin and origin.method == training.method
        }
        if changed:
            found[family] = min(changed, key=changed.__getitem__)
    return found


def require_labels(study: Study) -> None:
    if study.label_split() is None:
        raise InputError(
            "The paper's four models classify items, which needs a catalogue with a label column."
        )


@dataclass(frozen=True)
class FourModels(Workflow[Experiment]):
    """``chosen`` names the candidate of each family; the default is ``family_candidates``."""

    chosen: Mapping[str, str] | None = None

    def jobs(self, study: Study) -> list[Job[Any]]:
        require_labels(study)
        plan, names = plan_of(study), list(self._chosen(study).values())
        return [plan.cases["classify"], *plan.retrain_jobs(_HEADS.values(), names=names)]

    def result(self, study: Study) -> Experiment | None:
        require_labels(study)
        chosen = self._chosen(study)
        return _experiment(study, plan_of(study), chosen) if chosen else None

    def run(self, study: Study, progress: Progress = silent) -> Experiment:
        """A family that cannot be trained, such as BERT without its extra, leaves the other standing."""
        require_labels(study)
        lacking = {} if self.chosen else _train_families(study, part_of(progress, 0, 2 / 3))
        if not (chosen := self._chosen(study)):
            raise InputError(lacking["CL"])
        found = super().run(study, part_of(progress, 2 / 3, 1))
        found.notes.extend(
            f"There are no {family} rows. {cause}"
            for family, cause in lacking.items()
            if family not in chosen
        )
        return found

    def _chosen(self, study: Study) -> Mapping[str, str]:
        return self.chosen or family_candidates(study)


def _train_families(study: Study, progress: Progress) -> dict[str, str]:
    """Train the families for which no other candidate stands, and return the cause of each that failed."""
    lacking, count = {}, len(FAMILIES)
    for number, (family, training) in enumerate(FAMILIES.items()):
        try:
            if family_candidates(study).get(family) in (None, *training.names(study)):
                training.on(study).finish(part_of(progress, number / count, (number + 1) / count))
        except InputError as error:
            lacking[family] = str(error)
    return lacking


def _experiment(study: Study, plan: Plan, chosen: Mapping[str, str]) -> Experiment | None:
    by_candidate = _jobs_of(plan, chosen)
    if any(study.result(job) is None for job in (plan.cases["classify"], *all_jobs(by_candidate))):
        return None
    key = digest_of(
        "four models", ROWS_FORMAT, list(by_candidate), [job.key for job in all_jobs(by_candidate)]
    )
    sentence, rows = study.remember(key, lambda: _graded(study, plan, by_candidate))
    cases = study.compute(plan.cases["classify"])
    notes = [
        f"{family} is {quoted(name)}, {counted(len(plan.candidates[name].runs), 'run')}."
        for family, name in chosen.items()
    ]
    notes = [
        f"{' '.join(notes)} LR is logistic regression and IP an SVM on the inner-product kernel.",
        f"{cases.n_items:,} items in {cases.n_classes} classes, {counted(cases.repeats, 'split')}; 95% intervals.",
    ]
    if cases.title_lookup_accuracy >= GIVEN_AWAY:
        notes.append(
            f"Looking up one phrase of the title labels {percent(cases.title_lookup_accuracy)} of the test "
            "items rightly, so text vectors have it easy here."
        )
    cells = {
        F1_METRICS.named(metric).title: [with_interval(row) for row in rows if row["metric"] == metric]
        for metric in _METRICS
    }
    return Experiment(
        title="CL-LR, CL-IP, BERT-LR and BERT-IP",
        sentence=sentence,
        tables={
            "models": pd.DataFrame(
                {"model": [baseline_title(name) or name for name in by_candidate], **cells}
            )
        },
        notes=notes,
        rows=rows,
        plot=partial(models_figure, rows, F1_METRICS),
    )


def _jobs_of(plan: Plan, chosen: Mapping[str, str]) -> JobsByCandidate:
    by_head = {head: plan.jobs_of(model, names=list(chosen.values())) for head, model in _HEADS.items()}
    by_candidate = {
        f"{family}-{head}": by_head[head][name] for family, name in chosen.items() for head in _HEADS
    }
    widest = random_name(max(plan.candidates[name].dim for name in chosen.values()))
    return by_candidate | {RANDOM: by_head["LR"][widest], MAJORITY: by_head["LR"][MAJORITY]}


def _graded(study: Study, plan: Plan, by_candidate: JobsByCandidate) -> tuple[str, list[dict[str, Any]]]:
    split = study.load(plan.tasks["classify"].split)
    grader = ClassifyGrader(np.ones(split.test.shape, bool), split)
    outcomes = {
        name: [list(map(study.result, seeds)) for seeds in runs] for name, runs in by_candidate.items()
    }
    boards = {metric: Scoreboard(grade(grader, metric, outcomes)) for metric in _METRICS}
    rows = [
        {"model": name, "metric": metric, **asdict(board.scores[name].estimate)}
        for metric, board in boards.items()
        for name in by_candidate
    ]
    return _sentence(boards["macro_f1"]), rows


def _sentence(board: Scoreboard) -> str:
    best, baseline = contenders(board), board.baselines[0]
    scores = f"macro-F1 {board.value(best[0]):.3f} against the baseline's {board.value(baseline):.3f}"
    if len(best) == 1:
        parts = [f"{best[0]} is best, with {scores}."]
    else:
        parts = [f"We cannot tell {joined(best)} apart; {best[0]} has {scores}."]
    for family in FAMILIES:
        if f"{family}-IP" in board.scores:
            gap = board.gap(f"{family}-IP", f"{family}-LR")
            if side := side_of(gap):
                parts.append(
                    f"On {family} vectors, {'IP beats LR' if side > 0 else 'LR beats IP'} by {abs(gap.value):.3f}."
                )
    return " ".join(parts)
