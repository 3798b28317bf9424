"""The structure test: runs × pre-trainings × heads, refitted and kept."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from evalcore.domain import InputError, Progress, Protocol, silent
from evalcore.domain.digest import digest_of
from evalcore.features.experiments.findings import (
    CONTRASTIVE,
    FEWEST_RUNS,
    MOST_RUNS,
    PRETRAININGS,
    USES,
    main_finding,
    structure_summary,
)
from evalcore.features.experiments.jobs import structure_heads
from evalcore.features.experiments.result import Experiment, with_interval
from evalcore.jobs import Job, Study
from evalcore.metrics.table import F1_METRICS
from evalcore.study.workflow import Workflow

RUNS = 10
METRICS = ("macro_f1", "micro_f1")


@dataclass(frozen=True)
class Structure(Workflow[Experiment]):
    """``runs`` runs of each pre-training, each read by every head."""

    runs: int = RUNS
    metric: str = METRICS[0]

    def __post_init__(self) -> None:
        if not FEWEST_RUNS <= self.runs <= MOST_RUNS:
            raise InputError(
                f"runs is {self.runs}. To compare spreads, use a whole number from {FEWEST_RUNS} to {MOST_RUNS}."
            )

    def jobs(self, study: Study) -> list[Job[Any]]:
        protocol, catalogue = study.protocol, study.catalogue
        label_split = study.label_split(replace(protocol, repeats=1))
        log_split = study.log_split(Protocol(seed=protocol.seed, cutoff=protocol.cutoff))
        if not (catalogue and label_split and (log_split or catalogue.has("title"))):
            raise InputError(
                "The structure test needs a catalogue with a label column, and a log or a title column."
            )
        return [
            structure_heads.job(pretraining, log_split, catalogue, label_split, self.runs).labelled(
                f"{pretraining} runs"
                if pretraining == CONTRASTIVE
                else f"supervised runs under the {pretraining} head"
            )
            for pretraining in PRETRAININGS
        ]

    def result(self, study: Study) -> Experiment | None:
        jobs = self.jobs(study)
        predicted: dict[str, Any] = dict(zip(PRETRAININGS, map(study.result, jobs), strict=True))
        if any(each is None for each in predicted.values()):
            return None
        summary = study.remember(
            digest_of("structure", self.metric, [job.key for job in jobs]),
            lambda: structure_summary(predicted, study.load(jobs[0].arguments["label_split"]), self.metric),
        )
        return _experiment(study, summary, self.runs, self.metric)

    def run(self, study: Study, progress: Progress = silent) -> Experiment:
        """Every metric's findings are stored, so that the page opens on any at once."""
        found = super().run(study, progress)
        for metric in METRICS:
            replace(self, metric=metric).result(study)
        return found


def _experiment(study: Study, summary: dict[str, Any], runs: int, metric: str) -> Experiment:
    cells, majority = summary["cells"], summary["majority"]

    def draw() -> Any:
        from evalcore.features.experiments.figures import spreads_figure

        return spreads_figure(cells, majority["value"], F1_METRICS.named(metric).title)

    source = (
        "the log's training part (contrastive is item2vec)"
        if study.log
        else "the titles (contrastive is word2vec)"
    )
    notes = [
        tally(summary["findings"]),
        f"Scores are {F1_METRICS.named(metric).title} on the {majority['n']:,} test items of one split, as the mean "
        f"± standard deviation of {runs} runs. The majority class scores {with_interval(majority)}.",
        f"Every pre-training reads {source}. The supervised ones learn from a related label: the training items' "
        "classes, merged into half as many.",
        "The 95% intervals are those of each question alone.",
    ]
    tables = {"findings": _findings_table(summary["findings"]), "scores": _scores_table(cells)}
    rows = [cell | {"metric": metric} for cell in cells]
    sentence = main_finding(summary)
    more = {"findings": summary["findings"], "majority": majority}
    return Experiment("Does the structure match?", sentence, tables, notes, rows, draw, more)


def tally(findings: list[dict[str, Any]]) -> str:
    """The headline is one finding, so this says how all of them came out, those against the paper too."""
    count = Counter(row["paper"] for row in findings)
    return (
        f"Of {len(findings)} tests of the paper's claim, {count['supports']} came out for it, "
        f"{count['contradicts']} against it, and {count['cannot tell']} cannot tell."
    )


def _findings_table(findings: list[dict[str, Any]]) -> pd.DataFrame:
    rows = [
        (
            row["question"],
            row["paper"],
            with_interval(row, ".2f" if "÷" in row["measure"] else "+.3f"),
            row["measure"],
        )
        for row in findings
    ]
    return pd.DataFrame(rows, columns=["question", "the paper's claim", "value (95% interval)", "measure"])


def _scores_table(cells: list[dict[str, Any]]) -> pd.DataFrame:
    rows: dict[tuple[str, str], list[str]] = {}
    for cell in cells:
        head = f"{cell['head']} (matching)" if cell["matched"] else cell["head"]
        rows.setdefault((cell["pretraining"], head), []).append(f"{cell['value']:.3f} ± {cell['sd']:.3f}")
    return pd.DataFrame(
        [(*place, *scores) for place, scores in rows.items()], columns=["pre-training", "head", *USES]
    )
