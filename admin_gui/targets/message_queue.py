"""The built-in target that sends to a JMS broker over STOMP."""

from __future__ import annotations

import json
import re
import uuid
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from admin_gui.connections import forwarding
from admin_gui.connections.queue_settings import queue_parameters
from admin_gui.connections.steps import attempt
from admin_gui.sdk import Command, Commit, Event, Layout, Step, encode_event

if TYPE_CHECKING:
    from admin_gui.connections.queue_session import QueueSession

_FOUR_BYTES = re.compile(rb"[\xf0-\xf4]...")


class MessageQueue(forwarding.Forwarding):
    """Sends each event to a JMS broker's queue or topic as a persistent text message, over STOMP."""

    libraries = ("stomp",)
    #: The broker's transaction that holds this batch.
    _batch: str | None = None
    #: The latest item of the source's transaction that is being sent.
    _latest: Event | Command | None = None
    _has_sent = False

    def getMetadata(self) -> Layout:
        return queue_parameters("Such as /queue/adabas or /topic/adabas.", forwarding.batch_parameter(1000))

    @cached_property
    def _session(self) -> QueueSession:
        from admin_gui.connections.queue_session import QueueSession

        # Looked up at each call, since the adapter sets it after the start.
        return QueueSession(self.parameters, lambda: self.still_working())

    def verify(self) -> Iterator[Step]:
        yield from self._session.verify()
        yield attempt(f"Send to {self._session.destination}, and take it back", self._send_and_abort)

    def _send_and_abort(self) -> None:
        self._session.ask("SEND", self._headers(""), b"null")
        self._session.ask("ABORT", self._end_batch())

    def isServiceOkay(self) -> bool:
        self._session.connect()
        return True

    def _headers(self, source: str) -> dict[str, str]:
        if self._batch is None:
            self._batch = uuid.uuid4().hex
            self._session.tell("BEGIN", {"transaction": self._batch})
        headers = {"destination": self._session.destination, "transaction": self._batch, "persistent": "true"}
        return {**headers, "source": source} if source else headers

    def _end_batch(self) -> dict[str, str]:
        batch, self._batch = self._batch, None
        return {"transaction": batch or ""}

    def send(self, item: Event | Command) -> None:
        self._latest = item
        # A reader knows the key only from a `create`, or if it is the default.
        is_key_unknown = isinstance(item, Event) and not item.fields and list(item.key) != ["ISN"]
        self._send(encode_event(item, key=is_key_unknown), item.source)

    def _send(self, body: bytes, source: str) -> None:
        if not body.isascii():
            # ActiveMQ reads a text as Java's modified UTF-8, in which a character of four bytes is an error.
            body = _FOUR_BYTES.sub(lambda found: json.dumps(found[0].decode())[1:-1].encode(), body)
        # Without a receipt, a refusal may show only as a commit that fails, with no cause. So the first asks for one.
        (self._session.tell if self._has_sent else self._session.ask)("SEND", self._headers(source), body)
        self._has_sent = True

    def commit(self, transaction_id: str | None) -> None:
        # The id is the events' own: a `create` that a new target is given again has one, but its commit has none.
        latest, self._latest = self._latest, None
        if latest and latest.transaction_id is not None:
            self._send(encode_event(Commit(latest.transaction_id)), latest.source)

    def confirm(self) -> None:
        if self._batch:
            self._session.ask("COMMIT", self._end_batch())

    def close(self) -> None:
        if "_session" in vars(self):
            self._session.close()
