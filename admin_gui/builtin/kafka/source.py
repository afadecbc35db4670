"""The built-in source that reads Kafka topics.

It assigns itself every partition and joins no group: one journal needs all of a topic, the journal holds the offsets,
and with no membership there is no poll interval to keep and no wait for a dead worker's session to end.
"""

from __future__ import annotations

import re
import threading
import time
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from admin_gui.builtin.connections.steps import attempt
from admin_gui.builtin.kafka.barriers import Partition, offset_behind
from admin_gui.builtin.kafka.cluster import TOPIC_NAME, TRIES, Cluster
from admin_gui.builtin.kafka.gaps import Gap, GapKind
from admin_gui.builtin.kafka.parameters import kafka_parameters
from admin_gui.builtin.kafka.position import Position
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


class KafkaSource(AbstractReader):
    """Reads our events or Debezium's from Kafka topics, and commits offsets only for what the journal holds."""

    libraries = ("confluent_kafka",)
    can_peek = True
    _consumer: Any = None
    #: A second consumer, which only looks at single messages.
    _checker: Any = None
    _next_survey = 0.0

    def getTargetTypeName(self) -> str:
        return "Kafka"

    def getMetadata(self) -> Layout:
        return kafka_parameters(
            String(
                "topic",
                "Topics",
                required=True,
                per_environment=True,
                help=r"Names with commas between them, or a regular expression that begins with ^, such as ^shop\..*",
            ),
            String(
                "group",
                "Consumer group",
                per_environment=True,
                help="Gets our offsets, and a new source starts at its. Empty: a group of our own, from the oldest.",
            ),
            Boolean(
                "skipGone",
                "Skip what is gone",
                per_environment=True,
                help="Go on at the oldest message when Kafka has deleted unread ones. When off, the source stops.",
            ),
            key_parameter(),
        )

    @cached_property
    def _cluster(self) -> Cluster:
        return Cluster(self)

    def verify(self) -> Iterator[Step]:
        yield attempt(f"Connect to {self._cluster.servers}", self._cluster.topics)
        yield attempt("Find the topics", self._partitions)

    def isServiceOkay(self) -> bool:
        return bool(self._partitions())

    def _partitions(self) -> list[tuple[str, int]]:
        wanted = self.parameters["topic"].strip()
        if wanted.startswith("^"):
            try:
                matches = re.compile(wanted).match
            except re.error as error:
                raise AdminError(
                    f"Topics (topic): {wanted} is not a regular expression: {error}."
                ) from None
            found = self._cluster.topics()
            counts = {
                name: len(found[name].partitions)
                for name in found
                if matches(name) and name[:2] != "__"
            }
            if not counts:
                raise AdminError(
                    f"No topic that this user may see at {self._cluster.servers} matches {wanted}"
                )
        else:
            names = wanted.replace(",", " ").split()
            if not names or not all(map(TOPIC_NAME.fullmatch, names)):
                raise AdminError(
                    "Topics (topic): a name has only letters, digits and . _ -. Begin a pattern with ^."
                )
            counts = {name: self._cluster.partitions(name) for name in names}
        return [(name, number) for name, count in counts.items() for number in range(count)]

    def open(self, context: ReadContext) -> None:
        partitions = self._partitions()
        stored = context.offset if isinstance(context.offset, dict) else {}
        self._consumer = self._new_consumer({"on_commit": self._committed})
        self._checker = self._new_consumer(
            {"fetch.wait.max.ms": 10, "max.partition.fetch.bytes": 16 * 1024}
        )
        self._position = Position(self._cluster, self._checker, stored)
        self._alignment = self._position.alignment
        #: Partitions that are not fetched while they wait at a barrier, with the offset to go on from.
        self._stopped: dict[tuple[str, int], int] = {}
        self._acknowledged: dict[str, Any] = {}
        self._commit_error = ""
        gaps = self._position.gaps_at_start(self._starts(partitions))
        if context.resume and not gaps:
            # A topic that was too short has grown past its offsets before the operator answered.
            gaps = self._position.unproven_topics(partitions)
        self._is_all_new = self._cross(gaps, partitions, context.resume) == set(partitions)
        self._assign(partitions)

    def _new_consumer(self, own_settings: dict[str, Any]) -> Any:
        from confluent_kafka import Consumer

        settings = {
            "group.id": self._group()
            or f"target-adapter.{self.environment_folder.name}.{self.name}",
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
        """Goes on beyond the gaps if the operator has said where, and returns the partitions that this moves."""
        if not gaps:
            return set()
        if resume is None:
            for gap in gaps:
                if gap.kind is not GapKind.DELETED:
                    raise PositionNeeded(str(gap))
            if not self.parameters["skipGone"]:
                raise PositionNeeded(str(gaps[0]))
            resume = Resume.OLDEST
        for text in dict.fromkeys(map(str, gaps)):
            self.log.warning(
                "%s Going on from %s.",
                text,
                "now" if resume is Resume.NOW else "the oldest message",
            )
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
        if partitions and (gaps := self._position.replaced_topics(partitions)):
            raise PositionNeeded(str(gaps[0]))

    def _starts(self, partitions: list[Partition]) -> dict[Partition, int]:
        """Returns the offset to begin at for each that is not being read yet. A negative one stands for the oldest."""
        from confluent_kafka import OFFSET_BEGINNING, KafkaException, TopicPartition

        starts = {}
        for partition in partitions:
            if partition not in self._alignment.reached:
                offset = self._position.next_offset(partition)
                starts[partition] = OFFSET_BEGINNING if offset is None else offset
        if self._group() and (
            new := [TopicPartition(*each) for each, start in starts.items() if start < 0]
        ):
            try:
                known = self._consumer.committed(new, timeout=TRIES[-1])
            except KafkaException as error:
                raise AdminError(
                    f"Cannot read the offsets of {self._group()}: {error.args[0].str()}."
                ) from None
            starts |= {
                (each.topic, each.partition): each.offset for each in known if each.offset >= 0
            }
        return starts

    def _assign(self, partitions: list[Partition]) -> None:
        from confluent_kafka import TopicPartition

        self._next_survey = time.monotonic() + SURVEY_SECONDS
        if starts := self._starts(partitions):
            self._alignment.reached |= {
                partition: max(0, start) for partition, start in starts.items()
            }
            self._consumer.incremental_assign(
                [TopicPartition(*each, start) for each, start in starts.items()]
            )

    def eof(self) -> bool:
        return False

    def read(self, context: ReadContext) -> Messages | None:
        if time.monotonic() > self._next_survey:
            self._survey()
        if self._is_all_new:
            self._is_all_new = False
            context.discard_open_transactions()
        arrived = self._consumer.consume(MESSAGES_A_READ, 0.02)
        self._cluster.raise_refused_login()
        for message in arrived:
            if (error := message.error()) and error.name() != "_PARTITION_EOF":
                raise self._failure(message)
        if self._alignment.at_end:
            woken = {
                (message.topic(), message.partition()) for message in arrived if not message.error()
            }
            self._require_same_topics(woken & self._alignment.at_end)
        released, repeats = self._alignment.release(arrived)
        self._limit_what_waits()
        # The end of an empty partition is stored too, or what came and went while we were away would not be missed.
        if self._position.take_released():
            return self._messages(released, repeats)
        if not self._alignment.has_read_all:
            context.busy()
            return None
        context.wait(0)
        return None

    def _failure(self, message: Any) -> AdminError:
        error = message.error()
        if not message.topic():
            return AdminError(f"Cannot read {self._cluster.servers}: {error.str()}.")
        where = f"{message.topic()}, partition {message.partition()}"
        if error.name() != "_AUTO_OFFSET_RESET":
            return AdminError(f"Cannot read {where}: {error.str()}.")
        cause = f"{where} no longer has the next message: Kafka has deleted it, or the topic was made anew."
        if self.parameters["skipGone"]:
            return AdminError(cause)  # the next `open` finds out which
        return PositionNeeded(cause)

    def _limit_what_waits(self) -> None:
        from confluent_kafka import TopicPartition

        held = self._alignment.held
        for partition in self._stopped.keys() - held.keys():
            self._consumer.incremental_assign(
                [TopicPartition(*partition, self._stopped.pop(partition))]
            )
        for partition in held.keys() - self._stopped.keys():
            if len(held[partition]) >= MAX_HELD:
                self._stopped[partition] = offset_behind(held[partition][-1])
                self._consumer.incremental_unassign([TopicPartition(*partition)])

    def _messages(self, released: list[Any], repeats: list[int]) -> Messages:
        # A tombstone has no value. With a line break, the adapter would read a message the slow way.
        bodies = [(message.value() or b"null").rstrip(b"\r\n") for message in released]
        for index in repeats:
            bodies[index] = b""

        def place_of(index: int) -> str:
            message = released[index]
            return f"{message.topic()}, partition {message.partition()}, offset {message.offset()}"

        offset_after = self._position.offset_maker(released)
        return Messages(bodies, offset_after, place_of, lambda index: released[index].key())

    def acknowledge(self, offset: Any) -> None:
        from confluent_kafka import TopicPartition

        if not isinstance(offset, dict) or offset.get("cluster") != self._cluster.id:
            return
        offsets = [
            TopicPartition(topic, int(number), start)
            for topic, place in offset["topics"].items()
            if place != self._acknowledged.get(topic)
            for number, start in place["next"].items()
        ]
        self._acknowledged = offset["topics"]
        if offsets:
            self._consumer.commit(offsets=offsets, asynchronous=True)

    def _committed(self, error: Any, partitions: list[Any]) -> None:
        error = error or next((each.error for each in partitions if each.error), None)
        if error and error.str() != self._commit_error:
            self.log.warning(
                "The consumer group did not get the offsets: %s. The journal has them.", error.str()
            )
        self._commit_error = error.str() if error else ""

    def close(self) -> None:
        for consumer in (self._checker, self._consumer):
            if consumer is not None:
                # It waits for the last commit, which takes the best part of a minute to fail when the cluster is gone.
                closing = threading.Thread(target=consumer.close, daemon=True)
                closing.start()
                closing.join(2)
        if "_cluster" in vars(self):
            self._cluster.close()
