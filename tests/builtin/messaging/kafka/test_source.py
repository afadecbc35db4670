import contextlib
import json

import pytest
from confluent_kafka import KafkaError

from admin_gui.actions.running import positions
from admin_gui.builtin.kafka import source as kafka_reader
from admin_gui.builtin.kafka.source import KafkaSource
from admin_gui.builtin.kafka.target import Kafka
from admin_gui.sdk import AdminError, PositionNeeded, Resume
from admin_gui.sdk.testing import Harness, sample_events
from tests.builtin.messaging.adapters import encoded, insert, inserts, until
from tests.builtin.messaging.kafka.mock_kafka import FETCH, MockKafka
from tests.builtin.messaging.reading import opened
from tests.fixtures import agreeing

REFRESH = {"op": "command", "command": "refresh", "file": "F"}


@pytest.fixture
def topic(kafka):
    kafka.create("F")
    return {"servers": kafka.servers, "topic": "F"}


@pytest.fixture
def site(adapter, topic):
    return adapter().source("Kafka", topic).to_notes()


def read_all(settings, offset=None, resume=None):
    with opened(KafkaSource, settings, offset, resume) as reading:
        return reading.take_all()


def test_one_adapter_feeds_another_with_typed_values_and_one_create_and_refresh(
    kafka, adapter, topic, site
):
    create = {**sample_events()[0], "file": "F"}
    old, new = (
        [insert(number, BIRTH="1965-02-27") for number in range(start, start + 40)]
        for start in (0, 100)
    )
    adapter().from_file([create, *old, REFRESH, *new]).target(
        "Kafka", {"servers": kafka.servers}
    ).run()
    kafka.delay(1, 200)
    site.run()
    notes = site.notes()
    assert [note[0] for note in notes] == ["create", *["insert"] * 40, "refresh", *["insert"] * 40]
    assert {note[2]["ISN"] for note in notes[42:]} == set(range(100, 140))
    assert {note[2]["BIRTH"] for note in notes[42:]} == {"datetime.date(1965, 2, 27)"}


def test_a_partition_that_waits_long_at_a_barrier_loses_nothing(
    kafka, topic, tmp_path, monkeypatch
):
    monkeypatch.setattr(kafka_reader, "MAX_HELD", 5)
    monkeypatch.setattr(kafka_reader, "MESSAGES_A_READ", 50)
    with Harness(Kafka, topic, tmp_path) as harness:
        harness.feed([*map(insert, range(100)), REFRESH, *map(insert, range(100, 3000))])
    kafka.delay(1, 300)
    numbers = [json.loads(body).get("data", {}).get("ISN") for body in read_all(topic) if body]
    assert (sorted(numbers[:100]), numbers[100], sorted(numbers[101:])) == (
        [*range(100)],
        None,
        [*range(100, 3000)],
    )


def test_a_change_of_key_that_lacks_values_keeps_its_place_among_both_keys(kafka, topic, tmp_path):
    change = {
        "op": "update",
        "file": "F",
        "data": {"ISN": 99},
        "before": {"ISN": 1},
        "unchanged": ["PHOTO"],
    }
    with Harness(Kafka, topic, tmp_path) as harness:
        harness.feed([*map(insert, range(20)), change, insert(1)])
    assert [json.loads(body) for body in read_all(topic) if body][20] == change | {"key": ["ISN"]}


def test_debezium_keys_name_the_key_and_tombstones_are_passed(kafka, site):
    change = {"op": "c", "source": {"table": "items"}, "after": {"id": 4, "name": "pen"}}
    site.save({"@valuesAsWritten": "true"}, "In")
    kafka.put("F", [*encoded([change]), None], keys=[b'{"id":4}'] * 2)
    site.run()
    assert site.notes() == [["insert", "items", {"id": 4, "name": "pen"}, ["id"], []]]
    assert kafka.committed("target-adapter.Site0.In", "F") == [2, 0, 0, 0]


def test_it_goes_on_from_the_journals_offset_whatever_the_group_has(kafka, topic):
    kafka.put("F", inserts(range(10)))
    topic["group"] = "ours"
    with opened(KafkaSource, topic) as reading:
        reading.take(10)
        reading.source.acknowledge(reading.offsets[2])
    assert kafka.committed("ours", "F") == [3, 0, 0, 0]
    assert read_all(topic, reading.offsets[6]) == inserts(range(7, 10))
    assert read_all(topic, reading.offsets[0]) == inserts(range(1, 10))
    assert read_all(topic) == inserts(range(3, 10))


