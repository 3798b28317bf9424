"""The jobs that train one run, and encode its queries."""

from evalcore.domain import Catalogue, Embeddings, LabelSplit, LogSplit, Origin, Progress, Queries
from evalcore.jobs.job import Arguments, job_kind
from evalcore.pretrain import PRETRAINERS, complete_settings, train_run
from evalcore.pretrain.prompts import run_version

# First guesses at one core's pace; a study corrects them by the jobs that it has finished.
_PAIR_VALUES_A_SECOND = 1.5e9
_WORDS_AN_ITEM = 10
_QUERIES_A_SECOND = 100


def _seconds(arguments: Arguments) -> float:
    settings, split, catalogue = arguments["settings"], arguments["log_split"], arguments["catalogue"]
    n_items = catalogue.n_items if catalogue else 0
    if pace := PRETRAINERS[arguments["method"]].items_a_second:
        return 10 + n_items / pace
    tokens = (split.log.n_events if split else 0) + n_items * _WORDS_AN_ITEM
    pairs = tokens * settings.get("epochs", 1) * (settings.get("window", 3) + 1)
    return 0.5 + pairs * (settings.get("negatives", 0) + 1) * max(settings["dim"], 16) / _PAIR_VALUES_A_SECOND


def _version(arguments: Arguments) -> int:
    method = arguments["method"]
    return run_version(arguments["settings"]) if method == "encoder" else PRETRAINERS[method].version


@job_kind(version=_version, seconds=_seconds)
def pretrain_run(
    method: str,
    log_split: LogSplit | None,
    catalogue: Catalogue | None,
    label_split: LabelSplit | None,
    settings: dict[str, int | float | str],
    seed: int,
    progress: Progress,
) -> Embeddings:
    return train_run(method, log_split, catalogue, label_split, settings, seed, progress)


@job_kind(version=1, seconds=lambda arguments: 10 + arguments["queries"].n_queries / _QUERIES_A_SECOND)
def encode_queries(
    queries: Queries, settings: dict[str, int | float | str], progress: Progress
) -> Embeddings:
    from evalcore.pretrain.encoder import encode

    vectors, note = encode(queries.texts, "query", complete_settings("encoder", settings), progress)
    return Embeddings(queries.query_ids, vectors, Origin("encoder", settings, note=note))
