"""Sees one order through: in a running target, or on a stopped adapter in a worker of its own."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator

from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.loads import orders
from admin_gui.adapter.log.writer import LogWriter
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status.status_file import read_status, sole_charge
from admin_gui.adapter.supervisor.worker_config import WorkerConfig
from admin_gui.adapter.supervisor.worker_pool import TICK_SECONDS, WorkerPool
from admin_gui.model.entries import Entry
from admin_gui.model.status import WorkerStatus
from admin_gui.sdk.errors import AdminError


def carry_out(
    loaded: LoadedEnvironment, entry: Entry, number: int, cancel: threading.Event | None = None
) -> None:
    """Returns once an order is done. Raises `AdminError` if it fails, or stays for later."""
    cancel = cancel or threading.Event()
    with Journal(loaded.folder) as journal:
        target = journal.member_for(entry)
        assert target is not None
        error = ""
        if read_status(loaded.folder).is_running:
            _wait_for_running_target(journal, target, number, cancel)
        else:
            error = _run_alone(WorkerConfig(loaded, entry, journal, only_order=number), cancel)
        failure = orders.failure_of(journal, target, number)
        if failure:
            raise AdminError(f"{entry.name}: {failure}")
        if not orders.is_done(journal, target, number):
            raise AdminError(f"{entry.name} will do the rest when it runs. {error}".strip())


def _wait_for_running_target(
    journal: Journal, target: Member, number: int, cancel: threading.Event
) -> None:
    while orders.is_waiting(journal, target, number):
        if not read_status(journal.folder).is_live(target.name) or cancel.wait(TICK_SECONDS / 4):
            return


def _run_alone(config: WorkerConfig, cancel: threading.Event) -> str:
    """Runs the target for its one order, and returns its last error."""
    status = WorkerStatus(config.member.kind, config.entry.name)
    with _unpublished_pool(config.loaded) as pool:
        pool.run(config, status)
        [handle] = pool.handles
        try:
            while handle.thread.is_alive() and not cancel.is_set():
                handle.thread.join(TICK_SECONDS)
                pool.watch_workers()
        finally:
            handle.stop()
            while handle.thread.is_alive():
                handle.thread.join(TICK_SECONDS)
                pool.watch_workers()
    return status.error


@contextlib.contextmanager
def _unpublished_pool(loaded: LoadedEnvironment) -> Iterator[WorkerPool]:
    """Gives a pool whose status nobody writes, since the adapter still counts as stopped."""
    with (
        sole_charge(loaded.folder, loaded.name),
        contextlib.closing(LogWriter(loaded.folder, lambda error: None)) as log,
    ):
        yield WorkerPool(loaded, log, lambda reason: None, gives_up=True)
