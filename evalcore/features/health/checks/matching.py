"""How many ids two inputs share, and the near misses among the rest."""

import numpy as np
import pandas as pd

from evalcore.domain import Catalogue, Embeddings, Interactions
from evalcore.domain.ids import rows_of
from evalcore.domain.wording import percent
from evalcore.features.health.checks.findings import OK, SERIOUS, WARNING, Finding, level_at
from evalcore.readers.options import quoted

MATCH_COLUMNS = ["of", "total", "matched"]
MISS_COLUMNS = ["id", "near miss", "differs in", "count"]
_MOST_COMPARED = 500_000


def _without_prefix(ids: pd.Index) -> pd.Index:
    """Drop a usual word for an item, or else what most of the ids have before their first digit."""
    ids = ids.str.replace(r"^(?:item|product|sku|id|i|p)(\d+)$", r"\1", regex=True)
    commonest = ids[:1000].str.extract(r"^(\D*)\d")[0].mode()
    return ids.str.removeprefix("".join(commonest[:1])).str.replace(r"^0+(.)", r"\1", regex=True)


# Each spelling also undoes the differences before it.
_SPELLINGS = {
    "letter case": lambda ids: ids.str.lower(),
    "a trailing .0": lambda ids: ids.str.replace(r"\.0+$", "", regex=True),
    "leading zeros": lambda ids: ids.str.replace(r"^0+(.)", r"\1", regex=True),
    "spaces or punctuation": lambda ids: ids.str.replace(r"[\s_.,:/'\"-]+", "", regex=True),
    "a prefix": _without_prefix,
}


def near_misses(wanted: pd.Index, offered: pd.Index) -> pd.DataFrame:
    """List each way of spelling that would match more ids, with an example and a count."""
    wanted, offered = (
        ids[rows_of(ids, others) < 0][:_MOST_COMPARED]
        for ids, others in ((wanted, offered), (offered, wanted))
    )
    found, spelled, spelled_offered = [], wanted, offered
    for difference, respell in _SPELLINGS.items() if len(wanted) and len(offered) else ():
        spelled, spelled_offered = respell(spelled), respell(spelled_offered)
        rows = rows_of(spelled, spelled_offered)
        if len(hits := np.flatnonzero(rows >= 0)):
            found.append((wanted[hits[0]], offered[rows[hits[0]]], difference, len(hits)))
            wanted, spelled = wanted[rows < 0], spelled[rows < 0]
    return pd.DataFrame(found, columns=MISS_COLUMNS).sort_values("count", ascending=False, ignore_index=True)


def describe_misses(misses: pd.DataFrame) -> str:
    return " ".join(
        f"{count:,} ids differ only in {difference}, such as {quoted(wanted)} and {quoted(offered)}."
        for wanted, offered, difference, count in misses.itertuples(index=False)
    )


def count_matches(item_ids: pd.Index, log: Interactions | None, catalogue: Catalogue | None) -> pd.DataFrame:
    """Count the log's events and items, and the catalogue's items, that are among ``item_ids``."""
    counts = []
    if log is not None:
        covered = rows_of(log.item_ids, item_ids) >= 0
        counts.append(("events in the log", len(log), int(covered[log.items].sum())))
        counts.append(("items in the log", len(covered), int(covered.sum())))
    if catalogue is not None:
        covered = rows_of(catalogue.item_ids, item_ids) >= 0
        counts.append(("items in the catalogue", len(covered), int(covered.sum())))
    return pd.DataFrame(counts, columns=MATCH_COLUMNS)


def check_coverage(
    embeddings: Embeddings, log: Interactions | None, catalogue: Catalogue | None
) -> tuple[Finding, pd.DataFrame, pd.DataFrame]:
    """Also return the counts and the near misses."""
    ids = [part.item_ids for part in (log, catalogue) if part is not None]
    wanted = ids[0].append(ids[1:]).unique()
    counts = count_matches(embeddings.item_ids, log, catalogue)
    misses = near_misses(wanted, embeddings.item_ids)
    text = "Vectors cover " + ", ".join(
        f"{matched:,} of {total:,} {what} ({percent(matched / total)})"
        for what, total, matched in counts.itertuples(index=False)
    )
    missing = 1 - counts["matched"][0] / counts["total"][0]
    # A catalogue often lists far more than was ever embedded, so alone it convicts only ids that it does not know.
    strangers = 1.0 if log is not None else float((rows_of(embeddings.item_ids, wanted) < 0).mean())
    level = SERIOUS if min(missing, strangers) > 0.5 else level_at(missing, note=0.02, warning=0.1)
    if level not in (WARNING, SERIOUS) and (
        misses["count"].sum() > 0.01 * len(wanted) or not counts["matched"].all()
    ):
        level = WARNING
    if level == OK:
        text = f"{text}. {describe_misses(misses)}".strip()
        return Finding("coverage", OK, "The ids match", text), counts, misses
    unmatched = wanted[embeddings.rows_for(wanted) < 0]
    example = (
        f"{quoted(unmatched[0])} has no vector; the first id with one is {quoted(embeddings.item_ids[0])}."
    )
    finding = Finding(
        "coverage",
        level,
        "Low coverage: items have no vector" if counts["matched"].any() else "No coverage: no id matches",
        f"{text}. {describe_misses(misses) or example}",
        "Spell the ids alike in every file, and embed the missing items. An item with no vector ranks last.",
    )
    return finding, counts, misses
