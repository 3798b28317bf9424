"""The one rule for every gate.

A gate passes only on the judge that was asked for, complete for both sides, under the present split, and with the
challenger known not to have seen the test's answers. Otherwise it fails, and says what is lacking.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from evalcore.domain.leak import LeakState
from evalcore.domain.wording import quoted


@dataclass(frozen=True)
class Lack:
    """A piece of missing evidence. ``problem`` and ``remedy`` are sentences without their full stops.

    A command names the ``flag`` that supplies it, and a page the ``control``.
    """

    problem: str
    remedy: str
    flag: str = ""
    control: str = ""

    def sentence(self, *, on_page: bool = False) -> str:
        where = self.control if on_page else self.flag
        return f"{self.problem}. {self.remedy}{f' ({where})' if where else ''}."


@dataclass(frozen=True)
class Side:
    """What a judge has on the candidate in production, or on its challenger.

    It is ``complete`` if every job that was asked for has its result under the present split.
    """

    name: str
    complete: bool = True
    leak: LeakState = "clear"


@dataclass(frozen=True)
class Gate:
    """``good_enough`` is what the figures say. They count only if there are no ``lacks``."""

    good_enough: bool
    lacks: tuple[Lack, ...] = ()

    @property
    def passes(self) -> bool:
        return self.good_enough and not self.lacks


def lacking_evidence(judge: str, current: Side, challenger: Side, flag: str = "") -> Iterator[Lack]:
    """Yield what keeps the ``judge`` from speaking for the challenger. ``flag`` runs that judge.

    A leak in the current candidate only raises the bar, so it is no lack.
    """
    for side in (current, challenger):
        if not side.complete:
            problem = f"{quoted(side.name)} has no complete result from {judge}"
            yield Lack(problem, "Mend any job that failed, and run it again", flag)
    name = quoted(challenger.name)
    if challenger.leak == "leaked":
        yield Lack(
            f"{name} saw the test's answers",
            "Train it again on the training part",
            "evalcore split writes it, given the same --target",
            "download it on the Data page",
        )
    elif challenger.leak == "unknown":
        yield Lack(
            f"It is not known whether {name} saw the test's answers",
            "Say what it was trained on",
            f"--trained-on {challenger.name}=content|train|all|DATE",
            "“What were these trained on?”",
        )
