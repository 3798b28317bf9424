"""Every sentence of a verdict. They put its conclusion and its figures into words, and decide nothing."""

import math
import shlex
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from evalcore.domain.wording import counted, joined, listed, percent, plural, quoted
from evalcore.metrics.intervals import Estimate
from evalcore.present.result import Shown
from evalcore.scores import SCORES
from evalcore.tasks.table import TASKS, baseline_title
from evalcore.tasks.task import is_baseline, is_random
from evalcore.tasks.uses import USES
from evalcore.verdict.conclusion import Action, Kind
from evalcore.verdict.pick import MUCH_SMALLER, bound
from evalcore.verdict.rows import RUN, RUN_AND_SEED, SAMPLE, SEED, ResultRow

if TYPE_CHECKING:
    from evalcore.verdict.decision import Decision
    from evalcore.verdict.results import Results
    from evalcore.verdict.verdict import Verdict

_HEADLINES = {
    Kind.BAD_TEST: "No winner: these test cases cannot tell good vectors from bad.",
    Kind.ALL_LEAKED: "No winner: every {scored}candidate {saw} the test's answers.",
    Kind.STAY: "{maybe}stay with {current}{why_stay}. {best_of}",
    Kind.SWITCH: "{maybe}switch from {current} to {pick}{why_switch}. {bound}",
    Kind.ADDS_NOTHING: "No candidate clearly {improves} a model that learns its own vectors{so_far}. {best_of}",
    Kind.NO_BETTER_THAN_BASELINE: "No candidate clearly beats {baseline}{so_far}. {best_of}",
    Kind.TAKE: "Take {pick}{smaller}. {bound}",
    Kind.LEADS: "Take {pick} for now: it leads, but could be {share} behind {best}.",
    Kind.ONLY_CANDIDATE: "{pick} is the only candidate{fair}.",
    Kind.LOOKS_BEST: "{pick} looks best{so_far}. {bound}",
    Kind.BASELINE_WINS: "{pick} is the best candidate, but {strong} does better. {bound}",
    Kind.USE: "Use {pick}. {bound}",
}
_STEPS = {
    Action.CHOOSE_EVENTS: "Choose the events again.",
    Action.TRAIN_AGAIN: "Train {names} again on the training part alone.",
    Action.SAY_TRAINED_ON: "Say what {names} {were} trained on.",
    Action.CHOOSE_USE: "The best depends on the use: choose yours.",
    Action.GIVE_RANKINGS: "Give rankings of {names} for every {case}.",
    Action.ADD_CANDIDATE: "Add a candidate that can be tested fairly.",
    Action.CONFIRM: "Confirm the pick by retraining.",
    Action.TRY_BASELINE: "Try {strong} before any of these.",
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
_FOR_USE = {
    "neighbours": "For similar items",
    "small-model": "For a small model",
    "transformer": "For a transformer",
    "with-ids": "For a model with ids",
}
_SAW = {True: "likely saw", False: "saw"}
_NO_WINNER = Kind.BAD_TEST, Kind.ALL_LEAKED


@dataclass(frozen=True, repr=False)
class Brief(Shown):
    """A verdict in plain words: what to use, what that means in people, how sure it is, and what to do next."""

    results: "Results"
    verdict: "Verdict"

    def __repr__(self) -> str:
        return join(
            self.headline, self.at_worst, self.in_people, self.set_aside, self.how_sure, self.next_step
        )

    def plot(self) -> Any:
        return self.verdict.plot()

    @property
    def headline(self) -> str:
        return headline(self.verdict)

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
        return join(_on_hits(verdict), _on_visits(verdict), remedy)

    @property
    def in_people(self) -> str:
        """The pick's hit rate, beside its rival's for production and those of what needs no vectors."""
        verdict, task = self._counted, TASKS[self.verdict.task]
        if self.verdict.conclusion.kind in _NO_WINNER:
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
        fine = _of_100(hits.value) in [_of_100(row.score.value) for row in rivals]
        said = task.plain_words(self.results.conditions, verdict.judge).format(
            f"{_of_100(hits.value, fine)} of 100"
        )
        said += f" ({_of_100(hits.low, fine)}–{_of_100(hits.high, fine)})"
        if task.can_weigh and self.results.conditions.clip is not None:
            said += ", if those who chose rare items count for more"
        if verdict.given:
            said += f", by {verdict.judge.title}"
        return join(
            _on_current(verdict),
            f"{quoted(name)} {said}.",
            _rivals_in_people(rivals, fine, "current" if other == verdict.current else "challenger"),
            _on_added(verdict) if verdict.judge.learns_ids else "",
            _on_other_order(verdict, rows[name], rivals),
        )

    @property
    def set_aside(self) -> str:
        return _on_leaked(self.verdict)

    @property
    def how_sure(self) -> str:
        verdict, judge, leader = self._counted, self._counted.judge, self._counted.leader
        if self.verdict.conclusion.kind in _NO_WINNER:
            return ""
        cases = counted(leader.score.n, TASKS[verdict.task].plain_case)
        if verdict.provisional:
            unknown = ", whose error is unknown for this metric" if leader.error is None else ""
            return f"An estimate without training{unknown}, on {cases}."
        title = f"a {judge.title.lower()}" if self.results.is_builtin(judge.name) else judge.title
        how = "measured directly" if judge.exact else f"tested with {title}"
        single = ", one run" if leader.runs == 1 and not verdict.given else ""
        standing = _STANDINGS.get(self.verdict.conclusion.kind, "") if len(verdict.fair) > 1 else ""
        return _capitalised(f"{standing}{how} on {cases}{single}.")

    @property
    def next_step(self) -> str:
        verdict, step = self.verdict, self.verdict.conclusion.next_step
        strong, fused = _title(verdict.strong_baseline), self.results.fused(verdict)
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
    def _counted(self) -> "Verdict":
        """The verdict whose figures back the headline."""
        partial = self.verdict.partly_retrained
        return partial if partial and partial.row(self.verdict.pick or "") else self.verdict


def headline(verdict: "Verdict") -> str:
    """Say the conclusion. Name the use where another would choose otherwise, and any leader that may have leaked."""
    kind, pick = verdict.conclusion.kind, quoted(verdict.pick or "")
    fair = " left" if verdict.in_doubt else " with a fair test"
    said = (
        _HEADLINES[kind]
        .format(
            pick=pick,
            current=quoted(verdict.current or ""),
            bound=_on_bound(verdict),
            best_of=_on_best_of(verdict),
            share=percent(verdict.at_worst or 0),
            best=_best(verdict),
            why_stay=verdict.decision and kind is Kind.STAY and _why_stay(verdict.decision),
            why_switch=verdict.decision and kind is Kind.SWITCH and _why_switch(verdict.decision),
            maybe="provisionally " if verdict.provisional else "",
            so_far=" so far" if verdict.provisional else "",
            scored="scored " if verdict.untested or verdict.screened else "",
            saw=_SAW[verdict.leak_is_inferred],
            fair=fair if verdict.leaked or verdict.untested else "",
            improves="adds anything to" if verdict.judge.learns_ids else "beats",
            baseline=_title(verdict.baseline),
            strong=_title(verdict.strong_baseline),
            smaller=kind is Kind.TAKE and _on_smaller(verdict),
        )
        .strip()
    )
    if kind in _NO_WINNER:
        return said
    explained = Kind.BASELINE_WINS, Kind.ADDS_NOTHING, Kind.NO_BETTER_THAN_BASELINE
    if verdict.strong_baseline_wins and kind not in explained:
        said += f" {_capitalised(_title(verdict.strong_baseline))} does better."
    if verdict.use_leaders and verdict.judge.use:
        said = f"{_FOR_USE[verdict.judge.use]}, {said[0].lower()}{said[1:]}"
    return join(_capitalised(said), verdict.doubt)


def in_figures(verdict: "Verdict") -> str:
    """Say the conclusion, and then the figures behind it."""
    if verdict.conclusion.kind in _NO_WINNER:
        return join(headline(verdict), verdict.objection)
    unnamed = verdict.tied and verdict.conclusion.kind in (Kind.TAKE, Kind.LEADS)
    return join(
        headline(verdict),
        _on_hits(verdict),
        _on_visits(verdict),
        on_challenger(verdict),
        f"{listed(verdict.tied)} cannot be told apart." if unnamed else "",
        on_score(verdict),
        _on_added(verdict),
        _on_strong_baseline(verdict),
        on_score(verdict.partly_retrained) if verdict.partly_retrained else "",
        _on_leaked(verdict),
        "" if verdict.chosen_use else on_uses(verdict),
    )


def join(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def judged_by(verdict: "Verdict") -> str:
    """Name the verdict's judge as it follows the word "by"."""
    if (judge := verdict.judge) in SCORES:
        return judge.phrase + " alone" * verdict.provisional
    return judge.title if verdict.given else f"retraining {judge.phrase}"


def on_lift(lift: Estimate) -> str:
    """Write a share gained with its interval, which is endless where the score's error is unknown."""
    if math.isnan(lift.value):
        return "an unknown share"
    interval = "error unknown" if math.isinf(lift.high) else f"{lift.low:+.1%} to {lift.high:+.1%}"
    return f"{lift.value:+.1%} ({interval})"


def on_doubt(verdict: "Verdict") -> str:
    return f"{listed(verdict.in_doubt, 2)} may have seen the test's answers." if verdict.in_doubt else ""


def on_uses(verdict: "Verdict") -> str:
    leads = [
        f"{quoted(name)} leads for {quoted(USES[use].title)}" for use, name in verdict.use_leaders.items()
    ]
    return f"The best depends on the use: {'; '.join(leads)}." if leads else ""


def on_score(verdict: "Verdict") -> str:
    """Say the leader's score, and how it stands to the plain baselines."""
    leader = verdict.leader
    said = f"{quoted(leader.candidate)} has {verdict.metric_title} {leader.score.value:.3f} by {judged_by(verdict)}"
    if leader.runs == 1 and not verdict.given:
        said += ", on one run and one seed" if verdict.judge.seeded and leader.seeds == 1 else ", on one run"
    if not verdict.baseline:
        return f"{said}."
    # A score is built to order candidates, and a trained model may well reach a higher level.
    fails = (
        "does worse than" if leader.below_baseline and not verdict.provisional else "does not clearly beat"
    )
    return (
        f"{said}, {'and beats' if leader.above_baselines else f'but {fails}'} {with_score(verdict.baseline)}."
    )


def on_challenger(verdict: "Verdict") -> str:
    """Say why the advice is to stay, with the interval that decided."""
    if not (decision := verdict.decision) or verdict.conclusion.kind is not Kind.STAY:
        return ""
    if not (name := decision.challenger):
        alone = (
            "The estimate rules the others out."
            if verdict.screened
            else "No other candidate has a fair score."
        )
        return _on_current(verdict) or alone
    estimate = " by the estimate alone" if verdict.partly_retrained else ""
    return join(
        _on_current(verdict),
        f"The best challenger{estimate}, {quoted(name)}, scores {on_lift(decision.deciding_lift(name))}.",
    )


def on_gate(decision: "Decision", on_page: bool) -> str:
    gate, verdict = decision.gate, decision.verdict
    within = f"shown to be within {percent(decision.margin)} of {quoted(decision.current)}, or better"
    within += f", by {verdict.judge.phrase} and {verdict.metric_title}" if decision.challengers else ""
    if decision.passes:
        return f"The gate passes: {quoted(str(decision.challenger))} is {within}."
    cause = " for lack of evidence." if gate.good_enough else f": no challenger is {within}."
    return join(f"The gate fails{cause}", *(lack.sentence(on_page=on_page) for lack in gate.lacks))


def on_lead(verdict: "Verdict") -> str:
    leader, *others = verdict.top_two
    gaps = [f"{row.behind:+.4f} against {quoted(row.candidate)}" for row in others]
    if verdict.baseline:
        gaps.append(f"{leader.lift:+.4f} against {_title(verdict.baseline)}")
    return f"{quoted(leader.candidate)} scores {joined(gaps)}." if gaps else ""


def on_allowances(verdict: "Verdict") -> str:
    """Say what the pick's bound is made of."""
    if not (pick := verdict.conclusion.pick) or not pick.loss or not pick.at_worst:
        return ""
    sources = (
        "the test sample",
        "runs and seeds",
        "how far this judge may stray from the model that you serve",
    )
    parts = zip(pick.loss.parts(len(pick.rivals)), sources, strict=True)
    allowances = joined([f"{percent(part)} for {source}" for part, source in parts if part])
    gap = f"{percent(abs(pick.loss.share))} {'behind' if pick.loss.share > 0 else 'ahead of'}"
    wider = verdict.decision and (verdict.decision.at_stake[0] or 0) > pick.at_worst
    return join(
        f"{quoted(pick.name)} measures {gap} {quoted(pick.rivals[0])}, which sets its 95% bound of "
        f"{percent(pick.at_worst)}.",
        allowances and f"That allows {allowances}.",
        "The headline goes by the lifts, which are wider since they must stand as proof." if wider else "",
    )


def on_uncertainty(verdict: "Verdict") -> str:
    parts, pair, case = verdict.uncertainty(), verdict.top_two, TASKS[verdict.task].case_noun
    total, subject = sum(parts.values()), "lead over the runner-up" if len(pair) == 2 else "score"
    remedies = {
        SAMPLE: f"More {plural(case)}",
        RUN: "More pre-training runs",
        SEED: "More seeds",
        RUN_AND_SEED: "More runs (or more seeds, to tell the two apart)",
    }
    said = f"The {subject} is measured on {counted(pair[0].score.n, case)}."
    if len(parts) > 1 and total:
        ordered = sorted(parts, key=parts.__getitem__, reverse=True)
        shares = joined([f"{percent(parts[source] / total, 0)} from the {source}" for source in ordered])
        said = f"Of the variance in the {subject}, {shares.replace(' from', ' comes from', 1)}."
        said += f" {remedies[ordered[0]]} would help most."
    if any(row.runs == 1 for row in pair):
        said += " Run noise is unknown where there is one run: add runs to measure it."
    if verdict.judge.seeded and any(row.runs == row.seeds == 1 for row in pair):
        said += " So is the noise of the downstream seed: retrain with several seeds."
    return said


def with_score(baseline: ResultRow) -> str:
    return f"{_title(baseline)} ({baseline.score.value:.3f})"


def _on_current(verdict: "Verdict") -> str:
    """Say what is amiss with the current candidate's result, if that is missing or incomplete."""
    if not (decision := verdict.decision):
        return ""
    if not decision.row:
        return f"{quoted(decision.current)} has no result by {judged_by(verdict)}."
    missing = percent(1 - decision.row.coverage)
    cases = TASKS[verdict.task].listed_cases
    return (
        f"{quoted(decision.current)} has no list for {missing} of the {cases}."
        if decision.lacks_users
        else ""
    )


def _best(verdict: "Verdict") -> str:
    return "the best of those tested" if verdict.untested else "the best"


def _on_bound(verdict: "Verdict") -> str:
    """Say the most that the pick could lose, unless that is nothing."""
    share = verdict.decision.at_stake[0] if verdict.decision else verdict.at_worst
    if share is None:
        return (
            f"There is no bound on its loss: this judge's error was not measured for {verdict.metric_title}."
        )
    if share > (verdict.at_worst or 0):
        return f"The most that it could lose is {percent(share)}."
    return f"At worst it is {percent(share)} behind {_best(verdict)}." if share else ""


def _on_best_of(verdict: "Verdict") -> str:
    """Name the pick after a headline that does not."""
    if verdict.pick == verdict.current or (len(verdict.fair) < 2 and not verdict.current):
        return ""
    among = "Of the others" if verdict.current else "Among them"
    return f"{among}, take {quoted(verdict.pick or '')}. {_on_bound(verdict)}"


def _on_hits(verdict: "Verdict") -> str:
    """Give the pick its own bound in hits, which people count. It is often much the wider."""
    if not (name := verdict.pick) or len(verdict.fair) < 2 or verdict.at_worst is None:
        return ""
    hits, share = verdict.in_hits, verdict.decision.at_stake[0] if verdict.decision else verdict.at_worst
    in_hits = share if hits.metric == verdict.metric else bound(name, hits.losses[name]).at_worst
    if not share and in_hits == 0:
        return f"At worst {quoted(name)} loses nothing against {_best(verdict)}: no rival is within reach."
    said = f"there is no bound for {quoted(name)}" if in_hits is None else f"{quoted(name)} loses nothing"
    if in_hits:
        people = _of_100(in_hits * (hits.partly_retrained or hits).leader.score.value)
        counts = "item" if verdict.by_visit else TASKS[verdict.task].plain_case
        said = f"{quoted(name)} could be {percent(in_hits)} behind, or {people} of 100 {plural(counts)}"
    return join(
        "" if share else f"By {verdict.metric_title}, no rival is within reach of {quoted(name)}.",
        f"Counting hits ({hits.metric_title}), {said}.",
    )


def _on_visits(verdict: "Verdict") -> str:
    borrows = verdict.by_visit and any(loss.stray for loss in verdict.leader.losses.values())
    return "This judge's error was measured on single events, not on visits." if borrows else ""


def _why_stay(decision: "Decision") -> str:
    verdict, (share, rival) = decision.verdict, decision.at_stake
    if verdict.pick != decision.current:
        return " until it has a fair test"
    if share is None or share == 1:
        return ", though there is no bound on what another could gain"
    if not share:
        tested = "tested " if verdict.untested else ""
        return f": no {tested}challenger does better" if decision.challengers else ""
    return f": the most that {quoted(rival)} could gain is {percent(share / (1 - share))}"


def _why_switch(decision: "Decision") -> str:
    verdict = decision.verdict
    # The lifts are still the score's, while the fits that have arrived choose the pick.
    lift = "" if verdict.partly_retrained else f": {on_lift(decision.deciding_lift(verdict.pick or ''))}"
    return lift if verdict.conclusion.proven else f", on balance{lift}"


def _on_smaller(verdict: "Verdict") -> str:
    """Say so if the pick is much smaller than a leader that it is preferred to."""
    name, sizes = verdict.pick or "", verdict.item_bytes
    ahead = {rival: loss.share for rival, loss in verdict.losses[name].items() if loss.share >= 0}
    if not (leader := max(ahead, key=ahead.__getitem__, default=None)) or not sizes:
        return ""
    share = sizes[name] / sizes[leader]
    return f", at {percent(share)} of the size of {quoted(leader)}" if share <= MUCH_SMALLER else ""


def _on_added(verdict: "Verdict") -> str:
    if not (plain := verdict.ablation) or not (adding := verdict.beating(plain)):
        return ""
    lift = on_lift(adding[0].sure_lifts[plain.candidate])
    return f"{quoted(adding[0].candidate)} adds {lift} to {_title(plain)}."


def _on_strong_baseline(verdict: "Verdict") -> str:
    if not (strong := verdict.strong_baseline):
        return ""
    better = [row.candidate for row in verdict.beating(strong)]
    beats = (
        "beat" if len(better) > 1 else "beats" if better or verdict.strong_baseline_wins else "clearly beats"
    )
    return f"{listed(better, 3) or 'No candidate'} {beats} {with_score(strong)}, which needs no embeddings."


def _on_leaked(verdict: "Verdict") -> str:
    if not verdict.leaked or not verdict.fair:
        return ""
    return f"{listed(verdict.leaked, 3)} {_SAW[verdict.leak_is_inferred]} the test's answers, so cannot win."


def _on_other_order(verdict: "Verdict", shown: ResultRow, rivals: list[ResultRow]) -> str:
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
        who = _title(row) or f"the {role} {quoted(row.candidate)}"
        leaked = ", helped by its leak," if row.leaked else ""
        parts.append(f"{who}{leaked}{'' if parts else ' manages'} {_of_100(row.score.value, fine)}")
    return f"{_capitalised('; '.join(parts))}." if parts else ""


def _title(baseline: ResultRow | None) -> str:
    return (baseline and baseline_title(baseline.candidate)) or ""


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _of_100(share: float, fine: bool = False) -> str:
    """Write a share as a count out of 100, never rounding to nobody or everybody what is neither."""
    if 0 < share < 0.0005 or 0.9995 <= share < 1:
        return "under 0.1" if share < 0.5 else "over 99.9"
    return f"{100 * share:.{1 if fine or share < 0.0995 or 0.99 < share < 1 else 0}f}"
