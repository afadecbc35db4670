"""Holds each alert until every receiver has it. Each receiver has a thread, and delays no other."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import Protocol

import msgspec

from admin_gui.adapter.alerts.deciding import Alert
from admin_gui.adapter.alerts.receivers import ALERT_ANSWER_SECONDS, Notification, Receiver
from admin_gui.sdk.plurals import counted

#: Beyond so many, the oldest are dropped.
MOST_WAITING = 1000
#: A receiver that takes longer to answer shows in Problems.
_SLOW_SECONDS = 4.0
FIRST_PAUSE_SECONDS = 5.0
_LONGEST_PAUSE_SECONDS = 300.0
_SLOW = "is slow to answer."


class WaitingAlert(msgspec.Struct, eq=False):
    """An alert that some receiver still lacks. It is stored."""

    alert: Alert
    receiver_keys: list[str]
    #: Whether any receiver has it.
    has_arrived: bool = False


class OutboxOwner(Protocol):
    """What the outbox needs, from any of its threads."""

    def notification(self, alert: Alert) -> Notification:
        """Returns what a receiver gets for an alert."""

    def delivered(self, alert: Alert, *, is_first: bool) -> None:
        """Is told that one more receiver has an alert."""

    def show_receiver_faults(self, faults: list[str]) -> None:
        """Is told of each receiver that is not well."""


class AlertOutbox:
    """Sends alerts in their order, and tries again after ever longer pauses."""

    def __init__(self, owner: OutboxOwner, waiting: list[WaitingAlert]) -> None:
        self._owner = owner
        self._waiting = waiting
        self._receivers: dict[str, Receiver] = {}
        self._threads: dict[str, threading.Thread] = {}
        self._faults: dict[str, str] = {}
        self._changed = threading.Condition()

    @property
    def waiting(self) -> list[WaitingAlert]:
        """The alerts that some receiver lacks, the oldest first."""
        with self._changed:
            return list(self._waiting)

    def follow(self, receivers: Sequence[Receiver]) -> None:
        """Takes the saved receivers. A new one gets what waited for one that is gone."""
        with self._changed:
            awaited = {key for each in self._waiting for key in each.receiver_keys}
            earlier = set(self._receivers) or awaited
            self._receivers = {receiver.key: receiver for receiver in receivers}
            new_keys = [key for key in self._receivers if key not in earlier]
            for each in self._waiting:
                kept = [key for key in each.receiver_keys if key in self._receivers]
                has_lost_receiver = kept != each.receiver_keys
                # Just after a start, a receiver that has had the alert would pass for a new one.
                may_repeat = each.has_arrived and not self._threads
                each.receiver_keys = kept
                if has_lost_receiver and not may_repeat:
                    each.receiver_keys = kept + new_keys
            self._drop_finished()
            self._threads = {key: self._thread_of(key) for key in self._receivers}
            self._faults = {key: self._faults[key] for key in self._faults.keys() & self._receivers}
            self._show_faults()

    def add(self, alerts: Sequence[Alert]) -> None:
        """Has alerts sent to all present receivers."""
        with self._changed:
            self._waiting += [WaitingAlert(alert, list(self._receivers)) for alert in alerts]
            del self._waiting[:-MOST_WAITING]
            self._drop_finished()
            self._show_faults()

    def wait(self, seconds: float) -> None:
        """Waits at most so long, until each receiver has had everything or has failed."""

        def is_settled(key: str) -> bool:
            has_failed = key in self._faults and self._faults[key] != _SLOW
            return has_failed or not self._next_for(key)

        with self._changed:
            self._changed.wait_for(lambda: all(map(is_settled, self._receivers)), seconds)

    def _thread_of(self, key: str) -> threading.Thread:
        thread = self._threads.get(key)
        if thread is None:
            thread = threading.Thread(target=self._serve, args=[key], name="alerts", daemon=True)
            thread.start()
        return thread

    def _serve(self, key: str) -> None:
        def is_dismissed() -> bool:
            return self._threads.get(key) is not threading.current_thread()

        with self._changed:
            receiver = self._receivers.get(key)
        if receiver is None:
            return
        self._note_fault(key, receiver.fault())
        pause = FIRST_PAUSE_SECONDS
        while True:
            with self._changed:
                self._changed.wait_for(lambda: is_dismissed() or self._next_for(key))
                waiting = self._next_for(key)
                if is_dismissed() or waiting is None:
                    return
            if self._send(receiver, waiting):
                pause = FIRST_PAUSE_SECONDS
                continue
            with self._changed:
                self._changed.wait_for(is_dismissed, pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    def _send(self, receiver: Receiver, waiting: WaitingAlert) -> bool:
        fault = self._send_and_time(receiver, waiting.alert)
        with self._changed:
            if not fault:
                is_first = not waiting.has_arrived
                waiting.has_arrived = True
                waiting.receiver_keys = [
                    key for key in waiting.receiver_keys if key != receiver.key
                ]
                self._drop_finished()
                self._owner.delivered(waiting.alert, is_first=is_first)
            self._note_fault(receiver.key, fault)
        return not fault

    def _send_and_time(self, receiver: Receiver, alert: Alert) -> str:
        """Returns the fault of one attempt, and shows meanwhile if it is slow."""
        timer = threading.Timer(_SLOW_SECONDS, self._note_slowness, [receiver.key])
        timer.start()
        try:
            return receiver.send(self._owner.notification(alert), ALERT_ANSWER_SECONDS)
        finally:
            timer.cancel()
            timer.join()

    def _note_slowness(self, key: str) -> None:
        with self._changed:
            self._note_fault(key, self._faults.get(key, _SLOW))

    def _next_for(self, key: str) -> WaitingAlert | None:
        return next((each for each in self._waiting if key in each.receiver_keys), None)

    def _drop_finished(self) -> None:
        self._waiting = [each for each in self._waiting if each.receiver_keys]

    def _note_fault(self, key: str, fault: str) -> None:
        with self._changed:
            if fault and key in self._receivers:
                self._faults[key] = fault
            else:
                self._faults.pop(key, None)
            self._show_faults()

    def _show_faults(self) -> None:
        texts = []
        for key, receiver in self._receivers.items():
            if key not in self._faults:
                continue
            text = f"{receiver.title} {self._faults[key]}"
            count = sum(key in each.receiver_keys for each in self._waiting)
            if count:
                text += f" It lacks {counted(count, 'alert')}, and is tried again."
            texts.append(text)
        self._owner.show_receiver_faults(texts)
        self._changed.notify_all()
