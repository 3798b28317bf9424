"""The structure test: runs × pre-trainings × heads, refitted and kept."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd

from evalcore.domain import InputError
from evalcore.domain.digest import digest_of
from evalcore.features.experiments.figures import kept_heads_figure
from evalcore.features.experiments.jobs import structure_heads
from evalcore.features.experiments.result import Experiment, Row, with_interval
from evalcore.features.experiments.structure_findings import (
    CONTRASTIVE,
    FEWEST_RUNS,
    MOST_RUNS,
    PRETRAININGS,
    USES,
    main_finding,
    structure_summary,
)
from evalcore.jobs import Job, Study
from evalcore.metrics.table import F1_METRICS
from evalcore.present.section import Section, Table
from evalcore.study.workflow import Workflow

RUNS = 10
METRICS = ("macro_f1", "micro_f1")

_HOW_TO_READ = (
    "Each classifier labels items from their vectors; 1 would be perfect. Whiskers are 95% intervals "
    "and the dashed line is always guessing the commonest label."
)
_TERMS = (
    "A head is the classifier that reads the vectors. The inner-product head, an SVM, reads only inner products "
    "between items; the linear head and the small MLP read coordinates. A refitted head was fitted on the run that it "
    "reads, and a kept one on another run, onto which an aligned run is first turned."
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StructureTest(Experiment):
    """It opens on one picture, and folds every score and interval away."""

    findings: list[Row]
    majority: Row

    def sections(self) -> list[Section]:
        tally, *notes = self.notes
        findings = Table("Findings", self.tables["findings"], numbers=pd.DataFrame(self.findings))
        tables = [findings, Table("Scores", self.tables["scores"])]
        return [
            Section(self.title, self.sentence, figure=self.plot, caption=_HOW_TO_READ, notes=[tally]),
            Section("Every finding and score", paragraphs=[_TERMS], tables=tables, notes=notes, detail=True),
        ]

    def answer_json(self) -> dict[str, Any]:
        return super().answer_json() | {"findings": self.findings, "majority": self.majority}


@dataclass(frozen=True)
class Structure(Workflow[Experiment]):
    """Train ``runs`` runs of each pre-training, and read each with every head."""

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
        log_split = study.log_split(protocol.dividing)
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
        return _laid_out(study, summary, self.runs, self.metric)


def _laid_out(study: Study, summary: dict[str, Any], runs: int, metric: str) -> StructureTest:
    cells, majority, title = summary["cells"], summary["majority"], F1_METRICS.named(metric).title
    source = (
        "the log's training part (contrastive is item2vec)"
        if study.log
        else "the titles (contrastive is word2vec)"
    )
    count = Counter(row["paper"] for row in summary["findings"])
    notes = [
        # The headline is one finding, so this says how all of them came out, those against the paper too.
        f"Of {count.total()} tests of the paper's claim, {count['supports']} came out for it, "
        f"{count['contradicts']} against it, and {count['cannot tell']} cannot tell.",
        f"Scores are {title} on the {majority['n']:,} test items of one split, as the mean "
        f"± standard deviation of {runs} runs. The majority class scores {with_interval(majority)}.",
        f"Every pre-training reads {source}. The supervised ones learn from a related label: the training items' "
        "classes, merged into half as many.",
        "The 95% intervals are those of each question alone.",
    ]
    contrastive = [cell for cell in cells if cell["pretraining"] == CONTRASTIVE]
    return StructureTest(
        title="Does the structure match?",
        sentence=main_finding(summary),
        tables={"findings": _findings_table(summary["findings"]), "scores": _scores_table(cells)},
        notes=notes,
        rows=[cell | {"metric": metric} for cell in cells],
        plot=partial(kept_heads_figure, contrastive, majority["value"], title),
        findings=summary["findings"],
        majority=majority,
    )


def _findings_table(findings: list[Row]) -> pd.DataFrame:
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


def _scores_table(cells: list[Row]) -> pd.DataFrame:
    rows: dict[tuple[str, str], list[str]] = {}
    for cell in cells:
        head = f"{cell['head']} (matching)" if cell["matched"] else cell["head"]
        rows.setdefault((cell["pretraining"], head), []).append(f"{cell['value']:.3f} ± {cell['sd']:.3f}")
    return pd.DataFrame(
        [(*place, *scores) for place, scores in rows.items()], columns=["pre-training", "head", *USES]
    )
