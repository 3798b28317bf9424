"""Long work as content-keyed jobs: their ledger, and the workers that run them."""

from evalcore.jobs.job import Job as Job
from evalcore.jobs.job import job_kind as job_kind
from evalcore.jobs.status import JobStatus as JobStatus
from evalcore.jobs.study import Study as Study
from evalcore.store.index import StudyError as StudyError
from evalcore.store.refs import CandidateRef as CandidateRef
from evalcore.store.refs import CatalogueRef as CatalogueRef
from evalcore.store.refs import LabelSplitRef as LabelSplitRef
from evalcore.store.refs import LogRef as LogRef
from evalcore.store.refs import LogSplitRef as LogSplitRef
from evalcore.store.refs import RunRef as RunRef
