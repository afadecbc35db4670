"""The adapter's main process, from its start to its end."""

from __future__ import annotations

import contextlib
import os
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from admin_gui.adapter.journal import upgrade
from admin_gui.adapter.log import log_file
from admin_gui.adapter.log.writer import LogWriter
from admin_gui.adapter.records.upkeep import RecordsUpkeep
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status.status_file import birth_of, read_last_status, sole_charge
from admin_gui.adapter.supervisor import open_files
from admin_gui.adapter.supervisor.call_workers import CallWorkers
from admin_gui.adapter.supervisor.control_server import ControlServer
from admin_gui.adapter.supervisor.file_watches import SettingsWatch, StateWatch
from admin_gui.adapter.supervisor.observer import Observer, RunEnd
from admin_gui.adapter.supervisor.verify_runs import VerifyRuns
from admin_gui.adapter.supervisor.worker_pool import TICK_SECONDS, WorkerPool, entries_to_start
from admin_gui.adapter.workers import messages
from admin_gui.environment import registry
from admin_gui.environment.files import write_file
from admin_gui.environment.folder import STATE, Environment
from admin_gui.model.entries import Entry, Kind
from admin_gui.model.status import AdapterState, Status
from admin_gui.sdk.errors import AdminError

#: Given up when the disk is full, so that the status and the log can still say so.
RESERVE_BYTES = 256 * 1024


