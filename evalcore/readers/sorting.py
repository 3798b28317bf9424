"""Several files at once, sorted into log, catalogue, candidates and runs, for the user to confirm."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import PurePosixPath
from typing import Any, cast

import pandas as pd

from evalcore.domain import Candidate, Catalogue, Embeddings, InputError, Interactions
from evalcore.domain.embeddings import SECOND_TABLES
from evalcore.readers import limits, names, unused_name
from evalcore.readers.embeddings import SHARD_OVERLAP, join_shards
from evalcore.readers.formats import decode
from evalcore.readers.formats.archives import is_clutter, members
from evalcore.readers.formats.shards import RUN_MARK, are_slices, as_one, by_shard_names, models, partitions
from evalcore.readers.id_lists import id_list_for, split_off_id_lists
from evalcore.readers.kinds import guess_kind
from evalcore.readers.logs import fitness_notes
from evalcore.readers.options import DEFAULTS, KINDS, ROLES, AnyKind, ReadOptions, listed
from evalcore.readers.reading import Reading, interpret
from evalcore.readers.source import Source, errors_named, natural_order
from evalcore.readers.table import RawTable

ID_LIST, SKIPPED = "id list", "leave out"
TEST, RECALL_SET = "test events", "recall set"
_KINDS: dict[str | None, AnyKind] = {kind: kind for kind in ROLES} | {TEST: "log", RECALL_SET: "log"}
USES = (*KINDS, TEST, RECALL_SET, *SECOND_TABLES.values(), ID_LIST, SKIPPED)
_TEST_MARK = re.compile(r"(?<![a-z])(?:test|h[eo]ld.?out)(?![a-z])", re.IGNORECASE)
_COPY_MARK = re.compile(r"(?: \(\d+\)|(?: -)? copy)$", re.IGNORECASE)


@dataclass(eq=False)
class Entry:
    """One file. ``use`` is one of ``USES``, or None while it is unknown; ``error`` says why it is not read."""

    source: Source
    folder: str = ""
    use: str | None = None
    candidate: str = ""
    dropped_as: str = ""  # The folder or archive that it came in.
    gives_ids: bool = False
    options: ReadOptions = DEFAULTS
    table: RawTable | None = None
    reading: Reading | None = None
    error: InputError | None = None
    number: int = field(default_factory=count().__next__)

    @property
    def kind(self) -> AnyKind | None:
        return "embeddings" if self.is_second_table else _KINDS.get(self.use)

    @property
    def is_second_table(self) -> bool:
        return self.use in SECOND_TABLES.values()

    def recognise(self) -> None:
        """Decode it and, unless the user has said, find its use."""
        path = f"{self.folder}/{self.source.stem}"
        try:
            if self.table is None:
                self.table = decode(self.source, self.kind, self.options)
            with errors_named(self.source.name):
                self.use = self.use or _guess_use(self.table, self.options, path)
        except InputError as error:
            self.error = error

    def read(self, id_lists: Sequence[Source], known_ids: pd.Index | None, kinds: Sequence[str] = ()) -> None:
        self.reading = self.error = None
        if self.use not in (ID_LIST, SKIPPED):
            self.recognise()
        if self.kind and self.table is not None and not self.error:
            options = replace(self.options, known_ids=known_ids, known_kinds=kinds)
            try:
                self.reading = interpret(self.table, self.source, self.kind, options, id_lists or None)
            except InputError as error:
                self.error = error
        if self.use in (TEST, RECALL_SET) and self.reading and self.reading.log:  # These are never split.
            notes, needless = self.reading.remarks.notes, set(fitness_notes(self.reading.log))
            notes[:] = [note for note in notes if note not in needless]


@dataclass(eq=False)
class Batch:
    """Files that wait to join a study. ``study_ids`` are the items that the study has already.

    ``study_dims`` has the width of each of its candidates. ``study_kinds`` are the kinds of event that count in its
    log, or None if it has no log.
    """

    entries: list[Entry] = field(default_factory=list)
    study_ids: pd.Index | None = None
    study_dims: dict[str, int] = field(default_factory=dict)
    study_kinds: Sequence[str] | None = None

    def add(self, sources: Sequence[Source]) -> None:
        """Read and sort more files. One that is waiting already is not added again, unless it was unreadable."""
        new = {_identity(entry.source, entry.folder): entry for entry in reversed(list(_entries(sources)))}
        again = {part for entry in new.values() for part in entry.source.parts}
        for each in [entry for entry in self.entries if entry.error]:
            if _identity(each.source, each.folder) in new or again.intersection(each.source.parts):
                self.entries.remove(each)
        waiting = {_identity(file, e.folder) for e in self.entries for file in (e.source, *e.source.parts)}
        added = [entry for key, entry in reversed(new.items()) if key not in waiting]
        limits.require_at_most(len(self.entries) + len(added), limits.MAX_FILES, "files")
        self.entries += added
        for entry in added:
            if not entry.error:
                entry.recognise()
        self._read([entry for entry in added if entry.kind == "embeddings"])
        self._find_id_lists(added)
        logs = [entry for entry in self.entries if entry.use == "log"]
        tests = [entry for entry in logs if entry in added and _TEST_MARK.search(entry.source.name)]
        for entry in tests if len(tests) < len(logs) or self.study_kinds is not None else ():
            entry.use = TEST
        self._join_shards()
        self._read([entry for entry in self.entries if entry.kind != "embeddings" or _lacks_ids(entry)])
        unnamed = [entry for entry in self.entries if not (entry.candidate or entry.is_second_table)]
        for entry, name in zip(unnamed, _candidate_names(unnamed), strict=True):
            # v1/vectors.csv and v2/vectors.csv are rivals, unless the user gives them one name.
            rivals = [each for each in self.entries if each.candidate and each.use == "embeddings"]
            is_namesake = any(each.source.stem == entry.source.stem == name for each in rivals)
            entry.candidate = unused_name(name, [each.candidate for each in rivals]) if is_namesake else name

    def change(self, entry: Entry, *, use: str | None = None, **options: object) -> None:
        """Take the user's answer about one file, and read again what it affects."""
        lists_before = self.id_lists
        if use or {"header", "part", "encoding", "delimiter"} & options.keys():
            entry.table = None
        entry.use, entry.options = use or entry.use, replace(entry.options, **options)  # type: ignore[arg-type]
        affected = [TEST, "embeddings", *SECOND_TABLES.values()] if self.id_lists != lists_before else [TEST]
        self._read([each for each in self.entries if each is entry or each.use in affected])

    def _read(self, entries: list[Entry]) -> None:
        """Embeddings first, since their ids tell which column of the other files is the item."""
        for entry in sorted(entries, key=lambda each: [*USES, each.use].index(each.use)):
            others = (each for each in self.entries if each.use != entry.use and not each.is_second_table)
            readings = [each.reading for each in others if each.reading]
            ids = [each.runs[0].item_ids for each in readings if each.runs]
            ids += [each.catalogue.item_ids for each in readings if each.catalogue and entry.use == "log"]
            known = None if entry.is_second_table else ids[0] if ids else self.study_ids
            kinds = next((each.log.kinds for each in readings if each.log), self.study_kinds or ())
            entry.read(self.id_lists, known, kinds if entry.use == TEST else ())

    def _find_id_lists(self, added: list[Entry]) -> None:
        """metadata.tsv gives ids to vectors that wait for them, and is the catalogue too if it can be."""
        idless = [entry for entry in self.entries if _lacks_ids(entry)]
        id_lists = split_off_id_lists([entry.source for entry in self.entries])[1]
        has_catalogue = any(each.use == "catalogue" and each.source not in id_lists for each in self.entries)
        for entry in self.entries:
            if entry.source not in id_lists:
                continue
            if entry in added:
                entry.read((), None)
            is_wanted = any(id_list_for(each.source, [entry.source]) for each in idless)
            catalogue = entry.reading and entry.reading.catalogue
            if is_wanted and catalogue and len(catalogue.table.columns) and not has_catalogue:
                entry.gives_ids = has_catalogue = True
            elif entry in added and (entry.error or is_wanted):
                entry.use = ID_LIST

    def _join_shards(self) -> None:
        alike: dict[object, list[Entry]] = {}
        for entry in self.entries:
            is_unread = entry.kind == "embeddings" and not entry.reading
            if entry.table is None or is_unread or entry.gives_ids or entry.use in (ID_LIST, SKIPPED):
                continue
            # Vectors in another file may be those of users, or of another model with other ids.
            family = entry.dropped_as or re.sub(r"\d+", "", entry.source.stem)
            runs = entry.reading.runs if entry.reading else []
            shape = (family, entry.use, runs[0].dim) if runs else (entry.use == TEST, entry.use == RECALL_SET)
            alike.setdefault((frozenset(entry.table.columns), shape), []).append(entry)
        for group in alike.values():
            if len(group) > 1 and _are_shards(group):
                first = group[0]
                name = first.dropped_as or first.source.stem
                first.source, first.table = as_one([each.source for each in group], name), None
                if len({each.folder for each in group}) > 1:
                    first.folder = first.dropped_as
                first.use = next((each.use for each in group if each.use), None)
                self.entries[:] = [each for each in self.entries if each not in group[1:]]
                self._read([first] if first.kind == "embeddings" else [])

    @property
    def id_lists(self) -> list[Source]:
        return [entry.source for entry in self.entries if entry.use == ID_LIST or entry.gives_ids]

    @property
    def log(self) -> Interactions | None:
        return cast(Interactions | None, self.content("log"))

    @property
    def catalogue(self) -> Catalogue | None:
        return cast(Catalogue | None, self.content("catalogue"))

    @property
    def candidates(self) -> list[Candidate]:
        """The candidates whose items are among the files, each with its second tables."""
        return [each.with_tables(self.tables_of(each.name)) for each in self._of_items()]

    @property
    def owners(self) -> dict[str, int]:
        """The width of each candidate that a second table could belong to."""
        return self.study_dims | {each.name: each.dim for each in self._of_items()}

    def owner_of(self, entry: Entry) -> str | None:
        """Whose second table this is: as the user said, or else the only candidate of its width, or of its name."""
        owners, dim = self.owners, entry.reading.runs[0].dim if entry.reading else None
        if entry.candidate in owners:
            return entry.candidate
        alike = [name for name in owners if _bare(name) in map(_bare, (entry.source.stem, entry.folder))]
        alike = alike or [name for name in owners if owners[name] == dim]
        return alike[0] if len(alike) == 1 else None

    def tables_of(self, name: str) -> dict[str, tuple[Embeddings, ...]]:
        """A candidate's second tables, each kind in the order of its files."""
        own = [each for each in self.entries if each.is_second_table and self.owner_of(each) == name]
        runs = [(each.use, run) for each in own if each.reading for run in each.reading.runs]
        found = {kind: [run for of, run in runs if of == use] for kind, use in SECOND_TABLES.items()}
        return {kind: in_file_order(group) for kind, group in found.items() if group}

    def _of_items(self) -> list[Candidate]:
        """Files that were given one name are runs of one candidate, or slices of a run if they share no ids."""
        runs: dict[str, list[Embeddings]] = {}
        for entry in self.entries:
            found = entry.reading.candidates if entry.reading and not entry.is_second_table else ()
            for candidate in found:
                name = entry.candidate.strip() if len(found) == 1 else candidate.name
                runs.setdefault(name, []).extend(candidate.runs)
        return [Candidate(name, _whole_runs(in_file_order(group))) for name, group in runs.items()]

    def content(self, use: str) -> Any:
        """What the one file of this use holds, or None."""
        readings = [entry.reading for entry in self.entries if entry.reading and entry.use == use]
        if len(readings) > 1:
            files = listed([reading.name for reading in readings])
            what = f"table of {use}" if use.endswith("s") else use
            raise InputError(f"A study has one {what}, but {files} look like one. Change the others' use.")
        return getattr(readings[0], readings[0].kind) if readings else None


