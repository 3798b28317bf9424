"""Did a run's user vectors see the test events? They can have, even where its items did not.

A regression explains each user's vector by the items of their history, less the last training event. What it leaves
leans to that event if the vector was made from the log, and as much to the test event only if it saw that too.
"""

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import Embeddings, LogSplit
from evalcore.domain.coverage import covering_vectors
from evalcore.features.health.checks.leak_check import LeakCheck, lean_ratio
from evalcore.geometry.neighbours import unit_length

_USERS_A_DIMENSION = 5
_MOST_USERS = 20_000
_HONEST_RATIO = 0.5


def check_users(run: Embeddings, split: LogSplit) -> LeakCheck:
    from scipy import sparse

    assert run.users is not None
    items = covering_vectors(run, split.item_ids)[0]
    vectors, covered = run.users.arranged(split.log.user_ids)
    users, cases = np.unique(split.test.users[split.test.query_of], return_index=True)
    keep = np.flatnonzero(covered[users] & (np.diff(split.train_offsets)[users] > 1))[:_MOST_USERS]
    users, tests = users[keep], split.test.targets[cases[keep]]
    if len(users) < _USERS_A_DIMENSION * run.dim:
        return LeakCheck("unknown", "the log has too few users to tell what the user vectors saw.")
    units, lasts = (
        unit_length(vectors[users].astype(np.float64)),
        split.train_items[split.train_offsets[users + 1] - 1],
    )

    def sums(rows: NDArray[np.int32], offsets: NDArray[np.int64]) -> NDArray[np.floating]:
        shape = len(offsets) - 1, len(items)
        events = sparse.csr_array((np.ones(len(rows), np.float32), rows, offsets), shape)
        return np.asarray(events[users] @ items)

    def left_by(histories: NDArray[np.floating]) -> NDArray[np.floating]:
        known = np.column_stack([unit_length(histories.astype(np.float64)), np.ones(len(users))])
        return np.asarray(units - known @ np.linalg.lstsq(known, units)[0])

    trained = sums(split.train_items, split.train_offsets)
    rest = left_by(trained - items[lasts])
    leans = np.column_stack([np.einsum("ud,ud->u", rest, items[rows]) for rows in (lasts, tests)])
    is_test = np.broadcast_to([False, True], leans.shape)
    if (ratio := lean_ratio("test events", leans, is_test, ~is_test)) is None:
        return LeakCheck("unknown", "the user vectors show too little of their users' events to tell.")
    if ratio.value + 2 * ratio.error < _HONEST_RATIO:
        return LeakCheck("clear", f"the user vectors match {ratio}. Vectors that saw both come near 100%.")
    # Vectors that know true tastes match both too, but the whole log does not account for them.
    whole, part = (np.square(left_by(each)).sum() for each in (sums(split.sequence, split.offsets), trained))
    if ratio.value - 2 * ratio.error > _HONEST_RATIO and whole < part / 2:
        return LeakCheck("leaked", f"the user vectors likely saw the test events. They remember {ratio}.")
    return LeakCheck("unknown", f"the user vectors match {ratio}, which could go either way.")
