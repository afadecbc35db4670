"""The Kafka source stops where its offsets no longer tell what it has read."""

import pytest

from admin_gui.builtin.kafka import source as kafka_reader
from admin_gui.builtin.kafka.barriers import Barrier
from admin_gui.builtin.kafka.source import KafkaSource
from admin_gui.builtin.kafka.target import Kafka
from admin_gui.sdk import AdminError, PositionNeeded, Resume
from admin_gui.sdk.testing import Harness
from tests.builtin.messaging.adapters import insert, inserts, until
from tests.builtin.messaging.reading import opened
from tests.fixtures import ending, start_admin


@pytest.fixture
def topic(kafka):
    kafka.create("F", 2)
    kafka.put("F", inserts(range(3)))
    return {"servers": kafka.servers, "topic": "F"}


def read_all(settings, offset=None, resume=None):
    """Returns the bodies, and the offset after them."""
    with opened(KafkaSource, settings, offset, resume) as reading:
        return reading.take_all(), reading.offset


@pytest.mark.parametrize("count", [1, 3, 5], ids=["shorter", "as_long", "longer"])
def test_a_topic_that_was_made_anew_is_known_by_its_content(kafka, topic, count):
    _, offset = read_all(topic)
    kafka.make_anew("F", 2)
    kafka.put("F", inserts(range(10, 10 + count)))
    with pytest.raises(PositionNeeded, match="F was made anew"):
        read_all(topic | {"skipGone": True}, offset)


def test_its_id_tells_where_the_last_message_cannot(kafka, topic):
    kafka.give_topic_ids()
    _, offset = read_all(topic)
    kafka.make_anew("F", 2)
    kafka.put("F", inserts(range(10, 15)))
    kafka.delete_before("F", 3)
    with pytest.raises(PositionNeeded, match="F was made anew"):
        read_all(topic, offset)


def test_a_lost_partition_tells_too(kafka, topic):
    _, offset = read_all(topic)
    kafka.make_anew("F", 1)
    kafka.put("F", inserts(range(10, 15)))
    kafka.delete_before("F", 3)
    with pytest.raises(PositionNeeded, match="F was made anew"):
        read_all(topic, offset)


@pytest.mark.parametrize("has_ids", [True, False])
@pytest.mark.parametrize(
    ("resume", "numbers"), [(Resume.OLDEST, [10, 11, 12, 13, 99]), (Resume.NOW, [99])]
)
def test_the_operators_answer_moves_only_that_topic_and_holds(
    kafka, topic, has_ids, resume, numbers
):
    if has_ids:
        kafka.give_topic_ids()
    kafka.create("G", 1)
    kafka.put("G", inserts([98]))
    topic["topic"] = "F, G"
    _, offset = read_all(topic)
    kafka.make_anew("F", 2)
    kafka.put("F", inserts(range(10, 14)))
    kafka.put("G", inserts([99]))
    bodies, offset = read_all(topic, offset, resume)
    assert sorted(bodies) == inserts(numbers)
    kafka.put("F", inserts([14]))
    assert read_all(topic, offset)[0] == inserts([14])


@pytest.mark.parametrize(("resume", "numbers"), [(Resume.OLDEST, [5, 6, 9]), (Resume.NOW, [9])])
def test_after_retention_the_answer_moves_only_that_partition(kafka, topic, resume, numbers):
    kafka.put("F", inserts([8]), partition=1)
    _, offset = read_all(topic)
    kafka.put("F", inserts(range(3, 7)))
    kafka.put("F", inserts([9]), partition=1)
    kafka.delete_before("F", 5)
    with pytest.raises(PositionNeeded, match="partition 0 no longer has the next message"):
        read_all(topic, offset)
    assert sorted(read_all(topic, offset, resume)[0]) == inserts(numbers)


def test_retention_of_what_was_read_stops_nothing(kafka, topic):
    kafka.give_topic_ids()
    _, offset = read_all(topic)
    kafka.put("F", inserts([3]))
    kafka.delete_before("F", 3)
    assert read_all(topic, offset)[0] == inserts([3])


def test_an_offset_of_version_1_goes_on_and_is_guarded_from_then_on(kafka, topic):
    kafka.give_topic_ids()
    cluster = read_all(topic)[1]["cluster"]
    stored = {"cluster": cluster, "topics": {"F": {"next": {"0": 2, "1": 0}, "passed": []}}}
    bodies, offset = read_all(topic, stored)
    assert bodies == inserts([2])
    kafka.make_anew("F", 2)
    kafka.put("F", inserts(range(10, 15)))
    with pytest.raises(PositionNeeded):
        read_all(topic, offset)


@pytest.mark.parametrize(("has_ids", "count"), [(True, 5), (False, 5), (False, 3), (False, 1)])
def test_a_topic_that_is_made_anew_under_a_running_source_stops_it_too(
    kafka, topic, monkeypatch, has_ids, count
):
    if count == 3:  # it ends where the old one did, so no message comes to wake the source
        monkeypatch.setattr(kafka_reader, "SURVEY_SECONDS", 0.2)
    if has_ids:
        kafka.give_topic_ids()
    with opened(KafkaSource, topic) as reading:
        reading.take_all()
        kafka.make_anew("F", 2)
        kafka.put("F", inserts(range(10, 10 + count)))
        with pytest.raises(AdminError):
            until(reading.read)
    with pytest.raises(PositionNeeded, match="F was made anew"):
        read_all(topic, reading.offset)


def test_the_adapter_fails_until_the_operator_gives_the_position(kafka, topic, adapter):
    site = adapter().source("Kafka", topic).to_notes()
    site.run()
    kafka.make_anew("F", 2)
    kafka.put("F", inserts(range(10, 15)))
    assert "made anew" in site.run(1)
    assert site.numbers() == [0, 1, 2]
    assert ending(start_admin("position", site.folder, "In", "oldest", "--yes"))[0] == 0
    site.run()
    assert site.numbers() == [0, 1, 2, *range(10, 15)]


def test_a_new_source_stops_where_retention_has_deleted_the_create(kafka, tmp_path):
    kafka.create("F", 1)
    create = {"op": "create", "file": "F", "fields": [{"name": "ISN", "type": "integer"}]}
    with Harness(Kafka, {"servers": kafka.servers}, tmp_path) as harness:
        harness.feed([create, insert(1), insert(2)])
    kafka.delete_before("F", 1)
    settings = {"servers": kafka.servers, "topic": "F"}
    with pytest.raises(PositionNeeded, match="could arrive as text"):
        read_all(settings)
    bodies, offset = read_all(settings, resume=Resume.OLDEST)
    assert len(bodies) == 2
    assert read_all(settings, offset)[0] == []


def test_a_mirror_that_lacks_a_copy_is_a_failure(kafka, monkeypatch):
    monkeypatch.setattr(kafka_reader, "MIRROR_SECONDS", 0)
    kafka.create("F", 2)
    kafka.put("F", inserts([1]), headers=Barrier("1", "elsewhere", "F", [0, 0]).headers())
    with pytest.raises(AdminError, match="F is a mirror, and its partition 1 lacks"):
        read_all({"servers": kafka.servers, "topic": "F"})
