"""Whether the vectors belong to their ids: related items should lie closer than they do after a shuffle."""

from dataclasses import astuple, dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evalcore.domain import Catalogue, Embeddings, Interactions
from evalcore.features.health.checks.findings import NOTE, OK, SERIOUS, WARNING, Finding
from evalcore.features.health.checks.popularity import Popularity
from evalcore.geometry.neighbours import unit_length

RELATEDNESS_COLUMNS = ["pairs", "n", "closer", "shuffled", "spread", "shifted"]
_SHUFFLES = 20
_FEWEST_PAIRS, _MOST_PAIRS = 20, 20_000
_SIGMAS = 3.5
_VALUES_A_BLOCK = 1 << 15
_BY_LOG, _BY_LABEL, _BY_TITLE = "follow each other in the log", "share a label", "have similar titles"

Pairs = tuple[NDArray[np.int64], NDArray[np.int64]]


@dataclass(frozen=True)
class _Relatedness:
    """How often a related pair is closer than an unrelated one: as given, shuffled, and with ids one row off."""

    pairs: str
    n: int
    closer: float
    shuffled: float
    spread: float
    shifted: float

    @property
    def is_real(self) -> bool:
        return self.closer - self.shuffled > _SIGMAS * self.spread

    @property
    def is_off_by_one(self) -> bool:
        return self.shifted - self.closer > max(2 * _SIGMAS * self.spread, self.closer - self.shuffled)

    def __str__(self) -> str:
        return (
            f"Items that {self.pairs} are closer than unrelated ones in {self.closer:.1%} of {self.n:,} pairs, "
            f"against {self.shuffled:.1%} ± {2 * self.spread:.1%} with shuffled vectors."
        )


