"""What every verb returns, and what a result's parts share with it."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import pandas as pd

from evalcore import __version__
from evalcore.present.notebook import as_notebook_html, show_sections
from evalcore.present.section import Section, Table
from evalcore.present.text import as_text


class Shown:
    """It says what it holds in ``sections``, and every front shows those. ``plot()`` gives its main figure."""

    plot: Any

    def sections(self) -> list[Section]:
        """Return the sections in reading order, the main answer first. By default, its own words and figure."""
        return [Section("", paragraphs=[repr(self)], figure=self.plot)]

    def to_text(self, *, details: bool = False) -> str:
        return as_text(self.sections(), details=details)

    def _repr_html_(self) -> str:
        return as_notebook_html(self.sections())

    def _ipython_display_(self) -> None:
        show_sections(self.sections(), repr(self))


@dataclass(frozen=True, eq=False, repr=False)
class Result(Shown):
    """``inputs`` has the digest of each input. A subclass gives its own ``sections`` and ``answer_json``."""

    inputs: tuple[dict[str, Any], ...] = field(default=(), kw_only=True)

    def __repr__(self) -> str:
        return " ".join(each.answer for each in self.sections() if each.answer and not each.detail)

    def answer_json(self) -> dict[str, Any]:
        raise NotImplementedError

    def to_json(self) -> dict[str, Any]:
        return self.answer_json() | self._stamp()

    def repeat_section(self, *tables: Table) -> Section:
        """Return the end of a report: these tables, and what the JSON says of version, time and inputs."""
        made = "Created {created} by Evalcore Workbench {version}.".format(**self._stamp())
        inputs = pd.DataFrame(self.inputs, dtype=object).rename(columns={"digest": "SHA-256 digest"})
        said = f"{made} A digest covers the parsed content, however the file was saved."
        return Section("To repeat it", paragraphs=[said], tables=[*tables, Table("Inputs", inputs)])

    def _stamp(self) -> dict[str, Any]:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        return {"version": __version__, "created": now, "inputs": list(self.inputs)}