def _guess_use(table: RawTable, options: ReadOptions, name: str) -> str:
    """Vectors are of queries or users if their id column is named so, or else their file."""
    if (kind := guess_kind(table, options, name)) != "embeddings":
        return kind
    query, user, item = (names.best(list(table.columns)[:50], role) for role in ("query", "person", "item"))
    if query or user:
        return kind if item else SECOND_TABLES["queries" if query else "users"]
    return SECOND_TABLES.get(names.second_table(name), kind)


def _bare(name: str) -> str:
    """What ``e5-items`` and ``e5_queries_run2`` have in common."""
    return names.plain(names.TABLE_MARK.sub("", RUN_MARK.sub("", name).lower()))


def _whole_runs(runs: tuple[Embeddings, ...]) -> tuple[Embeddings, ...]:
    """The page asks at every click, so runs with the same first item, as most have, are not searched."""
    return runs if len({run.item_ids[0] for run in runs}) == 1 else tuple(join_shards(runs))


def in_file_order(runs: Iterable[Embeddings]) -> tuple[Embeddings, ...]:
    """run2 before run10, however they arrived. Runs that came from no file stay first."""
    return tuple(sorted(runs, key=lambda run: natural_order(run.file_name)))


def _entries(sources: Sequence[Source], dropped_as: str = "", depth: int = 0) -> Iterator[Entry]:
    """Folders and archives are opened; files that are named as shards stay together."""
    limits.require_at_most(depth, limits.MAX_NESTING, "folders inside one another")
    data = [source for source in sources if not is_clutter(source.name)] or list(sources)
    if 2 * len(split_off_id_lists(data)[1]) < len(data):
        data = by_shard_names(data, dropped_as or "parts")
    for source in data:
        steps = [step for step in PurePosixPath(source.name).parent.parts if "=" not in step]
        steps += filter(None, partitions(source.name, "candidate").values())
        entry = Entry(source, steps[-1] if steps else dropped_as, dropped_as=dropped_as)
        try:
            with errors_named(source.name):
                inside = [source] if source.parts else members(source)
        except InputError as error:
            entry.error, inside = error, []
        if len(inside) > 1 or (inside and source.is_folder and not source.parts):
            yield from _entries(inside, source.stem, depth + 1)
        else:
            yield entry


