"""Keeps one source or target going, on a thread of the supervisor: starts its worker, hears it out, and retries."""

from __future__ import annotations

import contextlib
import math
import queue
import threading
import time
from collections.abc import Callable, Sequence
from typing import Protocol

import msgspec
from msgspec.structs import replace

from admin_gui.adapter.journal import reading, shared_counters
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.log import log_file
from admin_gui.adapter.log.writer import LogWriter
from admin_gui.adapter.status.fingerprint import of_package
from admin_gui.adapter.supervisor.retrying import Backoff
from admin_gui.adapter.supervisor.worker_config import WorkerConfig
from admin_gui.model.entries import Kind
from admin_gui.model.startup import Startup, StartupState
from admin_gui.model.status import WorkerState, WorkerStatus
from admin_gui.packages.process.channel import Message
from admin_gui.packages.process.child import Child
from admin_gui.packages.process.exit_reason import ExitKind
from admin_gui.packages.process.masking import masker
from admin_gui.sdk.errors import AdminError

KEPT_WARNINGS = 5
_WARNING_LENGTH = 1000


class Surroundings(Protocol):
    log: LogWriter
    gives_up: bool
    loading_turns: threading.Semaphore

    def heard(self, keeper: WorkerHandle, message: Message) -> None: ...
    def came_up(self, startup: Startup) -> None: ...
    def changed(self) -> None: ...


