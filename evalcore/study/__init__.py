"""The folder that keeps inputs and results, and the workers that fill it."""

from evalcore.study.index import StudyError
from evalcore.study.job import Job, task
from evalcore.study.refs import CandidateRef, CatalogueRef, LabelSplitRef, LogRef, LogSplitRef, RunRef
from evalcore.study.status import JobStatus
from evalcore.study.study import Study

__all__ = [
    "CandidateRef",
    "CatalogueRef",
    "Job",
    "JobStatus",
    "LabelSplitRef",
    "LogRef",
    "LogSplitRef",
    "RunRef",
    "Study",
    "StudyError",
    "task",
]
