"""The Explore page's controls: the kind of map, its colours, and the lasso."""

from typing import Any

import streamlit as st

from evalcore import Study
from evalcore.features.stability.colours import Colouring, ItemErrors, ItemInstability
from evalcore.features.stability.explore import Exploration
from evalcore.features.stability.workflow import Explore
from evalcore.tasks.table import TASKS
from evalcore.ui import url
from evalcore.ui.display import cached, show_chart
from evalcore.ui.jobs import in_background, kept_result, start_button
from evalcore.ui.stability.item_picker import show_items

_ERRORS = {f"{name.title()} error": task for name, task in sorted(TASKS.items())}
_COLUMNS = {
    "Label": Colouring("label", "The ten largest labels have a colour."),
    "Popularity": Colouring("events", "Colour is the item's number of training events."),
    "Difference": Colouring("movement", "Colour is movement once aligned: 0 is none, 1 unrelated."),
}
_MAPS = {"UMAP": "Clusters (UMAP)", "PCA": "Quick (PCA)"}
_LASSOED, _CLEARED = "lassoed", "maps-cleared"


def colour_choices(study: Study, sides: tuple[str, ...]) -> dict[str, str]:
    """Return the title of each colour that the study's data allows, by its code in the URL."""
    known = {"Label": study.label_split(), "Difference": len(sides) == 2, "Popularity": study.log}
    titles = {name: name for name, possible in known.items() if possible}
    if any(len(study.candidates[name].runs) > 1 for name in sides):
        titles["Instability"] = "Change between runs"
    for name, task in _ERRORS.items():
        if task.item_error and task.is_possible(study):
            titles[name] = task.item_error.title
    return titles or {"Nothing": "Nothing"}


def colouring(study: Study, found: Exploration, sides: tuple[str, ...], choice: str) -> Colouring:
    """Start what the colour needs. The maps stay plain, under its progress, until that is done."""
    plain = Colouring(None, values=[None] * len(sides))
    if choice in _ERRORS:
        return in_background(study, ItemErrors(sides, _ERRORS[choice].name), "errors") or plain
    if choice == "Instability":
        return in_background(study, ItemInstability(sides), "instability") or plain
    return _COLUMNS[choice] if choice in _COLUMNS and _COLUMNS[choice].name in found.table else plain


def choose_map(study: Study, left: str, right: str | None) -> bool:
    """Return True for UMAP, which is the default once the study holds these maps."""
    default = "UMAP" if Explore(left, right).umap_work(study).done else "PCA"
    hint = "Both flatten the vectors onto a page. UMAP keeps similar items together, and takes minutes."
    return url.select("Map", "map", _MAPS, default, help=hint, width=170) == "UMAP"


def exploration_of(
    study: Study, left: str, right: str | None, umap: bool
) -> tuple[Exploration, tuple[object, ...]]:
    """Return what can be shown now, on PCA maps until UMAP's are done, and a key that names it."""
    flat, curved = Explore(left, right), Explore(left, right, umap=True)
    key = str(study.folder), study.digest, left, right
    umap = umap and start_button(curved.umap_work(study), "Make the UMAP maps", "umap")
    # UMAP's maps wait for the difference too, so that is measured first.
    if (found := kept_result(study, flat, "difference")) is None:
        return cached((flat, "preview"), lambda: flat.preview(study)), (*key, "preview")
    mapped = cached((curved,), lambda: curved.result(study)) if umap else None
    return (mapped, (*key, "umap")) if mapped else (found, (*key, "pca"))


def show_maps(found: Exploration, key: tuple[object, ...], colours: Colouring, item: str | None) -> None:
    """Draw the maps, and list the items in the lasso. A click on one dot chooses that item."""
    state = st.session_state
    chart = f"maps-{state.get(_CLEARED, 0)}"

    def remember(event: Any) -> None:
        rows = [point.get("customdata") for point in event.selection.points]
        chosen = list(found.maps[0].item_ids[sorted({row for row in rows if isinstance(row, int)})])
        if len(chosen) == 1:
            url.write("item", chosen)
        elif chosen:
            state[_LASSOED] = key[:2], chosen

    figure = cached(
        (*key, colours.name, colours.note, item),
        lambda: found.plot(colours.name, item, values=colours.values),
    )
    on_select = url.with_value(chart, remember)
    show_chart(figure, chart, "paired", on_select=on_select, selection_mode=("points", "lasso", "box"))
    study, lassoed = state.get(_LASSOED, (None, []))
    if study == key[:2]:
        table = found.to_frame().loc[lambda table: table.index.isin(lassoed)]
        st.button("Clear the lasso", on_click=_clear_lasso, type="tertiary", icon=":material/close:")
        show_items(table, "lasso", f"{len(table):,} items in the lasso")


def _clear_lasso() -> None:
    """Only a new chart drops the outline that was drawn on it."""
    st.session_state.pop(_LASSOED, None)
    st.session_state[_CLEARED] = st.session_state.get(_CLEARED, 0) + 1
