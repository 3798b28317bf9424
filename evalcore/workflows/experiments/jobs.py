"""The job behind the structure test: all runs of one pre-training, of which only the predictions are kept."""

import numpy as np
from numpy.typing import NDArray

from evalcore import models as retrain
from evalcore.domain import Catalogue, LabelSplit, LogSplit, Progress
from evalcore.jobs.job import Arguments, job_kind
from evalcore.pretrain import METHODS
from evalcore.workflows.experiments import structure_statistics as structure

_VERSION = [
    structure.VERSION,
    *(METHODS[method].version for method in ("item2vec", "word2vec", "supervised")),
    *(retrain.VERSIONS[model] for model in retrain.CLASSIFIERS),
]
_ITEMS_A_SECOND, _EVENTS_A_SECOND = 4_000, 100_000


def _seconds(arguments: Arguments) -> float:
    split = arguments["log_split"] if arguments["pretraining"] == structure.CONTRASTIVE else None
    a_run = arguments["catalogue"].n_items / _ITEMS_A_SECOND + (
        split.log.n_events / _EVENTS_A_SECOND if split else 0
    )
    return float(3 + arguments["runs"] * a_run)


@job_kind(version=lambda arguments: _VERSION, seconds=_seconds)
def structure_heads(
    pretraining: str,
    log_split: LogSplit | None,
    catalogue: Catalogue,
    label_split: LabelSplit,
    runs: int,
    progress: Progress,
) -> NDArray[np.int32]:
    from evalcore.workflows.experiments.served_heads import head_predictions

    return head_predictions(pretraining, log_split, catalogue, label_split, runs, progress)
