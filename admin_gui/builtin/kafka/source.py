"""The built-in source that reads Kafka topics.

It assigns itself every partition and joins no group. One journal needs all of a topic, and holds
the offsets. With no membership there is no poll interval to keep, and no wait for a dead worker's
session to end.
"""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from admin_gui.builtin.connections.rules import Faults, faults_of
from admin_gui.builtin.connections.steps import attempt
from admin_gui.builtin.kafka.barriers import Partition, offset_behind
from admin_gui.builtin.kafka.cluster import TRIES, Cluster, cause_of
from admin_gui.builtin.kafka.gaps import Gap, GapKind
from admin_gui.builtin.kafka.parameters import kafka_parameters
from admin_gui.builtin.kafka.position import KafkaPosition
from admin_gui.builtin.kafka.rules import connection_faults
from admin_gui.builtin.kafka.topics import find_partitions, offered_topics, read_topics
from admin_gui.builtin.replicator.feed import STATE_NOTE, layout_faults, open_feed
from admin_gui.builtin.replicator.parameters import format_parameters
from admin_gui.sdk import (
    AbstractReader,
    AdminError,
    Boolean,
    Layout,
    Messages,
    PositionNeeded,
    ReadContext,
    Resume,
    Step,
    String,
    key_parameter,
)

#: Seconds between looks for new topics and partitions, which also notice a cluster that is gone.
SURVEY_SECONDS = 10.0
MESSAGES_A_READ = 2000
#: A partition that waits at a barrier is fetched no further once so many messages wait behind that.
MAX_HELD = 2000
#: How long a mirror may take to bring a barrier's last copy, before that counts as a failure.
MIRROR_SECONDS = 60.0
#: The key of the note that says which partition has the replicator's messages.
_PARTITION_NOTE = "replicator.partition"


