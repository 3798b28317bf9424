"""The table of uses: the ways in which teams serve item vectors. A score or a model names its own use."""

from dataclasses import dataclass

from evalcore.domain import InputError

TWO_TOWER = "two-tower"


@dataclass(frozen=True)
class Use:
    name: str
    title: str
    meaning: str


USES = {
    use.name: use
    for use in (
        Use("neighbours", "Similar items", "A vector index shows the items nearest to the latest one."),
        Use("small-model", "Small model", "A small network reads the vectors, and nothing else of an item."),
        Use("transformer", "Transformer", "A sequence model reads the frozen vectors through an adapter."),
        Use(
            "with-ids",
            "With ids",
            "The sequence model also learns its own vector for each item.",
        ),
        Use(TWO_TOWER, "Two towers", "An index shows the items that best match each user's own vector."),
    )
}
DEFAULT_USE = "small-model"


def use_named(name: str) -> Use:
    if name not in USES:
        raise InputError(f"There is no use {name!r}. Choose among {', '.join(USES)}.")
    return USES[name]
