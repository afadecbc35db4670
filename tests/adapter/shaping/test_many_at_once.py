"""Records that are shaped many at once come out as they do one by one."""

import json
import random

import pytest

from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.workers.admission import SHAPED_AT_ONCE, Admission
from admin_gui.adapter.workers.choices import choices_of
from admin_gui.adapter.workers.selection import Recipient
from admin_gui.model.entries import Entry, Kind
from admin_gui.sdk import encode_event
from admin_gui.sdk.event_format import decode_lines
from tests.adapter.lines import create, insert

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
    return line


def given_lines(journal, *, ahead):
    """Returns what the target gets, and how many events were shaped ahead."""
    target = Entry(Kind.TARGET, "Out", settings=SETTINGS)
    choices = choices_of(target, Entry(Kind.ENVIRONMENT, ""))
    [member] = journal.members(Kind.TARGET)
    admission = Admission(journal, member, choices, recipient=Recipient(True, "key"))
    given = []
    shaped_count = 0
    for block in journal.blocks(None, 0):
        lines = decode_lines(block.data)
        source = admission.state_of(block.source, 0)
        results = admission.shaped_ahead(lines, source) if ahead else [None] * len(lines)
        for line, shaped in zip(lines, results, strict=True):
            if line.op == "create":
                source.declare(line)
            shaped_count += shaped is not None
            item = shaped or admission.given(line, source)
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
