"""A comparison that answers to controls in a Jupyter notebook."""

from collections.abc import Mapping

from evalcore.features.compare.comparison import Comparison
from evalcore.features.compare.sections import answer_section
from evalcore.features.compare.views import offered_metrics, viewed
from evalcore.present.notebook import as_notebook_html
from evalcore.present.widget import WRAPPING_ROW, draw_into, offer_choices, widgets
from evalcore.tasks.table import TASKS
from evalcore.tasks.uses import DEFAULT_USE, USES


def comparison_widget(whole: Comparison) -> widgets.VBox:
    controls = task, use, metric, model = [
        widgets.Dropdown(description=name, layout={"width": "auto"})
        for name in ("Task", "Use", "Metric", "Model")
    ]
    words, chart = widgets.HTML(), widgets.Output()

    def show(task_name: str, use_name: str | None, metric_name: str | None, model_name: str | None) -> None:
        metric_name = whole.metric_of(task_name, metric_name)
        # A model that belongs to a use brings that use with it.
        use_name = (model_name and whole.method(task_name, model_name).use) or use_name
        view = viewed(whole, task_name, metric_name, use_name, model_name)
        verdict = view.verdict(task_name)
        use_name = verdict.judge.use or use_name or DEFAULT_USE
        judges = {each.method: each.judge.title for each in view.verdicts_for(task_name)}
        offer_choices(task, {name: TASKS[name].title for name in whole.tasks}, task_name)
        offer_choices(use, {name: USES[name].title for name in view.uses(task_name) or USES}, use_name)
        offer_choices(metric, offered_metrics(task_name, metric_name), metric_name)
        offer_choices(model, judges, verdict.method)
        use.layout.display = None if view.uses(task_name) else "none"
        words.value = as_notebook_html([answer_section(view, task_name)])
        draw_into(chart, verdict.plot())
        for control in controls:
            control.observe(changed, "value")

    def changed(change: Mapping[str, object]) -> None:
        # A metric belongs to a task, and a model to a task and a use.
        owner = change["owner"]
        chosen = None if owner is task else metric.value, None if owner in (task, use) else model.value
        for control in controls:
            control.unobserve(changed, "value")
        show(task.value, use.value, *chosen)

    show(whole.task_for(None), whole.use, None, whole.model)
    return widgets.VBox([widgets.HBox(controls, layout=WRAPPING_ROW), words, chart])
