"""Tables of metrics: each one's name, title and meaning. ``cases`` has the formulas."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from evalcore.domain import InputError


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    meaning: str


@dataclass(frozen=True)
class MetricTable:
    """A task's metrics. Every comparison reports the ``usual`` ones, and the others when they are asked for."""

    usual: Sequence[Metric]
    at_any_cutoff: Mapping[str, Callable[[int], Metric]] = field(default_factory=dict)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(metric.name for metric in self.usual)

    @property
    def choices(self) -> list[str]:
        return [*self.names, *(f"{family}@K" for family in self.at_any_cutoff)]

    def find(self, name: str) -> Metric | None:
        """Return a usual metric, or one at another cutoff, such as ``recall@20``."""
        if name in self.names:
            return self.usual[self.names.index(name)]
        parts = re.fullmatch(r"(\w+)@([1-9][0-9]{0,8})", name)
        return (
            self.at_any_cutoff[parts[1]](int(parts[2])) if parts and parts[1] in self.at_any_cutoff else None
        )

    def named(self, name: str) -> Metric:
        if metric := self.find(name):
            return metric
        raise InputError(
            f"There is no metric {name!r} for this task. Choose among {', '.join(self.choices)}."
        )


def recall_at(k: int) -> Metric:
    meaning = f"Recall@{k} is the share of what a user chose next that is among the top {k} of all items."
    return Metric(f"recall@{k}", f"Recall@{k}", meaning)


def ndcg_at(k: int) -> Metric:
    meaning = (
        f"NDCG@{k} is 1 when what the user chose next is ranked first, less down to rank {k}, and 0 beyond."
    )
    return Metric(f"ndcg@{k}", f"NDCG@{k}", meaning)


def hit_rate_at(k: int) -> Metric:
    return Metric(f"hit_rate@{k}", f"Hit rate@{k}", f"Hit rate@{k} is how often the top {k} hold an answer.")


RANKING_METRICS = MetricTable(
    [
        recall_at(10),
        Metric(
            "ndcg",
            "NDCG",
            "NDCG is 1 when what the user chose next is ranked first of all items, and falls slowly with its rank.",
        ),
        ndcg_at(10),
        Metric(
            "mrr", "MRR", "MRR is the mean of 1 / the best rank of what the user chose next, among all items."
        ),
    ],
    {"recall": recall_at, "ndcg": ndcg_at, "hit_rate": hit_rate_at},
)

F1_METRICS = MetricTable(
    [
        Metric("micro_f1", "micro-F1", "Micro-F1 is the share of test items that get the right label."),
        Metric(
            "macro_f1",
            "macro-F1",
            "Macro-F1 is the mean of each class's F1, so a small class counts as much as a large one.",
        ),
    ]
)
