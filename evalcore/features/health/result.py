"""What ``inspect`` returns: what one file holds, and whether its vectors look sound."""

from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from evalcore.domain import Embeddings, InputError
from evalcore.domain.digest import digest_of
from evalcore.features.health.checks import Finding, Health
from evalcore.features.health.checks.findings import OK
from evalcore.present.result import Result
from evalcore.present.section import Section, Table
from evalcore.readers import Reading

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Inspection(Result):
    """``health`` is that of the run with the worst finding, number ``run``. It is None for a log or a catalogue."""

    _reading: Reading
    health: Health | None = None
    run: int = 1

    @property
    def kind(self) -> str:
        return self._reading.kind

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(self._reading.remarks.lines)

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.health.findings if self.health else ()

    @property
    def is_serious(self) -> bool:
        return any(finding.level == "serious" for finding in self.findings)

    @property
    def sentence(self) -> str:
        text = f"{self._reading.name} holds {self._reading.summary}."
        if self.health is None:
            return text
        where = f" In run {self.run}:" if self.health.alarms and len(self._reading.runs) > 1 else ""
        return f"{text}{where} {self.health.summary}"

    def sections(self) -> list[Section]:
        first, *details = run_sections(self.health) if self.health else [Section("Contents")]
        return [replace(first, answer=self.sentence, notes=self.notes), *details]

    def to_frame(self) -> pd.DataFrame:
        """Return one row for each check, worst first."""
        return pd.DataFrame(map(asdict, self.findings), columns=list(Finding.__dataclass_fields__))

    def answer_json(self) -> dict[str, Any]:
        reading = self._reading
        facts: dict[str, Any]
        if (log := reading.log) is not None:
            facts = {
                "rows": len(log),
                "digest": log.digest,
                "users": len(log.user_ids),
                "items": len(log.item_ids),
            }
        elif (catalogue := reading.catalogue) is not None:
            facts = {"rows": len(catalogue), "digest": catalogue.digest}
        else:
            facts = _facts_of_runs(reading.runs) | {
                "findings": [asdict(finding) for finding in self.findings]
            }
        return {
            "kind": self.kind,
            **facts,
            "columns": reading.remarks.columns,
            "notes": [*reading.remarks.notes],
        }

    def plot(self, check: str | None = None) -> "Figure":
        """Plot one check, or by default the worst finding that has a plot."""
        return _plot_check(self.health, check)


def run_sections(health: Health) -> list[Section]:
    """Return what the checks found, the checks that found nothing, and a few items' neighbours."""
    found = [_described(finding) for finding in health.findings if finding.level != OK]
    passed = [_described(finding) for finding in health.findings if finding.level == OK]
    figure = partial(_plot_check, health) if health.plotted_checks else None
    sections = [
        Section("Health", paragraphs=found, figure=figure),
        Section(f"{len(passed)} checks found nothing", notes=passed, detail=True),
    ]
    return [*sections, _neighbours(health.neighbours)] if len(health.neighbours) else sections


def _plot_check(health: Health | None, check: str | None = None) -> "Figure":
    """Plot one check, or by default the worst finding that has a plot."""
    from evalcore.features.health.figures import check_figure

    checks = health.plotted_checks if health else []
    if health is None or not checks or check not in (None, *checks):
        raise InputError(f"There is no such plot. This result has: {', '.join(checks) or 'none'}.")
    return check_figure(health, check or checks[0])


def _described(finding: Finding) -> str:
    level = "" if finding.level == OK else f"{finding.level.capitalize()}: "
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


def _facts_of_runs(runs: list[Embeddings]) -> dict[str, Any]:
    first = runs[0]
    return {
        "rows": len(first),
        "digest": first.digest if len(runs) == 1 else digest_of([run.digest for run in runs]),
        "dim": first.dim,
        "runs": len(runs),
        "first_id": first.item_ids[0],
        # The shortest decimals that give the same float32, as the file most likely spelled them.
        "first_vector": [float(str(value)) for value in first.vectors[0]],
    }
