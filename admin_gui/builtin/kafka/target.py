"""The built-in target that writes to Kafka topics."""

from __future__ import annotations

import math
import re
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from admin_gui.builtin.connections import forwarding
from admin_gui.builtin.connections.declarations import Declarations, as_operation
from admin_gui.builtin.connections.rules import Faults
from admin_gui.builtin.connections.steps import attempt
from admin_gui.builtin.kafka.barriers import Barrier
from admin_gui.builtin.kafka.cluster import TOPIC_NAME, Cluster
from admin_gui.builtin.kafka.configuration import configuration
from admin_gui.builtin.kafka.keys import MessageKeys
from admin_gui.builtin.kafka.parameters import kafka_parameters
from admin_gui.builtin.kafka.rules import connection_faults
from admin_gui.builtin.kafka.topics import offered_topics
from admin_gui.sdk import (
    AdminError,
    Command,
    Event,
    Layout,
    Permanent,
    RecordRejected,
    SettingNeeded,
    Step,
    String,
    encode_event,
    encode_json,
)

#: Stands for the file in the topic of a command that names none.
NO_FILE = "adapter-commands"
#: The command by which a reader puts what follows after all that went to fewer partitions.
PARTITIONS_COMMAND = "partitions"
#: librdkafka fails a message that is still unconfirmed after so long.
_MESSAGE_TIMEOUT_MS = 30_000
#: How much longer the target waits. When all brokers go at once, librdkafka can lose sight of a
#: message, and then neither sends it nor fails it.
GRACE_SECONDS = 15.0
_PLACEHOLDER = re.compile(r"\{(file|source|subscription)\}")
_BARRIER_KEY_START = b'{"__barrier":'
_TOO_LARGE = (
    "Raise message.max.bytes in the further client settings, and the topic's max.message.bytes."
)


class _Route(NamedTuple):
    """Where the records of one file and origin go."""

    topic: str
    keys: MessageKeys
    partition_count: int
    #: For a file that several origins share.
    shared_origin: str | None


