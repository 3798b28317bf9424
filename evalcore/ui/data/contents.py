"""What a study holds, and renaming and removing it."""

from collections.abc import Callable
from dataclasses import replace
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import streamlit as st

from evalcore import Study
from evalcore.domain import Catalogue, Interactions, Judgements, Queries
from evalcore.domain.digest import digest_of
from evalcore.domain.embeddings import SECOND_TABLES
from evalcore.domain.wording import listed, percent
from evalcore.features.health.checkup import Checkup
from evalcore.features.health.contents import log_against_catalogue
from evalcore.study.settings import event_kinds
from evalcore.tasks.table import TASKS
from evalcore.ui import url
from evalcore.ui.data.protocol_form import protocol_form
from evalcore.ui.display import show_table
from evalcore.ui.navigation import link_to
from evalcore.ui.text import explained, plain


class Kind(NamedTuple):
    """A kind of table that can be dropped on the Data page. ``row`` is the word for one of its rows."""

    row: str
    invitation: str
    show: Callable[[Study, Any], None]


def candidates_tab(study: Study, checkup: Checkup | None) -> None:
    candidates = study.candidates
    if not candidates:
        st.info("There are no embeddings yet. Drop some above, or make them from your data.")
        link_to("train", "Train some")
        return
    worst = checkup.worst if checkup else {}
    covers = {name: found["coverage"].values() for name, found in worst.items()}
    rows = [
        {
            "candidate": name,
            "runs": len(candidate.runs),
            "items": candidate.runs[0].n_items,
            "dimensions": candidate.dim,
            "covers": percent(min(shares)) if (shares := covers.get(name)) else "",
            "alarms": worst[name]["alarms"] or "none" if name in worst else "not checked yet",
            "from": _source(study, name),
        }
        for name, candidate in candidates.items()
    ]
    table = pd.DataFrame(rows)
    for kind, title in SECOND_TABLES.items():
        if any(each.has(kind) for each in candidates.values()):
            own = [each.runs[0].tables[kind].n_items if each.has(kind) else 0 for each in candidates.values()]
            table.insert(3, title, own)
    if study.log or study.catalogue:
        st.caption(
            "“Covers” is the lowest of the shares of events, logged items and catalogue items that have a vector. "
            "An item with none ranks last in every score."
        )
    else:
        table = table.drop(columns="covers")
    show_table(table, "candidates", height="content")
    if not study.read_only:
        _editor(study)


def protocol_tab(study: Study) -> None:
    """Show the settings of any task that the study's data allows."""
    if tasks := {name: name.capitalize() for name, task in TASKS.items() if task.is_possible(study)}:
        protocol_form(study, url.select("Task", "task", tasks, widget=st.radio, horizontal=True))
    else:
        st.info("The protocol says how data is split. It needs a log, or a catalogue with labels.")


def tables_tab(study: Study) -> None:
    if fit := log_against_catalogue(study):
        st.markdown(plain(fit))
    held = {name: ref for name in TABLES if (ref := getattr(study, name))}
    for column, (name, ref) in zip(cycle(st.columns(2, gap="large")), held.items()):
        with column:
            st.markdown(f"**{name.capitalize()}.** {ref.size}.")
            TABLES[name].show(study, study.load(ref))
            with st.popover(f"Remove the {name}", disabled=study.read_only):
                st.markdown(f"This deletes the study's {name} of {ref.size}. Your own file stays as it is.")
                st.button("Remove it from this study", f"remove-{name}", on_click=study.remove, args=(name,))
    st.caption(" ".join(table.invitation for name, table in TABLES.items() if name not in held))


def _source(study: Study, name: str) -> str:
    """Name the candidate's files, or else the method that made it here."""
    candidate = study.candidates[name]
    if names := [run.file_name for run in candidate.runs if run.file_name]:
        return f"{names[0]} … {names[-1]}" if len(names) > 2 else ", ".join(names)
    return origin.method if (origin := candidate.runs[0].origin) else "upload"


def _show_log(study: Study, log: Interactions) -> None:
    if kinds := event_kinds(study):
        st.caption(
            plain(f"Kinds of event that count: {listed(kinds, 12)}. To choose others, upload the log again.")
        )
    events = log.to_frame(np.arange(min(5, len(log))))
    # Dates are spelled out, so that a misread time shows. Small numbers are a counter and no dates.
    if (seconds := events["timestamp"] // log.ticks_per_second).min() > 10**8:
        events["timestamp"] = pd.to_datetime(seconds, unit="s")
    st.dataframe(events, hide_index=True)


def _show_catalogue(study: Study, catalogue: Catalogue) -> None:
    st.dataframe(catalogue.table.head().rename_axis("item"))
    if not catalogue.has("label"):
        st.info("With a **label** column, it would score candidates on classifying items.")


def _show_judgements(study: Study, judged: Judgements) -> None:
    st.dataframe({"query": judged.queries[:5], "item": judged.items[:5], "grade": judged.grades[:5]})


def _show_queries(study: Study, queries: Queries) -> None:
    st.dataframe({"query": queries.query_ids[:5], "text": queries.texts[:5]})


# Each name is that of a property of the study and of a batch of uploads, and an argument of ``store_inputs``.
TABLES = {
    "log": Kind("event", "A **log** of user, item and time tests recommending the next item.", _show_log),
    "catalogue": Kind("item", "A **catalogue** of item, label and title tests classifying.", _show_catalogue),
    "judgements": Kind("judgement", "**Judgements** of query, item and grade test search.", _show_judgements),
    "queries": Kind("query", "**Queries** of id and text hold search against keywords.", _show_queries),
}


def _editor(study: Study) -> None:
    with explained(), st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("Change a candidate", list(study.candidates), key="edited", width=240)
        candidate = study.candidates[name]
        # Once the runs change, here or in another tab, a number chosen earlier would mean another run.
        key = digest_of(name, [run.digest for run in candidate.runs])
        new_name = st.text_input("New name", key=f"name-{key}", width=240).strip()
        if st.button("Rename"):
            study.rename_candidate(name, new_name)
            st.rerun()
        with st.popover("Remove", key=f"remove-{key}"):
            runs = dict(enumerate(candidate.runs, 1))
            chosen = st.multiselect("Runs", list(runs), list(runs), candidate.run_label, key=f"runs-{key}")
            if st.button("Delete these from the study", key=f"removed-{key}", disabled=not chosen):
                if kept := tuple(run for number, run in runs.items() if number not in chosen):
                    study.update(candidates=[replace(candidate, runs=kept)])
                else:
                    study.remove_candidate(name)
                st.rerun()
