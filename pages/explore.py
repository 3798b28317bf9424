"""Where do two candidates differ, and on which items?"""

import streamlit as st

from evalcore.ui.explore_colours import colour_choices, colouring
from evalcore.ui.explore_maps import exploration_of, show_lassoed, show_maps, show_neighbours
from evalcore.ui.item_picker import pick_items, show_items
from evalcore.ui.navigation import link_to, next_step, study_with_candidates
from evalcore.ui.text import answer
from evalcore.workflows.stability.choices import opening_pair

LISTED = 200

st.title("Explore")
study = study_with_candidates()
pair = opening_pair(study)
if pair is None:
    next_step(
        "Explore sets two candidates, or two runs, side by side, and this study has one.",
        label="Upload another",
    )
    if study.log or study.catalogue:
        link_to("train", "Train another from your data")
    st.stop()

headline, names = st.container(), list(study.candidates)
columns = st.columns([3, 3, 2.5, 4, 2], vertical_alignment="bottom")
left = columns[0].selectbox("Left", names, names.index(pair[0]), key="left", bind="query-params")
hint = "Choose the left candidate again to see its second run."
right = columns[1].selectbox(
    "Right", names, names.index(pair[1]), key="right", bind="query-params", help=hint
)
choice = columns[2].selectbox(
    "Colour", colour_choices(study, (left, right)), key="colour", bind="query-params"
)
method = columns[4].selectbox("Map", ["PCA", "UMAP"], key="map", bind="query-params")

found, key = exploration_of(study, left, right, method == "UMAP")
with headline:
    answer(found.sentence)
with columns[3]:
    item = next(iter(pick_items(found.items, "item", "Item", 1)), None)
colours = colouring(study, found, (left, right), choice)

lassoed = show_maps(found, key, colours, item)
st.caption(" ".join(["Drag on either map to lasso items in both.", colours.note, *found.notes]))
if lassoed:
    show_lassoed(found, lassoed)
if item:
    show_neighbours(found, item)
if found.change:
    st.markdown("**Where they differ most**")
    st.caption(
        "Fewest shared neighbours first, then the largest movement once aligned (0 is none, 1 unrelated). "
        "Choose a row to see that item's neighbours."
    )
    show_items(found.to_frame().head(LISTED), "most-different", height=320)
