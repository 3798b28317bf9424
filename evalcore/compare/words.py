"""The names that sentences, tables and figures share."""

from collections.abc import Sequence

METRIC_NAMES = {
    "ndcg": "NDCG",
    "ndcg@10": "NDCG@10",
    "recall@10": "Recall@10",
    "mrr": "MRR",
    "macro_f1": "macro-F1",
    "micro_f1": "micro-F1",
}
METRIC_MEANINGS = {
    "ndcg": "NDCG is 1 when the user's next item is ranked first of all items, and falls slowly with its rank.",
    "ndcg@10": "NDCG@10 is 1 when the user's next item is ranked first, less down to rank 10, and 0 beyond.",
    "recall@10": "Recall@10 is the share of users whose next item is among the top 10 of all items.",
    "mrr": "MRR is the mean of 1 / the rank of the user's next item among all items.",
    "macro_f1": "Macro-F1 is the mean of each class's F1, so a small class counts as much as a large one.",
    "micro_f1": "Micro-F1 is the share of test items that get the right label.",
}
TASK_NAMES = {"recommend": "Recommend the next item", "classify": "Classify items"}
BASELINE_NAMES = {
    "baseline:popularity": "plain popularity",
    "baseline:majority": "the majority class",
    "baseline:random": "random vectors",
}


def quoted(name: str) -> str:
    return f"“{name}”"


def listed(names: Sequence[str], most: int = 4) -> str:
    """``“a”, “b” and “c”``; a long list ends in a count."""
    shown = [quoted(name) for name in names]
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1} others"]
    return joined(shown)


def joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds >= 5400:
        return f"{seconds / 3600:.1f} h"
    if seconds >= 90:
        return f"{seconds / 60:.1f} min"
    return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.2g} s"