def check_shuffled(
    embeddings: Embeddings,
    log: Interactions | None,
    catalogue: Catalogue | None,
    popularity: Popularity | None,
    rng: np.random.Generator,
) -> tuple[Finding, pd.DataFrame]:
    def measure(most: int) -> list[_Relatedness]:
        pairs = {_BY_LOG: _successive(embeddings, log, most, rng)} if log is not None else {}
        for column, name in (("label", _BY_LABEL), ("title", _BY_TITLE)):
            if catalogue is not None and catalogue.has(column):
                pairs[name] = _alike(catalogue.column(column, embeddings.item_ids), most, rng)
        return [
            _relatedness(name, embeddings, pair, rng)
            for name, pair in pairs.items()
            if len(pair[0]) >= _FEWEST_PAIRS
        ]

    results = measure(most := int(np.clip(320_000 // embeddings.dim, 2_000, 10_000)))
    if not any(result.is_real for result in results) and any(result.n > most / 2 for result in results):
        # A faint signal, such as text vectors have of a log, takes more pairs to tell from none.
        results = measure(_MOST_PAIRS)
    knows_popularity = popularity is not None and max(popularity.rho.low, -popularity.rho.high) > 0.2
    return _judge(results, knows_popularity), pd.DataFrame(map(astuple, results), columns=RELATEDNESS_COLUMNS)


def _judge(results: list[_Relatedness], knows_popularity: bool) -> Finding:
    # The plot shows every kind of pair; the words give the one that speaks most for the vectors.
    text = str(max(results, key=lambda result: (result.closer - result.shuffled) / result.spread, default=""))
    if shifted := next((result for result in results if result.is_off_by_one), None):
        return Finding(
            "shuffled",
            SERIOUS,
            "Rows are shuffled against their ids, by one place",
            f"{shifted} With the ids moved by one row it is {shifted.shifted:.1%}.",
            "Look for a padding row or a header line in only one of the two lists, and export again.",
        )
    if any(result.is_real for result in results):
        if (first := results[0]).pairs == _BY_LOG and first.closer < 0.56 and first.spread < 0.025:
            title = "The vectors belong to their ids, but say little about this log"
            both = " ".join(dict.fromkeys([str(first), text]))
            return Finding("shuffled", NOTE, title, both, "That is common for vectors made from text.")
        return Finding("shuffled", OK, "The vectors belong to their ids", text)
    telling = [result.pairs for result in results if result.spread < 0.05 and result.closer < 0.6]
    if not telling:
        text = f"Too few related items have vectors. {text}".strip()
        return Finding(
            "shuffled", NOTE, "Cannot tell whether the rows fit their ids", text, "Add a log or labels."
        )
    if knows_popularity:
        text += " Their norms do follow popularity, so the rows are not shuffled against their ids."
        return Finding("shuffled", WARNING, "The vectors know little but popularity", text, "Train longer.")
    return Finding(
        "shuffled",
        # Titles that sort together are weak evidence: good vectors made from behaviour may ignore them.
        WARNING if telling == [_BY_TITLE] else SERIOUS,
        "No better than shuffled vectors",
        f"{text} Either the rows are shuffled against their ids, or the model learned nothing about this data.",
        "Export the ids and the vectors from one object, in one order; sorting only the ids is the usual slip."
        + " Vectors made from text are better checked against a catalogue with titles."
        * (telling == [_BY_LOG]),
    )


def _successive(embeddings: Embeddings, log: Interactions, most: int, rng: np.random.Generator) -> Pairs:
    """Within one moment the log is sorted by id, and ids leak, so a user's events are reordered there."""
    users = rng.permutation(len(log.user_ids))[:most]
    events = np.flatnonzero(np.isin(log.users, users, kind="table"))
    if log.timestamps is not None:
        events = events[np.lexsort((rng.random(len(events)), log.timestamps[events], log.users[events]))]
    rows = embeddings.rows_for(log.item_ids)[log.items[events]]
    related = (np.diff(log.users[events]) == 0) & (rows[:-1] >= 0) & (rows[1:] >= 0) & (rows[:-1] != rows[1:])
    chosen = rng.permutation(np.flatnonzero(related))[:most]
    return rows[chosen], rows[chosen + 1]


def _alike(values: pd.Series, most: int, rng: np.random.Generator) -> Pairs:
    """Pair neighbours in sorted order, which share their label or the start of their title."""
    rows = rng.permutation(np.flatnonzero(values.notna()))[:200_000]
    texts = values.iloc[rows].reset_index(drop=True).sort_values(kind="stable")
    keys = texts.array if values.name == "label" else texts.str[:3].array
    related = np.flatnonzero(keys[:-1] == keys[1:]) if texts.nunique() > 1 else np.zeros(0, np.int64)
    chosen, rows = rng.permutation(related)[:most], rows[texts.index]
    return rows[chosen], rows[chosen + 1]


def _relatedness(name: str, embeddings: Embeddings, pairs: Pairs, rng: np.random.Generator) -> _Relatedness:
    rows, places = np.unique(np.concatenate(pairs), return_inverse=True)
    first, second = np.split(places, 2)
    # The unrelated partner is another pair's, so it is as popular as the related one.
    other = np.roll(second, 1)

    def units_at(shift: int) -> NDArray[np.float32]:
        units = unit_length(embeddings.vectors[(rows + shift) % len(embeddings)].astype(np.float64))
        return unit_length(units - units.mean(axis=0)).astype(np.float32)

    def closer(units: NDArray[np.float32], order: NDArray[np.int64]) -> float:
        anchor, related, unrelated = order[first], order[second], order[other]
        # In blocks that stay in the processor's cache.
        step, signs = max(16, _VALUES_A_BLOCK // units.shape[1]), 0.0
        for part in (slice(start, start + step) for start in range(0, len(anchor), step)):
            gaps = units.take(related[part], axis=0) - units.take(unrelated[part], axis=0)
            signs += float(np.sign(np.einsum("nd,nd->n", units.take(anchor[part], axis=0), gaps)).sum())
        return signs / len(anchor) / 2 + 0.5

    units, as_given = units_at(0), np.arange(len(rows))
    # Pairs share items, so only whole shuffles show how far chance can go.
    shuffles = np.array([closer(units, rng.permutation(len(rows))) for _ in range(_SHUFFLES)])
    spread = max(float(shuffles.std(ddof=1)), 0.5 / np.sqrt(len(first)))
    shifted = max(closer(units_at(shift), as_given) for shift in (-1, 1))
    return _Relatedness(
        name, len(first), closer(units, as_given), float(shuffles.mean()), float(spread), shifted
    )
