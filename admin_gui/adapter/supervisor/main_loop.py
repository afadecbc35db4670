"""The adapter's main process, from its start to its end."""

from __future__ import annotations

import contextlib
import os
import shutil
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.log import log_file
from admin_gui.adapter.log.writer import LogWriter
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status.status_file import birth_of, read_last_status, sole_charge
from admin_gui.adapter.supervisor import control_client, open_files
from admin_gui.adapter.supervisor.control_server import ControlServer
from admin_gui.adapter.supervisor.file_watches import SettingsWatch, StateWatch
from admin_gui.adapter.supervisor.worker_pool import TICK, WorkerPool, wanted
from admin_gui.environment import registry
from admin_gui.environment.files import write_file
from admin_gui.environment.folder import STATE, Environment
from admin_gui.model.entries import Entry
from admin_gui.model.status import LIVE, AdapterState, Status
from admin_gui.sdk.errors import AdminError

#: Given up when the disk is full, so that the status and the log can still say so.
RESERVE_BYTES = 256 * 1024


class Supervisor:
    """Run in a process of its own, whose working folder it changes."""

    def __init__(self, folder: Path, *, until_idle: bool = False) -> None:
        self.folder = folder
        self.is_stopping = False
        self._until_idle = until_idle
        self._reserve = folder / STATE / "reserve"

    def run(
        self,
        only: str | None = None,
        each_tick: Callable[[], object] = lambda: None,
        kept_stopped: Sequence[str] = (),
    ) -> Status:
        """Until it is stopped. Raises `AdminError` if it cannot start."""
        self._settings_watch = SettingsWatch(self.folder)
        self.setup = setup = LoadedEnvironment.load(self.folder)
        registry.refuse_copy(setup.environment)
        left_out = [setup.environment.source_or_target(name) for name in kept_stopped]
        entries = [entry for entry in wanted(setup, only) if entry not in left_out]
        open_files.allow_for(len(entries))
        with (
            sole_charge(self.folder, setup.name),
            contextlib.closing(LogWriter(self.folder, self._cannot_go_on)) as writer,
            # While one connection is open, no other's closing has to copy the write-ahead log.
            Journal(self.folder, create=True),
        ):
            self._state_watch = StateWatch(self.folder)
            self._crew = crew = WorkerPool(
                self.folder, writer, self._cannot_go_on, gives_up=self._until_idle
            )
            self._answers = ControlServer(self, crew)
            self._begin(setup, left_out)
            with self._stopping_on_error():
                with crew.steering:
                    crew.start(setup, entries)
                self._loop(each_tick)
            with self._stopping_on_error():
                self._stop_workers()
            self._end()
        return crew.status

    @contextlib.contextmanager
    def _stopping_on_error(self) -> Iterator[None]:
        """Whatever goes wrong in the block, the log and the status say what it was."""
        try:
            yield
        except AdminError as error:
            self._cannot_go_on(error)
        except Exception as error:
            self._crew.log.say("ERROR", log_file.ADAPTER, traceback.format_exc())
            self._cannot_go_on(
                f"The adapter has met a fault: {error!r}. Start it again; no event is lost."
            )

    def _begin(self, setup: LoadedEnvironment, left_out: list[Entry]) -> None:
        crew = self._crew
        earlier = read_last_status(self.folder)
        os.chdir(self.folder)
        if not self._reserve.exists():
            write_file(self._reserve, bytes(RESERVE_BYTES))
        shutil.rmtree(control_client.requests_folder(self.folder), ignore_errors=True)
        control_client.requests_folder(self.folder).mkdir(exist_ok=True)
        born = birth_of(os.getpid(), self.folder) or 0
        crew.status = Status(
            AdapterState.RUNNING, os.getpid(), born, crew.report.time, crew.report.account
        )
        crew.rest(setup, earlier.workers.values())
        for entry in left_out:
            crew.leave_stopped(entry, crew.status.account)
        if earlier.state == AdapterState.DIED:
            ending = f"The last run ended without being stopped: its process {earlier.pid} was killed or crashed"
            crew.log.say(
                "WARNING",
                log_file.ADAPTER,
                f"{ending}, or the machine went down. It goes on from where it was.",
            )
        crew.log.say(
            "INFO",
            log_file.ADAPTER,
            f"{log_file.STARTED} {crew.status.account} (process {os.getpid()}).",
        )

    def _loop(self, each_tick: Callable[[], object]) -> None:
        crew = self._crew
        while not self.is_stopping:
            self._take_requests()
            if self._state_watch.is_lost():
                self._note_lost_state()
                # Whoever is deleting it must not meet the new files in which that is said.
                time.sleep(TICK)
                return
            if self._settings_watch.take_change():
                threading.Thread(target=self._follow_settings, daemon=True).start()
            crew.tick()
            each_tick()
            # In the middle of a restart, nothing runs and yet it is not done.
            if self._until_idle and crew.steering.acquire(blocking=False):
                try:
                    if self._is_done():
                        self.is_stopping = True
                finally:
                    crew.steering.release()
            if not self.is_stopping and crew.news.wait(TICK):
                crew.news.clear()

    def _take_requests(self) -> None:
        for reply, request in control_client.take(str(control_client.requests_folder(self.folder))):
            threading.Thread(
                target=self._answers.answer, args=(reply, request), daemon=True
            ).start()

    def _note_lost_state(self) -> None:
        self._crew.status.message = (
            f"{self.folder / STATE} was deleted or replaced while the adapter ran, with the journal and all positions. "
            "Restore it from a backup, or start the adapter again and choose where each target goes on."
        )

    def _follow_settings(self) -> None:
        with self._stopping_on_error(), self._crew.steering:
            try:
                setup = self.setup.following(Environment.load(self.folder))
            except AdminError:
                return  # a slip in context.xml stops nothing, and Problems names it
            if not self.is_stopping:
                self._crew.follow(setup)

    def _is_done(self) -> bool:
        """For --until-idle: first the sources come to rest, then the targets deliver what is left."""
        crew = self._crew
        sources = [source for source in crew.of_kind("source") if source.status.state in LIVE]
        for source in sources:
            name = source.status.holder
            if name is not None and not (
                (holder := crew.find(name)) and holder.status.state in LIVE
            ):
                crew.status.message = f"{source.name} cannot go on. {source.status.note}"
                source.stop()
        if all(source.is_idle for source in sources):
            for source in sources:
                source.stop()
        if not sources:
            crew.pass_on_endings()
            for target in crew.of_kind("target"):
                target.stand("finish")
        return not any(keeper.status.state in LIVE for keeper in crew.keepers.values())

    def _stop_workers(self) -> None:
        """Requests are still taken meanwhile, which tells a slow stop from a frozen one."""
        crew = self._crew
        self.is_stopping = True
        crew.status.state = AdapterState.STOPPING
        for keeper in crew.keepers.values():
            keeper.stop()
        crew.publish()
        while not crew.steering.acquire(timeout=TICK):
            self._take_requests()
        try:
            crew.stop(crew.keepers.values(), meanwhile=self._take_requests)
        finally:
            crew.steering.release()

    def _end(self) -> None:
        crew = self._crew
        if self._state_watch.is_lost():  # any other error has followed from that
            self._note_lost_state()
        message = crew.status.message
        crew.status.state = AdapterState.STOPPED
        crew.log.say(
            "ERROR" if message else "INFO", log_file.ADAPTER, f"Stopped. {message}".strip()
        )
        crew.publish()

    def ask_to_stop(self) -> None:
        """Safe in a signal handler."""
        self.is_stopping = True

    def _cannot_go_on(self, error: AdminError | str) -> None:
        with contextlib.suppress(OSError):
            self._reserve.unlink()
        self._crew.status.message = self._crew.status.message or str(error)
        self.is_stopping = True
