"""The job that keeps what a score ranks first, where a comparison keeps only the rank of the answer."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import Embeddings, LogSplit, Progress
from evalcore.jobs.job import job_kind
from evalcore.scores import SCORES
from evalcore.tasks.events import Histories
from evalcore.tasks.recommend.evaluation import fit_ranker
from evalcore.tasks.recommend.task import RECOMMEND

TOP = 10
MOST_SHOPPERS = 5_000


@dataclass(frozen=True, eq=False)
class TopTens:
    """``cases`` are places in the test, and ``items`` is cases × 10 item rows, best first, padded with -1."""

    cases: NDArray[np.int64]
    items: NDArray[np.int32]


@job_kind(
    version=lambda arguments: [1, SCORES.named(arguments["method"], RECOMMEND.name).version], quick=True
)
def top_tens(method: str, run: Embeddings, split: LogSplit, progress: Progress) -> TopTens:
    """For every test user, or a sample that is the same for all candidates. Of several visits, the first."""
    ranker = fit_ranker(SCORES.named(method, RECOMMEND.name), run, split)
    firsts = np.unique(split.test.users, return_index=True)[1]
    cases = np.sort(np.random.default_rng(0).permutation(firsts)[:MOST_SHOPPERS])
    progress(0.5, "ranking")
    top = ranker.top(Histories.before(split.test, split).part(cases), TOP, split.protocol.exclude_seen)
    return TopTens(cases, top.astype(np.int32))
