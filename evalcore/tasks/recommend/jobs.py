"""The jobs of the recommend task."""

from dataclasses import replace

from evalcore.domain import Catalogue, Embeddings, Interactions, LogSplit, Progress
from evalcore.jobs.job import Arguments, job_kind
from evalcore.metrics.baselines import popularity_outcome
from evalcore.metrics.outcomes import RecommendOutcome
from evalcore.models import MODELS
from evalcore.pretrain.baselines import random_vectors
from evalcore.scores import BUYING_AGAIN, COUNTING, SCORES
from evalcore.tasks.jobs import or_random, run_width, version_in
from evalcore.tasks.method import Method, MethodTable
from evalcore.tasks.ranker import Ranker
from evalcore.tasks.recommend import within_visit
from evalcore.tasks.recommend.cases import RecommendCases
from evalcore.tasks.recommend.evaluation import evaluate, fit_ranker, rank_targets
from evalcore.tasks.recommend.within_visit import VisitOutcome

POPULARITY, COUNTS, NO_VECTORS = "baseline:popularity", "baseline:counts", "baseline:no-vectors"
BUY_AGAIN = "baseline:buy-again"

# First guesses at one core's pace; a study corrects them by the jobs that it has finished.
_PRODUCTS_A_SECOND = 2e10
_EVENTS_AN_EPOCH = 100_000


def _ranking_seconds(arguments: Arguments) -> float:
    split = arguments["split"]
    users = min(split.log.n_users, split.protocol.max_users)
    return 0.1 + users * split.log.n_items * run_width(arguments) / _PRODUCTS_A_SECOND


def _recommender_seconds(arguments: Arguments) -> float:
    share = min(1.0, 0.2 + arguments["split"].log.n_events / _EVENTS_AN_EPOCH)
    return MODELS.named(arguments["method"]).seconds * share + 2 * _ranking_seconds(arguments)


@job_kind(version=2, quick=True)
def recommend_cases(split: LogSplit, catalogue: Catalogue | None) -> RecommendCases:
    return RecommendCases.of(split, catalogue)


@job_kind(version=1, quick=True)
def popularity_baseline(split: LogSplit, recall_set: Interactions | None) -> RecommendOutcome:
    """A model that ranks a recall set is held against popularity within that same set."""
    outcome = popularity_outcome(split)
    if recall_set is None:
        return outcome
    ranker = within_visit.by_popularity(split)
    return replace(rank_targets(ranker, split, recall_set), seconds=outcome.seconds)


@job_kind(version=lambda arguments: COUNTING.version, quick=True)
def counts_baseline(split: LogSplit, recall_set: Interactions | None) -> RecommendOutcome:
    return evaluate(COUNTING, None, split, recall_set=recall_set)


@job_kind(version=lambda arguments: BUYING_AGAIN.version, quick=True)
def buy_again_baseline(split: LogSplit, recall_set: Interactions | None) -> RecommendOutcome:
    return evaluate(BUYING_AGAIN, None, split, recall_set=recall_set)


def _recommend_method(arguments: Arguments) -> Method:
    return MethodTable("score or model", [*SCORES, *MODELS]).named(arguments["method"], "recommend")


@job_kind(
    version=lambda arguments: _recommend_method(arguments).version,
    quick=lambda arguments: _recommend_method(arguments) in SCORES,
    seconds=lambda arguments: (
        _recommender_seconds(arguments) if _recommend_method(arguments) in MODELS else 1.0
    ),
)
def without_vectors(method: str, split: LogSplit, seed: int, progress: Progress) -> RecommendOutcome:
    return evaluate(_recommend_method({"method": method}), None, split, seed, progress=progress)


# Scores use every core by themselves, so one after another in the caller's process is as fast as a pool, and
# holds one run in memory at a time.
@job_kind(version=version_in(SCORES, "recommend"), quick=True, seconds=_ranking_seconds)
def kernel_recommend(
    method: str, run: Embeddings | int | None, split: LogSplit, alpha: float
) -> RecommendOutcome:
    score, vectors = SCORES.named(method, "recommend"), or_random(run, split)
    if score.needs_users and vectors is not run:
        vectors = vectors.with_tables(users=random_vectors(split.log.user_ids, vectors.dim, seed=1))
    return evaluate(score, vectors, split, alpha=alpha)


def use_ranker(method: Method, run: Embeddings | int | str | None, split: LogSplit) -> Ranker:
    """Fit a score on a run, on random vectors, or as the baseline that ``run`` names."""
    if not isinstance(run, str):
        return fit_ranker(method, or_random(run, split), split)
    if run == POPULARITY:
        return within_visit.by_popularity(split)
    if method.within_visit:
        return within_visit.bought_together(split)
    return fit_ranker(COUNTING if run == COUNTS else BUYING_AGAIN, None, split)


@job_kind(version=version_in(SCORES, "recommend"), quick=True, seconds=_ranking_seconds)
def visit_neighbours(method: str, run: Embeddings | int | str | None, split: LogSplit) -> VisitOutcome:
    return within_visit.rank_within_visits(use_ranker(SCORES.named(method), run, split), split)


@job_kind(version=version_in(MODELS, "recommend"), seconds=_recommender_seconds)
def retrain_towers(
    method: str,
    run: Embeddings | int | None,
    split: LogSplit,
    seed: int,
    catalogue: Catalogue | None,
    recall_set: Interactions | None,
    progress: Progress,
) -> RecommendOutcome:
    """Any recommend model of the table. Studies know the job by this name."""
    available = {"catalogue": catalogue, "recall_set": recall_set, "progress": progress}
    return evaluate(MODELS.named(method), or_random(run, split), split, seed, **available)
