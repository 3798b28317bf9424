"""The table of scores, which judge vectors without training. Each one's code loads when it is first used."""

from evalcore.domain import InputError
from evalcore.tasks.method import Method, MethodTable

DEFAULT_ALPHA = 1e-4

_KERNEL = "Works out in closed form what a small retrained model would learn."
_PAPER = "The score of Xu and Yang (2023), on the vectors as they are."

SCORES = MethodTable(
    "score",
    [
        Method(
            "kernel",
            "Kernel score",
            "recommend",
            3,
            "evalcore.scores.next_item:fit",
            _KERNEL,
            use="small-model",
        ),
        Method(
            "kernel-paper",
            "The paper's score",
            "recommend",
            1,
            "evalcore.scores.paper:weighted_history",
            _PAPER,
            reads=("alpha",),
            use="small-model",
        ),
        Method(
            "cosine",
            "Nearest neighbours",
            "recommend",
            1,
            "evalcore.scores.cosine:fit",
            "Ranks items by their cosine with the user's latest one, as a vector index would.",
            use="neighbours",
            exact=True,
        ),
        Method(
            "within-visit",
            "Neighbours within a visit",
            "recommend",
            1,
            "evalcore.scores.cosine:fit",
            "Asks an index for the neighbours of each item of a visit, and looks for the visit's other items.",
            within_visit=True,
            use="neighbours",
            exact=True,
        ),
        Method(
            "kernel-transformer",
            "Transformer score",
            "recommend",
            3,
            "evalcore.scores.sequence:fit_transformer",
            "Works out in closed form what a transformer would learn from the frozen vectors.",
            use="transformer",
        ),
        Method(
            "kernel-ids",
            "Score with ids",
            "recommend",
            3,
            "evalcore.scores.sequence:fit_with_ids",
            "Works out what the vectors add to a model that also learns each item from the log.",
            use="with-ids",
            learns_ids=True,
            without_vectors="kernel-ids",
        ),
        Method(
            "inner-product",
            "User vectors",
            "recommend",
            1,
            "evalcore.scores.two_tower:fit",
            "Ranks items by their inner product with the user's own vector, or their cosine if asked.",
            reads=("users",),
            use="two-tower",
            exact=True,
        ),
        Method("kernel", "Kernel score", "classify", 3, "evalcore.scores.discriminant:fit", _KERNEL),
        Method(
            "kernel-paper",
            "The paper's score",
            "classify",
            1,
            "evalcore.scores.paper:vote",
            _PAPER,
            diagnostics="evalcore.scores.paper:diagnostics",
        ),
        Method(
            "vector-search",
            "Vector search",
            "search",
            1,
            "evalcore.tasks.search.evaluation:by_vectors",
            "Ranks all items for each query's vector, as an exact index would.",
            exact=True,
        ),
        Method(
            "fused",
            "Fused with BM25",
            "search",
            1,
            "evalcore.tasks.search.evaluation:by_fusion",
            "Merges vector search with keyword search, by their reciprocal ranks.",
            reads=("catalogue",),
            exact=True,
            fused_with="baseline:bm25",
        ),
    ],
)

ITEM_SCORES = [
    score for score in SCORES if score.task != "search" and not (score.needs_users or score.within_visit)
]
"""The scores that need no second table, and no baskets."""

COUNTING = Method(
    "counts", "Simple counting", "recommend", 2, "evalcore.scores.counts:fit", reads=("recall_set",)
)
"""The baseline that counts what follows what. It reads no vectors, so it is no score."""
BUYING_AGAIN = Method(
    "buy-again", "Buy it again", "recommend", 1, "evalcore.scores.counts:buy_again", reads=("recall_set",)
)


def require_alpha(alpha: float) -> None:
    if not 0 < alpha < float("inf"):
        raise InputError(f"alpha is {alpha:g}. Use a number above 0, such as {DEFAULT_ALPHA:g}.")
