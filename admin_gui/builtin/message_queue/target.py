"""The built-in target that sends to a JMS broker over STOMP."""

from __future__ import annotations

import contextlib
import json
import re
import uuid
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from admin_gui.builtin.connections import forwarding
from admin_gui.builtin.connections.declarations import Declarations, as_operation
from admin_gui.builtin.connections.rules import Faults
from admin_gui.builtin.connections.steps import attempt
from admin_gui.builtin.message_queue.brokers import Broker
from admin_gui.builtin.message_queue.parameters import queue_parameters
from admin_gui.builtin.message_queue.redelivery import EVENT_ID
from admin_gui.builtin.message_queue.refusals import NoSuchQueue
from admin_gui.builtin.message_queue.rules import LOGIN_KEYS, login_faults
from admin_gui.builtin.message_queue.session import QueueSession
from admin_gui.sdk import AdminError, Choice, Command, Commit, Event, Layout, Step, encode_event
from admin_gui.sdk.events import USUAL_KEY

_LATE_REFUSAL_SECONDS = 2.0
_FOUR_BYTES = re.compile(rb"[\xf0-\xf4]...")


class MessageQueue(forwarding.ForwardingTarget):
    """Sends each event to a JMS queue or topic as a persistent text message, over STOMP."""

    libraries = ("stomp",)
    rule_keys = LOGIN_KEYS
    #: The broker's transaction that holds this batch.
    _batch: str | None = None
    #: The latest item of the source's transaction that is being sent.
    _latest: Event | Command | None = None
    _has_sent = False

    def getMetadata(self) -> Layout:
        """Returns the parameters."""
        routing = Choice(
            "routing",
            "Routing on Artemis",
            {"ANYCAST": "A queue (anycast)", "MULTICAST": "A topic (multicast)"},
            help="None: a topic if the destination begins with /topic/, and otherwise a queue.",
        )
        return queue_parameters(
            "Such as /queue/adabas or /topic/adabas.", routing, forwarding.batch_parameter(1000)
        )

    def broken_rules(self, parameters: Mapping[str, Any]) -> Faults:
        """Refuses a password that would travel readable."""
        return login_faults(self, parameters)

    def setParameter(self, name: str, parameters: Mapping[str, Any]) -> None:
        """Takes the settings. No `create` counts as sent yet."""
        super().setParameter(name, parameters)
        self._declarations = Declarations()
        #: The `create`s to send again at the commit, since an older one has been sent after them.
        self._displaced: list[Event] = []

    @cached_property
    def _session(self) -> QueueSession:
        return self._new_session()

    def _new_session(self) -> QueueSession:
        # Looked up at each call, since the adapter sets it after the start.
        return QueueSession(self, lambda: self.still_working())

    def verify(self) -> Iterator[Step]:
        """Connects, and sends a message in a transaction that it rolls back."""
        yield from self._session.verify()
        yield attempt(
            f"Send to {self._session.destination}, and take it back", self._send_and_abort
        )

    def _send_and_abort(self) -> None:
        self._send(b"null", "")
        self._session.ask("ABORT", self._end_batch())
        if self._session.broker is Broker.RABBITMQ:
            # Its refusal of the queue can come after the receipt for ABORT.
            self._session.await_refusal(_LATE_REFUSAL_SECONDS)

    def isServiceOkay(self) -> bool:
        """Connects, and raises if that fails or the broker would discard the messages."""
        self._session.connect()
        is_rabbitmq = self._session.broker is Broker.RABBITMQ
        if is_rabbitmq and self._session.destination.startswith("/amq/queue/"):
            self._require_queue()
        return True

    def _require_queue(self) -> None:
        """Raises if the queue is missing, for RabbitMQ would confirm and discard messages."""
        with contextlib.closing(self._new_session()) as probe:
            probe.connect()
            try:
                # Only a stream takes this header, so a queue that exists refuses too, and gives no
                # message away.
                probe.subscribe({"x-stream-offset": "next", "prefetch-count": "1"})
            except NoSuchQueue:
                raise
            except AdminError:
                pass

    @cached_property
    def _fixed_headers(self) -> dict[str, str]:
        headers = {"destination": self._session.destination, "persistent": "true"}
        routing = self._routing()
        if routing:
            headers["destination-type"] = routing
        return headers

    def _routing(self) -> str | None:
        """Returns what to tell Artemis, which else makes a topic that discards the messages."""
        destination = self._session.destination
        if self.parameters["routing"]:
            return str(self.parameters["routing"])
        if destination.startswith("/topic/"):
            return "MULTICAST"
        is_artemis = self._session.broker is Broker.ARTEMIS
        if self.ran_before_upgrade and is_artemis and not destination.startswith("/queue/"):
            self.warn(
                f"Artemis may take {destination} for a topic. "
                'Say what it is in "Routing on Artemis" (routing).'
            )
            return None
        return "ANYCAST"

    def _headers(self, source: str) -> dict[str, str]:
        if self._batch is None:
            self._batch = uuid.uuid4().hex
            self._session.tell("BEGIN", {"transaction": self._batch})
        headers = {**self._fixed_headers, "transaction": self._batch}
        if source:
            headers["source"] = source
        if not self._session.broker.has_stable_ids:
            headers[EVENT_ID] = uuid.uuid4().hex
        return headers

    def _end_batch(self) -> dict[str, str]:
        batch = self._batch
        self._batch = None
        return {"transaction": batch or ""}

    def send(self, item: Event | Command) -> None:
        """Sends an item within the batch's transaction."""
        self._latest = item
        if isinstance(item, Event):
            self._declare(item)
        # A reader knows the key only from a `create`, or if it is the default.
        is_key_unknown = (
            isinstance(item, Event) and not item.fields and list(item.key) != [USUAL_KEY]
        )
        self._send(encode_event(item, key=is_key_unknown), item.source)

    def _declare(self, event: Event) -> None:
        """Sends an earlier `create` again if a record was read under that one."""
        if event.operation == "create":
            self._declarations.add(event)
            self._displaced = [each for each in self._displaced if not _is_same_file(each, event)]
            return
        create = self._declarations.create_for(event)
        if create is None or create.fields is event.fields:
            return
        if (create.fields or []) == (event.fields or []):
            return
        if not any(_is_same_file(each, create) for each in self._displaced):
            self._displaced.append(create)
        self._send_create(as_operation(event, "create"))

    def _send_create(self, create: Event) -> None:
        self._declarations.add(create)
        self._send(encode_event(create), create.source)

    def _send(self, body: bytes, source: str) -> None:
        if not body.isascii():
            # ActiveMQ reads Java's modified UTF-8, in which a character of four bytes is an error.
            body = _FOUR_BYTES.sub(_as_json_escapes, body)
        headers = self._headers(source)
        if not self._session.broker.has_transactions:
            headers["receipt"] = self._session.new_receipt()
            self._session.tell("SEND", headers, body, may_wait=True)
        elif self._has_sent:
            self._session.tell("SEND", headers, body, may_wait=True)
        else:
            # Without a receipt, a refusal may show only as a commit that fails, with no cause.
            self._session.ask("SEND", headers, body)
        self._has_sent = True

    def commit(self, transaction_id: str | None) -> None:
        """Ends a source's transaction, with its `commit` message if it has an id."""
        # The id is the events' own: a `create` that a new target is given again has one, but its
        # commit has none.
        latest = self._latest
        self._latest = None
        while latest and self._displaced:
            create = as_operation(self._displaced.pop(), "create")
            create.transaction_id = latest.transaction_id
            self._send_create(create)
        if latest and latest.transaction_id is not None:
            self._send(encode_event(Commit(latest.transaction_id)), latest.source)

    def confirm(self) -> None:
        """Commits the batch, and waits until the broker holds all of it."""
        if self._batch:
            self._session.ask("COMMIT", self._end_batch())
            self._session.await_receipts()

    def close(self) -> None:
        """Disconnects, if it has connected."""
        if "_session" in vars(self):
            self._session.close()


def _is_same_file(one: Event, other: Event) -> bool:
    return one.file_name == other.file_name and one.origin == other.origin


def _as_json_escapes(character: re.Match[bytes]) -> bytes:
    quoted = json.dumps(character[0].decode())
    return quoted.strip('"').encode()
