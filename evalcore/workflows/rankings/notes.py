"""What was amiss in a user's own rankings, and what became of it."""

from collections.abc import Iterator, Mapping

from evalcore.domain.wording import counted, listed, percent, quoted
from evalcore.metrics.outcomes import RecommendOutcome
from evalcore.tasks.recommend import RecommendCases

_SUSPECT_SHARE = 0.98


def depth_notes(depths: Mapping[str, int], n_items: int) -> Iterator[str]:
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


def list_notes(name: str, outcome: RecommendOutcome, cases: RecommendCases) -> Iterator[str]:
    count = {key: int(value) for key, value in outcome.details.items()}
    lists, entries = len(cases) - count["missing users"], count["entries"]
    explained = {
        "missing users": f"of {len(cases):,} test users have no list, and count as misses",
        "unknown items": f"of {entries:,} entries are unknown items, which keep their place and never hit",
        "repeats": f"of {entries:,} entries repeat an item of their list, and are skipped",
        "seen items": f"of {entries:,} entries are items that the user has seen, and are skipped",
        "short lists": f"of {lists:,} lists are shorter than {outcome.depth:,}, and miss where they end",
        "other users": "of its users are no test users, and are ignored",
    }
    if found := [f"{count[key]:,} {words}" for key, words in explained.items() if count[key]]:
        yield f"Your rankings for {quoted(name)}: {'; '.join(found)}."
    if lists and count["answers listed"] >= _SUSPECT_SHARE * lists and entries < lists * cases.n_items / 2:
        yield (
            f"Your rankings for {quoted(name)} hold the answer in {percent(count['answers listed'] / lists)} of "
            "their lists. If the model saw the test events, or ranked the answer among sampled items, they score "
            "too well. Rank all items, from the test cases alone."
        )
