"""The swap test: fit a model on the first run, then serve it the others, as they are and aligned.

No item is served by an alignment that was fitted on it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain import Catalogue, Embeddings, InputError, LabelSplit, LogSplit, Progress, silent
from evalcore.domain.coverage import covering_vectors
from evalcore.domain.ids import rows_of
from evalcore.geometry.alignment import align_held_out
from evalcore.geometry.shared import SAMPLE_SEED, SharedItems
from evalcore.metrics.baselines import majority_outcome, popularity_outcome
from evalcore.metrics.cases import unit_scores
from evalcore.metrics.intervals import (
    Estimate,
    Measurement,
    critical_value,
    measure_mean,
    pool,
    score_interval,
    total_variance,
)
from evalcore.metrics.outcomes import RecommendOutcome
from evalcore.metrics.resampled_f1 import ItemResamples
from evalcore.tasks.classify.evaluation import fit_classifiers
from evalcore.tasks.events import ItemVectors
from evalcore.tasks.examples import LabelledVectors
from evalcore.tasks.method import Method
from evalcore.tasks.recommend.evaluation import fit_ranker, rank_targets

_ACCURACY, _NDCG = "micro_f1", "ndcg"
_FITTING = 0.8
# A fit costs training items × classes, so both are bounded.
_MOST_CLASSES, _MOST_SCORES = 100, 1_000_000


@dataclass(frozen=True)
class Swap:
    """A model has a score on its ``own`` run, and a mean on the others, ``swapped`` in raw and ``aligned``.

    ``swapped`` is None when the dimension differs, since the model cannot read such vectors at all. The
    losses (own less swapped, own less aligned) and the ``lead`` over the baseline are paired over test cases.
    So is ``excess_loss``: what the aligned loss exceeds that of plain reruns by, where there are any.
    A ``note`` says if the model was fitted on a part of the data.
    """

    model: str
    metric: str
    own: Estimate
    swapped: Estimate | None
    aligned: Estimate
    baseline: Estimate
    swapped_loss: Estimate | None
    aligned_loss: Estimate
    lead: Estimate
    excess_loss: Estimate | None = None
    note: str = ""

    @property
    def classifies(self) -> bool:
        return self.metric == _ACCURACY

    @property
    def scores(self) -> dict[str, Estimate | None]:
        return {"own": self.own, "swapped": self.swapped, "aligned": self.aligned}

    def to_json(self) -> dict[str, object]:
        scores = self.scores | {"baseline": self.baseline}
        values = {name: found and found.value for name, found in scores.items()}
        intervals = {name: found and [found.low, found.high] for name, found in scores.items()}
        return {"model": self.model, "metric": self.metric, **values, "intervals": intervals}


class _Fitted(NamedTuple):
    """``serve`` scores the model on other vectors of ``item_ids``, the items that all runs have."""

    model: str
    metric: str
    item_ids: pd.Index
    serve: Callable[[Embeddings], Measurement]
    baseline: Measurement


def swap_classifier(
    model: Method,
    runs: Sequence[Embeddings],
    split: LabelSplit,
    progress: Progress = silent,
    reruns: Sequence[Embeddings] = (),
) -> Swap:
    """Measure accuracy (micro-F1) over all repeated splits, on the test items that every run has."""
    split, note = _bounded(split)
    item_ids = SharedItems.of(runs).item_ids
    tested = _tested(split.item_ids, split.test, item_ids)
    fits = list(fit_classifiers(model, LabelledVectors.of(runs[0], split), _fitting(progress), seed=0))
    resamples = ItemResamples(split.test[tested], split.labels[split.test][tested], split.n_classes)

    def serve(run: Embeddings) -> Measurement:
        labelled = LabelledVectors.of(run, split)
        predicted = np.array([labelled.predict(fit, split.test[at], at) for at, fit in enumerate(fits)])
        return resamples.measure(_ACCURACY, predicted[tested])

    majority = resamples.measure(_ACCURACY, majority_outcome(split).predicted[tested])
    fitted = _Fitted(model.name, _ACCURACY, item_ids, serve, majority)
    return replace(_swap(fitted, runs, reruns, progress), note=note)


def _bounded(split: LabelSplit) -> tuple[LabelSplit, str]:
    """Cut a large split to its largest classes and a sample of their training items, and say so in a note."""
    if split.train.shape[1] * split.n_classes <= _MOST_SCORES:
        return split, ""
    largest = np.sort(np.argsort(-np.bincount(split.labels), kind="stable")[:_MOST_CLASSES])
    kept = np.isin(split.labels, largest)
    # Every repeat has as many items of each class, so the parts stay rectangular.
    train, validation, test = (
        (np.cumsum(kept) - 1)[part[kept[part]]].reshape(split.repeats, -1)
        for part in (split.train, split.validation, split.test)
    )
    train = np.random.default_rng(SAMPLE_SEED).permuted(train, axis=1)[:, : _MOST_SCORES // len(largest)]
    labels = np.searchsorted(largest, split.labels[kept]).astype(np.int32)
    note = (
        f"To bound its time, the classifier learns the {len(largest):,} largest of {split.n_classes:,} classes, "
        f"from {train.shape[1]:,} of {split.train.shape[1]:,} training items (seed {SAMPLE_SEED})."
    )
    names = split.class_names[largest]
    return LabelSplit(split.item_ids[kept], names, labels, train, validation, test, 0, 0), note


def swap_recommender(
    model: Method,
    runs: Sequence[Embeddings],
    split: LogSplit,
    progress: Progress = silent,
    reruns: Sequence[Embeddings] = (),
    catalogue: Catalogue | None = None,
) -> Swap:
    """Measure NDCG on the targets that every run has."""
    split.require_cases()
    item_ids = SharedItems.of(runs).item_ids
    tested = _tested(split.item_ids, split.test.targets, item_ids)
    serving = fit_ranker(model, runs[0], split, catalogue=catalogue, progress=_fitting(progress)).serving
    if serving is None:
        raise InputError(f"{model.name} is swappable, but its ranker has no ``serving``. Give it one.")

    def ndcg(outcome: RecommendOutcome) -> Measurement:
        scores = unit_scores(_NDCG, outcome, tested)
        return measure_mean(scores[~np.isnan(scores)])

    def serve(run: Embeddings) -> Measurement:
        return ndcg(rank_targets(serving(ItemVectors(*covering_vectors(run, split.item_ids))), split))

    fitted = _Fitted(model.name, _NDCG, item_ids, serve, ndcg(popularity_outcome(split)))
    return _swap(fitted, runs, reruns, progress)


def _fitting(progress: Progress) -> Progress:
    return lambda share, step: progress(_FITTING * share, step)


def _tested(split_ids: pd.Index, cases: NDArray[np.integer], item_ids: pd.Index) -> NDArray[np.bool_]:
    tested = (rows_of(split_ids, item_ids) >= 0)[cases]
    if tested.sum() < 2:
        raise InputError(
            f"Only {tested.sum()} of {tested.size:,} test cases concern an item that all runs have. Check that "
            f"the ids are spelled the same way (vectors: {item_ids[0]!r}, data: {split_ids[0]!r})."
        )
    return tested


def _swap(
    fitted: _Fitted, runs: Sequence[Embeddings], reruns: Sequence[Embeddings], progress: Progress
) -> Swap:
    model, metric, item_ids, serve, baseline = fitted

    def on_shared_items(run: Embeddings) -> Measurement:
        """Added and removed items would change the question, so no run is served with them."""
        whole = len(run) == len(item_ids)
        return serve(run if whole else Embeddings(item_ids, run.vectors[run.rows_for(item_ids)]))

    own, swapped, aligned = on_shared_items(runs[0]), [], []
    for number, run in enumerate(runs[1:], 2):
        progress(_FITTING + (1 - _FITTING) * (number - 1) / len(runs), f"serving run {number} of {len(runs)}")
        aligned.append(serve(align_held_out(SharedItems.at([runs[0], run], item_ids))))
        if run.dim == runs[0].dim:
            swapped.append(on_shared_items(run))
    excess = None
    if reruns:
        usual, _ = pool([[serve(_aligned_rerun(runs[0], run, item_ids))] for run in reruns])
        excess = mean_gap(usual, aligned)
    return Swap(
        model,
        metric,
        own=score_interval(own),
        swapped=_mean_score(swapped) if swapped else None,
        aligned=_mean_score(aligned),
        baseline=score_interval(baseline),
        swapped_loss=mean_gap(own, swapped) if swapped else None,
        aligned_loss=mean_gap(own, aligned),
        lead=mean_gap(own, [baseline]),
        excess_loss=excess,
    )


def _aligned_rerun(first: Embeddings, rerun: Embeddings, item_ids: pd.Index) -> Embeddings:
    """Items that the rerun lacks keep the first run's vectors, so that its gaps excuse no loss."""
    vectors, has = first.arranged(item_ids)[0], rerun.rows_for(item_ids) >= 0
    vectors[has] = align_held_out(SharedItems.at([first, rerun], item_ids[has])).vectors
    return Embeddings(item_ids, vectors)


def _mean_score(runs: Sequence[Measurement]) -> Estimate:
    return score_interval(*pool([[run] for run in runs]))


def mean_gap(own: Measurement, others: Sequence[Measurement]) -> Estimate:
    gap, noise = pool(
        [[Measurement(own.value - m.value, own.deviations - m.deviations, own.n)] for m in others]
    )
    variance, freedom = total_variance(noise.sample, gap.n, [noise])
    reach = critical_value(freedom) * float(np.sqrt(variance))
    return Estimate(gap.value, gap.value - reach, gap.value + reach, gap.n)
