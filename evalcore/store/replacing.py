"""What to say when new data takes the place of a study's own."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from evalcore.domain.wording import counted, quoted
from evalcore.store.refs import CandidateRef, CatalogueRef, LogRef

if TYPE_CHECKING:
    from evalcore.store.inputs import Inputs

Held = LogRef | CatalogueRef | CandidateRef


def held_by(study: "Inputs") -> dict[str, Held]:
    """A study's inputs, by what a sentence calls them."""
    data = {"the log": study.log, "the catalogue": study.catalogue, "the recall set": study.recall_set}
    candidates = {f"the candidate {quoted(name)}": ref for name, ref in study.candidates.items()}
    return {name: ref for name, ref in data.items() if ref} | candidates


def replacements(before: Mapping[str, Held], after: Mapping[str, Held]) -> list[str]:
    """A sentence, with both sizes, for each input whose content is gone. Give ``held_by`` at two moments."""
    return [
        f"Replaced {name} ({_size(old)}) with a different one ({_size(after[name])})."
        for name, old in before.items()
        if name in after and not _digests(old) <= _digests(after[name])
    ]


def _digests(ref: Held) -> set[str]:
    return {run.digest for run in ref.runs} if isinstance(ref, CandidateRef) else {ref.digest}


def _size(ref: Held) -> str:
    if isinstance(ref, LogRef):
        return f"{counted(ref.n_events, 'event')} by {counted(ref.n_users, 'user')}"
    if isinstance(ref, CatalogueRef):
        return counted(ref.n_items, "item")
    most = max(run.n_items for run in ref.runs)
    about = "up to " if any(run.n_items < most for run in ref.runs) else ""
    return f"{counted(len(ref.runs), 'run')} of {about}{counted(most, 'item')} in {counted(ref.dim, 'dimension')}"
