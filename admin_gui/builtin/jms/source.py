"""The built-in source that reads a queue through JMS."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from admin_gui.builtin.connections.rules import Faults
from admin_gui.builtin.jms.connection import BodyKind, JmsConnection, JmsMessage
from admin_gui.builtin.jms.parameters import connection_parameters, queue_parameters
from admin_gui.builtin.jms.plain_hosts import password_faults
from admin_gui.builtin.replicator.feed import layout_faults, open_feed
from admin_gui.builtin.replicator.parameters import format_parameters
from admin_gui.sdk import (
    AbstractReader,
    AdminError,
    Layout,
    Messages,
    ReadContext,
    Step,
    key_parameter,
)

#: No more is received until the journal has these and they are committed.
MAX_UNCOMMITTED = 400
#: So many of the latest messages are known again. It is more than can come again.
REMEMBERED = 1000
#: Try sees at most so many messages.
MAX_BROWSED = 1000
OFFSET_VERSION = 1
#: Between two looks at whether a queue that sends nothing is empty.
_LOOK_SECONDS = 1.0
_JOURNAL_PAUSE_SECONDS = 0.002


class JmsSource(AbstractReader):
    """Reads a queue of IBM MQ or another JMS provider, and commits only what the journal holds."""

    libraries = ("jpype",)
    uses_java = True
    can_browse = True

    def getTargetTypeName(self) -> str:
        """Returns the type's name."""
        return "JMS"

    def getMetadata(self) -> Layout:
        """Returns the parameters."""
        return [
            *queue_parameters(),
            *format_parameters(),
            key_parameter(),
            *connection_parameters(),
        ]

    def broken_rules(self, parameters: Mapping[str, Any]) -> Faults:
        """Refuses a password that would travel readable, and bad layouts."""
        yield from password_faults(self, parameters)
        yield from layout_faults(parameters)

    @cached_property
    def _connection(self) -> JmsConnection:
        return JmsConnection(self)

    def verify(self) -> Iterator[Step]:
        """Connects, and looks into the queue. It takes no message."""
        yield from self._connection.verify()

    def open(self, context: ReadContext) -> None:
        """Recalls the messages that the journal holds, and becomes the queue's consumer."""
        self._feed = open_feed(self, context)
        self._connection.connect()
        stored = context.offset if isinstance(context.offset, dict) else {}
        #: Of the latest messages, the oldest first.
        self._digests = dict.fromkeys(stored.get("messages", ()))
        #: How many messages this connection has received, and how many it has committed.
        self._received = 0
        self._committed = 0
        #: Tells this connection's offsets from an earlier one's.
        self._connection_number = stored.get("connection", 0) + 1
        self._is_drained = False
        self._next_look = 0.0
        if not self.checking:
            self._connection.subscribe()

    def eof(self) -> bool:
        """Returns False, since a queue has no end."""
        return False

    def read(self, context: ReadContext) -> Messages | None:
        """Returns the events of the messages that have come."""
        messages = self._browse_once() if self.checking else self._receive()
        if messages and self._feed:
            return self._feed.events_of(self._as_read(messages), context)
        if messages:
            return self._as_read(messages)
        if self._is_drained:
            context.wait(0.05 if self.checking else 0)
        else:
            context.busy()
        return None

    def _browse_once(self) -> list[JmsMessage]:
        if self._is_drained:
            return []
        self._is_drained = True
        return self._connection.browse(MAX_BROWSED)

    def _receive(self) -> list[JmsMessage]:
        room = MAX_UNCOMMITTED - (self._received - self._committed)
        if not room:
            time.sleep(_JOURNAL_PAUSE_SECONDS)
            return []
        messages = self._connection.receive(room)
        if messages:
            self._is_drained = False
        elif self._received == self._committed and not self._is_drained:
            self._look_whether_drained()
        return messages

    def _look_whether_drained(self) -> None:
        """Silence may also be a slow provider, so the queue itself is asked."""
        if time.monotonic() >= self._next_look:
            self._next_look = time.monotonic() + _LOOK_SECONDS
            self._is_drained = self._connection.is_empty()

    def _as_read(self, messages: Sequence[JmsMessage]) -> Messages:
        """Returns the bodies, with blanks for those that the journal holds."""
        digests = [self._digest_of(message) for message in messages]
        bodies = []
        for message, digest in zip(messages, digests, strict=True):
            bodies.append(b"" if digest in self._digests else self._body_of(message))
        repeats = bodies.count(b"")
        if repeats:
            self.log.info("%d messages came again that the journal already holds.", repeats)
        received_before = self._received
        self._received += len(messages)
        digests_before = self._digests
        self._digests = _with_latest(digests_before, digests)

        def offset_after(count: int) -> dict[str, Any]:
            return {
                "version": OFFSET_VERSION,
                "messages": list(_with_latest(digests_before, digests[:count])),
                "connection": self._connection_number,
                "received": received_before + count,
            }

        return Messages(bodies, offset_after, lambda index: self._place_of(messages[index]))

    def _digest_of(self, message: JmsMessage) -> str:
        """Returns what tells a message from all others."""
        if not message.id:
            raise AdminError(
                f"{self._connection.queue_name} has a message with no id, so a repeat after a "
                "crash could not be told from a new one. Have the sender give each message an id."
            )
        # A program on IBM MQ chooses its own ids, and may use one twice.
        identity = f"{message.id} {message.timestamp} ".encode() + message.body
        return hashlib.blake2b(identity, digest_size=10).hexdigest()

    def _body_of(self, message: JmsMessage) -> bytes:
        if self._fault_of(message):
            # Neither format can read this, so the source stops, and the operator may set it aside.
            return f"(message {message.id} has no usable body)".encode()
        if self._feed:
            return message.body
        # With a line break, the adapter would read it the slow way.
        return message.body.rstrip(b"\r\n") or message.body

    def _fault_of(self, message: JmsMessage) -> str:
        if message.kind is BodyKind.OTHER:
            return "is neither a TextMessage nor a BytesMessage"
        if not message.body:
            return "is empty"
        if message.kind is BodyKind.TEXT and self._feed:
            return "is a TextMessage, whose bytes the provider has converted, and no BytesMessage"
        return ""

    def _place_of(self, message: JmsMessage) -> str:
        place = f"{self._connection.queue_name}, message {message.id}"
        fault = self._fault_of(message)
        return f"{place}, which {fault}" if fault else place

    def acknowledge(self, offset: Any) -> None:
        """Commits once the journal has all that was received, since JMS cannot commit a part."""
        if not isinstance(offset, dict) or offset.get("connection") != self._connection_number:
            return
        if offset["received"] == self._received > self._committed:
            self._connection.commit()
            self._committed = self._received

    def close(self) -> None:
        """Disconnects, if it has connected."""
        if "_connection" in vars(self):
            self._connection.close()


def _with_latest(earlier: dict[str, None], latest: Sequence[str]) -> dict[str, None]:
    """Returns the last `REMEMBERED` digests. One that comes again counts as new."""
    again = set(latest)
    kept = [digest for digest in earlier if digest not in again]
    return dict.fromkeys([*kept, *latest][-REMEMBERED:])
