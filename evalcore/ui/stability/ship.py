"""The Stability page's answer to "Can I ship the new version?"."""

from dataclasses import replace
from typing import Any

import streamlit as st

from evalcore import Study
from evalcore.domain.file_names import file_name
from evalcore.features.stability.choices import opening_pair, swap_models
from evalcore.features.stability.figures.charts import swap_figure
from evalcore.features.stability.ship.checks import DEFAULT_MAX_LOST, Thresholds
from evalcore.features.stability.workflow import CheckVersion
from evalcore.present.spreadsheet import csv_bytes
from evalcore.study.workflow import revision
from evalcore.ui import url
from evalcore.ui.display import cached, download_button, show_chart
from evalcore.ui.health.leaks import question_panel
from evalcore.ui.jobs import kept_result
from evalcore.ui.navigation import link_to, next_step
from evalcore.ui.sections import show_section, show_sections
from evalcore.ui.stability.item_picker import show_with_items
from evalcore.ui.stability.runs import choose_swap, offer_vectors


def ship_tab(study: Study) -> None:
    pair = opening_pair(study)
    if pair is None:
        next_step("Add the new version as a second candidate to check it.", label="Upload it")
        return
    names = list(study.candidates)
    left, right, served, limits = st.columns([3, 3, 3, 2], vertical_alignment="bottom")
    hint = "Choose the old version again to try its second run as the new one."
    with left:
        old = url.select("Old version", "old", names, pair[0])
    with right:
        new = url.select("New version", "new", names, pair[1], help=hint)
    with served:
        uses = {"model": "A model"} | ({"neighbours": "An index of similar items"} if study.log else {})
        for_index = url.select("Served by", "served", uses) == "neighbours"
    with limits.popover("Thresholds", width="stretch"):
        lost = f"Share of the {'events whose items' if study.log else 'items that'} may be lost"
        thresholds = Thresholds(
            min_overlap=_share("Least neighbour overlap", "min_overlap", placeholder="Run noise"),
            max_loss=_share(
                "Share of its score that a model or the index may lose",
                "max_loss",
                placeholder="0.05 beyond a rerun's loss",
            ),
            max_lost=_share(lost, "max_lost", value=DEFAULT_MAX_LOST),
        )
    check = CheckVersion(old, new, () if for_index else None, thresholds, for_index)
    verdict, (items_side, model_side) = st.container(), st.columns(2)
    with model_side:
        st.markdown(
            "**What does the index gain?**" if for_index else "**Does a stand-in for your model survive?**"
        )
        if not swap_models(study):
            next_step("A catalogue with labels, or a log, lets a stand-in model be tested.")
        elif not for_index and (swap := choose_swap(study, "old_model", old, new)):
            show_chart(cached(("ship", repr(swap)), lambda: swap_figure(swap, "Old", "New")), "ship-swap")

    # The leak check is due even when all else is stored.
    check.on(study).start()
    with verdict:
        if (found := kept_result(study, check, "change", revision(study))) is None:
            return
        answer, moved, *index = found.sections()
        if check.swaps.on(study).active and found.ship is not False:
            st.info(f"**{answer.title}** The stand-in model is still being tested.")
        else:
            box = {True: st.success, False: st.warning, None: st.info}[found.ship]
            box(f"**{answer.title}** {found.decision.words(on_page=True)}")
        show_section(replace(answer, answer=""))
        if not found.ship and found.has_log:
            question_panel(study, [old, new], expanded=found.tests_a_recommender and found.leak != "clear")
        offer_vectors("The new vectors, aligned to the old", f"{new}-aligned", found.aligned, found.new)
    with model_side:
        show_sections(index)
    with items_side:
        show_section(replace(moved, tables=()))
    show_with_items(replace(moved, answer="", figure=None))
    changes = f"{file_name(new)}-changes.csv"
    download_button("Every item's change", lambda: csv_bytes(found.to_frame()), changes)
    download_button("Report", lambda: found.to_html().encode(), f"{file_name(new)}-check.html")
    link_to("explore", "See both versions on a map", left=old, right=new)


def _share(label: str, key: str, value: float | None = None, placeholder: str = "") -> Any:
    return st.number_input(
        label, 0.0, 1.0, value, 0.01, placeholder=placeholder, key=key, bind="query-params"
    )
