"""Whether vectors saw the test's answers. The health check finds that out, and verdicts and gates read it."""

from typing import Literal

LeakState = Literal["leaked", "clear", "unknown"]
QUESTION = "What were these trained on?"
