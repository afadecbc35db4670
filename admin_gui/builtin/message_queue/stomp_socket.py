"""The socket under stomp.py, with what that library's own lacks.

stomp.py logs why a connection failed instead of raising it, sends with no time limit, and under TLS takes a closed
connection for a quiet one. Its heart-beats go out only as they fall due, which ActiveMQ counts as too late.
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


class Wire:
    """One thread receives while another sends. OpenSSL allows only one of them in at a time."""

    def __init__(self, connected: socket.socket, while_waiting: Callable[[], None]) -> None:
        connected.setblocking(False)
        self._socket, self._while_waiting = connected, while_waiting
        self._turn, self._sending = threading.Lock(), threading.Lock()
        self._received = b""
        self._heard = self._said = time.monotonic()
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
        """Empty once the connection has ended."""
        try:
            data = self._received or self._receive(size)
        except (OSError, ValueError) as error:
            self.failure = self.failure or error
            return b""
        # stomp.py drops, in silence, a frame that comes behind two heart-beats. One at a time, it knows them.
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
        if (
            self.is_beating
            and time.monotonic() - self._said > BEAT_SECONDS
            and self._sending.acquire(blocking=False)
        ):
            try:
                if select.select([], [self._socket], [], 0)[1]:
                    with contextlib.suppress(*_NOT_READY):
                        self._send(b"\n")
            finally:
                self._sending.release()

    def sendall(self, frame: bytes) -> None:
        self._unsent += frame
        if not self.is_gathering or len(self._unsent) >= _GATHER_BYTES:
            data, self._unsent = self._unsent, bytearray()
            self._send_whole(data)

    def _send_whole(self, data: bytearray) -> None:
        """Waits for as long as the broker, which holds senders back when it is full, still sends heart-beats."""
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
        with self._turn:
            with contextlib.suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)
            self._socket.close()
