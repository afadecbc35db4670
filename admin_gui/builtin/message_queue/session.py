"""One STOMP connection, whose failures are raised on the caller's thread with their cause."""

from __future__ import annotations

import contextlib
import logging
import os
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from admin_gui.builtin.connections.plain_login import guard_plain_login
from admin_gui.builtin.connections.steps import attempt
from admin_gui.builtin.connections.tls import USE_TLS, certificate_failure, tls_context
from admin_gui.builtin.message_queue.brokers import Broker
from admin_gui.builtin.message_queue.refusals import refusal_of_frame, refusal_of_login
from admin_gui.builtin.message_queue.stomp_socket import StompSocket
from admin_gui.sdk import AdminError, Step

if TYPE_CHECKING:
    from admin_gui.sdk.component import Component

#: For each step of connecting. Together they stay within the time limit of a start.
STEP_SECONDS = 6.0
#: How often the broker is asked for a heart-beat. It counts as gone when it has missed three.
HEARD_EVERY_SECONDS = 10.0
#: The silence of ours that the broker is asked to bear.
PROMISED_SECONDS = 30
#: How long a broker that has taken a commit may be silent about the messages in it.
CONFIRM_SECONDS = 60.0
#: Frames are gathered for a moment, or until there are so many, since each lot costs a write to the
#: journal.
GATHER_SECONDS = 0.01
ENOUGH = 100
#: While the broker's answer is awaited, the caller hears of it every so many seconds.
_TICK = 0.25


