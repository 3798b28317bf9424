"""A worker process: reads jobs on standard input, stores their results and answers on standard output.

It is started as a module, not by ``multiprocessing``, which would run the user's script again.
"""

import json
import os
import queue
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from evalcore.domain import InputError
from evalcore.study.inputs import Inputs
from evalcore.study.job import Job, throttled
from evalcore.study.ledger import Ledger, explain


def main() -> None:
    # Whatever a library prints must not be taken for an answer.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    _give_way()
    orders: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(orders,), daemon=True).start()

    def answer(**message: Any) -> None:
        try:
            print(json.dumps(message), file=answers, flush=True)
        except BrokenPipeError:
            os._exit(0)

    while True:
        order = json.loads(orders.get())
        try:
            _work(order, answer)
        except Exception as error:  # noqa: BLE001 - one job's fault must not end the others
            if not isinstance(error, InputError | MemoryError):
                traceback.print_exc()
            answer(error=explain(error))
        else:
            answer(error=None)


def _work(order: dict[str, Any], answer: Callable[..., None]) -> None:
    job = Job.from_order(order)
    inputs = Inputs(order["folder"], durable=order["durable"], create=False)
    inputs.most_bytes = order["quota"]
    started = time.perf_counter()
    with inputs.naming_damage():
        value = job.call(inputs.files, throttled(lambda share, step: answer(share=share, step=step)))
    Ledger(inputs).finish(job.key, value, time.perf_counter() - started)


def _listen(orders: "queue.SimpleQueue[str]") -> None:
    """The pipe closes when the parent ends, however it ends, and no worker outlives it."""
    for line in sys.stdin:
        orders.put(line)
    os._exit(0)


def _give_way() -> None:
    """When memory runs out, Linux should end a worker and spare the app."""
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("500")


if __name__ == "__main__":
    main()
