"""Frames, and whole messages over real pipes."""

import os
import queue
import random
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from admin_gui.model.errors import Cancelled
from admin_gui.sdk import AdminError
from admin_gui.service.remote import channel, parts
from admin_gui.service.remote.channel import ChannelClosed, RemoteChannel
from admin_gui.service.remote.frames import (
    MARK,
    MOST_DATA_BYTES,
    Frame,
    FrameKind,
    FrameParser,
    ProtocolError,
)
from admin_gui.service.remote.parts import MessageJoiner, frames_of
from tests.builtin.messaging.adapters import until

LARGE = random.Random(1).randbytes(3 * 2**20)
frames = st.builds(Frame, st.sampled_from(FrameKind), st.integers(0, 2**64 - 1), st.binary())
noise = st.binary() | st.sampled_from([MARK[:end] for end in range(len(MARK))])


@given(st.lists(st.tuples(noise, frames)), st.integers(1, 50))
def test_frames_are_found_among_noise_however_the_stream_is_cut(sent, step):
    stream = b"".join(junk + frame.packed() for junk, frame in sent)
    parser = FrameParser()
    found = []
    for start in range(0, len(stream), step):
        found += parser.feed(stream[start : start + step])
    assert found == [frame for _, frame in sent]


@given(frames, st.integers(min_value=0), st.integers(1, 255))
def test_a_damaged_frame_is_never_taken(frame, place, change):
    damaged = bytearray(frame.packed())
    damaged[len(MARK) + place % (len(damaged) - len(MARK))] ^= change
    with pytest.raises(ProtocolError):
        FrameParser().feed(damaged + bytes(MOST_DATA_BYTES))


@pytest.mark.parametrize("size", [0, 1, 300, MOST_DATA_BYTES * 200, 2**20 + 1])
def test_a_message_is_joined_as_it_was(size):
    joiner = MessageJoiner()
    joined = [joiner.add(frame) for frame in frames_of(7, LARGE[:size])]
    assert [message for message in joined if message is not None] == [LARGE[:size]]


def test_a_message_past_the_limit_is_neither_sent_nor_kept(monkeypatch):
    sent = list(frames_of(1, LARGE))
    monkeypatch.setattr(parts, "MOST_MESSAGE_BYTES", 2**20)
    with pytest.raises(AdminError, match="The most is 1 MB"):
        next(frames_of(1, LARGE))
    with pytest.raises(ProtocolError):
        list(map(MessageJoiner().add, sent))


def test_a_small_frame_cannot_swell_to_fill_the_memory():
    frame = Frame(FrameKind.LAST_COMPRESSED_PART, 1, zlib.compress(bytes(3 * 2**20)))
    with pytest.raises(ProtocolError):
        MessageJoiner().add(frame)


class End:
    """A channel, and the messages that have come over it."""

    def __init__(self, incoming, outgoing):
        self.channel = RemoteChannel(open(incoming, "rb", 0), open(outgoing, "wb", 0))  # noqa: SIM115
        self.received = queue.SimpleQueue()
        self.thread = threading.Thread(target=self._listen, daemon=True)

    def listen(self):
        if not self.thread.ident:
            self.thread.start()

    def _listen(self):
        for message in self.channel.messages():
            self.received.put(message)
        self.channel.close()


@pytest.fixture
def ends():
    """A sender, and a receiver that does not listen yet."""
    there, back = os.pipe(), os.pipe()
    ends = [End(back[0], there[1]), End(there[0], back[1])]
    ends[0].listen()
    yield ends
    for end in ends:
        end.listen()
        end.channel.close()
    for end in ends:
        end.thread.join()


def wait_for_full_window(end):
    until(lambda: end.channel._bytes_on_their_way >= channel._WINDOW_BYTES)


def test_a_small_message_overtakes_a_large_one(ends):
    sender, receiver = ends
    with ThreadPoolExecutor() as pool:
        pool.submit(sender.channel.send, LARGE)
        wait_for_full_window(sender)
        sender.channel.send(b"small")
        receiver.listen()
    assert [receiver.received.get(), receiver.received.get()] == [b"small", LARGE]


def test_a_cancelled_message_never_arrives_and_the_next_does(ends):
    sender, receiver = ends
    cancel = threading.Event()
    with ThreadPoolExecutor() as pool:
        sending = pool.submit(sender.channel.send, LARGE, cancel)
        wait_for_full_window(sender)
        cancel.set()
        assert isinstance(sending.exception(), Cancelled)
    receiver.listen()
    sender.channel.send(LARGE[1:])
    assert receiver.received.get() == LARGE[1:]


def test_silence_closes_a_channel_and_frees_whoever_sends(ends, monkeypatch):
    monkeypatch.setattr(channel, "HEARTBEAT_SECONDS", 0.01)
    ends[0].channel.keep_alive(0.05)
    with pytest.raises(ChannelClosed):
        ends[0].channel.send(LARGE)


def test_an_idle_channel_gives_signs_of_life(ends, monkeypatch):
    sender, receiver = ends
    monkeypatch.setattr(channel, "HEARTBEAT_SECONDS", 0.01)
    receiver.channel.last_heard = 0
    receiver.listen()
    sender.channel.keep_alive(500)
    assert until(lambda: receiver.channel.last_heard)
