"""A worker process: reads jobs on standard input, stores their results and answers on standard output.

It is started as a module, not by ``multiprocessing``, which would run the user's script again.
"""

import importlib
import json
import os
import queue
import sys
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

from evalcore.domain import InputError
from evalcore.study.inputs import Inputs
from evalcore.study.job import Job
from evalcore.study.ledger import Ledger, explain
from evalcore.study.refs import from_json

_REPORT_EVERY = 0.3


def main() -> None:
    # Whatever a library prints must not be taken for an answer.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    _give_way()
    orders: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(orders,), daemon=True).start()

    def answer(**message: Any) -> None:
        print(json.dumps(message), file=answers, flush=True)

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


def _work(order: dict[str, Any], answer: Any) -> None:
    task = getattr(importlib.import_module(order["module"]), order["task"])
    inputs = Inputs(order["folder"], durable=order["durable"])
    inputs.quota = order["quota"]
    started, reported = time.perf_counter(), 0.0

    def progress(share: float, step: str) -> None:
        nonlocal reported
        if time.perf_counter() - reported > _REPORT_EVERY:
            reported = time.perf_counter()
            answer(share=float(share), step=step)

    with inputs.naming_damage():
        value = Job(task, from_json(order["arguments"]), "").call(inputs.files, progress)
    Ledger(inputs).finish(order["key"], value, time.perf_counter() - started)


def _listen(orders: "queue.SimpleQueue[str]") -> None:
    """The pipe closes when the parent ends, however it ends, and no worker outlives it."""
    for line in sys.stdin:
        orders.put(line)
    os._exit(0)


def _give_way() -> None:
    """Leave the app responsive, and be the first that the kernel ends when memory runs out."""
    with suppress(OSError, AttributeError):
        os.nice(5)
        Path("/proc/self/oom_score_adj").write_text("500")


if __name__ == "__main__":
    main()
