"""The lines that Kafka's console consumer and kcat print."""

import json

import pytest

from admin_gui.sdk import read_events
from admin_gui.sdk.errors import InvalidValue
from tests.inputs import INPUTS

CHANGE = json.dumps({"op": "c", "source": {"table": "t"}, "after": {"id": 1, "v": "a"}})
DELETE = json.dumps({"op": "d", "source": {"table": "t"}, "before": None})
OURS = json.dumps({"op": "insert", "file": "t", "data": {"id": 1, "v": "a"}})
KEY_WITH_SCHEMA = json.dumps({"schema": {"type": "struct", "fields": []}, "payload": {"id": 1}})


def kcat(key, payload):
    return json.dumps({"topic": "t", "partition": 0, "offset": 0, "key": key, "payload": payload})


@pytest.mark.parametrize("name", ["console-key-tab", "kcat-J"])
def test_what_kafkas_tools_print_is_read_and_its_key_used(name):
    [event] = read_events((INPUTS / f"{name}.jsonl").read_bytes())
    assert event.data == {"id": 1, "v": "a"}
    assert event.key == ["id"]


@pytest.mark.parametrize("key", ['{"id":1}', KEY_WITH_SCHEMA])
@pytest.mark.parametrize(
    "separator", ["\t", " ", ":", "|", ",", ";", "-", "=", "#", "\x01", "§", " | ", "::"]
)
def test_any_separator_may_follow_the_key(key, separator):
    lines = [f"{key}{separator}{value}" for value in (CHANGE, DELETE, "null", "NULL")]
    insert, delete = read_events(lines)
    assert insert.key == ["id"]
    assert delete.data == {"id": 1}


@pytest.mark.parametrize(
    "line", ['{"id":1}:', '{"id":1}\t', "null\tnull", "Struct{id=1}|null", kcat('{"id":1}', None)]
)
def test_a_tombstone_is_no_event(line):
    assert list(read_events([line])) == []


@pytest.mark.parametrize(
    "start", ["null\t", "7\t", "7:", "order-7-", '"a\\"b"|', "Struct{id=1}\t", ":", "\t"]
)
@pytest.mark.parametrize("value", [CHANGE, OURS])
def test_a_key_that_names_no_fields_leaves_the_sources_key_in_force(start, value):
    [event] = read_events([start + value], key="v")
    assert event.key == ["v"]


def test_the_time_and_place_that_the_console_consumer_adds_are_passed_over():
    [event] = read_events(
        [f'CreateTime:17\tPartition:0\tOffset:5\tNO_HEADERS\t{{"id":1}}\t{CHANGE}']
    )
    assert event.key == ["id"]


def test_kcats_payload_may_be_decoded_or_hold_several_events():
    events = list(read_events([kcat({"id": 1}, json.loads(CHANGE)), kcat(None, f"{OURS}\n{OURS}")]))
    assert [event.key for event in events] == [["id"], ["ISN"], ["ISN"]]


def test_a_key_column_may_be_named_payload():
    [event] = read_events([f'{{"payload":"x","id":1}}\t{CHANGE}'])
    assert event.key == ["payload", "id"]


def test_two_events_on_a_line_are_not_a_key_and_a_value():
    assert len(list(read_events([f"{CHANGE}\t{OURS}"]))) == 2


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (OURS[:20] + OURS, "not valid JSON"),
        (f"{OURS},{OURS}", "not valid JSON"),
        (f"# {OURS}", "not valid JSON"),
        ('{"id":1,"v":"a"},', "not valid JSON"),
        (f'{{"file":"t","data":{{}}}}\t{OURS}', 'It has no "op"'),
        (f'{{"id":1}}\n{OURS}', 'It has no "op"'),
        ('{"id":1}:{"id":1,"v":"a"}', 'It has no "op"'),
        (kcat(None, "text"), "a Kafka message whose value cannot be read"),
    ],
)
def test_a_damaged_event_is_never_passed_over_as_a_key(line, words):
    with pytest.raises(InvalidValue, match=words):
        read_events([line])
