"""Runs many children side by side, without starting them all at once."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import NamedTuple, TypeVar

from admin_gui.model.errors import Cancelled

JobT = TypeVar("JobT")
ResultT = TypeVar("ResultT")

CORES = os.cpu_count() or 1

#: After this long a job no longer keeps the next one waiting, for it may hang.
_HEAD_START_SECONDS = 0.4
_TICK_SECONDS = 0.05


class _RunningJob(NamedTuple):
    position: int
    started: float


def side_by_side(
    work: Callable[[JobT, threading.Event], ResultT],
    jobs: Sequence[JobT],
    max_running: int,
    on_result: Callable[[int, ResultT], object],
    cancel: threading.Event | None,
) -> list[ResultT]:
    """Does `work` for each job, and returns the results in the jobs' order. Raises `Cancelled`.

    `work` is given an event that tells it to stop. `on_result` gets each result as it comes, after
    the position of its job.
    """
    results: dict[int, ResultT] = {}
    running: dict[Future[ResultT], _RunningJob] = {}
    stop = threading.Event()
    with ThreadPoolExecutor(max_running) as pool:
        try:
            while len(results) < len(jobs):
                if cancel and cancel.is_set():
                    raise Cancelled
                position = len(results) + len(running)
                has_room = len(running) < max_running and _has_free_core(running.values())
                if position < len(jobs) and has_room:
                    future = pool.submit(work, jobs[position], stop)
                    running[future] = _RunningJob(position, time.monotonic())
                    continue
                for future in wait(running, _TICK_SECONDS, FIRST_COMPLETED).done:
                    position = running.pop(future).position
                    results[position] = future.result()
                    on_result(position, results[position])
        finally:
            # Ctrl+C too ends here. It does not reach the children, each in its own process group.
            stop.set()
    return [results[position] for position in range(len(jobs))]


def _has_free_core(running: Iterable[_RunningJob]) -> bool:
    now = time.monotonic()
    starting = [job for job in running if now - job.started < _HEAD_START_SECONDS]
    return len(starting) <= CORES
