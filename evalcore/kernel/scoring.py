"""Run a kernel score under the protocol, and time it."""

from time import perf_counter

import numpy as np

from evalcore.domain import Embeddings, LabelSplit, LogSplit
from evalcore.domain.coverage import covering_vectors
from evalcore.kernel import discriminant, next_item, paper
from evalcore.metrics.labelled import LabelledVectors
from evalcore.metrics.outcomes import ClassifyOutcome, RecommendOutcome
from evalcore.metrics.ranks import load_compiled_code, rank_cases


def recommend(method: str, embeddings: Embeddings, split: LogSplit, alpha: float) -> RecommendOutcome:
    split.require_cases()
    load_compiled_code()
    next_item.load_compiled_code()
    cases = split.test
    started = perf_counter()
    vectors, covered = covering_vectors(embeddings, split.item_ids)
    if method == "kernel-paper":
        # Products of very large or small values leave float32. A power of two rounds nothing, so moves no rank.
        np.ldexp(vectors, -np.frexp(max(vectors.max(), -vectors.min()))[1], out=vectors)
        queries, items, details = paper.sequence_vectors(vectors, split, alpha), vectors, {"alpha": alpha}
    else:
        (queries, items), details = next_item.queries_and_items(vectors, covered, split), {}
    above, tied = rank_cases(queries, items, covered, split, cases)
    return RecommendOutcome(above, tied, covered[cases.targets], perf_counter() - started, details)


def classify(method: str, embeddings: Embeddings, split: LabelSplit) -> ClassifyOutcome:
    started = perf_counter()
    labelled = LabelledVectors.of(embeddings, split)
    fit = paper.vote if method == "kernel-paper" else discriminant.fit
    predicted = [
        labelled.predict(fit(labelled.examples(repeat)), rows, repeat)
        for repeat, rows in enumerate(split.test)
    ]
    seconds = perf_counter() - started
    details = paper.diagnostics(labelled) if method == "kernel-paper" else {}
    return ClassifyOutcome(np.array(predicted), labelled.covered[split.test], seconds, details)