class Kafka(forwarding.ForwardingTarget):
    """Writes each file's events to a Kafka topic, keyed by the record's key."""

    libraries = ("confluent_kafka",)
    _producer: Any = None

    def getMetadata(self) -> Layout:
        """Returns the parameters."""
        topic = String(
            "topic",
            "Topic",
            default="{file}",
            has_choices=True,
            required=True,
            per_environment=True,
            destination=True,
            help=(
                "Such as adabas.{file}. {file}, {subscription} and {source} stand for the "
                "event's own."
            ),
        )
        return kafka_parameters(topic, forwarding.batch_parameter(20_000))

    def broken_rules(self, parameters: Mapping[str, Any]) -> Faults:
        """Refuses a topic that Kafka would not take, and settings that are unsafe."""
        if not TOPIC_NAME.fullmatch(_PLACEHOLDER.sub("x", parameters["topic"].strip())):
            yield "topic", "Use only letters, digits, . _ - and {file}, {subscription} or {source}."
        yield from connection_faults(self, parameters)

    def list_choices(self, key: str) -> list[str]:
        """Returns the cluster's topics."""
        return offered_topics(self)

    def setParameter(self, name: str, parameters: Mapping[str, Any]) -> None:
        """Takes the settings."""
        super().setParameter(name, parameters)
        self._pattern: str = parameters["topic"].strip()
        #: By file, origin, subscription and source: how the latest event was sent.
        self._routes: dict[tuple[str, str | None, str | None, str], _Route] = {}
        #: By topic.
        self._declarations: defaultdict[str, Declarations] = defaultdict(Declarations)
        #: By topic. A count holds until the next start, since another would move keys.
        self._partition_counts: dict[str, int] = {}
        #: The topics in which what is written now is known to be read after all that was before.
        self._ordered_topics: set[str] = set()
        self._refusals: list[AdminError] = []

    @cached_property
    def _cluster(self) -> Cluster:
        return Cluster(self, may_create=not self.checking)

    def verify(self) -> Iterator[Step]:
        """Connects, and looks for the topic if it is the same for all events."""
        yield attempt(f"Connect to {self._cluster.servers}", self._cluster.topics)
        if not _PLACEHOLDER.search(self._pattern) and self._pattern not in self._cluster.topics():
            yield Step(
                f"Find {self._pattern}",
                True,
                "It is not there yet: create it, unless the brokers do that.",
            )

    def isServiceOkay(self) -> bool:
        """Connects, and makes the producer if there is none yet."""
        from confluent_kafka import Producer

        self._cluster.topics()
        if self._producer is None:
            refusals = self._refusals

            def on_delivery(error: Any, message: Any) -> None:
                if error and not refusals:
                    refusals.append(_refusal(error, message.topic(), message.key()))

            own = {
                "enable.idempotence": True,  # with acks=all: a retry neither doubles nor overtakes
                "linger.ms": 100,  # delays nothing, since a flush ends the wait
                "message.timeout.ms": _MESSAGE_TIMEOUT_MS,
                "queue.buffering.max.kbytes": 128 * 1024,
                "delivery.report.only.error": True,
                "on_delivery": on_delivery,
                "error_cb": self._cluster.note_error,
            }
            self._producer = self._cluster.client(Producer, own)
            settings = configuration(self.parameters, own)
            self._partition_of = _partitioner(settings)
            self._patience = _message_timeout(settings) + GRACE_SECONDS
        return True

    def _topic(self, item: Event | Command) -> str:
        parts = {
            "file": item.file_name or NO_FILE,
            "subscription": item.subscription,
            "source": item.source,
        }

        def fill_in(placeholder: re.Match[str]) -> str:
            part = parts[placeholder[1]] or "_"
            return re.sub(r"[^A-Za-z0-9.-]", "_", part)

        topic = _PLACEHOLDER.sub(fill_in, self._pattern)
        if not TOPIC_NAME.fullmatch(topic):
            raise SettingNeeded(
                f'"{topic:.60}" is too long for a topic, or only dots. Change the Topic (topic).'
            )
        if topic not in self._partition_counts:
            self._partition_counts[topic] = self._cluster.partition_count(topic, patience=5)
        return topic

    def _end_offsets(self, topic: str) -> list[int]:
        partitions = [(topic, number) for number in range(self._partition_counts[topic])]
        return list(self._cluster.end_offsets(partitions).values())

    def _order_across_new_partitions(self, topic: str, event: Event) -> None:
        """Writes a barrier if partitions may have been added, which gives keys other partitions.

        One that has never had a message may be new. After any barrier, each has had one.
        """
        ends = self._end_offsets(topic)
        if any(ends) and not all(ends):
            count = str(len(ends))
            command = Command(PARTITIONS_COMMAND, event.file_name, value=count, origin=event.origin)
            self._broadcast(topic, command)
        self._ordered_topics.add(topic)

    def _new_route(self, event: Event) -> _Route:
        topic = self._topic(event)
        file = event.file_name
        self._declare(topic, event)
        if topic not in self._ordered_topics:
            self._order_across_new_partitions(topic, event)
        # Where files or origins share a topic, compaction must not take one's record for another's.
        has_own_topic = "{file}" in self._pattern and TOPIC_NAME.fullmatch(file)
        extra = {} if has_own_topic else {"__file": file}
        keys = MessageKeys(event, extra)
        shared_origin = event.origin if self.shares(file) else None
        route = _Route(topic, keys, self._partition_counts[topic], shared_origin)
        self._routes[file, event.origin, event.subscription, event.source] = route
        return route

    def _declare(self, topic: str, event: Event) -> None:
        """Writes the `create` that an event is, or needs.

        It is needed after each start too: the topic may have lost it, or hold a later one.
        """
        declarations = self._declarations[topic]
        is_declared = not event.fields or event.fields == declarations.fields_for(event)
        if is_declared and event.operation != "create":
            return
        create = as_operation(event, "create")
        self._broadcast(topic, create)
        declarations.add(create)
        self._routes = {
            key: route for key, route in self._routes.items() if key[0] != event.file_name
        }

    def send(self, item: Event | Command) -> None:
        """Produces a record under its key, and a `create` or a command in every partition."""
        if isinstance(item, Command):
            self._broadcast(self._topic(item), item)
            return
        if item.operation == "create":
            self._new_route(item)
            return
        route = self._routes.get((item.file_name, item.origin, item.subscription, item.source))
        if route is None or not route.keys.suits(item):
            route = self._new_route(item)
        line = _line(item)
        key, old_key = route.keys.of(item, line)
        if not key:
            # Records with no key would be scattered, and lose their order.
            self._produce(route.topic, line, None, 0)
        elif not old_key or old_key == key or item.operation != "update":
            self._produce_record(route, line, key)
        elif item.unchanged:  # only the old record has those values, so it must still be there
            self._broadcast(route.topic, item)
        else:
            delete = as_operation(item, "delete", item.plain_before())
            insert = as_operation(item, "insert", item.plain_data())
            self._produce_record(route, _line(delete), old_key)
            self._produce_record(route, _line(insert), key)

    def _produce_record(self, route: _Route, line: bytes, key: bytes) -> None:
        # The origin has no say in the partition, so a record's changes keep their order when
        # sharing begins or ends.
        partition = self._partition_of(key, route.partition_count)
        if route.shared_origin:
            key = b'%b,"__origin":%b}' % (key[:-1], encode_json(route.shared_origin))
        self._produce(route.topic, line, key, partition)

    def _broadcast(self, topic: str, item: Event | Command) -> None:
        self.confirm()
        self._ordered_topics.add(topic)
        ends = self._end_offsets(topic)
        barrier = Barrier(uuid.uuid4().hex[-16:], self._cluster.id, topic, ends)
        # A compacted topic takes no message without a key, and keeps one whose key is unique.
        key = _BARRIER_KEY_START + encode_json(barrier.id) + b"}"
        line = _line(item)
        headers = barrier.headers()
        for partition in range(len(ends)):
            self._produce(topic, line, key, partition, headers)

    def _produce(
        self, topic: str, value: bytes, key: bytes | None, partition: int, headers: Any = None
    ) -> None:
        waiting_since = None
        while True:
            try:
                self._producer.produce(topic, value, key, partition, headers=headers)
                return
            except BufferError:
                if not len(self._producer):
                    raise Permanent(
                        "The event is larger than queue.buffering.max.kbytes. Raise that."
                    ) from None
                waiting_since = waiting_since or time.monotonic()
                self._producer.poll(0.05)
                self._go_on(waiting_since)
            except Exception as error:
                from confluent_kafka import KafkaException

                if isinstance(error, KafkaException):
                    raise _refusal(error.args[0], topic, key) from None
                raise

    def _go_on(self, waiting_since: float) -> None:
        self._cluster.raise_refused_login()
        if self._refusals:
            raise self._refusals[0]
        if time.monotonic() - waiting_since > self._patience:
            raise AdminError(
                f"Kafka at {self._cluster.servers} has not confirmed the batch. "
                "Check that the brokers are running."
            )
        self.still_working()

    def confirm(self) -> None:
        """Waits until the brokers have confirmed every message."""
        waiting_since = time.monotonic()
        while self._producer.flush(0.25):
            self._go_on(waiting_since)
        if self._refusals:
            raise self._refusals[0]

    def close(self) -> None:
        """Drops what is not confirmed, and lets go of the connection."""
        if self._producer is not None:
            # What is unconfirmed is sent again from the journal.
            self._producer.purge(blocking=False)
            self._producer.flush(0)
            self._producer = None
        if "_cluster" in vars(self):
            self._cluster.close()


