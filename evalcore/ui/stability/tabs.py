"""The Stability page's tabs on one candidate: the swap test, one item, and the catalogue."""

import streamlit as st

from evalcore import Study
from evalcore.domain.file_names import file_name
from evalcore.features.stability import wording
from evalcore.features.stability.choices import swap_models, working_candidate
from evalcore.features.stability.figures import charts as figures
from evalcore.features.stability.runs import RunStability
from evalcore.readers.export import embeddings_parquet
from evalcore.ui import url
from evalcore.ui.display import cached, show_chart, show_table
from evalcore.ui.navigation import next_step
from evalcore.ui.stability.item_picker import pick_items, show_items
from evalcore.ui.stability.runs import choose_swap
from evalcore.ui.text import literal

_LISTED = 50
_MATRICES = {
    "Neighbour overlap": ("Neighbours that stay", "overlap_matrix"),
    "CKA": ("Overall likeness (CKA)", "cka_matrix"),
    "Distance once aligned": ("Distance once aligned", "aligned_distances"),
}


def swap_tab(study: Study, name: str, found: RunStability) -> None:
    if not swap_models(study):
        next_step("A catalogue with labels, or a log, shows what these differences do to a model.")
    else:
        if swap := choose_swap(study, "model", name):
            st.markdown(f"**{wording.swap_sentence(swap)}**")
            show_chart(cached((repr(swap),), lambda: figures.swap_figure(swap)), "swap")
            if swap.note:
                st.caption(swap.note)
        st.caption(
            "The swap test fits a model on run 1 and, without refitting, serves it each other run. A model reads "
            "coordinates, so a rotation that changes no similarity can still break it."
        )
        if (working := working_candidate(study)) != name and found.summary.dim <= 2:
            st.caption(f"Two dimensions make a weak model. {literal(working)} shows the effect at full size.")
    st.markdown(
        "**The fix:** align every new run to the one that the model was fitted on (under *Ship a new version*), "
        "or refit the model. The consensus, the mean of the aligned runs, is steadier than any one of them."
    )
    st.download_button(
        "Download the consensus",
        lambda: embeddings_parquet(found.consensus()),
        f"{file_name(name)}-consensus.parquet",
        on_click="ignore",
        icon=":material/download:",
    )


def item_tab(found: RunStability, chosen: list[str]) -> None:
    item = chosen[-1]
    if len(chosen) > 1:
        item = url.select(
            "Item to examine", "examined", {each: found.items.names[each] for each in chosen}, item
        )
    neighbours, n_runs = found.neighbours(item), found.summary.n_runs
    instability = found.by_item["instability"]
    st.markdown(
        f"{literal(found.items.names[item])} has **{len(neighbours)} different neighbours** in its ten nearest "
        f"over {n_runs} runs, and **{(neighbours['runs'] == n_runs).sum()}** of them in every run. Its instability is "
        f"{instability[item]:.2f}, against {instability.median():.2f} for the median item."
    )
    show_table(neighbours, "neighbours", height=280, placeholder="")
    st.caption(
        "Each cell is the neighbour's rank by cosine in that run; a blank means outside the ten nearest."
    )

    left, right = st.columns([1, 2])
    with left:
        picked = pick_items(found.items, "against", "Its similarity to", 1, "Its steadiest neighbour")
        other = picked[0] if picked else str(neighbours.index[0])
        kernel = found.kernel(item, other)
        values, cosines = kernel["inner_product"], kernel["cosine"]
        st.markdown(
            f"Against {literal(found.items.names[other])} it is **{values.mean():.3g} ± {values.std():.2g}** "
            f"(mean and standard deviation; cosine {cosines.mean():.3f} ± {cosines.std():.3f})."
        )
        st.caption(
            "Similarity here is the kernel value: the inner product of two items' vectors. No rotation changes it."
        )
    with right:
        show_chart(figures.kernel_figure(values.to_numpy(), cosines.to_numpy()), "kernel")


def catalogue_tab(found: RunStability, key: tuple[str, ...]) -> None:
    table, summary = found.by_item, found.summary
    st.caption(
        "Instability is how far an item still moves between aligned runs, relative to its length: 0 is not at "
        "all, and 1 as far as an unrelated vector. Choose a row to see that item in the picture."
    )
    least, most = st.columns(2)
    with least:
        st.markdown("**Least stable items**")
        show_items(table.nlargest(_LISTED, "instability"), "least-stable", height=250)
    with most:
        st.markdown("**Most stable items**")
        show_items(table.nsmallest(_LISTED, "instability"), "most-stable", height=250)

    left, right = st.columns(2)
    with left:
        st.markdown("**By popularity**")
        if "events" in table and table["events"].any():
            named = table.assign(name=found.items.names)
            show_chart(cached(("popularity", *key), lambda: figures.popularity_figure(named)), "popularity")
        else:
            next_step("A log shows whether rare items are the unstable ones.")
        st.markdown("**Run against run**")
        titles = {code: title for code, (title, _) in _MATRICES.items()}
        measure, field = _MATRICES[url.select("Measure", "matrix", titles)]
        matrix = getattr(summary, field)
        show_chart(figures.matrix_figure(matrix, measure, summary.outlying_runs), "matrix-chart")
        if not summary.outlying_runs:
            st.caption(
                "No run stands apart." if summary.n_runs > 2 else "It takes three runs to tell an odd one."
            )
    with right:
        st.markdown("**By category**")
        if "label" in table and table["label"].notna().any():
            categories, overall = found.by_category, float(table["instability"].mean())
            show_chart(
                cached(("labels", *key), lambda: figures.category_figure(categories, overall)), "labels"
            )
            if len(categories) > figures.MOST_CATEGORIES:
                st.caption(
                    f"The {figures.MOST_CATEGORIES} largest of {len(categories):,} categories; all are below."
                )
            show_table(categories.round(3), "categories", height=250, placeholder="")
        else:
            next_step("A catalogue with labels shows which categories are unstable.")
