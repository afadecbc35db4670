"""The Verifies that the running adapter carries out: those asked for, and the daily ones."""

from __future__ import annotations

import contextlib
import threading
import time
import traceback
from collections.abc import Iterator

import msgspec

from admin_gui.adapter.log import log_file
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.supervisor.control_requests import VerifyRequest
from admin_gui.adapter.supervisor.worker_pool import WorkerPool
from admin_gui.adapter.verification import runner
from admin_gui.adapter.verification.daily_schedule import DailySchedule
from admin_gui.model.errors import Cancelled
from admin_gui.sdk.errors import AdminError

_LOOK_SECONDS = 10


class VerifyRuns:
    """Runs Verifies beside the workers, with the adapter's own account and variables."""

    def __init__(self, pool: WorkerPool) -> None:
        self._pool = pool
        self._schedule = DailySchedule(pool.folder)
        self._next_look = 0.0
        self._daily_thread: threading.Thread | None = None
        #: The saved settings as they were last read.
        self._loaded: LoadedEnvironment | None = None
        #: What cancels each Verify that is under way, by the id of its request.
        self._cancels: dict[str, threading.Event] = {}
        self._changed = threading.Condition()

    @property
    def is_daily_under_way(self) -> bool:
        """Whether a daily Verify is running."""
        return self._daily_thread is not None and self._daily_thread.is_alive()

    def follow(self, loaded: LoadedEnvironment) -> None:
        """Takes newly saved settings, since a daily time needs no restart."""
        self._loaded = loaded
        self._next_look = 0.0

    def tick(self) -> None:
        """Begins the daily Verifies that are due."""
        if time.monotonic() < self._next_look or self.is_daily_under_way:
            return
        self._next_look = time.monotonic() + _LOOK_SECONDS
        with self._logging_faults():
            if self._schedule.due(self._loaded or self._pool.loaded):
                self._daily_thread = threading.Thread(target=self._run_daily, daemon=True)
                self._daily_thread.start()

    def serve(self, request: VerifyRequest) -> str:
        """Verifies a target, and returns the `Verification` as JSON."""
        with self._cancellable(request.run_id) as cancel:
            loaded = LoadedEnvironment.load(self._pool.folder, cancel)
            entry = loaded.environment.source_or_target(request.name)
            try:
                result = runner.verify(loaded, entry, request.files, cancel)
            except Cancelled:
                raise AdminError("The adapter has been stopped meanwhile.") from None
        return msgspec.json.encode(result).decode()

    def cancel(self, run_id: str) -> None:
        """Ends the Verify of one request, if that is under way."""
        with self._changed:
            if run_id in self._cancels:
                self._cancels[run_id].set()

    def stop(self) -> None:
        """Ends all, and waits for their processes."""
        with self._changed:
            for cancel in self._cancels.values():
                cancel.set()
            self._changed.wait_for(lambda: not self._cancels)

    def _run_daily(self) -> None:
        with self._logging_faults(), self._cancellable("daily") as cancel:
            loaded = LoadedEnvironment.load(self._pool.folder, cancel)
            for target in self._schedule.due(loaded):
                if not cancel.is_set():
                    self._schedule.run(loaded, target, cancel)

    @contextlib.contextmanager
    def _cancellable(self, run_id: str) -> Iterator[threading.Event]:
        cancel = threading.Event()
        with self._changed:
            if self._pool.is_stopping:
                raise Cancelled("The adapter is stopping.")
            self._cancels[run_id] = cancel
        try:
            yield cancel
        finally:
            with self._changed:
                del self._cancels[run_id]
                self._changed.notify_all()

    @contextlib.contextmanager
    def _logging_faults(self) -> Iterator[None]:
        """Delivery goes on, whatever becomes of a daily Verify."""
        try:
            yield
        except Cancelled:
            pass
        except AdminError as error:
            self._pool.log.say("ERROR", log_file.ADAPTER, f"The daily Verify cannot run: {error}")
        except Exception:
            self._pool.log.say("ERROR", log_file.ADAPTER, traceback.format_exc())
