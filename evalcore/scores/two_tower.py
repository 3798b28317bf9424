"""`inner-product`: what an index returns for the user's own vector."""

from evalcore.tasks.events import ItemVectors, TrainingEvents
from evalcore.tasks.ranker import Ranker


def fit(events: TrainingEvents, vectors: ItemVectors, seed: int, users: ItemVectors) -> Ranker:
    """Nothing is learned. A user has one vector for all of their visits, and gets no items without one."""
    return Ranker(
        lambda histories: users.values[histories.users],
        vectors.values,
        vectors.covered,
        answers=lambda histories: users.covered[histories.users],
    )