class QueueSession:
    """A connection to a broker. stomp.py calls the `on_` methods, on a thread of its own."""

    def __init__(self, owner: Component, while_waiting: Callable[[], None] = lambda: None) -> None:
        parameters = owner.parameters
        for key in ("host", "destination", "username", "password", "virtualHost"):
            if not {"\0", "\r", "\n"}.isdisjoint(parameters[key] or ""):
                raise AdminError(
                    f"The {key} holds a line break or a NUL, which STOMP cannot carry. "
                    "Type it again."
                )
        self._parameters = parameters
        self._while_waiting = while_waiting
        self._host = parameters["host"].strip().strip("[]")
        self._port = parameters["port"]
        if parameters["username"] and parameters["password"] and not parameters["tls"]:
            guard_plain_login(owner, [self._host], USE_TLS)
        self.address = f"{self._host}:{self._port}"
        self.destination: str = parameters["destination"].strip()
        #: Known once it has let us in.
        self.broker = Broker.OTHER
        self._is_logged_in = False
        #: The frames that have come, by subscription.
        self._frames: dict[str, list[Any]] = {}
        #: The receipts that are yet to come.
        self._awaited: set[str] = set()
        self._changed = threading.Condition()
        self._failure: AdminError | None = None
        self._held = contextlib.ExitStack()

    def _steps(self) -> Iterator[tuple[str, Callable[[], None]]]:
        yield f"Reach {self.address}", self._reach
        if self._parameters["tls"]:
            yield "Agree on TLS", self._secure
        yield "Log in", self._log_in

    def verify(self) -> Iterator[Step]:
        """Connects, one step of Test at a time."""
        return (attempt(*step) for step in self._steps())

    def connect(self) -> None:
        """Connects if that is still to do, and raises if the connection has failed since."""
        if not self._is_logged_in:
            for _, step in self._steps():
                step()
        self.check()

    def _reach(self) -> None:
        try:
            connected = socket.create_connection((self._host, self._port), STEP_SECONDS)
        except (OSError, UnicodeError) as error:
            cause = getattr(error, "strerror", None) or error
            raise AdminError(
                f"Cannot reach {self.address}: {cause}. "
                "Check the host and the port, and that the broker is running."
            ) from None
        self._socket = self._held.enter_context(connected)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def _secure(self) -> None:
        context = tls_context(self._parameters)
        try:
            secured = context.wrap_socket(self._socket, server_hostname=self._host)
        except OSError as error:
            failure = certificate_failure(error, self.address, "CA certificate")
            if failure:
                raise failure from None
            raise AdminError(
                f"TLS with {self.address} failed: {error}. Is that the broker's TLS port?"
            ) from None
        self._socket = self._held.enter_context(secured)

    def _log_in(self) -> None:
        self._start_stomp()
        login = []
        if self._parameters["username"]:
            login = [self._parameters["username"], self._parameters["password"] or ""]
        # ActiveMQ reads escapes in CONNECT too, where stomp.py writes none.
        escaped = [each.replace("\\", "\\\\") for each in login]
        beats = {"heart-beat": f"{PROMISED_SECONDS * 1000},{HEARD_EVERY_SECONDS * 1000:.0f}"}
        self._call(self._stomp.connect, *escaped, headers=beats, with_connect_command=True)
        with self._changed:
            self._changed.wait_for(lambda: self._is_logged_in or self._failure, STEP_SECONDS)
        if not self._is_logged_in:
            self.check()
            raise AdminError(f"{self.address} does not answer. {self._port_advice()}")

    def _start_stomp(self) -> None:
        """Sets stomp.py up on the socket that is connected already."""
        # Or importing it looks this computer's name up, which can take longer than a start may.
        os.environ.setdefault("STOMP_SKIP_HOSTNAME_SCAN", "1")
        import stomp

        logging.getLogger("stomp.py").setLevel(logging.CRITICAL)
        self._errors = (OSError, ValueError, stomp.exception.StompException)
        address = (self._host, self._port)
        self._stomp = stomp.Connection12(
            [address],
            vhost=self._parameters["virtualHost"],
            auto_decode=False,
            auto_content_length=False,  # or a JMS consumer would get a BytesMessage
        )
        self._stomp_socket = StompSocket(self._socket, self._waiting)
        self._held.callback(self._stomp_socket.close)
        self._stomp.transport.socket = self._stomp_socket
        self._stomp.transport.current_host_and_port = address
        self._stomp.remove_listener("protocol-listener")  # its one job is heart-beats
        self._stomp.set_listener("session", self)

    def _port_advice(self) -> str:
        need = "a client certificate" if self._parameters["tls"] else "TLS"
        return f"Is that the broker's STOMP port, and does it ask for {need}?"

    def on_connected(self, frame: Any) -> None:
        """Notes the broker's make, and starts the heart-beats."""
        milliseconds, _, _ = frame.headers.get("heart-beat", "0").partition(",")
        beat_seconds = int(milliseconds) / 1000
        if beat_seconds:
            self._stomp_socket.patience = 3 * max(beat_seconds, HEARD_EVERY_SECONDS)
        self._stomp_socket.is_beating = True
        with self._changed:
            self.broker = Broker.of(frame.headers.get("server", ""))
            self._is_logged_in = True
            self._changed.notify()

    def on_send(self, frame: Any) -> None:
        """Does nothing. stomp.py calls it for each frame, and is slow to find it missing."""

    on_before_message = on_send

    def on_message(self, frame: Any) -> None:
        """Keeps a message for `take`, unless its subscription has ended."""
        with self._changed:
            frames = self._frames.get(frame.headers.get("subscription"))
            if frames is None:
                return
            frames.append(frame)
            if len(frames) in (1, ENOUGH):
                self._changed.notify()

    def on_receipt(self, frame: Any) -> None:
        """Notes that the broker has carried out a frame."""
        with self._changed:
            self._awaited.discard(frame.headers["receipt-id"])
            self._changed.notify()

    def on_error(self, frame: Any) -> None:
        """Keeps the broker's refusal for the caller's thread."""
        if self._is_logged_in:
            self._fail(refusal_of_frame(frame, self.address))
        else:
            self._fail(refusal_of_login(frame, self.address))

    def on_disconnected(self) -> None:
        """Keeps the loss of the connection for the caller's thread."""
        self._fail(self._loss(self._stomp_socket.failure))

    def _loss(self, error: Exception | None) -> AdminError:
        # Under TLS 1.3, a server refuses a client's certificate only after the handshake.
        failure = certificate_failure(error, self.address, "CA certificate")
        if failure:
            return failure
        message = f"The connection to {self.address} was lost: {error or 'the broker closed it'}."
        if self._is_logged_in:
            return AdminError(message)
        return AdminError(f"{message} {self._port_advice()}")

    def _fail(self, failure: AdminError) -> None:
        with self._changed:
            self._failure = self._failure or failure
            self._changed.notify()

    def check(self) -> None:
        """Raises the connection's failure, if it has had one."""
        if self._failure:
            raise self._failure

    def _waiting(self) -> None:
        self.check()
        self._while_waiting()

    def _call(self, command: Callable[..., object], *arguments: Any, **options: Any) -> None:
        try:
            command(*arguments, **options)
        except self._errors as error:
            # The broker's own last word, if it is on its way, says more.
            with self._changed:
                self._changed.wait_for(lambda: self._failure, 1)
            raise self._failure or self._loss(error) from None

    def tell(
        self, command: str, headers: dict[str, str], body: bytes = b"", *, may_wait: bool = False
    ) -> None:
        """Sends a frame, using up `headers`. One that `may_wait` can go out with the next."""
        self.check()
        self._stomp_socket.is_gathering = may_wait
        self._call(self._stomp.send_frame, command, headers, body)

    def ask(self, command: str, headers: dict[str, str], body: bytes = b"") -> None:
        """Sends a frame, and waits until the broker has carried it out."""
        receipt = self.new_receipt()
        self.tell(command, {**headers, "receipt": receipt}, body)

        def is_answered() -> bool:
            return receipt not in self._awaited or self._failure is not None

        with self._changed:
            while not self._changed.wait_for(is_answered, _TICK):
                self._while_waiting()
        self.check()

    def new_receipt(self) -> str:
        """Returns a value for a frame's `receipt` header, for which `await_receipts` will wait."""
        receipt = uuid.uuid4().hex
        with self._changed:
            self._awaited.add(receipt)
        return receipt

    def await_receipts(self) -> None:
        """Waits until the broker has confirmed every frame that asked for it."""
        deadline = time.monotonic() + CONFIRM_SECONDS
        with self._changed:
            left = len(self._awaited)
            while not self._changed.wait_for(lambda: not self._awaited or self._failure, _TICK):
                self._while_waiting()
                if len(self._awaited) < left:
                    left = len(self._awaited)
                    deadline = time.monotonic() + CONFIRM_SECONDS
                elif time.monotonic() > deadline:
                    raise AdminError(
                        f"{self.address} has not confirmed {left:,} messages for "
                        f"{self.destination}. "
                        "Check whether the queue is full, and the broker's log."
                    )
        self.check()

    def await_refusal(self, seconds: float) -> None:
        """Raises the connection's failure, if one comes within so long."""
        with self._changed:
            self._changed.wait_for(lambda: self._failure, seconds)
        self.check()

    def subscribe(self, headers: dict[str, str]) -> str:
        """Subscribes to the destination, and returns the subscription's id."""
        subscription = uuid.uuid4().hex
        self._frames[subscription] = []
        usual = {"destination": self.destination, "id": subscription, "ack": "client"}
        self.ask("SUBSCRIBE", usual | headers)
        return subscription

    def unsubscribe(self, subscription: str) -> None:
        """Ends a subscription, and drops its frames."""
        del self._frames[subscription]
        self.tell("UNSUBSCRIBE", {"id": subscription})

    def take(self, subscription: str, seconds: float) -> list[Any]:
        """Returns the frames that have come, waiting at most so long for the first."""
        with self._changed:
            self._changed.wait_for(lambda: self._frames[subscription] or self._failure, seconds)
            frames = self._frames[subscription]
            if frames:
                self._changed.wait_for(lambda: len(frames) >= ENOUGH, GATHER_SECONDS)
            self._frames[subscription] = []
        self.check()
        return frames

    def close(self) -> None:
        """Disconnects. The broker drops what is not committed, and keeps the unacknowledged."""
        deadline = time.monotonic() + 2

        def until_deadline() -> None:
            if time.monotonic() > deadline:
                raise AdminError("No answer.")

        self._while_waiting = until_deadline
        with self._held, contextlib.suppress(AdminError):
            if self._is_logged_in:
                # Its receipt comes after the last acknowledgement has been taken.
                self.ask("DISCONNECT", {})
