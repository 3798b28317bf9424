"""The Explore page's maps, the lasso on them, and the lists beneath."""

import streamlit as st

from evalcore import Study
from evalcore.ui.display import cached, show_chart, show_table
from evalcore.ui.item_picker import show_items
from evalcore.ui.jobs import start_button
from evalcore.ui.kept_results import kept, kept_result
from evalcore.ui.text import literal
from evalcore.workflows.stability.explore import Exploration
from evalcore.workflows.stability.item_values import Colouring
from evalcore.workflows.stability.workflow import Explore

_MARKS = {"kept": "= kept", "lost": "▼ lost", "gained": "▲ gained"}


def exploration_of(study: Study, left: str, right: str, umap: bool) -> tuple[Exploration, tuple[object, ...]]:
    """What can be shown now, on PCA maps until UMAP's are done, and a key that names it."""
    flat, curved = Explore(left, right), Explore(left, right, umap=True)
    found = kept_result(study, flat, "difference")
    umap = umap and start_button(curved.mapping(study), "Make the UMAP maps", "umap")
    mapped = kept(study, curved.result, curved) if umap else None
    key = str(study.folder), study.digest, left, right, found is not None, mapped is not None
    return mapped or found or kept(study, flat.preview, flat, "preview"), key


def show_maps(found: Exploration, key: tuple[object, ...], colours: Colouring, item: str | None) -> list[str]:
    """Returns the lassoed items. They outlive the chart's own selection, which ends whenever it is redrawn."""

    def remember() -> None:
        points = st.session_state["maps"].selection.points
        chosen = found.drawn(
            [point["customdata"] for point in points if isinstance(point.get("customdata"), int)]
        )
        if len(chosen) == 1:
            st.query_params["item"] = chosen[0]
        elif chosen:
            st.session_state["lassoed"] = key[:2], chosen

    study, lassoed = st.session_state.get("lassoed", (None, []))
    selected = lassoed if study == key[:2] else []
    figure = cached(
        (*key, colours.name, colours.note, item, "\n".join(selected)),
        lambda: found.plot(colours.name, item, selected, colours.values),
    )
    show_chart(figure, "maps", on_select=remember, selection_mode=("points", "lasso", "box"))
    return selected


def show_lassoed(found: Exploration, selected: list[str]) -> None:
    table = found.to_frame()
    table = table[table.index.isin(selected)]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{len(table):,} items in the lasso**", width="content")
        st.button(
            "Clear",
            on_click=lambda: st.session_state.pop("lassoed", None),
            type="tertiary",
            icon=":material/close:",
        )
    show_items(table, "lasso", height=280)


def show_neighbours(found: Exploration, item: str) -> None:
    table = found.neighbours(item)
    kept = (table["status"] == "kept").sum()
    st.markdown(
        f"{literal(found.items.names[item])} (the star) keeps **{kept} of its 10 nearest neighbours** (the diamonds)."
    )
    table = table.assign(status=table["status"].map(_MARKS))
    for column, name, side in zip(st.columns(2), found.names, ("left", "right"), strict=True):
        with column:
            st.markdown(f"In {literal(name)}")
            near = table.dropna(subset=f"{side}_rank").sort_values(f"{side}_rank")
            show_table(near.filter(["status", "title", "label"]), f"neighbours-{side}")
