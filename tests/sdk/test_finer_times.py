"""A time that is finer than a microsecond is never cut unasked."""

import pytest

from admin_gui.sdk import encode_json
from admin_gui.sdk.event_format import FileSchemas
from admin_gui.sdk.finer_times import FinerTimes
from admin_gui.sdk.intake import Intake, SettingMissing
from tests.sdk.test_debezium import change, logical

WHOLE = "2026-06-17T12:03:18.123456000Z"
FINER = "2026-06-17T12:03:18.123456001Z"
FIELDS = [
    {"name": "at", "type": "timestamp"},
    {"name": "note", "type": "string"},
    {"name": "stays", "multiple": True, "fields": [{"name": "from", "type": "time"}]},
]
CREATE = {"op": "create", "file": "F", "fields": FIELDS}


def update(data, **more):
    return {"op": "update", "file": "F", "data": data, **more}


def take(events, **options):
    intake = Intake(FileSchemas(), **options)
    intake.take([encode_json(event) for event in events])
    return intake


@pytest.mark.parametrize(
    ("event", "name"),
    [
        (update({"at": FINER}), "at"),
        (update({"at": FINER.replace(".", ",")}), "at"),
        (update({"at": WHOLE}, before={"at": FINER}), "at"),
        (update({"at": FINER, "undeclared": 1}), "at"),
        (update({"stays": [None, {"from": "12:03:18.0000001"}]}), "stays.from"),
        (update({"stays": [{"from": "838:59:59.0000001"}]}), "stays.from"),
    ],
)
def test_a_finer_time_stops_and_names_its_field_and_the_setting(event, name):
    with pytest.raises(SettingMissing, match=f"^The field {name} of F .*cutTimes=true") as caught:
        take([CREATE, event])
    assert caught.value.index == 1


@pytest.mark.parametrize(
    "event", [update({"at": WHOLE}), update({"note": FINER}), update({"at": WHOLE}, time=FINER)]
)
def test_what_loses_no_digit_of_a_record_passes(event):
    assert len(take([CREATE, event]).lines) == 2


@pytest.mark.parametrize(
    ("name", "whole", "finer", "shown"),
    [
        ("NanoTimestamp", 1000, 1001, "1970-01-01T00:00:00.000001001"),
        ("NanoTimestamp", -1000, -1, "1969-12-31T23:59:59.999999999"),
        ("NanoTime", 0, 7, "00:00:00.000000007"),
        ("ZonedTimestamp", WHOLE, FINER, FINER),
        ("IsoTimestamp", WHOLE, FINER, FINER),
        ("IsoTime", "12:03:18.1234560Z", "12:03:18.1234561Z", "12:03:18.1234561Z"),
    ],
)
def test_so_does_one_from_debezium(name, whole, finer, shown):
    events = [change(value, logical(name)) for value in (whole, finer)]
    with pytest.raises(SettingMissing, match=f"x of items holds {shown},") as caught:
        take(events)
    assert caught.value.index == 1
    assert len(take(events, finer_times=FinerTimes.CUT).lines) == 3


def test_a_source_that_goes_on_as_before_warns_once():
    warnings = []
    events = [CREATE, update({"at": FINER}), update({"at": FINER})]
    intake = take(events, finer_times=FinerTimes.WARN, warn=warnings.append)
    assert intake.lines[1:] == [encode_json(event) for event in events[1:]]
    assert len(warnings) == 1


def test_the_source_itself_cuts_so_that_no_target_rounds():
    event = update({"at": "2026-06-17T12:03:18.123456789"})
    _, line = take([CREATE, event], finer_times=FinerTimes.CUT).lines
    assert b'"2026-06-17T12:03:18.123456"' in line
