"""Carries whole messages both ways over two pipes, for any number of threads.

It uses threads and blocking reads, since Windows cannot wait for a pipe with `select`.
"""

from __future__ import annotations

import contextlib
import itertools
import queue
import threading
import time
from collections.abc import Generator
from typing import IO

from admin_gui.model.errors import Cancelled
from admin_gui.service.remote.frames import Frame, FrameKind, FrameParser
from admin_gui.service.remote.parts import MessageJoiner, frames_of

HEARTBEAT_SECONDS = 2.0
#: How often a thread that waits looks whether it has been cancelled.
CANCEL_POLL_SECONDS = 0.1

#: How much may be on its way. It is all that a small message can have to wait behind.
_WINDOW_BYTES = 512 * 2**10
#: So many frames of each message are sent even if the window is full.
_FRAMES_OF_SMALL_MESSAGE = 16
_RECEIPT_BYTES = 64 * 2**10
_READ_BYTES = 64 * 2**10


class ChannelClosed(Exception):
    """The channel carries nothing more."""


class RemoteChannel:
    """Sends and receives messages over unbuffered pipes, and closes the pipes in the end."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self.closed = threading.Event()
        #: When the latest frame came, in seconds since 1970.
        self.last_heard = time.time()
        self._incoming = incoming
        self._outgoing = outgoing
        self._unwritten: queue.SimpleQueue[Frame | None] = queue.SimpleQueue()
        self._message_numbers = itertools.count(1)
        #: Guards `_bytes_on_their_way`, and tells when that falls.
        self._window = threading.Condition()
        self._bytes_on_their_way = 0
        self._bytes_without_receipt = 0
        self._silent_heartbeats = 0
        threading.Thread(target=self._write_frames, name="channel writer", daemon=True).start()

    def keep_alive(self, silence_seconds: float) -> None:
        """Sends heartbeats from now on, and closes once nothing has come for so long."""
        threading.Thread(
            target=self._beat, args=(silence_seconds,), name="heartbeat", daemon=True
        ).start()

    def close(self) -> None:
        """Drops what has not been written. Any thread may call it, and none has to wait."""
        self.closed.set()
        self._unwritten.put(None)
        with self._window:
            self._window.notify_all()

    def send(self, message: bytes, cancel: threading.Event | None = None) -> None:
        """Sends a message. A large one waits for the other side, and takes turns with others.

        If it raises `ChannelClosed` or `Cancelled`, the other side never gets the message.
        """
        number = next(self._message_numbers)
        for index, frame in enumerate(frames_of(number, message)):
            with self._window:
                if index >= _FRAMES_OF_SMALL_MESSAGE:
                    self._wait_for_room(number, cancel)
                if self.closed.is_set():
                    raise ChannelClosed
                self._bytes_on_their_way += len(frame.data)
                self._unwritten.put(frame)

    def messages(self) -> Generator[bytearray, None, None]:
        """Yields each message, until the pipe ends. Raises `ProtocolError`.

        One thread calls it, and must be quick with each message, or the other side seems silent.
        """
        parser = FrameParser()
        joiner = MessageJoiner()
        with self._incoming, contextlib.suppress(OSError):
            while data := self._incoming.read(_READ_BYTES):
                for frame in parser.feed(data):
                    if self.closed.is_set():
                        return
                    self._take(frame)
                    message = joiner.add(frame)
                    if message is not None:
                        yield message

    def _wait_for_room(self, number: int, cancel: threading.Event | None) -> None:
        while not self.closed.is_set():
            if cancel and cancel.is_set():
                self._unwritten.put(Frame(FrameKind.DROPPED, number))
                raise Cancelled
            if self._bytes_on_their_way < _WINDOW_BYTES:
                return
            self._window.wait(CANCEL_POLL_SECONDS)

    def _take(self, frame: Frame) -> None:
        """Notes a frame as a sign of life, and takes or sends a receipt."""
        self._silent_heartbeats = 0
        self.last_heard = time.time()
        if frame.kind == FrameKind.RECEIPT:
            with self._window:
                self._bytes_on_their_way -= frame.number
                self._window.notify_all()
        self._bytes_without_receipt += len(frame.data)
        if self._bytes_without_receipt >= _RECEIPT_BYTES:
            self._unwritten.put(Frame(FrameKind.RECEIPT, self._bytes_without_receipt))
            self._bytes_without_receipt = 0

    def _write_frames(self) -> None:
        with contextlib.suppress(OSError), self._outgoing:
            while (frame := self._unwritten.get()) and not self.closed.is_set():
                rest = frame.packed()
                while rest:
                    rest = rest[self._outgoing.write(rest) :]
        self.close()

    def _beat(self, silence_seconds: float) -> None:
        # It counts beats and reads no clock, so a machine that has slept blames nobody for that.
        while not self.closed.wait(HEARTBEAT_SECONDS):
            self._unwritten.put(Frame(FrameKind.HEARTBEAT))
            self._silent_heartbeats += 1
            if self._silent_heartbeats * HEARTBEAT_SECONDS > silence_seconds:
                self.close()
