"""The tabs of the Compare page. Only the open one is worked out."""

from dataclasses import replace
from functools import partial

import streamlit as st

from evalcore import Comparison, Study
from evalcore.domain.file_names import file_name
from evalcore.domain.wording import percent, quoted
from evalcore.features.compare.figures.scores import curves_figure, slices_figure
from evalcore.features.compare.sections import summary_section, titled_table
from evalcore.features.derive.files import zipped_runs
from evalcore.features.derive.workflow import originals
from evalcore.tasks.table import TASKS, baseline_title, metric_named
from evalcore.tasks.task import is_baseline
from evalcore.ui import url
from evalcore.ui.compare.view import View
from evalcore.ui.display import cached, download_button, show_chart, show_table
from evalcore.ui.sections import kept_sections, show_numbers, show_section
from evalcore.ui.text import plain
from evalcore.ui.train.deriving import usual_sizes_button

_MOST_SLICES = 20
_MARGINS = (0.01, 0.02, 0.05, 0.1, 0.2)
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
    if table.empty:
        st.write(plain(f"{quoted(names[name])} makes no mistake."))
        return
    worst = table.iloc[0]
    mistake = f"to take {quoted(worst['actual'])} for {quoted(worst['predicted'])}"
    st.write(
        plain(
            f"The commonest mistake of {quoted(names[name])} is {mistake}: {percent(worst['share'])} of that class."
        )
    )
    share = st.column_config.ProgressColumn(
        "share of the actual class", format="percent", min_value=0, max_value=1
    )
    show_table(
        table,
        "confusions",
        column_config={"share": share, "cases": st.column_config.NumberColumn(format="%.1f")},
    )


def curves_tab(comparison: Comparison, view: View, method: str) -> None:
    table = cached((comparison.snapshot.key, "curves", method), lambda: comparison.curves(method))
    if table.empty:
        st.info("Training curves come from retraining one of our networks. Press **Retrain all** above.")
        return
    shown = _chosen(comparison, view, method, "curves")
    st.caption("One line for each run and seed. The epoch with the best validation score is the one tested.")
    show_chart(curves_figure(table[table["candidate"].isin(shown)], comparison.colours), "training-curves")
    show_table(comparison.marked(table, view.task), "curves", height=200)


def sizes_tab(study: Study, comparison: Comparison, task: str) -> None:
    """Show score against bytes per item, the smallest size that will do, and a way to try more."""
    verdict, top = comparison.verdict(task), st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        margins = sorted({*_MARGINS, comparison.margin})
        chosen = url.select(
            "A loss that you can accept",
            "loss",
            [percent(margin) for margin in margins],
            percent(comparison.margin),
            help="As a share of the parent's score.",
            width=200,
        )
        margin = next(margin for margin in margins if percent(margin) == chosen)
        if names := [row.candidate for row in verdict.fair if row.candidate in originals(study)]:
            usual_sizes_button(study, st.selectbox("Candidate to shrink", names, key="shrink", width=280))
    view = "sizes", comparison.snapshot.key, task, verdict.method, verdict.metric, margin
    sizes = cached((*view, "found"), lambda: comparison.sizes(task, margin=margin))
    (section,) = kept_sections(view, sizes.sections)
    with top:
        show_section(replace(section, figure=None, tables=()))
        for name in filter(None, sizes.smallest.values()):
            runs, file = partial(zipped_runs, study, name), f"{file_name(name)}.zip"
            download_button(
                plain(f"Download {quoted(name)}"), runs, file, "application/zip", key=f"size-{name}"
            )
    show_section(replace(section, paragraphs=()), "sizes")


def _name_of(candidate: str) -> str:
    return baseline_title(candidate) or candidate


def _chosen(comparison: Comparison, view: View, method: str, name: str) -> list[str]:
    """The best three and the best baseline, unless the user picks others."""
    names = [row.candidate for row in comparison.table(view.task, method)]
    first = [each for each in names if not is_baseline(each)][:3] + list(filter(is_baseline, names))[:1]
    return url.select_several("Candidates", name, {each: _name_of(each) for each in names}, first)
