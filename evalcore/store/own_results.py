"""What a study keeps of the results that the user's own model produced with one candidate."""

from dataclasses import dataclass
from typing import Self

from evalcore.store.refs import CandidateRef, LogRef


@dataclass(frozen=True)
class OwnResult:
    """``score`` is a value, alone or with the two ends of its interval.

    ``rankings`` are stored as a log with no times, in which an item's place stands as its rating. ``depth`` is how
    long their lists are, and ``training_key`` names the split that was in force when they were given.
    ``outdated`` says that results were dropped because the vectors changed.
    """

    candidate: str
    score: tuple[float, ...] = ()
    rankings: LogRef | None = None
    depth: int = 0
    training_key: str = ""
    outdated: bool = False

    @property
    def holds_any(self) -> bool:
        return bool(self.score or self.rankings)

    def after(self, old: CandidateRef, new: CandidateRef) -> Self:
        """What is left when the candidate changes. Any of its runs may be behind the results, so all must stay."""
        if {run.digest for run in old.runs} <= {run.digest for run in new.runs}:
            return self
        return type(self)(self.candidate, outdated=True)
