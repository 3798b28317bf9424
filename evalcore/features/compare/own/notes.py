"""What was amiss in a user's own rankings, and what became of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from evalcore.domain.wording import counted, listed, percent, plural, quoted
from evalcore.metrics.outcomes import RecommendOutcome
from evalcore.store.refs import OwnResult
from evalcore.tasks.search.cases import SearchOutcome
from evalcore.verdict.gate import Lack

_SUSPECT_SHARE = 0.98
_LEAST_COVERAGE = 0.9
_TOP = 10


@dataclass(frozen=True)
class Rankings:
    """The ``fresh`` rankings were made for the present split and get ``outcomes``. ``stale`` ones are set aside."""

    fresh: Mapping[str, OwnResult] = field(default_factory=dict)
    stale: Sequence[str] = ()
    outcomes: Mapping[str, RecommendOutcome] = field(default_factory=dict)
    n_items: int = 0

    @property
    def stale_note(self) -> str:
        if not self.stale:
            return ""
        return (
            f"Your rankings for {listed(self.stale)} were made for another split, and are set aside. Download the "
            "test cases and rank them again."
        )

    def notes(self) -> Iterator[str]:
        if self.stale:
            yield self.stale_note
        if self.fresh:
            yield from _depth_notes({name: result.depth for name, result in self.fresh.items()}, self.n_items)
        for name, outcome in self.outcomes.items():
            yield from _list_notes(name, outcome, self.n_items)
        sharing: dict[object, list[str]] = {}
        for name, result in self.fresh.items():
            sharing.setdefault(result.rankings, []).append(name)
        for names in sharing.values():
            if len(names) > 1:
                yield f"{listed(names)} have the very same rankings. Check that each got its own file."

    def lacks(self, metric: str, current: str, challenger: str) -> Iterator[Lack]:
        """Yield what keeps these rankings from opening a gate."""

        def lack(name: str, problem: str, remedy: str) -> Lack:
            problem = f"Your rankings for {quoted(name)} {problem}"
            return Lack(problem, remedy, f"--rankings {name}=FILE")

        for name in (current, challenger):
            if name in self.stale:
                yield lack(name, "were made for another split", "Rank them again")
            elif name not in self.outcomes:
                yield lack(name, "are missing", "Give them")
        longest = max((result.depth for result in self.fresh.values()), default=0)
        needed = min(int(metric.partition("@")[2] or min(_TOP, longest)), self.n_items)
        # All lists are cut to the shortest, so a third candidate's can spoil the metric too.
        for name, result in self.fresh.items():
            if result.depth < needed:
                problem = f"end at rank {result.depth:,}, too soon for {metric}"
                yield lack(name, problem, f"Give lists of {needed:,} items or more")
        if outcome := self.outcomes.get(current):
            # Its misses would be the export's, and would flatter the challenger.
            n_cases, n_lists = _sizes(outcome)
            if min(outcome.details["entries"] / needed, n_lists) / n_cases < _LEAST_COVERAGE:
                noun = _case_noun(outcome)
                problem = f"leave out many {plural(noun.split()[-1])} or items"
                yield lack(current, problem, f"Give a full list for every {noun}")
        if (outcome := self.outcomes.get(challenger)) and _known_share(
            outcome, self.n_items
        ) >= _SUSPECT_SHARE:
            yield lack(challenger, "hold nearly every answer", "Rank all items, from the test cases alone")


def _depth_notes(depths: Mapping[str, int], n_items: int) -> Iterator[str]:
    """``depths`` has the length of each candidate's lists."""
    depth = min(depths.values())
    if depth < n_items:
        yield (
            f"Your rankings count down to rank {depth:,}, and so do their baselines. An answer further down is a "
            f"miss, so NDCG is NDCG@{depth} here, and any metric that reaches deeper stops there too. Such figures "
            "are lower than those of a full ranking."
        )
    if longer := [name for name, own in depths.items() if own > depth and depth < n_items]:
        shortest = [name for name, own in depths.items() if own == depth]
        yield (
            f"The lists for {listed(longer)} are cut to the {counted(depth, 'item')} of those for "
            f"{listed(shortest)}, so that length wins nothing. Give longer lists there to compare deeper."
        )


def _list_notes(name: str, outcome: RecommendOutcome, n_items: int) -> Iterator[str]:
    count = {key: int(value) for key, value in outcome.details.items()}
    (users, lists), entries = _sizes(outcome), count["entries"]
    cases = plural(_case_noun(outcome))
    explained = {
        "missing users": f"of {users:,} {cases} have no list, and count as misses",
        "unknown items": f"of {entries:,} entries are unknown items, which keep their place and never hit",
        "repeats": f"of {entries:,} entries repeat an item of their list, and are skipped",
        "seen items": f"of {entries:,} entries are items that the user has seen, and are skipped",
        "short lists": f"of {lists:,} lists are shorter than {outcome.depth:,}, and miss where they end",
        "other users": f"of its {cases.split()[-1]} are no {cases}, and are ignored",
    }
    if found := [f"{count[key]:,} {words}" for key, words in explained.items() if count.get(key)]:
        yield f"Your rankings for {quoted(name)}: {'; '.join(found)}."
    if (share := _known_share(outcome, n_items)) >= _SUSPECT_SHARE:
        yield (
            f"Your rankings for {quoted(name)} hold the answer in {percent(share)} of their lists. If the model saw "
            "the test events, or ranked the answer among sampled items, they score too well. Rank all items, from the "
            "test cases alone."
        )


def _known_share(outcome: RecommendOutcome, n_items: int) -> float:
    """Return the share of answers that the lists hold, of as many as fit. Of lists with most items, the top counts."""
    if isinstance(outcome, SearchOutcome):  # A good search finds nearly all that is relevant.
        return 0.0
    query_of = outcome.targets.query_of if outcome.targets else np.arange(len(outcome.tied))
    lists, listed_answers, room = max(1, _sizes(outcome)[1]), outcome.tied > 0, outcome.depth or n_items
    sizes = np.bincount(query_of)
    if outcome.details["entries"] >= lists * n_items / 2:
        listed_answers &= outcome.above + outcome.tied < min(_TOP, n_items // 10) + sizes[query_of]
    return float(np.minimum(1, np.bincount(query_of, listed_answers) / np.clip(sizes, 1, room)).sum()) / lists


def _case_noun(outcome: RecommendOutcome) -> str:
    if isinstance(outcome, SearchOutcome):
        return "tested query"
    return "tested visit" if outcome.targets else "test user"


def _sizes(outcome: RecommendOutcome) -> tuple[int, int]:
    """Count the test cases, and those that have a list."""
    n_cases = outcome.targets.n_queries if outcome.targets else len(outcome.covered)
    return n_cases, n_cases - int(outcome.details["missing users"])
