"""One JMS connection to one queue. Nothing beyond this module handles a Java object of JMS."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

from admin_gui.builtin.connections.steps import attempt
from admin_gui.builtin.jms.factory import make_factory
from admin_gui.sdk import AdminError, LoginRefused, Step
from admin_gui.sdk.component import Component
from admin_gui.sdk.java import JavaError

#: The numbers that JMS has for the modes of a session.
_TRANSACTED = 0
_AUTO_ACKNOWLEDGE = 1
#: How long the first message of a lot is awaited, and each further one.
_FIRST_MILLISECONDS = 50
_NEXT_MILLISECONDS = 5
#: A lot ends once it has taken so long, or holds so many bytes.
_LOT_SECONDS = 0.25
_LOT_BYTES = 8 * 2**20


class BodyKind(Enum):
    """What a message holds."""

    BYTES = auto()
    #: Characters, which the provider may have converted. The body has them as UTF-8.
    TEXT = auto()
    #: A map, a stream or an object, which is never unpacked.
    OTHER = auto()


class JmsMessage(NamedTuple):
    """A message as plain data."""

    #: Empty if the sender has switched ids off.
    id: str
    #: When it was sent, in milliseconds.
    timestamp: int
    kind: BodyKind
    body: bytes


class JmsConnection:
    """Receives in a transaction, or browses. Every failure is an `AdminError`."""

    def __init__(self, owner: Component) -> None:
        self._java = owner.java
        self._parameters = owner.parameters
        self.queue_name: str = owner.parameters["queue"].strip()
        self._connection: Any = None
        self._consumer: Any = None

    def verify(self) -> Iterator[Step]:
        """Connects and looks into the queue, one step of Test at a time."""
        yield attempt("Load the provider's client", self._load_client)
        yield attempt("Connect and log in", self._log_in)
        yield attempt(f"Look into {self.queue_name}", self.is_empty)

    def connect(self) -> None:
        """Connects, if that is still to do."""
        if self._connection is None:
            self._load_client()
            self._log_in()

    def _load_client(self) -> None:
        self._factory = make_factory(self._java, self._parameters)
        package = self._factory.api_package
        self._bytes_message = self._java.find_class(f"{package}.BytesMessage")
        self._text_message = self._java.find_class(f"{package}.TextMessage")
        self._byte_buffer = self._java.find_class("java.nio.ByteBuffer")

    def _log_in(self) -> None:
        login = []
        if self._parameters["username"]:
            login = [self._parameters["username"], self._parameters["password"] or ""]
        try:
            with self._java.calling():
                self._connection = self._factory.instance.createConnection(*login)
                self._connection.start()
                self._browsing = self._connection.createSession(False, _AUTO_ACKNOWLEDGE)
        except JavaError as error:
            if f"{self._factory.api_package}.JMSSecurityException" in error.class_names:
                raise LoginRefused(f"The login was refused: {error}") from None
            raise AdminError(f"Cannot connect: {error}") from None

    @contextlib.contextmanager
    def _using_queue(self, verb: str) -> Iterator[None]:
        try:
            with self._java.calling():
                yield
        except JavaError as error:
            raise AdminError(f"Cannot {verb} {self.queue_name}: {error}") from None

    def is_empty(self) -> bool:
        """Tells whether the queue holds no message."""
        return not self.browse(1)

    def browse(self, count: int) -> list[JmsMessage]:
        """Returns at most so many of the queue's first messages, which stay where they are."""
        with self._using_queue("look into"):
            queue = self._browsing.createQueue(self.queue_name)
            with contextlib.closing(self._browsing.createBrowser(queue)) as browser:
                waiting = browser.getEnumeration()
                messages: list[JmsMessage] = []
                size = 0
                while len(messages) < count and size < _LOT_BYTES and waiting.hasMoreElements():
                    messages.append(self._as_plain_data(waiting.nextElement()))
                    size += len(messages[-1].body)
                return messages

    def subscribe(self) -> None:
        """Becomes the queue's consumer."""
        with self._using_queue("read"):
            self._receiving = self._connection.createSession(True, _TRANSACTED)
            queue = self._receiving.createQueue(self.queue_name)
            self._consumer = self._receiving.createConsumer(queue)

    def receive(self, count: int) -> list[JmsMessage]:
        """Returns at most so many messages. They leave the queue only with `commit`."""
        deadline = time.monotonic() + _LOT_SECONDS
        receive: Callable[[int], Any] = self._consumer.receive
        messages: list[JmsMessage] = []
        size = 0
        milliseconds = _FIRST_MILLISECONDS
        with self._using_queue("read"):
            while len(messages) < count and size < _LOT_BYTES and time.monotonic() < deadline:
                message = receive(milliseconds)
                if message is None:
                    break
                messages.append(self._as_plain_data(message))
                size += len(messages[-1].body)
                milliseconds = _NEXT_MILLISECONDS
        return messages

    def commit(self) -> None:
        """Takes all that has been received off the queue."""
        with self._using_queue("commit what was read from"):
            self._receiving.commit()

    def _as_plain_data(self, message: Any) -> JmsMessage:
        kind = BodyKind.OTHER
        body = b""
        if isinstance(message, self._bytes_message):
            kind = BodyKind.BYTES
            array = self._byte_buffer.allocate(int(message.getBodyLength())).array()
            message.readBytes(array)
            body = bytes(array)
        elif isinstance(message, self._text_message):
            kind = BodyKind.TEXT
            body = str(message.getText() or "").encode(errors="surrogatepass")
        message_id = str(message.getJMSMessageID() or "")
        return JmsMessage(message_id, int(message.getJMSTimestamp()), kind, body)

    def close(self) -> None:
        """Disconnects. The provider keeps what is not committed."""
        if self._connection is not None:
            with contextlib.suppress(JavaError), self._java.calling():
                self._connection.close()
