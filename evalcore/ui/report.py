"""The report's button, and a study in three small pictures: runs differ, what matters, how to choose."""

import plotly.graph_objects as go
import streamlit as st

from evalcore import Comparison, Study
from evalcore.domain.wording import counted, duration
from evalcore.features.compare.sections import Focus
from evalcore.features.report.figures import choosing_figure
from evalcore.features.report.report import report_of
from evalcore.features.report.story import RunStory, TellStory
from evalcore.features.stability.choices import featured_candidate
from evalcore.study.workflow import Work
from evalcore.ui.compare.view import View
from evalcore.ui.display import cached, download_button, show_chart
from evalcore.ui.jobs import job_panel
from evalcore.ui.navigation import link_to
from evalcore.ui.text import plain
from evalcore.verdict.verdict import Verdict


def report_button(comparison: Comparison, focus: Focus) -> None:
    explanation = "This view as one HTML file that works offline. Its first page is a slide."
    download_button(
        "Report", lambda: report_of(comparison, focus), "report.html", "text/html", help=explanation
    )


def measured_runs(study: Study) -> RunStory | None:
    """Start the measuring if need be, and show its progress."""
    story = TellStory()
    if not (jobs := study.memo("story jobs", lambda: story.jobs(study))):
        return None
    read = Work(study, study.memo("story reads", lambda: story.jobs_read(study)))
    done = tuple(status.state == "done" for status in read.statuses)
    if not study.read_only and not all(done[: len(jobs)]):
        job_panel(Work(study, jobs).start(), "story")
    return study.memo(("story", done), lambda: story.result(study))


def three_steps(study: Study, story: RunStory | None, comparison: Comparison, view: View) -> None:
    first, second, third = st.columns(3, border=True)
    key = comparison.snapshot.key, story and story.pictured
    with first:
        st.markdown("**1. Runs differ**")
        if story:
            show_chart(cached((*key, "as trained"), lambda: story.landings[0]), "as-trained")
            st.write(plain(story.first_step))
            link_to("stability", "Follow one item", candidate=story.pictured)
        elif featured_candidate(study):
            link_to("stability", "See how far")
        else:
            st.write("Every candidate here has one run, so how far is not known.")
            link_to("train", "Train several runs")
    with second:
        st.markdown("**2. What of that matters**")
        if story:
            show_chart(cached((*key, "aligned"), lambda: story.landings[1]), "aligned")
        st.write(plain(story.second_step) if story else "Several runs tell mere rotation from real change.")
    with third:
        st.markdown("**3. Choosing without retraining**")
        verdict = comparison.verdict(view.task)
        figure, words = cached((*key, view, "choosing"), lambda: _choosing(comparison, verdict))
        show_chart(cached((*key, view, "choosing figure"), lambda: figure), "choosing")
        st.write(plain(words))
        link_to("compare", "See the evidence")


def _choosing(comparison: Comparison, verdict: Verdict) -> tuple[go.Figure, str]:
    """Go by the verdict's own method, since another use's model says nothing of this use's score."""
    task = verdict.task
    if verdict.method in comparison.models(task):
        found = comparison.agreement(task, model=verdict.method)
        if found and found.n > 1:
            estimates = comparison.verdict_by(task, found.kernel).fair
            cost = f" It took {duration(found.kernel_seconds)}, against {duration(found.retrain_seconds)}."
            words = found.sentence() + (cost if found.retrain_seconds else "")
            return choosing_figure(estimates, verdict.fair, comparison.colours), words
    score = comparison.screening_score(task, comparison.method(task, verdict.method).use)
    rows = comparison.verdict_by(task, score).fair if comparison.table(task, score) else []
    words = (
        f"Without training, scoring {counted(len(rows), 'candidate')} took "
        f"{duration(sum(row.seconds for row in rows))}, and {sum(row.contender for row in rows)} could be the best."
    )
    return choosing_figure(rows, (), comparison.colours), words
