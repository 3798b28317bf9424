"""The settings that decide which cases every candidate meets."""

from dataclasses import dataclass

from evalcore.domain.errors import InputError

TARGETS = ("event", "visit")
SIMILARITIES = ("cosine", "dot")


@dataclass(frozen=True)
class Protocol:
    """How data is split and ranked.

    ``cutoff`` is a date such as ``2014-01-31`` or a number in the log's own unit; events from then on are
    held out. ``max_users`` caps the test users by a seeded sample; the catalogue is never sampled.
    ``repeats`` is the number of label splits. ``target`` says whether single events are held out, or whole visits.
    ``relevant`` is the least grade that Recall and MRR count, by default any above zero. ``similarity`` is how query
    or user vectors meet items, by default the cosine for queries and the inner product (``dot``) for users.
    """

    seed: int = 0
    cutoff: str | None = None
    exclude_seen: bool = False
    max_users: int = 50_000
    repeats: int = 5
    target: str = "event"
    relevant: float | None = None
    similarity: str | None = None

    def __post_init__(self) -> None:
        for name, least in (("seed", 0), ("max_users", 1), ("repeats", 1)):
            if getattr(self, name) < least:
                raise InputError(f"{name} is {getattr(self, name)}. Use a whole number of {least} or more.")
        if self.target not in TARGETS:
            raise InputError(f"The target is {self.target!r}. Choose {' or '.join(TARGETS)}.")
        if self.relevant is not None and not 0 < self.relevant < float("inf"):
            raise InputError(f"relevant is {self.relevant:g}. Give a grade above 0.")
        if self.similarity not in (None, *SIMILARITIES):
            raise InputError(f"The similarity is {self.similarity!r}. Choose {' or '.join(SIMILARITIES)}.")

    @property
    def by_visit(self) -> bool:
        return self.target == "visit"

    @property
    def dividing(self) -> "Protocol":
        """Return only the settings that divide a log, so that a change to any other repeats no training."""
        return Protocol(seed=self.seed, cutoff=self.cutoff, target=self.target)

    def targeted(self, training_key: str) -> str:
        """Name a split. The two targets can share their training events, and still ask different questions."""
        return f"{training_key}/visit" if self.by_visit else training_key
