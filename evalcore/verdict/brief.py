"""A verdict in plain words: what to use, what that means in people, how sure it is, and what to do next."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from evalcore.domain.wording import counted, listed, percent, quoted
from evalcore.tasks import TASKS, baseline_title
from evalcore.tasks.task import COUNTS, NO_VECTORS, is_baseline, is_random
from evalcore.verdict.decision import STAY, SWITCH, Decision
from evalcore.verdict.results import Results
from evalcore.verdict.verdict import SAMPLE, Verdict

# "Either will do" needs the gap to be known as small, which is more than not being told apart.
_SMALL_GAP = 0.05


@dataclass(frozen=True)
class Brief:
    """``sizes`` are the candidates' bytes for each item."""

    results: Results
    verdict: Verdict
    sizes: Mapping[str, float]

    def __str__(self) -> str:
        return " ".join(
            filter(None, [self.headline, self.in_people, self.set_aside, self.how_sure, self.next_step])
        )

    @cached_property
    def headline(self) -> str:
        verdict, best = self.verdict, self.verdict.contenders
        if verdict.objection:
            return "No winner: these test cases cannot tell good vectors from bad."
        if not verdict.fair:
            return "No winner: every candidate has seen the test's answers."
        if decision := verdict.decision:
            return self._against_current(decision)
        if verdict.row(NO_VECTORS) and not verdict.beating(NO_VECTORS):
            return "No candidate clearly adds anything to a model that learns its own vectors."
        if not verdict.beats_baselines and verdict.baseline:
            return f"No candidate clearly beats {baseline_title(verdict.baseline.candidate)}{self._so_far}."
        if len(best) > 1:
            return self._tie()
        if len(verdict.fair) + len(verdict.screened) == 1:
            return f"{quoted(best[0])} is the only candidate{' with a fair test' if verdict.leaked else ''}."
        if verdict.provisional or not verdict.fair[0].above_baselines:
            return f"{quoted(best[0])} looks best{self._so_far}."
        if self._outdone:
            return f"{quoted(best[0])} is the best candidate, but simple counting does better."
        return f"Use {quoted(best[0])}."

    @cached_property
    def in_people(self) -> str:
        """The leader's hit rate, beside what needs no vectors and the current candidate."""
        verdict, task = self.verdict, TASKS[self.verdict.task]
        if verdict.objection or not verdict.fair:
            return verdict.objection
        rows = {
            row.candidate: row for row in self.results.table(task.name, verdict.method, task.plain_metric)
        }
        name = (verdict.decision and verdict.decision.challenger) or verdict.fair[0].candidate
        hits = rows[name].score
        said = task.plain_result.format(f"{_of_100(hits.value)} of 100")
        if verdict.given:
            said += f", by {self.results.method(task.name, verdict.method).title}"
        rivals = [
            f"{baseline_title(rival) or f'the current {quoted(rival)}'} {_of_100(row.score.value)}"
            for rival, row in rows.items()
            if (is_baseline(rival) and not is_random(rival)) or (rival == verdict.current != name)
        ]
        against = f" Against that: {', '.join(rivals)}." if rivals else ""
        return f"{quoted(name)} {said} ({_of_100(hits.low)}–{_of_100(hits.high)}).{against}{self._on_added(name)}"

    @property
    def set_aside(self) -> str:
        names = self.verdict.leaked
        return (
            f"{listed(names, 3)} saw the test's answers, so cannot win."
            if names and self.verdict.fair
            else ""
        )

    @cached_property
    def how_sure(self) -> str:
        verdict = self.verdict
        if verdict.objection or not verdict.fair:
            return ""
        method, leader = self.results.method(verdict.task, verdict.method), verdict.fair[0]
        cases = counted(leader.score.n, TASKS[verdict.task].plain_case)
        if verdict.provisional:
            doubt = ", whose error is unknown for this metric" if leader.error is None else ""
            return f"An estimate without training{doubt}, on {cases}."
        how = (
            f"Tested with {method.title[0].lower()}{method.title[1:]}"
            if method.use
            else f"Tested with {method.title}"
        )
        single = ", one run" if leader.runs == 1 else ""
        return f"{'Measured directly' if method.exact else how} on {cases}{single}."

    @cached_property
    def next_step(self) -> str:
        verdict, decision = self.verdict, self.verdict.decision
        if verdict.objection:
            return "Choose the events again."
        if not verdict.fair:
            return "Train them on the training part, or set a later cutoff."
        if verdict.aside:
            return "The best depends on the use: choose yours."
        if verdict.provisional:
            return "Confirm the shortlist by retraining."
        if self._outdone:
            return "Try simple counting before any of these."
        if decision and decision.flattered and decision.action != SWITCH:
            return "Train the current one on the training part."
        if (decision and decision.action not in (SWITCH, STAY)) or (
            not decision and verdict.tied and not self._close
        ):
            return self.what_would_settle_it
        if decision and decision.action == STAY:
            return "Nothing to change."
        return "Check it in an online test." if verdict.beats_baselines else "Look for better candidates."

    @property
    def what_would_settle_it(self) -> str:
        parts, case = self.verdict.uncertainty(), TASKS[self.verdict.task].plain_case
        if max(parts, key=parts.__getitem__) != SAMPLE:
            return f"More training runs would narrow it more than more {case}s."
        if len(parts) == 1:
            return f"More {case}s would narrow it; with one run, the luck of training is unknown."
        return f"More {case}s would narrow it more than more training runs."

    @property
    def _so_far(self) -> str:
        return " so far" if self.verdict.provisional else ""

    @property
    def _outdone(self) -> bool:
        lifts = [row.sure_lifts[COUNTS] for row in self.verdict.fair if COUNTS in row.sure_lifts]
        return bool(lifts) and all(lift.high < 0 for lift in lifts)

    @property
    def _close(self) -> bool:
        rows, top = [row for row in self.verdict.fair if row.contender], self.verdict.fair[0].score.value
        return all(row.above_baselines and row.behind and row.behind.high <= _SMALL_GAP * top for row in rows)

    def _tie(self) -> str:
        best = self.verdict.tied
        names = " or ".join(map(quoted, best)) if len(best) == 2 else f"{len(best)} candidates"
        if self.verdict.provisional or not self._close:
            return f"Cannot tell yet: {names} could be the best."
        smallest, *others = sorted(best, key=self.sizes.__getitem__)
        share = self.sizes[smallest] / self.sizes[others[0]]
        size = (
            "the smallest"
            if len(best) > 2
            else "half the size"
            if share == 0.5
            else f"{percent(share, 0)} of the size"
        )
        cheaper = f"; {quoted(smallest)} is {size}" if share < 1 else ""
        choice = f"{'Either' if len(best) == 2 else 'Any of'} {names} will do{cheaper}"
        return f"{choice}. But simple counting does better." if self._outdone else f"{choice}."

    def _against_current(self, decision: Decision) -> str:
        maybe = "Provisionally: " if self.verdict.provisional else ""
        current, name = quoted(decision.current), decision.challenger
        if decision.action == SWITCH and name:
            lift = decision.lift(name)
            gain = f"{lift.value:+.0%} ({lift.low:+.0%} to {lift.high:+.0%})"
            return f"{maybe}Switch from {current} to {quoted(name)}: {gain}."
        if decision.action == STAY:
            return f"{maybe}Stay with {current}."
        return f"Cannot tell yet whether to replace {current}."

    def _on_added(self, name: str) -> str:
        for row in self.verdict.beating(NO_VECTORS):
            if row.candidate == name:
                lift = row.lifts[NO_VECTORS]
                return f" It adds {lift.value:.1%} ({lift.low:.1%} to {lift.high:.1%})."
        return ""


def _of_100(share: float) -> str:
    return f"{100 * share:.{1 if share < 0.0995 or 0.99 < share < 1 else 0}f}"
