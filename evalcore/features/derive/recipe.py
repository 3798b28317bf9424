"""The steps that make one candidate of another, and which of them are usually worth trying."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

from evalcore.domain import InputError
from evalcore.domain.embeddings import bytes_per_item


@dataclass(frozen=True)
class Recipe:
    """Keep the first ``truncate`` dimensions or ``pca`` principal components, then store at ``precision``.

    ``weights`` are those of a join's parts, as in ``1,0.5``, unless the parts weigh alike.
    """

    truncate: int | None = None
    pca: int | None = None
    precision: str = "float32"
    weights: str | None = None

    @property
    def settings(self) -> dict[str, int | float | str]:
        """Return the steps that do something."""
        return {key: value for key, value in vars(self).items() if value not in (None, "float32")}

    @property
    def words(self) -> list[str]:
        """Name the steps, as in ``["pca-64", "int8"]``. A comma would part a name in a flag."""
        return [
            str(value) if key == "precision" else f"{key}-{value}".replace(",", ":")
            for key, value in self.settings.items()
        ]

    def weighted(self, weights: Sequence[float]) -> Self:
        """Only the weights' ratios matter, so the largest becomes 1."""
        words = [f"{weight / max(weights):.3g}" for weight in weights]
        return replace(self, weights=",".join(words) if len(set(words)) > 1 else None)

    def dim(self, width: int) -> int:
        return self.truncate or self.pca or width

    def n_bytes(self, width: int) -> int:
        return bytes_per_item(self.dim(width), self.precision)

    def require_fit(self, name: str, n_items: int, width: int) -> None:
        if (self.truncate or self.pca) and self.dim(width) >= width:
            raise InputError(
                f"{name!r} has {width:,} dimensions, so keeping {self.dim(width):,} makes it no smaller. Ask for fewer."
            )
        if self.pca and self.pca >= n_items:
            raise InputError(
                f"{name!r} has {n_items:,} items, too few for {self.pca:,} principal components. Ask for fewer."
            )


def recipes_of(truncate: Sequence[int], pca: Sequence[int], int8: bool, binary: bool) -> list[Recipe]:
    """Return each way to drop dimensions at each precision, or nothing if no step is asked for."""
    widths = [*((dim, None) for dim in truncate), *((None, dim) for dim in pca)]
    precisions = [name for name, wanted in (("int8", int8), ("binary", binary)) if wanted]
    if not widths and not precisions:
        return []
    combined = product(widths or [(None, None)], precisions or ["float32"])
    return list(dict.fromkeys(Recipe(*width, precision) for width, precision in combined))


def usual_recipes(n_items: int, width: int) -> list[Recipe]:
    """Return sizes from a half to a thirty-second. They are few, since each one tried widens every interval."""
    half, quarter, eighth = (width // parts for parts in (2, 4, 8))
    usual = [
        Recipe(truncate=half),
        Recipe(pca=half),
        Recipe(precision="int8"),
        Recipe(pca=half, precision="int8"),
        Recipe(pca=quarter, precision="int8"),
        Recipe(pca=eighth, precision="int8"),
        Recipe(precision="binary"),
    ]
    return [each for each in usual if 0 not in (each.truncate, each.pca) and (each.pca or 0) < n_items]
