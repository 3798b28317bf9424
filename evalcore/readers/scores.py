"""A table as the scores of the user's own model, by candidate."""

import re

import numpy as np

from evalcore.domain import InputError
from evalcore.readers import names
from evalcore.readers.cells import as_text, flaw, mask, repeated
from evalcore.readers.options import ReadOptions, Remarks, quoted
from evalcore.readers.roles import Roles
from evalcore.readers.table import INDEX, RawTable

_ENDS = r"(ci)?(lo|low|lower)(ci|bound)?", r"(ci)?(hi|high|upper)(ci|bound)?"
_BETTER_LOW = (
    r"(loss|error|perplexity)e?s?\b|\b(r?msl?e|mae|s?mape|nll|ppl|err|brier|regret|cross ?entropy)\b"
    r"|^((mean|median|avg|average|test|val) ?)*(rank|place|position)$"
)


def build_scores(table: RawTable, options: ReadOptions, remarks: Remarks) -> dict[str, tuple[float, ...]]:
    """By candidate, the score, followed by the two ends of its interval where the table has them."""
    roles = Roles(table, "scores", options, remarks)
    filled = [name for name in roles.free if not table.is_empty(name)]
    numeric = [name for name in filled if table.is_numeric(name) or "%" in str(table.sample(name)[0])]
    texts = [name for name in filled if name not in numeric]
    named = names.best(filled, "candidate") or names.best(texts, "title", "vector", "key")
    roles.choose("candidate", [named] if named else (texts or filled)[:1])
    candidates = as_text(table.columns[roles.require("candidate")])
    ends = [name for end in _ENDS for name in roles.named(end)[:1]]
    rest = [name for name in filled if name in roles.free and name not in (INDEX, *ends)]
    roles.choose("score", rest, numeric.__contains__, roles.named("score|values?").__contains__)
    score = roles.require("score")
    # A long table names its measure in a column of its own.
    for measure in (score, *(value for name in rest for value in table.values_of(name, 1))):
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W\d_]+", " ", measure).lower().strip()
        if re.search(_BETTER_LOW, words) and not re.search(r"\bneg", words):
            cause = f"A higher score must be better, and {quoted(measure)} suggests the opposite."
            raise InputError(f"{cause} Negate the values, and call them {quoted(f'negative {measure}')}.")
    columns = [score, *ends] if len(ends) == 2 else [score]
    roles.show(columns)
    numbers = np.column_stack([table.numbers_of(name) for name in columns])
    no_name, no_score = mask(candidates.is_null()), ~np.isfinite(numbers[:, 0])
    if twice := flaw(repeated(candidates, ~no_name), "rows repeat a candidate", candidates):
        raise InputError(f"{twice[0]} Give one score for each, such as the mean over its runs.")
    is_outside = (numbers[:, 1:2] > numbers[:, :1]).any(1) | (numbers[:, 2:] < numbers[:, :1]).any(1)
    if outside := flaw(np.asarray(is_outside), "scores lie outside their interval", candidates):
        raise InputError(f"{outside[0]} Give the interval's two ends, or remove those columns.")
    flaws = flaw(no_name, "rows have no name") + flaw(no_score, "scores are no numbers", candidates)
    remarks.drop_or_ask([*table.flaws, *flaws], options)
    return {
        name: tuple(row.tolist() if np.isfinite(row).all() else row[:1].tolist())
        for name, row, bad in zip(candidates.to_pylist(), numbers, no_name | no_score, strict=True)
        if not bad
    }
