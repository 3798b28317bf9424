"""Long work as content-keyed jobs: their ledger, and the workers that run them."""

from evalcore.jobs.job import Job, job_kind
from evalcore.jobs.status import JobStatus
from evalcore.jobs.study import Study
from evalcore.store.index import StudyError
from evalcore.store.refs import CandidateRef, CatalogueRef, LabelSplitRef, LogRef, LogSplitRef, RunRef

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
    "job_kind",
]
