"""Scores that need no iterative training. The compiled ranker loads only when one is computed."""

from evalcore.domain import Embeddings, InputError, LabelSplit, LogSplit
from evalcore.metrics.outcomes import ClassifyOutcome, RecommendOutcome

KERNEL_METHODS = ("kernel", "kernel-paper")
DEFAULT_ALPHA = 1e-4
VERSIONS = {"kernel": 3, "kernel-paper": 1}
"""Part of every stored result's key. Raise a score's number when its results change."""

BENCHMARKED_ERROR = {
    ("recommend", "kernel"): 0.019,
    ("recommend", "kernel-paper"): 0.185,
    ("classify", "kernel"): 0.072,
    ("classify", "kernel-paper"): 0.784,
}
"""How far a good candidate's score strays from what its retrain score implies, as a share of it.

Each is the largest "Error" over the data sets in docs/agreement.md.
"""


def score_recommend(
    method: str, embeddings: Embeddings, split: LogSplit, alpha: float = DEFAULT_ALPHA
) -> RecommendOutcome:
    """Only ``kernel-paper`` reads ``alpha``."""
    from evalcore.kernel.scoring import recommend

    if not 0 < alpha < float("inf"):
        raise InputError(f"α is {alpha}. Use a number above 0, such as {DEFAULT_ALPHA}.")
    return recommend(method, embeddings, split, alpha)


def score_classify(method: str, embeddings: Embeddings, split: LabelSplit) -> ClassifyOutcome:
    from evalcore.kernel.scoring import classify

    return classify(method, embeddings, split)
