"""What the running adapter does when it is asked for something."""

from __future__ import annotations

import contextlib
import copy
import json
import os
import shutil
import threading
from pathlib import Path

from admin_gui.adapter.journal import membership
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.log import log_file
from admin_gui.adapter.set_aside import items, stuck
from admin_gui.adapter.set_aside.mending import SourceList
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status.reports import Report
from admin_gui.adapter.supervisor import control_requests as requests
from admin_gui.adapter.supervisor.call_workers import CallWorkers
from admin_gui.adapter.supervisor.control_requests import ControlAnswer, ControlRequest
from admin_gui.adapter.supervisor.verify_runs import VerifyRuns
from admin_gui.adapter.supervisor.worker_handle import WorkerHandle
from admin_gui.adapter.supervisor.worker_pool import WorkerPool, entries_to_start
from admin_gui.environment.files import write_file
from admin_gui.model.entries import Entry, folded
from admin_gui.model.run_state import Occasion
from admin_gui.model.startup import Startup
from admin_gui.model.status import VERSION, WorkerState
from admin_gui.packages.process import protocol
from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.reader import Resume


class ControlServer:
    """Takes requests from the state folder, and answers each on a thread of its own."""

    def __init__(
        self, pool: WorkerPool, verify_runs: VerifyRuns, call_workers: CallWorkers
    ) -> None:
        self._pool = pool
        self._verify_runs = verify_runs
        self._call_workers = call_workers
        self._inbox = requests.requests_folder(pool.folder)
        shutil.rmtree(self._inbox, ignore_errors=True)
        self._inbox.mkdir(exist_ok=True)

    def take_requests(self) -> None:
        """Begins to serve each new request."""
        try:
            names = sorted(os.listdir(self._inbox))
        except OSError:
            return
        for name in names:
            if not name.endswith(requests.REQUEST_SUFFIX):
                continue
            path = self._inbox / name
            try:
                content = shared_files.read_bytes(path)
                path.unlink()
            except OSError:
                continue  # it was withdrawn
            if content:  # an empty one only asks whether requests are taken
                threading.Thread(target=self._answer, args=(path, content), daemon=True).start()

    def _answer(self, request_path: Path, content: bytes) -> None:
        answer = ControlAnswer(VERSION)
        try:
            answer.result = self._serve(_decoded(content))
        except Exception as error:
            answer.error = str(error)
        with contextlib.suppress(AdminError):
            write_file(request_path.with_suffix(requests.ANSWER_SUFFIX), protocol.encode(answer))

    def _serve(self, request: ControlRequest) -> Startup | str | None:
        # These must not wait for a slow start or stop.
        if isinstance(request, requests.StopRequest) and not request.name:
            self._log_stop(log_file.ADAPTER, request.account)
            self._pool.is_stopping = True
            self._pool.news.set()
            return None
        if isinstance(request, requests.CheckRequest):
            self._refuse_while_stopping()
            return self._handle(request.name).check()
        if isinstance(request, requests.CallRequest):
            self._refuse_while_stopping()
            return self._call_workers.start(request.ticket)
        if isinstance(request, requests.VerifyRequest):
            return self._verify_runs.serve(request)
        if isinstance(request, requests.CancelVerifyRequest):
            self._verify_runs.cancel(request.run_id)
            return None
        with self._pool.steering:
            if not isinstance(request, requests.StopRequest):
                self._refuse_while_stopping()
            result = self._steer(request)
            self._pool.publish()
        return result

    def _steer(self, request: ControlRequest) -> str | None:
        match request:
            case requests.StopRequest(name=str(name)):
                self._stop(name, request.account)
            case requests.StartRequest():
                self._start(request.name, request.account)
            case requests.RestartRequest():
                self._restart(request.names, request.account)
            case requests.RetryRequest():
                self._retry(request.name, request.account)
            case requests.PositionRequest():
                self._choose_position(request.name, request.where, request.account)
            case requests.SetAsideRequest():
                return self._set_aside(request)
            case requests.ResendMendedRequest():
                self._resend_mended(request.name, request.items)
        return None

    def _refuse_while_stopping(self) -> None:
        if self._pool.is_stopping:
            raise AdminError("The adapter is stopping.")

    def _handle(self, name: str) -> WorkerHandle:
        handle = self._pool.find(name)
        if handle is None:
            raise AdminError(f"{name} has not been started.")
        return handle

    def _log_stop(self, name: str, account: str) -> None:
        self._pool.log.say("INFO", name, f"{account} has asked it to stop.")

    def _stop(self, name: str, account: str) -> None:
        self._log_stop(name, account)
        handle = self._pool.find(name)
        if handle:
            handle.status.stopped_by = account
            self._pool.stop([handle])

    def _start(self, name: str, account: str) -> None:
        handle = self._pool.find(name)
        if handle and handle.is_live:
            raise AdminError(f"{handle.name} is already running.")
        self._restart([name], account)

    def _restart(self, names: list[str] | None, account: str) -> None:
        """Uses the settings that are saved now. What has been disabled or removed only stops."""
        pool = self._pool
        loaded = LoadedEnvironment.load(pool.folder)
        enabled = {folded(entry.name): entry for entry in entries_to_start(loaded, None)}
        stopped = {folded(name) for name, each in pool.status.workers.items() if each.stopped_by}
        kept_stopped = stopped & enabled.keys()
        if names is None:
            old = [handle for handle in pool.handles if folded(handle.name) not in kept_stopped]
            entries = [entry for key, entry in enabled.items() if key not in kept_stopped]
        else:
            old = [handle for handle in pool.handles if folded(handle.name) in map(folded, names)]
            entries = []
            for name in names:
                entries += self._starting_with(loaded, name, kept_stopped)
        starting = {entry.name: entry for entry in entries}
        pool.make_room_for(entries)
        for handle in old:
            handle.status.is_restarting = True
        pool.dismiss(old)
        pool.show_as_stopped(loaded, [each.status for each in old if each.name not in starting])
        if names is None:
            pool.report = Report(Occasion.START, account=account)
        listed = ", ".join(names or ["all"])
        pool.log.say("INFO", log_file.ADAPTER, f"{log_file.STARTED} {account}: {listed}.")
        pool.start(loaded, list(starting.values()))

    def _starting_with(
        self, loaded: LoadedEnvironment, name: str, kept_stopped: set[str]
    ) -> list[Entry]:
        """Returns one source or target, after those of its sources that have not run yet."""
        handle = self._pool.find(name)
        if handle and handle.is_live and not _is_enabled(loaded, name):
            return []
        *sources, entry = entries_to_start(loaded, name)
        unstarted = [source for source in sources if not self._pool.find(source.name)]
        return [*(each for each in unstarted if folded(each.name) not in kept_stopped), entry]

    def _retry(self, name: str, account: str) -> None:
        handle = self._handle(name)
        if handle.is_live:
            handle.retry_now()
        elif handle.config.launch is None:  # it never had settings that could be tried again
            self._restart([name], account)
        else:
            handle.thread.join()
            self._pool.run(handle.config, handle.status)

    def _set_aside(self, request: requests.SetAsideRequest) -> str:
        handle = self._handle(request.name)
        shown = copy.copy(stuck.refuse_unless_stuck(handle.name, handle.status, request.shown))
        self._pool.stop([handle])
        try:
            folder = self._pool.folder
            return str(stuck.set_aside(folder, shown, request.account, request.transactions))
        finally:
            self._go_on(handle)

    def _resend_mended(self, name: str, item_ids: list[int]) -> None:
        """A source that runs starts anew, since it goes by its schemas and by what it collects."""
        loaded = LoadedEnvironment.load(self._pool.folder)
        handle = self._pool.find(name)
        running = [handle] if handle and handle.is_live else []
        self._pool.stop(running)
        try:
            with Journal(self._pool.folder) as journal:
                for item_id in item_ids:
                    item = items.with_id(journal, item_id)
                    SourceList(journal, loaded, journal.source_with_id(item.member)).resend(item)
        finally:
            self._pool.source_has_exited()
            for each in running:
                self._go_on(each)

    def _choose_position(self, name: str, where: Resume, account: str) -> None:
        handle = self._pool.find(name)
        if handle is None or handle.status.state == WorkerState.STOPPED:
            membership.choose(self._pool.folder, name, where, account)
            return
        self._pool.stop([handle])
        try:
            membership.choose(self._pool.folder, name, where, account)
        finally:
            self._go_on(handle)

    def _go_on(self, handle: WorkerHandle) -> None:
        """Starts one that has been moved, unless the operator has stopped or disabled it."""
        handle.status.unstick()
        loaded = self._pool.loaded
        with contextlib.suppress(AdminError):  # a slip in context.xml stops nothing
            loaded = LoadedEnvironment.load(self._pool.folder)
        if handle.status.stopped_by or not _is_enabled(loaded, handle.name):
            handle.status.state = WorkerState.STOPPED
        else:
            self._pool.run(handle.config, handle.status)


def _decoded(content: bytes) -> ControlRequest:
    fields = json.loads(content)
    if fields.get("version", 1) > VERSION:
        raise AdminError("The adapter is of an older version. Stop it and start it again.")
    request: ControlRequest = protocol.convert(fields, ControlRequest)
    return request


def _is_enabled(loaded: LoadedEnvironment, name: str) -> bool:
    entry = loaded.environment.find(name)
    return entry is not None and not loaded.view.is_switched_off(entry)
