"""The view of a comparison: the choices behind every figure on Overview and Compare, their report and downloads."""

from dataclasses import dataclass, replace

import streamlit as st

from evalcore import Comparison, Study
from evalcore.domain.wording import percent
from evalcore.features.compare.views import offered_metrics
from evalcore.features.compare.workflow import Compare
from evalcore.metrics.correction import DEFAULT_CLIP
from evalcore.models import MODELS
from evalcore.scores import DEFAULT_ALPHA
from evalcore.tasks.table import TASKS, metric_named
from evalcore.tasks.uses import USES
from evalcore.ui import url
from evalcore.ui.navigation import link_to, next_step
from evalcore.verdict.decision import DEFAULT_MARGIN

_ALPHAS = {f"{alpha:g}": f"{alpha:g}" for alpha in (1e-6, 1e-5, DEFAULT_ALPHA, 1e-3, 1e-2, 1e-1, 1.0)}
_CLIPS = {
    "off": "Off",
    **{f"{clip:g}": f"Clipped at {clip:g}" for clip in (90, 95, DEFAULT_CLIP)},
    "100": "Unclipped",
}
_MARGINS = {f"{margin:g}": percent(margin) for margin in (0.005, 0.01, DEFAULT_MARGIN, 0.05, 0.1)}
_NONE = "baseline:none"  # No candidate can have this name.
# These follow from the candidates' order, so an earlier choice could leave the new winner out.
_BY_ORDER = ("sliced", "curves", "confused", "first", "second")


@dataclass(frozen=True)
class View:
    """Read from the URL alone, with the study's own use and current candidate where the URL names none."""

    task: str
    metric: str
    use: str | None
    model: str | None
    alpha: float
    clip: float | None
    current: str | None
    margin: float

    @classmethod
    def of(cls, study: Study) -> "View":
        """Or else the end of the page, with the next step."""
        tasks = _tasks(study)
        url.carry(url.VIEW)
        task = str(url.chosen("task", tasks, next(iter(tasks))))
        clip = url.chosen("correction", _CLIPS, "off")
        use, current = Compare.remembered(study)
        current = _pinned("current", _currents(study), current, _NONE)
        use = _pinned("use", {name: each.title for name, each in USES.items()}, use, "none")
        model = url.given("model")
        return cls(
            task,
            str(url.chosen("metric", _metrics(task), TASKS[task].default_metric)),
            use,
            next((each.name for each in MODELS.of(task) if each.title == model), model),
            float(url.chosen("alpha", _ALPHAS, None) or DEFAULT_ALPHA),
            None if clip == "off" else float(str(clip)),
            current,
            float(url.chosen("margin", _MARGINS, None) or DEFAULT_MARGIN),
        )

    @property
    def workflow(self) -> Compare:
        scoring = Compare(
            metrics={self.task: self.metric}, alpha=self.alpha, clip=self.clip, model=self.model
        )
        return replace(scoring, use=self.use or "", current=self.current or "", margin=self.margin)


def task_control(study: Study, view: View) -> None:
    if len(tasks := _tasks(study)) > 1:
        resets = ("metric", "model", "kernel", "by", *_BY_ORDER)
        url.control(
            st.segmented_control,
            "Task",
            "task",
            tasks,
            view.task,
            resets=resets,
            required=True,
            label_visibility="collapsed",
        )


def use_control(study: Study, view: View, comparison: Comparison) -> None:
    if uses := {name: USES[name].title for name in comparison.uses(view.task)}:
        url.control(
            st.segmented_control,
            "How will you use them?",
            "use",
            uses,
            view.use,
            resets=("model", "kernel", *_BY_ORDER),
            required=view.use is not None,
            wrap=True,
            help="\n\n".join(f"**{USES[name].title}.** {USES[name].meaning}" for name in uses),
        )


def metric_control(view: View) -> None:
    metrics, meaning = _metrics(view.task), metric_named(view.metric, view.task).meaning
    url.control(
        st.selectbox, "Metric", "metric", metrics, view.metric, resets=_BY_ORDER, help=meaning, width=125
    )


def model_control(
    label: str, comparison: Comparison, task: str, names: list[str], default: str | None
) -> str | None:
    """Among the scores or models of these names. Without a default, none of them is a choice too."""
    titles = {name: comparison.method(task, name).title for name in names}
    meanings = "\n\n".join(
        f"**{title}.** {comparison.method(task, name).summary}"
        for name, title in titles.items()
        if comparison.is_builtin(name)
    )
    options = titles if default else {_NONE: "None for this use", **titles}
    chosen = url.select(
        label, "model", options, default, resets=("kernel", *_BY_ORDER), help=meanings or None, width=190
    )
    return None if chosen == _NONE else chosen


def alpha_control(view: View) -> None:
    explanation = "An item of the history counts α / (α + its share of all events)."
    url.control(st.selectbox, "α", "alpha", _ALPHAS, f"{view.alpha:g}", help=explanation, width=115)


def further_controls(study: Study, view: View) -> None:
    """Draw the rarer choices, which a page puts inside a popover."""
    url.control(
        st.selectbox,
        "In production now",
        "current",
        _currents(study),
        view.current or _NONE,
        then=lambda name: Compare(current="" if name == _NONE else name).remember(study),
        help="The others are then held against it: switch or stay.",
    )
    url.control(st.selectbox, "Too small to matter", "margin", _MARGINS, f"{view.margin:g}")
    if view.use not in (None, Compare.remembered(study)[0]) and not study.read_only:
        st.button("Always open on this use", on_click=Compare(use=view.use).remember, args=(study,))
    if TASKS[view.task].can_weigh:
        url.control(
            st.selectbox,
            "Popularity correction",
            "correction",
            _CLIPS,
            "off" if view.clip is None else f"{view.clip:g}",
            resets=_BY_ORDER,
            help="Weighs each test case by 1 / the popularity of its target, so that best-sellers do not decide "
            "everything. Clipping caps the weights at a percentile, which keeps rare targets from taking over.",
        )


def _pinned(name: str, options: dict[str, str], remembered: str | None, none: str) -> str | None:
    """Write the choice out, even of none, so that a link keeps its meaning whatever the study remembers later."""
    value = url.chosen(name, {none: none} | options, none) if url.given(name) else remembered
    url.write(name, value if value in options else none)
    return value if value in options and value != none else None


def _tasks(study: Study) -> dict[str, str]:
    if not (tasks := Compare().tasks(study)):
        next_step(
            "To say which embedding is best, the workbench needs a task: a **log** of users and items to recommend "
            "the next item, or a **catalogue** with labels to classify items.",
            label="Add a log or a catalogue",
        )
        link_to("stability", "See how the runs differ, which needs neither")
        st.stop()
    return {task: task.title() for task in tasks}


def _metrics(task: str) -> dict[str, str]:
    return offered_metrics(task, url.given("metric"))


def _currents(study: Study) -> dict[str, str]:
    return {_NONE: "None of these"} | {name: name for name in study.candidates}
