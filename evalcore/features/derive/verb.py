"""The verb ``derive``."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from evalcore.domain import Progress
from evalcore.features.derive.files import free_folders, write_files
from evalcore.features.derive.result import Derivation
from evalcore.features.derive.workflow import Derive, Dims, Weights
from evalcore.jobs import Study
from evalcore.present.progress import shown_progress
from evalcore.readers.options import DEFAULTS, ReadOptions
from evalcore.study.digests import inputs_of
from evalcore.study.draft import working_in
from evalcore.study.inputs import folder_of, store_inputs
from evalcore.study.settings import SPLITTING, remembered, require_applied, warn_idle


def derive(
    candidates: Any,
    *,
    truncate: Dims = None,
    pca: Dims = None,
    int8: bool = False,
    binary: bool = False,
    concat: bool = False,
    weights: Weights = None,
    out: str | Path | None = None,
    force: bool = False,
    study: str | Path | Study | None = None,
    options: ReadOptions = DEFAULTS,
    progress: Progress | None = None,
) -> Derivation:
    """Make smaller or joined candidates, run by run. With no step, make the usual sizes of each.

    The steps go in this order: join, drop dimensions, lower the precision. Each width is made at each precision.

    Args:
        candidates: A list of files, folders of runs or tables, or a mapping from names to a run or a list of
            runs. With a study, the names of its candidates will do.
        truncate: Keep the first so many dimensions. A list makes a candidate of each.
        pca: Keep so many principal components. A list makes a candidate of each.
        int8: Store one byte a dimension.
        binary: Store one bit a dimension: whether it is above zero.
        concat: Join all the candidates side by side, each centred and scaled alike.
        weights: A number for each part of a join, or ``"auto"`` to tune them on the validation events of the
            study's log, for the study's use.
        out: A folder, which gets a folder for each new candidate: its compact runs and their transforms.
        force: Replace other files than those that the same steps made of candidates of the same names.
        study: A folder that keeps the parents and the new candidates, and knows what the parents saw.
        options: Answers to a reader's questions.
        progress: Called with the share done and the current step.
    """
    workflow = Derive(truncate=truncate, pca=pca, int8=int8, binary=binary, concat=concat, weights=weights)
    if out is None:
        warn_idle("--out", force=force)
    study_folder = folder_of(study)
    with working_in(study) as study, shown_progress(progress) as report:
        require_applied(study, options, embeddings=candidates)
        report(0.0, "reading the inputs")
        names = store_inputs(study, candidates=candidates, options=options).names
        workflow = replace(workflow, names=names or ())
        inputs, children = [candidates, options], workflow.children(study)
        folders = {} if out is None else free_folders(study, Path(out), children, inputs, force, study_folder)
        remembered(study, SPLITTING)
        derivation = replace(workflow.run(study, report), inputs=inputs_of(study, workflow.names))
    for name, folder in folders.items():
        write_files(study, name, folder)
    return replace(derivation, _folders=folders)
