"""One item in every run, with controls for a Jupyter notebook."""

from collections.abc import Callable

from plotly.graph_objects import Figure

from evalcore.features.stability.items import Items
from evalcore.present.notebook import as_notebook_html
from evalcore.present.section import Section
from evalcore.present.widget import WRAPPING_ROW, draw_into, offer_choices, widgets

_LISTED_ITEMS = 50


def runs_widget(headline: str, items: Items, typical: str, plot: Callable[[str], Figure]) -> widgets.VBox:
    search = widgets.Text(
        description="Search", placeholder="Words or an id, then Enter", continuous_update=False
    )
    item, words, chart = widgets.Dropdown(description="Item"), widgets.HTML(), widgets.Output()

    def offer(_: object = None) -> None:
        first = [] if search.value else items.places([typical])
        matches = items.search(search.value)
        names = items.names.iloc[[*first, *matches[:_LISTED_ITEMS]]].to_dict()
        answer = headline if names else f"No item matches “{search.value}”."
        cut = [f"The list holds {len(names)} of {len(matches):,} items."] * (len(names) < len(matches))
        words.value = as_notebook_html([Section("", answer, notes=cut)])
        if names:
            offer_choices(item, names, next(iter(names)))

    item.observe(lambda _: draw_into(chart, plot(item.value)), "value")
    search.observe(offer, "value")
    offer()
    return widgets.VBox([words, widgets.HBox([search, item], layout=WRAPPING_ROW), chart])
