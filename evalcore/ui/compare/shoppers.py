"""One test shopper: their history, what they bought next, and two candidates' top tens."""

from collections.abc import Callable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from evalcore import Comparison, Study
from evalcore.domain.wording import quoted
from evalcore.features.compare.shoppers.workflow import Shopper, ShowShoppers
from evalcore.ui import url
from evalcore.ui.display import cached
from evalcore.ui.jobs import kept_result
from evalcore.ui.text import plain
from evalcore.verdict.verdict import Verdict

_LISTED, _MOST_BOUGHT = 50, 10


def shopper_tab(study: Study, comparison: Comparison, verdict: Verdict) -> None:
    judge = comparison.method(verdict.task, verdict.method)
    score = comparison.method(verdict.task, comparison.screening_score(verdict.task, judge.use))
    score = comparison.method(verdict.task, "cosine") if score.within_visit else score
    names = scored_names(comparison, verdict, score.name)
    if len(names) < 2:
        st.info("It takes two scored candidates to set their top tens side by side.")
        return
    with st.container(horizontal=True):
        first, second = pair_controls(names, verdict)
        finder = st.container(width=240)
    workflow = ShowShoppers(score.name, (first, second))
    if (shoppers := kept_result(study, workflow, "top-tens")) is None:
        return
    with finder:
        # A list of thousands would be sent again at every click.
        asked = url.given("shopper") or shoppers.at_random[0]
        listed = [*shoppers.at_random, *shoppers.most_different, asked, *shoppers.users[:_LISTED]]
        hint = "Or type any test shopper's id."
        user = url.select("Shopper", "shopper", listed, accept_new_options=True, help=hint)
    with st.container(horizontal=True, gap="large"):
        shortcuts("Drawn at random", "at-random", shoppers.at_random, "shopper", user)
        shortcuts("Where the two differ most", "most-different", shoppers.most_different, "shopper", user)
    if user not in shoppers.users:
        st.warning(plain(f"None of the {len(shoppers.users):,} shoppers here has the id {quoted(user)}."))
        return
    _show(cached((study.digest, workflow, user), lambda: shoppers.shopper(user)), user, names)
    other = "" if judge == score else f" The verdict above comes from another method: {judge.title}."
    st.caption(plain(f"One shopper proves nothing. These are first runs, ranked by: {score.title}.{other}"))


def scored_names(comparison: Comparison, verdict: Verdict, score: str) -> dict[str, str]:
    """Return the titles of the candidates that have this score, by name, best first."""
    scored = {row.candidate for row in comparison.table(verdict.task, score)}
    ordered = [*(row.candidate for row in verdict.fair), *comparison.origins]
    return {
        name: f"{name} (leaked)" if name in verdict.leaked else name
        for name in sorted(ordered, key=lambda name: name in verdict.leaked)
        if name in scored
    }


def pair_controls(names: dict[str, str], verdict: Verdict) -> list[str]:
    """Offer a candidate and, if there are others, one to hold it against."""
    first = url.select("Candidate", "first", names, width=240)
    if not (others := {name: title for name, title in names.items() if name != first}):
        return [first]
    usual = verdict.current if verdict.current in others else None
    return [first, url.select("Against", "second", others, usual, width=240)]


def shortcuts(
    label: str, key: str, cases: list[str], parameter: str, shown: str, title: Callable[[str], str] = str
) -> None:
    """Offer some cases by their titles. A click puts one in the URL's ``parameter``."""
    if cases:
        st.session_state[key] = shown if shown in cases else None
        on_change = url.with_value(key, lambda new: url.write(parameter, new or shown))
        st.pills(
            plain(label), cases, format_func=lambda case: plain(title(case)), key=key, on_change=on_change
        )


def show_top_ten(column: DeltaGenerator, owner: str, caption: str, lines: list[str]) -> None:
    column.markdown(f"**Top ten of {plain(owner)}**")
    column.caption(caption)
    column.markdown("\n".join(f"1. {line}" for line in lines) or "It finds nothing.")


def _show(shopper: Shopper, user: str, titles: dict[str, str]) -> None:
    bought = "; ".join(f"**{plain(title)}**" for title in shopper.bought[:_MOST_BOUGHT])
    more = f" and {n_more:,} more" if (n_more := len(shopper.bought) - _MOST_BOUGHT) > 0 else ""
    st.markdown(f"Shopper {plain(user)} bought next: {bought}{more}")
    subject = "The next item" if len(shopper.bought) == 1 else "The best-placed next item"
    before, *columns = st.columns(3, border=True)
    before.markdown("**Bought before**")
    before.caption(f"The latest {len(shopper.history)} of {shopper.n_earlier:,}, newest first")
    before.markdown("\n".join(f"- {plain(title)}" for title in shopper.history))
    for column, (name, shelf) in zip(columns, shopper.shelves.items(), strict=True):
        lines = [
            f"**{plain(title)}** :green-badge[bought next]" if place in shelf.hits else plain(title)
            for place, title in enumerate(shelf.items)
        ]
        show_top_ten(column, quoted(titles[name]), f"{subject} is {shelf.rank}", lines)
