"""The section that holds vector search against keyword search, alone and fused with it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from evalcore.domain.wording import percent, quoted
from evalcore.present.section import Section, Table
from evalcore.tasks.search.jobs import BM25
from evalcore.tasks.search.task import SEARCH
from evalcore.tasks.table import baseline_title
from evalcore.tasks.task import RANDOM, is_random
from evalcore.verdict.verdict import Verdict
from evalcore.verdict.wording import on_lift

if TYPE_CHECKING:
    from evalcore.features.compare.comparison import Comparison


def keyword_sections(comparison: "Comparison", verdict: Verdict) -> Iterator[Section]:
    if verdict.task != SEARCH.name:
        return
    condensed = comparison.verdict_by(verdict.task, verdict.method, SEARCH.judged_only)
    fused = comparison.fused(verdict)
    records = []
    rows = [row for row in verdict.rows if not is_random(row.candidate) or row.candidate == RANDOM]
    for row in rows:
        name, record = row.candidate, {"candidate": row.candidate}
        if BM25 in row.sure_lifts:
            record["over keywords"] = on_lift(row.sure_lifts[BM25])
        if fused and name != BM25 and (both := fused.row(name)) and BM25 in both.sure_lifts:
            record["fused, over keywords"] = on_lift(both.sure_lifts[BM25])
        alone = next(each.score for each in condensed.rows if each.candidate == name)
        record["judged"] = percent(row.details["judged"])
        record["NDCG@10 on judged items"] = f"{alone.value:.3f} ({alone.low:.3f} to {alone.high:.3f})"
        records.append(record)
    titles = {"candidate": {row.candidate: baseline_title(row.candidate) or row.candidate for row in rows}}
    table = Table(
        f"Gains in {verdict.metric_title}, and what is judged", pd.DataFrame(records), titles=titles
    )
    reading = "Judged is the share of the top ten with a grade. The rest count as irrelevant, but may not be."
    yield Section("Vectors and keywords", _on_fusion(verdict, fused), tables=[table], notes=[reading])


def _on_fusion(verdict: Verdict, fused: Verdict | None) -> str:
    if not verdict.strong_baseline:
        return "Keyword search has no result. It takes the queries' texts and a catalogue with titles."
    if not fused or not fused.strong_baseline:
        return ""
    row = fused.row(verdict.pick or "") or fused.leader
    return (
        f"Fused with keyword search, {quoted(row.candidate)} has {fused.metric_title} {row.score:.3f}, against "
        f"{fused.strong_baseline.score.value:.3f} for keywords alone: {on_lift(row.sure_lifts[BM25])}."
    )
