"""What single events become under a filter and a mapping, and what is wrong with their rows."""

import hmac
import json
from datetime import date, datetime
from decimal import Decimal

import pytest

from admin_gui.adapter.shaping.masks import value_masker
from admin_gui.adapter.workers import trial_input
from admin_gui.adapter.workers.choices import choices_of
from admin_gui.adapter.workers.selection import Recipient
from admin_gui.model.entries import Entry, Kind
from admin_gui.model.known_names import KnownNames
from admin_gui.model.shaping.checks import shaping_faults
from admin_gui.sdk.errors import RecordRejected, SettingNeeded
from admin_gui.sdk.event_format import decode_line
from tests.adapter.lines import create, insert

USA = [{"file": "EMP", "where": "LAND = 'USA'"}]


def row(field="", conversion="", name="", file="EMP"):
    return {"file": file, "field": field, "name": name, "as": conversion}


def settings_of(**settings):
    return {f"@{key}": stored for key, stored in settings.items()}


def given(*events, mirrors=False, **settings):
    target = Entry(Kind.TARGET, "Out", settings=settings_of(**settings))
    choices = choices_of(target, Entry(Kind.ENVIRONMENT, ""))
    lines = [trial_input.Replayed("In", "", json.dumps(event)) for event in events]
    selection = trial_input.selection_for(lines, choices, recipient=Recipient(mirrors, "key"))
    return list(trial_input.selected(lines, selection))


def update(was, now):
    event = insert(1, op="update", LAND=now)
    return event | ({"before": {"ISN": 1, "LAND": was}} if was else {})


KEY = {"ISN": 1}
WHOLE = {"ISN": 1, "LAND": "USA"}


@pytest.mark.parametrize(
    ("event", "to_appender", "to_mirror"),
    [
        (insert(1, LAND="F"), None, None),
        (update("F", "D"), None, None),
        (update("F", "USA"), ("insert", WHOLE, None), ("insert", WHOLE, None)),
        (update("USA", "USA"), ("update", WHOLE, WHOLE), ("update", WHOLE, WHOLE)),
        (update("USA", "F"), ("delete", KEY, None), ("delete", KEY, None)),
        (update(None, "USA"), ("update", WHOLE, None), ("update", WHOLE, None)),
        (update(None, "F"), None, ("delete", KEY, None)),
        (insert(1, op="populate", LAND="F"), None, ("delete", KEY, None)),
        (insert(1, op="delete", LAND="F"), None, None),
        (insert(1, op="delete"), ("delete", KEY, None), ("delete", KEY, None)),
        (insert(1, op="delete", LAND=""), ("delete", KEY, None), ("delete", KEY, None)),
    ],
)
def test_records_enter_and_leave_a_filter(event, to_appender, to_mirror):
    for mirrors, expected in ((False, to_appender), (True, to_mirror)):
        events = given(event, filter=USA, mirrors=mirrors)
        found = [(each.operation, each.data, each.before) for each in events]
        assert found == ([expected] if expected else [])


def test_a_needed_field_that_nobody_has_stops_the_target():
    with pytest.raises(SettingNeeded, match="needs LAND of a record of EMP"):
        given(insert(1, op="update") | {"unchanged": ["LAND"]}, filter=USA)


@pytest.mark.parametrize(
    ("conversion", "value", "expected"),
    [
        ("natural-date", 716942, date(1962, 12, 4)),
        ("natural-date", 0, None),
        ("natural-time", 716942 * 864_000 + 36_001, datetime(1962, 12, 4, 1, 0, 0, 100_000)),
        ("yyyymmdd", "19621204", date(1962, 12, 4)),
        ("yyyymmdd", "00000000", None),
        ("days", 0, date(1970, 1, 1)),
        ("scale:2", -5, Decimal("-0.05")),
        ("scale:2", 10**40 + 1, Decimal("1" + "0" * 38 + ".01")),
    ],
)
def test_a_value_is_converted(conversion, value, expected):
    [event] = given(insert(1, X=value), mapping=[row("x", conversion)])
    assert event.data["X"] == expected


@pytest.mark.parametrize(
    ("conversion", "value"),
    [
        ("natural-date", 5),
        ("yyyymmdd", 19620231),
        ("days", 1.5),
        ("days", True),
        ("scale:2", "NaN"),
        ("columns:1", [1, 2]),
    ],
)
def test_a_value_that_does_not_fit_is_not_cut(conversion, value):
    with pytest.raises(RecordRejected, match=f"X of EMP .*not fit {conversion}"):
        given(insert(1, X=value), mapping=[row("X", conversion)])


@pytest.mark.parametrize("key", ["short", "long" * 40])
def test_a_mask_is_the_hmac_of_the_canonical_text(key):
    expected = hmac.new(key.encode(), b"7", "sha256").hexdigest()
    assert set(map(value_masker(key), [7, "7", Decimal("7.00"), 7.0])) == {expected}


