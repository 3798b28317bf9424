"""Where does this item land in ten runs, and does it matter?"""

import random
from dataclasses import replace
from functools import partial

import streamlit as st

from evalcore.features.stability.choices import featured_candidate
from evalcore.features.stability.runs import MOST_ITEMS
from evalcore.features.stability.workflow import MeasureRuns
from evalcore.ui import url
from evalcore.ui.display import cached, show_chart
from evalcore.ui.jobs import kept_result
from evalcore.ui.navigation import link_to, study_with_candidates
from evalcore.ui.sections import show_section, show_sections
from evalcore.ui.session import current_study
from evalcore.ui.stability import runs
from evalcore.ui.stability.item_picker import pick_items
from evalcore.ui.stability.ship import ship_tab
from evalcore.ui.text import answer

st.title("Stability")
study = current_study() if current_study().log else study_with_candidates()
url.carry(["item"])

featured = featured_candidate(study)
if featured is None:
    answer("Stability compares several runs of one method, and no candidate here has more than one.")
    if study.log:
        runs.offer_ten_runs(study)
    link_to("data", "Upload runs made with other seeds, under one candidate's name")
    if len(study.candidates) > 1:
        st.subheader("Ship a new version", anchor=False)
        ship_tab(study)
    st.stop()

headline = st.container()
candidate_column, item_column, random_column = st.columns([3, 5, 2.2], vertical_alignment="bottom")
with candidate_column:
    name = runs.choose_candidate(study)
found = kept_result(study, MeasureRuns(name), "stability")
if found is None:
    st.stop()
overview = found.overview()
with headline:
    answer(overview.answer)
random_column.button(
    "Random item",
    icon=":material/casino:",
    width="stretch",
    on_click=lambda item_ids: url.write("item", random.choice(item_ids)),
    args=(found.summary.item_ids,),
)
picture = st.container()
picked = pick_items(found.items, "item", f"Add an item (up to {MOST_ITEMS})", MOST_ITEMS, item_column)
items = picked or [found.typical_item]
with picture:
    show_chart(cached(("runs", name, *items), partial(found.plot, items)), "runs", "paired")
st.caption(overview.caption + ("" if picked else " This item moves as much as a typical one."))
show_section(replace(overview, answer="", figure=None))
show_sections([found.method_section()])

label, tab = url.tabs(["Does it break a model?", "This item", "The catalogue", "Ship a new version"])
with tab:
    if label == "This item":
        runs.item_tab(found, name, items[-1])
    elif label == "The catalogue":
        runs.catalogue_tab(found, name)
    elif label == "Ship a new version":
        ship_tab(study)
    else:
        runs.swap_tab(study, name, found)

pictured = study.candidates[featured]
if study.log and not study.read_only and (pictured.dim != 2 or len(pictured.runs) < 10):
    runs.offer_ten_runs(study)