def test_a_new_source_with_no_group_starts_at_the_oldest_message(kafka, topic):
    kafka.put("F", inserts(range(3)))
    with opened(KafkaSource, topic) as reading:
        reading.take(3)
        reading.source.acknowledge(reading.offsets[-1])
    assert read_all(topic) == inserts(range(3))


def test_another_clusters_offsets_are_not_trusted(kafka, topic):
    kafka.put("F", inserts(range(3)))
    with opened(KafkaSource, topic) as reading, contextlib.closing(MockKafka()) as other:
        reading.take(3)
        other.put("F", inserts(range(5)))
        moved = topic | {"servers": other.servers}
        with pytest.raises(PositionNeeded, match="another cluster's"):
            read_all(moved, reading.offsets[-1])
        assert read_all(moved, reading.offsets[-1], Resume.OLDEST) == inserts(range(5))


@pytest.mark.parametrize("count", [0, 1], ids=["was_empty", "was_read"])
def test_messages_that_kafka_has_deleted_are_not_skipped_in_silence(kafka, topic, count):
    kafka.put("F", inserts(range(count)))
    with opened(KafkaSource, topic) as first:
        first.take_all()
    kafka.put("F", [b" " * 900_000] * 8)  # the mock keeps 5 MB of a partition
    with pytest.raises(PositionNeeded, match="F, partition 0 no longer has the next message"):
        read_all(topic, first.offset)
    assert 0 < len(read_all(topic | {"skipGone": True}, first.offset)) < 8


def test_until_idle_waits_for_a_partition_that_is_long_in_answering(kafka, site):
    kafka.put("F", inserts([1]))
    site.save({"settings": [{"name": "fetch.error.backoff.ms", "value": "4000"}]}, "In")
    for _ in range(3):  # one for each broker
        kafka.refuse(FETCH, KafkaError.KAFKA_STORAGE_ERROR)
    site.run()
    assert site.numbers() == [1]


def test_a_pattern_takes_in_topics_that_come_later(kafka, topic, monkeypatch):
    monkeypatch.setattr(kafka_reader, "SURVEY_SECONDS", 0.1)
    kafka.put("shop.a", inserts([1]))
    kafka.put("F", inserts([2]))
    with opened(KafkaSource, topic | {"topic": r"^shop\."}) as reading:
        assert reading.take_all() == inserts([1])
        kafka.put("shop.b", inserts([3]))
        assert reading.take(1) == inserts([3])


@pytest.mark.parametrize(
    ("wanted", "cause"),
    [
        ("F, G", "has no topic G"),
        ("^G", "No topic .* matches"),
        ("^(", "not a regular"),
        ("F*", "Begin a pattern"),
    ],
)
def test_a_wrong_topic_is_explained_and_not_created(kafka, topic, wanted, cause):
    with pytest.raises(AdminError, match=cause):
        read_all(topic | {"topic": wanted})
    assert kafka.topics() == {"F": 4}


def test_an_unreadable_message_is_not_committed_until_it_is_set_aside(kafka, site):
    site.save({"group": "ours"}, "In")
    kafka.put("F", [*inserts([1, 2]), b"\0avro", *inserts([3])])
    assert site.check("In")["state"] == "Active"
    assert kafka.committed("ours", "F")[0] == 0
    assert "F, partition 0, offset 2" in site.run(1)
    assert (site.numbers(), kafka.committed("ours", "F")[0]) == ([1, 2], 2)
    agreeing(lambda consent: positions.set_aside(site.folder, "In", consent=consent))
    site.run()
    assert (site.numbers(), kafka.committed("ours", "F")[0]) == ([1, 2, 3], 4)


def test_each_event_arrives_once_though_the_worker_is_killed_and_the_brokers_stop(kafka, site):
    kafka.put("F", inserts(range(20_000)))
    kafka.delay(-1, 100)
    with site:
        until(site.numbers)
        site.kill("In")
        kafka.set_up(False)
        until(lambda: "Cannot reach Kafka" in site.log())
        kafka.set_up(True)
        kafka.delay(-1, 0)
        kafka.put("F", inserts([20_000]))
        until(lambda: site.numbers()[-1] == 20_000)
    assert site.numbers() == list(range(20_001))
