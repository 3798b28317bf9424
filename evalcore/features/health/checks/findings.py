"""What a health check says, and the numbers behind its plots."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

OK, NOTE, WARNING, SERIOUS = LEVELS = ("ok", "note", "warning", "serious")


@dataclass(frozen=True)
class Finding:
    """``check`` is a fixed key and ``level`` one of ``LEVELS``. Warnings and serious findings are alarms."""

    check: str
    level: str
    title: str
    explanation: str
    remedy: str = ""

    @property
    def is_alarm(self) -> bool:
        return self.level in (WARNING, SERIOUS)


@dataclass(frozen=True, eq=False)
class Health:
    """The findings on one run, worst first. ``series`` holds small arrays for plots, by name."""

    findings: tuple[Finding, ...]
    neighbours: pd.DataFrame
    series: dict[str, NDArray[np.float32]]
    relatedness: pd.DataFrame
    matches: pd.DataFrame
    near_misses: pd.DataFrame

    @property
    def level(self) -> str:
        return self.findings[0].level

    @property
    def alarms(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.is_alarm)

    @property
    def gravity(self) -> tuple[int, int]:
        """Return a key that orders runs from sound to worst. Notes do not count."""
        return (LEVELS.index(self.level) if self.alarms else 0), len(self.alarms)

    @property
    def summary(self) -> str:
        if not self.alarms:
            return f"None of {len(self.findings)} checks raised an alarm."
        titles = "; ".join(finding.title[0].lower() + finding.title[1:] for finding in self.alarms)
        return f"{self.level.capitalize()}: {titles}."

    @property
    def plotted_checks(self) -> list[str]:
        """Return the checks that have a plot, worst finding first."""
        plotted = {*self.series, *(["shuffled"] if len(self.relatedness) else [])}
        return [finding.check for finding in self.findings if finding.check in plotted]

    def with_finding(self, finding: Finding, series: NDArray[np.float32]) -> "Health":
        """Add a finding and the numbers of its plot. An empty ``series`` gives it no plot."""
        findings = sorted((*self.findings, finding), key=lambda each: -LEVELS.index(each.level))
        plotted = {finding.check: series} if series.size else {}
        return replace(self, findings=tuple(findings), series=self.series | plotted)

    def finding(self, check: str) -> Finding | None:
        return next((finding for finding in self.findings if finding.check == check), None)


def level_at(value: float, *, note: float, warning: float = np.inf, serious: float = np.inf) -> str:
    """Return the highest level whose threshold the value reaches."""
    return SERIOUS if value >= serious else WARNING if value >= warning else NOTE if value >= note else OK
