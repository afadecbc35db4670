"""The order of the calls that a target gets, which is the same in the adapter, in Try and in tests.

After its start a target is introduced to its run, and asked for its stored position. Then it gets
each transaction's events and a `commit`, and between transactions a `flush` whenever one is due.
"""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.event_format import encode_event
from admin_gui.sdk.events import Command, Commit, Event
from admin_gui.sdk.load import Load
from admin_gui.sdk.target import AbstractTarget

#: A flush begins a little before its time-out, so that it is done by about then.
_SHARE_OF_TIMEOUT = 0.9
_SECONDS_BETWEEN_LOOKS = 5


class Introduction(NamedTuple):
    """The attributes that a target is given before `stored_position`. See `AbstractTarget`."""

    position_owner: str
    source_names: Sequence[str] = ()
    retired_owners: frozenset[str] = frozenset()
    confirmed_names: frozenset[str] = frozenset()
    shares: Callable[[str], bool] = lambda file_name: False
    is_former_name: Callable[[str], bool] = lambda file_name: False
    still_working: Callable[[], object] = lambda: None
    needs_load: Callable[[str, str], object] = lambda file_name, reason: None
    report_left_over: Callable[[str, int | None], object] = lambda file_name, count: None


class MethodCall(NamedTuple):
    """A method of a target, and its one argument."""

    method: str
    argument: Any


def give(target: object, **attributes: object) -> None:
    """Sets attributes of a target. A class with slots, or with such a property, does without."""
    for name, value in attributes.items():
        with contextlib.suppress(AttributeError):
            setattr(target, name, value)


def has_stored_position(target: object) -> bool:
    """Tells whether a target has that method. A subclass switches it off by setting it to None."""
    return getattr(target, "stored_position", None) is not None


def _option(target: object, name: str) -> Any:
    """Returns one of `AbstractTarget`'s attributes, also for a target that is no subclass of it."""
    return getattr(target, name, getattr(AbstractTarget, name))


