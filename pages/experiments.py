"""Does the head's structure matter here, and did my online test agree?"""

import streamlit as st

from evalcore.ui import experiment_tabs as tabs
from evalcore.ui.online_tab import online_tab
from evalcore.ui.session import current_study

st.title("Experiments")
study = current_study()
structure, models, online = st.tabs(
    ["Head structure", "CL and BERT", "Online results"], key="tab", bind="query-params"
)
if structure.open:
    with structure:
        tabs.structure_tab(study)
elif models.open:
    with models:
        tabs.four_models_tab(study)
else:
    with online:
        online_tab(study)
