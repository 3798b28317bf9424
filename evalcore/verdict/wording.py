"""The sentences of a verdict. They put its conclusion and its figures into words, and decide nothing."""

import math
from typing import TYPE_CHECKING

from evalcore.domain.wording import counted, joined, listed, percent, plural, quoted
from evalcore.metrics.intervals import Estimate
from evalcore.scores import SCORES
from evalcore.tasks.table import TASKS, baseline_title
from evalcore.tasks.uses import USES
from evalcore.verdict.conclusion import Kind
from evalcore.verdict.pick import MUCH_SMALLER, bound
from evalcore.verdict.rows import RUN, RUN_AND_SEED, SAMPLE, SEED, ResultRow

if TYPE_CHECKING:
    from evalcore.verdict.decision import Decision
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
_FOR_USE = {
    "neighbours": "For similar items",
    "small-model": "For a small model",
    "transformer": "For a transformer",
    "with-ids": "For a model with ids",
}
_SAW = {True: "likely saw", False: "saw"}
NO_WINNER = Kind.BAD_TEST, Kind.ALL_LEAKED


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
            baseline=title_of(verdict.baseline),
            strong=title_of(verdict.strong_baseline),
            smaller=kind is Kind.TAKE and _on_smaller(verdict),
        )
        .strip()
    )
    if kind in NO_WINNER:
        return said
    explained = Kind.BASELINE_WINS, Kind.ADDS_NOTHING, Kind.NO_BETTER_THAN_BASELINE
    if verdict.strong_baseline_wins and kind not in explained:
        said += f" {capitalised(title_of(verdict.strong_baseline))} does better."
    if verdict.use_leaders and verdict.judge.use:
        said = f"{_FOR_USE[verdict.judge.use]}, {said[0].lower()}{said[1:]}"
    return join(capitalised(said), verdict.doubt)


def in_figures(verdict: "Verdict") -> str:
    """Say the conclusion, and then the figures behind it."""
    if verdict.conclusion.kind in NO_WINNER:
        return join(headline(verdict), verdict.objection)
    unnamed = verdict.tied and verdict.conclusion.kind in (Kind.TAKE, Kind.LEADS)
    return join(
        headline(verdict),
        on_hits(verdict),
        on_visits(verdict),
        on_challenger(verdict),
        f"{listed(verdict.tied)} cannot be told apart." if unnamed else "",
        on_score(verdict),
        on_added(verdict),
        _on_strong_baseline(verdict),
        on_score(verdict.partly_retrained) if verdict.partly_retrained else "",
        on_leaked(verdict),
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
        return on_current(verdict) or alone
    estimate = " by the estimate alone" if verdict.partly_retrained else ""
    return join(
        on_current(verdict),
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
        gaps.append(f"{leader.lift:+.4f} against {title_of(verdict.baseline)}")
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
    return f"{title_of(baseline)} ({baseline.score.value:.3f})"


def on_current(verdict: "Verdict") -> str:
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


def on_hits(verdict: "Verdict") -> str:
    """Give the pick its own bound in hits, which people count. It is often much the wider."""
    if not (name := verdict.pick) or len(verdict.fair) < 2 or verdict.at_worst is None:
        return ""
    hits, share = verdict.in_hits, verdict.decision.at_stake[0] if verdict.decision else verdict.at_worst
    in_hits = share if hits.metric == verdict.metric else bound(name, hits.losses[name]).at_worst
    if not share and in_hits == 0:
        return f"At worst {quoted(name)} loses nothing against {_best(verdict)}: no rival is within reach."
    said = f"there is no bound for {quoted(name)}" if in_hits is None else f"{quoted(name)} loses nothing"
    if in_hits:
        people = of_100(in_hits * (hits.partly_retrained or hits).leader.score.value)
        counts = "item" if verdict.by_visit else TASKS[verdict.task].plain_case
        said = f"{quoted(name)} could be {percent(in_hits)} behind, or {people} of 100 {plural(counts)}"
    return join(
        "" if share else f"By {verdict.metric_title}, no rival is within reach of {quoted(name)}.",
        f"In hits ({hits.metric_title}), {said}.",
    )


def on_visits(verdict: "Verdict") -> str:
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


def on_added(verdict: "Verdict") -> str:
    if not (plain := verdict.ablation) or not (adding := verdict.beating(plain)):
        return ""
    lift = on_lift(adding[0].sure_lifts[plain.candidate])
    return f"{quoted(adding[0].candidate)} adds {lift} to {title_of(plain)}."


def _on_strong_baseline(verdict: "Verdict") -> str:
    if not (strong := verdict.strong_baseline):
        return ""
    better = [row.candidate for row in verdict.beating(strong)]
    beats = (
        "beat" if len(better) > 1 else "beats" if better or verdict.strong_baseline_wins else "clearly beats"
    )
    return f"{listed(better, 3) or 'No candidate'} {beats} {with_score(strong)}, which needs no embeddings."


def on_leaked(verdict: "Verdict") -> str:
    if not verdict.leaked or not verdict.fair:
        return ""
    return f"{listed(verdict.leaked, 3)} {_SAW[verdict.leak_is_inferred]} the test's answers, so cannot win."


def title_of(baseline: ResultRow | None) -> str:
    return (baseline and baseline_title(baseline.candidate)) or ""


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def of_100(share: float, fine: bool = False) -> str:
    """Write a share as a count out of 100, never rounding to nobody or everybody what is neither."""
    share = round(share, 9)  # A mean of ones can fall a rounding error short of 1.
    if 0 < share < 0.0005 or 0.9995 <= share < 1:
        return "under 0.1" if share < 0.5 else "over 99.9"
    return f"{100 * share:.{1 if fine or share < 0.0995 or 0.99 < share < 1 else 0}f}"
