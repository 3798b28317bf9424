"""The search for stored results that version 0.1.0 got wrong.

On Arm a target often failed to tie with itself, and so scored 0. Everywhere, runaway rows and extreme units made
scores collapse. Raising the jobs' versions would throw away every sound result too, so each is judged by its content.
"""

import json
from contextlib import suppress
from functools import cache

from evalcore.domain import silent
from evalcore.domain.coverage import lengths_of, runaway_rows
from evalcore.jobs.job import kind_named
from evalcore.metrics.outcomes import RecommendOutcome
from evalcore.store.files import DamagedFile
from evalcore.store.refs import LabelSplitRef, LogSplitRef, RunRef, from_json
from evalcore.store.store import Store

WRONG_RANKS = "An earlier version ranked wrongly on the machine that computed this result. Run it again."
COLLAPSED = "An earlier version let vectors of extreme length spoil this result. Run it again."

# The kinds of job that 0.1.0 had.
_RANKING = ("kernel_recommend", "retrain_towers", "swap_towers")
SUSPECT_KINDS = (*_RANKING, "kernel_classify", "retrain_classifier", "swap_classifier")
# Beyond this, or its inverse, products of two lengths come close to leaving float32.
_EXTREME_LENGTH = 1e15


def spoiled_by_0_1(store: Store) -> dict[str, str]:
    """Return the keys of the finished jobs that must be computed again, each with the reason."""

    @cache
    def extremes(run: RunRef, split: LogSplitRef | LabelSplitRef) -> tuple[bool, bool]:
        lengths = lengths_of(store.load(run).arranged(split.load(store.files).item_ids)[0])
        return len(runaway_rows(lengths)) > 0, not 1 / _EXTREME_LENGTH < lengths.max() < _EXTREME_LENGTH

    collapsed, misranked, doubtful = [], [], []
    for key, kind, text in store.index.query("SELECT key, task, arguments FROM jobs WHERE state = 'done'"):
        if kind not in SUSPECT_KINDS:
            continue
        arguments = from_json(json.loads(text))
        with suppress(DamagedFile):  # Whoever reads it next reports that.
            # A swap keeps no ranks. Ranks within a recall set were right, but not those that chose the epoch.
            if kind == "swap_towers" or arguments.get("recall_set"):
                doubtful.append(key)
            elif kind in _RANKING and _lacks_a_rank(store, key, arguments["split"]):
                misranked.append(key)
            # Random vectors are given by their width.
            runs = arguments.get("runs") or [arguments.get("run")]
            for run in (run for run in runs if isinstance(run, RunRef)):
                has_runaways, has_odd_units = extremes(run, arguments["split"])
                if has_runaways or (has_odd_units and kind == "kernel_recommend"):
                    collapsed.append(key)
    wrong = misranked + doubtful if set(misranked) - set(collapsed) else []
    return dict.fromkeys(wrong, WRONG_RANKS) | dict.fromkeys(collapsed, COLLAPSED)


def _lacks_a_rank(store: Store, key: str, split: LogSplitRef) -> bool:
    outcome = store.files.read(key, RecommendOutcome)
    unranked = (outcome.tied < 1) | (outcome.above < 0)
    baseline = kind_named("popularity_baseline")
    if not (unranked.any() and split.protocol.exclude_seen and baseline):
        return bool(unranked.any())
    # Popularity is ranked in whole numbers, so it leaves out just the targets that the user had seen.
    job = baseline.job(split, None)
    try:
        popular = store.files.read(job.key, RecommendOutcome)
    except DamagedFile:
        popular = job.call(store.files, silent)
    return bool((unranked & (popular.tied > 0)).any())
