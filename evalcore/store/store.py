"""What a study holds: its data, its candidates, its protocol and its notes."""

import copy
import json
import os
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from evalcore.domain import Candidate, Embeddings, InputError, Interactions, Protocol
from evalcore.domain.digest import digest_of
from evalcore.domain.embeddings import SECOND_TABLES, require_candidate_name
from evalcore.domain.wording import quoted
from evalcore.store.codec import write_value
from evalcore.store.files import DamagedFile, Files, Staging
from evalcore.store.index import ACTIVE, INDEX_FILE, Index, StudyError, make_folder
from evalcore.store.memory import RESULTS, VIEWS
from evalcore.store.reach import drop_unreachable
from evalcore.store.refs import (
    FILE_REFS,
    CandidateRef,
    CatalogueRef,
    JudgementsRef,
    LabelSplitRef,
    LogRef,
    LogSplitRef,
    OwnResult,
    QueriesRef,
    Ref,
    RunRef,
    VisitsRef,
    files_of,
    from_json,
    to_json,
)

T = TypeVar("T")
# The kinds of data of which a study holds one each: the entry's name, and what a sentence calls it.
DATA = {
    "log": "the log",
    "catalogue": "the catalogue",
    "recall_set": "the recall set",
    "judgements": "the judgements",
    "queries": "the queries",
}
ENTRIES_WITH_FILES = (*DATA, "visits", "candidates", "tables", "own_results")


