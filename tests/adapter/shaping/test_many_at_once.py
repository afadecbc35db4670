"""Records that are shaped many at once come out as they do one by one."""

import json
import random
from types import SimpleNamespace

import pytest

from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.loads.shaped_records import MOST_BYTES_AHEAD, with_shaped_events
from admin_gui.adapter.shaping.record_mapper import RecordMapper
from admin_gui.adapter.workers.admission import NOT_SHAPED, SHAPED_AT_ONCE, Admission
from admin_gui.adapter.workers.choices import choices_of
from admin_gui.adapter.workers.selection import Recipient
from admin_gui.model.entries import Entry, Kind
from admin_gui.sdk import encode_event
from admin_gui.sdk.event_format import decode_lines
from tests.adapter.lines import as_lines, create, insert, inserts

SETTINGS = {
    "@omit": "EMP.BIRTH",
    "@filter": [{"file": "EMP", "where": "LAND = 'USA'"}],
    "@mapping": [
        {"file": "EMP", "field": "SSN", "as": "mask"},
        {"file": "EMP", "field": "INCOME.PAY", "name": "SALARY", "as": "scale:2"},
        {"file": "CARS", "field": "ISN", "name": "ID"},
    ],
}


def description(chance, file):
    line = create(file, LAND="string", SSN=chance.choice(["string", "integer"]), BIRTH="integer")
    members = [{"name": "PAY", "type": "integer"}]
    line["fields"].append({"name": "INCOME", "multiple": True, "fields": members})
    return line


def record(chance):
    income = chance.choice([None, [], [{"PAY": 150}, None, {"PAY": None}, {}]])
    values = {"ISN": chance.randrange(9), "SSN": chance.randrange(99), "BIRTH": 1, "INCOME": income}
    return values | {"LAND": chance.choice(["USA", "USA", "USA", "F"])}


def event(chance):
    file = chance.choice(["EMP", "EMP", "CARS", "OTHER"])
    if chance.random() < 0.003:
        return description(chance, file)
    if chance.random() < 0.01:
        return {"op": "command", "command": "refresh", "file": file}
    line = insert(0, op=chance.choice(["populate", "insert", "update", "delete"]), file=file)
    line["data"] = record(chance)
    if line["op"] == "update" and chance.random() < 0.7:
        line["before"] = record(chance)
    if chance.random() < 0.02:
        line["data"]["UNDECLARED"] = 1
    return line


def admission_of(journal, settings):
    target = Entry(Kind.TARGET, "Out", settings=settings)
    choices = choices_of(target, Entry(Kind.ENVIRONMENT, ""))
    [member] = journal.members(Kind.TARGET)
    return Admission(journal, member, choices, recipient=Recipient(True, "key"))


def given_lines(journal, *, ahead):
    """Returns what the target gets, and how many events were shaped ahead."""
    admission = admission_of(journal, SETTINGS)
    given = []
    shaped_count = 0
    for block in journal.blocks(None, 0):
        lines = decode_lines(block.data)
        source = admission.state_of(block.source, 0)
        results = admission.shaped_ahead(lines, source) if ahead else [NOT_SHAPED] * len(lines)
        for line, shaped in zip(lines, results, strict=True):
            if line.op == "create":
                source.declare(line)
            shaped_count += shaped is not NOT_SHAPED
            item = admission.given(line, source) if shaped is NOT_SHAPED else shaped
            given.append(item and json.loads(encode_event(item, key=True)))
    return given, shaped_count


@pytest.mark.parametrize("seed", range(2))
def test_a_mixed_stream_gives_the_same_either_way(plant, seed):
    chance = random.Random(seed)
    plant.target()
    plant.feed(description(chance, "EMP"), description(chance, "CARS"))
    plant.feed(*[event(chance) for _ in range(10 * SHAPED_AT_ONCE)])
    plant.run()
    with Journal(plant.folder) as journal:
        one_by_one, _ = given_lines(journal, ahead=False)
        at_once, shaped_count = given_lines(journal, ahead=True)
    assert shaped_count > SHAPED_AT_ONCE
    assert at_once == one_by_one


@pytest.fixture
def underway(plant):
    """An admission that has judged an insert of EMP, and the state of its source."""
    settings = {
        "@omit": "EMP.BIRTH",
        "@filter": [{"file": "EMP", "where": "ISN < 100"}],
        "@mapping": [{"file": "EMP", "field": "PAY", "as": "scale:2"}],
    }
    plant.target()
    # The field that is left out is the second, which the fast way calls f1.
    plant.feed(create(BIRTH="integer", PAY="float", f1="string"), insert(1))
    plant.run()
    with Journal(plant.folder) as journal:
        admission = admission_of(journal, settings)
        source = admission.state_of(next(iter(journal.blocks(None, 0))).source, 2)
        [line] = decode_lines(as_lines(insert(1)))
        admission.given(line, source)
        yield admission, source


def shaped_ahead(underway, *events):
    admission, source = underway
    return list(admission.shaped_ahead(decode_lines(as_lines(*events)), source))


@pytest.fixture
def slowly_mapped(monkeypatch):
    """The ISN of each record that takes the slow way."""
    numbers = []
    mapped = RecordMapper.mapped

    def note(mapper, record):
        numbers.append(record["ISN"])
        return mapped(mapper, record)

    monkeypatch.setattr(RecordMapper, "mapped", note)
    return numbers


def test_only_the_record_with_an_undeclared_field_takes_the_slow_way(underway, slowly_mapped):
    events = shaped_ahead(underway, insert(1), insert(2, NEW=1), insert(3))
    assert [event.data["ISN"] for event in events] == [1, 2, 3]
    assert slowly_mapped == [2]


def test_a_field_may_have_a_name_that_the_fast_way_uses(underway, slowly_mapped):
    [event] = shaped_ahead(underway, insert(1, BIRTH=5, f1="kept"))
    assert event.plain_data() == {"ISN": 1, "f1": "kept"}
    assert slowly_mapped == []


def test_a_record_that_the_filter_leaves_out_need_not_be_judged_again(underway):
    assert shaped_ahead(underway, insert(100)) == [None]


def test_a_line_that_may_yet_be_completed_is_not_shaped_ahead(underway):
    assert shaped_ahead(underway, insert(1) | {"unchanged": ["PAY"]}) == [NOT_SHAPED]


def test_an_unforeseen_error_waits_for_the_turn_of_its_line(underway):
    # An earlier version let such a number into the journal.
    faulty = b'{"op":"insert","file":"EMP","data":{"ISN":2,"PAY":1e-99999999999999999999}}\n'
    assert shaped_ahead(underway, insert(1), faulty) == [NOT_SHAPED, NOT_SHAPED]


def test_a_load_reads_no_large_records_ahead(underway):
    admission, source = underway
    lines = decode_lines(as_lines(*inserts(3, f1="x" * MOST_BYTES_AHEAD)))
    file = SimpleNamespace(source=source.id)
    records = (SimpleNamespace(file=file, line=line) for line in lines)
    next(with_shaped_events(records, admission, 2))
    assert len(list(records)) == 2
