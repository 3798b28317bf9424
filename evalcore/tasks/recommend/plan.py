"""Which jobs the recommend task asks of a study."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from evalcore.domain import LogSplit
from evalcore.domain.digest import digest_of
from evalcore.domain.ids import rows_of
from evalcore.domain.wording import quoted
from evalcore.jobs import Job, Study
from evalcore.metrics.outcomes import graded_targets
from evalcore.models import MODELS
from evalcore.scores import DEFAULT_ALPHA, SCORES
from evalcore.store.refs import CandidateRef, CatalogueRef, LogRef, LogSplitRef, RunRef, TwoTowersRef, to_json
from evalcore.tasks.jobs import Request, TaskJobs
from evalcore.tasks.method import Method
from evalcore.tasks.recommend import jobs
from evalcore.tasks.recommend.cases import Copies, count_copies
from evalcore.tasks.recommend.rankings import baseline_to_depth, grade_rankings
from evalcore.tasks.recommend.within_visit import are_baskets

_MOST_DIFFERENCE = 0.1


class RecommendContext(NamedTuple):
    """The split is loaded on demand, since few questions need it."""

    split: Callable[[], LogSplit]
    copies: Copies
    has_recall_set: bool
    distractors_note: str


@dataclass(frozen=True)
class RecommendJobs(TaskJobs):
    split: LogSplitRef
    catalogue: CatalogueRef | None
    recall_set: LogRef | None
    alpha: float
    similarity: str | None = None
    distractors_note: str = ""
    has_baskets: bool = False

    @classmethod
    def of(cls, study: Study, request: Request) -> Self:
        """Where candidates know unequally many unsold items, have all of them rank the log's items alone.

        An item with no vector ranks last, so a candidate that lacks unsold items has fewer wrong answers to give.
        """
        split = study.log_split()
        assert split
        usual = cls(split, study.catalogue, study.recall_set, request.alpha, request.protocol.similarity)
        usual = replace(usual, has_baskets=tests_baskets(study, split))
        if not (pair := _unequal_distractors(study, request.candidates)):
            return usual

        def was_retrained(name: str) -> bool:
            fits = [
                usual.judge(model, request.candidates[name].runs[0], 0) for model in MODELS.of("recommend")
            ]
            return any(status.state == "done" for status in study.status(fits))

        # Hours of retraining must not drop out of sight, so a study that has them keeps its split.
        log_only = not all(map(was_retrained, pair))
        split = replace(split, catalogue=None) if log_only else split
        return replace(usual, split=split, distractors_note=_distractors_note(pair, log_only))

    def cases(self) -> Job[Any]:
        return jobs.recommend_cases.job(self.split, self.catalogue)

    def baselines(self, method: Method, seeds: int) -> dict[str, list[Job[Any]]]:
        if method.within_visit:
            return {name: [self.judge(method, name, 0)] for name in (jobs.POPULARITY, jobs.COUNTS)}
        recall_set = self._read(method, "recall_set")
        found: dict[str, list[Job[Any]]] = {
            jobs.POPULARITY: [jobs.popularity_baseline.job(self.split, recall_set)],
            jobs.COUNTS: [jobs.counts_baseline.job(self.split, recall_set)],
        }
        if self._ranks_repeats:
            found[jobs.BUY_AGAIN] = [jobs.buy_again_baseline.job(self.split, recall_set)]
        if name := method.without_vectors:
            found[jobs.NO_VECTORS] = [
                jobs.without_vectors.job(name, self.split, seed) for seed in range(seeds)
            ]
        return found

    def can_judge(self, method: Method, candidate: CandidateRef) -> bool:
        return self.has_baskets if method.within_visit else super().can_judge(method, candidate)

    def judge(self, method: Method, run: RunRef | int | str | None, seed: int) -> Job[Any]:
        if method.within_visit:
            return jobs.visit_neighbours.job(method.name, run, self.split)
        if method.needs_users and isinstance(run, RunRef) and run.users:
            both = TwoTowersRef(run, run.users, self.similarity == "cosine")
            return jobs.kernel_recommend.job(method.name, both, self.split, DEFAULT_ALPHA)
        if method in SCORES:
            alpha = self._read(method, "alpha") or DEFAULT_ALPHA
            return jobs.kernel_recommend.job(method.name, run, self.split, alpha)
        read = self._read(method, "catalogue"), self._read(method, "recall_set")
        return jobs.retrain_towers.job(method.name, run, self.split, seed, *read)

    def rankings(self, given: Mapping[str, Any], depth: int) -> dict[str, Job[Any]]:
        graded = {name: grade_rankings.job(lists, self.split, depth) for name, lists in given.items()}
        names = [jobs.POPULARITY, jobs.COUNTS, *[jobs.BUY_AGAIN] * self._ranks_repeats]
        return graded | {name: baseline_to_depth.job(name, self.split, depth) for name in names}

    def context(self, study: Study) -> RecommendContext:
        split = partial(study.load, self.split)
        copies = study.remember(digest_of("copies 1", to_json(self.split)), lambda: count_copies(split()))
        return RecommendContext(split, Copies(*copies), self.recall_set is not None, self.distractors_note)

    @property
    def _ranks_repeats(self) -> bool:
        return self.split.protocol.by_visit and not self.split.protocol.exclude_seen

    def _read(self, method: Method, name: str) -> Any:
        """A key holds only what the method reads, so that changing anything else repeats nothing."""
        return getattr(self, name) if name in method.reads else None


def tests_baskets(study: Study, split: LogSplitRef) -> bool:
    key, load = digest_of("baskets 1", to_json(split)), partial(study.load, split)
    return split.protocol.by_visit and study.remember(key, lambda: are_baskets(graded_targets(load())))


def _unequal_distractors(study: Study, candidates: Mapping[str, CandidateRef]) -> tuple[str, str] | None:
    """Return the candidates with the fewest and the most unsold items, if they differ by a tenth of the log's."""
    log, catalogue = study.log, study.catalogue
    if not log or not catalogue or len({ref.runs[0].n_items for ref in candidates.values()}) < 2:
        return None

    def unsold(name: str) -> int:
        def count() -> int:
            ids = study.load(run).item_ids
            known = study.load(log).item_ids, study.load(catalogue).item_ids
            in_log, listed = (rows_of(ids, among) >= 0 for among in known)
            return int(np.sum(listed & ~in_log))

        run = candidates[name].runs[0]
        return study.remember(f"unsold items 1 {run.digest} {log.digest} {catalogue.digest}", count)

    counts = {name: unsold(name) for name in candidates}
    fewest, most = min(counts, key=counts.__getitem__), max(counts, key=counts.__getitem__)
    return (fewest, most) if counts[most] - counts[fewest] > _MOST_DIFFERENCE * log.n_items else None


def _distractors_note(pair: tuple[str, str], log_only: bool) -> str:
    cause = (
        f"{quoted(pair[0])} lacks many catalogue items that {quoted(pair[1])} has and that nobody in the log chose, "
        "which spares it wrong answers."
    )
    if log_only:
        return f"{cause} So every candidate ranks only the log's items."
    return f"{cause} These results were retrained that way: compare without the catalogue for a fair test."
