"""No setting acts, or fails to act, in silence: those that a study remembers, and those that have nothing to act on."""

import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evalcore.domain import InputError, Protocol
from evalcore.domain.own_test import has_joined_test
from evalcore.domain.visits import is_of_baskets
from evalcore.domain.wording import comma_list, counted, listed, quoted
from evalcore.jobs import Study
from evalcore.readers.options import DEFAULTS, ROLES, ReadOptions
from evalcore.readers.source import printable

EVENT_KINDS = "kinds of event"
SPLITTING = ("events", "cutoff", "target", "test")
TESTING = (*SPLITTING, "exclude_seen", "max_users", "recall_set", "repeats", "relevant", "similarity")

# The options that choose what a file's data is, by the kinds of file that they act on.
_CHOOSING: dict[str, list[str]] = {
    "events": ["log"],
    "dates": ["log"],
    "labels": ["catalogue"],
    "drop_zero": ["embeddings"],
    "drop_bad": [*ROLES],
}
# Those that only say how to decode one.
_DECODING: dict[str, list[str]] = {
    **{name: ["embeddings"] for name in ("ids", "row_numbers", "packed_bits")},
    **{name: [*ROLES, "other"] for name in ("part", "header", "encoding", "delimiter")},
}


def warn(sentence: str) -> None:
    logging.getLogger("evalcore").warning("%s", printable(sentence))


def remembered(study: Study, used: tuple[str, ...], **given: Any) -> None:
    """Say which of the ``used`` settings come from the study. ``given`` are the caller's."""
    for name, words in _settings(study):
        if name in used and given.get(name) is None:
            warn(f"From the study: {words}.")
    warn_idle("a log", target=given.get("target") and not study.log)
    is_unsaid = "target" in used and given.get("target", "") is None and not study.protocol.by_visit
    if is_unsaid and given.get("events") is not None and (log := study.load_log()) and is_of_baskets(log):
        warn("In this log of baskets, the next event only completes one. To test whole ones: --target visit.")


def warn_idle(lacking: str, **is_given: Any) -> None:
    """Warn of the arguments that are given though what they act on is ``lacking``."""
    for name in filter(is_given.get, is_given):
        warn(f"{_flag(name)} has no effect without {lacking}.")


def require_applied(study: Study | None, options: ReadOptions, **sources: Any) -> None:
    """Options act on files as they are read. ``sources`` are what the verb is given, by kind, or as ``other``.

    An option with no file to act on is refused if it would have changed the study's data, and otherwise warned of.
    """
    read = {kind for kind, source in sources.items() if _holds_data(study, source)}
    held = {"log": study.log, "catalogue": study.catalogue, "embeddings": study.candidates} if study else {}
    wanted: dict[str, tuple[list[str], bool]] = {
        _flag(name): (kinds, name in _CHOOSING)
        for name, kinds in (_CHOOSING | _DECODING).items()
        if (value := getattr(options, name)) is not getattr(DEFAULTS, name)
        and not (name == "events" and not value)
    }
    for key in options.columns:
        kind, _, role = key.rpartition(".")
        with_role = [each for each in ROLES if role in ROLES[each]]
        kind = "other" if kind in ("rankings", "scores") else kind
        wanted[f"--column {key}"] = [kind] if kind else [*with_role, "other"], True
    if study and options.events and sorted(comma_list(options.events)) == sorted(event_kinds(study)):
        del wanted["--events"]  # They are the kinds that the study's log was read with.
    for flag, (kinds, chooses) in wanted.items():
        if read.isdisjoint(kinds):
            if chooses and (stored := next(filter(held.get, kinds), None)):
                raise InputError(
                    f"{flag} acts on a file as it is read, and cannot change the {stored} that the study holds. "
                    f"Give the file of the {stored} again with {flag}, or leave {flag} out."
                )
            warn(f"{flag} has no effect, since no file that it acts on is given.")


def is_held_name(study: Study | None, source: Any) -> bool:
    """Say whether the source names one of the study's candidates. A file goes before a name."""
    is_word = isinstance(source, str | Path) and not os.path.exists(source)
    return is_word and study is not None and str(source) in study.candidates


def event_kinds(study: Study) -> list[str]:
    """Return the kinds of event that count in the study's log, or none if no choice of them is on record."""
    return list(study.note(EVENT_KINDS) or ()) if study.log else []


def has_test_file(study: Study) -> bool:
    """Say whether test events were joined to the study's log."""
    return bool(study.log and "marks" in study.log.columns and has_joined_test(study.load(study.log)))


def _settings(study: Study) -> Iterator[tuple[str, str]]:
    """Yield each setting that is not at its default: its argument's name, and words that say how to change it."""
    protocol, usual = study.protocol, Protocol()
    if kinds := event_kinds(study):
        remedy = "give the log again with --events"
        yield "events", f"only events of the kind {listed(kinds, 12)} count ({remedy})"
    if (day := protocol.cutoff) and study.log:
        yield "cutoff", f"events from {day} on are held out (--cutoff moves that, and --cutoff '' drops it)"
    if protocol.by_visit and study.log:
        yield "target", "whole visits are held out (--target event holds out single events)"
    if has_test_file(study):
        yield "test", "your own test events are the test (compare --test '' drops them)"
    if protocol.exclude_seen and study.log:
        yield "exclude_seen", "items that a user has seen are not ranked (compare --include-seen)"
    if protocol.max_users != usual.max_users and study.log:
        yield "max_users", f"at most {protocol.max_users:,} users are tested (compare --max-users)"
    if study.recall_set:
        yield "recall_set", f"wide-deep ranks a recall set of {counted(study.recall_set.n_events, 'pair')}"
    if protocol.repeats != usual.repeats and study.label_split():
        yield "repeats", f"the labelled items get {counted(protocol.repeats, 'split')}"
    if protocol.relevant and study.judgements:
        yield "relevant", f"Recall and MRR count grades from {protocol.relevant:g} up (--relevant)"
    if protocol.similarity:
        yield "similarity", f"query and user vectors meet items by their {protocol.similarity} (--similarity)"
    if use := study.note("use"):
        yield "use", f"the use is {use} (--use)"
    if (name := study.note("current")) in study.candidates:
        yield "current", f"{quoted(name)} is in production (--current names another, and --current '' none)"


def _holds_data(study: Study | None, source: Any) -> bool:
    if isinstance(source, list | tuple):
        return any(_holds_data(study, each) for each in source)
    return source is not None and not is_held_name(study, source)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
