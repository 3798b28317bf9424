"""Which column plays which role, and the four rules that every reader's guesses follow.

1. Where two columns fit a role and their values do not settle it, ask: ``Roles.choose``.
2. Show the reading: ``Roles.show``.
3. Ask about a left-over column that would change the meaning: ``Roles.ask_about``.
4. Check the result against the other files: ``require_join``.
"""

import re
import shlex
from collections.abc import Callable, Iterable
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.domain import InputError
from evalcore.domain.ids import as_arrow
from evalcore.readers import names
from evalcore.readers.cells import as_text, flaw, is_missing, mask
from evalcore.readers.columns import Column
from evalcore.readers.options import NO_COLUMN, ROLES, AnyKind, Question, ReadOptions, Remarks, listed, quoted
from evalcore.readers.table import INDEX, RawTable

Test = Callable[[str], bool]
_FEW = 0.05
_PARTS = (
    "(?:(?P<train>tr|train(?:ing)?|warm)|(?P<validation>va|val|valid(?:ation|ate)?|dev)"
    "|(?P<test>te|test(?:ing)?|h[eo]ldout|cold))(?:set)?"
)


class Roles:
    """Hands out a table's columns, each to one role at most, by the user's word or else by the rules above."""

    def __init__(self, table: RawTable, kind: AnyKind, options: ReadOptions, remarks: Remarks) -> None:
        self.table, self.kind, self.options, self.remarks = table, kind, options, remarks
        self.found = remarks.columns
        self.settled: set[str] = set()
        self.known = None if options.known_ids is None else as_arrow(options.known_ids)
        for role in ROLES[kind]:
            wanted = options.column(kind, role)
            if wanted is None or (role == "vector" and ".." in wanted and wanted not in table.columns):
                continue
            self.settled.add(role)
            if wanted != NO_COLUMN or wanted in table.columns:
                self.found[role] = self.resolve(role, wanted)

    def resolve(self, role: str, wanted: str) -> str:
        alike = [name for name in self.table.columns if names.plain(name) == names.plain(wanted)]
        if wanted not in self.table.columns and not alike:
            raise self.question(role, f"It has no column {quoted(wanted)}.")
        return wanted if wanted in self.table.columns else alike[0]

    @property
    def free(self) -> list[str]:
        taken = set(self.found.values())
        return [name for name in self.table.columns if name not in taken]

    def is_open(self, role: str) -> bool:
        return role not in self.found and role not in self.settled

    def named(self, pattern: str) -> list[str]:
        return [name for name in self.free if re.fullmatch(pattern, names.plain(name))]

    def known_as(self, *roles: str) -> list[str]:
        return [name for name in self.free if names.is_known(name, *roles)]

    def choose(
        self, role: str, fitting: Iterable[str], *tests: Test, same: Callable[[str, str], bool] | None = None
    ) -> None:
        """Take the first column that fits, and ask if another does that does not say the ``same``.

        Each test in turn rules out the columns that fail it, unless all do.
        """
        left, columns = list(fitting) if self.is_open(role) else [], self.table.columns
        for test in tests:
            left = (left[1:] and list(filter(test, left))) or left
        for name in left[1:]:
            if not (same(left[0], name) if same else columns[left[0]] == columns[name]):
                raise self.question(role, f"Both {quoted(left[0])} and {quoted(name)} may hold the {role}.")
        if left:
            self.found[role] = left[0]

    def ask_about(self, role: str, left_over: Iterable[str], meaning: str) -> None:
        """Ask whether a left-over column plays this role. ``meaning`` completes "Column 'x' ..."."""
        if self.is_open(role) and (name := next(iter(left_over), None)):
            key = f"{self.kind}.{role}"
            hint = f"If it is the {role}, add --column {shlex.quote(f'{key}={name}')}; if not, --column {key}=none."
            raise Question(f"Column {quoted(name)} {meaning}.", hint, key, [name, NO_COLUMN])

    def show(self, used: Iterable[str] = ()) -> None:
        """Put each role's column into the remarks, with a sample, and name those that are not ``used`` either."""
        shown = []
        for role in filter(self.found.__contains__, ROLES[self.kind]):
            name = self.found[role]
            sample = next(iter(as_text(self.table.columns[name][:10]).drop_null().to_pylist()), "")
            heading = quoted(name) if self.table.has_header else f"column {name}"
            shown.append(f"{role} = {heading} ({sample[:19]}{'...' * (len(sample) > 19)})")
        skipped = {*used, INDEX}
        unused = [name for name in self.free if name not in skipped and not self.table.is_empty(name)]
        self.remarks.shown = ", ".join(shown) + (f"; not used: {listed(unused)}" if unused else "")

    def by_name(self, role: str, *lists: str, test: Test | None = None) -> None:
        keys = lists or (role,)
        if self.is_open(role) and (name := names.best(filter(test, self.known_as(*keys)), *keys)):
            self.found[role] = name
            if role == "item":
                self._prefer_joining(name)

    def item_by_join(self, among: Iterable[str] | None = None) -> None:
        """Take the column whose values are the other files' item ids."""
        if self.is_open("item") and self.known is not None:
            shares = {name: self.joined_share(name) for name in (self.free if among is None else among)}
            joining = [name for name, share in shares.items() if share >= 0.5 and self._is_no_accident(name)]
            best = [name for name in joining if shares[name] > max(map(shares.__getitem__, joining)) - 0.05]
            keys = [name for name in best if self.kind != "log" and self.table.distinct_share(name) > 0.9]
            self.choose("item", best, lambda name: names.is_like(name, "item"), keys.__contains__)

    def joined_share(self, name: str) -> float:
        """Of a sample of the rows, those whose value is an item id of the other files."""
        sample = self.table.sample(name)
        if self.known is None or pa.types.is_nested(sample.type) or self.table.has_fractions(name):
            return 0.0
        texts = pc.replace_substring_regex(as_text(sample), r"^(\d+)\.0$", r"\1")
        # The few are hashed, not the many.
        joining = self.known.filter(pc.is_in(self.known, texts))
        return float(mask(pc.is_in(texts, joining)).mean())

    def _is_no_accident(self, name: str) -> bool:
        """Counts, row numbers and users' numbers fall among numeric ids by chance, but they are not the same set."""
        if not self.table.is_numeric(name) or self.known is None:
            return True
        values = pc.unique(as_text(self.table.columns[name]))
        shared = mask(pc.is_in(values, self.known)).sum()
        are_long = np.median(pc.utf8_length(values.drop_null())) > len(str(len(self.known))) + 1
        return bool(are_long or shared > 0.8 * max(len(values), len(self.known)))

    def _prefer_joining(self, named: str) -> None:
        """A name stands unless it joins next to nothing, or another name of an item joins better."""
        if self.known is None or (share := self.joined_share(named)) > 0.95:
            return
        rivals = [name for name in self.free[:50] if not names.is_like(name, "person", "visit")]
        rivals = [name for name in rivals if share < 0.05 or names.is_like(name, "item")]
        del self.found["item"]
        self.item_by_join(name for name in rivals if self.joined_share(name) > share + 0.05)
        self.found.setdefault("item", named)

    def find_split(self) -> None:
        """A column of train, validation and test is the user's own split, whatever its name."""

        def is_split(name: str) -> bool:
            values, is_named = self.table.values_of(name, 9), names.plain(name).endswith("split")
            if not is_named and not (values and part_names(pa.array(values)).null_count == 0):
                return False
            parts = set(pc.unique(part_names(self.table.columns[name])).to_pylist())
            # An experiment's arm may be called test, but its other arm is not called train.
            is_sure = "train" in parts if is_named else any("train" in each.lower() for each in values)
            return is_sure and bool(parts & {"test", "validation"})

        self.by_guess("split", filter(is_split, self.free))
        if name := self.found.get("split"):
            texts = as_text(self.table.columns[name])
            odd = mask(part_names(texts).is_null()) & ~is_missing(texts)
            if doubt := flaw(odd, f"values of {quoted(name)} are not train, validation or test", texts):
                key = f"{self.kind}.split"
                hint = f"Mend them, or ignore the column with --column {key}=none."
                raise Question(doubt[0], hint, key, [NO_COLUMN, *self.table.columns])

    def by_guess(self, role: str, candidates: Iterable[str]) -> None:
        """Take the first of columns that are in order of likelihood."""
        self.choose(role, islice(candidates, 1))

    def require(self, role: str) -> str:
        if role not in self.found:
            raise self.question(role, f"It is not clear which column holds the {role}.")
        return self.found[role]

    def question(self, role: str, doubt: str) -> Question:
        key, headings = f"{self.kind}.{role}", list(self.table.columns)
        text = f"{doubt} Its columns are {listed(headings)}."
        return Question(text, f"Name it with --column {key}=NAME.", key, headings)


def require_join(ids: pd.Index, known: pd.Index, what: str, whose: str, remedy: str = "") -> None:
    """Refuse ``ids`` of which next to none are among the ``known``, or many only when spelled otherwise."""
    strange = ids[~ids.isin(known)]
    sample = strange.unique()[:1000].tolist()
    near = [each for each in sample if names.plain(each) in known]
    most = _FEW * len(ids) if len(near) > len(sample) / 2 else max(9, (1 - _FEW) * len(ids))
    if len(strange) > most:
        ours = [names.plain(each) for each in near[:3]] or known[:3].tolist()
        raise InputError(
            f"{len(strange):,} of its {len(ids):,} {what} are not in {whose}: it has {listed((near or sample)[:3])}, "
            f"and {whose} {listed(ours)}. Write the ids alike in both{'' if near else remedy}."
        )


def part_names(column: Column) -> pa.Array:
    """The usual spellings of a split as train, validation and test; null for anything else."""
    encoded = pc.dictionary_encode(as_text(column))
    found = (re.fullmatch(_PARTS, names.plain(text)) for text in encoded.dictionary.to_pylist())
    return pa.array([part and part.lastgroup for part in found], pa.large_string()).take(encoded.indices)
