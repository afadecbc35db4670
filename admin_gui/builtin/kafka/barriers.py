"""Gives a `create` or a command one place in the order of a whole topic, though Kafka orders only each partition.

The target writes a copy to every partition. A header, the *barrier*, says where each partition ended just before.
The source holds a partition back at its copy until it has read all the others that far, and passes on only the first
copy. It waits only for messages that were written earlier, so neither a missing copy nor a second writer can block it.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import msgspec

HEADER = "target-adapter-barrier"
#: For each topic, the barriers that are remembered as passed: one is needed for each target that writes to it.
REMEMBERED = 16

Partition = tuple[str, int]
#: For each topic: `next`, the offset to go on from by partition, and `passed`, the ids of the latest barriers.
Places = dict[str, dict[str, Any]]


class Barrier(msgspec.Struct):
    id: str
    #: Whose offsets `ends` are. In a mirror of the topic they mean nothing.
    cluster: str
    topic: str
    ends: list[int]

    def headers(self) -> list[tuple[str, bytes]]:
        return [(HEADER, msgspec.json.encode(self))]


def barrier_of(message: Any) -> Barrier | None:
    for name, value in message.headers() or ():
        if name == HEADER:
            try:
                return msgspec.json.decode(value or b"", type=Barrier)
            except (msgspec.DecodeError, ValueError):
                break
    return None


def offset_behind(message: Any) -> int:
    """A notice of a partition's end already has the offset of the message to come."""
    return int(message.offset()) + (not message.error())


def advanced(places: Places, messages: Iterable[Any]) -> Places:
    """The places after these messages, of which each partition's last and the barriers are enough."""
    places, copied = dict(places), set()
    for message in messages:
        if (topic := message.topic()) not in copied:
            copied.add(topic)
            old = places.get(topic, {})
            places[topic] = {"next": dict(old.get("next", {})), "passed": old.get("passed", [])}
        place = places[topic]
        place["next"][str(message.partition())] = offset_behind(message)
        if (barrier := barrier_of(message)) and barrier.id not in place["passed"]:
            place["passed"] = [*place["passed"], barrier.id][-REMEMBERED:]
    return places


class Alignment:
    """Takes a consumer's messages and its notices of a partition's end, and releases messages in a safe order."""

    def __init__(self, cluster: str, places: Places) -> None:
        self._cluster = cluster
        #: After all that has been released.
        self.places = places
        #: For each partition that is read, an offset before which nothing is left to release.
        self.reached: dict[Partition, int] = {}
        self.at_end: set[Partition] = set()
        #: What waits, from a barrier on.
        self.held: dict[Partition, list[Any]] = {}
        #: Each partition's last message in the latest `release`.
        self.last_released: dict[Partition, Any] = {}

    @property
    def has_read_all(self) -> bool:
        return len(self.at_end) == len(self.reached) and not self.held

    def release(self, arrived: Iterable[Any]) -> tuple[list[Any], list[int]]:
        """The messages that may go on, and the indexes of those among them that only repeat a barrier."""
        released: list[Any] = []
        repeats: list[int] = []
        self.last_released = {}
        self._pass(arrived, released)
        while partition := next(filter(self._may_pass, self.held), None):
            copy, *behind = self.held.pop(partition)
            barrier = barrier_of(copy)
            if barrier and barrier.id in self.places.get(partition[0], {}).get("passed", ()):
                repeats.append(len(released))
            released.append(copy)
            self.last_released[partition] = copy
            self.places, self.reached[partition] = advanced(self.places, [copy]), copy.offset() + 1
            self._pass(behind, released)
        return released, repeats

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
        self.places = advanced(self.places, last.values())
        for partition, message in last.items():
            self._note_released(partition, message)
            self.reached[partition] = offset_behind(message)
            (self.at_end.add if message.error() else self.at_end.discard)(partition)
        for partition, waiting in held.items():
            self.reached[partition] = waiting[0].offset()
            self.at_end.discard(partition)

    def _note_released(self, partition: Partition, message: Any) -> None:
        if message is not None and not message.error():
            self.last_released[partition] = message

    def _may_pass(self, partition: Partition) -> bool:
        barrier, topic = barrier_of(self.held[partition][0]), partition[0]
        if barrier is None or (barrier.cluster, barrier.topic) != (self._cluster, topic):
            return True
        return all(
            number == partition[1] or self.reached.get((topic, number), 0) >= end
            for number, end in enumerate(barrier.ends)
        )
