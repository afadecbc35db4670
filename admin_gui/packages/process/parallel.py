"""Runs many children side by side, without starting them all at once."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import TypeVar

from admin_gui.model.errors import Cancelled

Job = TypeVar("Job")
Result = TypeVar("Result")

CORES = os.cpu_count() or 1
#: After this long a job no longer keeps the next one waiting, for it may hang.
_HEAD_START = 0.4


def side_by_side(
    work: Callable[[Job, threading.Event], Result],
    jobs: Sequence[Job],
    most: int,
    on_result: Callable[[int, Result], object],
    cancel: threading.Event | None,
) -> list[Result]:
    """The results in the order of the jobs. `work` is given an event that tells it to stop."""
    results: dict[int, Result] = {}
    running: dict[Future[Result], tuple[int, float]] = {}
    stop = threading.Event()
    with ThreadPoolExecutor(most) as pool:
        try:
            while len(results) < len(jobs):
                if cancel and cancel.is_set():
                    raise Cancelled
                now = time.monotonic()
                index = len(results) + len(running)
                young = sum(now - started < _HEAD_START for _, started in running.values())
                if index < len(jobs) and len(running) < most and young <= CORES:
                    running[pool.submit(work, jobs[index], stop)] = index, now
                    continue
                for future in wait(running, 0.05, FIRST_COMPLETED).done:
                    index, _ = running.pop(future)
                    results[index] = future.result()
                    on_result(index, results[index])
        finally:
            # Also on Ctrl+C, which does not reach the children: each is in a process group of its own.
            stop.set()
    return [results[index] for index in range(len(jobs))]
