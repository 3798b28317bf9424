"""What the user says that candidates were trained on."""

from collections.abc import Mapping
from dataclasses import dataclass

from evalcore.domain import InputError, LogSplit
from evalcore.domain.embeddings import log_key_of
from evalcore.domain.log_split import cutoff_ticks
from evalcore.domain.wording import listed
from evalcore.jobs import Study

CONTENT, TRAINING_PART, ALL = WORDS = ("content", "train", "all")
_NOTE = "trained on"


@dataclass(frozen=True)
class Declaration:
    """``text`` is one of ``WORDS`` or a date. ``log_key`` names the training part in force when it was made."""

    text: str
    log_key: str = ""

    @classmethod
    def of(cls, text: str, split: LogSplit | None) -> "Declaration":
        """Refuses what is neither a word nor a time of this log."""
        text = str(text).strip()
        if text.lower() in WORDS:
            return cls(text.lower(), log_key_of(split) if split and text.lower() == TRAINING_PART else "")
        choices = "content (no events), train (the training part), all (the whole log)"
        if split is None or split.log.timestamps is None:
            raise InputError(
                f"{text!r} does not say what the vectors saw. Use one of: {choices}. A date needs a log with times."
            )
        try:
            cutoff_ticks(split.log, text)
        except InputError:
            raise InputError(
                f"{text!r} does not say what the vectors saw. Use one of: {choices}, or a date such as 2014-01-31 "
                "(the events before it)."
            ) from None
        return cls(text)


def declarations(study: Study) -> dict[str, Declaration]:
    """By candidate. One follows its vectors to a new name, and ends when they are replaced or added to."""
    stored, candidates, found = study.note(_NOTE) or {}, study.candidates, {}
    orphans = [entry for name, entry in stored.items() if name not in candidates]
    for name, candidate in candidates.items():
        for text, log_key, digests in [stored[name], *orphans] if name in stored else orphans:
            if all(run.digest in digests for run in candidate.runs):
                found[name] = Declaration(text, log_key)
                break
    return found


def declare(study: Study, trained_on: Mapping[str, str]) -> None:
    """Store all of these or none. An empty text withdraws a declaration."""
    if not trained_on:
        return
    candidates, held, ref = study.candidates, declarations(study), study.log_split()
    for name, text in trained_on.items():
        if name not in candidates:
            raise InputError(
                f"--trained-on names {name!r}, which is no candidate. Name one of {listed(list(candidates), 9)}."
            )
        held.pop(name, None)
        if text:
            held[name] = Declaration.of(text, study.load(ref) if ref else None)
    if held != declarations(study):
        runs = {name: [run.digest for run in candidates[name].runs] for name in held}
        study.set_note(_NOTE, {name: [each.text, each.log_key, runs[name]] for name, each in held.items()})
