"""What is known of a score or a model, and the tables that list them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any

from evalcore.domain import InputError


@dataclass(frozen=True)
class Method:
    """A way to judge vectors at one task: a score, which needs no training, or a model to retrain.

    ``fit`` is a function, or ``module:function`` to import on use. It is called with ``settings``, with
    whichever of ``alpha``, ``catalogue``, ``progress`` and ``seed`` it ``reads``, and with what its task hands it:
    ``fit(examples) -> Predictor`` to classify, ``fit(events, vectors, seed) -> Ranker`` to recommend.
    It is empty for results that the user's model produced elsewhere.
    """

    name: str
    title: str
    task: str
    version: int | str
    """Part of every stored result's key. Raise it when the results change."""
    fit: str | Callable[..., Any]
    summary: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict, hash=False)
    reads: tuple[str, ...] = ()
    """One that reads the ``recall_set`` ranks only its items."""
    seeded: bool = False
    swappable: bool = False
    """Whether, once fitted, it can be served another run's vectors."""
    seconds: float = 10.0
    """A first guess at one fit on 100,000 events."""
    use: str | None = None
    """The way of serving vectors that it stands for. None stands for any."""
    exact: bool = False
    """A score that is the use itself, so that nothing has to confirm it."""
    within_visit: bool = False
    """It asks each item of a held-out visit for the others, and so runs only on baskets."""
    learns_ids: bool = False
    """Whether it also learns from the items' ids, and so ranks those with no vector too."""
    without_vectors: str | None = None
    """The method that is this one's baseline when handed vectors of no dimensions. It learns from the items' ids."""
    fused_with: str | None = None
    """The baseline whose ranking it merges with the vectors'. It runs only beside that, and gives no verdict."""
    diagnostics: str | None = None
    """``module:function`` for more figures about labelled vectors."""

    @property
    def phrase(self) -> str:
        """Name it inside a sentence, as in "the small network". A user's model keeps the name that they gave."""
        if self.title.startswith((self.name, "your")):
            return self.title
        return "the " + (self.title[0].lower() + self.title[1:]).removeprefix("the ")

    @property
    def needs_users(self) -> bool:
        """It judges only the candidates that have user vectors."""
        return "users" in self.reads

    def fitter(self, **available: Any) -> Callable[..., Any]:
        """Return ``fit``, imported and given its settings and what it reads of ``available``."""
        fit = resolve_name(self.fit) if isinstance(self.fit, str) else self.fit
        read = {name: value for name, value in available.items() if name in self.reads}
        return lambda *handed: fit(*handed, **self.settings, **read)


@dataclass
class MethodTable:
    """The first method of a task is its default."""

    kind: str
    methods: list[Method]

    def __iter__(self) -> Iterator[Method]:
        return iter(self.methods)

    def names(self, task: str | None = None) -> list[str]:
        return list(dict.fromkeys(method.name for method in self if task in (None, method.task)))

    def of(self, task: str) -> list[Method]:
        return [method for method in self if method.task == task]

    def named(self, name: str, task: str | None = None) -> Method:
        for method in self:
            if method.name == name and task in (None, method.task):
                return method
        raise InputError(f"There is no {self.kind} {name!r}. Choose among {', '.join(self.names(task))}.")
