"""The verbs ``stability``, ``ship`` and ``explore``."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from evalcore.domain import Candidate, InputError, Progress
from evalcore.features.health.declarations import declare
from evalcore.features.stability.choices import first_swap_models, reads_log, swap_models, swap_models_named
from evalcore.features.stability.drift.summary import ONE_RUN
from evalcore.features.stability.explore import Exploration
from evalcore.features.stability.runs import RunStability
from evalcore.features.stability.ship.checks import DEFAULT_MAX_LOST, Thresholds
from evalcore.features.stability.ship.result import ShipCheck, is_ours
from evalcore.features.stability.workflow import CheckVersion, Explore, MeasureRuns
from evalcore.jobs import Study
from evalcore.present.progress import shown_progress
from evalcore.readers import read_runs, unused_name
from evalcore.readers.options import DEFAULTS, ReadOptions
from evalcore.study.digests import inputs_of
from evalcore.study.draft import working_in
from evalcore.study.inputs import changed_protocol, store_inputs
from evalcore.study.outputs import require_output, write_file
from evalcore.study.settings import SPLITTING, TESTING, is_held_name, remembered, require_applied, warn_idle


def stability(
    runs: Any,
    *,
    catalogue: Any = None,
    log: Any = None,
    swap: str | Sequence[str] | None = None,
    target: str | None = None,
    study: str | Path | Study | None = None,
    options: ReadOptions = DEFAULTS,
    progress: Progress | None = None,
) -> RunStability:
    """Measure how far independent runs of one method agree, and how much of the difference is rotation.

    Args:
        runs: A folder, a list of files or tables, or the name of one of the study's candidates.
        catalogue: Items, as a path or a table: titles, and labels for the swap test.
        log: Events, as a path or a table: popularity, and the swap test of a recommender.
        swap: The models of the swap test, or ``"none"``. By default the first classifier if there are labels,
            and otherwise the first recommender if there is a log.
        target: What is held out: each ``event`` alone (the default) or a whole ``visit``. A study remembers it.
        study: A folder that keeps the results, and supplies a log or catalogue that is left out. Runs that it
            lacks join it as a candidate, and never replace another.
        options: Answers to a reader's questions.
        progress: Called with the share done and the current step.
    """
    named = None if swap is None else swap_models_named(swap)
    with shown_progress(progress) as report, working_in(study) as draft:
        report(0.0, "reading the inputs")
        (name,) = _store(
            draft, {"runs": runs}, log, catalogue, options, by_file=study is not None, target=target
        )
        models = swap_models(draft)[:1] if named is None else named
        remembered(draft, TESTING if models else SPLITTING, events=log, target=target)
        found = MeasureRuns(name, models, strict=swap is not None).run(draft, report)
        return replace(found, inputs=inputs_of(draft, [name]))


def ship(
    old: Any,
    new: Any,
    *,
    catalogue: Any = None,
    log: Any = None,
    swap: str | Sequence[str] | None = None,
    use: str | None = None,
    trained_on: str | Mapping[str, str] | None = None,
    min_overlap: float | None = None,
    max_loss: float | None = None,
    max_lost: float = DEFAULT_MAX_LOST,
    report: str | Path | None = None,
    force: bool = False,
    target: str | None = None,
    study: str | Path | Study | None = None,
    options: ReadOptions = DEFAULTS,
    progress: Progress | None = None,
) -> ShipCheck:
    """Say whether a new version of the vectors, once aligned, can replace the old one.

    Args:
        old: The vectors in use: a run, several with the served one first, or the name of a study's candidate.
        new: Their replacement, in any of the same forms.
        catalogue: Items, as a path or a table: titles, and labels for the swap test.
        log: Events, as a path or a table: to weigh lost and moved items, and for the swap test of a recommender.
        swap: The models of the swap test, or ``"none"``. By default the first classifier if there are labels,
            and the first recommender if there is a log.
        use: ``"neighbours"`` tests an index of similar items on the log, and no model unless ``swap`` names one.
        trained_on: What the new version has seen: ``content``, ``train``, ``all`` or a date; or that for each of
            ``"old"`` and ``"new"``. It overrules the check for leaks. Only events after the dates are tested.
        min_overlap: The least neighbour overlap to accept. By default, what run noise explains.
        max_loss: The share of its score that a model or the index may lose. By default, 5% beyond what a rerun costs.
        max_lost: The share of the items, or with a log of their events, that may be lost.
        report: An HTML file to write. It replaces an earlier such report.
        force: Let the report replace any other file too.
        target: What is held out: each ``event`` alone (the default) or a whole ``visit``. A study remembers it.
        study: A folder that keeps the results, and supplies a log or catalogue that is left out. Runs that it
            lacks join it as a candidate, and never replace another.
        options: Answers to a reader's questions.
        progress: Called with the share done and the current step.
    """
    thresholds = Thresholds(min_overlap=min_overlap, max_loss=max_loss, max_lost=max_lost)
    if use not in (None, "neighbours"):
        raise InputError(f"There is no check for the use {use!r}. Give neighbours, or a model with --swap.")
    said = {"new": trained_on} if isinstance(trained_on, str) else trained_on or {}
    if strangers := said.keys() - {"old", "new"}:
        raise InputError(f"--trained-on names {min(strangers)!r}. Write old=WHAT or new=WHAT.")
    if report:
        folder = Path(study) if isinstance(study, str | Path) else None
        require_output(Path(report), [old, new, catalogue, log, options], is_ours, force=force, study=folder)
    named = None if swap is None else swap_models_named(swap)
    with shown_progress(progress) as step, working_in(study) as draft:
        step(0.0, "reading the inputs")
        sides = {"old version": old, "new version": new}
        old, new = _store(draft, sides, log, catalogue, options, by_file=study is not None, target=target)
        models = named or (first_swap_models(draft) if named is None and not use else [])
        if not (models or use):
            warn_idle("a swap test", max_loss=max_loss is not None)
        declare(draft, {old if side == "old" else new: text for side, text in said.items()})
        if not (use or any(map(reads_log, models)) or "old" in said):
            warn_idle("a recommender's swap test", trained_on=bool(said))
        remembered(draft, TESTING if models or use else SPLITTING, events=log, target=target)
        found = CheckVersion(old, new, models, thresholds, bool(use)).run(draft, step)
    if report:
        write_file(Path(report), found.to_html().encode())
    return found


def explore(
    left: Any,
    right: Any,
    *,
    catalogue: Any = None,
    log: Any = None,
    umap: bool = False,
    study: str | Path | Study | None = None,
    options: ReadOptions = DEFAULTS,
    progress: Progress | None = None,
) -> Exploration:
    """Set two tables of vectors side by side.

    Args:
        left: A file, a table, or the name of one of the study's candidates. Of several runs, the first is drawn.
        right: The other side, in any of the same forms.
        catalogue: Items, as a path or a table, for titles and labels.
        log: Events, as a path or a table, for popularity.
        umap: Draw UMAP's maps, which take minutes, and not PCA's.
        study: A folder that keeps the results, and supplies a log or catalogue that is left out. Runs that it
            lacks join it as a candidate, and never replace another.
        options: Answers to a reader's questions.
        progress: Called with the share done and the current step.
    """
    with shown_progress(progress) as report, working_in(study) as draft:
        report(0.0, "reading the inputs")
        sides = {"left": left, "right": right}
        left, right = _store(draft, sides, log, catalogue, options, by_file=study is not None)
        remembered(draft, SPLITTING, events=log)
        return replace(Explore(left, right, umap).run(draft, report), inputs=inputs_of(draft, [left, right]))


def _store(
    study: Study,
    sources: Mapping[str, Any],
    log: Any,
    catalogue: Any,
    options: ReadOptions,
    *,
    by_file: bool,
    target: str | None = None,
) -> list[str]:
    """Put the inputs in the study, and return the candidate's name for each source. ``sources`` is by role.

    A source may name a candidate, and runs that the study holds keep their name. Others are named after their
    file if ``by_file``, or else their role, and take a number rather than another candidate's place.
    """
    require_applied(study, options, embeddings=[*sources.values()], log=log, catalogue=catalogue)
    names: list[str] = []
    new: list[Candidate] = []
    held = {name: [run.digest for run in each.runs] for name, each in study.candidates.items()}
    for role, source in sources.items():
        if isinstance(source, list | tuple) and len(source) == 1 and is_held_name(study, source[0]):
            source = source[0]
        if is_held_name(study, source):
            names.append(str(source))
            continue
        found = _read((by_file and _name_of(source)) or role, source, options)
        digests = [run.digest for run in found.runs]
        if len(sources) == len(digests) == 1:
            raise InputError(ONE_RUN)
        # Two sides never share a name by chance, since a candidate against itself means its second run.
        if same := [name for name in held if held[name] == digests and name not in names]:
            names.append(same[0])
            continue
        earlier = held.get(found.name, [])
        has_grown = len(sources) == 1 and earlier == digests[: len(earlier)]
        names.append(found.name if has_grown else unused_name(found.name, [*held, *names]))
        new.append(Candidate(names[-1], found.runs))
    protocol = changed_protocol(study, target=target)
    store_inputs(
        study, log=log, catalogue=catalogue, candidates=new or None, protocol=protocol, options=options
    )
    return names


def _read(name: str, source: Any, options: ReadOptions) -> Candidate:
    runs = read_runs(source, options)
    if len(dims := sorted({run.dim for run in runs})) > 1:
        raise InputError(
            f"Runs of one method have one dimension, and these have {', '.join(map(str, dims))}. To compare two "
            "versions of different dimensions, give them to the ship check as old and new."
        )
    return Candidate(name, tuple(runs))


def _name_of(source: Any) -> str:
    """Return the file's name, or that of the folder that holds the files. Tables in memory have none."""
    paths = source if isinstance(source, list | tuple) else [source]
    if not paths or not all(isinstance(path, str | Path) for path in paths):
        return ""
    common = Path(os.path.commonpath([os.path.abspath(path) for path in paths]))
    return common.name if common.is_dir() else common.stem
