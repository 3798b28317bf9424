"""What every verb returns."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from evalcore.present.notebook import as_notebook_html
from evalcore.present.section import Section
from evalcore.present.text import as_text


@dataclass(frozen=True, eq=False, repr=False)
class Result(ABC):
    """A result says what it holds in ``sections``, and every front shows those.

    ``remembered`` has a sentence for each setting that its verb took from the study.
    """

    remembered: tuple[str, ...] = field(default=(), kw_only=True)

    @abstractmethod
    def sections(self) -> list[Section]:
        """Return the sections in reading order, the main answer first."""

    def __repr__(self) -> str:
        return " ".join(
            section.answer for section in self.sections() if section.answer and not section.detail
        )

    def to_text(self, *, details: bool = False) -> str:
        return as_text(self.sections(), details=details)

    def _repr_html_(self) -> str:
        return as_notebook_html(self.sections())
