"""The tabs of the Compare page. Only the open one is worked out."""

import pandas as pd
import streamlit as st

from evalcore import Comparison
from evalcore.domain.wording import quoted
from evalcore.figures.scores import curves_figure, slices_figure, uncertainty_figure
from evalcore.metrics.table import metric_named
from evalcore.tasks import TASKS
from evalcore.tasks.task import is_baseline
from evalcore.ui.display import cached, show_chart, show_table
from evalcore.ui.text import plain
from evalcore.verdict.verdict import Verdict

_MOST_SLICES = 20


def scores_tab(comparison: Comparison, task: str, metric: str) -> None:
    views = ("Side by side", "Intervals and times", "Diagnostics")
    view = st.radio(
        "View", views, horizontal=True, key="view", bind="query-params", label_visibility="collapsed"
    )
    if view == views[0]:
        summary_table(comparison, task, metric)
    elif view == views[1]:
        st.caption("Means over runs and seeds, with 95% intervals. The seconds are for all of them together.")
        frame = comparison.to_frame().query("task == @task and metric == @metric")
        _show_scores(frame.drop(columns=["task", "metric"]), "scores")
    else:
        st.caption("What each method tuned on validation, or measured on the way.")
        found = comparison.diagnostics().query("task == @task")
        show_table(
            found.pivot_table("value", ["method", "candidate"], "name", sort=False).reset_index(),
            "diagnostics",
        )


def summary_table(comparison: Comparison, task: str, metric: str) -> None:
    st.caption(f"{metric_named(metric).title} by each method. Low and high bound the first's 95% interval.")
    _show_scores(
        cached((comparison.snapshot.key, task, metric), lambda: comparison.summary(task, metric)), "summary"
    )


def slices_tab(comparison: Comparison, task: str, metric: str, method: str) -> None:
    with st.container(horizontal=True):
        ways = comparison.slicings(task)
        by = st.selectbox(
            "Slice by",
            ways,
            format_func=lambda by: TASKS[task].slicings[by].title,
            key="by",
            bind="query-params",
            width=200,
        )
        shown = _chosen(comparison, task, metric, method, "sliced")
    table = cached(
        (comparison.snapshot.key, task, metric, method, by),
        lambda: comparison.slices(by, task, metric, method),
    )
    labels = table["slice"].unique()
    st.caption(
        TASKS[task].slicings[by].meaning
        + f" The table has all {len(labels):,}." * (len(labels) > _MOST_SLICES)
    )
    title = f"{'F1' if by == 'class' else metric_named(metric).title} by {method}"
    drawn = table[table["candidate"].isin(shown) & table["slice"].isin(labels[:_MOST_SLICES])]
    show_chart(slices_figure(drawn, title, comparison.colours), "slices")
    show_table(table, "slices")


def confusions_tab(comparison: Comparison, metric: str, method: str) -> None:
    names = [row.candidate for row in comparison.table("classify", method, metric)]
    name = st.selectbox("Candidate", names, key="confused", bind="query-params", width=320)
    table = cached((comparison.snapshot.key, "confusions", method), lambda: comparison.confusions(method))
    table = table[table["candidate"] == name].drop(columns="candidate")
    if table.empty:
        st.write(plain(f"{quoted(name)} makes no mistake under {method}."))
        return
    worst = table.iloc[0]
    st.write(
        plain(
            f"Under {method}, the commonest mistake of {quoted(name)} is to take {quoted(worst['actual'])} for "
            f"{quoted(worst['predicted'])}: {worst['share']:.0%} of that class's test cases."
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


def curves_tab(comparison: Comparison, metric: str, method: str) -> None:
    table = cached((comparison.snapshot.key, "curves", method), lambda: comparison.curves(method))
    if table.empty:
        st.info("Training curves come from retraining a tower. Press **Retrain all** above.")
        return
    shown = _chosen(comparison, "recommend", metric, method, "curves")
    st.caption(
        f"One line for each run and seed of {method}. The epoch with the best validation score is the one tested."
    )
    show_chart(curves_figure(table[table["candidate"].isin(shown)], comparison.colours), "training-curves")
    show_table(table, "curves", height=200)


def uncertainty_tab(comparison: Comparison, verdict: Verdict) -> None:
    st.write(plain(f"{verdict.margin()} {verdict.advice()}"))
    show_chart(uncertainty_figure(verdict), "uncertainty")
    st.caption(
        "A bar's length is how much that score would vary if the study were done again; its parts are the shares of "
        "the variance. A gap between two candidates is surer than either score, since both meet the same cases."
    )


def _show_scores(frame: pd.DataFrame, name: str) -> None:
    number = st.column_config.NumberColumn
    common = "The score on the test cases for which every candidate has a vector."
    formats = {
        column: number(format="%.4f", help=common if column.startswith("common") else None)
        for column in frame.select_dtypes(float)
    }
    formats["seconds"] = number(format="%.2f")
    formats["coverage"] = number(format="percent", help="The share of test cases whose item has a vector.")
    show_table(
        frame, name, column_config=formats, placeholder="", height="content" if len(frame) <= 20 else "auto"
    )


def _chosen(comparison: Comparison, task: str, metric: str, method: str, key: str) -> list[str]:
    """The best three and the best baseline, unless the user picks others."""
    names = [row.candidate for row in comparison.table(task, method, metric)]
    first = [name for name in names if not is_baseline(name)][:3] + list(filter(is_baseline, names))[:1]
    return st.multiselect("Candidates", names, first, key=key, bind="query-params") or first
