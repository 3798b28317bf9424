"""A verdict for a reader in a hurry: in people rather than metrics, and with the next step."""

import shlex
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from evalcore.domain.wording import counted, listed, plural, quoted
from evalcore.present.result import Shown
from evalcore.tasks.table import TASKS
from evalcore.tasks.task import is_baseline, is_random
from evalcore.verdict import wording
from evalcore.verdict.conclusion import Action, Kind
from evalcore.verdict.rows import ResultRow
from evalcore.verdict.verdict import Verdict
from evalcore.verdict.wording import NO_WINNER, capitalised, join, of_100, title_of

if TYPE_CHECKING:
    from evalcore.verdict.results import Results

_STEPS = {
    Action.CHOOSE_EVENTS: "Choose the events again.",
    Action.TRAIN_AGAIN: "Train {names} again on the training part alone.",
    Action.SAY_TRAINED_ON: "Say what {names} {were} trained on.",
    Action.CHOOSE_USE: "The best depends on the use: choose yours.",
    Action.GIVE_RANKINGS: "Give rankings of {names} for every {case}.",
    Action.ADD_CANDIDATE: "Add a candidate that can be tested fairly.",
    Action.CONFIRM: "Confirm the pick by retraining.",
    Action.TRY_BASELINE: "Try {strong} first.",
    Action.FIND_BETTER: "Look for better candidates.",
    Action.TEST_THE_REST: "Test {names} too.",
    Action.NOTHING: "Nothing to change.",
    Action.ADD_CASES: "Test on more {cases}: that would narrow the bound most.",
    Action.ADD_RUNS: "Add training runs or seeds: that would narrow the bound most.",
    Action.USE_OWN_MODEL: "Judge by your own model: ours only stands in for it.",
    Action.TEST_ONLINE: "Check it in an online test{against}.",
}
_NARROWINGS = {
    Action.CONFIRM: "Retraining {pair}",
    Action.ADD_CASES: "More {cases}",
    Action.ADD_RUNS: "More training runs or seeds",
    Action.USE_OWN_MODEL: "Judging by your own model",
}
_FLAGS = {
    Action.SAY_TRAINED_ON: "--trained-on {first}=content, train, all or a date",
    Action.CHOOSE_USE: "--use {choices}",
    Action.GIVE_RANKINGS: "--rankings {first}=FILE",
    Action.USE_OWN_MODEL: "--retrain package.module:name",
    Action.CONFIRM: "--confirm",
}
_STANDINGS = {
    **dict.fromkeys((Kind.TAKE, Kind.LEADS), "too close to call, "),
    **dict.fromkeys((Kind.LOOKS_BEST, Kind.BASELINE_WINS, Kind.USE), "a clear lead, "),
}


