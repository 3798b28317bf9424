"""The Stability page's answer to "Can I ship the new version?"."""

import streamlit as st

from evalcore import Study
from evalcore.domain.file_names import file_name
from evalcore.features.stability.choices import opening_pair, swap_models
from evalcore.features.stability.figures.charts import swap_figure
from evalcore.features.stability.ship.checks import DEFAULT_MAX_LOST
from evalcore.features.stability.ship.result import ShipCheck
from evalcore.features.stability.workflow import CheckVersion
from evalcore.present.spreadsheet import csv_bytes
from evalcore.readers.export import embeddings_parquet
from evalcore.study.revision import revision
from evalcore.ui import url
from evalcore.ui.display import cached, show_chart
from evalcore.ui.health.leaks import question_panel
from evalcore.ui.kept_results import kept_result
from evalcore.ui.navigation import link_to, next_step
from evalcore.ui.stability.item_picker import show_items
from evalcore.ui.stability.runs import choose_swap

_MARKS = {
    True: ":green[:material/check_circle:]",
    False: ":red[:material/cancel:]",
    None: ":gray[:material/help:]",
}
_LISTED = 1_000


def ship_tab(study: Study) -> None:
    pair = opening_pair(study)
    if pair is None:
        next_step(
            "Add the new version as a second candidate to check it against this one.", label="Upload it"
        )
        return
    names = list(study.candidates)
    left, right, limits = st.columns([2, 2, 1], vertical_alignment="bottom")
    hint = "Choose the old version again to try its second run as the new one."
    with left:
        old = url.select("Old version", "old", names, pair[0])
    with right:
        new = url.select("New version", "new", names, pair[1], help=hint)
    with limits.popover("Thresholds", width="stretch"):
        min_overlap = st.number_input(
            "Least neighbour overlap",
            0.0,
            1.0,
            None,
            0.05,
            placeholder="Run noise",
            key="min_overlap",
            bind="query-params",
        )
        max_loss = st.number_input(
            "Share of its score that the stand-in model may lose",
            0.0,
            1.0,
            None,
            0.01,
            placeholder="0.05 beyond a rerun's loss",
            key="max_loss",
            bind="query-params",
        )
        max_lost = st.number_input(
            f"Share of the {'events whose items' if study.log else 'items that'} may be lost",
            0.0,
            1.0,
            DEFAULT_MAX_LOST,
            key="max_lost",
            bind="query-params",
        )
    check = CheckVersion(old, new, None, min_overlap, max_loss, max_lost)
    verdict, (items_side, model_side) = st.container(), st.columns(2)
    with model_side:
        st.markdown("**Does a stand-in for your model survive?**")
        if not swap_models(study):
            next_step("A catalogue with labels, or a log, lets a stand-in model be tested.")
        elif swap := choose_swap(study, "old_model", old, new):
            show_chart(cached(("ship", repr(swap)), lambda: swap_figure(swap, "Old", "New")), "ship-swap")

    # The leak check is due even when all else is stored.
    check.on(study).start()
    with verdict:
        found = kept_result(study, check, "change", revision(study))
    if found is None:
        return
    with verdict:
        _show_decision(found, waiting=check.swaps.on(study).active)
        if found.ship is None and found.setting.has_log and found.setting.leak != "clear":
            question_panel(study, [new], expanded=not all(swap.classifies for swap in found.swaps))
        _downloads(found, new)
    with items_side:
        st.markdown("**Which items moved?**")
        st.write(found.items_sentence)
        show_chart(cached(("movement", study.digest, old, new), found.plot), "movement")
    if len(found.moved):
        show_items(found.moved.head(_LISTED), "moved", height=280)
    st.caption(" ".join(found.notes))
    link_to("explore", "See both versions on a map", left=old, right=new)


def _show_decision(found: ShipCheck, waiting: bool) -> None:
    if waiting and found.ship is not False:
        st.info("**Can I ship the new version?** The stand-in model is still being tested.")
    else:
        show = {True: st.success, False: st.warning, None: st.info}[found.ship]
        show(f"**Can I ship the new version?** {found.decision.words(on_page=True)}")
    for check in found.decision.checks:
        st.markdown(f"{_MARKS[check.passed]} {check.sentence}")


def _downloads(found: ShipCheck, new: str) -> None:
    with st.container(horizontal=True):
        for label, content, name in (
            (
                "The new vectors, aligned to the old",
                lambda: embeddings_parquet(found.aligned()),
                "aligned.parquet",
            ),
            ("Every item's change", lambda: csv_bytes(found.to_frame()), "changes.csv"),
        ):
            st.download_button(
                label, content, f"{file_name(new)}-{name}", on_click="ignore", icon=":material/download:"
            )