class WorkerHandle:
    def __init__(self, supervisor: Surroundings, plan: WorkerConfig, status: WorkerStatus) -> None:
        self._supervisor, self.plan, self.status = supervisor, plan, status
        self.member, self.name = plan.member, plan.entry.name
        #: A source has read all that there is; a target has seen the journal up to this head.
        self.is_idle = False
        self.caught_up: int | None = None
        #: Orders that hold for each later worker too.
        self.standing: list[str] = []
        self._child: Child | None = None
        #: The journal's size in bytes, if the settings have been saved since this attempt began.
        self._saved_limit: int | None = None
        #: Holds one of the supervisor's `loading_turns`, until the worker has imported its package.
        self._loading_turn = contextlib.ExitStack()
        self._steps_begun = 0
        self._mask: Callable[[str], str] = masker(plan.launch.secrets if plan.launch else [])
        self._answers: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._nudge, self._changing = threading.Event(), threading.Lock()
        self._is_stopping = self._is_up = self._is_delivering = self._is_final = False
        self._narrow, self._seen, self._last_block = (0, 0), (0, 0), ""
        self._step, self._call_limit = "Loading", 0.0
        self._startup = Startup(Kind(plan.entry.kind), self.name, plan.entry.type)
        self._failure: Startup | None = None
        self.thread = threading.Thread(target=self._run, name=self.name, daemon=True)

    def order(self, do: str, **details: object) -> None:
        if child := self._child:
            child.send({"do": do, **details})

    def limit_journal(self, size: int) -> None:
        """Tell a source how many bytes the journal may now hold."""
        with self._changing:
            if size != self._saved_limit:
                self._saved_limit = size
                self.order("limit", bytes=size)

    def stand(self, do: str) -> None:
        with self._changing:
            if do not in self.standing:
                self.standing.append(do)
                self.order(do)

    def stop(self) -> None:
        if self._is_stopping:
            return
        self._is_stopping = True
        self._set(
            WorkerState.STOPPING,
            only_from=(WorkerState.STARTING, WorkerState.ACTIVE, WorkerState.PAUSED),
        )
        self.stand("stop")
        self._nudge.set()
        self.watch(anew=True)

    def retry_now(self) -> None:
        self._nudge.set()

    def check(self) -> Startup:
        """Ask the running instance."""
        if (
            self.status.state not in (WorkerState.ACTIVE, WorkerState.PAUSED)
            or not self.plan.launch
        ):
            return replace(
                self._startup,
                state=StartupState.FAILED,
                reason=self.status.error or "It is still starting.",
                traceback=self.status.traceback,
            )
        self._answers = queue.SimpleQueue()
        self.order("check")
        try:
            reason = self._answers.get(timeout=self.plan.launch.time_limit)
        except queue.Empty:
            reason = "It is running, but has been too busy to answer."
        return replace(
            self._startup,
            state=StartupState.NOT_ACTIVE if reason else StartupState.ACTIVE,
            reason=self._mask(reason),
        )

    def watch(
        self, seen: tuple[int, int] | None = None, *, is_waiting: bool = False, anew: bool = False
    ) -> None:
        """Give the worker its time limit afresh, if it has moved or only waits. A source may take any time to read."""
        child, launch = self._child, self.plan.launch
        is_waiting &= not self._is_stopping
        if child and launch and self._is_delivering and (anew or is_waiting or seen != self._seen):
            self._seen = seen or self._seen
            limit = self._call_limit or None
            # A stop cuts short no call of a target that is well, which would leave half of a transaction.
            if self._is_stopping and (limit is None or self.status.state == WorkerState.RETRYING):
                limit = min(limit or math.inf, launch.time_limit)
            child.restart_clock(limit)

    def moved_to(self, position: int) -> None:
        """A target that has failed on a transaction is not well again until it is past that."""
        status = self.status
        if self._is_up and status.stuck_at not in (-1, position):
            status.can_set_aside, status.stuck_at = False, -1
            self._set(WorkerState.ACTIVE, only_from=(WorkerState.RETRYING,))

    def _set(self, state: WorkerState, only_from: Sequence[WorkerState] = ()) -> None:
        with self._changing:
            if self._is_stopping and state in (WorkerState.ACTIVE, WorkerState.PAUSED):
                state = WorkerState.STOPPING
            if not only_from or self.status.state in only_from:
                self.status.state = state
        self._supervisor.changed()

    def _run(self) -> None:
        backoff = Backoff()
        try:
            while not self._is_stopping:
                with self._loading_turn:
                    self._loading_turn.enter_context(self._supervisor.loading_turns)
                    failure = self._attempt()
                figures = shared_counters.read(self.plan.gauge_path)
                self.moved_to(figures[shared_counters.POSITION])
                was_up = self._is_up
                self._is_up = False
                self._supervisor.heard(self, {"gone": True})
                if failure is None:
                    break
                position = (
                    figures[shared_counters.POSITION]
                    if self.member.kind == "target"
                    else sum(figures[shared_counters.COUNTS])
                )
                is_narrowing = self._record(failure, figures, was_up)
                pause = backoff.note_failure(
                    position,
                    is_login_refused=self.status.is_login_refused,
                    is_narrowing=is_narrowing,
                )
                self._is_final |= self._details.get("is_permanent", False) and not is_narrowing
                if (
                    self._is_stopping
                    or self._is_final
                    or (self._supervisor.gives_up and backoff.is_exhausted)
                ):
                    self._set(WorkerState.FAILED)
                    return
                self.status.retry_time = time.time() + pause
                self._set(WorkerState.RETRYING)
                self._supervisor.log.say("INFO", self.name, f"Trying again in {pause:g} s.")
                self._nudge.wait(pause)
            if self.status.state == WorkerState.RETRYING:
                self._set(WorkerState.FAILED)
            elif self.status.state != WorkerState.ENDED:
                self._set(WorkerState.STOPPED)
        except Exception as error:
            self.status.error, self.status.error_time = self._mask(str(error)), time.time()
            self._supervisor.log.say("ERROR", self.name, self.status.error)
            self._set(WorkerState.FAILED)

    def _attempt(self) -> Startup | None:
        """One life of the worker. Returns its failure, if it had one."""
        self._failure = None
        self._step = "Loading"
        self._steps_begun = 0
        self._saved_limit = None
        self.caught_up = None
        self._is_up = self._is_delivering = self._is_final = self.is_idle = False
        self._details: Message = {}
        self._nudge.clear()
        if self._is_stopping:  # while it waited for its turn
            return None
        try:
            job = {**self.plan.job(), "narrow": self._narrow, "skip": self.status.skip}
        except AdminError as error:
            self._is_final = True
            return replace(self._startup, reason=str(error))
        self.status.started_with = self.plan.fingerprint | of_package(
            self.plan.setup, self.plan.entry, on_disk=True
        )
        module = f"admin_gui.adapter.workers.{self.member.kind}_worker"
        with Child(module, job, job["launch"]["time_limit"], on_output=self._printed) as child:
            with self._changing:
                self._child, self.status.pid = child, child.pid
                for do in self.standing:
                    self.order(do)
                if self._saved_limit is not None:
                    self.order("limit", bytes=self._saved_limit)
            for message in child:
                self._hear(child, message)
        self._child = None
        self.is_idle = False
        self.status.pid = None
        self.status.holder = None
        assert child.ending
        if self._failure is None and child.ending.how != ExitKind.FINISHED:
            self._is_final = child.ending.how == ExitKind.TIMED_OUT and self._supervisor.gives_up
            reason = child.ending.reason(
                f"The {self.member.kind}" if self._is_delivering else self._step
            )
            self._failure = replace(
                self._startup,
                state=StartupState.FAILED,
                reason=reason,
                traceback=child.ending.traceback,
            )
        return self._failure

    def _hear(self, child: Child, message: Message) -> None:
        assert self.plan.launch
        match message:
            case {"step": step}:
                self._step, self._is_delivering = step, False
                self._steps_begun += 1
                if self._steps_begun > 1:
                    self._loading_turn.close()
                self._mask = masker(message["secrets"]) if "secrets" in message else self._mask
                child.restart_clock(self.plan.launch.time_limit)
            case {"started": startup}:
                self._startup, self._is_up, self._is_delivering = (
                    msgspec.convert(startup, Startup),
                    True,
                    True,
                )
                self._call_limit = (
                    (self.plan.call_limit or message["call_limit"])
                    if "call_limit" in message
                    else 0
                )
                self.watch(anew=True)
                self._announce(self._startup)
                self.status.last_well_with, self.status.needs_position = (
                    self.status.started_with,
                    False,
                )
                if self.status.stuck_at == -1 or self.status.state != WorkerState.RETRYING:
                    self.status.can_set_aside &= self.status.stuck_at != -1
                    self._set(WorkerState.ACTIVE)
            case {"failed": startup}:
                self._failure, self._is_final = (
                    msgspec.convert(startup, Startup),
                    message["is_final"],
                )
            case {"details": details}:
                self._details = details
            case {"checked": reason}:
                self._answers.put(reason)
            case {"remark": text}:
                self._warn(text)
            case {"set_aside": _}:
                self.status.skip = ""
            case {"idle": is_idle}:
                self.is_idle = is_idle
            case {"ended": _}:
                self._supervisor.log.say("INFO", self.name, "The source has ended.")
                self._set(WorkerState.ENDED)
            case {"paused": holder}:
                self._pause(holder)
        self._supervisor.heard(self, message)

    def _warn(self, text: str) -> None:
        warning = self._mask(text)[:_WARNING_LENGTH]
        if warning not in self.status.warnings:
            self.status.warnings = [*self.status.warnings, warning][-KEPT_WARNINGS:]
            self._supervisor.changed()

    def _pause(self, holder: str | None) -> None:
        cause = f"events that {holder} has not had" if holder else "events that no target reads"
        note = "" if holder is None else f"The journal is full of {cause}."
        if note and note != self.status.note:
            self._supervisor.log.say("WARNING", self.name, f"Paused. {note}")
        self.status.note = note or self.status.note
        self.status.holder = holder
        self._set(WorkerState.ACTIVE if holder is None else WorkerState.PAUSED)

    def _printed(self, line: str) -> None:
        printed, marker, record = line.partition(log_file.RECORD)
        level, _, text = record.partition(" ")
        if printed:
            self._supervisor.log.say("INFO", self.name, self._mask(printed))
        if marker:
            self._supervisor.log.say(
                level if level.isalpha() else "INFO", self.name, self._mask(text)
            )

    def _announce(self, startup: Startup) -> None:
        """The block goes into the log at each start that someone asked for, and at a retry that ends otherwise."""
        licence = {
            key: text if key == "expiration_date" else self._mask(text)
            for key, text in startup.license.items()
        }
        startup = replace(
            startup,
            reason=self._mask(startup.reason),
            traceback=self._mask(startup.traceback),
            license=licence,
        )
        self._supervisor.came_up(startup := self.plan.labelled(startup))
        if (block := startup.state + startup.reason) != self._last_block:
            self._last_block = block
            self._supervisor.log.write(log_file.startup_text(startup, "Start"))

    def _shown(self, event: str) -> str:
        return self._mask(event)[: reading.EXCERPT_BYTES // 2]

    def _record(self, failure: Startup, figures: Sequence[int], was_up: bool) -> bool:
        """Returns whether a smaller batch is to be tried at once, to find the transaction that is to blame."""
        status, is_new = self.status, self._mask(failure.reason) != self.status.error
        status.error, status.traceback = self._mask(failure.reason), self._mask(failure.traceback)
        status.error_time, status.event = time.time(), self._shown(self._details.get("event", ""))
        status.needs_position, status.digest = (
            self._details.get("needs_position", False),
            self._details.get("digest", ""),
        )
        status.can_set_aside, status.stuck_at = bool(status.digest), -1
        status.is_login_refused = self._details.get("is_login_refused", False)
        if not was_up:
            self._announce(failure)
            return False
        position, handed = figures[shared_counters.POSITION], figures[shared_counters.HANDED]
        # No event is to blame for a refused login, and each smaller batch would be one more login.
        is_pending = (
            self.member.kind == "target" and handed >= position and not status.is_login_refused
        )
        # Each round is smaller than the last, also where one large transaction makes up most of the batch.
        size = min(
            handed + 1 - position, self._narrow[1] if position < self._narrow[0] else math.inf
        )
        is_batch = is_pending and figures[shared_counters.TRANSACTION] > position
        if is_batch:
            self._narrow = handed + 1, max(1, int(size) // 8)
        elif is_pending:
            with contextlib.suppress(AdminError), Journal(self.plan.setup.folder) as journal:
                culprit = next(reading.onwards(journal, self.member, handed), None)
                if culprit:
                    status.event = self._shown(
                        culprit.text[: reading.EXCERPT_BYTES].decode(errors="replace")
                    )
                    status.can_set_aside, status.stuck_at = True, position
        where = f" (at event {handed + 1:,} of the journal)" if is_pending else ""
        self._supervisor.log.say(
            "ERROR", self.name, f"{status.error}{where}\n{status.traceback if is_new else ''}"
        )
        return is_batch
