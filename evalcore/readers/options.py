"""The answers that a user can give about a file, the questions that ask for them, and the remarks on a reading."""

import codecs
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from evalcore.domain import InputError

Kind = Literal["embeddings", "catalogue", "log", "judgements", "queries"]
AnyKind = Kind | Literal["rankings", "scores"]  # These two are never guessed.
KINDS: tuple[Kind, ...] = get_args(Kind)

ROLES: dict[AnyKind, tuple[str, ...]] = {
    "embeddings": ("item", "vector", "run", "candidate", "row"),
    "catalogue": ("item", "label", "title", "brand", "description", "price", "rating", "split"),
    "log": ("user", "item", "time", "rating", "price", "event", "split", "visit", "history"),
    "judgements": ("query", "item", "grade"),
    "queries": ("query", "text"),
    "rankings": ("user", "item", "rank", "score", "candidate"),
    "scores": ("candidate", "score"),
}
DATE_ORDERS = ("day-first", "month-first")
LABEL_RULES = ("whole", "first", "last")
NO_COLUMN = "none"
_DELIMITER_NAMES = {"tab": "\t", r"\t": "\t", "space": " "}


@dataclass(frozen=True)
class ReadOptions:
    """How to read files that leave a doubt. Each field but the last four is also a command-line flag.

    ``ids`` is an id list (a file or a sequence) for vectors that have none; ``row_numbers`` numbers them
    from 0 instead. ``columns`` maps a role such as ``user`` or ``log.item`` to a column's name, or to
    ``none``. ``labels`` is ``whole``, ``first``, ``last`` or a level. ``part`` names a sheet, an array
    or a member of an archive. ``events`` are the kinds of event to keep. ``packed_bits`` says whether
    bytes hold eight dimensions each. ``known_ids`` are the item ids of the other files, as text: the
    column that joins them is the item. ``known_kinds`` are the kinds of event that count in their log.
    ``fields`` are a catalogue's columns to keep as text, for an encoder. Unless ``ids_matter``, vectors
    for which no ids can be found get row numbers without a question.
    """

    ids: Any = None
    row_numbers: bool = False
    columns: Mapping[str, str] = field(default_factory=dict)
    drop_bad: bool = False
    drop_zero: bool = False
    dates: str | None = None
    labels: str | None = None
    part: str | None = None
    header: bool | None = None
    events: Sequence[str] = ()
    encoding: str | None = None
    delimiter: str | None = None
    packed_bits: bool | None = None
    known_ids: Any = field(default=None, compare=False, repr=False)
    known_kinds: Sequence[str] = field(default=(), compare=False, repr=False)
    ids_matter: bool = field(default=True, compare=False, repr=False)
    fields: Sequence[str] = field(default=(), compare=False, repr=False)

    def __post_init__(self) -> None:
        events = (self.events,) if isinstance(self.events, str) else tuple(self.events)
        object.__setattr__(self, "events", events)
        object.__setattr__(self, "delimiter", _DELIMITER_NAMES.get(self.delimiter or "", self.delimiter))
        if self.delimiter is not None and not re.fullmatch(r'[^"\r\n]+', self.delimiter):
            raise InputError(f"{self.delimiter!r} cannot divide columns. Give a mark such as ';', or tab.")
        try:
            "a".encode(self.encoding or "utf-8")
            if self.encoding:
                object.__setattr__(self, "encoding", codecs.lookup(self.encoding).name.removesuffix("-sig"))
        except (LookupError, ValueError):
            raise InputError(f"{self.encoding!r} is no encoding. Name one such as utf-8 or cp1251.") from None
        known = {key for kind, roles in ROLES.items() for role in roles for key in (role, f"{kind}.{role}")}
        for key in self.columns.keys() - known:
            choices = "; ".join(f"{kind}: {', '.join(roles)}" for kind, roles in ROLES.items())
            raise InputError(f"{key!r} is no role of a column. Write ROLE or KIND.ROLE, from {choices}.")
        if self.dates not in (None, *DATE_ORDERS):
            raise InputError(f"{self.dates!r} is no order of dates. Use day-first or month-first.")
        if self.labels not in (None, *LABEL_RULES, *"123456789"):
            raise InputError(f"{self.labels!r} is no rule for labels. Use whole, first, last or 1 to 9.")

    def column(self, kind: AnyKind, role: str) -> str | None:
        return self.columns.get(f"{kind}.{role}", self.columns.get(role))


DEFAULTS = ReadOptions()


class Question(InputError):
    """A doubt that one option settles. The app asks ``text``; elsewhere ``hint`` names the flag.

    ``option`` is a field of ``ReadOptions``, ``kind``, or a key of its ``columns``.
    """

    def __init__(self, text: str, hint: str, option: str, choices: Sequence[str] = ()) -> None:
        super().__init__(text, hint, option, choices)
        self.text, self.hint, self.option, self.choices = text, hint, option, tuple(choices)

    def __str__(self) -> str:
        return f"{self.text} {self.hint}"


def listed(names: Sequence[str], most: int = 8) -> str:
    """A short, quoted list for a message."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quoted, names[:most])) + rest


def quoted(value: object) -> str:
    """A value from a file, cut short and with its control characters made visible."""
    text = "" if value is None else str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def choose_part(names: Sequence[str], what: str, options: ReadOptions) -> str:
    """The one sheet, array or member to read."""
    if options.part in names:
        return str(options.part)
    if len(names) == 1:
        return names[0]
    if not names:
        raise InputError(f"It holds no {what}. Check that it is the right file.")
    raise Question(f"It holds {len(names)} {what}: {listed(names)}.", "Name one with --part.", "part", names)


@dataclass
class Remarks:
    """What was guessed, repaired or left out on the way from a table to its content."""

    notes: list[str] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    shown: str = ""  # Each role's column, with a sample.
    dimensions: list[str] = field(default_factory=list)
    n_not_finite: int = 0  # Vectors that were left out for that.
    events: dict[str, int] = field(default_factory=dict)  # Rows of each kind, kept or not.
    kept_events: tuple[str, ...] = ()

    @property
    def lines(self) -> list[str]:
        """The reading, then the notes."""
        return [f"Read {self.shown}.", *self.notes] if self.shown else self.notes

    def note(self, *texts: str) -> None:
        self.notes += [text for text in dict.fromkeys(texts) if text not in self.notes]

    def drop_or_ask(self, flaws: Sequence[str], options: ReadOptions) -> None:
        """Bad rows are left out only when the user has said so."""
        if flaws and not options.drop_bad:
            raise Question(" ".join(flaws), "Mend them, or leave them out with --drop-bad.", "drop_bad")
        self.note(*(f"Left out: {flaw}" for flaw in flaws))
