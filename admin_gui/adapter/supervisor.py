"""The adapter's main process, from its start to its end."""

from __future__ import annotations

import contextlib
import os
import shutil
import threading
from collections.abc import Callable
from pathlib import Path

from admin_gui.adapter import log, requests
from admin_gui.adapter.answers import Answers
from admin_gui.adapter.crew import TICK, Crew, wanted
from admin_gui.adapter.journal import Journal
from admin_gui.adapter.log_writer import LogWriter
from admin_gui.adapter.setup import Setup
from admin_gui.adapter.status import LIVE, Status, birth_of, read_status, sole_charge
from admin_gui.environment import listing
from admin_gui.environment.files import write_file
from admin_gui.environment.folder import STATE
from admin_gui.sdk.errors import AdminError

#: Given up when the disk is full, so that the status and the log can still say so.
RESERVE_BYTES = 256 * 1024


class Supervisor:
    """Run in a process of its own, whose working folder it changes."""

    def __init__(self, folder: Path, *, until_idle: bool = False) -> None:
        self.folder, self._until_idle = folder, until_idle
        self.is_stopping = False
        self._reserve = folder / STATE / "reserve"

    def run(self, only: str | None = None, each_tick: Callable[[], object] = lambda: None) -> Status:
        """Until it is stopped. Raises `AdminError` if it cannot start."""
        self.setup = setup = Setup.load(self.folder)
        listing.refuse_copy(setup.environment)
        entries = wanted(setup, only)
        with (
            sole_charge(self.folder, setup.name),
            contextlib.closing(LogWriter(self.folder, self._cannot_go_on)) as writer,
            # While one connection is open, no other's closing has to copy the write-ahead log.
            Journal(self.folder, create=True),
        ):
            self._crew = crew = Crew(self.folder, writer, self._cannot_go_on, gives_up=self._until_idle)
            self._begin(setup)
            try:
                with crew.steering:
                    crew.start(setup, entries)
                self._loop(each_tick)
            except AdminError as error:
                self._cannot_go_on(error)
            finally:
                self._end()
        return crew.status

    def _begin(self, setup: Setup) -> None:
        crew, earlier = self._crew, read_status(self.folder)
        os.chdir(self.folder)
        if not self._reserve.exists():
            write_file(self._reserve, bytes(RESERVE_BYTES))
        shutil.rmtree(requests.requests_folder(self.folder), ignore_errors=True)
        requests.requests_folder(self.folder).mkdir(exist_ok=True)
        born = birth_of(os.getpid(), self.folder) or 0
        crew.status = Status("Running", os.getpid(), born, crew.report.time, crew.report.account)
        crew.rest(setup, earlier.workers.values())
        if earlier.state == "Died":
            crew.log.say(
                "WARNING", log.ADAPTER, "The last run ended without being stopped. It goes on from where it was."
            )
        crew.log.say("INFO", log.ADAPTER, f"{log.STARTED} {crew.status.account} (process {os.getpid()}).")

    def _loop(self, each_tick: Callable[[], object]) -> None:
        crew, inbox = self._crew, str(requests.requests_folder(self.folder))
        answers = Answers(self, crew)
        while not self.is_stopping:
            for reply, request in requests.take(inbox):
                threading.Thread(target=answers.answer, args=(reply, request), daemon=True).start()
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

    def _is_done(self) -> bool:
        """For --until-idle: first the sources come to rest, then the targets deliver what is left."""
        crew = self._crew
        sources = [source for source in crew.of_kind("source") if source.status.state in LIVE]
        for source in sources:
            name = source.holder
            if name is not None and not ((holder := crew.find(name)) and holder.status.state in LIVE):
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

    def _end(self) -> None:
        crew, status = self._crew, self._crew.status
        self.is_stopping, status.state = True, "Stopping"
        crew.publish()
        for keeper in crew.keepers.values():
            keeper.stop()
        with crew.steering:
            crew.stop(crew.keepers.values())
        crew.meters.close()
        status.state = "Stopped"
        crew.log.say("ERROR" if status.message else "INFO", log.ADAPTER, f"Stopped. {status.message}".strip())
        crew.publish()

    def ask_to_stop(self) -> None:
        """Safe in a signal handler."""
        self.is_stopping = True

    def _cannot_go_on(self, error: AdminError | str) -> None:
        with contextlib.suppress(OSError):
            self._reserve.unlink()
        self._crew.status.message = self._crew.status.message or str(error)
        self.is_stopping = True
