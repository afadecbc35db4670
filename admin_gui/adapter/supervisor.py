"""The adapter's main process: a keeper for each source and target, the answers to requests, and the status."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import filelock

from admin_gui.adapter import gauge, log, membership, requests, setting_aside
from admin_gui.adapter.journal import Journal
from admin_gui.adapter.keeper import Keeper
from admin_gui.adapter.log_writer import LogWriter
from admin_gui.adapter.meters import Meters
from admin_gui.adapter.plan import Plan
from admin_gui.adapter.reports import Report
from admin_gui.adapter.setup import Setup
from admin_gui.adapter.status import LIVE, Status, WorkerStatus, birth_of, read_status
from admin_gui.environment import listing
from admin_gui.environment.context import Entry, folded
from admin_gui.environment.files import write_file
from admin_gui.environment.folder import state_folder
from admin_gui.packages.channel import Message
from admin_gui.packages.descriptions import Startup
from admin_gui.sdk.errors import AdminError

TICK = 0.2
#: Given up when the disk is full, so that the status and the log can still say so.
RESERVE_BYTES = 256 * 1024


class Supervisor:
    """Run in a process of its own, whose working folder it changes."""

    def __init__(self, folder: Path, *, until_idle: bool = False) -> None:
        self.folder, self.gives_up = folder, until_idle
        self.keepers: dict[str, Keeper] = {}
        self.status = Status()
        self._report = Report("Start")
        self._head = 0
        self._is_stopping = self._has_changed = False
        self._news = threading.Event()
        self._waking, self._one_request, self._writing = threading.Lock(), threading.Lock(), threading.Lock()
        self._meters = Meters()

    def run(self, only: str | None = None, each_tick: Callable[[], object] = lambda: None) -> Status:
        """Until it is stopped. Raises `AdminError` if it cannot start."""
        self.setup = setup = Setup.load(self.folder)
        listing.refuse_copy(setup.environment)
        state = state_folder(self.folder)
        lock = filelock.FileLock(state / "adapter.lock", timeout=1)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise AdminError(
                f"The adapter of {setup.name} is already running (process {read_status(self.folder).pid})."
            ) from None
        with contextlib.ExitStack() as held:
            held.callback(lock.release)
            self.log = held.enter_context(contextlib.closing(LogWriter(self.folder, self._cannot_go_on)))
            # While one connection is open, no other's closing has to copy the write-ahead log.
            held.enter_context(Journal(self.folder, create=True))
            entries = self._wanted(setup, only, with_sources=True)
            self._begin(setup, state)
            try:
                with self._one_request:
                    self._start(setup, entries)
                self._loop(each_tick)
            finally:
                self._end()
        return self.status

    def _begin(self, setup: Setup, state: Path) -> None:
        earlier = read_status(self.folder)
        os.chdir(self.folder)
        if not (state / "reserve").exists():
            write_file(state / "reserve", bytes(RESERVE_BYTES))
        shutil.rmtree(requests.requests_folder(self.folder), ignore_errors=True)
        requests.requests_folder(self.folder).mkdir(exist_ok=True)
        born = birth_of(os.getpid(), self.folder) or 0
        self.status = Status("Running", os.getpid(), born, self._report.time, self._report.account)
        for name, old in earlier.workers.items():
            if setup.environment.find(name):
                self.status.workers[name] = WorkerStatus(
                    old.kind, name, "Stopped", skip=old.skip, last_well_with=old.last_well_with
                )
        if earlier.state == "Died":
            self.log.say(
                "WARNING", log.ADAPTER, "The last run ended without being stopped. It goes on from where it was."
            )
        self.log.say("INFO", log.ADAPTER, f"{log.STARTED} {self.status.account} (process {os.getpid()}).")

    def _loop(self, each_tick: Callable[[], object]) -> None:
        inbox = str(requests.requests_folder(self.folder))
        while not self._is_stopping:
            for reply, request in requests.take(inbox):
                threading.Thread(target=self._answer, args=(reply, request), daemon=True).start()
            self._tick()
            each_tick()
            if self.gives_up and self._is_done():
                return
            if self._news.wait(TICK):
                self._news.clear()

    def _tick(self) -> None:
        self._meters.watch(self.keepers.values())
        if self._has_changed:
            self._publish()
            self._pass_on_endings()

    def _publish(self) -> None:
        with self._writing:
            self._has_changed = False
            try:
                self._report.write(self.folder)
                self.status.write(self.folder)
            except AdminError as error:
                self._cannot_go_on(error)

    def _end(self) -> None:
        self.status.state = "Stopping"
        self._publish()
        with self._one_request:
            self._stop(self.keepers.values())
        self._meters.close()
        self.status.state = "Stopped"
        self.log.say("ERROR" if self.status.message else "INFO", log.ADAPTER, f"Stopped. {self.status.message}".strip())
        self._publish()

    def ask_to_stop(self) -> None:
        """Safe in a signal handler."""
        self._is_stopping = True

    def _cannot_go_on(self, error: AdminError | str) -> None:
        with contextlib.suppress(OSError):
            (state_folder(self.folder) / "reserve").unlink()
        self.status.message = self.status.message or str(error)
        self._is_stopping = True

    def _of_kind(self, kind: str) -> list[Keeper]:
        return [keeper for keeper in self.keepers.values() if keeper.member.kind == kind]

    def changed(self) -> None:
        self._has_changed = True
        self._news.set()

    def came_up(self, startup: Startup) -> None:
        self._report.startups = {**self._report.startups, startup.name: startup}

    def heard(self, keeper: Keeper, message: Message) -> None:
        if "fatal" in message:
            self._cannot_go_on(message["fatal"])
        elif holder := self.keepers.get(folded(message.get("paused") or "")):
            holder.order("flush")
        elif "idle" in message and self.gives_up:
            self._news.set()
        elif message.keys() & {"head", "caught_up"}:
            with self._waking:
                self._head = max(self._head, message.get("head", 0))
                keeper.caught_up = message.get("caught_up")
                # Only one that waits is woken, so that nothing piles up in the pipe of one that hangs.
                for target in self._of_kind("target"):
                    if target.caught_up is not None and target.caught_up < self._head:
                        target.caught_up = None
                        target.order("wake")

    def _pass_on_endings(self) -> None:
        for target in self._of_kind("target"):
            sources = [each for each in self._of_kind("source") if target.member.source in (None, each.member.id)]
            if sources and all(source.status.state == "Ended" for source in sources):
                target.stand("sources_ended")
            elif "sources_ended" in target.standing:
                target.standing.remove("sources_ended")

    def _is_done(self) -> bool:
        """For --until-idle: first the sources come to rest, then the targets deliver what is left."""
        sources = [source for source in self._of_kind("source") if source.thread.is_alive()]
        for source in sources:
            holder = self.keepers.get(folded(source.holder or ""))
            if source.holder is not None and not (holder and holder.thread.is_alive()):
                self.status.message = f"{source.name} cannot go on. {source.status.note}"
                source.stop()
        if all(source.is_idle for source in sources):
            self._stop(sources)
            self._pass_on_endings()
            for target in self._of_kind("target"):
                target.stand("finish")
        return not any(keeper.thread.is_alive() for keeper in self.keepers.values())

    def _wanted(self, setup: Setup, name: str | None, *, with_sources: bool = False) -> list[Entry]:
        entries = [each for each in setup.environment.entries() if not setup.is_switched_off(each)]
        if name is None:
            return entries
        entry = setup.environment.entry(name)
        if setup.is_switched_off(entry):
            raise AdminError(f"{entry.name} is disabled. Enable it first.")
        if not with_sources or entry.kind == "source":
            return [entry]
        sources = [each for each in entries if each.kind == "source"]
        return [*(each for each in sources if folded(entry.attribute("source")) in ("", folded(each.name))), entry]

    def _start(self, setup: Setup, entries: list[Entry]) -> None:
        with Journal(self.folder) as journal:
            for name in membership.enrol(journal, setup, entries):
                self.log.say("WARNING", name, "It is no longer in context.xml, so no more events are kept for it.")
            plans = [Plan(setup, entry, journal) for entry in entries]
        for plan in plans:
            with gauge.mapped(plan.gauge_path, sync=False) as slots:
                for figures in (gauge.COUNTS, gauge.DURABLE_COUNTS, gauge.RATES):
                    gauge.fill(slots, figures)
            old = self.status.workers.get(plan.entry.name)
            status = WorkerStatus(plan.entry.kind, plan.entry.name, started_with=plan.fingerprint)
            if old:
                status.last_well_with, status.skip = old.last_well_with, old.skip
            self._keep(plan, status)
        self._publish()

    def _keep(self, plan: Plan, status: WorkerStatus) -> Keeper:
        keeper = Keeper(self, plan, status)
        status.state = "Starting"
        # New dicts, since other threads may be walking the old ones.
        self.status.workers = {**self.status.workers, status.name: status}
        keeper.thread.start()
        self.keepers = {**self.keepers, folded(status.name): keeper}
        self.changed()
        return keeper

    def _stop(self, keepers: Iterable[Keeper]) -> None:
        keepers = list(keepers)
        for keeper in keepers:
            keeper.stop()
        for keeper in keepers:
            while keeper.thread.is_alive():
                keeper.thread.join(TICK)
                self._meters.watch(self.keepers.values())

    def _answer(self, reply: Path, request: dict[str, Any]) -> None:
        do = request.pop("do")
        try:
            with (
                contextlib.nullcontext()
                if do == "check" or (do == "stop" and not request["name"])
                else self._one_request
            ):
                if self._is_stopping:
                    raise AdminError("The adapter is stopping.")
                answer = {"result": getattr(self, f"_on_{do}")(**request)}
            self._publish()
        except Exception as error:
            answer = {"error": str(error)}
        with contextlib.suppress(AdminError):
            write_file(reply, json.dumps(answer).encode())

    def _keeper(self, name: str) -> Keeper:
        if folded(name) not in self.keepers:
            raise AdminError(f"{name} has not been started.")
        return self.keepers[folded(name)]

    def _on_stop(self, name: str | None, account: str) -> None:
        self.log.say("INFO", name or log.ADAPTER, f"{account} has asked it to stop.")
        if name is None:
            self._is_stopping = True
            self._news.set()
        elif keeper := self.keepers.get(folded(name)):
            self._stop([keeper])

    def _on_start(self, name: str, account: str) -> None:
        if (keeper := self.keepers.get(folded(name))) and keeper.status.state in LIVE:
            raise AdminError(f"{keeper.name} is already running.")
        self._on_restart([name], account)

    def _on_restart(self, names: list[str] | None, account: str) -> None:
        """With the settings that are saved now. What has been disabled or removed since only stops."""
        self.setup = setup = Setup.load(self.folder)
        old = [each for key, each in self.keepers.items() if names is None or key in map(folded, names)]
        running = {folded(each.name) for each in old if each.status.state in LIVE}
        entries = self._wanted(setup, None) if names is None else []
        for name in names or []:
            entry = setup.environment.find(name)
            if folded(name) not in running or (entry and not setup.is_switched_off(entry)):
                entries += self._wanted(setup, name)
        self._stop(old)
        self.keepers = {key: each for key, each in self.keepers.items() if each not in old}
        if names is None:
            self._report = Report("Start", account=account)
        self.log.say("INFO", log.ADAPTER, f"{log.STARTED} {account}: {', '.join(names or ['all'])}.")
        self._start(setup, entries)

    def _on_retry(self, name: str) -> None:
        keeper = self._keeper(name)
        if keeper.thread.is_alive():
            keeper.retry_now()
        else:
            self._keep(keeper.plan, keeper.status)

    def _on_set_aside(self, name: str, account: str) -> str:
        keeper = self._keeper(name)
        status, position = keeper.status, gauge.read(keeper.plan.gauge_path)[gauge.POSITION]
        blamed = status.state in ("Retrying", "Failed") and status.can_set_aside
        if blamed:
            self._stop([keeper])
        path = ""
        try:
            if not blamed or position != gauge.read(keeper.plan.gauge_path)[gauge.POSITION]:
                raise AdminError(f"{keeper.name} is not stuck on a transaction.")
            if keeper.member.kind == "target":
                path = str(setting_aside.transaction(self.folder, keeper.name, account))
            status.skip = status.digest
        finally:
            if blamed:
                status.event, status.can_set_aside = "", False
                self._keep(keeper.plan, status)
        return path

    def _on_position(self, name: str, where: str, account: str) -> None:
        keeper = self.keepers.get(folded(name))
        was_going = keeper is not None and keeper.status.state != "Stopped"
        self._stop([keeper] if keeper else [])
        membership.choose(self.folder, name, where, account)
        if keeper and was_going:
            self._keep(keeper.plan, keeper.status)

    def _on_check(self, name: str) -> dict[str, Any]:
        return vars(self._keeper(name).check())