class Feeder:
    """Makes the calls into one target that has started, and knows when its batch is due.

    `on_durable` is called whenever all that the target has been handed has become durable. Only
    then may its position move.
    """

    def __init__(
        self,
        target: Any,
        introduction: Introduction,
        on_durable: Callable[[], object] = lambda: None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        give(target, **introduction._asdict())
        self._target = target
        self._on_durable = on_durable
        self._clock = clock
        self._flush: Callable[[str], object] | None = getattr(target, "flush", None)
        self.writes_batches = self._flush is not None
        self._batch_size = _option(target, "batch_size") or math.inf
        self._batch_bytes = _option(target, "batch_bytes") or math.inf
        #: Whether a batch waits for more events than those that are at hand.
        self.waits_for_full_batch = self._batch_size != math.inf
        self._batch_seconds = math.inf
        if self.waits_for_full_batch:
            self._batch_seconds = _SHARE_OF_TIMEOUT * float(_option(target, "batch_timeout"))
        self.call_time_limit = float(_option(target, "call_time_limit"))
        self.stores_position = has_stored_position(target)
        #: The method that was called last, for a failure's message.
        self.method = "stored_position"
        #: Whether the target has been handed anything since the last commit.
        self.is_in_transaction = False
        #: The events that are not yet durable.
        self.waiting_events = 0
        self._waiting_bytes = 0.0
        #: The time on the clock at which they must be flushed.
        self.deadline = math.inf
        self._look_for_losses = getattr(target, "look_for_losses", None)
        #: The time on the clock at which `look_for_losses` is due.
        self.next_look = math.inf
        if self._look_for_losses:
            self.next_look = clock() + _SECONDS_BETWEEN_LOOKS

    def stored_position(self) -> str | None:
        """Asks the target for the position that it has stored with its data, if it stores one."""
        if not self.stores_position:
            return None
        self.method = "stored_position"
        stored = self._target.stored_position()
        return None if stored in (None, "") else str(stored)

    def begin(self, *, starts_from_beginning: bool) -> None:
        """Tells the target, before its first event, whether that is the first of its sources."""
        give(self._target, starts_from_beginning=starts_from_beginning)

    def hand(self, method: str, item: Event | Command, size: float) -> None:
        """Hands over an event or a command of about `size` bytes."""
        self.is_in_transaction = True
        self.method = method
        getattr(self._target, method)(item)
        self.waiting_events += 1
        self._waiting_bytes += size

    def commit(self, transaction_id: str | None) -> bool:
        """Ends a transaction, and returns whether a flush is due.

        The target is not told of a transaction of which it was handed nothing.
        """
        if self.is_in_transaction:
            self.method = "commit"
            if self._target.commit(transaction_id) is False:
                raise AdminError("commit returned False.")
            self.is_in_transaction = False
        if self._flush is None or not self.waiting_events:
            self.waiting_events = 0
            self._on_durable()
            return False
        now = self._clock()
        if self.deadline == math.inf:
            self.deadline = now + self._batch_seconds
        return bool(
            self.waiting_events >= self._batch_size
            or self._waiting_bytes >= self._batch_bytes
            or now >= self.deadline
            or getattr(self._target, "flush_due", False)
        )

    def flush(self, position: Callable[[], str]) -> None:
        """Has the target write its batch, if it has one, and only then reports that as durable."""
        if self._flush is not None and self.waiting_events:
            self.method = "flush"
            if self._flush(position()) is False:
                raise AdminError("flush returned False.")
            if getattr(self._target, "flush_due", False):
                self._target.flush_due = False
        self.waiting_events = 0
        self._waiting_bytes = 0.0
        self.deadline = math.inf
        self._on_durable()

    def begin_load(self, load: Load) -> None:
        """Tells a target that has no batch that the next events belong to a load."""
        give(self._target, load=load)

    def finish_load(self) -> None:
        """Tells the target that all of its load is durable."""
        if hasattr(self._target, "load_finished"):
            self.method = "load_finished"
            self._target.load_finished()
        give(self._target, load=None)

    def look_for_losses(self) -> None:
        """Lets a target that has no batch see whether its data is still there, if it can."""
        if self._look_for_losses and not self.waiting_events:
            self.method = "look_for_losses"
            self._look_for_losses()
            self.next_look = self._clock() + _SECONDS_BETWEEN_LOOKS

    def all_delivered(self) -> None:
        """Tells the target that its sources have ended, and that all they read is durable."""
        if hasattr(self._target, "all_delivered"):
            self.method = "all_delivered"
            self._target.all_delivered()


def standing_clock() -> float:
    """Is the clock for events that are all at hand, whose batches must not depend on timing."""
    return 0.0


def feed(
    feeder: Feeder,
    items: Iterable[Event | Command | Commit],
    position: Callable[[], str] | None,
    before_call: Callable[[MethodCall], object] = lambda call: None,
) -> None:
    """Feeds a target events that no journal has put in order, and flushes at the end.

    `position` returns the text for a `flush`. Without it nothing is flushed, as before a crash.
    """

    def flush() -> None:
        if position is not None and feeder.waiting_events:
            before_call(MethodCall("flush", None))
            feeder.flush(position)

    for transaction in _committed_transactions(items):
        for item in transaction:
            method = "command" if isinstance(item, Command) else item.operation
            before_call(MethodCall(method, item))
            feeder.hand(method, item, len(encode_event(item)))
        transaction_id = transaction[0].transaction_id
        before_call(MethodCall("commit", transaction_id))
        is_flush_due = feeder.commit(transaction_id)
        if is_flush_due:
            flush()
    flush()


def _committed_transactions(
    items: Iterable[Event | Command | Commit],
) -> Iterator[list[Event | Command]]:
    """Yields each transaction whole, in the order of the commits, unless it is empty."""
    begun: dict[str | None, list[Event | Command]] = {}
    for item in items:
        tx = item.transaction_id
        if isinstance(item, Commit):
            if tx in begun:
                yield begun.pop(tx)
        elif tx is None:
            yield [item]
        else:
            begun.setdefault(tx, []).append(item)