def test_creates_keys_before_unchanged_and_commands_follow_the_mapping():
    declared = create(BIRTH="integer", NOTE="string")
    salary = {"name": "SALARY", "type": "integer"}
    declared["fields"].append({"name": "INCOME", "multiple": True, "fields": [salary]})
    change = insert(1, op="update", BIRTH=0, INCOME=[{"SALARY": 150}])
    change |= {"before": {"ISN": 2, "BIRTH": 716942}, "unchanged": ["NOTE"]}
    mapping = [
        row(name="PEOPLE"),
        row("ISN", name="ID"),
        row("NOTE", name="REMARK"),
        row("BIRTH", "natural-date"),
        row("INCOME", "columns:2"),
        row("INCOME.SALARY", "scale:2", "PAY"),
    ]
    refresh = {"op": "command", "command": "refresh", "file": "EMP"}
    described, event, command = given(declared, change, refresh, mapping=mapping)
    pay = [{"name": "PAY", "type": "decimal", "scale": 2}]
    assert described.fields == [
        {"name": "ID", "type": "integer"},
        {"name": "BIRTH", "type": "date"},
        {"name": "REMARK", "type": "string"},
        {"name": "INCOME_1", "fields": pay},
        {"name": "INCOME_2", "fields": pay},
    ]
    assert {described.file_name, event.file_name, command.file_name} == {"PEOPLE"}
    assert described.key == event.key == ["ID"]
    income = {"INCOME_1": {"PAY": Decimal("1.50")}, "INCOME_2": None}
    assert event.data == {"ID": 1, "BIRTH": None, **income}
    assert event.before == {"ID": 2, "BIRTH": date(1962, 12, 4)}
    assert event.unchanged == ["REMARK"]


def test_the_fast_way_for_declared_files_gives_what_the_other_does():
    types = {"T": "timestamp", "D": "decimal", "F": "float", "N": "integer", "X": "string"}
    declared = create(**types)
    members = create(**types)["fields"]
    declared["fields"] += [
        {"name": "G", "fields": members},
        {"name": "P", "fields": members, "multiple": True},
        {"name": "M", "type": "decimal", "multiple": True},
    ]
    values = {"T": "2026-06-17T14:00:00+02:00", "D": "1.50", "F": 0.5, "N": 716942, "X": "x"}
    group = values | {"ISN": 1}
    record = insert(1, **values, G=group, P=[values, None, {"N": None}], M=[1, None, 2.5])
    mapping = [row("T", "mask"), row("F", "scale:1"), row("G", "mask", "H"), row("M", "scale:1")]
    mapping += [row("P.N", "natural-date", "DAY"), row("P.D", name="E")]
    with_stranger = record | {"data": record["data"] | {"NEW": 1}}
    _, fast, slow = given(declared, record, with_stranger, mapping=mapping, omit="X")
    assert not isinstance(fast._data, dict)
    assert slow.data.pop("NEW") == 1
    assert fast.data == slow.data


def test_fields_that_no_row_lists_can_be_left_out():
    record = insert(1, A=1, LATER=2, G={"B": 3, "LATER": 4}, H={"C": 5})
    [event] = given(record, mapping=[row("*", "omit"), row("A"), row("G.B"), row("H")])
    assert event.data == {"ISN": 1, "A": 1, "G": {"B": 3}, "H": {"C": 5}}


def test_a_masked_field_that_a_create_no_longer_has_stops_the_target():
    events = [create(SSN="string"), create(SOCIAL="string")]
    with pytest.raises(SettingNeeded, match='without a field "SSN"'):
        given(*events, mapping=[row("SSN", "mask")])
    assert len(given(*events, mapping=[row("SSN", "mask")], confirmedNames="SSN")) == 2


def test_a_field_that_comes_later_under_a_given_name_stops_the_target():
    with pytest.raises(SettingNeeded, match="would both be called"):
        given(insert(1, A=1, B=2), mapping=[row("A", name="b")])


@pytest.mark.parametrize(
    ("settings", "place", "text"),
    [
        ({"filter": [*USA, {"file": "EMP", "where": "A ="}]}, (1, "where"), "cannot be read"),
        ({"filter": [{"file": "EMP", "where": "LANT = 1"}]}, (0, "where"), "Do you mean LAND?"),
        ({"filter": [{"file": "EPM", "where": "LAND = 1"}]}, (0, "file"), 'called "EPM"'),
        ({"mapping": [row("NAME", "upper")]}, (0, "as"), "no conversion"),
        ({"mapping": [row("NAME", name="land")]}, (0, "name"), "both be called"),
        ({"mapping": [row("NAME", name="X"), row("LAND", name="x")]}, (1, "name"), "Row 1 gives"),
        ({"mapping": [row(name="cars")]}, (0, "name"), "both be called"),
        ({"mapping": [row("NAME", "mask"), row("NAME", "days")]}, (1, "as"), "Row 1 converts"),
        ({"mapping": [row("ISN", "yyyymmdd")]}, (0, "as"), "part of the key"),
        ({"mapping": [row("NAME") | {"As": "mask"}]}, (0, "As"), "no such column"),
        ({"omit": "EMP.ISN"}, None, "A mirror needs ISN"),
    ],
)
def test_a_fault_is_found_at_its_row_and_column(settings, place, text):
    known = KnownNames()
    for declared in (create(NAME="string", LAND="string"), create("CARS")):
        known.learn(decode_line(json.dumps(declared)))
    fault = shaping_faults(settings_of(**settings), known, mirrors=True)[0]
    assert fault.cell == place
    assert text in fault.text
