"""Which judges a comparison's gate waits for, and what they lack."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from evalcore.domain.leak import LeakState
from evalcore.domain.wording import quoted
from evalcore.models import MODELS
from evalcore.scores import SCORES
from evalcore.tasks.inputs import LOG
from evalcore.tasks.method import Method
from evalcore.tasks.table import TASKS
from evalcore.verdict.gate import Lack, Side, lacking_evidence
from evalcore.verdict.verdict import Verdict

if TYPE_CHECKING:
    from evalcore.verdict.results import Results


@dataclass(frozen=True)
class Evidence:
    """``asked`` names the models that this call was to retrain.

    ``unfinished`` has every judge that was ever asked for, with the candidates that lack some of its results.
    ``of_rankings`` says what the user's rankings lack, given the metric, the current candidate and a challenger.
    """

    asked: tuple[str, ...] = ()
    unfinished: Mapping[Method, Collection[str]] = field(default_factory=dict)
    of_rankings: Callable[[str, str, str], Iterable[Lack]] = lambda metric, current, challenger: ()

    def was_asked(self, judge: Method) -> bool:
        """Rankings that a study holds always count as asked for."""
        return judge.name in self.asked or not judge.fit

    def precedence(self, judge: Method) -> tuple[bool, bool, bool, bool]:
        """Return a sort key: first what was asked for, then the user's own model, since that will be served."""
        return judge in SCORES, not self.was_asked(judge), judge in MODELS, not judge.fit

    def lacks(self, results: "Results", verdict: Verdict, challenger: str | None) -> list[Lack]:
        """Return what a gate lacks for this challenger, or without one for any that could still win."""
        current = verdict.current or ""
        others = [name for name in results.origins if name != current and name not in verdict.screened]
        found = [
            lack
            for name in ([challenger] if challenger else others)
            for judge in self._awaited(results, verdict)
            for lack in self._lacks_of(judge, verdict, name)
        ]
        fits = verdict.partly_retrained and verdict.partly_retrained.decision
        if fits and challenger in fits.challengers and challenger not in fits.surely_above(-fits.margin):
            problem = f"The fits so far do not bear out the estimate for {quoted(str(challenger))}"
            found.append(Lack(problem, "Retrain all that could win", "--confirm --shortlist", "Retrain all"))
        if challenger and not verdict.given:
            problem = TASKS[verdict.task].head_start(results.conditions, challenger, current)
            found += [Lack(problem, "Give both the same items and queries")] if problem else []
        if verdict.objection:
            remedy = "Choose the events again" if LOG in TASKS[verdict.task].inputs else "Give more of them"
            found.append(Lack("These test cases cannot tell good vectors from bad", remedy))
        asked = [
            judge for judge in self.unfinished if judge.name in self.asked and judge.task == verdict.task
        ]
        if (
            results.use
            and asked
            and not verdict.given
            and all(j.use not in (None, results.use) for j in asked)
        ):
            problem = f"The chosen use is not judged by {asked[0].phrase}, which you asked for"
            found.append(Lack(problem, "Choose that model's use", f"--use {asked[0].use}"))
        return list(dict.fromkeys(found))

    def _awaited(self, results: "Results", verdict: Verdict) -> list[Method]:
        """Return the verdict's judge, those named in this call, and those that would have decided had they finished."""
        rivals = [
            judge
            for judge in self.unfinished
            if judge.task == verdict.task
            and judge not in SCORES
            and (not results.use or judge.use in (None, results.use))
        ]
        rivals.sort(key=self.precedence)
        ahead = rivals[: rivals.index(verdict.judge)] if verdict.judge in rivals else rivals
        return [verdict.judge, *ahead, *(judge for judge in self.unfinished if judge.name in self.asked)]

    def _lacks_of(self, judge: Method, verdict: Verdict, name: str) -> Iterator[Lack]:
        current, unfinished = verdict.current or "", self.unfinished.get(judge, ())
        if not judge.fit:
            yield from self.of_rankings(verdict.metric, current, name)
            unfinished = ()
        leak: LeakState = (
            "leaked" if name in verdict.leaked else "unknown" if name in verdict.unsure else "clear"
        )
        sides = Side(current, current not in unfinished), Side(name, name not in unfinished, leak)
        yield from lacking_evidence(
            judge.phrase, *sides, "" if judge in SCORES else f"--retrain {judge.name}"
        )
