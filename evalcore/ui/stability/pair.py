"""The first answer of a study that holds vectors and nothing to judge them on: how two candidates differ."""

from dataclasses import replace

import streamlit as st

from evalcore import Study
from evalcore.domain.wording import without_flags
from evalcore.features.compare.workflow import Compare
from evalcore.features.stability.explore import Exploration
from evalcore.features.stability.pairs import TO_CHOOSE
from evalcore.features.stability.workflow import Pair
from evalcore.ui import url
from evalcore.ui.jobs import kept_result
from evalcore.ui.navigation import link_to
from evalcore.ui.sections import show_section
from evalcore.ui.text import answer


def has_only_pairs(study: Study) -> bool:
    return len(study.candidates) > 1 and not Compare().tasks(study)


def show_pair(study: Study, *, as_headline: bool = False) -> None:
    names, headline = list(study.candidates), st.container()
    left, right = names[:2]
    if len(names) > 2:
        with st.container(horizontal=True):
            left = url.select("Before", "left", names, left, width=200)
            right = url.select("After", "right", [name for name in names if name != left], width=200)
    pair = Pair(left, right)
    with st.spinner("Setting the two side by side"):
        # A quick job is over before a worker process would have started.
        study.run([job for job in pair.on(study).unfinished if job.quick])
    if found := kept_result(study, pair, "pair"):
        section = found.pair_section()
        if as_headline:
            with headline:
                answer(section.answer)
        show_section(replace(section, answer="") if as_headline else section)
    st.info(without_flags(TO_CHOOSE), icon=":material/lightbulb:")
    if isinstance(found, Exploration):
        link_to("explore", "See both on a map", left=left, right=right)
