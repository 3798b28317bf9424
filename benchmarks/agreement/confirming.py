"""How many fits confirming best first takes, and what its pick loses. It replays the stored fits.

python -m benchmarks.agreement.confirming
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.agreement.fields import fields_of
from benchmarks.agreement.scoring import LEADING
from evalcore.models import MODELS
from evalcore.scores.errors import measured_stray
from evalcore.tasks.table import TASKS
from evalcore.verdict.confirming import with_fits, worth_fitting
from evalcore.verdict.pick import Losses, Pick, choose
from evalcore.verdict.scoreboard import Scoreboard

MARGIN = 0.03
SUBSETS, LEFT_OUT = 100, 4
"""One field is one case, so the share within the margin is also taken over fields that leave a few out."""


def confirm(scored: Losses, retrained: Losses) -> tuple[Pick, int]:
    """Return the last pick and the number of candidates retrained."""
    fitted: list[str] = []
    while True:
        losses = with_fits(scored, _among(retrained, fitted))
        pick = choose(losses, MARGIN)
        if not (left := [name for name in worth_fitting(losses, pick, fitted, MARGIN) if name not in fitted]):
            return pick, len(fitted)
        fitted.append(left[0])


def replays() -> Iterator[dict[str, object]]:
    """Yield a row for each use and data set. The loss is by the mean of the use's models."""
    for score in LEADING:
        metric = TASKS[score.task].default_metric
        model = next(model for model in MODELS.of(score.task) if model.use == score.use)
        for data, field in fields_of(score, metric).items():
            scored = Scoreboard(field.scored, stray=measured_stray(score, metric)).losses()
            retrained = Scoreboard(field.retrained[model.name], stray=measured_stray(model, metric)).losses()
            rng, names = np.random.default_rng(0), list(field.truth)
            fits, losses, bounds = [], [], []
            for some in (names, *(rng.permutation(names)[LEFT_OUT:].tolist() for _ in range(SUBSETS))):
                pick, count = confirm(_among(scored, some), retrained)
                fits.append(count / len(some))
                losses.append(1 - field.truth[pick.name] / max(field.truth[name] for name in some))
                bounds.append(np.nan if pick.at_worst is None else pick.at_worst)
            yield {
                "use": score.use or score.task,
                "data": data,
                "candidates": len(names),
                "fits": fits[0],
                "loss": losses[0],
                "fits in subsets": np.mean(fits[1:]),
                "within margin": np.mean(np.array(losses[1:]) <= MARGIN),
                "within bound": np.mean(np.array(losses[1:]) <= bounds[1:]),
            }


def _among(losses: Losses, names: list[str]) -> Losses:
    return {name: {rival: losses[name][rival] for rival in names if rival != name} for name in names}


if __name__ == "__main__":
    print(pd.DataFrame(replays()).to_string(index=False, float_format="{:.1%}".format))
