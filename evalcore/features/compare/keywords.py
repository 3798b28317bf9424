"""The section that holds vector search against keyword search, alone and fused with it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from evalcore.domain.wording import listed, percent, quoted
from evalcore.present.section import Section, Table
from evalcore.tasks.search.jobs import BM25
from evalcore.tasks.search.task import SEARCH
from evalcore.tasks.table import baseline_title
from evalcore.tasks.task import RANDOM, is_random
from evalcore.verdict.verdict import Verdict
from evalcore.verdict.wording import on_lift

if TYPE_CHECKING:
    from evalcore.features.compare.comparison import Comparison

_READING = (
    "Judged is the share of the top ten that has a grade. The rest count as irrelevant, but may not be."
)


def keyword_sections(comparison: "Comparison", verdict: Verdict) -> Iterator[Section]:
    if verdict.task != SEARCH.name:
        return
    condensed = comparison.verdict_by(verdict.task, verdict.method, SEARCH.cross_check.other)
    fused = comparison.fused(verdict)
    records = []
    for row in (row for row in verdict.rows if not is_random(row.candidate) or row.candidate == RANDOM):
        name, record = row.candidate, {"candidate": row.candidate}
        if BM25 in row.sure_lifts:
            record["over keywords"] = on_lift(row.sure_lifts[BM25])
        if fused and name != BM25 and (both := fused.row(name)) and BM25 in both.sure_lifts:
            record["fused, over keywords"] = on_lift(both.sure_lifts[BM25])
        alone = next(each.score for each in condensed.rows if each.candidate == name)
        record["judged"] = percent(row.details["judged"])
        record["NDCG@10 on judged items"] = f"{alone.value:.3f} ({alone.low:.3f} to {alone.high:.3f})"
        records.append(record)
    titles = {
        "candidate": {row.candidate: baseline_title(row.candidate) or row.candidate for row in verdict.rows}
    }
    yield Section(
        "Vectors and keywords",
        _on_fusion(verdict, fused),
        tables=[
            Table(
                f"Gains in {verdict.metric_title}, and what is judged", pd.DataFrame(records), titles=titles
            )
        ],
        notes=[
            _READING,
            *_on_pooling(verdict, condensed),
        ],
    )


def _on_fusion(verdict: Verdict, fused: Verdict | None) -> str:
    if not verdict.strong_baseline:
        return "Keyword search is not tested. It takes the queries' texts and a catalogue with titles."
    if not fused or not fused.strong_baseline:
        return ""
    row = fused.row(verdict.pick or "") or fused.leader
    return (
        f"Fused with keyword search, {quoted(row.candidate)} has {fused.metric_title} {row.score:.3f}, against "
        f"{fused.strong_baseline.score.value:.3f} for keywords alone: {on_lift(row.sure_lifts[BM25])}."
    )


def _on_pooling(verdict: Verdict, condensed: Verdict) -> list[str]:
    """Judgements are often gathered from what keyword search showed, which favours it."""
    ahead = (
        [row.candidate for row in condensed.beating(strong)] if (strong := condensed.strong_baseline) else []
    )
    if names := [
        row.candidate for row in verdict.fair if row.candidate in ahead and row.lifts[BM25].value < 0
    ]:
        return [f"Keyword search leads {listed(names)}, but falls behind on judged items alone."]
    return []
