"""Results that answer to controls in a Jupyter notebook."""

from collections.abc import Mapping

import ipywidgets as widgets
from plotly.graph_objects import Figure

from evalcore.features.compare.comparison import Comparison
from evalcore.features.compare.views import offered_metrics, viewed
from evalcore.features.stability.runs import RunStability
from evalcore.features.stability.wording import headline
from evalcore.present.notebook import as_html
from evalcore.present.theme import chart_config
from evalcore.tasks.table import TASKS
from evalcore.tasks.uses import USES
from evalcore.verdict.caveats import grave_caveats

_LISTED_ITEMS = 50
_ROW = {"flex_flow": "row wrap"}


def runs_widget(found: RunStability) -> widgets.VBox:
    search = widgets.Text(
        description="Search", placeholder="Words or an id, then Enter", continuous_update=False
    )
    item, words, chart = widgets.Dropdown(description="Item"), widgets.HTML(), widgets.Output()
    items = found.items

    def offer(_: object = None) -> None:
        first = [] if search.value else items.places([found.typical_item])
        names = dict(items.names.iloc[[*first, *items.search(search.value)[:_LISTED_ITEMS]]])
        words.value = as_html(headline(found.summary) if names else f"No item matches “{search.value}”.")
        if names:
            item.unobserve(draw, "value")
            _offer(item, names, next(iter(names)))
            item.observe(draw, "value")
            draw()

    def draw(_: object = None) -> None:
        _draw(chart, found.plot(item.value))

    item.observe(draw, "value")
    search.observe(offer, "value")
    offer()
    return widgets.VBox([words, widgets.HBox([search, item], layout=_ROW), chart])


def comparison_widget(whole: Comparison) -> widgets.VBox:
    controls = task, use, metric, model = [
        widgets.Dropdown(description=name, layout={"width": "auto"})
        for name in ("Task", "Use", "Metric", "Model")
    ]
    words, chart = widgets.HTML(), widgets.Output()

    def show(task_name: str, use_name: str | None, metric_name: str | None, model_name: str | None) -> None:
        metric_name = whole.metric_of(task_name, metric_name)
        view = viewed(whole, task_name, metric_name, use_name, model_name)
        brief, uses = view.brief(task_name), view.uses(task_name)
        judges = {
            each.method: view.method(task_name, each.method).title for each in view.verdicts_for(task_name)
        }
        _offer(task, {name: TASKS[name].title for name in whole.tasks}, task_name)
        _offer(use, {name: each.title for name, each in USES.items()}, use_name)
        _offer(metric, offered_metrics(task_name, metric_name), metric_name)
        _offer(model, judges, brief.verdict.method)
        use.layout.display = None if uses else "none"
        rest = str(brief).removeprefix(brief.headline).strip()
        words.value = as_html(brief.headline, notes=[rest, *grave_caveats(view, brief.verdict)])
        _draw(chart, view.plot_decision(task_name))

    def changed(change: Mapping[str, object]) -> None:
        # A metric belongs to a task, and a model to a task and a use.
        owner = change["owner"]
        chosen = None if owner is task else metric.value, None if owner in (task, use) else model.value
        for control in controls:
            control.unobserve(changed, "value")
        show(task.value, use.value, *chosen)
        listen()

    def listen() -> None:
        for control in controls:
            control.observe(changed, "value")

    show(whole.task_for(None), whole.use, None, whole.model)
    listen()
    return widgets.VBox([widgets.HBox(controls, layout=_ROW), words, chart])


def _offer(control: widgets.Dropdown, titles: Mapping[str, str], value: str | None) -> None:
    control.options = [(title, code) for code, title in titles.items()]
    control.value = value


def _draw(chart: widgets.Output, figure: Figure) -> None:
    """As a cell's output and not a ``FigureWidget``, which cannot play the runs into line."""
    chart.clear_output(wait=True)
    with chart:
        figure.show(config=chart_config())
