"""`kernel-transformer`: what a sequence model would learn from frozen vectors, in closed form.

score(x) = a · affinity with the history + b · popularity as far as the vector tells it, with a and b from validation.
"""

import numpy as np
from numpy.typing import NDArray

from evalcore.scores.affinity import Affinity
from evalcore.scores.closed_form import closed_form
from evalcore.scores.strengths import draw_contest, likeliest_strengths
from evalcore.tasks.events import Histories, ItemVectors, TrainingEvents
from evalcore.tasks.ranker import Ranker

_PRIOR = 5.0, 1.0


def fit(events: TrainingEvents, given: ItemVectors, seed: int) -> Ranker:
    form, covered = closed_form(events, given), given.covered
    affinity, popularity = Affinity.of(form, covered), form.popularity.copy()
    popularity[form.copies] = popularity[form.originals]
    rivals, offsets = draw_contest(events)
    # Items with no vector come last whatever the strengths, so they say nothing about them.
    offsets[~covered[rivals]] = -np.inf
    cases = np.flatnonzero(covered[rivals[:, 0]])
    terms = [affinity.among(events.validation.part(cases), rivals[cases]), popularity[rivals[cases]]]
    of_affinity, of_popularity = likeliest_strengths(terms, offsets[cases], _PRIOR)

    def queries(histories: Histories) -> NDArray[np.float32]:
        return np.column_stack(
            [of_affinity * affinity.means(histories), np.full(len(histories), of_popularity)]
        )

    details = {"affinity": float(of_affinity), "popularity": float(of_popularity)}
    return Ranker(queries, np.column_stack([affinity.units, popularity]), covered, details)
