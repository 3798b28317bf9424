"""How does a candidate arrange the items, and where does another differ?"""

import streamlit as st

from evalcore.features.stability.choices import opening_pair
from evalcore.ui import url
from evalcore.ui.navigation import link_to, study_with_candidates
from evalcore.ui.stability.explore import (
    choose_map,
    colour_choices,
    colouring,
    exploration_of,
    show_lassoed,
    show_maps,
    show_neighbours,
)
from evalcore.ui.stability.item_picker import pick_items, show_items
from evalcore.ui.text import answer

LISTED = 200

st.title("Explore")
study = study_with_candidates()
url.carry(["item"])

headline, names = st.container(), list(study.candidates)
first, second = opening_pair(study) or (names[0], None)
with st.container(horizontal=True):
    left = url.select("Left" if second else "Candidate", "left", names, first, width=200)
    right = None
    if second:
        hint = "Choose the left candidate again to see its second run, or its map alone if it has one run."
        right = url.select("Right", "right", names, second, help=hint, width=200)
    if right == left and len(study.candidates[left].runs) == 1:
        right = None
    sides = (left, right) if right else (left,)
    choice = url.select("Colour by", "colour", colour_choices(study, sides), width=200)
    umap = choose_map(study, left, right)

found, key = exploration_of(study, left, right, umap)
with headline:
    answer(found.sentence)
colours = colouring(study, found, sides, choice)
picture = st.container()
st.caption(
    "Each dot is an item, and items that a candidate finds alike lie close together. "
    f"{colours.note} Drag around dots to list them."
)
item = next(iter(pick_items(found.items, "item", "Find an item", 1)), None)
with picture:
    lassoed = show_maps(found, key, colours, item)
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
with st.expander("How far to trust the map"):
    st.markdown("\n".join(f"- {note}" for note in found.notes))
if second is None:
    link_to("data", "Add another candidate to set beside this one")
