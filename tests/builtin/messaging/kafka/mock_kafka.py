"""librdkafka's mock cluster on loopback, steered through its C interface, and plain clients to look
at it.
"""

import ctypes
import socket
import ssl
import threading
from contextlib import suppress
from select import select

import confluent_kafka
from confluent_kafka import Consumer, Producer, TopicPartition, cimpl

from tests.builtin.messaging.certificates import KEY_PASSWORD

PRODUCE = 0
FETCH = 1
_BROKERS = (1, 2, 3)


class MockKafka:
    def __init__(self):
        # The extension's handle also finds the symbols of the library that it is linked with.
        self._library = library = ctypes.CDLL(cimpl.__file__)
        library.rd_kafka_new.restype = library.rd_kafka_mock_cluster_new.restype = ctypes.c_void_p
        library.rd_kafka_mock_cluster_bootstraps.restype = ctypes.c_char_p
        library.rd_kafka_conf_new.restype = ctypes.c_void_p
        quiet = ctypes.c_void_p(library.rd_kafka_conf_new())
        no_text = (None, ctypes.c_size_t(0))
        library.rd_kafka_conf_set(quiet, b"log_level", b"0", *no_text)
        self._handle = ctypes.c_void_p(library.rd_kafka_new(0, quiet, *no_text))
        self._cluster = ctypes.c_void_p(
            library.rd_kafka_mock_cluster_new(self._handle, len(_BROKERS))
        )
        self.servers = self.call("cluster_bootstraps").decode()
        self._client = {"bootstrap.servers": self.servers, "log_level": 0}

    def call(self, name, *arguments):
        return getattr(self._library, f"rd_kafka_mock_{name}")(self._cluster, *arguments)

    def close(self):
        self.call("cluster_destroy")
        self._library.rd_kafka_destroy(self._handle)

    def create(self, topic, partitions=4):
        assert self.call("topic_create", topic.encode(), partitions, 1) == 0

    def make_anew(self, topic, partitions=4):
        assert self.call("topic_delete", topic.encode()) == 0
        self.create(topic, partitions)

    def give_topic_ids(self):
        """Only a cluster that has a controller can be asked for them."""
        self.call("set_controller_id", _BROKERS[0])

    def delete_before(self, topic, offset, partition=0):
        assert (
            self.call("partition_delete_records", topic.encode(), partition, ctypes.c_int64(offset))
            == 0
        )

    def set_up(self, is_up):
        for broker in _BROKERS:
            self.call("broker_set_up" if is_up else "broker_set_down", broker)

    def delay(self, broker, milliseconds):
        self.call("broker_set_rtt", broker, milliseconds)

    def refuse(self, request, error):
        self.call("push_request_errors", request, ctypes.c_size_t(1), error)

    def put(self, topic, values, keys=None, partition=0, headers=None):
        producer = Producer(self._client)
        for index, value in enumerate(values):
            producer.produce(topic, value, keys and keys[index], partition, headers=headers)
            if index % 1000 == 999:
                producer.flush(60)
        assert producer.flush(60) == 0

    def consumer(self, group="looking"):
        own = {
            "group.id": group,
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "fetch.wait.max.ms": 10,
        }
        return Consumer({**self._client, **own, "fetch.queue.backoff.ms": 10})

    def topics(self):
        return {
            name: len(each.partitions)
            for name, each in Producer(self._client).list_topics(timeout=30).topics.items()
        }

    def messages(self, topic):
        """Partition by partition."""
        found = []
        ended = set()
        consumer = self.consumer()
        partitions = range(self.topics().get(topic, 0))
        consumer.assign(
            [
                TopicPartition(topic, number, confluent_kafka.OFFSET_BEGINNING)
                for number in partitions
            ]
        )
        while len(ended) < len(partitions):
            message = consumer.poll(30)
            ended.add(message.partition()) if message.error() else found.append(message)
        consumer.close()
        return sorted(found, key=lambda message: message.partition())

    def committed(self, group, topic):
        consumer = self.consumer(group)
        offsets = consumer.committed(
            [TopicPartition(topic, number) for number in range(self.topics()[topic])], 30
        )
        consumer.close()
        return [max(0, each.offset) for each in offsets]


class TlsFront:
    """The mock has no TLS, so this ends it in front of each broker, and the brokers give out its
    addresses.
    """

    def __init__(self, kafka, certificates, *, is_mutual=False):
        self._context = ssl.create_default_context(
            ssl.Purpose.CLIENT_AUTH, cafile=certificates / "ca.pem"
        )
        self._context.load_cert_chain(
            certificates / "server.pem", certificates / "server.key", KEY_PASSWORD
        )
        self._context.verify_mode = ssl.CERT_REQUIRED if is_mutual else ssl.CERT_NONE
        self._behind = {}
        self._is_open = True
        for broker, server in zip(_BROKERS, kafka.servers.split(","), strict=True):
            listener = socket.create_server(("127.0.0.1", 0))
            self._behind[listener] = int(server.rpartition(":")[2])
            self.port = listener.getsockname()[1]
            kafka.call("broker_set_host_port", broker, b"localhost", self.port)
        self._threads = [threading.Thread(target=self._accept)]
        self._threads[0].start()

    def _accept(self):
        while self._is_open:
            for listener in select(list(self._behind), [], [], 0.05)[0]:
                thread = threading.Thread(
                    target=self._relay, args=(listener.accept()[0], self._behind[listener])
                )
                self._threads.append(thread)
                thread.start()

    def _relay(self, client, port):
        client.settimeout(10)
        with (
            client,
            suppress(OSError),
            self._context.wrap_socket(client, server_side=True) as front,
            socket.create_connection(("127.0.0.1", port)) as back,
        ):
            while self._is_open:
                for end in select([front, back], [], [], 0.05)[0]:
                    if not (data := end.recv(2**16)):
                        return
                    (back if end is front else front).sendall(data)

    def close(self):
        self._is_open = False
        for thread in self._threads:
            thread.join()
        for listener in self._behind:
            listener.close()
