"""Keeps candidates ranking among the same items.

An item with no vector ranks last, so a candidate that lacks the catalogue's unsold items has fewer wrong answers
to choose from. Where that differs much between candidates, all rank the log's items alone.
"""

from collections.abc import Mapping

import numpy as np

from evalcore.domain.ids import rows_of
from evalcore.domain.wording import quoted
from evalcore.jobs import Study
from evalcore.store.refs import CandidateRef

_MOST_DIFFERENCE = 0.1


def unequal_distractors(study: Study, candidates: Mapping[str, CandidateRef]) -> tuple[str, str] | None:
    """Return the candidates with the fewest and the most unsold items, if they differ by a tenth of the log's."""
    log, catalogue = study.log, study.catalogue
    if not log or not catalogue or len({ref.runs[0].n_items for ref in candidates.values()}) < 2:
        return None

    def unsold(name: str) -> int:
        def count() -> int:
            ids = study.load(run).item_ids
            known = study.load(log).item_ids, study.load(catalogue).item_ids
            in_log, listed = (rows_of(ids, among) >= 0 for among in known)
            return int(np.sum(listed & ~in_log))

        run = candidates[name].runs[0]
        return study.remember(f"unsold items 1 {run.digest} {log.digest} {catalogue.digest}", count)

    counts = {name: unsold(name) for name in candidates}
    fewest, most = min(counts, key=counts.__getitem__), max(counts, key=counts.__getitem__)
    return (fewest, most) if counts[most] - counts[fewest] > _MOST_DIFFERENCE * log.n_items else None


def distractors_note(pair: tuple[str, str], log_only: bool) -> str:
    cause = (
        f"{quoted(pair[0])} lacks many catalogue items that {quoted(pair[1])} has and that nobody in the log chose, "
        "which spares it wrong answers."
    )
    if log_only:
        return f"{cause} So every candidate ranks only the log's items."
    return f"{cause} These results were retrained that way: compare without the catalogue for a fair test."
