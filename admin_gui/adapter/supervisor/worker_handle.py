"""Keeps one source or target going: starts its worker, takes its reports, and retries."""

from __future__ import annotations

import contextlib
import math
import queue
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from msgspec.structs import replace

from admin_gui.adapter.journal import shared_counters
from admin_gui.adapter.journal.shared_counters import COUNTS, Slot
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.loads import failed_orders
from admin_gui.adapter.log.writer import LogWriter
from admin_gui.adapter.search.delivery_times import StepWriter
from admin_gui.adapter.set_aside import stuck
from admin_gui.adapter.status.fingerprint import of_package
from admin_gui.adapter.supervisor.catching_up import CatchUpHold
from admin_gui.adapter.supervisor.retrying import Backoff
from admin_gui.adapter.supervisor.worker_config import WorkerConfig
from admin_gui.adapter.supervisor.worker_record import NOT_STUCK, WorkerRecord
from admin_gui.adapter.workers import messages
from admin_gui.adapter.workers.messages import Failed, FailureDetails, Order, WorkerReport
from admin_gui.model.entries import Kind
from admin_gui.model.failure_causes import FailureCause
from admin_gui.model.startup import Startup, StartupState
from admin_gui.model.status import LIVE, WorkerState, WorkerStatus
from admin_gui.packages.process.child import Child, Ending
from admin_gui.packages.process.exit_reason import ExitKind
from admin_gui.packages.process.masking import masker
from admin_gui.sdk.errors import AdminError

_WORKING = (WorkerState.ACTIVE, WorkerState.LOADING, WorkerState.PAUSED)


class HandleOwner(Protocol):
    """What a handle needs of the `WorkerPool`."""

    log: LogWriter
    gives_up: bool
    loading_turns: threading.Semaphore

    def changed(self) -> None:
        """Is told that the status has changed."""

    def came_up(self, startup: Startup) -> None:
        """Is told how a start went."""

    def pass_on(self, handle: WorkerHandle, report: WorkerReport) -> None:
        """Is told of each report."""

    def source_has_exited(self) -> None:
        """Is told that a source's process is gone."""


@dataclass
class _Attempt:
    """What is known of one process of the worker."""

    #: The call of its start or its end that is under way. None while it reads or delivers.
    step: str | None = "Loading"
    steps_begun: int = 0
    is_up: bool = False
    #: Whether a target is carrying out an order.
    is_loading: bool = False
    #: The seconds that one call may take while it reads or delivers.
    call_limit: float | None = None
    failure: Failed | None = None