@dataclass(frozen=True, repr=False)
class Brief(Shown):
    """A verdict in plain words: what to use, what that means in people, how sure it is, and what to do next."""

    results: "Results"
    verdict: Verdict

    def __repr__(self) -> str:
        return join(
            self.headline, self.at_worst, self.in_people, self.set_aside, self.how_sure, self.next_step
        )

    def plot(self) -> Any:
        return self.verdict.plot()

    @property
    def headline(self) -> str:
        return wording.headline(self.verdict)

    @property
    def at_worst(self) -> str:
        """The pick's bound in hits, and what would narrow a wide bound if that is not the next step."""
        verdict, conclusion = self.verdict, self.verdict.conclusion
        pick, step, remedy = conclusion.pick, conclusion.narrowing, ""
        if (
            pick
            and pick.at_worst
            and step
            and (step != conclusion.next_step or step.action is Action.CONFIRM)
        ):
            pair, cases = listed([pick.name, pick.rivals[0]]), plural(TASKS[verdict.task].plain_case)
            remedy = f"{_NARROWINGS[step.action].format(pair=pair, cases=cases)} would narrow the bound most."
        return join(wording.on_hits(verdict), wording.on_visits(verdict), remedy)

    @property
    def in_people(self) -> str:
        """The pick's hit rate, beside its rival's for production and those of what needs no vectors."""
        verdict, task = self._counted, TASKS[self.verdict.task]
        if self.verdict.conclusion.kind in NO_WINNER:
            return verdict.objection
        rows, name = {row.candidate: row for row in verdict.plain_rows}, self.verdict.pick or ""
        decision = verdict.decision
        other = decision.challenger if decision and name == decision.current else verdict.current
        hits = rows[name].score
        rivals = [
            row
            for rival, row in rows.items()
            if (is_baseline(rival) and not is_random(rival)) or rival == other
        ]
        # Rounding must not make a lead look like a draw.
        fine = of_100(hits.value) in [of_100(row.score.value) for row in rivals]
        said = task.plain_words(self.results.conditions, verdict.judge).format(
            f"{of_100(hits.value, fine)} of 100"
        )
        said += f" ({of_100(hits.low, fine)}–{of_100(hits.high, fine)})"
        if task.can_weigh and self.results.conditions.clip is not None:
            said += ", if those who chose rare items count for more"
        if verdict.given:
            said += f", by {verdict.judge.title}"
        return join(
            wording.on_current(verdict),
            f"{quoted(name)} {said}.",
            _rivals_in_people(rivals, fine, "current" if other == verdict.current else "challenger"),
            wording.on_added(verdict) if verdict.judge.learns_ids else "",
            _on_other_order(verdict, rows[name], rivals),
        )

    @property
    def set_aside(self) -> str:
        return wording.on_leaked(self.verdict)

    @property
    def how_sure(self) -> str:
        verdict, judge, leader = self._counted, self._counted.judge, self._counted.leader
        if self.verdict.conclusion.kind in NO_WINNER:
            return ""
        cases = counted(leader.score.n, TASKS[verdict.task].plain_case)
        if verdict.provisional:
            unknown = ", whose error is unknown for this metric" if leader.error is None else ""
            return f"An estimate without training{unknown}, on {cases}."
        title = f"a {judge.title.lower()}" if self.results.is_builtin(judge.name) else judge.title
        how = "measured directly" if judge.exact else f"tested with {title}"
        single = ", one run" if leader.runs == 1 and not verdict.given else ""
        standing = _STANDINGS.get(self.verdict.conclusion.kind, "") if len(verdict.fair) > 1 else ""
        return capitalised(f"{standing}{how} on {cases}{single}.")

    @property
    def next_step(self) -> str:
        verdict, step = self.verdict, self.verdict.conclusion.next_step
        strong, fused = title_of(verdict.strong_baseline), self.results.fused(verdict)
        if step.action is Action.TRY_BASELINE and fused and fused.beats_counts:
            return f"Fuse {quoted(fused.leader.candidate)} with {strong}: that beats either alone."
        return _STEPS[step.action].format(
            names=listed(step.names, 2),
            were="was" if len(step.names) == 1 else "were",
            strong=strong,
            case=TASKS[verdict.task].case_noun.split()[-1],
            cases=plural(TASKS[verdict.task].plain_case),
            against=f", against {strong} too" if verdict.beats_counts is False else "",
        )

    @property
    def flag(self) -> str:
        """The command's flag that takes the next step. It is empty where there is none."""
        step = self.verdict.conclusion.next_step
        first = shlex.quote(next(iter(step.names), ""))
        return _FLAGS.get(step.action, "").format(first=first, choices="|".join(step.names))

    @property
    def _counted(self) -> Verdict:
        """The verdict whose figures back the headline."""
        partial = self.verdict.partly_retrained
        return partial if partial and partial.row(self.verdict.pick or "") else self.verdict


def _on_other_order(verdict: Verdict, shown: ResultRow, rivals: list[ResultRow]) -> str:
    """Warn where the verdict's own metric seems to contradict the count of people."""
    judged = {row.candidate: row.score.value for row in verdict.rows}
    differs = any(
        (shown.score.value - row.score.value) * (judged[shown.candidate] - judged[row.candidate]) < 0
        for row in rivals
    )
    return f"The chart's {verdict.metric_title} orders these differently." if differs else ""


def _rivals_in_people(rivals: list[ResultRow], fine: bool, role: str) -> str:
    parts: list[str] = []
    for row in rivals:
        who = title_of(row) or f"the {role} {quoted(row.candidate)}"
        leaked = ", helped by its leak," if row.leaked else ""
        parts.append(f"{who}{leaked}{'' if parts else ' manages'} {of_100(row.score.value, fine)}")
    return f"{capitalised('; '.join(parts))}." if parts else ""
