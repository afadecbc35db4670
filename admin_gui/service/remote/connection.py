"""The caller's side of a connection: one ssh process, and the calls that wait for an answer."""

from __future__ import annotations

import contextlib
import itertools
import queue
import socket
import threading
import time
from collections.abc import Callable, Iterator

from admin_gui import __version__
from admin_gui.environment import accounts
from admin_gui.model.connection import ConnectionFailure, ServerClock, Unreachable
from admin_gui.model.errors import raise_if_cancelled
from admin_gui.model.hosts import Server
from admin_gui.service.askpass.login import Login
from admin_gui.service.remote import messages
from admin_gui.service.remote.channel import CANCEL_POLL_SECONDS, ChannelClosed, RemoteChannel
from admin_gui.service.remote.codec import Codec
from admin_gui.service.remote.frames import ProtocolError
from admin_gui.service.remote.messages import Answer, CallOutcome, Progress
from admin_gui.service.remote.ssh import SshProcess

#: After so long without a word from the server, the connection counts as broken.
SILENCE_SECONDS = 15
#: How long the server may take to greet. It includes typing a password on a terminal, and is
#: longer than the system tries to connect.
GREETING_SECONDS = 150

#: The server is told whenever so much progress has been taken.
_TAKEN_STEP_BYTES = messages.UNTAKEN_PROGRESS_BYTES // 4
#: A call's threads may each report before they wait, so this is well above what one sends.
_MOST_UNTAKEN_BYTES = 128 * messages.UNTAKEN_PROGRESS_BYTES


class _Inbox:
    """Holds what has come for one call, until the thread that made it takes it."""

    def __init__(self) -> None:
        self.messages: queue.SimpleQueue[Progress | Answer] = queue.SimpleQueue()
        #: The reader writes `arrived_bytes` and the caller `taken_bytes`, so they need no lock.
        self.arrived_bytes = 0
        self.taken_bytes = 0
        self.has_answer = False


