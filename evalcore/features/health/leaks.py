"""Which candidates saw the test events, and the way to a fair test.

A leak on record comes first, then a declaration, then a run's origin, then the check.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from evalcore.domain import Catalogue, Embeddings, InputError, Interactions, LogSplit, Origin, split_log
from evalcore.domain.digest import digest_of
from evalcore.domain.embeddings import Derived, Parent, read_log_key
from evalcore.domain.leak import QUESTION, LeakState
from evalcore.domain.log_split import cutoff_ticks
from evalcore.domain.wording import quoted
from evalcore.features.health.checks.findings import NOTE, OK, SERIOUS, Finding, Health
from evalcore.features.health.checks.leak_check import LeakCheck, check_leak
from evalcore.features.health.checks.user_leaks import check_users
from evalcore.features.health.declarations import (
    ALL,
    CONTENT,
    TRAINING_PART,
    Declaration,
    declarations,
    spoken_for,
)
from evalcore.features.health.jobs import leak_jobs
from evalcore.features.health.seen import tests_among, tests_before
from evalcore.jobs import Job, Study
from evalcore.store.refs import LogSplitRef, RunRef, TwoTowersRef, to_json
from evalcore.study.inputs import store_inputs

_OVERRULE = f"{QUESTION} If you know, say so (--trained-on: content, train, all or a date)."
_WORST_FIRST = ("leaked", "unknown", "clear")
_FINDINGS = {
    "leaked": (SERIOUS, "Saw the test events"),
    "clear": (OK, "No sign of the test events"),
    "unknown": (NOTE, "Cannot tell whether it saw the test events"),
}

Count = Callable[[Callable[[LogSplit, str], int | None], str], int | None]
Checked = RunRef | TwoTowersRef
"""What a check is about: a run's items, or its user vectors."""


@dataclass(frozen=True)
class Leak:
    """``cause`` follows the candidate's name and a colon. ``declared`` says that the user stated what it saw.

    ``until`` is a cutoff that would make it fair, and ``check`` the check, if the state rests on that.
    ``by_visit`` says that it was judged on a split by visits.
    """

    state: LeakState
    cause: str = ""
    declared: bool = False
    until: str | None = None
    check: LeakCheck | None = None
    by_visit: bool = False

    @property
    def remedy(self) -> str:
        if self.state != "leaked":
            return _OVERRULE if self.state == "unknown" else ""
        way = "evalcore split, or train, with --target visit" if self.by_visit else "evalcore split"
        retrain = f"Train it again on the training part ({way})"
        if self.until:
            return f"{retrain}, or test from {self.until} on (--cutoff)."
        return f"{retrain}. {_OVERRULE}" if self.check else f"{retrain}."

    @property
    def reason(self) -> str:
        return f"{self.cause} {self.remedy}".strip()

    def added_to(self, health: Health) -> Health:
        """Add this as one more finding, with the check's curve as its plot."""
        level, title = _FINDINGS[self.state]
        title = "Likely saw the test events" if self.state == "leaked" and self.check else title
        finding = Finding("leak", level, title, self.cause[:1].upper() + self.cause[1:], self.remedy)
        return health.with_finding(finding, self.check.curve if self.check else np.zeros(0, np.float32))


_UNCHECKED = Leak("unknown", "it has not been checked against a log.")


def leak_states(study: Study, names: Collection[str], split: LogSplitRef | None = None) -> dict[str, Leak]:
    """Judge each candidate as its worst run, by declarations, origins and finished checks. It starts nothing."""
    judge = _Judge.of(study, split)
    return {name: judge.candidate(name) for name in names}


def training_dates(study: Study, names: Collection[str]) -> dict[str, str]:
    """Return the date before which each candidate saw all its events, where there is one. The oldest comes first."""
    found, dates = {}, []

    def note_date(function: Any, given: str) -> int:
        dates.append(given if function is tests_before else read_log_key(given)[2] or "")
        return 0

    judge = replace(_Judge.of(study), count=note_date, checked=lambda run: None)
    for name in names:
        dates.clear()
        if study.log and judge.candidate(name).state == "clear" and dates and all(dates):
            found[name] = max((cutoff_ticks(study.load(study.log), date), date) for date in dates)
    return {name: found[name][1] for name in sorted(found, key=found.__getitem__)}


def leak_of_run(study: Study, name: str, run: int) -> Leak:
    """``run`` counts from 1."""
    return _Judge.of(study).run(study.candidates[name].runs[run - 1])