class WorkerHandle:
    """Runs one source or target, on a `thread` of the supervisor."""

    def __init__(self, pool: HandleOwner, config: WorkerConfig, status: WorkerStatus) -> None:
        self._pool = pool
        self.config = config
        self.status = status
        self.member = config.member
        self.name = config.entry.name
        #: Whether a source has read all that there is.
        self.is_idle = False
        #: The head up to which a waiting target has seen the journal.
        self.caught_up_to: int | None = None
        self.thread = threading.Thread(target=self._run, name=self.name, daemon=True)
        self._record = WorkerRecord(config, status, pool.log)
        self._startup = Startup(config.member.kind, self.name, config.entry.type)
        self._attempt = _Attempt()
        self._child: Child[Order, WorkerReport] | None = None
        #: The latest order of each type that holds for each later process too.
        self._lasting_orders: dict[type[Order], Order] = {}
        #: Holds one of the pool's `loading_turns`, until the worker has imported its package.
        self._loading_turn = contextlib.ExitStack()
        self._check_results: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._end_of_pause = threading.Event()
        self._changing = threading.Lock()
        self._is_stopping = False
        self._last_activity = (0, 0, 0)
        counters = shared_counters.read(config.counters_path)
        self._orders_placed = counters[Slot.ORDERS_PLACED]
        self._hold = CatchUpHold(config.loaded.folder, config.member)
        self._hold.follow(counters)
        position = shared_counters.read(config.counters_path)[Slot.POSITION]
        self._step_writer = StepWriter(config.loaded.folder, config.member, position)

    @property
    def is_live(self) -> bool:
        """Whether it has a process, or is about to get one again."""
        return self.status.state in LIVE

    def order(self, order: Order) -> None:
        """Sends an order to the process, if there is one."""
        child = self._child
        if child:
            child.send(order)

    def order_for_good(self, order: Order) -> None:
        """Sends an order once to this process, and to each later one."""
        with self._changing:
            if self._lasting_orders.get(type(order)) != order:
                self._lasting_orders[type(order)] = order
                self.order(order)

    def withdraw(self, order_type: type[Order]) -> None:
        """Keeps an order that was given for good from later processes."""
        with self._changing:
            self._lasting_orders.pop(order_type, None)

    def stop(self) -> None:
        """Asks it to stop, and does not wait."""
        if self._is_stopping:
            return
        self._is_stopping = True
        self._set(WorkerState.STOPPING, only_from=(WorkerState.STARTING, *_WORKING))
        self.order_for_good(messages.Stop())
        self._end_of_pause.set()
        self._renew_time_limit()

    def retry_now(self) -> None:
        """Ends the pause before its next attempt."""
        self._end_of_pause.set()

    def check(self) -> Startup:
        """Asks the running instance how it is."""
        launch = self.config.launch
        if self.status.state not in _WORKING or launch is None:
            reason = self.status.error or "It is still starting."
            return self._failed_startup(reason, self.status.traceback)
        self._check_results = queue.SimpleQueue()
        self.order(messages.CheckService())
        try:
            reason = self._check_results.get(timeout=launch.time_limit)
        except queue.Empty:
            reason = "It is running, but has been too busy to answer."
        if reason:
            return replace(
                self._startup, state=StartupState.NOT_ACTIVE, reason=self._record.mask(reason)
            )
        return replace(self._startup, state=StartupState.ACTIVE, reason="")

    def watch(self, counters: Sequence[int]) -> None:
        """Gives the worker its time limit afresh, if its counters show that it moves or waits."""
        activity = (
            counters[Slot.LAST_HANDED],
            counters[Slot.SIGNS_OF_LIFE],
            counters[Slot.LOAD_STEPS_TAKEN],
        )
        is_waiting = counters[Slot.IS_WAITING] and not self._is_stopping
        if is_waiting or activity != self._last_activity:
            self._last_activity = activity
            self._renew_time_limit()
        self._note_position(counters[Slot.POSITION])
        self._hold.follow(counters)
        if counters[Slot.ORDERS_PLACED] != self._orders_placed:
            self._orders_placed = counters[Slot.ORDERS_PLACED]
            self.order(messages.LoadOrdered())

    def _renew_time_limit(self) -> None:
        child = self._child
        launch = self.config.launch
        if child is None or launch is None or self._attempt.step is not None:
            return
        limit = self._attempt.call_limit
        # A stop cuts short no call of a target that is well, which would leave half a transaction.
        if self._is_stopping and (limit is None or self.status.state == WorkerState.RETRYING):
            limit = min(limit or math.inf, launch.time_limit)
        child.restart_clock(limit)

    def _note_position(self, position: int) -> None:
        self._step_writer.see(position)
        # A target that has failed on a transaction is not well again until it is past that.
        if self._attempt.is_up and self.status.stuck_at not in (NOT_STUCK, position):
            self.status.can_set_aside = False
            self.status.stuck_at = NOT_STUCK
            self._set(WorkerState.ACTIVE, only_from=(WorkerState.RETRYING,))

    def _set(self, state: WorkerState, only_from: Sequence[WorkerState] = ()) -> None:
        with self._changing:
            if self._is_stopping and state in _WORKING:
                state = WorkerState.STOPPING
            if not only_from or self.status.state in only_from:
                self.status.state = state
        self._pool.changed()

    def _failed_startup(self, reason: str, traceback: str = "") -> Startup:
        return replace(self._startup, state=StartupState.FAILED, reason=reason, traceback=traceback)

    def _run(self) -> None:
        try:
            self._set(self._run_until_it_ends())
        except Exception as error:
            self.status.error = self._record.mask(str(error))
            self.status.error_time = time.time()
            self.status.cause = FailureCause.OTHER
            self.status.failures += 1
            self._pool.log.say("ERROR", self.name, self.status.error)
            self._set(WorkerState.FAILED)
        finally:
            self._hold.close()

    def _run_until_it_ends(self) -> WorkerState:
        """Makes one attempt after another. Returns the state in which it ends."""
        backoff = Backoff()
        while not self._is_stopping:
            with self._loading_turn:
                self._loading_turn.enter_context(self._pool.loading_turns)
                self._run_process()
            counters = shared_counters.read(self.config.counters_path)
            self._note_position(counters[Slot.POSITION])
            attempt = self._attempt
            self._attempt = _Attempt()
            if self.member.kind == Kind.SOURCE:
                self._pool.source_has_exited()
            if attempt.failure is None:
                break
            pause = self._take_failure(attempt.failure, counters, backoff, attempt)
            if pause is None or self._is_stopping:
                return WorkerState.FAILED
            self.status.retry_time = time.time() + pause
            self._set(WorkerState.RETRYING)
            self._pool.log.say("INFO", self.name, f"Trying again in {pause:g} s.")
            self._end_of_pause.wait(pause)
        if self.status.state == WorkerState.RETRYING:
            return WorkerState.FAILED
        if self.status.state == WorkerState.ENDED:
            return WorkerState.ENDED
        return WorkerState.STOPPED

    def _take_failure(
        self, failure: Failed, counters: Sequence[int], backoff: Backoff, attempt: _Attempt
    ) -> float | None:
        """Records a failure. Returns the seconds until the next attempt, if there is to be one."""
        is_new = self._record.note_failure(failure, was_up=attempt.is_up)
        is_narrowing = False
        if attempt.is_up:
            is_narrowing = self._record.locate_failure(counters, is_new=is_new)
        else:
            self._pool.came_up(self._record.note_startup(failure.startup))
        if attempt.is_up and not is_narrowing and self._goes_on_without(failure.details, attempt):
            backoff.forget_failures()
            return 0
        progress = counters[Slot.POSITION] + counters[Slot.LOAD_STEPS_DURABLE]
        if self.member.kind == Kind.SOURCE:
            progress = sum(counters[COUNTS])
        details = failure.details
        pause = backoff.note_failure(
            progress, is_login_refused=details.is_login_refused, is_narrowing=is_narrowing
        )
        if details.is_final or (details.is_permanent and not is_narrowing):
            return None
        if self._pool.gives_up and backoff.is_exhausted:
            return None
        return pause

    def _goes_on_without(self, details: FailureDetails, attempt: _Attempt) -> bool:
        """Gives up or sets aside what a target has failed on, if that needs no operator."""
        if self.member.kind != Kind.TARGET:
            return False
        folder = self.config.loaded.folder
        if attempt.is_loading and self._has_given_up_order(details):
            self.status.unstick()
            return True
        limit = self.config.set_aside_limit
        return stuck.goes_on_by_itself(folder, self.member, self.status, details, limit)

    def _has_given_up_order(self, details: FailureDetails) -> bool:
        with Journal(self.config.loaded.folder) as journal:
            return failed_orders.note_failure(
                journal,
                self.member,
                self.status.error,
                is_permanent=details.is_permanent,
                only_order=self.config.only_order,
            )

    def _run_process(self) -> None:
        self._end_of_pause.clear()
        self.withdraw(messages.LimitJournal)  # the job has the size that is saved now
        if self._is_stopping:  # while it waited for its turn
            return
        config = self.config
        package = of_package(config.loaded, config.entry, on_disk=True)
        record = self._record
        try:
            stuck.before_start(config.loaded.folder, self.member)
            with shared_counters.mapped(config.counters_path, sync=False) as counters:
                counters[Slot.IS_WAITING] = False  # a killed process may have left it set
            child = config.start_child(
                record.small_batches, record.note_printed, until_idle=self._pool.gives_up
            )
        except AdminError as error:
            startup = self._failed_startup(str(error))
            self._attempt.failure = Failed(startup, FailureDetails(is_final=True))
            return
        self.status.started_with = config.fingerprint | package
        try:
            with child:
                with self._changing:
                    self._child = child
                    self.status.pid = child.pid
                    for order in self._lasting_orders.values():
                        child.send(order)
                for report in child:
                    self._take_report(child, report)
                    self._pool.pass_on(self, report)
        finally:
            self._child = None
            self.is_idle = False
            self.caught_up_to = None
            self.status.pid = None
            self.status.holder = None
        assert child.ending
        if self._attempt.failure is None and child.ending.how != ExitKind.FINISHED:
            self._attempt.failure = self._failure_from(child.ending)

    def _failure_from(self, ending: Ending) -> Failed:
        reason = ending.reason(self._attempt.step or f"The {self.member.kind}")
        details = FailureDetails(cause=FailureCause.CRASH)
        if ending.how == ExitKind.TIMED_OUT:
            details = FailureDetails(is_final=self._pool.gives_up, cause=FailureCause.TIME_LIMIT)
        return Failed(self._failed_startup(reason, ending.traceback), details)

    def _take_report(self, child: Child[Order, WorkerReport], report: WorkerReport) -> None:
        match report:
            case messages.StepBegun():
                self._begin_step(child, report)
            case messages.Started():
                self._come_up(report)
            case messages.Failed():
                self._attempt.failure = report
            case messages.ServiceChecked():
                self._check_results.put(report.reason)
            case messages.Warned():
                self._record.note_warning(report.text)
                self._pool.changed()
            case messages.IdleChanged():
                self.is_idle = report.is_idle
            case messages.Paused():
                self._record.note_pause(report.holder)
                self._set(WorkerState.PAUSED)
            case messages.Resumed():
                self.status.holder = None
                self._set(WorkerState.ACTIVE)
            case messages.LoadingChanged(is_loading=True):
                self._attempt.is_loading = True
                self._set(WorkerState.LOADING, only_from=(WorkerState.ACTIVE,))
            case messages.LoadingChanged():
                self._attempt.is_loading = False
                self._set(WorkerState.ACTIVE, only_from=(WorkerState.LOADING,))
            case messages.Ended():
                self._pool.log.say("INFO", self.name, "The source has ended.")
                self._set(WorkerState.ENDED)

    def _begin_step(self, child: Child[Order, WorkerReport], step: messages.StepBegun) -> None:
        assert self.config.launch
        self._attempt.step = step.name
        self._attempt.steps_begun += 1
        if self._attempt.steps_begun > 1:  # the first step is the import
            self._loading_turn.close()
        self._record.mask = masker(step.secrets)
        child.restart_clock(self.config.launch.time_limit)

    def _come_up(self, started: messages.Started) -> None:
        status = self.status
        self._startup = started.startup
        if started.call_time_limit is not None:
            self._attempt.call_limit = self.config.call_limit or started.call_time_limit or None
        self._attempt.is_up = True
        self._attempt.step = None
        self._renew_time_limit()
        self._pool.came_up(self._record.note_startup(started.startup))
        status.last_well_with = status.started_with
        status.needs_position = False
        if status.stuck_at == NOT_STUCK:
            status.can_set_aside = False
        if status.stuck_at == NOT_STUCK or status.state != WorkerState.RETRYING:
            self._set(WorkerState.LOADING if started.is_loading else WorkerState.ACTIVE)
