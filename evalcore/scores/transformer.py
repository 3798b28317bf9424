"""`kernel-transformer`: what a sequence model would learn from frozen vectors, in closed form."""

from evalcore.scores.closed_form import closed_form
from evalcore.scores.next_item import gaussian_ranker
from evalcore.tasks.events import ItemVectors, TrainingEvents
from evalcore.tasks.ranker import Ranker

RANK = 64  # The transformer's width.


def fit(events: TrainingEvents, given: ItemVectors, seed: int) -> Ranker:
    return gaussian_ranker(closed_form(events, given), given.covered, RANK)