def leak_alone(run: Embeddings, split: LogSplit, declaration: Declaration | None) -> Leak:
    """Judge a run without a study. The check runs now, if it is needed."""
    declared = dict.fromkeys(spoken_for(run), declaration) if declaration else {}

    def checked(ref: Checked) -> LeakCheck:
        return (check_users if isinstance(ref, TwoTowersRef) else check_leak)(run, split)

    judge = _Judge(lambda count, given: count(split, given), declared, checked)
    return replace(judge.run(RunRef.of(run)), by_visit=split.protocol.by_visit)


def clear_on_record(
    study: Study, runs: Sequence[Embeddings], log: Interactions | None, catalogue: Catalogue | None
) -> bool:
    """Tell whether runs that are yet to be stored, with this log, are known to be clear without a check."""

    def count(function: Any, given: str) -> Any:
        try:
            return function(split_log(log, catalogue, study.protocol), given) if log else None
        except InputError:  # The study's cutoff may not fit a log that is meant for a new study.
            return None

    judge = _Judge(count, declarations(study), lambda run: None)
    return all(judge.run(RunRef.of(run)).state == "clear" for run in runs)


def leak_checks(
    study: Study, names: Collection[str], split: LogSplitRef | None = None
) -> list[Job[LeakCheck]]:
    """Return the checks of the runs of which nothing else tells."""
    judge, split, leak_job = _Judge.of(study, split), split or study.log_split(), leak_jobs(study)
    return [
        leak_job(checked, split, name)
        for name in names
        for run in judge.runs.get(name, ())
        for table, checked in _tables(run)
        if split and judge.known(table).state == "unknown"
    ]


def fair_cutoff(study: Study) -> str | None:
    """Find the earliest cutoff that clears every leaked candidate, leaks into no other and leaves users to test."""
    leaks, ref = leak_states(study, study.candidates), study.log_split()
    dates = [leak.until or "" for leak in leaks.values() if leak.state == "leaked"]
    if ref is None or not dates or not all(dates):
        return None

    def latest() -> str | None:
        split = study.load(ref)
        cutoff = max(dates, key=lambda date: cutoff_ticks(split.log, date))
        try:
            study.load(replace(ref, protocol=replace(ref.protocol, cutoff=cutoff))).require_cases()
        except InputError:
            return None
        return cutoff

    if not (cutoff := study.remember(digest_of("fair cutoff 1", to_json(ref), dates), latest)):
        return None
    later = _Judge.of(study, replace(ref, protocol=replace(ref.protocol, cutoff=cutoff)))
    for name, now in leaks.items():
        # What the check cleared of the last events may well have seen others after the cutoff.
        stays_clear = now.state == "clear" and now.check and (now.check.foreign or ref.protocol.cutoff)
        if (then := later.candidate(name).state) == "leaked" or (then == "unknown" and not stays_clear):
            return None
    return cutoff


def set_cutoff(study: Study, cutoff: str) -> None:
    store_inputs(study, protocol=replace(study.protocol, cutoff=cutoff), to_score=True)


