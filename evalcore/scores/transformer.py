"""`kernel-transformer`: what a sequence model would learn from frozen vectors, in closed form.

score(x) = a · popularity as far as the vector tells it + b · affinity with the last events + c · affinity with the
longer history, with the strengths from validation.
"""

import numpy as np
from numpy.typing import NDArray

from evalcore.scores.affinity import PRIOR, Affinity
from evalcore.scores.closed_form import closed_form
from evalcore.scores.strengths import draw_rivals, likeliest_strengths
from evalcore.tasks.events import Histories, ItemVectors, TrainingEvents
from evalcore.tasks.ranker import Ranker


def fit(events: TrainingEvents, given: ItemVectors, seed: int) -> Ranker:
    form, covered = closed_form(events, given), given.covered
    affinity, popularity = Affinity.of(form, covered), form.popularity.copy()
    popularity[form.copies] = popularity[form.originals]
    rivals, offsets = draw_rivals(events)
    # Items with no vector come last whatever the strengths, so they say nothing about them.
    offsets[~covered[rivals]] = -np.inf
    cases = np.flatnonzero(covered[rivals[:, 0]])
    terms = [popularity[rivals[cases]], *affinity.among(events.validation.part(cases), rivals[cases])]
    strengths = likeliest_strengths(terms, offsets[cases], (1.0, *PRIOR))

    def queries(histories: Histories) -> NDArray[np.float32]:
        return np.column_stack(
            [affinity.queries(histories, strengths[1:]), np.full(len(histories), strengths[0])]
        )

    details = dict(zip(("popularity", "affinity", "long affinity"), strengths.tolist(), strict=True))
    return Ranker(queries, np.column_stack([affinity.units, popularity]), covered, details)