class KafkaSource(AbstractReader):
    """Reads events from Kafka topics, and commits only what the journal holds."""

    libraries = ("confluent_kafka",)
    can_peek = True
    _consumer: Any = None
    #: A second consumer, which only looks at single messages.
    _checker: Any = None
    _next_survey = 0.0
    #: When it will have waited too long for a mirror.
    _mirror_deadline = math.inf

    def getTargetTypeName(self) -> str:
        """Returns the name that the source shares with the target."""
        return "Kafka"

    def getMetadata(self) -> Layout:
        """Returns the parameters."""
        return kafka_parameters(
            String(
                "topic",
                "Topics",
                required=True,
                per_environment=True,
                has_choices=True,
                help="Names with commas between them, or a regular expression that begins with ^, "
                r"such as ^shop\..*",
            ),
            String(
                "group",
                "Consumer group",
                per_environment=True,
                help=(
                    "Gets our offsets, and a new source starts at its. Empty: a group of "
                    "our own, from the oldest."
                ),
            ),
            Boolean(
                "skipGone",
                "Skip what is gone",
                per_environment=True,
                help=(
                    "Go on at the oldest message when Kafka has deleted unread ones. When "
                    "off, the source stops."
                ),
            ),
            *format_parameters(),
            key_parameter(),
        )

    def broken_rules(self, parameters: Mapping[str, Any]) -> Faults:
        """Refuses topics that cannot be read, settings that are unsafe, and bad layouts."""
        yield from faults_of("topic", lambda: read_topics(parameters["topic"].strip()))
        yield from connection_faults(self, parameters)
        yield from layout_faults(parameters)

    def list_choices(self, key: str) -> list[str]:
        """Returns the cluster's topics."""
        return offered_topics(self)

    @cached_property
    def _cluster(self) -> Cluster:
        return Cluster(self)

    def verify(self) -> Iterator[Step]:
        """Connects, and looks the topics up."""
        yield attempt(f"Connect to {self._cluster.servers}", self._cluster.topics)
        yield attempt("Find the topics", self._partitions)

    def isServiceOkay(self) -> bool:
        """Looks the topics up, and raises if that fails."""
        return bool(self._partitions())

    def _partitions(self) -> list[Partition]:
        return find_partitions(self._cluster, self.parameters["topic"].strip())

    def open(self, context: ReadContext) -> None:
        """Goes on from the stored offsets, if they still tell what has been read."""
        partitions = self._partitions()
        stored = context.offset if isinstance(context.offset, dict) else {}
        self._consumer = self._new_consumer({"on_commit": self._committed})
        self._checker = self._new_consumer(
            {"fetch.wait.max.ms": 10, "max.partition.fetch.bytes": 16 * 1024}
        )
        self._position = KafkaPosition(self._cluster, self._checker, stored)
        self._alignment = self._position.alignment
        #: Partitions that are not fetched while they wait at a barrier, with the offset to go on
        #: from.
        self._stopped: dict[Partition, int] = {}
        self._acknowledged: dict[str, Any] = {}
        self._commit_error = ""
        gaps = self._position.gaps_at_start(self._starts(partitions))
        if context.resume and not gaps:
            # A topic that was too short has grown past its offsets before the operator answered.
            gaps = self._position.unproven_topics(partitions)
        moved = self._cross(gaps, partitions, context.resume)
        self._is_all_new = moved == set(partitions)
        if self._is_all_new:
            context.set_note(STATE_NOTE, None)
            context.set_note(_PARTITION_NOTE, None)
        self._feed = open_feed(self, context)
        self._assign(partitions)

    def _new_consumer(self, own_settings: dict[str, Any]) -> Any:
        from confluent_kafka import Consumer

        own_group = f"target-adapter.{self.environment_folder.name}.{self.name}"
        settings = {
            "group.id": self._group() or own_group,
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "auto.offset.reset": "error",
            "check.crcs": True,
            "fetch.wait.max.ms": 100,
            "fetch.queue.backoff.ms": 10,
            "error_cb": self._look_soon,
        }
        return self._cluster.client(Consumer, {**settings, **own_settings})

    def _cross(
        self, gaps: list[Gap], partitions: list[Partition], resume: Resume | None
    ) -> set[Partition]:
        """Goes on beyond the gaps if the operator has said where. Returns the partitions moved."""
        if not gaps:
            return set()
        if resume is None:
            for gap in gaps:
                if gap.kind is not GapKind.DELETED:
                    raise PositionNeeded(str(gap))
            if not self.parameters["skipGone"]:
                raise PositionNeeded(str(gaps[0]))
            resume = Resume.OLDEST
        start = "now" if resume is Resume.NOW else "the oldest message"
        for cause in dict.fromkeys(map(str, gaps)):
            self.log.warning("%s Going on from %s.", cause, start)
        return self._position.cross(gaps, partitions, resume)

    def _group(self) -> str:
        return str(self.parameters["group"] or "").strip()

    def _look_soon(self, error: Any) -> None:
        self._cluster.note_error(error)
        self._next_survey = min(self._next_survey, time.monotonic() + 1)

    def _survey(self) -> None:
        partitions = self._partitions()
        self._require_same_topics(set(partitions))
        self._assign(partitions)

    def _require_same_topics(self, partitions: set[Partition]) -> None:
        if not partitions:
            return
        gaps = self._position.replaced_topics(partitions)
        if gaps:
            raise PositionNeeded(str(gaps[0]))

    def _starts(self, partitions: list[Partition]) -> dict[Partition, int]:
        """Returns where each begins that is not being read yet. Below 0 stands for the oldest."""
        from confluent_kafka import OFFSET_BEGINNING

        starts = {}
        never_read = []
        for partition in partitions:
            if partition in self._alignment.reached:
                continue
            offset = self._position.next_offset(partition)
            if offset is None:
                offset = OFFSET_BEGINNING
                never_read.append(partition)
            starts[partition] = offset
        if self._group() and never_read:
            starts |= self._group_offsets(never_read)
        return starts

    def _group_offsets(self, partitions: list[Partition]) -> dict[Partition, int]:
        from confluent_kafka import KafkaException, TopicPartition

        asked = [TopicPartition(*partition) for partition in partitions]
        try:
            known = self._consumer.committed(asked, timeout=TRIES[-1])
        except KafkaException as error:
            raise AdminError(
                f"Cannot read the offsets of {self._group()}: {cause_of(error)}."
            ) from None
        return {(each.topic, each.partition): each.offset for each in known if each.offset >= 0}

    def _assign(self, partitions: list[Partition]) -> None:
        from confluent_kafka import TopicPartition

        self._next_survey = time.monotonic() + SURVEY_SECONDS
        assigned = []
        for partition, start in self._starts(partitions).items():
            self._alignment.reached[partition] = max(0, start)
            assigned.append(TopicPartition(*partition, start))
        if assigned:
            self._consumer.incremental_assign(assigned)

    def eof(self) -> bool:
        """Returns False, since a topic has no end."""
        return False

    def read(self, context: ReadContext) -> Messages | None:
        """Returns the messages that have come, as far as the barriers let them pass."""
        if time.monotonic() > self._next_survey:
            self._survey()
        if self._is_all_new:
            self._is_all_new = False
            context.discard_open_transactions()
        arrived = self._consumer.consume(MESSAGES_A_READ, 0.02)
        self._cluster.raise_refused_login()
        for message in arrived:
            error = message.error()
            if error and error.name() != "_PARTITION_EOF":
                raise self._failure(message)
        if self._alignment.at_end:
            woken = {
                (message.topic(), message.partition()) for message in arrived if not message.error()
            }
            self._require_same_topics(woken & self._alignment.at_end)
        released, repeats = self._alignment.release(arrived)
        self._limit_what_waits()
        # The end of an empty partition is stored too, or what came and went while we were away
        # would not be missed.
        if self._position.take_released():
            read = self._messages(released, repeats)
            if self._feed and released:
                self._require_one_partition(released, context)
                return self._feed.events_of(read, context)
            return read
        self._limit_wait_for_mirror()
        if not self._alignment.has_read_all:
            context.busy()
            return None
        context.wait(0)
        return None

    def _require_one_partition(self, released: list[Any], context: ReadContext) -> None:
        """The replicator's messages have a meaning only in their order, which Kafka must keep."""
        used = {(message.topic(), message.partition()) for message in released}
        earlier = tuple(context.notes.get(_PARTITION_NOTE, ()))
        if earlier in self._alignment.reached:
            used.add(earlier)
        if len(used) > 1:
            names = " and ".join(f"{topic}, partition {number}" for topic, number in sorted(used))
            raise AdminError(
                f"The replicator's messages lie in {names}, and Kafka keeps no order between "
                "those. Have them written to one partition, and give each topic its own source."
            )
        if earlier not in used:
            context.set_note(_PARTITION_NOTE, list(used.pop()))

    def _limit_wait_for_mirror(self) -> None:
        partition = self._alignment.partition_lacking_copy()
        if partition is None:
            self._mirror_deadline = math.inf
            return
        self._mirror_deadline = min(self._mirror_deadline, time.monotonic() + MIRROR_SECONDS)
        if time.monotonic() >= self._mirror_deadline:
            topic, number = partition
            raise AdminError(
                f"{topic} is a mirror, and its partition {number} lacks a `create` or a command "
                "that others have. Check that the mirror keeps up and keeps the partitions. "
                "If it does, restart the target that writes the topic."
            )

    def _failure(self, message: Any) -> AdminError:
        error = message.error()
        if not message.topic():
            return AdminError(f"Cannot read {self._cluster.servers}: {error.str()}.")
        where = f"{message.topic()}, partition {message.partition()}"
        if error.name() != "_AUTO_OFFSET_RESET":
            return AdminError(f"Cannot read {where}: {error.str()}.")
        cause = (
            f"{where} no longer has the next message: Kafka has deleted it, or the topic "
            "was made anew."
        )
        if self.parameters["skipGone"]:
            return AdminError(cause)  # the next `open` finds out which
        return PositionNeeded(cause)

    def _limit_what_waits(self) -> None:
        from confluent_kafka import TopicPartition

        held = self._alignment.held
        for partition in self._stopped.keys() - held.keys():
            start = self._stopped.pop(partition)
            self._consumer.incremental_assign([TopicPartition(*partition, start)])
        for partition in held.keys() - self._stopped.keys():
            if len(held[partition]) >= MAX_HELD:
                self._stopped[partition] = offset_behind(held[partition][-1])
                self._consumer.incremental_unassign([TopicPartition(*partition)])

    def _messages(self, released: list[Any], repeats: list[int]) -> Messages:
        if self._feed:
            bodies = [message.value() or b"" for message in released]
        else:
            # A tombstone has no value. With a line break, the adapter would read a message the
            # slow way.
            bodies = [(message.value() or b"null").rstrip(b"\r\n") for message in released]
        for index in repeats:
            bodies[index] = b""

        def place_of(index: int) -> str:
            message = released[index]
            return f"{message.topic()}, partition {message.partition()}, offset {message.offset()}"

        offset_after = self._position.offset_maker(released)
        return Messages(bodies, offset_after, place_of, lambda index: released[index].key())

    def acknowledge(self, offset: Any) -> None:
        """Commits the offsets that have changed, so that Kafka's tools show the lag."""
        from confluent_kafka import TopicPartition

        if not isinstance(offset, dict) or offset.get("cluster") != self._cluster.id:
            return
        changed = []
        for topic, position in offset["topics"].items():
            if position == self._acknowledged.get(topic):
                continue
            for number, start in position["next"].items():
                changed.append(TopicPartition(topic, int(number), start))
        self._acknowledged = offset["topics"]
        if changed:
            self._consumer.commit(offsets=changed, asynchronous=True)

    def _committed(self, error: Any, partitions: list[Any]) -> None:
        for partition in partitions:
            error = error or partition.error
        cause = error.str() if error else ""
        if cause and cause != self._commit_error:
            self.log.warning(
                "The consumer group did not get the offsets: %s. The journal has them.", cause
            )
        self._commit_error = cause

    def close(self) -> None:
        """Closes the consumers, waiting only briefly for each."""
        for consumer in (self._checker, self._consumer):
            if consumer is not None:
                # It waits for the last commit, which takes the best part of a minute to fail when
                # the cluster is gone.
                closing = threading.Thread(target=consumer.close, daemon=True)
                closing.start()
                closing.join(2)
        if "_cluster" in vars(self):
            self._cluster.close()
