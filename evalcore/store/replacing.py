"""What to say when new data takes the place of a study's own."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from evalcore.domain.wording import counted, quoted
from evalcore.store.own_results import OwnResult
from evalcore.store.refs import CandidateRef, CatalogueRef, LogRef

if TYPE_CHECKING:
    from evalcore.store.inputs import Inputs

Data = LogRef | CatalogueRef | CandidateRef
Held = Data | OwnResult


def held_by(study: "Inputs") -> dict[str, Held]:
    """A study's inputs, by what a sentence calls them."""
    data = {"the log": study.log, "the catalogue": study.catalogue, "the recall set": study.recall_set}
    candidates = {f"the candidate {quoted(name)}": ref for name, ref in study.candidates.items()}
    results = {f"your model's results for {quoted(name)}": each for name, each in study.own_results.items()}
    return {**{name: ref for name, ref in data.items() if ref}, **candidates, **results}


def replacements(before: Mapping[str, Held], after: Mapping[str, Held]) -> list[str]:
    """A sentence, with both sizes, for each input whose content is gone. Give ``held_by`` at two moments."""
    sentences = []
    for name, old in before.items():
        new = after.get(name)
        if isinstance(old, OwnResult) or isinstance(new, OwnResult):
            if isinstance(new, OwnResult) and new.outdated and new != old:
                sentences.append(f"Dropped {name}, which came from the earlier vectors.")
        elif new and not _digests(old) <= _digests(new):
            sentences.append(f"Replaced {name} ({_size(old)}) with a different one ({_size(new)}).")
    return sentences


def _digests(ref: Data) -> set[str]:
    return {run.digest for run in ref.runs} if isinstance(ref, CandidateRef) else {ref.digest}


def _size(ref: Data) -> str:
    if isinstance(ref, LogRef):
        return f"{counted(ref.n_events, 'event')} by {counted(ref.n_users, 'user')}"
    if isinstance(ref, CatalogueRef):
        return counted(ref.n_items, "item")
    most = max(run.n_items for run in ref.runs)
    about = "up to " if any(run.n_items < most for run in ref.runs) else ""
    return f"{counted(len(ref.runs), 'run')} of {about}{counted(most, 'item')} in {counted(ref.dim, 'dimension')}"
