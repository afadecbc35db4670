"""Knows where a source is in its topics, and whether they are still those that it has read."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from admin_gui.builtin.kafka.barriers import BarrierAlignment, Partition, advanced
from admin_gui.builtin.kafka.cluster import Cluster
from admin_gui.builtin.kafka.gaps import (
    Gap,
    GapKind,
    LastMessages,
    find_gaps,
    find_missing_creates,
    with_last_messages,
)
from admin_gui.sdk import Resume

OFFSET_VERSION = 2


class KafkaPosition:
    """The position of one source. `checker` is a consumer that reads nothing else."""

    def __init__(self, cluster: Cluster, checker: Any, stored: Mapping[str, Any]) -> None:
        self._cluster = cluster
        self._checker = checker
        self._is_other_cluster = stored.get("cluster", cluster.id) != cluster.id
        self._topic_ids: dict[str, str] = stored.get("ids", {})
        self._last_messages: LastMessages = stored.get("last", {})
        self.alignment = BarrierAlignment(cluster.id, stored.get("topics", {}))
        self._offset = self._as_offset()
        self._offset_before = self._offset
        #: Whether it has crossed a gap since an offset was last given out.
        self._has_crossed = False

    def _as_offset(self) -> dict[str, Any]:
        return {
            "version": OFFSET_VERSION,
            "cluster": self._cluster.id,
            "ids": self._topic_ids,
            "topics": self.alignment.positions,
            "last": self._last_messages,
        }

    def next_offset(self, partition: Partition) -> int | None:
        """Returns where a partition goes on, or None if it has never been read."""
        topic, number = partition
        offset: int | None = (
            self.alignment.positions.get(topic, {}).get("next", {}).get(str(number))
        )
        return offset

    def take_released(self) -> bool:
        """Takes in what has just been released, and tells whether there is a new offset."""
        self._last_messages = with_last_messages(self._last_messages, self.alignment.last_released)
        self._offset_before = self._offset
        self._offset = self._as_offset()
        has_changed = self._has_crossed or self._offset != self._offset_before
        self._has_crossed = False
        return has_changed

    def offset_maker(self, released: Sequence[Any]) -> Callable[[int], dict[str, Any]]:
        """Returns a function that gives the offset after so many of the messages just taken in."""
        before = self._offset_before
        after = self._offset

        def offset_after(count: int) -> dict[str, Any]:
            if count == len(released):
                return after
            taken = released[:count]
            last = {(message.topic(), message.partition()): message for message in taken}
            positions = advanced(before["topics"], taken)
            return {**after, "topics": positions, "last": with_last_messages(before["last"], last)}

        return offset_after

    def gaps_at_start(self, starts: Mapping[Partition, int]) -> list[Gap]:
        """Examines all partitions of some topics, before any is read.

        A negative start stands for the oldest message.
        """
        if self._is_other_cluster:
            return [Gap(GapKind.OTHER_CLUSTER, partition) for partition in starts]
        topics = {topic for topic, _ in starts}
        replaced = self._with_new_id(topics)
        for topic in topics:
            numbers = self.alignment.positions.get(topic, {}).get("next", {})
            if any((topic, int(number)) not in starts for number in numbers):
                replaced.add(topic)
        offsets = {partition: start for partition, start in starts.items() if start >= 0}
        gaps = find_gaps(self._cluster, self._checker, offsets, self._last_messages)
        if replaced or gaps:
            return _made_anew(replaced) + gaps
        read_topics = self.alignment.positions
        unread = {each: start for each, start in starts.items() if each[0] not in read_topics}
        return find_missing_creates(self._cluster, self._checker, unread)

    def replaced_topics(self, partitions: set[Partition]) -> list[Gap]:
        """Examines partitions being read. In a new topic the consumer would keep its offset."""
        gaps = _made_anew(self._with_new_id({topic for topic, _ in partitions}))
        offsets = {}
        for partition in partitions:
            offset = self.next_offset(partition)
            if offset and partition[0] not in self._topic_ids:
                offsets[partition] = offset
        gaps += find_gaps(self._cluster, self._checker, offsets, self._last_messages)
        return [gap for gap in gaps if gap.kind is GapKind.MADE_ANEW]

    def unproven_topics(self, partitions: Sequence[Partition]) -> list[Gap]:
        """Returns the topics that have offsets, but no last message by which to know them."""
        topics = {topic for topic, _ in partitions if topic in self.alignment.positions}
        return _made_anew(topics - self._last_messages.keys())

    def _with_new_id(self, topics: set[str]) -> set[str]:
        """Returns the topics whose id has changed, and notes the id of each that had none."""
        ids = self._cluster.topic_ids(topics)
        self._topic_ids = {**ids, **self._topic_ids}
        return {topic for topic in ids if ids[topic] != self._topic_ids[topic]}

    def cross(
        self, gaps: Sequence[Gap], partitions: Sequence[Partition], resume: Resume
    ) -> set[Partition]:
        """Goes on beyond the gaps, and returns the partitions that this moves."""
        forgotten = {gap.partition[0] for gap in gaps if gap.kind is not GapKind.DELETED}
        moved = {gap.partition for gap in gaps}
        moved |= {(topic, number) for topic, number in partitions if topic in forgotten}
        if self._is_other_cluster:
            forgotten |= self.alignment.positions.keys()
            self._is_other_cluster = False
        if resume is Resume.NOW:
            offsets = self._cluster.end_offsets(list(moved))
        else:
            offsets = self._cluster.oldest_offsets(list(moved))
        positions = copy.deepcopy(_without(self.alignment.positions, forgotten))
        for (topic, number), offset in offsets.items():
            position = positions.setdefault(topic, {"next": {}, "passed": []})
            position["next"][str(number)] = offset
        self.alignment.positions = positions
        self._last_messages = _without(self._last_messages, forgotten)
        new_ids = self._cluster.topic_ids({topic for topic, _ in moved})
        self._topic_ids = {**_without(self._topic_ids, forgotten), **new_ids}
        self._offset = self._as_offset()
        self._has_crossed = True
        return moved


def _made_anew(topics: set[str]) -> list[Gap]:
    return [Gap(GapKind.MADE_ANEW, (topic, 0)) for topic in sorted(topics)]


def _without(by_topic: dict[str, Any], topics: set[str]) -> dict[str, Any]:
    return {topic: value for topic, value in by_topic.items() if topic not in topics}
