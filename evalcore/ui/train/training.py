"""Training candidates from a page."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from evalcore import Study
from evalcore.domain.embeddings import Derived, Origin
from evalcore.domain.file_names import file_name
from evalcore.domain.wording import counted, joined
from evalcore.features.compare.sizes import candidate_bytes
from evalcore.features.derive.files import zipped_runs
from evalcore.features.train.workflow import MOST_RUNS, Train
from evalcore.pretrain import PRETRAINERS
from evalcore.pretrain.table import SETTINGS, needs_of
from evalcore.ui import url
from evalcore.ui.display import download_button, show_table
from evalcore.ui.session import is_visitor

_INPUT_WORDS = {"log": "a log", "title": "a title column", "label": "a label column"}
_POLL_SECONDS = 2.0
_SWEPT = ("window", "negatives")
_SWEEP_CHOICES = [str(value) for value in (1, 2, 3, 5, 8, 10, 15, 20)]
_ADVANCED = ("window", "negatives", "epochs", "rate", "target", "head", "fields", "prefix", "max_tokens")
_PLACEHOLDERS = {"fields": "title, brand, description", "prefix": "The model's own"}
TITLES = {name: name.capitalize() for name in PRETRAINERS} | {"encoder": "Text encoder", "svd": "SVD"}


def what_pretrainers_lack(study: Study) -> dict[str, list[str]]:
    """Say what each pre-trainer lacks, with its default settings."""
    held = {"log"} if study.log else set()
    held |= set(study.catalogue.columns if study.catalogue else ())
    lacking = {}
    for name, pretrainer in PRETRAINERS.items():
        needs = [_INPUT_WORDS[need] for need in needs_of(name, pretrainer.defaults) if need not in held]
        if not needs and pretrainer.needs_one_of and held.isdisjoint(pretrainer.needs_one_of):
            needs.append(" or ".join(_INPUT_WORDS[need] for need in pretrainer.needs_one_of))
        extras = [
            f"the extra {extra!r}" for extra, module in pretrainer.extras.items() if not find_spec(module)
        ]
        lacking[name] = needs + extras
    return lacking


def opening_sentence(study: Study, lacking: Mapping[str, list[str]]) -> str:
    parts = [counted(study.log.n_events, "event")] if study.log else []
    parts += [counted(study.catalogue.n_items, "catalogue item")] if study.catalogue else []
    ready = [name for name in lacking if not lacking[name]]
    if len(ready) == len(lacking):
        return f"You can make candidates from your {joined(parts)} in {len(ready)} ways, and none sees test data."
    wanted = list(dict.fromkeys(need for needs in lacking.values() for need in needs))
    return f"On your {joined(parts)} you can train {joined(ready)}. The rest would need {joined(wanted)}."


def settings_controls(method: str, main: DeltaGenerator, advanced: DeltaGenerator) -> Train:
    """Draw the method's controls, and return the training that they ask for."""
    advanced = advanced.container(horizontal=True)
    settings = {
        name: _setting_control(advanced if name in _ADVANCED else main, method, name)
        for name in sorted(
            [*PRETRAINERS[method].defaults, *PRETRAINERS[method].optional], key=list(SETTINGS).index
        )
        if not (name == "model" and is_visitor())
    }
    runs, seed = 1, 0
    if PRETRAINERS[method].seeded:
        explanation = "Independent trainings with different seeds. Several show how much of a result is luck."
        runs = main.number_input(
            "Runs", 1, MOST_RUNS, 3, key="train-runs", bind="query-params", help=explanation, width=130
        )
        seed = advanced.number_input("First seed", 0, 10**6, key="seed", bind="query-params", width=150)
    name = advanced.text_input(
        "Name", placeholder="From the settings", max_chars=80, key="name", bind="query-params", width=240
    )
    return Train(method, settings, runs, seed, name.strip() or None)


def trained_tab(study: Study) -> None:
    """While any job runs, whoever started it, the list is read again every few seconds."""
    st.fragment(_trained_list, run_every=_POLL_SECONDS if study.active() else None)(study)


def pretrainers_tab(lacking: Mapping[str, list[str]]) -> None:
    rows = [
        (TITLES[name], f"needs {joined(lacking[name])}" if lacking[name] else "ready", pretrainer.summary)
        for name, pretrainer in PRETRAINERS.items()
    ]
    st.table(pd.DataFrame(rows, columns=["method", "here", "what it does"]).set_index("method"))


def _trained_list(study: Study) -> None:
    if study.deleted:
        st.rerun()
    rows = {
        name: {
            "candidate": name,
            "method": origin.method,
            "runs": len(ref.runs),
            "items": ref.runs[0].n_items,
            "dimension": ref.dim,
            "bytes per item": candidate_bytes(ref),
            "settings": _in_words(origin),
        }
        for name, ref in study.candidates.items()
        if (origin := ref.runs[0].origin)
    }
    if not rows:
        st.caption("Nothing yet. Each run appears here as it finishes; other pages stay usable.")
        return
    show_table(pd.DataFrame(rows.values()), "trained")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = url.select("Candidate to download", "download", list(rows), list(rows)[-1], width=340)
        download_button(
            "Download its runs",
            lambda: zipped_runs(study, name),
            f"{file_name(name)}.zip",
            "application/zip",
            help="One Parquet file a run, with the columns item and embedding. A candidate that was derived in this "
            "study comes in its compact form, with the transform for new items.",
        )


def _setting_control(place: DeltaGenerator, method: str, name: str) -> Any:
    pretrainer = PRETRAINERS[method]
    (label, explanation), default = SETTINGS[name], (pretrainer.defaults | pretrainer.optional)[name]
    # Pre-trainers differ in their defaults, so each keeps values of its own.
    shared: dict[str, Any] = {"key": f"{method}-{name}", "bind": "query-params", "help": explanation}
    if name in _SWEPT:
        shared["help"] += " Choose several to make a candidate of each combination."
        return place.multiselect(
            label, _SWEEP_CHOICES, str(default), accept_new_options=True, width=200, **shared
        )
    if name in pretrainer.choices:
        return place.selectbox(label, pretrainer.choices[name], width=170, **shared)
    if name in _PLACEHOLDERS:  # A prefix's last space matters, so it is not trimmed.
        return place.text_input(label, placeholder=_PLACEHOLDERS[name], max_chars=200, width=220, **shared)
    if isinstance(default, str):
        # Not in the URL: a link from someone else must not choose what this machine downloads or opens.
        return place.text_input(label, default, key=shared["key"], help=explanation, width=560).strip()
    if isinstance(default, float):
        return place.number_input(label, 0.0, value=default, step=0.005, format="%g", width=150, **shared)
    return place.number_input(label, 1, value=default, width=150, **shared)


def _in_words(origin: Origin) -> str:
    words = [f"{name} {value}" for name, value in origin.settings.items() if name != "dim"]
    if isinstance(origin, Derived):
        words.insert(0, f"from {joined([parent.name for parent in origin.parents])}")
    return ", ".join(words)
