"""A cheap way to tell that nothing in a study has changed since the last click."""

from evalcore.jobs import Study

_JOBS = "SELECT state, count(*), total(queued), total(seconds) FROM jobs GROUP BY state"
# The use and the current candidate are only defaults for a view, which names its own.
_NOTES = (
    "SELECT name, value FROM entries WHERE name LIKE 'note:%' AND name NOT IN ('note:use', 'note:current')"
)


def revision(study: Study) -> tuple[object, ...]:
    """Differs after any change to the inputs, the notes or the state of a job, by whichever process."""
    return study.digest, *(tuple(row) for sql in (_JOBS, _NOTES) for row in study.index.query(sql))
