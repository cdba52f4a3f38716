"""Working on several recordings at once."""

import threading
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TypeVar

from aptui.core.errors import Cancelled
from aptui.core.progress import Progress

Result = TypeVar("Result")

_REPORT_EVERY = 0.1  # seconds


def side_by_side(stage: str, count: int, work: Callable[[int, Progress], Result], progress: Progress) -> list[Result]:
    """Run `work` on a thread for each index. Their joint progress is reported from this thread.

    A failure, or `Cancelled` from `progress`, stops the others at their next report.
    """
    done, totals = [0.0] * count, [0.0] * count
    stop = threading.Event()

    def run(index: int) -> Result:
        def report(_stage: str, amount: float, total: float | None) -> None:
            if stop.is_set():
                raise Cancelled
            done[index], totals[index] = amount, total or 0

        return work(index, report)

    with ThreadPoolExecutor(count) as pool:
        futures = [pool.submit(run, index) for index in range(count)]
        try:
            while True:
                finished, pending = wait(futures, _REPORT_EVERY, FIRST_EXCEPTION)
                for future in finished:
                    future.result()
                progress(stage, sum(done), sum(totals) if all(totals) else None)
                if not pending:
                    return [future.result() for future in futures]
        finally:
            stop.set()
