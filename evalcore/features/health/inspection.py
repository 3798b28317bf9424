"""What one file holds, and whether its vectors look sound."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from evalcore.domain import Embeddings, InputError, Protocol, split_log
from evalcore.domain.digest import digest_of
from evalcore.features.health.checks import Finding, Health, check_health
from evalcore.features.health.declarations import Declaration, declare
from evalcore.features.health.leaks import leak_alone
from evalcore.features.health.workflow import HealthCheck
from evalcore.jobs import Study
from evalcore.present.notebook import as_html
from evalcore.readers import Reading, ReadOptions, read_catalogue, read_log
from evalcore.study.inputs import changed_protocol, store_inputs
from evalcore.study.settings import Stated

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Inspection(Stated):
    """``health`` is that of the run with the worst finding, number ``run``; None for a log or a catalogue."""

    _reading: Reading
    health: Health | None = None
    run: int = 1

    @property
    def kind(self) -> str:
        return self._reading.kind

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(self._reading.remarks.notes)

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

    def __repr__(self) -> str:
        return "\n".join([self.sentence, *self.notes])

    def _repr_html_(self) -> str:
        return as_html(self.sentence, self.to_frame(), notes=self.notes)

    def to_frame(self) -> pd.DataFrame:
        """One row for each check, worst first."""
        return pd.DataFrame(map(asdict, self.findings), columns=list(Finding.__dataclass_fields__))

    def to_json(self) -> dict[str, Any]:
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
        return {"kind": self.kind, **facts, "columns": reading.remarks.columns, "notes": list(self.notes)}

    def plot(self, check: str | None = None) -> "Figure":
        """The plot of one check; by default, of the worst finding that has one."""
        from evalcore.features.health.figures import check_figure, plotted_checks

        checks = plotted_checks(self.health) if self.health else []
        if self.health is None or not checks or check not in (None, *checks):
            raise InputError(f"There is no such plot. This result has: {', '.join(checks) or 'none'}.")
        return check_figure(self.health, check or checks[0])


def inspect_alone(
    reading: Reading,
    log: Any,
    catalogue: Any,
    options: ReadOptions,
    cutoff: str | None,
    trained_on: str | None,
) -> Inspection:
    """Without a study, since a copy of the vectors on disk would cost more than the check."""
    events = None if log is None else read_log(log, options)
    items = None if catalogue is None else read_catalogue(catalogue, options)
    if events is None and (cutoff or trained_on):
        raise InputError("--cutoff and --trained-on are about a log, and there is none. Give one with --log.")
    split = (
        None if events is None else split_log(events, items, Protocol(cutoff=str(cutoff) if cutoff else None))
    )
    if split and cutoff:
        split.require_cases()
    declaration = Declaration.of(trained_on, split) if trained_on else None
    healths = [
        check_health(run, events, items, reading.remarks.dropped["not finite"]) for run in reading.runs
    ]
    if split:
        leaks = (leak_alone(run, split, declaration) for run in reading.runs)
        healths = [leak.added_to(health) for leak, health in zip(leaks, healths, strict=True)]
    return _worst(reading, healths)


def inspect_in(
    study: Study,
    reading: Reading,
    log: Any,
    catalogue: Any,
    options: ReadOptions,
    cutoff: str | None,
    trained_on: str | None,
) -> Inspection:
    """Store what was read, and check its runs against the study's log, catalogue and protocol."""
    stored = store_inputs(
        study,
        log=reading.log if log is None else log,
        catalogue=reading.catalogue if catalogue is None else catalogue,
        candidates=list(reading.candidates) or None,
        protocol=changed_protocol(study, cutoff=cutoff),
        options=options,
    )
    if trained_on is not None:
        declare(study, dict.fromkeys(stored.names or (), trained_on))
    if reading.remarks.dropped["not finite"]:
        # A study does not know of the rows that were left out, so its checks would miss them.
        events = study.load(study.log) if study.log else None
        items = study.load(study.catalogue) if study.catalogue else None
        return inspect_alone(reading, events, items, options, study.protocol.cutoff, trained_on)
    runs = [(name, n + 1) for name in stored.names or () for n in range(len(study.candidates[name].runs))]
    return _worst(reading, [HealthCheck().of_run(study, name, run) for name, run in runs])


def _worst(reading: Reading, healths: list[Health]) -> Inspection:
    if not healths:
        return Inspection(reading)
    worst = max(healths, key=lambda health: health.gravity)
    return Inspection(reading, worst, healths.index(worst) + 1)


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