def _partitioner(settings: Mapping[str, Any]) -> Callable[[bytes, int], int]:
    """Returns what gives a key its partition, by default as Java's clients do."""
    import confluent_kafka

    chosen = settings.get("partitioner") or settings.get("topic.partitioner") or "murmur2"
    name = chosen.lower().removesuffix("_random")
    function: Callable[[bytes, int], int] = getattr(confluent_kafka, name)
    return function


def _message_timeout(settings: Mapping[str, Any]) -> float:
    """Returns the seconds after which librdkafka should fail a message. Its 0 means never."""
    names = ("message.timeout.ms", "delivery.timeout.ms")
    given = [value for name, value in settings.items() if name.removeprefix("topic.") in names]
    return int(given[-1]) / 1000 or math.inf


def _refusal(error: Any, topic: str, key: bytes | None) -> AdminError:
    said = f"Kafka has not taken a message for {topic}: {error.str()}."
    # Without a `create` or a command, the records after it would be wrong.
    is_record = not (key or b"").startswith(_BARRIER_KEY_START)
    if error.name() == "MSG_SIZE_TOO_LARGE" and is_record:
        return RecordRejected(f"{said} {_TOO_LARGE}")
    if error.name() in ("MSG_SIZE_TOO_LARGE", "RECORD_LIST_TOO_LARGE"):
        return Permanent(f"{said} {_TOO_LARGE}")
    return AdminError(
        f"{said} Check that the brokers are running, and that the user may write to the topic."
    )


def _line(item: Event | Command) -> bytes:
    return encode_event(item, transaction=False, key=True)
