"""The window's end of the subscription to one host."""

from __future__ import annotations

import threading
from collections.abc import Callable

from admin_gui.model.watching import Attention, Interest, Update
from admin_gui.service import Host, Request


class SubscriptionClient:
    """Follows a host on a thread of its own. Any thread may call it."""

    def __init__(self, on_update: Callable[[Update], object]) -> None:
        self._on_update = on_update
        self._cancel = threading.Event()
        # Not one of the pool's threads, which it would hold for as long as the window is open.
        self._thread = threading.Thread(target=self._run, name="subscription", daemon=True)
        self._is_started = False
        #: Guards the four below, and tells of each change to them.
        self._progress = threading.Condition()
        #: What the host knows the subscription by, or nothing while there is none.
        self._subscription = ""
        self._interest = Interest()
        self._answered = 0
        #: Whether no answer is to be expected.
        self._is_lost = False

    @property
    def interest(self) -> Interest:
        """The latest that it was given."""
        return self._interest

    def start(self) -> None:
        """Begins to follow, unless it has."""
        if not self._is_started:
            self._is_started = True
            self._thread.start()

    def stop(self) -> None:
        """Ends the subscription, and with it the scans that are under way."""
        self._cancel.set()
        self._lose()

    def join(self, seconds: float) -> None:
        """Gives it a moment to end."""
        if self._is_started:
            self._thread.join(seconds)

    def note(self, interest: Interest) -> Attention:
        """Takes what the window shows now. Returns that for `send`, or for a call to carry."""
        with self._progress:
            self._interest = interest
            return Attention(self._subscription, interest)

    def send(self, attention: Attention) -> None:
        """Tells the host what the window shows."""
        raise NotImplementedError

    def will_answer(self, attention: Attention) -> bool:
        """Tells whether the next answer is to this, once it has reached the host."""
        with self._progress:
            return attention == Attention(self._subscription, self._interest)

    def wait_for(self, attention: Attention, cancel: threading.Event | None = None) -> None:
        """Returns once the answer has arrived, or none will, or `cancel` is set."""

        def is_over() -> bool:
            return self._answered >= attention.interest.number or self._is_lost

        with self._progress:
            while not self._progress.wait_for(is_over, timeout=0.1):
                if cancel is not None and cancel.is_set():
                    return

    def _run(self) -> None:
        raise NotImplementedError

    def _receive(self, update: Update) -> None:
        self._on_update(update)
        with self._progress:
            self._answered = update.answers
            self._progress.notify_all()

    def _lose(self) -> None:
        with self._progress:
            self._is_lost = True
            self._progress.notify_all()


class LocalClient(SubscriptionClient):
    """Follows the user's list, and its environments on this machine."""

    def __init__(
        self,
        subscription: str,
        on_update: Callable[[Update], object],
        on_failure: Callable[[Exception], object],
        give_way: Callable[[], object],
    ) -> None:
        super().__init__(on_update)
        self._give_way = give_way
        self._subscription = subscription
        self._on_failure = on_failure

    def stop(self) -> None:
        """Also has the service let go of a subscription that was never followed."""
        super().stop()
        self.start()

    def send(self, attention: Attention) -> None:
        """Tells the service what the window shows."""
        Host().watching.attend(attention.subscription, attention.interest)

    def _run(self) -> None:
        request = Request(cancel=self._cancel, on_progress=self._receive, give_way=self._give_way)
        try:
            Host(request).watching.follow(self._subscription)
        except Exception as error:
            self._on_failure(error)
        finally:
            self._lose()
