"""Watches the running adapter from a thread of its own, for trends, alerts and metrics."""

from __future__ import annotations

import contextlib
import threading
import time
import traceback
from collections.abc import Iterator
from enum import Enum, auto
from functools import partial
from typing import TYPE_CHECKING

from admin_gui.adapter.alerts.troubles import AdapterFailure
from admin_gui.adapter.log import log_file
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.adapter.status import heartbeat
from admin_gui.adapter.supervisor.lag_watch import LagWatch
from admin_gui.adapter.supervisor.worker_pool import WorkerPool
from admin_gui.adapter.trends.recorder import TrendRecorder
from admin_gui.adapter.trends.store import WHOLE
from admin_gui.environment.folder import Environment
from admin_gui.model.alert_settings import ALERT_LAG, ALERTS, HEARTBEAT, METRICS_ADDRESS
from admin_gui.model.standard_settings import setting
from admin_gui.model.trends import SAMPLE_SECONDS, MarkKind
from admin_gui.sdk.errors import AdminError

# These are imported only once a setting calls for them.
if TYPE_CHECKING:
    from admin_gui.adapter.alerts.alerter import Alerter
    from admin_gui.adapter.alerts.deciding import Alert
    from admin_gui.adapter.alerts.heartbeat_calls import HeartbeatCaller
    from admin_gui.adapter.metrics.server import MetricsServer

#: In a large environment, looks for troubles are further apart, so as to take this share of a core.
_LOOK_SHARE = 0.004
_LONGEST_LOOK_PAUSE = 30


class RunEnd(Enum):
    """Why the adapter ends."""

    #: The operator has stopped it.
    ASKED = auto()
    #: It was to run until it was idle.
    FINISHED = auto()
    GAVE_UP = auto()


