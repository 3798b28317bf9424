"""Which results still follow from a study's inputs, so that the rest can go."""

import json

from evalcore.domain.embeddings import Derived, Origin
from evalcore.store.index import Index
from evalcore.store.refs import files_of, from_json

# The kinds of job whose result for a parent a derived run still reads after that parent has been removed.
_INHERITED = ("fit_recipe", "leak_check")


def drop_unreachable(index: Index, roots: set[str]) -> set[str]:
    """Unlist every job and file that does not follow from the files ``roots``. Returns the files that do.

    Call it inside a transaction. Unfinished jobs stay, with their inputs.
    """
    jobs = {row["key"]: row for row in index.query("SELECT key, task, state, arguments, run FROM jobs")}
    reads = {key: files_of(from_json(json.loads(job["arguments"]))) for key, job in jobs.items()}
    makes = {key: json.loads(job["run"])["digest"] if job["run"] else key for key, job in jobs.items()}
    runs = [run for each in from_json(index.get("candidates")) or () for run in each.runs]
    with_ancestors = roots.union(*(_ancestors(run.origin) for run in runs))
    reached = set(roots)
    for key, job in jobs.items():
        if job["state"] in ("queued", "running"):
            reached |= reads[key]
        elif job["task"] in _INHERITED and reads[key] <= with_ancestors:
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


def _ancestors(origin: Origin | None) -> set[str]:
    parents = origin.parents if isinstance(origin, Derived) else ()
    return {digest for parent in parents for digest in (parent.digest, *_ancestors(parent.origin))}
