"""The built-in source that reads a JMS broker's queue over STOMP."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from admin_gui.builtin.connections.rules import Faults
from admin_gui.builtin.connections.steps import attempt
from admin_gui.builtin.message_queue.brokers import Broker
from admin_gui.builtin.message_queue.message_ids import EarlierIds, MessageIds
from admin_gui.builtin.message_queue.parameters import queue_parameters
from admin_gui.builtin.message_queue.redelivery import PossibleRepeats, digest_of, find_repeats
from admin_gui.builtin.message_queue.rules import LOGIN_KEYS, login_faults
from admin_gui.builtin.message_queue.session import QueueSession
from admin_gui.builtin.replicator.feed import layout_faults, open_feed
from admin_gui.builtin.replicator.parameters import FORMAT_KEYS, format_parameters
from admin_gui.sdk import (
    AbstractReader,
    AdminError,
    Layout,
    Messages,
    PositionNeeded,
    ReadContext,
    Resume,
    Step,
    key_parameter,
)
from admin_gui.sdk.plurals import counted

#: Messages that the broker may send before it hears from us.
WINDOW = 1000
#: Artemis counts bytes instead, with the headers. This many hold fewer than `WINDOW` messages.
WINDOW_BYTES = 128 * 1024
OFFSET_VERSION = 2
#: A broker that cannot be asked whether the queue is empty is taken to say so by this much silence.
QUIET_SECONDS = 3.0
_TOPIC_LOSES_MESSAGES = (
    "What is sent there while the adapter is away would be lost. "
    "Name a queue, and have the broker copy the topic to it."
)


class MessageQueueSource(AbstractReader):
    """Reads a JMS broker's queue over STOMP, and acknowledges only what the journal holds."""

    libraries = ("stomp",)
    can_browse = True
    rule_keys = (*LOGIN_KEYS, *FORMAT_KEYS, "destination")

    def getTargetTypeName(self) -> str:
        """Returns the name that the source shares with the target."""
        return "Message Queue"

    def getMetadata(self) -> Layout:
        """Returns the parameters."""
        own = [*format_parameters(), key_parameter()]
        return queue_parameters("The queue, such as /queue/adabas.", *own)

    def broken_rules(self, parameters: Mapping[str, Any]) -> Faults:
        """Refuses a topic, a password that would travel readable, and bad layouts."""
        if parameters["destination"].strip().startswith(("/topic/", "/temp-", "/exchange/")):
            yield "destination", _TOPIC_LOSES_MESSAGES
        yield from login_faults(self, parameters)
        yield from layout_faults(parameters)

    @cached_property
    def _session(self) -> QueueSession:
        return QueueSession(self)

    def verify(self) -> Iterator[Step]:
        """Connects, and looks into the queue if the broker allows that."""
        yield from self._session.verify()
        if self._broker_can_browse():
            yield attempt(f"Look into {self._session.destination}", self._browse)

    def _broker_can_browse(self) -> bool:
        return self._session.broker is Broker.ACTIVEMQ

    def _browse(self) -> bool:
        """Tells whether the queue is known to be empty. Looking takes nothing from it."""
        browser = self._session.subscribe({"browser": "true", "activemq.prefetchSize": "1"})
        frames = self._session.take(browser, QUIET_SECONDS)
        self._session.unsubscribe(browser)
        return bool(frames) and _ends_browse(frames[0])

    def isServiceOkay(self) -> bool:
        """Connects, and raises if that fails."""
        self._session.connect()
        return True

    def open(self, context: ReadContext) -> None:
        """Recalls the messages that the journal holds, and subscribes."""
        self._feed = open_feed(self, context)
        self._session.connect()
        self._has_browsed = False
        if self.checking:
            return
        stored = context.offset if isinstance(context.offset, dict) else {}
        runs = stored.get("ids", ())
        self._ids = MessageIds(runs)
        self._earlier = EarlierIds(runs)
        #: Of the latest messages, where the broker gives them new ids on each connection.
        self._digests: list[str] = stored.get("digests", [])
        #: This connection's first frames, until it is known how many of them are repeats.
        self._undecided: list[Any] | None = None
        if self._digests:
            self._undecided = []
        self._resume = context.resume
        #: The `ack` headers of the last message read, and of the last acknowledged.
        self._read = ""
        self._acknowledged = ""
        self._is_drained = False
        self._heard = time.monotonic()
        self._next_look = time.monotonic()
        self._subscription = self._session.subscribe(
            {
                # Or a second consumer would take every other part of a transaction.
                "activemq.exclusive": "true",
                "activemq.prefetchSize": str(WINDOW),
                "prefetch-count": str(WINDOW),
                "consumer-window-size": str(WINDOW_BYTES),
                # Or Artemis keeps nothing while the adapter is away.
                "subscription-type": "ANYCAST",
            }
        )

    def eof(self) -> bool:
        """Returns False, since a queue has no end."""
        return False

    def read(self, context: ReadContext) -> Messages | None:
        """Returns the events of the messages that have come."""
        read = self._read_without_taking(context) if self.checking else self._receive(context)
        if read and self._feed:
            return self._feed.events_of(read, context)
        return read

    def _receive(self, context: ReadContext) -> Messages | None:
        """Returns the messages that have come, with blanks for those that the journal holds."""
        # The broker may be waiting for an acknowledgement, which can be given only between reads.
        is_settled = self._read == self._acknowledged
        frames = self._session.take(self._subscription, 0.05 if is_settled else 0.002)
        if frames:
            self._is_drained = False
            self._heard = time.monotonic()
        frames, repeats = self._count_first_repeats(frames)
        if frames:
            self._read = frames[-1].headers["ack"]
            return self._messages(frames, repeats)
        if is_settled and not self._is_drained and not self._undecided:
            self._is_drained = self._is_empty()
        if not self._is_drained:
            context.busy()
            return None
        context.wait(0)
        return None

    def _read_without_taking(self, context: ReadContext) -> Messages | None:
        """Returns the queue's first messages, once, for Try."""
        if not self._broker_can_browse():
            raise AdminError(
                "Only ActiveMQ Classic lets a queue be read without taking its messages. "
                "Start the source, and look at Events and Records. "
                "A source of the type JMS can be tried with any provider."
            )
        if self._has_browsed:
            context.wait(0.05)
            return None
        self._has_browsed = True
        frames = self._first_frames()
        if not frames:
            return None
        bodies = [self._body_of(frame) for frame in frames]
        return Messages(bodies, lambda count: None, lambda index: self._place_of(frames[index]))

    def _first_frames(self) -> list[Any]:
        """Browses at most `WINDOW` messages."""
        browser = self._session.subscribe({"browser": "true", "activemq.prefetchSize": str(WINDOW)})
        frames: list[Any] = []
        while len(frames) < WINDOW:
            arrived = self._session.take(browser, QUIET_SECONDS)
            frames += [frame for frame in arrived if not _ends_browse(frame)]
            if not arrived or _ends_browse(arrived[-1]):
                break
        self._session.unsubscribe(browser)
        return frames

    def _count_first_repeats(self, frames: list[Any]) -> tuple[list[Any], int]:
        """Returns the frames that may go on, and how many at their start are repeats."""
        if self._undecided is None:
            return frames, 0
        self._undecided += frames
        if not self._undecided:
            return [], 0
        may_wait = time.monotonic() < self._heard + QUIET_SECONDS
        repeats = find_repeats(self._digests, self._undecided, may_wait=may_wait)
        if repeats is None:
            return [], 0
        frames = self._undecided
        self._undecided = None
        return frames, self._count_to_drop(repeats)

    def _count_to_drop(self, repeats: PossibleRepeats) -> int:
        if repeats.is_certain or self._resume is Resume.NOW:
            return repeats.frames
        if self._resume is Resume.OLDEST:
            return 0
        messages = counted(repeats.frames, "message")
        raise PositionNeeded(
            f"{self._session.destination} begins with {messages} that the journal may hold "
            "already. They have no id, and equal ones have come before. "
            "From the oldest they are read, and from now they are dropped."
        )

    def _is_empty(self) -> bool:
        if not self._broker_can_browse():
            return time.monotonic() > self._heard + QUIET_SECONDS
        # A browse is dear on a long queue, so the pause between two of the broker's pages must not
        # set one off.
        if time.monotonic() < max(self._next_look, self._heard + 0.25):
            return False
        self._next_look = time.monotonic() + 1
        return self._browse()

    def _messages(self, frames: list[Any], first_repeats: int) -> Messages:
        earlier_digests = self._digests

        def offset_after(count: int) -> dict[str, Any]:
            for frame in frames[:count]:
                self._ids.add(frame.headers["message-id"])
            if not self._session.broker.has_stable_ids:
                new_digests = [digest_of(frame) for frame in frames[first_repeats:count]]
                self._digests = (earlier_digests + new_digests)[-WINDOW:]
            return {
                "version": OFFSET_VERSION,
                "ids": self._ids.runs(),
                "digests": self._digests,
                "ack": [self._subscription, frames[count - 1].headers["ack"]],
            }

        bodies = [
            b"" if self._is_repeat(frame.headers) else self._body_of(frame) for frame in frames
        ]
        bodies[:first_repeats] = [b""] * first_repeats
        repeats = bodies.count(b"")
        if repeats:
            self.log.info(
                "The broker sent %d messages again that the journal already holds.", repeats
            )
        return Messages(bodies, offset_after, lambda index: self._place_of(frames[index]))

    def _body_of(self, frame: Any) -> bytes:
        body: bytes = frame.body
        if not body:
            # That is how a MapMessage or an ObjectMessage arrives. It must not pass for a repeat.
            return f"(message {frame.headers['message-id']} has no body)".encode()
        if self._feed:
            return body
        return _as_json(body)

    def _place_of(self, frame: Any) -> str:
        place = f"{self._session.destination}, message {frame.headers['message-id']}"
        if frame.body:
            return place
        return f"{place}, which is empty, or neither a TextMessage nor a BytesMessage"

    def _is_repeat(self, headers: dict[str, str]) -> bool:
        message_id = headers["message-id"]
        if message_id not in self._earlier:
            return False
        # JMS's ids are unique for ever. A broker that merely counts may have begun anew.
        return message_id.startswith("ID:") or headers.get("redelivered") == "true"

    def acknowledge(self, offset: Any) -> None:
        """Acknowledges the messages up to an offset, if they came on this connection."""
        if not isinstance(offset, dict) or "ack" not in offset:
            return
        subscription, last = offset["ack"]
        if subscription == self._subscription and last != self._acknowledged:
            self._session.tell("ACK", {"id": last})  # covers all before it
            self._acknowledged = last
            self._heard = time.monotonic()

    def close(self) -> None:
        """Disconnects, if it has connected."""
        if "_session" in vars(self):
            self._session.close()


def _ends_browse(frame: Any) -> bool:
    return bool(frame.headers.get("browser") == "end")


def _as_json(body: bytes) -> bytes:
    # With a line break, the adapter would read it the slow way.
    body = body.rstrip(b"\r\n") or body
    if b"\xed" in body:
        # ActiveMQ passes on Java's modified UTF-8, with each half of a surrogate pair on its own.
        with contextlib.suppress(UnicodeError):
            halves = body.decode(errors="surrogatepass")
            joined = halves.encode("utf-16", "surrogatepass").decode("utf-16")
            return joined.encode()
    return body
