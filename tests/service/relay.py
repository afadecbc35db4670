"""The network between a stand-in for ssh and a real `serve --stdio`, which a test can break."""

import contextlib
import enum
import queue
import socket
import threading
import time

from admin_gui.service.remote import messages
from admin_gui.service.remote.frames import FrameParser, ProtocolError
from admin_gui.service.remote.parts import MessageJoiner
from tests.service.ssh_stand_in import ERRORS, EXIT, OUTPUT, RECORD

PIECE_BYTES = 65536


class Moment(enum.Enum):
    """When a call is cut off."""

    #: The server never gets the call.
    BEFORE = enum.auto()
    #: The server has made the call, and its answer is lost.
    AFTER = enum.auto()


class Conditions:
    """How the network to one host behaves, and what has passed over it."""

    def __init__(self):
        self.round_trip_seconds = 0
        #: The name of the call to cut off, and the `Moment`.
        self.call_to_cut = None
        #: The counts of bytes past which to cut.
        self.most_to_server = None
        self.most_to_laptop = None
        #: What becomes of the logins after the next cut.
        self.on_cut = None
        self.calls = []
        self.bytes_to_server = 0
        self.bytes_to_laptop = 0


class Overhearing:
    """Reads the messages in the bytes that pass by."""

    def __init__(self, message_type):
        self._parser = FrameParser()
        self._joiner = MessageJoiner()
        self._message_type = message_type

    def messages_in(self, data):
        found = []
        # A greeting is of another type, and a test may have the server send nonsense.
        with contextlib.suppress(ProtocolError):
            for frame in self._parser.feed(data):
                message = self._joiner.add(frame)
                if message is not None:
                    found.append(messages.read(message, self._message_type))
        return found


def send_record(laptop, kind, data):
    laptop.sendall(RECORD.pack(kind, len(data)) + data)


def end_ssh(laptop, status, errors):
    """Has the stand-in print to its standard error, and end."""
    with contextlib.suppress(OSError):
        send_record(laptop, ERRORS, errors)
        laptop.sendall(RECORD.pack(EXIT, status))
        laptop.shutdown(socket.SHUT_WR)


class Relay:
    """Passes bytes between one stand-in and one server's process."""

    def __init__(self, laptop, from_laptop, process, conditions):
        self.process = process
        #: While it is set, all is lost on the way, and neither side is told.
        self.is_hanging = False
        self._laptop = laptop
        self._from_laptop = from_laptop
        self._conditions = conditions
        self._is_cut = False
        self._number_to_cut = None
        self._to_server = queue.SimpleQueue()
        self._to_laptop = queue.SimpleQueue()
        jobs = [self._read_laptop, self._write_server, self._read_server, self._write_laptop]
        self._threads = [threading.Thread(target=job, daemon=True) for job in jobs]

    def start(self):
        for thread in self._threads:
            thread.start()

    def cut(self):
        """Ends the server's input and the stand-in, after what is already on its way."""
        self._is_cut = True
        self._to_server.put(None)
        self._to_laptop.put(None)

    def join(self):
        for thread in self._threads:
            thread.join(60)

    def _cut_as_planned(self):
        on_cut, self._conditions.on_cut = self._conditions.on_cut, None
        if on_cut:
            on_cut()
        self.cut()

    def _read_laptop(self):
        conditions = self._conditions
        overhearing = Overhearing(messages.ToServer)
        with contextlib.suppress(OSError):
            while data := self._from_laptop.read1(PIECE_BYTES):
                if self._is_cut or self.is_hanging:
                    continue
                conditions.bytes_to_server += len(data)
                for message in overhearing.messages_in(data):
                    if isinstance(message, messages.Call):
                        self._note_call(message)
                if is_past(conditions.bytes_to_server, conditions.most_to_server):
                    conditions.most_to_server = None
                    self._cut_as_planned()
                self._pass_on(self._to_server, data)
        self._to_server.put(None)

    def _note_call(self, call):
        conditions = self._conditions
        conditions.calls.append(call.name)
        if conditions.call_to_cut == (call.name, Moment.BEFORE):
            conditions.call_to_cut = None
            self._cut_as_planned()
        elif conditions.call_to_cut == (call.name, Moment.AFTER):
            conditions.call_to_cut = None
            self._number_to_cut = call.number

    def _read_server(self):
        conditions = self._conditions
        overhearing = Overhearing(messages.FromServer)
        with self.process.stdout:
            while data := self.process.stdout.read1(PIECE_BYTES):
                if self._is_cut or self.is_hanging:
                    continue
                conditions.bytes_to_laptop += len(data)
                for message in overhearing.messages_in(data):
                    is_answer = isinstance(message, messages.Answer)
                    if is_answer and message.number == self._number_to_cut:
                        self._cut_as_planned()
                if is_past(conditions.bytes_to_laptop, conditions.most_to_laptop):
                    conditions.most_to_laptop = None
                    self._cut_as_planned()
                self._pass_on(self._to_laptop, data)
        self._to_laptop.put(None)

    def _pass_on(self, line, data):
        if not self._is_cut:
            line.put((time.monotonic() + self._conditions.round_trip_seconds / 2, data))

    def _write_server(self):
        with contextlib.suppress(OSError), self.process.stdin:
            for data in arrivals(self._to_server):
                self.process.stdin.write(data)
                self.process.stdin.flush()

    def _write_laptop(self):
        with contextlib.suppress(OSError):
            for data in arrivals(self._to_laptop):
                send_record(self._laptop, OUTPUT, data)
        with self.process.stderr:
            if self._is_cut:
                end_ssh(self._laptop, 255, b"Connection closed by remote host.\n")
            else:
                errors = self.process.stderr.read()
                end_ssh(self._laptop, self.process.wait() % 256, errors)


def is_past(count, most):
    return most is not None and count > most


def arrivals(line):
    """Yields each piece once it is due."""
    while piece := line.get():
        due, data = piece
        time.sleep(max(0, due - time.monotonic()))
        yield data
