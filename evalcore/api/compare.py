"""The verb ``compare``."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from evalcore.api.comparison import Comparison
from evalcore.api.opening import opened, replacing_aloud
from evalcore.api.progress import shown_progress
from evalcore.api.saving import input_paths
from evalcore.compare.caveats import failure_notes
from evalcore.compare.findings import task_of
from evalcore.compare.graders import METRICS
from evalcore.domain import (
    Candidate,
    Catalogue,
    InputError,
    Interactions,
    Progress,
    Protocol,
    split_labels,
    split_log,
)
from evalcore.kernel import DEFAULT_ALPHA
from evalcore.metrics.correction import DEFAULT_CLIP, require_clip
from evalcore.metrics.item_lists import recalled_items
from evalcore.readers import ReadOptions, iter_candidates, read_catalogue, read_log
from evalcore.readers.options import DEFAULTS
from evalcore.study import Study
from evalcore.study.checkup import health_checks
from evalcore.study.gather import Gathering
from evalcore.study.plan import Plan, require_alpha, require_models


def compare(
    candidates: Any = None,
    *,
    log: Any = None,
    catalogue: Any = None,
    retrain: str | Sequence[str] = (),
    seeds: int = 1,
    shortlist: bool = False,
    metric: str | Sequence[str] = (),
    alpha: float = DEFAULT_ALPHA,
    popularity_correction: bool = False,
    clip: float = DEFAULT_CLIP,
    cutoff: str | None = None,
    exclude_seen: bool | None = None,
    max_users: int | None = None,
    recall_set: Any = None,
    study: str | Path | Study | None = None,
    scheduler: str | None = None,
    options: ReadOptions = DEFAULTS,
    progress: Progress | None = None,
) -> Comparison:
    """Score candidates by both kernel scores and by the models in ``retrain``, and say which to use.

    ``candidates`` is a list of files, folders of runs or tables, or a mapping from names to a run or a list of
    runs. ``log`` turns on the recommend task, and a ``catalogue`` with labels the classify task. With
    ``shortlist``, only the candidates that could still win are retrained. A ``study`` folder keeps the results,
    and supplies whatever input or protocol setting is left out.
    """
    models, metrics = _words(retrain), _metrics(metric)
    require_alpha(alpha)
    require_clip(clip)
    require_models(models, seeds)
    inputs = tuple(input_paths([candidates, log, catalogue, recall_set, options]))
    study = opened(study, scheduler)
    protocol = _changed(study.protocol, cutoff, exclude_seen, max_users)
    if candidates is None and not study.candidates:
        raise InputError(
            "There is nothing to compare. Give one file, or one folder of runs, for each candidate."
        )
    with shown_progress(progress) as report:
        report(0.0, "reading the inputs")
        wanted = [*models, *metrics.values()]
        names = _store(study, candidates, log, catalogue, recall_set, protocol, options, wanted)
        plan = Plan(study, alpha, names)
        asked = dict.fromkeys(models, seeds)

        def gathered() -> Comparison:
            # A study that is asked for as a whole shows all that it holds.
            shown = None if candidates is None else asked
            return Comparison.of(
                Gathering(study, plan, clip if popularity_correction else None, shown), metrics
            )

        middle = 0.2 if models else 1.0
        first = [*plan.kernel_jobs(), *health_checks(study, plan.candidates)]
        study.run(first, lambda share, step: report(share * middle, step))
        screened = gathered()
        if not screened.tasks:
            raise InputError(" ".join(failure_notes(screened)))
        jobs = []
        for model in models:
            chosen = screened.shortlist(task_of(model)) if shortlist else None
            jobs += plan.retrain_jobs([model], seeds, chosen)
        study.run(jobs, lambda share, step: report(middle + share * (1 - middle), step))
        return replace(gathered(), _inputs=inputs)


def _changed(
    protocol: Protocol, cutoff: str | None, exclude_seen: bool | None, max_users: int | None
) -> Protocol:
    return replace(
        protocol,
        cutoff=protocol.cutoff if cutoff is None else str(cutoff) or None,
        exclude_seen=protocol.exclude_seen if exclude_seen is None else bool(exclude_seen),
        max_users=protocol.max_users if max_users is None else max_users,
    )


def _store(
    study: Study,
    candidates: Any,
    log: Any,
    catalogue: Any,
    recall_set: Any,
    protocol: Protocol,
    options: ReadOptions,
    wanted: Sequence[str],
) -> list[str] | None:
    """Check everything before the study changes. Returns the names of the candidates that were given."""
    if protocol == study.protocol and all(each is None for each in (candidates, log, catalogue, recall_set)):
        _require_tasks(study.log is not None, study.label_split() is not None, wanted)
        return None
    log = None if log is None else read_log(log, options)
    catalogue = None if catalogue is None else read_catalogue(catalogue, options)
    recall_set = None if recall_set is None else read_log(recall_set, replace(options, columns={}))
    events = study.load(study.log) if log is None and study.log else log
    items = study.load(study.catalogue) if catalogue is None and study.catalogue else catalogue
    _require_tasks(events is not None, items is not None and items.has("label"), wanted)
    _require_cases(events, items, protocol, recall_set)
    known = [each.item_ids for each in (events, items) if each is not None]
    runs = () if candidates is None else _matching(iter_candidates(candidates, options), known)
    with replacing_aloud(study):
        added = study.update(
            log=log, catalogue=catalogue, recall_set=recall_set, protocol=protocol, candidates=runs
        )
    return None if candidates is None else [candidate.name for candidate in added]


def _require_tasks(has_log: bool, has_labels: bool, wanted: Sequence[str]) -> None:
    if not has_log and not has_labels:
        raise InputError(
            "There is no task to compare on. Give a log (--log) to recommend the next item, or a catalogue with a "
            "label column (--catalogue) to classify items."
        )
    for name in wanted:
        if not (has_log if task_of(name) == "recommend" else has_labels):
            needs = "a log (--log)" if not has_log else "a catalogue with a label column (--catalogue)"
            raise InputError(f"{name} needs {needs}. Give one, or leave {name} out.")


def _require_cases(
    log: Interactions | None, catalogue: Catalogue | None, protocol: Protocol, recall_set: Interactions | None
) -> None:
    """With both tasks, one whose data is too thin fails alone, later, and the other stands."""
    labelled = catalogue is not None and catalogue.has("label")
    if log is None:
        if protocol.cutoff or recall_set is not None:
            raise InputError(
                "A cutoff and a recall set belong to a log, and there is none. Give one with --log."
            )
        if catalogue is not None:
            split_labels(catalogue, protocol)
    elif protocol.cutoff or recall_set is not None or not labelled:
        split = split_log(log, catalogue, protocol)
        split.require_cases()
        if recall_set is not None:
            recalled_items(recall_set, split, split.test)


def _matching(candidates: Iterable[Candidate], known: Sequence[pd.Index]) -> Iterator[Candidate]:
    empty = True
    for candidate in candidates:
        empty = False
        for run in candidate.runs:
            if not any((run.rows_for(item_ids) >= 0).any() for item_ids in known):
                raise InputError(
                    f"{candidate.name}: none of its {len(run):,} ids (first: {run.item_ids[0]!r}) is among the items "
                    f"to score (first: {known[0][0]!r}). Use the same item ids in every file."
                )
        yield candidate
        del candidate, run  # Or they would stay in memory while the next is read.
    if empty:
        raise InputError(
            "The list of candidates is empty. Give one file, folder or table for each candidate."
        )


def _words(names: str | Sequence[str]) -> list[str]:
    parts = [names] if isinstance(names, str) else names
    return list(
        dict.fromkeys(word.strip().lower() for part in parts for word in part.split(",") if word.strip())
    )


def _metrics(names: str | Sequence[str]) -> dict[str, str]:
    chosen: dict[str, str] = {}
    known = sum(METRICS.values(), ())
    for name in _words(names):
        if name not in known:
            raise InputError(f"There is no metric {name!r}. Choose among {', '.join(known)}.")
        if (other := chosen.setdefault(task_of(name), name)) != name:
            raise InputError(
                f"A verdict goes by one metric, not by both {other} and {name}. Name one for each task."
            )
    return chosen
