"""What the running adapter does when it is asked for something. Each request has a thread of its own."""

from __future__ import annotations

import contextlib
import json
from pathlib import Path
from typing import Any, Protocol

from admin_gui.adapter import log, membership, setting_aside
from admin_gui.adapter.crew import Crew, wanted
from admin_gui.adapter.keeper import Keeper
from admin_gui.adapter.reports import Report
from admin_gui.adapter.setup import Setup
from admin_gui.adapter.status import FAILING, LIVE
from admin_gui.environment.context import folded
from admin_gui.environment.files import write_file
from admin_gui.sdk.errors import AdminError


class Adapter(Protocol):
    setup: Setup
    is_stopping: bool


class Answers:
    def __init__(self, adapter: Adapter, crew: Crew) -> None:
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

    def _keeper(self, name: str) -> Keeper:
        if keeper := self._crew.find(name):
            return keeper
        raise AdminError(f"{name} has not been started.")

    def _stop(self, name: str | None, account: str) -> None:
        self._crew.log.say("INFO", name or log.ADAPTER, f"{account} has asked it to stop.")
        if not name:
            self._adapter.is_stopping = True
            self._crew.news.set()
        elif keeper := self._crew.find(name):
            self._crew.stop([keeper])

    def _start(self, name: str, account: str) -> None:
        if (keeper := self._crew.find(name)) and keeper.status.state in LIVE:
            raise AdminError(f"{keeper.name} is already running.")
        self._restart([name], account)

    def _restart(self, names: list[str] | None, account: str) -> None:
        """With the settings that are saved now. What has been disabled or removed since only stops."""
        crew = self._crew
        self._adapter.setup = setup = Setup.load(crew.folder)
        old = [each for key, each in crew.keepers.items() if names is None or key in map(folded, names)]
        running = {folded(each.name) for each in old if each.status.state in LIVE}
        entries = wanted(setup, None) if names is None else []
        for name in names or []:
            entry = setup.environment.find(name)
            if folded(name) not in running or (entry and not setup.is_switched_off(entry)):
                *sources, entry = wanted(setup, name)
                # A source that the operator has stopped stays so; one that has not run yet comes along.
                entries += [*(each for each in sources if not crew.find(each.name)), entry]
        starting = {entry.name: entry for entry in entries}
        crew.stop(old)
        crew.keepers = {key: each for key, each in crew.keepers.items() if each not in old}
        crew.rest(setup, [each.status for each in old if each.name not in starting])
        if names is None:
            crew.report = Report("Start", account=account)
        crew.log.say("INFO", log.ADAPTER, f"{log.STARTED} {account}: {', '.join(names or ['all'])}.")
        crew.start(setup, list(starting.values()))

    def _retry(self, name: str) -> None:
        keeper = self._keeper(name)
        if keeper.status.state in LIVE:
            keeper.retry_now()
        elif keeper.plan.launch is None:  # it never had settings that could be tried again
            self._restart([name], log.account())
        else:
            keeper.thread.join()
            self._crew.keep(keeper.plan, keeper.status)

    def _set_aside(self, name: str, account: str) -> str:
        keeper = self._keeper(name)
        status, stuck_at, digest = keeper.status, keeper.status.stuck_at, keeper.status.digest
        if status.state not in FAILING or not status.can_set_aside:
            raise AdminError(f"{keeper.name} is not stuck on a transaction.")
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
        was_going = keeper is not None and keeper.status.state != "Stopped"
        self._crew.stop([keeper] if keeper else [])
        try:
            membership.choose(self._crew.folder, name, where, account)
        finally:
            if keeper and was_going:
                self._go_on(keeper)

    def _go_on(self, keeper: Keeper) -> None:
        keeper.status.unstick()
        self._crew.keep(keeper.plan, keeper.status)

    def _check(self, name: str) -> dict[str, Any]:
        return vars(self._keeper(name).check())
