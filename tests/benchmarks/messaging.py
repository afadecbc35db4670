"""The Message Queue and Kafka sources and targets, each against a bare loop on the same library and
server.

Both sides are whole processes. A bare sender reads JSON Lines and waits for the broker's
confirmation after each batch. A bare reader parses each message, makes it durable in a file, and
only then acknowledges it.
"""

import contextlib
import itertools
import json
import sys

from admin_gui.adapter.status import monitor
from admin_gui.sdk.sample import sample_events
from tests.benchmarks.timing import PROGRAM, best_of, scratch_user, seconds
from tests.builtin.messaging.adapters import Adapter
from tests.builtin.messaging.certificates import make_certificates
from tests.builtin.messaging.kafka.mock_kafka import MockKafka
from tests.builtin.messaging.message_queue.activemq import ActiveMQ

ROUNDS = 2
QUEUE_EVENTS, KAFKA_EVENTS = 50_000, 1_000_000
#: The mock keeps only 5 MB of each.
PARTITIONS = 96
TARGET = "at least 70% of its speed: 1.43x the time"

STOMP = """
import itertools, json, os, queue, sys, stomp
port, destination, path, count = sys.argv[1:]
frames, listener = queue.SimpleQueue(), stomp.ConnectionListener()
listener.on_message = listener.on_receipt = frames.put
connection = stomp.Connection12([("127.0.0.1", int(port))],
    auto_decode=False, auto_content_length=False)
connection.set_listener("frames", listener)
connection.connect(wait=True)
"""
QUEUE_SENDER = """
with open(path, "rb") as file:
    while lines := list(itertools.islice(file, 1000)):
        batch = connection.begin()
        for line in lines:
            connection.send(destination, line, transaction=batch, persistent="true")
        connection.commit(batch, receipt=batch)
        frames.get(timeout=20)
connection.disconnect(receipt="end")
"""
QUEUE_READER = """
connection.subscribe(destination, "all", ack="client")
with open(path, "wb") as file:
    for number in range(1, int(count) + 1):
        frame = frames.get(timeout=20)
        json.loads(frame.body)
        file.write(frame.body + b"\\n")
        if frames.empty():  # ActiveMQ sends no more than a page of 200 before it hears from us
            file.flush()
            os.fsync(file.fileno())
            connection.ack(frame.headers["ack"])
connection.disconnect(receipt="end")
"""
KAFKA_SENDER = """
import itertools, json, sys
from confluent_kafka import Producer
servers, path = sys.argv[1:]
failures = []
producer = Producer({"bootstrap.servers": servers, "enable.idempotence": True,
    "delivery.report.only.error": True,
                     "linger.ms": 100, "on_delivery": lambda error, _: failures.append(error)})
with open(path, "rb") as file:
    while lines := list(itertools.islice(file, 20_000)):
        for line in lines:
            event = json.loads(line)
            producer.produce(event["file"], line,
                b'{"ISN":%d}' % event.get("data", {}).get("ISN", 0))
        assert producer.flush() == 0 and not failures
"""
KAFKA_READER = """
import json, os, sys
from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition
servers, partitions, path, count = sys.argv[1:]
consumer = Consumer({"bootstrap.servers": servers, "group.id": "bare",
    "enable.auto.commit": False, "check.crcs": True,
                     "fetch.wait.max.ms": 100, "fetch.queue.backoff.ms": 10})
consumer.assign([TopicPartition("EMPLOYEES", number, OFFSET_BEGINNING)
    for number in range(int(partitions))])
left = int(count)
with open(path, "wb") as file:
    while left:
        if messages := consumer.consume(min(left, 5000), 0.02):
            for message in messages:
                assert not message.error()
                json.loads(value := message.value())
                file.write(value + b"\\n")
            file.flush()
            os.fsync(file.fileno())
            consumer.commit(asynchronous=True)
            left -= len(messages)
consumer.close()
"""


