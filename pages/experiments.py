"""Which classifier holds up when the vectors change, which text vectors are best, and did my online test agree?"""

import streamlit as st

from evalcore.ui import url
from evalcore.ui.experiments.online import online_tab
from evalcore.ui.experiments.tabs import four_models_tab, structure_tab
from evalcore.ui.session import current_study

TABS = {
    "Which classifier holds up?": structure_tab,
    "Which text vectors?": four_models_tab,
    "Online results": online_tab,
}
EARLIER_NAMES = dict(zip(("Head structure", "CL and BERT"), TABS, strict=False))

st.title("Experiments")
study = current_study()
url.carry(["cl", "bert"])
url.chosen("tab", {label: label for label in TABS}, None, EARLIER_NAMES)
label, tab = url.tabs(list(TABS))
with tab:
    TABS[label](study)
