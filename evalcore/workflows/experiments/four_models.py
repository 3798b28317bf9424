"""The paper's four classifiers: contrastive (CL) or BERT vectors of titles, read by LR or by inner product (IP)."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from evalcore.domain import InputError
from evalcore.domain.digest import digest_of
from evalcore.domain.wording import METRIC_NAMES, counted, joined, quoted
from evalcore.jobs import Job, Study
from evalcore.metrics.f1 import F1_METRICS
from evalcore.pretrain import METHODS
from evalcore.tasks.graders import ClassifyGrader, grade
from evalcore.tasks.title_lookup import GIVEN_AWAY
from evalcore.verdict.contenders import contenders
from evalcore.verdict.rows import rows_format
from evalcore.verdict.scoreboard import RANDOM, TRIVIAL_BASELINE, Scoreboard
from evalcore.workflows.compare.plan import Grid, Plan, flat
from evalcore.workflows.experiments.contrasts import side_of
from evalcore.workflows.experiments.result import Experiment, with_interval
from evalcore.workflows.train.plan import training_jobs

FAMILIES = {"CL": "word2vec", "BERT": "encoder"}
_HEADS = {"LR": "lr", "IP": "svm"}
_WORD2VEC_RUNS = 3


def family_candidates(study: Study) -> dict[str, str]:
    """For each family that the study has trained: its first candidate, one with default settings if any has."""
    found = {}
    for family, method in FAMILIES.items():
        origins = {name: ref.runs[0].origin for name, ref in study.candidates.items()}
        changed = {
            name: origin.settings != METHODS[method].defaults
            for name, origin in origins.items()
            if origin and origin.method == method
        }
        if changed:
            found[family] = min(changed, key=changed.__getitem__)
    return found


def family_jobs(study: Study, family: str) -> list[Job[Any]]:
    """Those that train the paper's own kind of vectors for this family."""
    return training_jobs(study, FAMILIES[family], runs=_WORD2VEC_RUNS if family == "CL" else 1)


def require_labels(study: Study) -> None:
    if study.label_split() is None:
        raise InputError(
            "The paper's four models classify items, which needs a catalogue with a label column."
        )


def four_models_jobs(plan: Plan, chosen: Mapping[str, str]) -> list[Job[Any]]:
    return [plan.cases["classify"], *plan.retrain_jobs(list(_HEADS.values()), names=list(chosen.values()))]


def stored_four_models(study: Study, plan: Plan, chosen: Mapping[str, str]) -> Experiment | None:
    """``chosen`` names the candidate of each family. None until the jobs are done; it starts nothing."""
    grid = _grid(plan, chosen)
    if any(study.result(job) is None for job in (plan.cases["classify"], *flat(grid))):
        return None
    key = digest_of("four models", rows_format("classify"), list(grid), [job.key for job in flat(grid)])
    sentence, rows = study.remember(key, lambda: _graded(study, plan, grid))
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
            f"Looking up one phrase of the title labels {cases.title_lookup_accuracy:.0%} of the test items rightly, "
            "so text vectors have it easy here."
        )
    cells = {
        METRIC_NAMES[metric]: [with_interval(row) for row in rows if row["metric"] == metric]
        for metric in F1_METRICS
    }

    def draw() -> Any:
        from evalcore.figures.experiments import panels_figure

        return panels_figure(
            [row | {"name": row["model"], "panel": METRIC_NAMES[row["metric"]]} for row in rows]
        )

    tables = {"models": pd.DataFrame({"model": list(grid), **cells})}
    return Experiment("CL-LR, CL-IP, BERT-LR and BERT-IP", sentence, tables, notes, rows, draw)


def _grid(plan: Plan, chosen: Mapping[str, str]) -> Grid:
    by_head = {
        head: plan.grid("classify", model, names=list(chosen.values())) for head, model in _HEADS.items()
    }
    grid = {f"{family}-{head}": by_head[head][name] for family, name in chosen.items() for head in _HEADS}
    return grid | {name: by_head["LR"][name] for name in (RANDOM, TRIVIAL_BASELINE["classify"])}


def _graded(study: Study, plan: Plan, grid: Grid) -> tuple[str, list[dict[str, Any]]]:
    split = study.load(plan.label_split)  # type: ignore[arg-type]
    grader = ClassifyGrader(np.ones(split.test.shape, bool), split)
    outcomes = {name: [list(map(study.result, seeds)) for seeds in runs] for name, runs in grid.items()}
    boards = {metric: Scoreboard(grade(grader, metric, outcomes)) for metric in F1_METRICS}
    rows = [
        {"model": name, "metric": metric, **asdict(board.scores[name].estimate)}
        for metric, board in boards.items()
        for name in grid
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
            if side := side_of(gap, 0):
                parts.append(
                    f"On {family} vectors, {'IP beats LR' if side > 0 else 'LR beats IP'} by {abs(gap.value):.3f}."
                )
    return " ".join(parts)