class Store:
    """A study without its jobs. Properties give references, read afresh each time, and ``load`` gives the data."""

    def __init__(
        self, folder: str | Path, *, read_only: bool = False, durable: bool = True, create: bool = True
    ) -> None:
        self.folder = Path(folder).expanduser().resolve()
        self.read_only = read_only
        self.most_bytes: int | None = None
        self.most_jobs: int | None = None
        if not os.path.exists(self.folder / INDEX_FILE):
            if read_only or not create:
                raise StudyError(f"There is no study in {self.folder}. Check the path.")
            make_folder(self.folder)
        self.index = Index(self.folder, read_only=read_only, durable=durable)
        self.files = Files(self.folder, self.index, durable=durable)

    @property
    def name(self) -> str:
        return str(self._get("name") or self.folder.name)

    @property
    def log(self) -> LogRef | None:
        return self._entry("log")

    @property
    def visits(self) -> VisitsRef | None:
        return self._entry("visits")

    @property
    def catalogue(self) -> CatalogueRef | None:
        return self._entry("catalogue")

    @property
    def recall_set(self) -> LogRef | None:
        return self._entry("recall_set")

    @property
    def judgements(self) -> JudgementsRef | None:
        return self._entry("judgements")

    @property
    def queries(self) -> QueriesRef | None:
        return self._entry("queries")

    @property
    def protocol(self) -> Protocol:
        return self._entry("protocol") or Protocol()

    @property
    def candidates(self) -> dict[str, CandidateRef]:
        """The candidates are keyed by name, in the order in which they were added."""
        texts = self._texts("candidates", "file_names", "tables")

        def completed() -> dict[str, CandidateRef]:
            bare, file_names, tables = (self._parsed(name, text) or {} for name, text in texts.items())
            return {each.name: _completed(each, file_names, tables) for each in bare}

        return dict(RESULTS.get((self.files.scope, *texts.items()), completed))

    @property
    def own_results(self) -> dict[str, OwnResult]:
        """What the user's own model produced elsewhere, by candidate."""
        return {each["candidate"]: OwnResult(**each) for each in self._entry("own_results") or ()}

    @property
    def digest(self) -> str:
        """The digest changes when any input, name or protocol setting does."""
        optional = ("own_results", "visits", "judgements", "queries", "tables")
        texts = self._texts("log", "catalogue", "recall_set", "candidates", "protocol", *optional)
        return digest_of([text for name, text in texts.items() if text or name not in optional])

    @property
    def deleted(self) -> bool:
        """An open index can still be read after another process has deleted it."""
        return not self.index.is_current()

    @property
    def n_bytes(self) -> int:
        return self.files.total_bytes()

    def held(self) -> dict[str, Any]:
        """Return the references of the data and the candidates, by what a sentence calls them."""
        data = {title: ref for name, title in DATA.items() if (ref := self._entry(name))}
        return data | {f"the candidate {quoted(name)}": ref for name, ref in self.candidates.items()}

    def log_split(self, protocol: Protocol | None = None) -> LogSplitRef | None:
        log = self.log
        return LogSplitRef(log, self.catalogue, protocol or self.protocol, self.visits) if log else None

    def load_log(self) -> Interactions | None:
        """Return the log with its visit ids, which its reference alone does not load."""
        log = self.load(self.log) if self.log else None
        with self.naming_damage():
            return self.visits.joined(log, self.files) if log and self.visits else log

    def label_split(self, protocol: Protocol | None = None) -> LabelSplitRef | None:
        catalogue = self.catalogue
        is_labelled = catalogue is not None and catalogue.has("label")
        return LabelSplitRef(catalogue, protocol or self.protocol) if catalogue and is_labelled else None

    def load(self, ref: Ref[T]) -> T:
        with self.naming_damage():
            return ref.load(self.files)

    def memo(self, key: Hashable, make: Callable[[], T]) -> T:
        """Return ``make()``, kept in memory until the inputs change. ``key`` names all else that it depends on.

        The value is shared, so do not change it. None is never kept.
        """
        inputs = self.digest, self._texts("file_names")["file_names"]
        return VIEWS.get((self.files.scope, self.read_only, inputs, key), make)

    def load_candidate(self, name: str) -> Candidate:
        return Candidate(name, tuple(map(self.load_run, self._candidate(name).runs)))

    def load_run(self, run: RunRef) -> Embeddings:
        """Return the run with its file's name and its second tables, which its reference alone does not load."""
        tables = {name: self.load(table) for name, table in run.tables.items()}
        return self.load(run).named(run.file_name).with_tables(**tables)

    def note(self, name: str) -> Any:
        """Return a small JSON value kept with the study, or None."""
        return self._get(f"note:{name}")

    def set_note(self, name: str, value: Any) -> None:
        self.require_writable()
        self._set(f"note:{name}", value)

    def rename(self, name: str) -> None:
        self.require_writable()
        if not name.strip():
            raise InputError("A study needs a name. Type at least one character.")
        self._set("name", name.strip())

    def update(
        self,
        *,
        candidates: Iterable[Candidate | CandidateRef] = (),
        protocol: Protocol | None = None,
        **data: Any,
    ) -> list[CandidateRef]:
        """Store all that is given, or nothing. ``data`` are named as in ``DATA``. A candidate replaces its namesake.

        ``candidates`` may be a generator, so that only one is in memory at a time. Returns their references.
        """
        with self._staging() as staging:
            refs = {name: self.stage(staging, value) for name, value in data.items() if value is not None}
            if "log" in refs:
                refs["visits"] = _stage_visits(staging, data["log"])
            added = list(map(partial(self._stage_candidate, staging), candidates))
            with self._changing(staging):
                for name, ref in (refs | {"protocol": protocol} if protocol else refs).items():
                    self._set(name, to_json(ref))
                self._set_candidates((self.candidates | {each.name: each for each in added}).values())
        return added

    def remove(self, name: str) -> None:
        """Remove one of the kinds of ``DATA``."""
        with self._changing():
            self._set(name, None)
            if name == "log":
                self._set("visits", None)

    def change_own_results(self, changes: Mapping[str, Mapping[str, Any]]) -> None:
        """Set these fields of each candidate's ``OwnResult``, all or none. ``rankings`` are given as data."""
        with self._staging() as staging:
            staged = {
                name: {"rankings": self.stage(staging, fields["rankings"])}
                for name, fields in changes.items()
                if fields.get("rankings") is not None
            }
            with self._changing(staging):
                results = self.own_results
                for name, fields in changes.items():
                    held = results.get(name, OwnResult(self._candidate(name).name))
                    results[name] = replace(held, **{**fields, **staged.get(name, {})}, outdated=False)
                self._set_own_results(results.values())

    def add_runs(self, name: str, runs: Iterable[RunRef]) -> None:
        """Add stored runs to a candidate, new or not. Trained runs keep the order of their seeds."""
        with self._changing():
            candidates = self.candidates
            held = candidates[name].runs if name in candidates else ()
            joined = sorted(
                dict.fromkeys((*held, *runs)), key=lambda run: run.origin.seed if run.origin else -1
            )
            self._set_candidates((candidates | {name: CandidateRef(name, tuple(joined))}).values())

    def set_candidates(self, candidates: Iterable[CandidateRef]) -> None:
        """Replace the whole list in one step: to regroup, reorder or drop runs."""
        with self._changing():
            self._set_candidates(candidates)

    def rename_candidate(self, name: str, new_name: str) -> None:
        with self._changing():
            renamed = replace(self._candidate(name), name=new_name)
            self._redirect_training(name, new_name)
            results, is_current = self.own_results, self.note("current") == name
            self._set_candidates(renamed if each.name == name else each for each in self.candidates.values())
            if is_current:
                self.set_note("current", new_name)
            if name in results:
                self._set_own_results((results | {name: replace(results[name], candidate=new_name)}).values())

    def remove_candidate(self, name: str) -> None:
        with self._changing():
            self._redirect_training(name, None)
            self._set_candidates(each for each in self.candidates.values() if each.name != name)

    def prune(self, spared: Iterable[str] = ()) -> None:
        """Delete the results that follow neither from the inputs nor from the files ``spared``."""
        # With a full disk, or a job that this version cannot read, all stays.
        with suppress(ValueError, TypeError, LookupError):
            with self.index.transaction():
                if set(self.files.names()) - drop_unreachable(self.index, self.input_files().union(spared)):
                    self.index.query("DELETE FROM entries WHERE name LIKE 'memo:%'")
            self.files.sweep()

    def require_writable(self) -> None:
        if self.read_only:
            raise InputError(
                "This study is read-only. Switch to a study of your own to add data or start jobs."
            )

    def require_present(self) -> None:
        if self.deleted:
            raise StudyError(f"The study in {self.folder} was deleted while in use. Start again in another.")

    def stage(self, staging: Staging, value: Any) -> Any:
        """Write the data's file, and return its reference."""
        # Equal vectors share a file whatever their origin, which the reference carries.
        content = _without_origin(value) if isinstance(value, Embeddings) else value
        content = replace(value, visits=None) if isinstance(value, Interactions) else content
        staging.write(value.digest, partial(write_value, content))
        for table in value.tables.values() if isinstance(value, Embeddings) else ():
            self.stage(staging, table)
        return FILE_REFS[type(value)].of(value)

    @contextmanager
    def naming_damage(self) -> Iterator[None]:
        try:
            yield
        except DamagedFile as error:
            raise DamagedFile(error.name, error.cause, self.describe_file(error.name)) from None

    def describe_file(self, name: str) -> str:
        for entry, title in (DATA | {"visits": DATA["log"]}).items():
            if name in files_of(self._entry(entry)):
                return title
        for candidate in self.candidates.values():
            for number, run in enumerate(candidate.runs, 1):
                if run.digest == name:
                    return f"{candidate.run_label(number)} of {candidate.name!r}"
                for kind, table in run.tables.items():
                    if table.digest == name:
                        return f"the {SECOND_TABLES[kind]} of {candidate.name!r}"
        for result in self.own_results.values():
            if name in files_of(result.rankings):
                return f"your rankings for {result.candidate!r}"
        jobs = self.index.query("SELECT label FROM jobs WHERE key = ? OR instr(run, ?)", name, name)
        return f"the result of {jobs[0][0]!r}" if jobs else "data that was removed"

    def _redirect_training(self, name: str, new_name: str | None) -> None:
        """Runs still being trained follow a candidate that is renamed, and stop with one that is removed."""
        for key, text in self.index.query(f"SELECT key, candidates FROM jobs WHERE {ACTIVE}"):
            if name in (names := json.loads(text)):
                names = [each for each in (*names, new_name) if each and (each != name or each == new_name)]
                self.index.query("UPDATE jobs SET candidates = ? WHERE key = ?", json.dumps(names), key)
                if not names:
                    self.index.query("UPDATE jobs SET state = 'cancelled' WHERE key = ?", key)

    def _stage_candidate(self, staging: Staging, candidate: Candidate | CandidateRef) -> CandidateRef:
        if isinstance(candidate, CandidateRef):
            return candidate
        return CandidateRef(candidate.name, tuple(self.stage(staging, run) for run in candidate.runs))

    def _texts(self, *names: str) -> dict[str, str | None]:
        """Every entry is read here and written by ``_set``, so that a draft can hold them in memory."""
        return self.index.texts(*names)

    def _set(self, name: str, value: Any) -> None:
        self.index.set(name, value)

    def _get(self, name: str) -> Any:
        return json.loads(self._texts(name)[name] or "null")

    def _entry(self, name: str) -> Any:
        return self._parsed(name, self._texts(name)[name])

    def _parsed(self, name: str, text: str | None) -> Any:
        try:
            return text and RESULTS.get((self.files.scope, text), lambda: from_json(json.loads(text)))
        except (ValueError, TypeError, LookupError):
            raise StudyError(f"{self.index.path} is damaged in its entry {name!r}. Restore it.") from None

    def _candidate(self, name: str) -> CandidateRef:
        if name not in (candidates := self.candidates):
            raise InputError(
                f"The study has no candidate {name!r}. It has: {', '.join(candidates) or 'none'}."
            )
        return candidates[name]

    def _set_candidates(self, candidates: Iterable[CandidateRef]) -> None:
        kept: dict[str, CandidateRef] = {}
        for candidate in candidates:
            require_candidate_name(candidate.name)
            if candidate.name in kept:
                raise InputError(f"Two candidates would be named {candidate.name!r}. Give each its own name.")
            if len(dims := sorted({run.dim for run in candidate.runs})) > 1:
                raise InputError(
                    f"The runs of {candidate.name!r} would have different dimensions "
                    f"({', '.join(map(str, dims))}). Make one candidate for each dimension."
                )
            if candidate.runs:
                kept[candidate.name] = candidate
        before = self.candidates
        # Other vectors that come to have a removed candidate's name are not the ones in production.
        if self.note("current") not in {None, *(before.keys() & kept.keys())}:
            self.set_note("current", None)
        if results := self.own_results:
            self._set_own_results(
                result.after(before[name], kept[name]) for name, result in results.items() if name in kept
            )
        self._set("candidates", to_json(list(kept.values())))
        # Entries of their own keep these out of the keys of jobs, and the names out of the study's digest.
        runs = {_place(each, number): run for each in kept.values() for number, run in enumerate(each.runs)}
        self._set("file_names", {at: run.file_name for at, run in runs.items() if run.file_name} or None)
        self._set("tables", to_json({at: run.tables for at, run in runs.items() if run.tables}) or None)

    def _set_own_results(self, results: Iterable[OwnResult]) -> None:
        kept = [vars(result) for result in results if result.score or result.rankings or result.outdated]
        self._set("own_results", to_json(kept) or None)

    def _staging(self) -> AbstractContextManager[Staging]:
        self.require_writable()
        self.require_present()
        return self.files.staging()

    @contextmanager
    def _changing(self, staging: Staging | None = None) -> Iterator[None]:
        """Publish the staged files and change the inputs in one transaction, then delete the files let go of."""
        self.require_writable()
        with self.index.transaction():
            before = self.input_files()
            if staging:
                staging.publish(self.most_bytes)
            yield
            released = before - self.input_files()
        if released:
            with self.index.transaction():
                for name in released - self.input_files():
                    if not self.index.query(
                        f"SELECT 1 FROM jobs WHERE {ACTIVE} AND instr(arguments, ?)", name
                    ):
                        self.index.query("DELETE FROM jobs WHERE instr(run, ?)", name)
                        self.files.remove(name)
            # Their results stay until the next such change, so that undoing a mistake repeats no work.
            self.prune(spared=released)

    def input_files(self) -> set[str]:
        return files_of([self._entry(name) for name in ENTRIES_WITH_FILES])


def _stage_visits(staging: Staging, log: Interactions) -> VisitsRef | None:
    if log.visits is None:
        return None
    ref = VisitsRef(digest_of("visits", log.visits))
    staging.write(ref.digest, partial(write_value, log.visits))
    return ref


def _place(candidate: CandidateRef, number: int) -> str:
    """Two files may hold equal vectors, so the digest alone does not tell runs apart."""
    return f"{candidate.name}/{number}/{candidate.runs[number].digest}"


def _completed(candidate: CandidateRef, file_names: dict[str, str], tables: dict[str, Any]) -> CandidateRef:
    places = [_place(candidate, number) for number in range(len(candidate.runs))]
    runs = (
        replace(run, file_name=file_names.get(place, ""), **tables.get(place, {}))
        for place, run in zip(places, candidate.runs, strict=True)
    )
    return CandidateRef(candidate.name, tuple(runs))


def _without_origin(run: Embeddings) -> Embeddings:
    bare = copy.copy(run)
    object.__setattr__(bare, "origin", None)
    return bare
