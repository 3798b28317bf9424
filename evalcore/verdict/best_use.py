"""Which use's score agrees best with the results of the user's own model."""

from dataclasses import dataclass

from evalcore.domain.wording import counted, joined, quoted
from evalcore.metrics.intervals import Estimate
from evalcore.tasks.uses import USES
from evalcore.verdict.results import Results

FEWEST_CANDIDATES = 6


@dataclass(frozen=True)
class BestUse:
    """``correlations`` holds each use's rank correlation with ``model``, best first. ``use`` is None if unknown."""

    model: str
    use: str | None
    correlations: dict[str, Estimate]
    sentence: str


def best_use(results: Results, task: str, model: str) -> BestUse:
    found = {
        use: agreement.spearman
        for use in results.uses(task)
        if (agreement := results.agreement(task, None, model, results.screening_score(task, use)))
        and agreement.measurable
    }
    found = dict(sorted(found.items(), key=lambda pair: -pair[1].value))
    n = sum(row.candidate in results.origins and not row.leaked for row in results.table(task, model))
    leader, *others = found or [""]
    use, whose = None, results.method(task, model).phrase
    titles = {name: f"{quoted(USES[name].title)} (--use {name})" for name in found}
    if n < FEWEST_CANDIDATES:
        few = f"{counted(n, 'candidate')}, too few to tell which use agrees best"
        said = f"The results of {whose} cover {few}: it takes {FEWEST_CANDIDATES}."
    elif not found or (best := found[leader]).low <= 0:
        said = f"No use's score clearly agrees with {whose} on these {n} candidates."
    elif close := [other for other in others if found[other].value >= best.low]:
        rivals = joined([titles[other] for other in close])
        most = f"{titles[leader]} agrees most with {whose}, at a rank correlation of {best:.2f}"
        said = f"{most}, but {n} candidates are too few to tell it from {rivals}."
    else:
        use = leader
        said = f"The use {titles[use]} agrees best with {whose}, at a rank correlation of {best:.2f}."
    return BestUse(model, use, found, said)
