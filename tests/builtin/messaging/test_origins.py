"""Two origins under one file name stay apart on their way through a broker or a web service."""

import contextlib
import functools
import json
from unittest import mock

import pytest

from admin_gui.builtin.kafka.source import KafkaSource
from admin_gui.builtin.kafka.target import Kafka
from admin_gui.builtin.message_queue.target import MessageQueue
from admin_gui.builtin.web_service import delivery
from admin_gui.builtin.web_service.target import WebService
from admin_gui.sdk import AdminError, Event, feeding, read_events
from admin_gui.sdk.testing import Harness
from tests.builtin.messaging.adapters import insert
from tests.builtin.messaging.reading import opened
from tests.builtin.web_service.web_receiver import Receiver


def create(origin, code_type="string"):
    fields = [{"name": "ISN", "type": "integer"}, {"name": "CODE", "type": code_type}]
    return {"op": "create", "file": "F", "key": ["ISN"], "fields": fields, "origin": origin}


def record(origin, number, code="2026-06-17"):
    return {**insert(number, CODE=code), "origin": origin}


def typed_codes(bodies):
    """As a second adapter hands them to its targets."""
    events = read_events([body for body in bodies if body])
    return [
        (each.origin, each.data["CODE"])
        for each in events
        if getattr(each, "operation", "") == "insert"
    ]


@pytest.fixture
def shared(monkeypatch):
    """Has the harness tell a target that origins may share every file."""
    sharing = functools.partial(feeding.Introduction, shares=lambda file_name: True)
    monkeypatch.setattr(feeding, "Introduction", sharing)


@pytest.fixture
def receiver():
    with contextlib.closing(Receiver()) as receiver:
        yield receiver


@pytest.mark.parametrize("broker", ["Kafka", "Message Queue"])
def test_a_second_adapter_can_select_one_of_two_sources(request, adapter, broker):
    if broker == "Kafka":
        settings = {"servers": request.getfixturevalue("kafka").servers, "topic": "F"}
    else:
        settings = request.getfixturevalue("queue")
    refresh = {"op": "command", "command": "refresh", "file": "F"}
    first = (
        adapter()
        .from_file([insert(1, AT="north")], "North")
        .from_file([refresh, insert(1, AT="south")], "South")
    )
    first.target(broker, settings | {"@share": "F"}).run()
    second = adapter().source(broker, settings).to_notes()
    second.save({"@files": "North:F"}, "Out")
    second.run()
    assert [note[:3] for note in second.notes()] == [["insert", "F", {"ISN": 1, "AT": "north"}]]


def test_compaction_cannot_take_one_origins_record_for_anothers(kafka, tmp_path, shared):
    moved = {
        "op": "update",
        "file": "F",
        "origin": "south",
        "data": {"ISN": 2},
        "before": {"ISN": 1},
    }
    with Harness(Kafka, {"servers": kafka.servers}, tmp_path) as harness:
        harness.feed([record("north", 1), record("south", 1), moved])
    compacted = {message.key(): json.loads(message.value()) for message in kafka.messages("F")}
    assert {key: (value["op"], value["origin"]) for key, value in compacted.items()} == {
        b'{"ISN":1,"__origin":"north"}': ("insert", "north"),
        b'{"ISN":1,"__origin":"south"}': ("delete", "south"),
        b'{"ISN":2,"__origin":"south"}': ("insert", "south"),
    }


@pytest.mark.parametrize("partitioner", [None, "consistent_random", "fnv1a"])
def test_a_record_stays_in_its_partition_when_sharing_begins(kafka, tmp_path, request, partitioner):
    rows = [{"name": "partitioner", "value": partitioner}] if partitioner else []
    harness = Harness(Kafka, {"servers": kafka.servers, "settings": rows}, tmp_path)
    with harness:
        harness.feed([record("north", number) for number in range(30)])
    request.getfixturevalue("shared")
    with harness:
        harness.feed([record("north", number) for number in range(30)])
    places = {
        (json.loads(message.key())["ISN"], message.partition()) for message in kafka.messages("F")
    }
    assert len(places) == 30


@pytest.mark.parametrize("south_type", ["date", "string"], ids=["same_fields", "other_fields"])
def test_kafka_declares_each_origin_once_after_a_start(kafka, tmp_path, shared, south_type):
    events = [create("north", "date"), create("south", south_type)]
    events += [record(origin, number) for number in range(3) for origin in ("north", "south")]
    settings = {"servers": kafka.servers, "topic": "F"}
    with Harness(Kafka, settings, tmp_path) as harness:
        for event in read_events(events):
            if getattr(event, "operation", "") == "insert":
                harness.target.insert(event)
        harness.target.flush("")
    with opened(KafkaSource, settings) as reading:
        bodies = [body for body in reading.take_all() if body]
    assert [json.loads(body)["origin"] for body in bodies if b'"create"' in body] == [
        "north",
        "south",
    ]
    assert sorted(typed_codes(bodies), key=repr) == sorted(typed_codes(events), key=repr)


def test_a_record_reaches_a_queues_reader_under_the_create_that_it_was_read_under(
    activemq, queue, tmp_path
):
    events = [
        create("north"),
        record("north", 1, "007"),
        create("north", "integer"),
        record("north", 2, "008"),
    ]
    older, early, newer, late = [each for each in read_events(events) if isinstance(each, Event)]
    for run in ([older, newer, early], [late]):
        with Harness(MessageQueue, queue, tmp_path) as harness:
            for event in run:
                getattr(harness.target, event.operation)(event)
                harness.target.commit(None)
            harness.target.flush("")
    bodies = activemq.take(queue["destination"])
    assert typed_codes(bodies) == [("north", "007"), ("north", 8)]
    assert json.loads(bodies[-2]) == create("north", "integer")


def test_a_web_service_gets_each_events_origin(receiver, tmp_path):
    events = [create("north", "date"), create("south"), record("north", 1), record("south", 1)]
    with Harness(WebService, {"url": receiver.url}, tmp_path) as harness:
        harness.feed(events)
    assert typed_codes(receiver.events()) == typed_codes(events)


def test_a_waiting_request_keeps_its_key_when_its_events_gain_an_origin(receiver, tmp_path):
    receiver.script = [503]
    harness = Harness(WebService, {"url": receiver.url}, tmp_path)
    with mock.patch.object(delivery, "PAUSES", ()), pytest.raises(AdminError), harness:
        harness.feed([insert(1)])
    with harness:
        harness.feed([{**insert(1), "origin": "north"}])
    first, second = receiver.posts()
    assert second.key == first.key