@dataclass(frozen=True)
class _Judge:
    """``count`` applies a function of ``seen`` to the split, and gives None without a log.

    ``declared`` goes by digest, and ``checked`` gives a run's finished check.
    """

    count: Count
    declared: dict[str, Declaration]
    checked: Callable[[Checked], LeakCheck | None]
    by_visit: bool = False
    runs: dict[str, Sequence[RunRef]] = field(default_factory=dict)

    @classmethod
    def of(cls, study: Study, split: LogSplitRef | None = None) -> "_Judge":
        ref = split or study.log_split()

        def count(function: Any, given: str) -> int | None:
            if ref is None:
                return None
            # A run may have been trained on a split by visits, which takes their ids to rebuild.
            visits = [study.visits.digest] if study.visits else []
            key = digest_of(function.__name__, 1, to_json(ref), given, *visits)
            load_log: Any = study.load_log
            return study.remember(key, lambda: function(replace(study.load(ref), log=load_log()), given))

        leak_job = leak_jobs(study)

        def checked(run: Checked) -> LeakCheck | None:
            return study.result(leak_job(run, ref, "")) if ref else None

        runs: dict[str, Sequence[RunRef]] = {name: each.runs for name, each in study.candidates.items()}
        return cls(count, declarations(study), checked, study.protocol.by_visit, runs)

    def candidate(self, name: str) -> Leak:
        return _worst([self.run(run) for run in self.runs[name]])

    def run(self, run: RunRef) -> Leak:
        leaks = [self._with_check(self.known(table), checked) for table, checked in _tables(run)]
        return replace(_worst(leaks) if run.users else leaks[0], by_visit=self.by_visit)

    def known(self, run: RunRef) -> Leak:
        """Judge a run without its own check. A copy that lost its origin on the way has that of its twin."""
        twins = (each for runs in self.runs.values() for each in runs if each.digest == run.digest)
        origin = run.origin or next((each.origin for each in twins if each.origin), None)
        return self._told(self.declared.get(run.digest), origin)

    def _with_check(self, known: Leak, run: Checked) -> Leak:
        """A smaller size shows the check less than its parent did, so it cannot lift a doubt about the parent."""
        if known.state == "unknown" and (check := self.checked(run)):
            return _as_leak(check) if check.state == "leaked" or not known.check else known
        return known

    def _told(self, declaration: Declaration | None, origin: Origin | None) -> Leak:
        """The user's word overrules the check, but no leak that a training's record or a parent's word shows."""
        made = self._made(origin)
        if not (declaration and declaration.text) or (made.state == "leaked" and not made.check):
            return made
        return replace(self._declared(declaration) or made, declared=True)

    def _made(self, origin: Origin | None) -> Leak:
        if isinstance(origin, Derived):
            leaks = [
                replace(leak, cause=f"it was derived from {quoted(parent.name)}: {leak.cause}")
                for parent in origin.parents
                for leak in [self._parent(parent)]
            ]
            return _worst(leaks or [_UNCHECKED])
        if origin and origin.log_key is None:
            return Leak("clear", "it was trained here, and read no events.")
        return (origin and self._trained(origin.log_key or "", "it was trained")) or _UNCHECKED

    def _declared(self, declaration: Declaration) -> Leak | None:
        text = declaration.text
        if text == CONTENT:
            return Leak("clear", "you said that it was made from content alone.")
        if text == ALL:
            return Leak("leaked", "you said that it was trained on the whole log, test events included.")
        if text == TRAINING_PART and declaration.log_key:
            return self._trained(declaration.log_key, "you said that it was trained")
        if text == TRAINING_PART:
            # Said before there was a log, it is about no training part of one.
            has_log = self.count(_is_same_split, "") is not None
            return None if has_log else Leak("clear", "you said that it was trained on the training part.")
        if (seen := self.count(tests_before, text)) is None:
            return None
        said = f"you said that it was trained on the events before {text}"
        if seen:
            return Leak("leaked", f"{said}, which include {seen:,} of the test events.", until=text)
        return Leak("clear", f"{said}, and no test event is that early.")

    def _trained(self, log_key: str, start: str) -> Leak | None:
        if (seen := self.count(tests_among, log_key)) is None:
            return None
        if not seen:
            return Leak("clear", f"{start} on a training part that holds no test event.")
        _, target, cutoff = read_log_key(log_key)
        split = f"the cutoff {cutoff}" if cutoff else f"the last-{target} split"
        cause = f"{start} on the training part of {split}, which holds {seen:,} of the present test events."
        return Leak("leaked", cause, until=cutoff)

    def _parent(self, parent: Parent) -> Leak:
        """Judge a parent by what the study knows of its digest, or else as it stood when the child was made."""
        said = self.declared.get(parent.digest) or Declaration(parent.trained_on, parent.leak_key)
        run = RunRef(parent.digest, parent.n_items, parent.dim, parent.origin)
        leak = self._with_check(self._told(said, parent.origin), run)
        if leak.state != "unknown" or leak.check or not parent.leak or said.text != parent.trained_on:
            return leak
        if self.count(_is_same_split, parent.leak_key):
            return _as_leak(LeakCheck("leaked", "the vectors likely saw the test events."))
        return _as_leak(LeakCheck("unknown", "the vectors likely saw the test events of another split."))


def _tables(run: RunRef) -> list[tuple[RunRef, Checked]]:
    """Return the tables of a run that may have seen events, each with what its check takes."""
    return (
        [(run, run), (run.users, TwoTowersRef(run, run.users, cosine=False))] if run.users else [(run, run)]
    )


def _is_same_split(split: LogSplit, log_key: str) -> int:
    return int(read_log_key(log_key)[0] == split.training_key)


def _as_leak(check: LeakCheck) -> Leak:
    return Leak(check.state, check.reason, check=check)


def _worst(leaks: Sequence[Leak]) -> Leak:
    """Of leaks, a sure one comes first; of doubts, one that a check raised.

    It counts as declared if the user's word or a record speaks for every part.
    """
    worst = min(
        leaks,
        key=lambda leak: (_WORST_FIRST.index(leak.state), bool(leak.check) == (leak.state == "leaked")),
    )
    told = all(not leak.check and (leak.declared or leak.state != "unknown") for leak in leaks)
    # No cutoff cures a candidate of which one part saw it all.
    cured = all(leak.until for leak in leaks if leak.state == "leaked")
    return replace(
        worst, declared=told and any(leak.declared for leak in leaks), until=worst.until if cured else None
    )
