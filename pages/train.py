"""Can I make candidates and repeated runs from my own data, or make those that I have smaller?"""

import streamlit as st

from evalcore.domain.wording import counted, listed
from evalcore.pretrain import PRETRAINERS
from evalcore.study.workflow import revision
from evalcore.ui import url
from evalcore.ui.data.contents import protocol_tab
from evalcore.ui.data.protocol_form import say_cutoff
from evalcore.ui.jobs import start_button
from evalcore.ui.navigation import can_change, link_to, next_step
from evalcore.ui.sections import kept_sections, show_sections
from evalcore.ui.session import current_study
from evalcore.ui.text import answer, explained, plain
from evalcore.ui.train import training
from evalcore.ui.train.deriving import deriving_tab

st.title("Train")
study = current_study()
if not (study.log or study.catalogue):
    next_step("Embeddings are trained from a **log** of events, a **catalogue** with titles, or both.")
    if study.candidates:
        st.subheader("Smaller and joined", anchor=False)
        deriving_tab(study)
        training.trained_tab(study)
    st.stop()
lacking = training.what_pretrainers_lack(study)
answer(training.opening_sentence(study, lacking))
can_change(study)

say_cutoff(study)

controls = st.container(horizontal=True)
with controls:
    # Only an encoder gives vectors to queries too.
    usual = "encoder" if study.queries else next(name for name in lacking if not lacking[name])
    method = url.select("Method", "method", training.TITLES, usual, width=190)
st.caption(PRETRAINERS[method].summary)
advanced = st.expander("More settings")

with explained():
    workflow = training.settings_controls(method, controls, advanced)
    work, names = workflow.on(study), workflow.names(study)
    if start_button(work, f"Train {counted(len(names) * workflow.runs, 'run')}", "train") and (
        trained := workflow.result(study)
    ):
        link_to("overview", "See which candidate to use")
        show_sections(kept_sections((workflow, revision(study)), trained.sections))
    else:
        st.caption(
            plain(f"Makes {counted(workflow.runs, 'run')} of {'each of ' * (len(names) > 1)}{listed(names)}.")
        )
if lacking[method]:
    link_to("data", "Add data")

label, tab = url.tabs(["Trained here", "Smaller and joined", "Methods", "Protocol"])
with tab:
    if label == "Trained here":
        training.trained_tab(study)
    elif label == "Smaller and joined":
        deriving_tab(study)
    elif label == "Methods":
        training.pretrainers_tab(lacking)
    else:
        protocol_tab(study)
