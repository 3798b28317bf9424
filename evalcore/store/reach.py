"""Which results still follow from a study's inputs, so that the rest can go."""

import json

from evalcore.domain.embeddings import Derived
from evalcore.store.index import Index
from evalcore.store.refs import files_of, from_json


def drop_unreachable(index: Index, roots: set[str]) -> set[str]:
    """Unlist every job and file that does not follow from the files ``roots``. Returns the files that do.

    Call it inside a transaction. Unfinished jobs stay, with their inputs.
    """
    jobs = {row["key"]: row for row in index.query("SELECT key, task, state, arguments, run FROM jobs")}
    reads = {key: files_of(from_json(json.loads(job["arguments"]))) for key, job in jobs.items()}
    makes = {key: json.loads(job["run"])["digest"] if job["run"] else key for key, job in jobs.items()}
    origins = [run.origin for each in from_json(index.get("candidates")) or () for run in each.runs]
    parents = {parent.digest for each in origins if isinstance(each, Derived) for parent in each.parents}
    reached = set(roots)
    for key, job in jobs.items():
        if job["state"] in ("queued", "running"):
            reached |= reads[key]
        # A derived run is downloaded with its transform, even after its parents have been removed.
        elif job["task"] == "fit_recipe" and reads[key] <= parents:
            reached.add(key)
    # A trained run is an input to further jobs, so this takes rounds.
    while more := {makes[key] for key in jobs if reads[key] <= reached} - reached:
        reached |= more
    for key in jobs:
        if makes[key] not in reached:
            index.query("DELETE FROM jobs WHERE key = ?", key)
    index.query(
        "DELETE FROM files WHERE name NOT IN (SELECT value FROM json_each(?))", json.dumps(list(reached))
    )
    return reached
