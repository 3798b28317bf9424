"""A study in three steps, in sentences computed from its results: runs differ, what matters, how to choose."""

import streamlit as st

from evalcore import Study
from evalcore.domain.wording import counted, duration
from evalcore.ui.display import cached
from evalcore.ui.jobs import job_panel
from evalcore.ui.navigation import link_to
from evalcore.ui.text import plain
from evalcore.verdict.verdict import Verdict
from evalcore.workflows.compare.comparison import Comparison
from evalcore.workflows.stability.choices import featured_candidate
from evalcore.workflows.stability.story import RunStory, TellStory
from evalcore.workflows.workflow import Work


def three_steps(study: Study, comparison: Comparison, verdict: Verdict) -> RunStory | None:
    """Returns the first two steps, whose figures the page shows elsewhere."""
    st.markdown("**1. Runs differ**")
    story = _measured_runs(study)
    if story:
        st.write(plain(story.runs_differ))
        link_to("stability", "Follow one item through the runs", candidate=story.pictured)
    elif featured_candidate(study):
        link_to("stability", "See how far")
    else:
        st.write("Every candidate here has one run, so how far is not known.")
        link_to("train", "Train several runs")
    st.markdown("**2. What of that matters**")
    st.write(plain(story.what_matters) if story else "Several runs tell harmless rotation from real change.")
    st.markdown("**3. Choosing without retraining**")
    st.write(plain(_choosing(comparison, verdict)))
    link_to("compare", "See kernel against retrain", task=verdict.task)
    return story


def _measured_runs(study: Study) -> RunStory | None:
    if not featured_candidate(study):
        return None
    story, inputs = TellStory(), (str(study.folder), study.digest)
    if not study.read_only:
        job_panel(Work(study, cached((*inputs, "story jobs"), lambda: story.jobs(study))).start(), "story")
    read = Work(study, cached((*inputs, "story reads"), lambda: story.jobs_read(study)))
    done = tuple(status.state == "done" for status in read.statuses)
    return cached((*inputs, done), lambda: story.result(study))


def _choosing(comparison: Comparison, verdict: Verdict) -> str:
    model = None if verdict.provisional else verdict.method
    if agreement := comparison.agreement(verdict.task, verdict.metric, model):
        cost = f"It took {duration(agreement.kernel_seconds)}, against {duration(agreement.retrain_seconds)}."
        return " ".join([agreement.sentence(), cost, *agreement.warnings()[:1]])
    seconds = sum(row.seconds for row in verdict.candidates)
    return (
        f"The kernel score ranked {counted(len(verdict.candidates), 'candidate')} in {duration(seconds)} with no "
        f"training, and {len(verdict.contenders)} could still win. Retraining shows whether it is right on your data."
    )
