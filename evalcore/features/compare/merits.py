"""Where vectors earn their place although a baseline does as well overall. To count, they must beat every baseline."""

from dataclasses import replace
from typing import TYPE_CHECKING

from evalcore.domain.wording import first_sentence, joined, percent, quoted
from evalcore.features.compare.variety import against_counting, variety_of
from evalcore.present.section import Fact, Section
from evalcore.tasks.recommend.task import NEW_TO_SHOPPER, RECOMMEND, REPEATS
from evalcore.tasks.table import TASKS, baseline_title
from evalcore.tasks.task import RANDOM
from evalcore.verdict.verdict import Verdict
from evalcore.verdict.wording import join

if TYPE_CHECKING:
    from evalcore.features.compare.comparison import Comparison

_MORE_VARIED = 0.1
_QUICK = 10**9
"""Up to so many events × items, the lists of similar items are drawn up whatever the use."""


def merit_sections(comparison: "Comparison", task: str) -> list[Section]:
    """On visits this is always said, since their many repeats can hide what vectors add."""
    verdict = comparison.verdict(task)
    level = verdict.partly_retrained or verdict
    if task != RECOMMEND.name or not verdict.pick or not (level.beats_counts is False or level.by_visit):
        return []
    key = f"merits 1 {comparison.snapshot.key} {level.method} {level.metric} {comparison.margin}"
    facts = list(map(Fact._make, comparison.snapshot.study.remember(key, lambda: _merits(comparison, level))))
    places = joined([fact.name.lower() for fact in facts if fact.value == "Yes"])
    answer = places and f"Vectors earn their place in {places}."
    return [Section("Where vectors earn their place", answer, facts=facts)] if facts else []


def _merits(comparison: "Comparison", verdict: Verdict) -> list[Fact]:
    task, conditions, facts = verdict.task, comparison.conditions, []
    key, parts = comparison.table_key(task, None, verdict.method), RECOMMEND.slices("repeats", conditions)
    if len(parts) > 1 and not verdict.judge.within_visit:
        share = f"{percent(parts[REPEATS].mean())} of the {len(parts[REPEATS]):,} tested items are repeats."
        facts += _merit("Repeats", comparison.verdict_within(key, parts[REPEATS]), share)
        facts += _merit("Items new to the shopper", comparison.verdict_within(key, parts[NEW_TO_SHOPPER]), "")
    facts += _merit("Cold items", comparison.cold_start(None, verdict.method), "These are new to training.")
    log, usual = comparison.snapshot.study.log, replace(comparison, metrics={}, model=None)
    if verdict.judge.use == "neighbours" or (log and log.n_events * conditions.cases[task].n_items < _QUICK):
        facts += _variety(replace(usual, use="neighbours"), task)
    if "classify" in comparison.tasks:
        confounds = map(first_sentence, TASKS["classify"].confounds(conditions))
        facts += _merit("Classifying", usual.verdict("classify"), join(*confounds))
    return facts


def _merit(name: str, verdict: Verdict | None, note: str) -> list[Fact]:
    """Hold the best candidate against the baselines. One that may have leaked could owe its lead to that."""
    if not verdict or verdict.objection or not verdict.fair:
        return []
    clear = [row for row in verdict.fair if row.above_baselines and row.candidate not in verdict.unsure]
    for rival in (rivals := list(filter(None, (verdict.strong_baseline, verdict.ablation)))):
        clear = [row for row in clear if row in verdict.beating(rival)]
    best = (clear or verdict.fair)[0]
    rivals += filter(None, [verdict.row(best.baseline or "")])
    theirs = joined([f"{row.score.value:.3f} for {baseline_title(row.candidate)}" for row in rivals])
    said = f"{quoted(best.candidate)} has {verdict.metric_title} {best.score:.3f}, against {theirs}."
    doubt = "It may have seen the test's answers." if best.candidate in verdict.unsure else ""
    value = "Yes" if clear else "No" if verdict.strong_baseline_wins else "Not clearly"
    return [Fact(name, value, join(said, doubt, note))]


def _variety(similar: "Comparison", task: str) -> list[Fact]:
    """It takes more of the catalogue or fewer best-sellers, and no loss in the other. Random vectors have both."""
    verdict, found = similar.verdict(task), variety_of(similar, task)
    pick, strong, random = verdict.row(verdict.pick or ""), verdict.strong_baseline, verdict.row(RANDOM)
    if not (found and pick and strong and random):
        return []
    own, theirs = found[pick.candidate], found[strong.candidate]
    gains = own["items_shown"] - theirs["items_shown"], theirs["best_sellers"] - own["best_sellers"]
    earned = min(gains) >= 0 and max(gains) >= _MORE_VARIED and pick.score.low > random.score.high
    said = join("For similar items.", against_counting(similar, task))
    return [Fact("Variety", "Yes" if earned else "Not clearly", said)]
