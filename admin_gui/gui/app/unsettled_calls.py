"""Finds out what became of the calls to a server whose answer the window has not got."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeVar

from PySide6.QtCore import QObject, Signal

from admin_gui.gui.app.background import Background
from admin_gui.model.connection import CallCutOff
from admin_gui.model.consent import ConsentNeeded
from admin_gui.model.contact import Contact
from admin_gui.model.errors import Cancelled
from admin_gui.model.hosts import Server
from admin_gui.sdk.errors import AdminError
from admin_gui.service import Host

T = TypeVar("T")

#: How long a cancelled call is given to end, before the window goes on without it.
CANCELLING_SECONDS = 1.5


class CallLeft(Cancelled):
    """The user has stopped waiting for a call, which may yet be carried out."""

    def __init__(self, server: Server, find_out: Callable[[], Any]) -> None:
        super().__init__()
        self.server = server
        #: Waits for the call, and returns or raises what it does.
        self.find_out = find_out


#: What a call raises whose outcome is still to be found out.
UNSETTLED = (CallCutOff, CallLeft)


def until_cancelled(
    server: Server, cancel: threading.Event, work: Callable[[Host], T], host: Host
) -> T:
    """Returns what `work` does, or raises `CallLeft` on `cancel`, though the server hangs."""
    # Imported on first use, to keep the window's start quick.
    from concurrent.futures import Future, wait

    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work(host))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="call", daemon=True).start()
    while not wait([outcome], timeout=0.1).done:
        if cancel.is_set() and not wait([outcome], timeout=CANCELLING_SECONDS).done:
            raise CallLeft(server, outcome.result)
    return outcome.result()


class _Unsettled(NamedTuple):
    call: CallCutOff | CallLeft
    done: Callable[[Any], object]
    failed: Callable[[Exception], object]


class UnsettledCalls(QObject):
    """Asks about each once its server is connected. It repeats none."""

    #: A sentence on what became of a call, and whether it was carried out.
    settled = Signal(str, bool)

    def __init__(
        self, background: Background, contact_with: Callable[[Server], Contact | None]
    ) -> None:
        """`contact_with` returns None for a server that the window does not connect to again."""
        super().__init__(background)
        self._background = background
        self._contact_with = contact_with
        #: Words for each call that `settled` has yet to tell of.
        self.unreported: list[str] = []
        self._waiting: list[_Unsettled] = []

    def add(
        self,
        call: CallCutOff | CallLeft,
        done: Callable[[Any], object],
        failed: Callable[[Exception], object],
    ) -> None:
        """Has `done` get the call's result, or `failed` its error or why it has no outcome."""
        unsettled = _Unsettled(call, done, failed)
        if isinstance(call, CallLeft):
            self._ask(unsettled)
        else:
            self._waiting.append(unsettled)
            self.follow_contacts()

    def report_later(self, call: CallCutOff | CallLeft, doing: str) -> AdminError:
        """Has `settled` tell what became of a call. Returns what is to be said meanwhile."""
        if isinstance(call, CallCutOff) and self._contact_with(call.server) is None:
            return call
        subject = f"{doing} on {call.server.host}"
        self.unreported.append(subject)

        def done(result: object) -> None:
            self.unreported.remove(subject)
            self.settled.emit(f"{subject}: that was carried out.", True)

        def failed(error: Exception) -> None:
            self.unreported.remove(subject)
            if isinstance(error, ConsentNeeded):
                self.settled.emit(f"{subject}: nothing was changed. Try again.", False)
            elif not isinstance(error, Cancelled):
                self.settled.emit(f"{subject}: {error}", False)

        self.add(call, done, failed)
        if isinstance(call, CallLeft):
            return Cancelled()
        return AdminError(
            f"The connection to {call.server} broke before the answer came. Do not repeat this: "
            "once the server is back, the window finds out whether it was done, and tells you."
        )

    def follow_contacts(self) -> None:
        """Asks each server that is connected again, and gives up on one that has left the list."""
        waiting = self._waiting
        self._waiting = []
        for unsettled in waiting:
            contact = self._contact_with(unsettled.call.server)
            if contact is None:
                unsettled.failed(unsettled.call)
            elif contact.is_connected:
                self._ask(unsettled)
            else:
                self._waiting.append(unsettled)

    def _ask(self, unsettled: _Unsettled) -> None:
        failed = partial(self._ask_again_or_fail, unsettled)
        self._background.run(unsettled.call.find_out, unsettled.done, failed)

    def _ask_again_or_fail(self, unsettled: _Unsettled, error: Exception) -> None:
        if isinstance(error, CallCutOff):
            self.add(error, unsettled.done, unsettled.failed)
        else:
            unsettled.failed(error)
