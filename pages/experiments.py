"""Which classifier holds up when the vectors change, which text vectors are best, and did my online test agree?"""

import streamlit as st

from evalcore import InputError
from evalcore.ui import url
from evalcore.ui.experiments.online import online_tab
from evalcore.ui.experiments.tabs import four_models_tab, structure_tab
from evalcore.ui.navigation import next_step
from evalcore.ui.session import current_study
from evalcore.ui.text import prose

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
    try:
        TABS[label](study)
    except InputError as error:
        next_step(prose(error))
