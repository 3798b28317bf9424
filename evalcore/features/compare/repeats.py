"""Repeats apart from items that are new to the shopper. Repeats need no vectors, so they can hide what vectors add."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from evalcore.domain.wording import percent, quoted
from evalcore.present.section import Section, Table
from evalcore.tasks.recommend.jobs import BUY_AGAIN, COUNTS
from evalcore.tasks.recommend.task import NEW_TO_SHOPPER, RECOMMEND, REPEATS
from evalcore.tasks.table import baseline_title
from evalcore.tasks.task import RANDOM, is_random

if TYPE_CHECKING:
    from evalcore.features.compare.comparison import Comparison

_PARTS = {REPEATS: ("On repeats", BUY_AGAIN), NEW_TO_SHOPPER: ("On new items", COUNTS)}


def repeat_sections(comparison: "Comparison", task: str) -> Iterator[Section]:
    """Where visits are tested, set the leader against the baseline that suits each part."""
    if task != RECOMMEND.name or not comparison.conditions.protocol.by_visit:
        return
    verdict, parts = comparison.verdict(task), RECOMMEND.slices("repeats", comparison.conditions)
    if len(parts) < 2 or not verdict.fair or verdict.given:
        return
    leader, scores = verdict.leader.candidate, comparison.slices("repeats", task, None, verdict.method)
    scores = scores[[name == RANDOM or not is_random(name) for name in scores["candidate"]]]
    cells = {
        (row.candidate, row.slice): f"{row.value:.4f} ({row.low:.4f} to {row.high:.4f})"
        for row in scores.itertuples()
    }
    share, n_targets = percent(parts[REPEATS].mean()), len(parts[REPEATS])
    said = [f"{share} of the {n_targets:,} tested items are repeats, which need no vectors."]
    said += [
        f"{opening}, {quoted(leader)} scores {cells[leader, part]} and {baseline_title(rival)} {cells[rival, part]}."
        for part, (opening, rival) in _PARTS.items()
        if (rival, part) in cells
    ]
    frame = scores.assign(cell=list(cells.values())).pivot(index="candidate", columns="slice", values="cell")
    frame = frame.loc[[row.candidate for row in verdict.rows if row.candidate in frame.index]]
    titles = {
        name: baseline_title(name) or name + " (leaked)" * (name in verdict.leaked) for name in frame.index
    }
    name = f"{verdict.metric_title} on each part, with 95% intervals over the users who have it"
    table = Table(
        name, frame.rename_axis(columns=None).reset_index(), numbers=scores, titles={"candidate": titles}
    )
    yield Section("Repeats and new items", " ".join(said), tables=[table])
