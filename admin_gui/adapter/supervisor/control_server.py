"""What the running adapter does when it is asked for something. Each request has a thread of its own."""

from __future__ import annotations

import contextlib
import json
from pathlib import Path
from typing import Any, Protocol

import msgspec

from admin_gui.adapter.journal import membership, setting_aside
from admin_gui.adapter.log import log_file
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status.reports import Report
from admin_gui.adapter.supervisor.worker_handle import WorkerHandle
from admin_gui.adapter.supervisor.worker_pool import WorkerPool, wanted
from admin_gui.environment.files import write_file
from admin_gui.model.entries import Entry, folded
from admin_gui.model.status import LIVE, WorkerState
from admin_gui.sdk.errors import AdminError


class Adapter(Protocol):
    setup: LoadedEnvironment
    is_stopping: bool


class ControlServer:
    def __init__(self, adapter: Adapter, crew: WorkerPool) -> None:
        self._adapter, self._crew = adapter, crew

    def answer(self, reply: Path, request: dict[str, Any]) -> None:
        try:
            do = request.pop("do")
            ends_all = do == "stop" and not request["name"]
            with contextlib.nullcontext() if do == "check" or ends_all else self._crew.steering:
                if self._adapter.is_stopping and do != "stop":
                    raise AdminError("The adapter is stopping.")
                answer = {"result": getattr(self, f"_{do}")(**request)}
                if not ends_all:
                    self._crew.publish()
        except Exception as error:
            answer = {"error": str(error)}
        with contextlib.suppress(AdminError):
            write_file(reply, json.dumps(answer).encode())

    def _keeper(self, name: str) -> WorkerHandle:
        if keeper := self._crew.find(name):
            return keeper
        raise AdminError(f"{name} has not been started.")

    def _stop(self, name: str | None, account: str) -> None:
        self._crew.log.say("INFO", name or log_file.ADAPTER, f"{account} has asked it to stop.")
        if not name:
            self._adapter.is_stopping = True
            self._crew.news.set()
        elif keeper := self._crew.find(name):
            keeper.status.stopped_by = account
            self._crew.stop([keeper])

    def _start(self, name: str, account: str) -> None:
        if (keeper := self._crew.find(name)) and keeper.status.state in LIVE:
            raise AdminError(f"{keeper.name} is already running.")
        self._restart([name], account)

    def _restart(self, names: list[str] | None, account: str) -> None:
        """With the settings that are saved now. What has been disabled or removed since only stops."""
        crew = self._crew
        setup = LoadedEnvironment.load(crew.folder)
        stopped = {
            folded(name) for name, worker in crew.status.workers.items() if worker.stopped_by
        }
        kept_stopped = stopped & {folded(entry.name) for entry in wanted(setup, None)}
        if names is None:
            old = [keeper for key, keeper in crew.keepers.items() if key not in kept_stopped]
            entries = [
                entry for entry in wanted(setup, None) if folded(entry.name) not in kept_stopped
            ]
        else:
            old = [keeper for key, keeper in crew.keepers.items() if key in map(folded, names)]
            entries = [
                entry for name in names for entry in self._starting_with(setup, name, kept_stopped)
            ]
        starting = {entry.name: entry for entry in entries}
        crew.make_room_for(entries)
        self._adapter.setup = setup
        crew.dismiss(old)
        crew.rest(setup, [each.status for each in old if each.name not in starting])
        if names is None:
            crew.report = Report("Start", account=account)
        crew.log.say(
            "INFO",
            log_file.ADAPTER,
            f"{log_file.STARTED} {account}: {', '.join(names or ['all'])}.",
        )
        crew.start(setup, list(starting.values()))

    def _starting_with(
        self, setup: LoadedEnvironment, name: str, kept_stopped: set[str]
    ) -> list[Entry]:
        """One source or target, after those of its sources that have not run yet."""
        keeper = self._crew.find(name)
        entry = setup.environment.find(name)
        is_running = keeper is not None and keeper.status.state in LIVE
        if is_running and (entry is None or setup.view.is_switched_off(entry)):
            return []
        *sources, entry = wanted(setup, name)
        unstarted = [each for each in sources if not self._crew.find(each.name)]
        return [*(each for each in unstarted if folded(each.name) not in kept_stopped), entry]

    def _retry(self, name: str) -> None:
        keeper = self._keeper(name)
        if keeper.status.state in LIVE:
            keeper.retry_now()
        elif keeper.plan.launch is None:  # it never had settings that could be tried again
            self._restart([name], log_file.account())
        else:
            keeper.thread.join()
            self._crew.keep(keeper.plan, keeper.status)

    def _set_aside(self, name: str, account: str, shown: int | None) -> str:
        keeper = self._keeper(name)
        status = keeper.status
        stuck_at = status.stuck_at
        digest = status.digest
        setting_aside.refuse_unless_stuck(keeper.name, status, shown)
        self._crew.stop([keeper])
        try:
            status.skip = digest
            if keeper.member.kind == "source":
                return ""
            return str(setting_aside.transaction(self._crew.folder, keeper.name, stuck_at, account))
        finally:
            self._go_on(keeper)

    def _position(self, name: str, where: str, account: str) -> None:
        keeper = self._crew.find(name)
        was_going = (
            keeper is not None
            and keeper.status.state != WorkerState.STOPPED
            and not keeper.status.stopped_by
        )
        self._crew.stop([keeper] if keeper else [])
        try:
            membership.choose(self._crew.folder, name, where, account)
        finally:
            if keeper and was_going:
                self._go_on(keeper)

    def _go_on(self, keeper: WorkerHandle) -> None:
        keeper.status.unstick()
        self._crew.keep(keeper.plan, keeper.status)

    def _check(self, name: str) -> dict[str, Any]:
        return msgspec.to_builtins(self._keeper(name).check())
