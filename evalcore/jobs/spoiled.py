"""Finds the stored results that version 0.1.0 got wrong.

On Arm a target often failed to tie with itself, and so scored 0. Everywhere, runaway rows and extreme units made
scores collapse. Raising the jobs' versions would throw away every sound result too, so each is judged by its content.
"""

import json
from contextlib import suppress
from functools import cache

from evalcore.domain import silent
from evalcore.domain.coverage import lengths_of, runaway_rows
from evalcore.jobs import LabelSplitRef, LogSplitRef, RunRef
from evalcore.jobs.job import kind_named
from evalcore.metrics.outcomes import RecommendOutcome
from evalcore.store.files import DamagedFile
from evalcore.store.inputs import Inputs
from evalcore.store.refs import from_json

WRONG_RANKS = "An earlier version ranked wrongly on the machine that computed this result. Run it again."
COLLAPSED = "An earlier version let vectors of extreme length spoil this result. Run it again."

# The kinds of job that 0.1.0 had.
_RANKING = ("kernel_recommend", "retrain_towers", "swap_towers")
_SCORING = (*_RANKING, "kernel_classify", "retrain_classifier", "swap_classifier")
# Beyond this, or its inverse, products of two lengths come close to leaving float32.
_EXTREME_LENGTH = 1e15


def spoiled_by_0_1(inputs: Inputs) -> dict[str, str]:
    """Why each of these finished jobs must be computed again, by key."""

    @cache
    def extremes(run: RunRef, split: LogSplitRef | LabelSplitRef) -> tuple[bool, bool]:
        lengths = lengths_of(inputs.load(run).arranged(split.load(inputs.files).item_ids)[0])
        return len(runaway_rows(lengths)) > 0, not 1 / _EXTREME_LENGTH < lengths.max() < _EXTREME_LENGTH

    collapsed, misranked, doubtful = [], [], []
    for key, kind, text in inputs.index.query("SELECT key, task, arguments FROM jobs WHERE state = 'done'"):
        if kind not in _SCORING:
            continue
        arguments = from_json(json.loads(text))
        with suppress(DamagedFile):  # Whoever reads it next reports that.
            # A swap keeps no ranks. Ranks within a recall set were right, but not those that chose the epoch.
            if kind == "swap_towers" or arguments.get("recall_set"):
                doubtful.append(key)
            elif kind in _RANKING and _lacks_a_rank(inputs, key, arguments["split"]):
                misranked.append(key)
            # Random vectors are given by their width.
            runs = arguments.get("runs") or [arguments.get("run")]
            for run in (run for run in runs if isinstance(run, RunRef)):
                has_runaways, has_odd_units = extremes(run, arguments["split"])
                if has_runaways or (has_odd_units and kind == "kernel_recommend"):
                    collapsed.append(key)
    wrong = misranked + doubtful if set(misranked) - set(collapsed) else []
    return dict.fromkeys(wrong, WRONG_RANKS) | dict.fromkeys(collapsed, COLLAPSED)


def _lacks_a_rank(inputs: Inputs, key: str, split: LogSplitRef) -> bool:
    outcome = inputs.files.read(key, RecommendOutcome)
    unranked = (outcome.tied < 1) | (outcome.above < 0)
    baseline = kind_named("popularity_baseline")
    if not (unranked.any() and split.protocol.exclude_seen and baseline):
        return bool(unranked.any())
    # Popularity is ranked in whole numbers, so it leaves out just the targets that the user had seen.
    job = baseline.job(split, None)
    try:
        popular = inputs.files.read(job.key, RecommendOutcome)
    except DamagedFile:
        popular = job.call(inputs.files, silent)
    return bool((unranked & (popular.tied > 0)).any())
