"""Which embedding should I use, and how sure is that?"""

from dataclasses import replace

import streamlit as st

from evalcore.domain.wording import without_flags
from evalcore.features.compare.merits import merit_sections
from evalcore.features.compare.periods import PERIODS, over_time
from evalcore.features.compare.sections import PARTS, Focus, answer_section, lift_sections
from evalcore.features.compare.variety import variety_sections
from evalcore.features.health.leaks import training_dates
from evalcore.tasks.inputs import LOG
from evalcore.tasks.search.task import JUDGEMENTS
from evalcore.tasks.table import TASKS
from evalcore.tasks.task import Extra
from evalcore.ui import url
from evalcore.ui.compare import view as controls
from evalcore.ui.compare.queries import query_tab
from evalcore.ui.compare.retraining import confirm_button
from evalcore.ui.compare.scoring import caveat_panel, scored
from evalcore.ui.compare.shoppers import shopper_tab
from evalcore.ui.compare.why import why_panel
from evalcore.ui.display import cached
from evalcore.ui.health.leaks import leak_panel
from evalcore.ui.navigation import link_to, study_with_candidates
from evalcore.ui.report import report_button
from evalcore.ui.sections import kept_sections, show_section
from evalcore.ui.stability.pair import has_only_pairs, show_pair
from evalcore.ui.text import answer, plain

SHOPPER, QUERY, VARIETY, TIME = "One shopper", "One query", "Variety", "Over time"

st.title("Overview")
study = study_with_candidates()
if has_only_pairs(study):
    show_pair(study, as_headline=True)
    link_to("data", "Add a log or a catalogue, or see each file's health")
    st.stop()
view = controls.View.of(study)
comparison, focus = scored(study, view), Focus(view.task)
key, verdict = (comparison.snapshot.key, view), comparison.verdict(view.task)
# The headline does not wait for the slices and the lists of similar items behind the lines below it.
answer(cached((*key, "headline"), lambda: comparison.brief(view.task).headline))
lead, *lifts = kept_sections(
    (*key, "answer"), lambda: [answer_section(comparison, view.task), *lift_sections(comparison, focus)]
)
st.markdown("  \n".join(plain(without_flags(line)) for line in lead.paragraphs if line))
caveat_panel(study, verdict, lead.warnings)

with st.container(horizontal=True, vertical_alignment="bottom"):
    controls.use_control(study, view, comparison)
    with st.popover("Options", key="options"):
        controls.task_control(study, view)
        controls.metric_control(view)
        judges = [each.method for each in comparison.verdicts_for(view.task)]
        controls.model_control("Judged by", comparison, view.task, judges, verdict.method)
        controls.further_controls(study, view)
    report_button(comparison, focus)
confirm_button(study, view.workflow, comparison, verdict)

task = TASKS[view.task]
# The way out of a leak goes before the chart only where no candidate is left.
above = st.container()
show_section(replace(lead, answer="", paragraphs=(), warnings=()), "field")
for section in lifts:
    show_section(replace(section, answer=""), "lifts")
for section in kept_sections((*key, "merits"), lambda: merit_sections(comparison, view.task)):
    st.markdown(f"**{section.title}**")
    show_section(replace(section, answer=""))
if LOG in task.inputs and verdict.leaked:
    with st.container() if verdict.fair else above:
        leak_panel(study, comparison.snapshot.key)
why_panel(study, comparison, view)

case = [SHOPPER] if Extra.SHOPPERS in task.extras else [QUERY] if JUDGEMENTS in task.inputs else []
dated = [TIME] if LOG in task.inputs and training_dates(study, study.candidates) else []
varied = [VARIETY] if verdict.judge.use == "neighbours" else []
parts = [name for name in PARTS if name != "Retraining" or comparison.known_models.of(view.task)]
label, tab = url.tabs([*case, *varied, *parts, *dated])
with tab:
    if label == SHOPPER:
        shopper_tab(study, comparison, verdict)
    elif label == QUERY:
        query_tab(comparison, verdict)
    elif label == TIME:
        by = url.select("Period", "period", {name: name.title() for name in PERIODS}, width=125)
        show_section(kept_sections((*key, by), lambda: [over_time(comparison, by)])[0], "periods")
    elif label == VARIETY:
        for section in kept_sections((*key, label), lambda: variety_sections(comparison, view.task)):
            show_section(section)
    else:
        for section in kept_sections((*key, label), lambda: PARTS[label](comparison, focus)):
            show_section(section)