class Connection:
    """Connects to a server in the background, and carries calls until it is closed."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self.codec = Codec(server)
        self.closed = threading.Event()
        #: The clock and the series come with the server's greeting.
        self.clock = ServerClock(0, 0)
        self.notes_series = ""
        self._is_open = False
        self._was_closed_on_purpose = False
        self._is_open_or_closed = threading.Event()
        #: Guards the first failure, which is the one that counts.
        self._lock = threading.Lock()
        self._failure: tuple[ConnectionFailure, str] | None = None
        self._numbers = itertools.count(1)
        self._inboxes: dict[int, _Inbox] = {}
        with contextlib.ExitStack() as on_failure:
            self._login = on_failure.enter_context(Login(str(server), self.cancel_login))
            self._ssh = SshProcess(server, self._login.variables)
            login_block = on_failure.pop_all()
        self._channel = RemoteChannel(self._ssh.incoming, self._ssh.outgoing)
        self._reader = threading.Thread(target=self._read, name="connection", daemon=True)
        self._watcher = threading.Thread(
            target=self._watch, args=(login_block,), name="connection watch", daemon=True
        )
        self._reader.start()
        self._watcher.start()

    @property
    def failure(self) -> Unreachable | None:
        """Why it is closed, as a new error to raise."""
        if self._failure is None:
            return None
        return Unreachable(self.server, *self._failure)

    @property
    def last_heard(self) -> float:
        """When the server last gave a sign of life, by this machine's clock."""
        return self._channel.last_heard

    @property
    def may_come_back(self) -> bool:
        """Whether it has failed in a way that allows connecting again without asking the user."""
        if self._failure is None or self._was_closed_on_purpose:
            return False
        reason, _ = self._failure
        return reason.may_pass

    def wait_until_open(self, cancel: threading.Event | None) -> None:
        """Returns once the server has greeted. Raises `Unreachable` or `Cancelled`."""
        while not self._is_open_or_closed.wait(CANCEL_POLL_SECONDS):
            raise_if_cancelled(cancel)
        self._raise_if_closed()

    def close(self) -> None:
        """Fails the calls that wait, and returns once ssh has ended."""
        self._was_closed_on_purpose = True
        self._fail(ConnectionFailure.CUT, "It was closed on this machine.")
        self._watcher.join()

    def cancel_login(self) -> None:
        """Gives up connecting at the user's wish, and returns once ssh can ask nothing more."""
        self._fail(ConnectionFailure.LOGIN_CANCELLED)
        self._ssh.end_with_helpers()

    def refuse(self, error: ProtocolError) -> Unreachable:
        """Closes because of what the server has sent, and returns the error to raise."""
        self._fail(ConnectionFailure.BAD_ANSWER, str(error))
        return Unreachable(self.server, ConnectionFailure.BAD_ANSWER, str(error))

    def new_number(self) -> int:
        """Returns the number for a call or an inquiry."""
        return next(self._numbers)

    def ask(
        self,
        message: messages.Call | messages.Inquiry,
        cancel: threading.Event,
        on_progress: Callable[[bytes], object],
    ) -> CallOutcome:
        """Sends a message, and returns its answer. Raises `Unreachable` if none can come."""
        inbox = _Inbox()
        self._inboxes[message.number] = inbox
        try:
            with contextlib.suppress(ChannelClosed):
                self._channel.send(self.codec.encode(message), cancel)
            return self._wait_for_answer(message.number, inbox, cancel, on_progress)
        except BaseException:
            self._tell(messages.Abandon(message.number))
            raise
        finally:
            del self._inboxes[message.number]

    def _wait_for_answer(
        self,
        number: int,
        inbox: _Inbox,
        cancel: threading.Event,
        on_progress: Callable[[bytes], object],
    ) -> CallOutcome:
        is_cancel_told = False
        told_bytes = 0
        while True:
            if cancel.is_set() and not is_cancel_told:
                is_cancel_told = True
                self._tell(messages.Cancel(number))
            try:
                message = inbox.messages.get(timeout=CANCEL_POLL_SECONDS)
            except queue.Empty:
                self._raise_if_closed()
                continue
            if isinstance(message, Answer):
                return message.outcome
            on_progress(message.value)
            inbox.taken_bytes += len(message.value)
            if inbox.taken_bytes - told_bytes >= _TAKEN_STEP_BYTES:
                self._tell(messages.ProgressTaken(number, inbox.taken_bytes - told_bytes))
                told_bytes = inbox.taken_bytes

    def _tell(self, message: messages.ToServer) -> None:
        with contextlib.suppress(ChannelClosed):
            self._channel.send(self.codec.encode(message))

    def _raise_if_closed(self) -> None:
        failure = self.failure
        if failure:
            raise failure

    def _fail(self, reason: ConnectionFailure, details: str = "") -> None:
        with self._lock:
            self._failure = self._failure or (reason, details)
        self._channel.close()
        self.closed.set()
        self._is_open_or_closed.set()

    def _watch(self, login_block: contextlib.ExitStack) -> None:
        """Limits the wait for the greeting, and ends ssh once the connection has failed."""
        with login_block:
            self._wait_for_greeting()
            if not self._is_open:
                # Before the login ends, or ssh would go on with the empty password.
                self._ssh.end_with_helpers()
        self._channel.closed.wait()
        self._fail(ConnectionFailure.CUT, self._ssh.last_words)
        self._ssh.end()

    def _wait_for_greeting(self) -> None:
        waited = 0.0
        while not self._is_open_or_closed.wait(CANCEL_POLL_SECONDS):
            if not self._login.is_asking:
                waited += CANCEL_POLL_SECONDS
            if waited > GREETING_SECONDS:
                self._fail(ConnectionFailure.PROGRAM_FAILED, self._ssh.last_words)

    def _read(self) -> None:
        try:
            with contextlib.closing(self._channel.messages()) as incoming:
                if self._meet_server(incoming):
                    for data in incoming:
                        self._deliver(messages.read(data, messages.FromServer))
        except ProtocolError as error:
            self.refuse(error)
        finally:
            self._channel.close()

    def _meet_server(self, incoming: Iterator[bytearray]) -> bool:
        """Takes the greeting, and tells whether the connection is open."""
        data = next(incoming, None)
        if data is None:
            self._fail(self._ssh.failure(), self._ssh.last_words)
            return False
        versions = messages.read(data, messages.Versions)
        if versions != messages.Versions(messages.PROTOCOL_VERSION, __version__):
            details = f"The server has version {versions.program[:40]!r}."
            self._fail(ConnectionFailure.OTHER_VERSION, details)
            return False
        greeting = messages.read(data, messages.Greeting)
        self.clock = ServerClock(greeting.now - time.time(), greeting.utc_offset_seconds)
        self.notes_series = greeting.notes_series
        self._tell(messages.Caller(accounts.own_account(), socket.gethostname()))
        self._channel.keep_alive(SILENCE_SECONDS)
        self._is_open = True
        self._is_open_or_closed.set()
        return True

    def _deliver(self, message: Progress | Answer) -> None:
        inbox = self._inboxes.get(message.number)
        if inbox is None:
            return  # its caller has left
        if isinstance(message, Answer):
            if inbox.has_answer:
                raise ProtocolError("It has answered a call twice.")
            inbox.has_answer = True
        else:
            if not message.value or inbox.arrived_bytes - inbox.taken_bytes > _MOST_UNTAKEN_BYTES:
                raise ProtocolError("It sends more progress than is allowed.")
            inbox.arrived_bytes += len(message.value)
        inbox.messages.put(message)
