"""The validated types that every other layer speaks, and the splits of the protocol."""

from evalcore.domain.catalogue import Catalogue
from evalcore.domain.embeddings import Candidate, Embeddings, Origin
from evalcore.domain.errors import InputError, TrainingError
from evalcore.domain.interactions import Interactions
from evalcore.domain.label_split import LabelSplit, split_labels
from evalcore.domain.log_split import Cases, LogSplit, split_log
from evalcore.domain.progress import Progress, silent
from evalcore.domain.protocol import Protocol
from evalcore.domain.search import Judgements, Queries

__all__ = [
    "Candidate",
    "Cases",
    "Catalogue",
    "Embeddings",
    "InputError",
    "Interactions",
    "Judgements",
    "LabelSplit",
    "LogSplit",
    "Origin",
    "Progress",
    "Protocol",
    "Queries",
    "TrainingError",
    "silent",
    "split_labels",
    "split_log",
]