class Bench:
    def __init__(self, folder, count):
        self.folder, self.count, self._names = folder, count, itertools.count()
        folder.mkdir()
        create, record, *_ = sample_events()
        del record["tx"]
        self.events, self.output = folder / "events.jsonl", folder / "read.jsonl"
        with open(self.events, "wb") as file:
            records = (
                {**record, "data": {**record["data"], "ISN": number}} for number in range(count - 1)
            )
            events = itertools.chain([create], records)
            file.writelines(
                json.dumps(each, separators=(",", ":")).encode() + b"\n" for each in events
            )

    def site(self):
        return Adapter(self.folder / f"Site{next(self._names)}")

    def send(self, type_name, settings):
        """From a journal that is filled already."""
        site = self.site().source("Event File", {"source": self.events, "follow": False})
        site.run()
        return seconds(*PROGRAM, "run", site.target(type_name, settings).folder, "--until-idle")

    def read(self, type_name, settings):
        """Into the journal."""
        site = self.site().source(type_name, settings)
        time = seconds(*PROGRAM, "run", site.folder, "--until-idle")
        assert sum(monitor.overview(site.loaded).readings["In"].counts.values()) == self.count
        return time


def _queue(folder):
    bench, names = (
        Bench(folder / "queue", QUEUE_EVENTS),
        (f"/queue/open.{number}" for number in itertools.count()),
    )
    broker, filled = ActiveMQ(folder, make_certificates(folder)), []

    def settings(destination):
        return {"host": "127.0.0.1", "port": broker.port, "destination": destination}

    def bare(script, path):
        return lambda name: seconds(
            sys.executable, "-c", STOMP + script, broker.port, name, path, QUEUE_EVENTS
        )

    def sending(send):
        filled.append(name := next(names))
        time = send(name)
        assert broker.depth(name) == QUEUE_EVENTS
        return time

    def reading(read):
        time = read(name := filled.pop())
        assert broker.depth(name) == 0
        return time

    try:
        times = best_of(
            ROUNDS,
            lambda: sending(lambda name: bench.send("Message Queue", settings(name))),
            lambda: sending(bare(QUEUE_SENDER, bench.events)),
            lambda: reading(lambda name: bench.read("Message Queue", settings(name))),
            lambda: reading(bare(QUEUE_READER, bench.output)),
        )
    finally:
        broker.kill()
    yield f"Send {QUEUE_EVENTS:,} events to ActiveMQ", *times[:2], "a bare stomp.py loop", TARGET
    yield f"Read {QUEUE_EVENTS:,} events from ActiveMQ", *times[2:], "a bare stomp.py loop", TARGET


def _kafka(folder):
    bench = Bench(folder / "kafka", KAFKA_EVENTS)

    @contextlib.contextmanager
    def cluster():
        with contextlib.closing(MockKafka()) as kafka:
            kafka.create("EMPLOYEES", PARTITIONS)
            yield kafka

    def one_round():
        with cluster() as kafka:
            bare_send = seconds(sys.executable, "-c", KAFKA_SENDER, kafka.servers, bench.events)
        with cluster() as kafka:
            send = bench.send("Kafka", {"servers": kafka.servers})
            read = bench.read("Kafka", {"servers": kafka.servers, "topic": "EMPLOYEES"})
            arguments = (
                kafka.servers,
                PARTITIONS,
                bench.output,
                KAFKA_EVENTS - 1 + PARTITIONS,
            )  # a create in each
            return send, bare_send, read, seconds(sys.executable, "-c", KAFKA_READER, *arguments)

    times = [min(each) for each in zip(*(one_round() for _ in range(ROUNDS)), strict=True)]
    yield (
        f"Send {KAFKA_EVENTS:,} events to Kafka's mock",
        *times[:2],
        "a bare confluent-kafka loop",
        TARGET,
    )
    yield (
        f"Read {KAFKA_EVENTS:,} events from Kafka's mock",
        *times[2:],
        "a bare confluent-kafka loop",
        TARGET,
    )


def measure():
    with scratch_user() as folder:
        yield from _queue(folder)
        yield from _kafka(folder)