def _identity(source: Source, folder: str) -> object:
    """The same for a file that is dropped twice, also as a browser's or a file manager's copy."""
    return folder, _COPY_MARK.sub("", source.stem), source.content, source.parts


def _lacks_ids(entry: Entry) -> bool:
    return getattr(entry.error, "option", None) == "row_numbers"


def _are_shards(group: list[Entry]) -> bool:
    readings = [entry.reading for entry in group if entry.reading and entry.reading.runs]
    if not readings:
        return are_slices([entry.table for entry in group if entry.table is not None])
    have_ids = all("item" in reading.remarks.columns for reading in readings)
    runs = [run for reading in readings for run in reading.runs]
    return have_ids and len(join_shards(runs, SHARD_OVERLAP)) == 1


def _candidate_names(entries: list[Entry]) -> list[str]:
    """A folder of nothing but like vectors is one candidate, and so are files that differ in run-1, run-2."""
    shapes: dict[str, set[object]] = {}
    for entry in entries:
        if (reading := entry.reading) and not entry.gives_ids:
            shapes.setdefault(entry.folder, set()).add(reading.runs[0].dim if reading.runs else None)
    found = []
    for entry in entries:
        beside = [each.source for each in entries if entry.source.parts and each.folder == entry.folder]
        is_one_candidate = entry.folder and len(shapes.get(entry.folder, ())) <= 1 and not models(beside)
        own = RUN_MARK.sub("", entry.source.stem).strip("-_. ") or entry.folder or "runs"
        found.append(entry.folder if is_one_candidate else own)
    return found
