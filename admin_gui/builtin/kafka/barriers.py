"""Gives a `create` or a command one place in a whole topic, though only partitions are ordered.

The target writes a copy to every partition. A header, the *barrier*, says where each partition
ended just before. The source holds a partition back at its copy until it has read all the others
that far, and passes on only the first copy. It waits only for messages that were written earlier,
so neither a missing copy nor a second writer can block it.

In a mirror of the topic the offsets are others. There a copy waits until each other partition has
come to its own copy, or to anything that was written later.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import msgspec

HEADER = "target-adapter-barrier"
#: For each topic, the barriers that are remembered as passed: one is needed for each target that
#: writes to it.
REMEMBERED = 16

Partition = tuple[str, int]
#: For each topic: `next`, the offset to go on from by partition, and `passed`, the ids of the
#: latest barriers.
TopicPositions = dict[str, dict[str, Any]]


class Barrier(msgspec.Struct):
    """Says where each partition of a topic ended just before the copies were written."""

    id: str
    #: Whose offsets `ends` are. In a mirror of the topic they mean nothing.
    cluster: str
    topic: str
    ends: list[int]

    def headers(self) -> list[tuple[str, bytes]]:
        """Returns the headers of a message that carries it."""
        return [(HEADER, msgspec.json.encode(self))]


def barrier_of(message: Any) -> Barrier | None:
    """Returns the barrier that a message carries, if it has one that can be read."""
    for name, value in message.headers() or ():
        if name == HEADER:
            try:
                return msgspec.json.decode(value or b"", type=Barrier)
            except (msgspec.DecodeError, ValueError):
                break
    return None


def offset_behind(message: Any) -> int:
    """Returns the offset of the message that follows."""
    if message.error():  # the notice of a partition's end already has that offset
        return int(message.offset())
    return int(message.offset()) + 1


def advanced(positions: TopicPositions, messages: Iterable[Any]) -> TopicPositions:
    """Returns the positions after these messages, or just each partition's last and barriers."""
    positions = dict(positions)
    copied = set()
    for message in messages:
        topic = message.topic()
        if topic not in copied:
            copied.add(topic)
            old = positions.get(topic, {})
            positions[topic] = {"next": dict(old.get("next", {})), "passed": old.get("passed", [])}
        position = positions[topic]
        position["next"][str(message.partition())] = offset_behind(message)
        barrier = barrier_of(message)
        if barrier and barrier.id not in position["passed"]:
            position["passed"] = [*position["passed"], barrier.id][-REMEMBERED:]
    return positions


class BarrierAlignment:
    """Takes a consumer's messages and notices of an end, and releases them in a safe order."""

    def __init__(self, cluster: str, positions: TopicPositions) -> None:
        self._cluster = cluster
        #: After all that has been released.
        self.positions = positions
        #: For each partition that is read, an offset before which nothing is left to release.
        self.reached: dict[Partition, int] = {}
        self.at_end: set[Partition] = set()
        #: What waits, from a barrier on.
        self.held: dict[Partition, list[Any]] = {}
        #: Each partition's last message in the latest `release`.
        self.last_released: dict[Partition, Any] = {}
        #: When each partition's last released message was written.
        self._released_times: dict[Partition, int] = {}

    @property
    def has_read_all(self) -> bool:
        """Tells whether every partition has been released up to its end."""
        return len(self.at_end) == len(self.reached) and not self.held

    def release(self, arrived: Iterable[Any]) -> tuple[list[Any], list[int]]:
        """Returns the messages that may go on, and the indexes of those that repeat a barrier."""
        released: list[Any] = []
        repeats: list[int] = []
        self.last_released = {}
        self._pass(arrived, released)
        while partition := self._next_to_pass():
            topic, _ = partition
            copy, *behind = self.held.pop(partition)
            barrier = barrier_of(copy)
            if self._has_passed(topic, barrier):
                repeats.append(len(released))
            released.append(copy)
            self._note_released(partition, copy)
            self.positions = advanced(self.positions, [copy])
            self.reached[partition] = offset_behind(copy)
            self._pass(behind, released)
        return released, repeats

    def _next_to_pass(self) -> Partition | None:
        return next(filter(self._may_pass, self.held), None)

    def _pass(self, messages: Iterable[Any], released: list[Any]) -> None:
        held = self.held
        last: dict[Partition, Any] = {}
        for message in messages:
            partition = message.topic(), message.partition()
            if partition in held:
                held[partition].append(message)
            elif message.error():
                self._note_released(partition, last.get(partition))
                last[partition] = message
            elif message.headers() and barrier_of(message):
                held[partition] = [message]
            else:
                released.append(message)
                last[partition] = message
        self.positions = advanced(self.positions, last.values())
        for partition, message in last.items():
            self._note_released(partition, message)
            self.reached[partition] = offset_behind(message)
            if message.error():
                self.at_end.add(partition)
            else:
                self.at_end.discard(partition)
        for partition, waiting in held.items():
            self.reached[partition] = waiting[0].offset()
            self.at_end.discard(partition)

    def _note_released(self, partition: Partition, message: Any) -> None:
        if message is not None and not message.error():
            self.last_released[partition] = message
            self._released_times[partition] = _time_of(message)

    def _has_passed(self, topic: str, barrier: Barrier | None) -> bool:
        passed = self.positions.get(topic, {}).get("passed", ())
        return barrier is not None and barrier.id in passed

    def _is_mirrored(self, topic: str, barrier: Barrier) -> bool:
        return barrier.cluster != self._cluster or barrier.topic != topic

    def _may_pass(self, partition: Partition) -> bool:
        topic, own_number = partition
        barrier = barrier_of(self.held[partition][0])
        if barrier is None:
            return True
        if self._is_mirrored(topic, barrier):
            return not self._awaited_in_mirror(partition)
        return all(
            number == own_number or self.reached.get((topic, number), 0) >= end
            for number, end in enumerate(barrier.ends)
        )

    def _awaited_in_mirror(self, partition: Partition) -> list[Partition]:
        """Returns the partitions that may still bring what was written before a mirrored copy."""
        topic, _ = partition
        copy = self.held[partition][0]
        barrier = barrier_of(copy)
        if barrier is None or not self._is_mirrored(topic, barrier):
            return []
        if self._has_passed(topic, barrier):
            return []
        partitions = [(topic, number) for number in range(len(barrier.ends))]
        others = [each for each in partitions if each != partition and each in self.reached]
        return [other for other in others if not self._has_come_to(other, barrier, _time_of(copy))]

    def _has_come_to(self, partition: Partition, barrier: Barrier, time: int) -> bool:
        if partition not in self.held:
            return self._released_times.get(partition, time) > time
        copy = self.held[partition][0]
        own = barrier_of(copy)
        if self._has_passed(partition[0], own):
            return False
        return (own is not None and own.id == barrier.id) or _time_of(copy) >= time

    def partition_lacking_copy(self) -> Partition | None:
        """Returns a partition of a mirror that has been read to its end, and is still awaited."""
        for partition in self.held:
            for other in self._awaited_in_mirror(partition):
                if other in self.at_end:
                    return other
        return None


def _time_of(message: Any) -> int:
    _, milliseconds = message.timestamp()
    return int(milliseconds)
