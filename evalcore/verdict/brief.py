"""A verdict in plain words: what to use, what that means in people, how sure it is, and what to do next."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from evalcore.domain.wording import counted, listed, percent, quoted
from evalcore.tasks.method import Method
from evalcore.tasks.table import TASKS, baseline_title, metric_named
from evalcore.tasks.task import COUNTS, NO_VECTORS, is_baseline, is_random
from evalcore.verdict.decision import STAY, SWITCH, Decision
from evalcore.verdict.results import Results
from evalcore.verdict.rows import ResultRow
from evalcore.verdict.verdict import SAMPLE, Verdict

# "Either will do" needs the gap to be known as small, which is more than not being told apart.
_SMALL_GAP = 0.05
_FOR_USE = {
    "neighbours": "For similar items",
    "small-model": "For a small model",
    "transformer": "For a transformer",
    "with-ids": "For a model with ids",
}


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
        """It names the use wherever another use would choose otherwise, and any leader that may have leaked."""
        verdict = self.verdict
        if verdict.objection:
            return "No winner: these test cases cannot tell good vectors from bad."
        if not verdict.fair:
            which = "every scored candidate" if verdict.untested or verdict.screened else "every candidate"
            return f"No winner: {which} {self._saw} the test's answers."
        choice = f"{self._choice()} {verdict.doubt}".strip()
        if self._method.use and self.results.disagreement(verdict.task, verdict.metric):
            return f"{_FOR_USE[self._method.use]}, {choice[0].lower()}{choice[1:]}"
        return choice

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
        rivals = [
            row
            for rival, row in rows.items()
            if (is_baseline(rival) and not is_random(rival)) or (rival == verdict.current != name)
        ]
        # Rounding must not make a lead look like a draw.
        fine = _of_100(hits.value) in [_of_100(row.score.value) for row in rivals]
        said = task.plain_result.format(f"{_of_100(hits.value, fine)} of 100")
        said += f" ({_of_100(hits.low, fine)}–{_of_100(hits.high, fine)})"
        if task.can_weigh and self.results.conditions.clip is not None:
            said += ", if those who chose rare items count for more"
        if verdict.given:
            said += f", by {self._method.title}"
        sentences = [f"{quoted(name)} {said}.", _against(rivals, fine), self._on_added(name)]
        return " ".join(filter(None, [*sentences, self._on_metric(rows[name], rivals)]))

    @property
    def set_aside(self) -> str:
        names = self.verdict.leaked
        # Of the current candidate, the count of people has said so.
        if not (names and self.verdict.fair) or (self.verdict.decision and names == (self.verdict.current,)):
            return ""
        return f"{listed(names, 3)} {self._saw} the test's answers, so cannot win."

    @cached_property
    def how_sure(self) -> str:
        verdict, method = self.verdict, self._method
        if verdict.objection or not verdict.fair:
            return ""
        leader = verdict.fair[0]
        cases = counted(leader.score.n, TASKS[verdict.task].plain_case)
        if verdict.provisional:
            doubt = ", whose error is unknown for this metric" if leader.error is None else ""
            return f"An estimate without training{doubt}, on {cases}."
        title = f"a {method.title.lower()}" if self.results.is_builtin(method.name) else method.title
        how = "measured directly" if method.exact else f"tested with {title}"
        single = ", one run" if leader.runs == 1 and not verdict.given else ""
        said = f"{self._standing}{how} on {cases}{single}."
        return said[0].upper() + said[1:]

    @cached_property
    def next_step(self) -> str:
        verdict, decision = self.verdict, self.verdict.decision
        if verdict.objection:
            return "Choose the events again."
        if not verdict.fair:
            return "Train them again on the training part alone."
        if names := verdict.in_doubt:
            return f"Say what {listed(names, 2)} {'was' if len(names) == 1 else 'were'} trained on."
        if verdict.aside:
            return "The best depends on the use: choose yours."
        if decision and decision.flattered and decision.action != SWITCH:
            return "Train the current one on the training part."
        if decision and not decision.challengers and not verdict.screened and not verdict.untested:
            return "Add a candidate that can be tested fairly."
        if verdict.provisional:
            return "Confirm the shortlist by retraining."
        if self._outdone:
            return "Try simple counting before any of these."
        if not verdict.beats_baselines or self._useless:
            return "Look for better candidates."
        if verdict.untested:
            return "Test the other candidates too."
        if decision and decision.incomplete and decision.action not in (SWITCH, STAY):
            return "Give the current one's rankings for every user."
        if decision and (decision.action == STAY or not decision.challengers):
            return "Nothing to change."
        if (decision and decision.action != SWITCH) or (not decision and verdict.tied and not self._close):
            return self.what_would_settle_it
        return f"Check it in an online test{', against simple counting too' if verdict.beats_counts is False else ''}."

    @property
    def what_would_settle_it(self) -> str:
        parts, case = self.verdict.uncertainty(), TASKS[self.verdict.task].plain_case
        if max(parts, key=parts.__getitem__) != SAMPLE:
            return "More training runs would do most to settle it."
        if len(parts) == 1:
            return f"More {case}s would help; with one run, the luck of training is unknown."
        return f"More {case}s would do most to settle it."

    @cached_property
    def _method(self) -> Method:
        return self.results.method(self.verdict.task, self.verdict.method)

    @property
    def _so_far(self) -> str:
        return " so far" if self.verdict.provisional else ""

    @property
    def _saw(self) -> str:
        """The check for leaks can err; the user's word and the record of a training cannot."""
        conditions = self.results.conditions
        checked = (
            name in conditions.leaked
            and name not in conditions.declared
            and not all(conditions.origins[name])
            for name in self.verdict.leaked
        )
        return "likely saw" if any(checked) else "saw"

    @property
    def _outdone(self) -> bool:
        lifts = [row.sure_lifts[COUNTS] for row in self.verdict.fair if COUNTS in row.sure_lifts]
        return bool(lifts) and all(lift.high < 0 for lift in lifts)

    @property
    def _useless(self) -> bool:
        return bool(self.verdict.row(NO_VECTORS)) and not self.verdict.beating(NO_VECTORS)

    @property
    def _close(self) -> bool:
        rows, top = [row for row in self.verdict.fair if row.contender], self.verdict.fair[0].score.value
        return all(row.above_baselines and row.behind and row.behind.high <= _SMALL_GAP * top for row in rows)

    @property
    def _standing(self) -> str:
        """Of the lead among candidates, where the headline is about that."""
        verdict = self.verdict
        if verdict.decision or len(verdict.fair) < 2 or not verdict.beats_baselines or self._useless:
            return ""
        if not verdict.tied:
            return "a clear lead, "
        return f"within {percent(_SMALL_GAP)} of the best, " if self._close else "too close to call, "

    def _choice(self) -> str:
        verdict, best = self.verdict, self.verdict.contenders
        if decision := verdict.decision:
            return self._against_current(decision)
        if self._useless:
            does = "adds anything to" if self._method.learns_ids else "beats"
            return f"No candidate clearly {does} a model that learns its own vectors{self._so_far}."
        if not verdict.beats_baselines and verdict.baseline:
            return f"No candidate clearly beats {baseline_title(verdict.baseline.candidate)}{self._so_far}."
        outdone = " Simple counting does better." if self._outdone else ""
        if len(best) > 1:
            return self._tie() + outdone
        name = quoted(best[0])
        if len(verdict.fair) + len(verdict.screened) == 1:
            left = " left" if verdict.doubt else " with a fair test"
            return (
                f"{name} is the only candidate{left if verdict.leaked or verdict.untested else ''}.{outdone}"
            )
        if verdict.provisional or verdict.untested or verdict.doubt or not verdict.fair[0].above_baselines:
            return f"{name} looks best{self._so_far}.{outdone}"
        return (
            f"{name} is the best candidate, but simple counting does better." if outdone else f"Use {name}."
        )

    def _tie(self) -> str:
        best = self.verdict.tied
        names = " or ".join(map(quoted, best)) if len(best) == 2 else f"{len(best)} candidates"
        if self.verdict.provisional or not self._close:
            if len(best) == 2:
                return f"Cannot tell yet: {names} could be the best."
            return f"Cannot tell yet: {quoted(best[0])} leads, but {len(best) - 1} others could be the best."
        smallest, *others = sorted(best, key=self.sizes.__getitem__)
        share = self.sizes[smallest] / self.sizes[others[0]]
        size = "half the size" if share == 0.5 else f"{percent(share)} of the size"
        cheaper = f"; {quoted(smallest)} is {'the smallest' if len(best) > 2 else size}" if share < 1 else ""
        return f"{'Either' if len(best) == 2 else 'Any of'} {names} will do{cheaper}."

    def _against_current(self, decision: Decision) -> str:
        maybe = "Provisionally: " if self.verdict.provisional else ""
        current, name = quoted(decision.current), decision.challenger
        if decision.action == SWITCH and name:
            lift = decision.lift(name)
            form = "+.0%" if lift.low >= 0.01 else "+.1%"
            gain = f"{lift.value:{form}} ({lift.low:{form}} to {lift.high:{form}})"
            return f"{maybe}Switch from {current} to {quoted(name)}: {gain}."
        if decision.action == STAY:
            return f"{maybe}Stay with {current}."
        if name is None and self.verdict.screened and not self.verdict.untested:
            return f"Stay with {current}: the estimate rules the others out."
        return f"Cannot tell yet whether to replace {current}."

    def _on_added(self, name: str) -> str:
        for row in self.verdict.beating(NO_VECTORS):
            if row.candidate == name and self._method.learns_ids:
                lift = row.lifts[NO_VECTORS]
                return f"The vectors add {lift.value:.1%} ({lift.low:.1%} to {lift.high:.1%})."
        return ""

    def _on_metric(self, shown: ResultRow, rivals: list[ResultRow]) -> str:
        """The verdict goes by its own metric, and so can seem to contradict the count of people."""
        judged = {row.candidate: row.score.value for row in self.verdict.rows}
        if any(
            (shown.score.value - row.score.value) * (judged[shown.candidate] - judged[row.candidate]) < 0
            for row in rivals
        ):
            return f"The chart's {metric_named(self.verdict.metric, self.verdict.task).title} orders these differently."
        return ""


def _against(rivals: list[ResultRow], fine: bool) -> str:
    parts: list[str] = []
    for row in rivals:
        who = baseline_title(row.candidate) or f"the current {quoted(row.candidate)}"
        leaked = ", flattered by its leak," if row.leaked else ""
        parts.append(f"{who}{leaked}{'' if parts else ' manages'} {_of_100(row.score.value, fine)}")
    said = "; ".join(parts)
    return said and f"{said[0].upper()}{said[1:]}."


def _of_100(share: float, fine: bool = False) -> str:
    """It never rounds to nobody or everybody what is neither."""
    if 0 < share < 0.0005 or 0.9995 <= share < 1:
        return "under 0.1" if share < 0.5 else "over 99.9"
    return f"{100 * share:.{1 if fine or share < 0.0995 or 0.99 < share < 1 else 0}f}"
