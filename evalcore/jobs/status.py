"""Where a job stands."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

State = Literal["new", "queued", "running", "done", "failed", "cancelled"]


@dataclass(frozen=True)
class JobStatus:
    key: str
    kind: str
    label: str
    state: State = "new"
    share: float = 0.0
    step: str = ""
    error: str | None = None
    seconds: float | None = None

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")


def share_done(statuses: Sequence[JobStatus]) -> float:
    """From 0 to 1. A job that failed is as far as it will get."""
    shares = [min(1.0, max(0.0, status.share)) if status.active else 1.0 for status in statuses]
    return sum(shares) / max(1, len(shares))


def current_step(statuses: Sequence[JobStatus]) -> str:
    running = next((status for status in statuses if status.state == "running"), None)
    return f"{running.label}: {running.step}".rstrip(": ") if running else "Waiting for a worker"
