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

from admin_gui.connections.kafka_barriers import Alignment, advanced, offset_behind
from admin_gui.connections.kafka_cluster import TOPIC_NAME, TRIES, Cluster
from admin_gui.connections.kafka_settings import kafka_parameters
from admin_gui.connections.steps import attempt
from admin_gui.sdk import (
    AbstractReader,
    AdminError,
    Boolean,
    Layout,
    Messages,
    ReadContext,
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
        return Cluster(self.parameters, self.log)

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
                raise AdminError(f"Topics (topic): {wanted} is not a regular expression: {error}.") from None
            found = self._cluster.topics()
            counts = {name: len(found[name].partitions) for name in found if matches(name) and name[:2] != "__"}
            if not counts:
                raise AdminError(f"No topic that this user may see at {self._cluster.servers} matches {wanted}")
        else:
            names = wanted.replace(",", " ").split()
            if not names or not all(map(TOPIC_NAME.fullmatch, names)):
                raise AdminError("Topics (topic): a name has only letters, digits and . _ -. Begin a pattern with ^.")
            counts = {name: self._cluster.partitions(name) for name in names}
        return [(name, number) for name, count in counts.items() for number in range(count)]

    def open(self, context: ReadContext) -> None:
        from confluent_kafka import Consumer

        partitions = self._partitions()
        stored = context.offset if isinstance(context.offset, dict) else {}
        if stored.get("cluster", self._cluster.id) != self._cluster.id:
            self.log.warning("The journal's offsets are another cluster's. Reading this one as a new source would.")
            stored = {}
        self._alignment = Alignment(self._cluster.id, stored.get("topics", {}))
        self._consumer = self._cluster.client(
            Consumer,
            {
                "group.id": self._group() or f"target-adapter.{self.environment_folder.name}.{self.name}",
                "enable.auto.commit": False,
                "enable.partition.eof": True,
                "auto.offset.reset": "earliest" if self.parameters["skipGone"] else "error",
                "check.crcs": True,
                "fetch.wait.max.ms": 100,
                "fetch.queue.backoff.ms": 10,
                "error_cb": self._look_soon,
                "on_commit": self._committed,
            },
        )
        #: Partitions that are not fetched while they wait at a barrier, with the offset to go on from.
        self._stopped: dict[tuple[str, int], int] = {}
        self._acknowledged: dict[str, Any] = {}
        self._commit_error = ""
        self._assign(partitions)

    def _group(self) -> str:
        return str(self.parameters["group"] or "").strip()

    def _look_soon(self, error: Any) -> None:
        self._next_survey = min(self._next_survey, time.monotonic() + 1)

    def _assign(self, partitions: list[tuple[str, int]]) -> None:
        from confluent_kafka import OFFSET_BEGINNING, KafkaException, TopicPartition

        self._next_survey = time.monotonic() + SURVEY_SECONDS
        places, reached = self._alignment.places, self._alignment.reached
        starts = {
            (topic, number): places.get(topic, {}).get("next", {}).get(str(number), OFFSET_BEGINNING)
            for topic, number in partitions
            if (topic, number) not in reached
        }
        if self._group() and (new := [TopicPartition(*each) for each, start in starts.items() if start < 0]):
            try:
                known = self._consumer.committed(new, timeout=TRIES[-1])
            except KafkaException as error:
                raise AdminError(f"Cannot read the offsets of {self._group()}: {error.args[0].str()}.") from None
            starts |= {(each.topic, each.partition): each.offset for each in known if each.offset >= 0}
        if starts:
            reached |= {partition: max(0, start) for partition, start in starts.items()}
            self._consumer.incremental_assign([TopicPartition(*each, start) for each, start in starts.items()])

    def eof(self) -> bool:
        return False

    def read(self, context: ReadContext) -> Messages | None:
        if time.monotonic() > self._next_survey:
            self._assign(self._partitions())
        arrived = self._consumer.consume(MESSAGES_A_READ, 0.02)
        for message in arrived:
            if (error := message.error()) and error.name() != "_PARTITION_EOF":
                self._fail(message, context)
                return None
        before = self._alignment.places
        released, repeats = self._alignment.release(arrived)
        self._limit_what_waits()
        # The end of an empty partition is stored too, or what came and went while we were away would not be missed.
        if released or self._alignment.places != before:
            return self._messages(released, repeats, before)
        if not self._alignment.has_read_all:
            context.busy()
            return None
        context.wait(0)
        return None

    def _fail(self, message: Any, context: ReadContext) -> None:
        error, where = message.error(), f"{message.topic()}, partition {message.partition()}"
        if error.name() != "_AUTO_OFFSET_RESET":
            raise AdminError(f"Cannot read {where if message.topic() else self._cluster.servers}: {error.str()}.")
        context.set_error(
            f"{where} no longer has the next message: Kafka has deleted it, or the topic was made anew. "
            'To go on without what is gone, switch on "Skip what is gone" (skipGone).'
        )

    def _limit_what_waits(self) -> None:
        from confluent_kafka import TopicPartition

        held = self._alignment.held
        for partition in self._stopped.keys() - held.keys():
            self._consumer.incremental_assign([TopicPartition(*partition, self._stopped.pop(partition))])
        for partition in held.keys() - self._stopped.keys():
            if len(held[partition]) >= MAX_HELD:
                self._stopped[partition] = offset_behind(held[partition][-1])
                self._consumer.incremental_unassign([TopicPartition(*partition)])

    def _messages(self, released: list[Any], repeats: list[int], before: dict[str, Any]) -> Messages:
        after = self._alignment.places
        # A tombstone has no value. With a line break, the adapter would read a message the slow way.
        bodies = [(message.value() or b"null").rstrip(b"\r\n") for message in released]
        for index in repeats:
            bodies[index] = b""

        def offset_after(count: int) -> dict[str, Any]:
            places = after if count == len(released) else advanced(before, released[:count])
            return {"cluster": self._cluster.id, "topics": places}

        def place_of(index: int) -> str:
            message = released[index]
            return f"{message.topic()}, partition {message.partition()}, offset {message.offset()}"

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
            self.log.warning("The consumer group did not get the offsets: %s. The journal has them.", error.str())
        self._commit_error = error.str() if error else ""

    def close(self) -> None:
        if self._consumer is not None:
            # It waits for the last commit, which takes the best part of a minute to fail when the cluster is gone.
            closing = threading.Thread(target=self._consumer.close, daemon=True)
            closing.start()
            closing.join(3)
        if "_cluster" in vars(self):
            self._cluster.close()
