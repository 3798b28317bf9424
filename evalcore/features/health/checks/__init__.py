"""A sanity check of one run: alone, and against a log or a catalogue where there is one."""

import numpy as np
import pandas as pd

from evalcore.domain import Catalogue, Embeddings, Interactions
from evalcore.features.health.checks import geometry, matching, meaning
from evalcore.features.health.checks.findings import LEVELS, Finding, Health
from evalcore.features.health.checks.popularity import Popularity
from evalcore.features.health.checks.rows import (
    Rows,
    check_duplicates,
    check_finite,
    check_norms,
    check_zeros,
)
from evalcore.geometry.neighbours import unit_length

__all__ = ["LEVELS", "Finding", "Health", "check_health"]


def check_health(
    embeddings: Embeddings,
    log: Interactions | None = None,
    catalogue: Catalogue | None = None,
    n_not_finite: int = 0,
) -> Health:
    """Run every check that the inputs allow. ``n_not_finite`` counts the vectors left out for NaN."""
    rng, rows, series = np.random.default_rng(0), Rows.of(embeddings.vectors), {}
    findings = [
        check_finite(n_not_finite, len(embeddings)),
        check_zeros(embeddings, rows),
        check_duplicates(embeddings, rows, catalogue),
    ]
    neighbours = relatedness = matches = misses = pd.DataFrame()
    if len(distinct := rows.distinct) > 1:
        # Wide vectors get a smaller sample, which keeps the eigenvalue problem at 2,000 × 2,000 or less.
        most = 2_000 if embeddings.dim > 1_024 else 10_000
        sample = np.sort(rng.permutation(distinct)[:most])
        units = unit_length(embeddings.vectors[sample].astype(np.float64))
        dead, series["dead_dimensions"] = geometry.check_dead_dimensions(embeddings.vectors)
        rank, series["effective_rank"] = geometry.check_rank(units)
        hubs, series["hubs"], neighbours = geometry.check_hubs(embeddings, distinct, catalogue, rng)
        series["norms"] = (
            np.quantile(rows.norms[rows.norms > 0], np.linspace(0, 1, 201)).clip(max=1e38).astype(np.float32)
        )
        direction = geometry.check_bits(embeddings.vectors[sample]) or geometry.check_common_direction(units)
        mixture = geometry.check_two_models(units, embeddings.item_ids[sample])
        findings += [check_norms(embeddings, rows), dead, rank, direction, mixture, hubs]
    if popularity := None if log is None else Popularity.of(embeddings, rows.norms, log, rng):
        findings.append(popularity.finding())
        series["popularity"] = popularity.points
    if log is not None or catalogue is not None:
        coverage, matches, misses = matching.check_coverage(embeddings, log, catalogue)
        shuffled, relatedness = meaning.check_shuffled(embeddings, log, catalogue, popularity, rng)
        findings += [coverage, shuffled]
    findings.sort(key=lambda finding: -LEVELS.index(finding.level))
    return Health(tuple(findings), neighbours, series, relatedness, matches, misses)
