"""The built-in sources pass the conformance tests, and Kafka offers its topics."""

import json

import pytest

from admin_gui.builtin.event_file.source import EventFile
from admin_gui.builtin.kafka.source import KafkaSource
from admin_gui.builtin.message_queue.source import MessageQueueSource
from admin_gui.sdk.testing import SourceConformance

RECORDS = [{"ISN": number, "NAME": f"Köln {number}"} for number in range(1, 4)]
BODIES = [json.dumps({"op": "insert", "file": "F", "data": each}).encode() for each in RECORDS]


class WithRecords(SourceConformance):
    @pytest.fixture
    def expected(self):
        return RECORDS


class TestEventFile(WithRecords):
    source_class = EventFile

    @pytest.fixture(params=[True, False], ids=["following", "ending"])
    def parameters(self, request, tmp_path):
        (tmp_path / "events.jsonl").write_bytes(b"\n".join([*BODIES, b""]))
        return {"source": "events.jsonl", "follow": request.param}


class TestKafka(WithRecords):
    source_class = KafkaSource

    @pytest.fixture
    def parameters(self, kafka):
        kafka.create("F", partitions=1)
        kafka.put("F", BODIES)
        return {"servers": kafka.servers, "topic": "F"}


class TestMessageQueue(WithRecords):
    source_class = MessageQueueSource

    @pytest.fixture
    def parameters(self, activemq, queue):
        activemq.put(queue["destination"], BODIES)
        return queue


def test_try_shows_a_topics_first_events_and_commits_no_offset(admin, site, kafka):
    kafka.create("F", partitions=1)
    kafka.put("F", BODIES)
    site.add("In", {"servers": kafka.servers, "topic": "F", "group": "ours"}, "Kafka", "source")
    assert "insert F ISN 1" in admin("try", site.folder, "In").stdout
    assert kafka.committed("ours", "F") == [0]


def test_kafka_offers_its_topics(admin, site, kafka):
    kafka.create("orders")
    kafka.create("__internal")
    site.add("Out", {"servers": kafka.servers}, "Kafka")
    assert admin("choices", site.folder, "Out", "topic").stdout.split() == ["orders"]
