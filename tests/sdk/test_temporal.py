"""Dates, times and spans of time that Python's own types cannot hold."""

from datetime import date, time, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from admin_gui.sdk import Event, encode_event, read_events, temporal
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.temporal import OutOfRange


def read(field_type, text):
    """The event of a record that holds the text in a field, and in a list within a group."""
    group = {"name": "G", "fields": [{"name": "M", "type": field_type, "multiple": True}]}
    create = {"op": "create", "file": "F", "fields": [{"name": "X", "type": field_type}, group]}
    return list(
        read_events(
            [create, {"op": "insert", "file": "F", "data": {"X": text, "G": {"M": [text]}}}]
        )
    )


@pytest.mark.parametrize(
    ("field_type", "text", "spelling"),
    [
        ("date", "infinity", "infinity"),
        ("date", "-Infinity", "-infinity"),
        ("date", "10000-02-29", "+10000-02-29"),
        ("date", "0000-01-01", "0000-01-01"),
        ("timestamp", "+INFINITY", "infinity"),
        ("timestamp", "-0043-03-15 12:00Z", "-0043-03-15T12:00:00+00:00"),
        ("time", "24:00:00", "24:00:00"),
        ("time", "838:59:59", "838:59:59"),
        ("time", "-00:30:00.25", "-00:30:00.250000"),
    ],
)
def test_a_value_beyond_pythons_types_reaches_a_target_as_its_text_and_can_be_forwarded(
    field_type, text, spelling
):
    create, event = read(field_type, text)
    rewritten = Event("insert", "F", event.data)
    _, forwarded = read_events([encode_event(create), encode_event(rewritten)])
    for record in (event.data, forwarded.data, forwarded.plain_data()):
        for value in (record["X"], record["G"]["M"][0]):
            assert type(value) is OutOfRange
            assert value == spelling
            assert value.field_type == field_type


@pytest.mark.parametrize(
    ("field_type", "text"),
    [
        ("date", "0000-00-00"),
        ("date", "+10001-02-29"),
        ("time", "infinity"),
        ("time", "30:60:00"),
        ("time", "24"),
    ],
)
def test_what_is_no_date_or_time_at_all_is_still_refused(field_type, text):
    with pytest.raises(InvalidValue, match=f"The field X is declared {field_type}"):
        read(field_type, text)


@given(st.dates())
def test_a_count_of_days_within_pythons_years_is_a_date(day):
    assert temporal.date_after_1970((day - date(1970, 1, 1)).days) == day


@pytest.mark.parametrize(("days", "text"), [(2_932_897, "+10000-01-01"), (-719_163, "0000-12-31")])
def test_the_days_beside_pythons_years_are_named(days, text):
    assert temporal.date_after_1970(days) == text
    assert temporal.timestamp_after_1970(days * 86_400 * 10**6 + 1) == f"{text}T00:00:00.000001"


@given(
    st.timedeltas(timedelta(hours=-900), timedelta(hours=900)).filter(lambda span: span.days != 0)
)
def test_a_time_outside_one_day_keeps_its_length(span):
    text = temporal.time_after_midnight(span).isoformat()
    assert temporal.read_time(text).as_timedelta() == span


def test_a_time_within_one_day_is_a_time():
    assert temporal.time_after_midnight(timedelta(hours=23)) == time(23)
