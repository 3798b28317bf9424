"""Pre-train many runs in one way, and read each with every kind of head, refitted or kept from another run."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import Catalogue, Embeddings, LabelSplit, LogSplit, Progress
from evalcore.domain.coverage import spread_of
from evalcore.features.experiments.structure_findings import CONTRASTIVE, USES
from evalcore.geometry.alignment import align_to
from evalcore.models import MODELS
from evalcore.pretrain import complete_settings, train_run
from evalcore.pretrain.corpus import Corpus
from evalcore.pretrain.heads import class_scores, fit_head
from evalcore.pretrain.supervised import item_features, learn_vectors
from evalcore.pretrain.table import HEADS
from evalcore.tasks.examples import Examples, LabelledVectors, Predictor

Head = Callable[[Embeddings], NDArray[np.int32]]
"""Fitted on one run; predicts the test items from any run."""

_MODELS = {"inner-product": "svm", "linear": "lr"}
_MLP_EPOCHS, _MLP_RATE = (15, 45), 0.01


def head_predictions(trained: Iterator[Embeddings], split: LabelSplit) -> NDArray[np.int32]:
    """Return heads × uses × runs × test items. A run's kept head is that of the run before it, in a ring."""
    runs, fitted = [], []
    for seed, run in enumerate(trained):
        runs.append(run)
        fitted.append([fit_served_head(head, run, split, seed) for head in HEADS])
    predicted = np.empty((len(HEADS), len(USES), len(runs), split.test.shape[1]), np.int32)
    for number, run in enumerate(runs):
        aligned = align_to(run, runs[number - 1])
        for place, (own, kept) in enumerate(zip(fitted[number], fitted[number - 1], strict=True)):
            predicted[place, :, number] = own(run), kept(run), kept(aligned)
    return predicted


def fit_served_head(head: str, run: Embeddings, split: LabelSplit, seed: int) -> Head:
    """Fit the head on the first split."""
    examples = LabelledVectors.of(run, split).examples(0)
    classes_of = _mlp(examples, seed) if head == "mlp" else MODELS.named(_MODELS[head]).fitter()(examples)

    def predict(served: Embeddings) -> NDArray[np.int32]:
        labelled = LabelledVectors.of(served, split)
        if head != "inner-product":
            return labelled.predict(classes_of, split.test[0], 0)
        read = _through_inner_products(labelled.examples(0).train, examples.train)
        return labelled.predict(lambda vectors: classes_of(read(vectors)), split.test[0], 0)

    return predict


def _through_inner_products(
    served: NDArray[np.float32], own: NDArray[np.float32]
) -> Callable[[NDArray[np.float32]], NDArray[np.float32]]:
    """What a kernel machine keeps is a weight for each training item, not for each coordinate.

    With the smallest such weights that give the fitted model, pinv(own)ᵀ w, a served vector x scores
    x servedᵀ pinv(own)ᵀ w: the fitted model applied to this linear map of x. No n × n matrix is needed.
    """
    served_centre, own_centre = served.mean(axis=0), own.mean(axis=0)
    mapping = np.linalg.lstsq((own - own_centre).astype(np.float64), served - served_centre, rcond=1e-6)[0].T
    return lambda vectors: (vectors - served_centre) @ mapping + own_centre


def _mlp(examples: Examples, seed: int) -> Predictor:
    centre, spread = spread_of(examples.train, np.ones(len(examples.train), bool))

    def trained(epochs: int) -> Predictor:
        rng, scaled = np.random.default_rng(seed), (examples.train - centre) / spread
        weights = fit_head(
            "mlp", scaled, examples.train_labels, dim=None, epochs=epochs, rate=_MLP_RATE, rng=rng
        )
        return lambda vectors: np.argmax(class_scores("mlp", weights, (vectors - centre) / spread), axis=1)

    return max(
        map(trained, _MLP_EPOCHS),
        key=lambda mlp: examples.validation_f1(np.asarray(mlp(examples.validation))),
    )


def pretrained_runs(
    pretraining: str,
    log_split: LogSplit | None,
    catalogue: Catalogue,
    split: LabelSplit,
    n_runs: int,
    progress: Progress,
) -> Iterator[Embeddings]:
    """Every pre-training reads the same thing: the log or, without one, the titles."""
    method, source = ("word2vec", "titles") if log_split is None else ("item2vec", "log")
    if pretraining != CONTRASTIVE:
        corpus = Corpus.of(log_split, catalogue, split)
        features = item_features(corpus, source)
    for seed in range(n_runs):

        def report(share: float, step: str, seed: int = seed) -> None:
            progress((seed + share / 2) / n_runs, f"run {seed + 1} of {n_runs}")

        if pretraining == CONTRASTIVE:
            yield train_run(method, log_split, catalogue, None, {}, seed, report)
        else:
            settings = complete_settings("supervised", {"head": pretraining})
            vectors, learned = learn_vectors(
                features, corpus.labels, settings, np.random.default_rng(seed), report
            )
            yield Embeddings(corpus.item_ids[learned], np.asarray(vectors[learned], np.float32))
