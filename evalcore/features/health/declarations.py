"""What the user says that runs were trained on."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass

from evalcore.domain import Candidate, Embeddings, InputError, LogSplit
from evalcore.domain.embeddings import log_key_of, read_log_key
from evalcore.domain.log_split import cutoff_ticks
from evalcore.domain.wording import listed
from evalcore.features.health.seen import tests_among
from evalcore.jobs import Study
from evalcore.store.refs import RunRef
from evalcore.study.settings import warn

CONTENT, TRAINING_PART, ALL = WORDS = ("content", "train", "all")
_NOTE = "trained on"


@dataclass(frozen=True)
class Declaration:
    """``text`` is one of ``WORDS``, a date, or empty once withdrawn. ``log_key`` names the training part it means."""

    text: str
    log_key: str = ""

    @classmethod
    def of(cls, text: str, split: LogSplit | None) -> "Declaration":
        """Refuse what is neither a word nor a time of this log."""
        text = str(text).strip()
        if text.lower() in ("", *WORDS):
            return cls(text.lower(), log_key_of(split) if split and text.lower() == TRAINING_PART else "")
        dated = ". A date needs a log with times."
        if split is not None and split.log.timestamps is not None:
            with suppress(InputError):
                cutoff_ticks(split.log, text)
                return cls(text)
            dated = ", or a date such as 2014-01-31 (the events before it)."
        raise InputError(
            f"{text!r} does not say what the vectors saw. "
            f"Use one of: content (no events), train (the training part), all (the whole log){dated}"
        )


def declarations(study: Study) -> dict[str, Declaration]:
    """Return them by the run's digest, so that one holds under any name, and outlives its run."""
    # Older studies have an entry for each candidate. Where two disagree on a run, a leak stands.
    entries = sorted((study.note(_NOTE) or {}).values(), key=lambda entry: entry[0] == ALL)
    return {digest: Declaration(text, log_key) for text, log_key, digests in entries for digest in digests}


def spoken_for(run: Embeddings | RunRef) -> list[str]:
    """Return the digests that a word about a run holds for. User vectors that come later need a word of their own."""
    return [run.digest, run.users.digest] if run.users else [run.digest]


def checked_declarations(
    trained_on: Mapping[str, str], names: Collection[str], split: LogSplit | None
) -> dict[str, Declaration]:
    """Refuse a name that is not among ``names``, and a text that does not fit the split."""
    if strangers := [name for name in trained_on if name not in names]:
        raise InputError(
            f"--trained-on names {strangers[0]!r}, which is no candidate. Name one of {listed(list(names), 9)}."
        )
    return {name: Declaration.of(text or "", split) for name, text in trained_on.items()}


def _is_outdone(new: Declaration, old: Declaration | None, split: LogSplit) -> bool:
    """Repeating a command with the target changed must not clear vectors that saw most of each tested visit."""
    if not (split.protocol.by_visit and new.log_key and old and old.log_key):
        return False
    return read_log_key(old.log_key)[1:] == ("event", None) and bool(tests_among(split, old.log_key))


def declare(
    study: Study, trained_on: Mapping[str, str], given: Mapping[str, Candidate] | None = None
) -> None:
    """Store all of these or none. An empty text withdraws one.

    Each holds for the runs that its candidate has now, as ``given`` or else in the study.
    """
    if not trained_on:
        return
    candidates, ref = given or study.candidates, study.log_split()
    said: dict[str, Declaration] = {}
    split = study.load(ref) if ref else None
    for name, new in checked_declarations(trained_on, candidates, split).items():
        if split and any(
            _is_outdone(new, declarations(study).get(run.digest), split) for run in candidates[name].runs
        ):
            warn(
                f"{name!r} was said to be trained on the last-event split's training part, and that stands. "
                f"If it was not, withdraw that first (--trained-on {name}=)."
            )
            continue
        if any(
            said.setdefault(each, new) != new for run in candidates[name].runs for each in spoken_for(run)
        ):
            raise InputError(
                f"{name!r} has the very vectors of another candidate, which you say saw something else. "
                "Say the same of both."
            )
    if not said.items() <= declarations(study).items():
        study.require_writable()
        with study.index.transaction():
            held = declarations(study) | said
            study.set_note(_NOTE, {run: [each.text, each.log_key, [run]] for run, each in held.items()})
