"""Finds stored results whose ranks are wrong, as version 0.1.0 computed them on Arm.

There a target often failed to tie with itself, and so scored 0. Raising the jobs' versions would throw away
every sound result too, so each is judged by its content.
"""

import json
from contextlib import suppress

from evalcore.domain import silent
from evalcore.jobs.job import Arguments
from evalcore.metrics.outcomes import RecommendOutcome
from evalcore.store.files import DamagedFile
from evalcore.store.inputs import Inputs
from evalcore.store.refs import from_json

RANKING_TASKS = ("kernel_recommend", "retrain_towers", "swap_towers")
SPOILED = "An earlier version ranked wrongly on the machine that computed this result. Run it again."


def spoiled_jobs(inputs: Inputs) -> dict[str, str]:
    """The key and task of each finished job that must be computed again."""
    done = "state = 'done' AND task IN (?, ?, ?)"
    spoiled, doubtful = {}, {}
    for key, task, text in inputs.index.query(
        f"SELECT key, task, arguments FROM jobs WHERE {done}", *RANKING_TASKS
    ):
        arguments = json.loads(text)
        # A swap keeps no ranks. Ranks within a recall set were right, but not those that chose the epoch.
        if task == "swap_towers" or arguments.get("recall_set"):
            doubtful[key] = task
            continue
        with suppress(DamagedFile):  # Whoever reads it next reports that.
            if _lacks_a_rank(inputs, inputs.files.read(key, RecommendOutcome), arguments):
                spoiled[key] = task
    return spoiled | doubtful if spoiled else {}


def _lacks_a_rank(inputs: Inputs, outcome: RecommendOutcome, arguments: Arguments) -> bool:
    unranked = (outcome.tied < 1) | (outcome.above < 0)
    if not unranked.any():
        return False
    split = from_json(arguments["split"])
    if not split.protocol.exclude_seen:
        return True
    from evalcore.workflows.compare.jobs import popularity_baseline

    # Popularity is ranked in whole numbers, so it leaves out just the targets that the user had seen.
    job = popularity_baseline.job(split, None)
    try:
        popular = inputs.files.read(job.key, RecommendOutcome)
    except DamagedFile:
        popular = job.call(inputs.files, silent)
    return bool((unranked & (popular.tied > 0)).any())
