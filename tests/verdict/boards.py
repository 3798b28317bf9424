"""Outcomes with planted quality, and the results that follow from them."""

import numpy as np

from evalcore.metrics.outcomes import RecommendOutcome
from evalcore.tasks.method import Method, MethodTable
from evalcore.tasks.recommend.cases import RecommendGrader
from evalcore.tasks.table import metrics_of
from evalcore.tasks.task import Conditions
from evalcore.verdict.results import Results
from evalcore.verdict.rows import Contest, method_rows

USERS = 4_000
RANKINGS = Method("your-rankings", "your rankings", "recommend", 1, "")
OWN = MethodTable("model", [RANKINGS])


def outcome(hit_rate, seed=0, users=USERS, covered=None, seconds=1.0):
    """Exactly this share of the users get their target first, and the others 1,000th."""
    hits = np.random.default_rng(seed).permutation(users) < hit_rate * users
    covered = np.ones(users, bool) if covered is None else covered
    return RecommendOutcome(np.where(hits & covered, 0, 999), np.ones(users, int), covered, seconds)


def rows_of(method, hit_rates, error=0.0, users=USERS, popularity=0.1, **terms):
    """``hit_rates`` has one value for a single run, or a list with one for each run."""
    rates = {**hit_rates, "baseline:popularity": popularity, "baseline:random": 0.01}
    seconds = 1.0 if method.startswith("kernel") else 30.0
    outcomes = {
        name: [
            [outcome(rate, [place, run], users, seconds=seconds)]
            for run, rate in enumerate(np.atleast_1d(runs))
        ]
        for place, (name, runs) in enumerate(rates.items())
    }
    return graded(method, outcomes, error, users, **terms)


def graded(method, outcomes, error=0.0, users=USERS, **terms):
    record = Method(method, method, "recommend", 1, "")
    return method_rows(
        RecommendGrader(np.ones(users, bool)),
        record,
        Contest(dict.fromkeys(metrics_of("recommend"), error), **terms),
        outcomes,
    )


def results_of(*tables, current=None, leaked=(), unsure=(), **fields):
    rows = tuple(row for table in tables for row in table)
    runs = {
        row.candidate: (None,) * row.runs for row in tables[0] if not row.candidate.startswith("baseline:")
    }
    return Results(
        rows=rows,
        conditions=Conditions(runs, current=current, leaked=dict.fromkeys(leaked, "saw all"), unsure=unsure),
        metrics={"recommend": "recall@10"},
        **{"item_bytes": dict.fromkeys(runs, 128)} | fields,
    )
