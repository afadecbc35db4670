"""The socket under stomp.py, with what that library's own lacks.

stomp.py logs why a connection failed instead of raising it, sends with no time limit, and under TLS
takes a closed connection for a quiet one. Its heart-beats go out only as they fall due, which
ActiveMQ counts as too late.
"""

from __future__ import annotations

import contextlib
import math
import select
import socket
import ssl
import threading
import time
from collections.abc import Callable

#: Seconds between our heart-beats, when nothing else is sent.
BEAT_SECONDS = 2.0
_TICK = 0.25
_GATHER_BYTES = 16 * 1024
_NOT_READY = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)


class StompSocket:
    """A socket on which one thread receives while another sends."""

    def __init__(self, connected: socket.socket, while_waiting: Callable[[], None]) -> None:
        connected.setblocking(False)
        self._socket = connected
        self._while_waiting = while_waiting
        #: OpenSSL allows only one thread in at a time.
        self._turn = threading.Lock()
        #: Keeps a heart-beat out of the middle of a frame.
        self._sending = threading.Lock()
        self._received = b""
        self._heard = time.monotonic()
        self._said = time.monotonic()
        #: Seconds of silence after which the broker counts as gone.
        self.patience = math.inf
        self.is_beating = False
        #: While set, frames may wait for later ones to go out with.
        self.is_gathering = False
        self._unsent = bytearray()
        #: Why receiving has ended.
        self.failure: Exception | None = None
        self.getsockname = connected.getsockname

    def recv(self, size: int) -> bytes:
        """Waits for bytes. Returns none once the connection has ended."""
        try:
            data = self._received or self._receive(size)
        except (OSError, ValueError) as error:
            self.failure = self.failure or error
            return b""
        # stomp.py drops, in silence, a frame that comes behind two heart-beats. One at a time, it
        # knows them.
        end = 1 if data.startswith(b"\n") else len(data)
        self._received = data[end:]
        return data[:end]

    def _receive(self, size: int) -> bytes:
        while True:
            self._beat()
            with contextlib.suppress(*_NOT_READY), self._turn:
                data = self._socket.recv(size)
                self._heard = time.monotonic()
                return data
            if time.monotonic() - self._heard > self.patience:
                raise TimeoutError(f"no heart-beat for {self.patience:g} seconds")
            select.select([self._socket], [], [], _TICK)

    def _beat(self) -> None:
        is_due = self.is_beating and time.monotonic() - self._said > BEAT_SECONDS
        if not is_due or not self._sending.acquire(blocking=False):
            return
        try:
            _, writable, _ = select.select([], [self._socket], [], 0)
            if writable:
                with contextlib.suppress(*_NOT_READY):
                    self._send(b"\n")
        finally:
            self._sending.release()

    def sendall(self, frame: bytes) -> None:
        """Sends a frame, or keeps it for the next while frames are gathered."""
        self._unsent += frame
        if not self.is_gathering or len(self._unsent) >= _GATHER_BYTES:
            data = self._unsent
            self._unsent = bytearray()
            self._send_whole(data)

    def _send_whole(self, data: bytearray) -> None:
        """Waits while a full broker holds senders back, as long as it sends heart-beats."""
        rest = memoryview(data)
        with self._sending:
            while rest:
                try:
                    rest = rest[self._send(rest) :]
                except _NOT_READY:
                    self._while_waiting()
                    select.select([], [self._socket], [], _TICK)

    def _send(self, data: bytes | memoryview) -> int:
        with self._turn:
            count = self._socket.send(data)
        self._said = time.monotonic()
        return count

    def close(self) -> None:
        """Ends the connection, and with it the thread that receives."""
        with self._turn:
            with contextlib.suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)
            self._socket.close()
