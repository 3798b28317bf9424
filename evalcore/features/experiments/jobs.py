"""The job behind the structure test: all runs of one pre-training, of which only the predictions are kept."""

import numpy as np
from numpy.typing import NDArray

from evalcore.domain import Catalogue, LabelSplit, LogSplit, Progress
from evalcore.features.experiments.structure_findings import CONTRASTIVE, VERSION
from evalcore.jobs.job import Arguments, job_kind
from evalcore.models import MODELS
from evalcore.pretrain import PRETRAINERS

_VERSION = [
    VERSION,
    *(PRETRAINERS[method].version for method in ("item2vec", "word2vec", "supervised")),
    *(MODELS.named(model).version for model in ("lr", "svm")),
]
_ITEMS_A_SECOND, _EVENTS_A_SECOND = 4_000, 100_000


def _seconds(arguments: Arguments) -> float:
    split = arguments["log_split"] if arguments["pretraining"] == CONTRASTIVE else None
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
    from evalcore.features.experiments.structure_heads import head_predictions, pretrained_runs

    trained = pretrained_runs(pretraining, log_split, catalogue, label_split, runs, progress)
    return head_predictions(trained, label_split)
