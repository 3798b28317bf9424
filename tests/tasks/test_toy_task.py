"""A task that lives wholly in this file reaches the terminal, the JSON and the report.

It is a small search. The study has each query's answer, and each candidate has a vector for each query.
"""

from dataclasses import dataclass, field, replace
from html import unescape

import numpy as np
import pytest
from numpy.typing import NDArray

import evalcore
from evalcore.domain import Embeddings, InputError
from evalcore.jobs.job import job_kind
from evalcore.metrics.intervals import measure_mean
from evalcore.metrics.table import RANKING_METRICS, MetricTable
from evalcore.scores import SCORES
from evalcore.study.inputs import store_inputs
from evalcore.tasks.inputs import InputKind
from evalcore.tasks.jobs import TaskJobs
from evalcore.tasks.method import Method
from evalcore.tasks.table import TASKS
from evalcore.tasks.task import RANDOM_VECTORS, Baseline, Role, Task
from tests.planted import make_shop

ANSWERS = InputKind("the queries' answers", "--answers", lambda study: study.note("answers") is not None)
RECALL = replace(RANKING_METRICS.named("recall@10"), meaning="Recall@10 is the share of answered queries.")
KEYWORDS = Baseline("baseline:keywords", "keyword search", Role.STRONG)
N_QUERIES = 100


@dataclass(frozen=True)
class Hits:
    found: NDArray[np.bool_]
    covered: NDArray[np.bool_]
    seconds: float = 0.0
    details: dict[str, float] = field(default_factory=dict)


@job_kind(version=1, quick=True)
def lookup_cases(answers: list[int]) -> int:
    return len(answers)


@job_kind(version=1, quick=True)
def lookup_by_keywords(answers: list[int]) -> Hits:
    """Keywords answer the first 80 queries."""
    return Hits(np.arange(len(answers)) < 80, np.ones(len(answers), bool))


@job_kind(version=1, quick=True)
def lookup_by_vectors(run: Embeddings | None, queries: list[list[float]] | None, answers: list[int]) -> Hits:
    noise = np.random.default_rng(0).random((len(answers), 180))
    scores = noise if run is None else np.array(queries) @ run.vectors.T
    above = (scores > scores[np.arange(len(answers)), answers, None]).sum(axis=1)
    return Hits(above < 10, np.ones(len(answers), bool))


@dataclass(frozen=True)
class LookupJobs(TaskJobs):
    split: list[int]
    queries: dict[str, list[list[float]]]

    def cases(self):
        return lookup_cases.job(self.split)

    def baselines(self, method, seeds):
        return {KEYWORDS.name: [lookup_by_keywords.job(self.split)]}

    def vectors(self, candidate, run):
        return candidate.runs[run], self.queries[candidate.name]

    def judge(self, method, run, seed):
        return lookup_by_vectors.job(*(run if isinstance(run, tuple) else (None, None)), self.split)


@dataclass(frozen=True)
class LookupGrader:
    keep: NDArray[np.bool_]

    def measure(self, metric, outcome):
        return measure_mean(outcome.found[self.keep] * 1.0)

    def within(self, keep):
        return LookupGrader(keep)


class Lookup(Task):
    name, title = "lookup", "Look up an item"
    inputs = (ANSWERS,)
    metrics, default_metric = MetricTable([RECALL]), RECALL.name
    baselines = (RANDOM_VECTORS, KEYWORDS)
    plain_metric, plain_result, plain_case = RECALL.name, "answers {} questions", "question"
    case_noun, held_out, uncovered_fate = "question", "answers", "are never found"

    def jobs(self, study, request):
        return LookupJobs(study.note("answers"), study.note("queries"))

    def grader(self, conditions):
        return LookupGrader(np.ones(conditions.cases[self.name], bool))

    def split_words(self, conditions):
        return "Every question is a test."


@pytest.fixture(autouse=True)
def _with_the_toy_task(monkeypatch):
    monkeypatch.setitem(TASKS, Lookup.name, Lookup())
    score = Method(
        "dot", "Inner product", Lookup.name, 1, "numpy:dot", "Ranks as an index would.", exact=True
    )
    monkeypatch.setattr(SCORES, "methods", [*SCORES, score])


@pytest.fixture
def asked(study):
    """Both candidates have the same items. One's queries point at 60 answers, and the other's at 30."""
    item_ids, answers = make_shop().item_ids, np.arange(N_QUERIES)
    items = np.random.default_rng(0).normal(size=(len(item_ids), 16))
    items /= np.linalg.norm(items, axis=1, keepdims=True)
    store_inputs(study, candidates={name: Embeddings(item_ids, items) for name in ("good", "poor")})
    signs = {name: np.where(answers < n, 1, -1)[:, None] for name, n in (("good", 60), ("poor", 30))}
    study.set_note("answers", answers.tolist())
    study.set_note("queries", {name: (sign * items[answers]).tolist() for name, sign in signs.items()})
    return study


def test_a_new_task_reaches_the_terminal_the_json_and_the_report(asked, cli, tmp_path):
    found = cli("compare", "--study", asked.folder, "--json").json
    values = {row["candidate"]: row["value"] for row in found["results"] if row["task"] == "lookup"}
    assert [values["good"], values["poor"], values[KEYWORDS.name]] == pytest.approx([0.6, 0.3, 0.8])
    assert [(each["task"], each["winner"]) for each in found["verdicts"]] == [("lookup", "good")]

    printed = cli("compare", "--study", asked.folder, "--report", tmp_path / "report.html").out
    report = unescape((tmp_path / "report.html").read_text("utf-8"))
    assert RECALL.meaning in report
    for front in (printed, report):
        text = " ".join(front.split())
        assert "look up an item, by recall@10" in text.lower()
        assert "Every question is a test." in text
        assert "“good” answers 60 of 100" in text
        assert "Keyword search manages 80" in text


def test_the_verdict_holds_candidates_against_the_tasks_own_strong_baseline(asked):
    found = evalcore.compare(study=asked)
    assert found.verdict().row("good").lifts[KEYWORDS.name].value == pytest.approx(0.6 / 0.8 - 1)
    assert "keyword search does better" in found.brief().headline.lower()
    assert "counting" not in f"{found.brief()} {found.verdict()}".lower()


def test_a_metrics_name_does_not_imply_its_task(asked):
    alone = evalcore.compare(study=asked, metric="recall@10")
    assert alone.verdict(metric="recall@10").task == "lookup"
    with pytest.raises(InputError, match="mrr needs a log"):
        evalcore.compare(study=asked, metric="mrr")

    both = evalcore.compare(study=asked, log=make_shop().events, metric="recall@10")
    assert {task: both.verdict(task).metric for task in both.tasks} == dict.fromkeys(
        ("recommend", "lookup"), "recall@10"
    )
    assert both.verdict("lookup").row("good").score.value == pytest.approx(0.6)