class Observer:
    """Takes a sample every few seconds. Nothing that it does or meets holds up delivery."""

    def __init__(self, pool: WorkerPool, *, follows_unclean_stop: bool) -> None:
        self._pool = pool
        self._follows_unclean_stop = follows_unclean_stop
        #: The settings as they are saved now.
        self._loaded = pool.loaded
        self._followed: object = None
        self._alerter: Alerter | None = None
        self._heartbeat_caller: HeartbeatCaller | None = None
        self._metrics_server: MetricsServer | None = None
        self._lag_watch = LagWatch(pool)
        self._next_look = 0.0
        #: The processor time of the last look.
        self._look_seconds = 0.0
        self._last_fault = ""
        self._showing_faults = threading.Lock()
        self._end = RunEnd.ASKED
        self._is_ending = threading.Event()
        now = time.time()
        self._recorder = TrendRecorder(pool.folder, now, partial(self._log, "WARNING"))
        text = f"Started by {pool.status.account}."
        if follows_unclean_stop:
            text += " The run before had ended without being stopped."
        self._recorder.mark(now, WHOLE, MarkKind.START, text)
        self._thread = threading.Thread(target=self._run, name="observer", daemon=True)

    def start(self) -> None:
        """Begins to watch."""
        self._thread.start()

    def close(self, end: RunEnd) -> None:
        """Takes the last sample. Only an end that nobody has asked for waits for its alerts."""
        self._end = end
        self._is_ending.set()
        if self._thread.ident is None:  # the workers could not be started
            self._thread.start()
        self._thread.join()

    def _run(self) -> None:
        with contextlib.closing(self._recorder):
            while not self._is_ending.is_set():
                self._take_turn()
                # On the clock's own beat, so that each of the shortest steps gets one sample.
                self._is_ending.wait(SAMPLE_SECONDS - (time.time() - 0.1) % SAMPLE_SECONDS)
            self._take_last_turn()

    def _take_turn(self) -> None:
        steps = (
            self._follow_settings,
            self._sample,
            self._note_lag,
            self._serve,
            self._beat,
            self._look,
        )
        for step in steps:
            with self._logging_faults():
                step()

    def _take_last_turn(self) -> None:
        with self._logging_faults():
            self._follow_settings()
            if self._alerter and self._end == RunEnd.GAVE_UP:
                self._alerter.tell_of_failure(AdapterFailure.GAVE_UP)
            elif self._alerter and self._end == RunEnd.FINISHED:
                self._alerter.look_at_finished_run(
                    self._loaded,
                    self._pool.report.startups,
                    follows_unclean_stop=self._follows_unclean_stop,
                )
        text = "Stopped, as it could not go on." if self._end == RunEnd.GAVE_UP else "Stopped."
        self._recorder.mark(time.time(), WHOLE, MarkKind.STOP, text)
        with self._logging_faults():
            self._sample()

    def _follow_settings(self) -> None:
        """A secret can change while context.xml does not, so it looks at both."""
        started_with = self._pool.loaded
        followed = (started_with, Environment.stamps_of(self._pool.folder))
        if followed == self._followed:
            return
        self._followed = followed
        with contextlib.suppress(AdminError):  # a slip in context.xml stops nothing
            self._loaded = started_with.following(Environment.load(self._pool.folder))
        self._make_what_is_set()
        if self._alerter:
            self._alerter.follow(self._loaded.environment)
        if self._heartbeat_caller:
            self._heartbeat_caller.follow(self._loaded.environment)

    def _make_what_is_set(self) -> None:
        settings = self._loaded.environment.context.own.settings
        if settings.get(ALERTS.key) and self._alerter is None:
            from admin_gui.adapter.alerts.alerter import Alerter

            on_faults = partial(self._show_faults, ALERTS.key)
            self._alerter = Alerter(self._loaded.environment, self._note_sent, on_faults)
        if settings.get(HEARTBEAT.key) and self._heartbeat_caller is None:
            from admin_gui.adapter.alerts.heartbeat_calls import HeartbeatCaller

            self._heartbeat_caller = HeartbeatCaller(partial(self._show_faults, HEARTBEAT.key))
        if settings.get(METRICS_ADDRESS.key) and self._metrics_server is None:
            from admin_gui.adapter.metrics.server import MetricsServer

            on_faults = partial(self._show_faults, METRICS_ADDRESS.key)
            self._metrics_server = MetricsServer(self._latest, on_faults)

    def _latest(self) -> LoadedEnvironment:
        return self._loaded

    def _sample(self) -> None:
        started = {handle.member.id: handle.status for handle in self._pool.handles}
        self._recorder.sample(time.time(), started, self._is_enabled)

    def _note_lag(self) -> None:
        limit = float(setting(self._loaded.environment.context.own, ALERT_LAG))
        self._lag_watch.look(limit, time.time())

    def _is_enabled(self, name: str) -> bool:
        entry = self._loaded.environment.find(name)
        return entry is not None and not self._loaded.view.is_switched_off(entry)

    def _serve(self) -> None:
        if self._metrics_server:
            self._metrics_server.follow()

    def _beat(self) -> None:
        pool = self._pool
        if self._heartbeat_caller and not heartbeat.is_frozen(pool.folder, pool.status):
            self._heartbeat_caller.beat()

    def _look(self) -> None:
        if self._alerter is None:
            self._follows_unclean_stop = False  # nobody was there to be told
            return
        if self._pool.is_stopping or time.monotonic() < self._next_look:
            return
        began = time.thread_time()
        startups = self._pool.report.startups
        self._alerter.look(self._loaded, startups, follows_unclean_stop=self._follows_unclean_stop)
        self._follows_unclean_stop = False
        # One slow look, such as the first with its imports, does not delay the next.
        seconds = time.thread_time() - began
        pause = min(min(seconds, self._look_seconds) / _LOOK_SHARE, _LONGEST_LOOK_PAUSE)
        self._look_seconds = seconds
        self._next_look = time.monotonic() + pause

    def _note_sent(self, alert: Alert) -> None:
        kind = MarkKind.RECOVERY if alert.is_recovery else MarkKind.ALERT
        whose = "It" if alert.name else "The adapter"
        text = f"{whose} {alert.headline}. {alert.detail}"
        self._recorder.mark(time.time(), alert.member_id, kind, text)
        self._log("INFO", f"{log_file.ALERT_SENT} {alert.subject}. {alert.detail}")

    def _show_faults(self, key: str, faults: list[str]) -> None:
        status = self._pool.status
        with self._showing_faults:
            if status.alert_faults.get(key, []) == faults:
                return
            others = {each: texts for each, texts in status.alert_faults.items() if each != key}
            status.alert_faults = {**others, key: faults} if faults else others
        for fault in faults:
            self._log("WARNING", fault)
        self._pool.changed()

    def _log(self, level: str, text: str) -> None:
        self._pool.log.say(level, log_file.ADAPTER, text)

    @contextlib.contextmanager
    def _logging_faults(self) -> Iterator[None]:
        """Logs a fault once, and not at each turn."""
        try:
            yield
        except Exception as error:
            text = f"Trends, alerts or metrics have met a fault. {error}"
            if not isinstance(error, AdminError):
                text = traceback.format_exc()
            if text != self._last_fault:
                self._last_fault = text
                self._log("ERROR", text)
