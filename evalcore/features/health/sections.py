"""The findings on one run, laid out for every front."""

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from evalcore.domain import InputError
from evalcore.features.health.checks.findings import OK, Finding, Health
from evalcore.present.section import Section, Table

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


def run_sections(health: Health) -> list[Section]:
    """Return what the checks found, the checks that found nothing, and a few items' neighbours."""
    found = [_described(finding) for finding in health.findings if finding.level != OK]
    passed = [_described(finding) for finding in health.findings if finding.level == OK]
    figure = partial(plot_check, health) if health.plotted_checks else None
    sections = [
        Section("Health", health.summary, paragraphs=found, figure=figure),
        Section(f"{len(passed)} checks found nothing", notes=passed, detail=True),
    ]
    return [*sections, _neighbours(health.neighbours)] if len(health.neighbours) else sections


def plot_check(health: Health | None, check: str | None = None) -> "Figure":
    """Plot one check, or by default the worst finding that has a plot."""
    from evalcore.features.health.figures import check_figure

    checks = health.plotted_checks if health else []
    if health is None or not checks or check not in (None, *checks):
        raise InputError(f"There is no such plot. This result has: {', '.join(checks) or 'none'}.")
    return check_figure(health, check or checks[0])


def _described(finding: Finding) -> str:
    level = "" if finding.level == OK else f"[{finding.level}] "
    return f"{level}{finding.title}. {finding.explanation} {finding.remedy}".strip()


def _neighbours(pairs: pd.DataFrame) -> Section:
    item, neighbour = (
        pairs.get(f"{side} title", pairs[side]).fillna(pairs[side]).str[:60] for side in ("item", "neighbour")
    )
    nearest = neighbour.groupby(pairs["item"], sort=False)
    return Section(
        "Do similar items look related?",
        paragraphs=["Nearest neighbours of a few random items, by cosine:"],
        notes=[f"{item[names.index[0]]} → {' | '.join(names[:3])}" for _, names in nearest],
        tables=[Table("neighbours", pairs, shown=False)],
        detail=True,
    )
