"""The window's end of the subscription, which brings its updates to the window's thread."""

from __future__ import annotations

import collections
import threading
from collections.abc import Callable
from functools import partial

from admin_gui.gui.app.background import Background
from admin_gui.model.watching import Interest, Update
from admin_gui.service import Host, Request

#: How long closing waits for the scans under way to be ended.
_CLOSING_SECONDS = 2


class SubscriptionClient:
    """Hands each update to `on_update` on the window's thread, in order."""

    def __init__(
        self,
        subscription: str,
        background: Background,
        on_update: Callable[[Update], object],
        on_failure: Callable[[Exception], object],
    ) -> None:
        self._subscription = subscription
        self._background = background
        self._on_update = on_update
        self._on_failure = on_failure
        self._arrived: collections.deque[Update] = collections.deque()
        self._cancel = threading.Event()
        # Not one of the pool's threads, which it would hold for as long as the window is open.
        self._thread = threading.Thread(target=self._follow, name="subscription", daemon=True)
        self._is_started = False
        #: Guards the two below, and tells of each change to them.
        self._progress = threading.Condition()
        self._answered = 0
        self._has_ended = False

    def start(self) -> None:
        """Begins to follow, unless it has."""
        if not self._is_started:
            self._is_started = True
            self._thread.start()

    def close(self) -> None:
        """Ends the subscription, and with it the scans that are under way."""
        self._cancel.set()
        self.start()  # so that the service lets go of one that was never followed
        self._thread.join(_CLOSING_SECONDS)

    def send(self, interest: Interest) -> None:
        """Says what the window shows, and waits until the answer has arrived. Any thread may."""
        Host().watching.attend(self._subscription, interest)
        with self._progress:
            self._progress.wait_for(lambda: self._answered >= interest.number or self._has_ended)

    def deliver(self) -> None:
        """Hands over the updates that have arrived. The window's thread calls it."""
        while self._arrived and not self._cancel.is_set():
            self._on_update(self._arrived.popleft())

    def _follow(self) -> None:
        host = Host(Request(cancel=self._cancel, on_progress=self._receive))
        try:
            host.watching.follow(self._subscription)
        except Exception as error:
            self._background.post(partial(self._on_failure, error))
        finally:
            with self._progress:
                self._has_ended = True
                self._progress.notify_all()

    def _receive(self, update: Update) -> None:
        self._arrived.append(update)
        self._background.post(self.deliver)
        with self._progress:
            self._answered = update.answers
            self._progress.notify_all()
