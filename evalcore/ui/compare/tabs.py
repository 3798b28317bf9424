"""The tabs of the Compare page. Only the open one is worked out."""

from functools import partial

import streamlit as st

from evalcore import Comparison, Study
from evalcore.domain.file_names import file_name
from evalcore.domain.wording import quoted
from evalcore.features.compare.figures.scores import curves_figure, slices_figure
from evalcore.features.compare.sections import summary_section, titled_table
from evalcore.features.derive.files import zipped_runs
from evalcore.present.section import Table
from evalcore.tasks.table import TASKS, baseline_title, metric_named
from evalcore.tasks.task import is_baseline
from evalcore.ui import url
from evalcore.ui.compare.view import View
from evalcore.ui.display import cached, download_button, show_chart
from evalcore.ui.navigation import link_to
from evalcore.ui.sections import kept_sections, show_numbers, show_section
from evalcore.ui.text import plain

_MOST_SLICES = 20
_TABLES = ("Side by side", "Intervals and times", "Diagnostics")


def scores_tab(comparison: Comparison, view: View, method: str) -> None:
    table = url.select(
        "View", "view", _TABLES, widget=st.radio, horizontal=True, label_visibility="collapsed"
    )
    if table == _TABLES[0]:
        key = comparison.snapshot.key, view, method, "summary"
        show_section(cached(key, lambda: summary_section(comparison, view.task, method)))
    elif table == _TABLES[1]:
        st.caption("Means over runs and seeds, with 95% intervals. The seconds are for all of them together.")
        frame = comparison.to_frame()
        frame = frame[(frame["task"] == view.task) & (frame["metric"] == view.metric)]
        show_numbers(titled_table(comparison, view.task, "Scores", frame.drop(columns=["task", "metric"])))
    else:
        st.caption("What each method tuned on validation, or measured on the way.")
        found = comparison.diagnostics()
        found = found[found["task"] == view.task].pivot_table(
            "value", ["method", "candidate"], "name", sort=False
        )
        found = comparison.marked(found.reset_index(), view.task)
        show_numbers(titled_table(comparison, view.task, "Diagnostics", found))


def slices_tab(comparison: Comparison, view: View, method: str) -> None:
    slicings, key = TASKS[view.task].slicings, (comparison.snapshot.key, view, method)
    with st.container(horizontal=True):
        by = url.select(
            "Slice by", "by", {by: slicings[by].title for by in comparison.slicings(view.task)}, width=200
        )
        shown = _chosen(comparison, view, method, "sliced")
    if by == "novelty":
        st.write(plain(cached((*key, "cold start"), lambda: comparison.cold_start_sentence(None, method))))
    table = cached((*key, by), lambda: comparison.slices(by, view.task, None, method))
    labels = table["slice"].unique()
    st.caption(
        slicings[by].meaning + (f" The table has all {len(labels):,}." if len(labels) > _MOST_SLICES else "")
    )
    measure = "F1" if by == "class" else metric_named(view.metric, view.task).title
    title = f"{comparison.method(view.task, method).title} ({measure})"
    drawn = table[table["candidate"].isin(shown) & table["slice"].isin(labels[:_MOST_SLICES])]
    show_chart(slices_figure(drawn, title, comparison.colours), "slices")
    show_numbers(titled_table(comparison, view.task, "Slices", comparison.marked(table, view.task)))


def confusions_tab(comparison: Comparison, view: View, method: str) -> None:
    names = {row.candidate: _name_of(row.candidate) for row in comparison.table(view.task, method)}
    name = url.select("Candidate", "confused", names, width=320)
    table = cached((comparison.snapshot.key, "confusions", method), lambda: comparison.confusions(method))
    table = table[table["candidate"] == name].drop(columns="candidate")
    st.caption("The commonest mistake comes first. The share is that of the actual class.")
    show_numbers(Table("Confusions", table, digits=2))


def curves_tab(comparison: Comparison, view: View, method: str) -> None:
    table = cached((comparison.snapshot.key, "curves", method), lambda: comparison.curves(method))
    if table.empty:
        st.info("Training curves come from retraining one of our networks. Press **Retrain all** above.")
        return
    shown = _chosen(comparison, view, method, "curves")
    st.caption("One line for each run and seed. The epoch with the best validation score is the one tested.")
    show_chart(curves_figure(table[table["candidate"].isin(shown)], comparison.colours), "training-curves")
    show_numbers(titled_table(comparison, view.task, "Curves", comparison.marked(table, view.task)))


def sizes_tab(study: Study, comparison: Comparison, task: str) -> None:
    """Show score against bytes per item, and offer the smallest size that will do."""
    verdict = comparison.verdict(task)
    view = "sizes", comparison.snapshot.key, task, verdict.method, verdict.metric, comparison.margin
    sizes = cached((*view, "found"), lambda: comparison.sizes(task))
    show_section(kept_sections(view, sizes.sections)[0])
    for name in filter(None, sizes.smallest.values()):
        runs, file = partial(zipped_runs, study, name), f"{file_name(name)}.zip"
        download_button(plain(f"Download {quoted(name)}"), runs, file, "application/zip", key=f"size-{name}")
    link_to("train", "Make smaller sizes", tab="Smaller and joined")


def _name_of(candidate: str) -> str:
    return baseline_title(candidate) or candidate


def _chosen(comparison: Comparison, view: View, method: str, name: str) -> list[str]:
    """The best three and the best baseline, unless the user picks others."""
    names = [row.candidate for row in comparison.table(view.task, method)]
    first = [each for each in names if not is_baseline(each)][:3] + list(filter(is_baseline, names))[:1]
    return url.select_several("Candidates", name, {each: _name_of(each) for each in names}, first)
