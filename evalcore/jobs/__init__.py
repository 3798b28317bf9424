"""Long work as content-keyed jobs: their ledger, and the workers that run them."""

from evalcore.jobs.job import Job as Job
from evalcore.jobs.job import job_kind as job_kind
from evalcore.jobs.status import JobStatus as JobStatus
from evalcore.jobs.study import Study as Study
from evalcore.store.index import StudyError as StudyError
from evalcore.store.refs import CandidateRef as CandidateRef
