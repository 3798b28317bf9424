"""One query: the top tens of two candidates and of keyword search, with their grades."""

from itertools import islice
from math import isnan

import streamlit as st

from evalcore import Comparison
from evalcore.domain.wording import counted, quoted
from evalcore.features.compare.shoppers.queries import Searches
from evalcore.features.compare.shoppers.workflow import at_random
from evalcore.tasks.table import baseline_title
from evalcore.tasks.task import is_baseline, is_random
from evalcore.ui import url
from evalcore.ui.compare.shoppers import pair_controls, scored_names, shortcuts, show_top_ten
from evalcore.ui.display import cached
from evalcore.ui.text import plain
from evalcore.verdict.verdict import Verdict

_LISTED = 5_000


def query_tab(comparison: Comparison, verdict: Verdict) -> None:
    score = comparison.screening_score(verdict.task, None)
    searches = cached((comparison.snapshot.key, "searches"), lambda: Searches.of(comparison, score))
    if not (names := scored_names(comparison, verdict, score)):
        st.info("No candidate has query vectors to search with.")
        return
    with st.container(horizontal=True):
        finder = st.container(width=420)
        first, *rivals = pair_controls(names, verdict)
    rivals += [name for name in searches.outcomes if is_baseline(name) and not is_random(name)]
    titles = {name: baseline_title(name) or quoted(names[name]) for name in (first, *rivals)}
    lists = {
        f"Where {titles[first]} and {titles[name]} differ most": searches.most_different(first, name)
        for name in rivals
    } | {"Drawn at random": (drawn := list(searches.scores.index[at_random(len(searches.scores))]))}
    asked = url.given("query") or drawn[0]
    if asked not in searches.titles:
        asked = next((query for query, title in searches.titles.items() if title == asked), asked)
    listed = [asked, *(query for each in lists.values() for query in each), *islice(searches.titles, _LISTED)]
    with finder:
        options = {query: searches.titles.get(query, query) for query in listed}
        hint = "Type to search, or give any query's whole text or id."
        query = url.select("Query", "query", options, accept_new_options=True, help=hint)
    with st.container(horizontal=True):
        for place, (label, queries) in enumerate(lists.items()):
            shortcuts(label, f"queries-{place}", queries, "query", query, options.__getitem__)
    if query not in searches.titles:
        st.warning(plain(f"No tested query has the text or id {quoted(query)}."))
        return
    grades = searches.grades(query)
    st.markdown(
        f"**{plain(options[query])}** has {counted(int((grades > 0).sum()), 'relevant item')}, "
        f"with a best grade of {grades.max():g}."
    )
    for column, name in zip(st.columns(len(titles), border=True), titles, strict=True):
        lines = [_graded(title, grade, grades.max()) for title, grade in searches.top(name, query)]
        show_top_ten(column, titles[name], f"NDCG@10 {searches.scores.at[query, name]:.2f}", lines)
    st.caption(
        f"One query proves nothing: the verdict rests on {len(searches.titles):,}. These are first runs. "
        "Tied items stand in any order, and NDCG takes the mean over their orders."
    )


def _graded(title: str, grade: float, best: float) -> str:
    if isnan(grade):
        return f"{plain(title)} :gray-badge[unjudged]"
    colour = "green" if grade == best else "blue" if grade > 0 else "red"
    return f"{plain(title)} :{colour}-badge[grade {grade:g}]"
