"""Several files at once, sorted into log, catalogue, candidates and runs, for the user to confirm."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, groupby
from pathlib import PurePosixPath

from evalcore.domain import Candidate, Catalogue, Embeddings, InputError, Interactions
from evalcore.readers import limits, unused_name
from evalcore.readers.formats import decode
from evalcore.readers.formats.archives import are_parts, members
from evalcore.readers.id_lists import id_list_for, split_off_id_lists
from evalcore.readers.kinds import guess_kind
from evalcore.readers.options import DEFAULTS, ROLES, Kind, ReadOptions, listed
from evalcore.readers.reading import Reading, interpret
from evalcore.readers.source import Source, errors_named, natural_order
from evalcore.readers.table import RawTable

ID_LIST, SKIPPED = "id list", "leave out"
USES = (*ROLES, ID_LIST, SKIPPED)
_RUN_MARK = re.compile(r"(?:^|[-_. ]+)(?:run|seed|rep)[-_= ]?\d+(?=$|[-_. ])", re.IGNORECASE)
_numbers = count()


@dataclass(eq=False)
class Entry:
    """One file. ``use`` is one of ``USES``, or None while it is unknown; ``error`` says why it is not read."""

    source: Source
    folder: str = ""
    use: str | None = None
    candidate: str = ""
    options: ReadOptions = DEFAULTS
    table: RawTable | None = None
    reading: Reading | None = None
    error: InputError | None = None
    number: int = field(default_factory=lambda: next(_numbers))

    @property
    def kind(self) -> Kind | None:
        return next((kind for kind in ROLES if kind == self.use), None)

    def read(self, id_lists: Sequence[Source]) -> None:
        self.reading = self.error = None
        if self.use in (ID_LIST, SKIPPED):
            return
        try:
            if self.table is None:
                self.table = decode(self.source, self.kind, self.options)
            with errors_named(self.source.name):
                self.use = self.use or guess_kind(self.table, self.options)
            self.reading = interpret(self.table, self.source, self.kind, self.options, id_lists or None)
        except InputError as error:
            self.error = error


@dataclass(eq=False)
class Batch:
    """Files that wait to join a study."""

    entries: list[Entry] = field(default_factory=list)

    def add(self, sources: Sequence[Source]) -> None:
        """Read and sort more files. One that is waiting already is not added again."""
        waiting = {(entry.folder, entry.source) for entry in self.entries if not entry.error}
        added = [entry for entry in _entries(sources) if (entry.folder, entry.source) not in waiting]
        limits.require_at_most(len(self.entries) + len(added), limits.MAX_FILES, "files")
        self.entries += added
        for entry in added:
            if not entry.error:
                entry.read(self.id_lists)
        # metadata.tsv is a catalogue, unless some vectors are waiting for their ids.
        idless = [entry for entry in self.entries if getattr(entry.error, "option", None) == "row_numbers"]
        id_lists = split_off_id_lists([entry.source for entry in self.entries])[1]
        for entry in added:
            if entry.source in id_lists and (
                entry.error or any(id_list_for(each.source, [entry.source]) for each in idless)
            ):
                entry.use, entry.reading, entry.error = ID_LIST, None, None
        for entry in idless:
            entry.read(self.id_lists)
        for entry, name in zip(added, _candidate_names(added), strict=True):
            # v1/vectors.csv and v2/vectors.csv are rivals, unless the user gives them one name.
            rivals = [each for each in self.entries if each.candidate and each.use == "embeddings"]
            is_namesake = any(each.source.stem == entry.source.stem == name for each in rivals)
            entry.candidate = unused_name(name, [each.candidate for each in rivals]) if is_namesake else name

    def change(self, entry: Entry, *, use: str | None = None, **options: object) -> None:
        """Take the user's answer about one file, and read again what it affects."""
        was_list = entry.use == ID_LIST
        if use or {"header", "part"} & options.keys():
            entry.table = None
        entry.use, entry.options = use or entry.use, replace(entry.options, **options)  # type: ignore[arg-type]
        for other in self.entries:
            if other is entry or (other.use == "embeddings" and was_list != (entry.use == ID_LIST)):
                other.read(self.id_lists)

    @property
    def id_lists(self) -> list[Source]:
        return [entry.source for entry in self.entries if entry.use == ID_LIST]

    @property
    def log(self) -> Interactions | None:
        reading = self._only("log")
        return reading.log if reading else None

    @property
    def catalogue(self) -> Catalogue | None:
        reading = self._only("catalogue")
        return reading.catalogue if reading else None

    @property
    def candidates(self) -> list[Candidate]:
        """Files that were given one name are runs of one candidate."""
        runs: dict[str, list[Embeddings]] = {}
        for entry in self.entries:
            found = entry.reading.candidates if entry.reading else ()
            for candidate in found:
                name = entry.candidate.strip() if len(found) == 1 else candidate.name
                runs.setdefault(name, []).extend(candidate.runs)
        return [Candidate(name, in_file_order(group)) for name, group in runs.items()]

    def _only(self, kind: Kind) -> Reading | None:
        readings = [entry.reading for entry in self.entries if entry.reading and entry.use == kind]
        if len(readings) > 1:
            files = listed([reading.name for reading in readings])
            raise InputError(
                f"A study has one {kind}, and these all look like one: {files}. Leave out all but one."
            )
        return readings[0] if readings else None


def in_file_order(runs: Iterable[Embeddings]) -> tuple[Embeddings, ...]:
    """run2 before run10, however they arrived. Runs that came from no file stay first."""
    return tuple(sorted(runs, key=lambda run: natural_order(run.file_name)))


def _entries(sources: Sequence[Source], folder: str = "", depth: int = 0) -> Iterator[Entry]:
    """Folders and archives are opened; the parts of one table stay together."""
    limits.require_at_most(depth, limits.MAX_NESTING, "folders inside one another")
    for (inner, is_part), group in groupby(sources, lambda source: (_folder_of(source), are_parts([source]))):
        files = tuple(group)
        if is_part:
            yield Entry(Source(inner or folder or "parts", b"", files))
            continue
        for source in files:
            try:
                with errors_named(source.name):
                    inside = members(source)
            except InputError as error:
                yield Entry(source, error=error)
                continue
            if len(inside) == 1 and not source.is_folder:
                yield Entry(source, inner or folder)
            else:
                yield from _entries(inside, source.stem, depth + 1)


def _folder_of(source: Source) -> str:
    return PurePosixPath(source.name).parent.name


def _candidate_names(entries: list[Entry]) -> list[str]:
    """A folder of nothing but like vectors is one candidate, and so are files that differ in run-1, run-2."""
    shapes: dict[str, set[object]] = {}
    for entry in entries:
        if entry.reading:
            runs = entry.reading.runs
            shapes.setdefault(entry.folder, set()).add(runs[0].dim if runs else None)
    names = []
    for entry in entries:
        is_one_candidate = entry.folder and len(shapes.get(entry.folder, ())) <= 1
        own = _RUN_MARK.sub("", entry.source.stem).strip("-_. ") or entry.folder or "runs"
        names.append(entry.folder if is_one_candidate else own)
    return names
