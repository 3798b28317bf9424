"""How does a candidate arrange the items, and where does another differ?"""

from functools import partial

import streamlit as st

from evalcore.features.stability.choices import opening_pair
from evalcore.ui import url
from evalcore.ui.display import cached
from evalcore.ui.navigation import link_to, study_with_candidates
from evalcore.ui.sections import show_section, show_sections
from evalcore.ui.stability import explore
from evalcore.ui.stability.item_picker import pick_items, show_with_items
from evalcore.ui.text import answer

st.title("Explore")
study = study_with_candidates()
url.carry(["item"])

headline, names = st.container(), list(study.candidates)
first, second = opening_pair(study) or (names[0], None)
with (controls := st.container(horizontal=True)):
    left = url.select("Left" if second else "Candidate", "left", names, first, width=170)
    right = None
    if second:
        hint = "Choose the left candidate again to see its second run, or its map alone if it has one run."
        right = url.select("Right", "right", names, second, help=hint, width=170)
    if right == left and len(study.candidates[left].runs) == 1:
        right = None
    sides = (left, right) if right else (left,)
    choice = url.select("Colour by", "colour", explore.colour_choices(study, sides), width=170)
    umap = explore.choose_map(study, left, right)

found, key = explore.exploration_of(study, left, right, umap)
with headline:
    answer(found.sentence)
colours = explore.colouring(study, found, sides, choice)
item = next(iter(pick_items(found.items, "item", "Find an item", 1, controls)), None)
st.caption(f"{found.picture_key} {colours.note} Drag around dots to list them.")
explore.show_maps(found, key, colours, item)
if item:
    show_section(cached((*key, item), partial(found.item_section, item)))
_, *differences, trust = found.sections()
for section in differences:
    show_with_items(section)
show_sections([trust])
if second is None:
    link_to("data", "Add another candidate to set beside this one")
