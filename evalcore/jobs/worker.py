"""A worker process: reads jobs on standard input, stores their results and answers on standard output.

It is started as a module, not by ``multiprocessing``, which would run the user's script again.
"""

import json
import os
import queue
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TextIO

from evalcore.jobs.job import Job, throttled
from evalcore.jobs.ledger import Ledger, explain
from evalcore.store.store import Store


def main() -> None:
    pipe, answers = _take_pipes()
    _give_way()
    orders: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(pipe, orders), daemon=True).start()

    def answer(**message: Any) -> None:
        try:
            print(json.dumps(message), file=answers, flush=True)
        except OSError:  # Windows reports a broken pipe as an invalid argument.
            os._exit(0)

    while True:
        order = json.loads(orders.get())
        try:
            _work(order, answer)
        except Exception as error:  # noqa: BLE001 - one job's fault must not end the others
            answer(error=explain(error))
        else:
            answer(error=None)


def _take_pipes() -> tuple[TextIO, TextIO]:
    """Move the pipes of orders and of answers to where no library will touch them."""
    orders, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    # On Windows, loading SciPy hangs while a thread waits on standard input (numpy issue 24290).
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    # Whatever a library prints must not be taken for an answer.
    os.dup2(2, 1)
    return orders, answers


def _work(order: dict[str, Any], answer: Callable[..., None]) -> None:
    job = Job.from_order(order)
    store = Store(order["folder"], durable=order["durable"], create=False)
    store.most_bytes = order["quota"]
    started = time.perf_counter()
    # An idle worker holds nothing open, or Windows could not delete the study.
    with closing(store.index), store.naming_damage():
        value = job.call(store.files, throttled(lambda share, step: answer(share=share, step=step)))
        Ledger(store).finish(job.key, value, time.perf_counter() - started)


def _listen(pipe: TextIO, orders: "queue.SimpleQueue[str]") -> None:
    """The pipe closes when the parent ends, however it ends, and no worker outlives it."""
    for line in pipe:
        orders.put(line)
    os._exit(0)


def _give_way() -> None:
    """When memory runs out, Linux should end a worker and spare the app."""
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("500")


if __name__ == "__main__":
    main()
