"""Finds out whether a partition still goes on where a source left it.

Its offset alone cannot tell. A topic that is made anew has a new id, where the brokers give ids.
And the last message that was read is no longer at its offset, which shows on any broker.
"""

from __future__ import annotations

import re
import time
import zlib
from collections.abc import Mapping
from enum import Enum
from typing import Any, NamedTuple

from admin_gui.builtin.kafka.barriers import Partition, barrier_of
from admin_gui.builtin.kafka.cluster import TRIES, Cluster
from admin_gui.sdk import AdminError

#: By topic and partition number: the offset and the checksum of the last message that was read.
LastMessages = dict[str, dict[str, list[int]]]
_OWN_RECORD = re.compile(rb'{"op":"(populate|insert|update|delete)","file":')


class GapKind(Enum):
    """Why a partition does not go on at its offset. Each value says so to the operator."""

    OTHER_CLUSTER = (
        "The offsets of {topic} are another cluster's, so they do not tell what has been read here."
    )
    MADE_ANEW = (
        "The topic {topic} was made anew or cut back, so its offsets do not tell what has "
        "been read."
    )
    DELETED = (
        "{topic}, partition {number} no longer has the next message: Kafka has deleted it unread."
    )
    NO_CREATE = (
        "{topic}, partition {number} begins with records whose `create` may lie before them, so "
        "dates and bytes could arrive as text. To get it, stop the target that writes the topic, "
        "go on from now, and start that target again."
    )


class Gap(NamedTuple):
    """A partition that does not go on at its offset, and why."""

    kind: GapKind
    partition: Partition

    def __str__(self) -> str:
        topic, number = self.partition
        return self.kind.value.format(topic=topic, number=number)


def with_last_messages(known: LastMessages, messages: Mapping[Partition, Any]) -> LastMessages:
    """Returns a copy in which these are the last messages of their partitions."""
    known = dict(known)
    for (topic, number), message in messages.items():
        by_number = dict(known.get(topic, {}))
        by_number[str(number)] = [message.offset(), _checksum(message)]
        known[topic] = by_number
    return known


def _checksum(message: Any) -> int:
    _, timestamp = message.timestamp()
    key = message.key() or b""
    value = message.value() or b""
    return zlib.crc32(b"%d %b %b" % (timestamp, key, value))


def find_gaps(
    cluster: Cluster, consumer: Any, offsets: Mapping[Partition, int], last_messages: LastMessages
) -> list[Gap]:
    """Examines the partitions that are to be read from these offsets, with an idle consumer."""
    oldest = cluster.oldest_offsets(list(offsets))
    ends = cluster.end_offsets(list(offsets))
    gaps = []
    checksums = {}
    for partition, offset in offsets.items():
        topic, number = partition
        last = last_messages.get(topic, {}).get(str(number))
        if offset > ends[partition]:
            gaps.append(Gap(GapKind.MADE_ANEW, partition))
        elif offset < oldest[partition]:
            gaps.append(Gap(GapKind.DELETED, partition))
        elif last and last[0] >= oldest[partition]:
            checksums[partition] = last
    found = _first_messages(consumer, {partition: last[0] for partition, last in checksums.items()})
    for partition, (offset, checksum) in checksums.items():
        message = found[partition]
        # Compaction may have removed the message, and then it tells nothing.
        if not message.error() and message.offset() == offset and _checksum(message) != checksum:
            gaps.append(Gap(GapKind.MADE_ANEW, partition))
    return gaps


def find_missing_creates(
    cluster: Cluster, consumer: Any, starts: Mapping[Partition, int]
) -> list[Gap]:
    """Examines the partitions of topics that are new to a source. Below 0 stands for the oldest."""
    oldest = cluster.oldest_offsets(list(starts))
    offsets = {partition: max(start, oldest[partition]) for partition, start in starts.items()}
    late_starts = {partition: offset for partition, offset in offsets.items() if offset > 0}
    return [
        Gap(GapKind.NO_CREATE, partition)
        for partition, message in _first_messages(consumer, late_starts).items()
        if _needs_earlier_create(message)
    ]


def _needs_earlier_create(message: Any) -> bool:
    """Tells whether a message is one of our target's records. Debezium's describe themselves."""
    if message.error() or barrier_of(message):
        return False
    return _OWN_RECORD.match(message.value() or b"") is not None and message.key() is not None


def _first_messages(consumer: Any, offsets: Mapping[Partition, int]) -> dict[Partition, Any]:
    """Returns each partition's first message from its offset on, or the notice of its end."""
    from confluent_kafka import TopicPartition

    found: dict[Partition, Any] = {}
    if offsets:
        consumer.incremental_assign(
            [TopicPartition(*partition, offset) for partition, offset in offsets.items()]
        )
    deadline = time.monotonic() + sum(TRIES)
    while len(found) < len(offsets):
        if time.monotonic() > deadline:
            topic, number = next(iter(offsets.keys() - found.keys()))
            raise AdminError(
                f"Kafka does not answer for {topic}, partition {number}. Check that it "
                "has a leader."
            )
        message = consumer.poll(0.1)
        if message is None:
            continue
        error = message.error()
        if error and error.name() != "_PARTITION_EOF":
            raise AdminError(f"Cannot read {message.topic() or 'from Kafka'}: {error.str()}.")
        partition = message.topic(), message.partition()
        if partition not in found:
            found[partition] = message
            consumer.incremental_unassign([TopicPartition(*partition)])
            deadline = time.monotonic() + sum(TRIES)
    return found