class Supervisor:
    """Runs an environment's adapter. It needs its own process, whose working folder it changes."""

    def __init__(self, folder: Path, account: str, *, until_idle: bool = False) -> None:
        """`account` is who has started it."""
        self.folder = folder
        self._account = account
        self._until_idle = until_idle
        self._reserve = folder / STATE / "reserve"
        self._is_asked_to_stop = False
        #: Whether a run until idle has had no more to do.
        self._has_finished = False

    @property
    def loaded(self) -> LoadedEnvironment:
        """The environment as it was at the last start or restart."""
        return self._pool.loaded

    def run(
        self,
        only: str | None = None,
        each_tick: Callable[[], object] = lambda: None,
        kept_stopped: Sequence[str] = (),
    ) -> Status:
        """Runs until it is stopped, and returns the last status. Raises `AdminError` at a start."""
        self._settings_watch = SettingsWatch(self.folder)
        loaded = LoadedEnvironment.load(self.folder)
        registry.refuse_copy(loaded.environment)
        left_out = [loaded.environment.source_or_target(name) for name in kept_stopped]
        entries = [entry for entry in entries_to_start(loaded, only) if entry not in left_out]
        open_files.allow_for(len(entries))
        with (
            sole_charge(self.folder, loaded.name),
            contextlib.closing(LogWriter(self.folder, self._cannot_go_on)) as log,
            # While one connection is open, no other's closing has to copy the write-ahead log.
            upgrade.opened_for_start(self.folder),
            contextlib.closing(StateWatch(self.folder)) as self._state_watch,
        ):
            self._pool = WorkerPool(loaded, log, self._cannot_go_on, gives_up=self._until_idle)
            self._verify_runs = VerifyRuns(self._pool)
            self._call_workers = CallWorkers()
            self._server = ControlServer(self._pool, self._verify_runs, self._call_workers)
            self._begin(left_out)
            with self._stopping_on_error():
                with self._pool.steering:
                    self._pool.start(loaded, entries)
                self._observer.start()
                with contextlib.closing(self._records_upkeep()):
                    self._loop(each_tick)
            with self._stopping_on_error():
                self._stop_workers()
            self._observer.close(self._run_end())
            self._end()
        return self._pool.status

    def ask_to_stop(self) -> None:
        """Has `run` stop cleanly. It is safe in a signal handler."""
        self._is_asked_to_stop = True

    @contextlib.contextmanager
    def _stopping_on_error(self) -> Iterator[None]:
        """Whatever goes wrong in the block, the log and the status say what it was."""
        try:
            yield
        except AdminError as error:
            self._cannot_go_on(error)
        except Exception as error:
            self._pool.log.say("ERROR", log_file.ADAPTER, traceback.format_exc())
            self._cannot_go_on(
                f"The adapter has met a fault: {error!r}. Start it again; no event is lost."
            )

    def _begin(self, left_out: list[Entry]) -> None:
        pool = self._pool
        earlier = read_last_status(self.folder)
        os.chdir(self.folder)
        if not self._reserve.exists():
            write_file(self._reserve, bytes(RESERVE_BYTES))
        pid = os.getpid()
        account = self._account
        pool.report.account = account
        born = birth_of(pid, self.folder) or 0
        pool.status = Status(AdapterState.RUNNING, pid, born, pool.report.time, account)
        pool.show_as_stopped(pool.loaded, earlier.workers.values())
        for entry in left_out:
            pool.leave_stopped(entry, account)
        if earlier.state == AdapterState.DIED:
            text = (
                f"The last run ended without being stopped: its process {earlier.pid} was killed "
                "or crashed, or the machine went down. It goes on from where it was."
            )
            pool.log.say("WARNING", log_file.ADAPTER, text)
        pool.log.say("INFO", log_file.ADAPTER, f"{log_file.STARTED} {account} (process {pid}).")
        self._observer = Observer(pool, follows_unclean_stop=earlier.state == AdapterState.DIED)

    def _records_upkeep(self) -> RecordsUpkeep:
        def warn(text: str) -> None:
            self._pool.log.say("WARNING", log_file.ADAPTER, text)

        return RecordsUpkeep(self.folder, warn)

    def _loop(self, each_tick: Callable[[], object]) -> None:
        pool = self._pool
        while not pool.is_stopping and not self._is_asked_to_stop:
            self._server.take_requests()
            if self._state_watch.is_lost():
                self._note_lost_state()
                # Whoever is deleting it must not meet the new files in which that is said.
                time.sleep(TICK_SECONDS)
                return
            if self._settings_watch.take_change():
                threading.Thread(target=self._follow_settings, daemon=True).start()
            pool.tick()
            self._verify_runs.tick()
            each_tick()
            # In the middle of a restart, nothing runs and yet it is not done.
            if self._until_idle and pool.steering.acquire(blocking=False):
                try:
                    self._wind_down()
                finally:
                    pool.steering.release()
            if not pool.is_stopping and pool.news.wait(TICK_SECONDS):
                pool.news.clear()

    def _note_lost_state(self) -> None:
        self._pool.status.message = (
            f"{self.folder / STATE} was deleted or replaced while the adapter ran, "
            "with the journal and all positions. Restore it from a backup, "
            "or start the adapter again and choose where each target goes on."
        )

    def _follow_settings(self) -> None:
        with self._stopping_on_error(), self._pool.steering:
            try:
                loaded = self.loaded.following(Environment.load(self.folder))
            except AdminError:
                return  # a slip in context.xml stops nothing, and Problems names it
            if not self._pool.is_stopping:
                self._pool.follow(loaded)
                self._verify_runs.follow(loaded)

    def _wind_down(self) -> None:
        """For --until-idle: first the sources come to rest, then the targets deliver the rest."""
        pool = self._pool
        sources = [source for source in pool.of_kind(Kind.SOURCE) if source.is_live]
        are_all_idle = all(source.is_idle for source in sources)
        for source in sources:
            holder = pool.find(source.status.holder)
            is_paused = source.status.holder is not None
            if is_paused and not (holder and holder.is_live):
                pool.status.message = f"{source.name} cannot go on. {source.status.note}"
                source.stop()
            elif are_all_idle:
                source.stop()
        if not sources:
            pool.pass_on_endings()
            for target in pool.of_kind(Kind.TARGET):
                target.order_for_good(messages.Finish())
        is_any_live = any(handle.is_live for handle in pool.handles)
        if not is_any_live and not self._verify_runs.is_daily_under_way:
            self._has_finished = True
            pool.is_stopping = True

    def _stop_workers(self) -> None:
        """Requests are still taken meanwhile, which tells a slow stop from a frozen one."""
        pool = self._pool
        pool.is_stopping = True
        pool.status.state = AdapterState.STOPPING
        for handle in pool.handles:
            handle.stop()
        pool.publish()
        self._verify_runs.stop()
        self._call_workers.stop()
        while not pool.steering.acquire(timeout=TICK_SECONDS):
            self._server.take_requests()
        try:
            pool.stop(pool.handles, meanwhile=self._server.take_requests)
        finally:
            pool.steering.release()

    def _run_end(self) -> RunEnd:
        if self._has_finished:
            return RunEnd.FINISHED
        if self._pool.status.message:
            return RunEnd.GAVE_UP
        return RunEnd.ASKED

    def _end(self) -> None:
        pool = self._pool
        if self._state_watch.is_lost():  # any other error has followed from that
            self._note_lost_state()
        pool.status.state = AdapterState.STOPPED
        if pool.status.message:
            pool.log.say("ERROR", log_file.ADAPTER, f"Stopped. {pool.status.message}")
        else:
            pool.log.say("INFO", log_file.ADAPTER, "Stopped.")
        pool.publish()

    def _cannot_go_on(self, error: AdminError | str) -> None:
        with contextlib.suppress(OSError):
            self._reserve.unlink()
        self._pool.status.message = self._pool.status.message or str(error)
        self._pool.is_stopping = True
