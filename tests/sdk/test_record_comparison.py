"""A value that a store gives back in another type compares by what it means."""

from datetime import UTC, date, datetime, time
from decimal import Decimal

import pytest

from admin_gui.sdk.record_comparison import mismatches

NOON = datetime(2026, 6, 17, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("expected", "found"),
    [
        (Decimal("1.10"), "1.1"),
        (Decimal("0.1"), 0.1),
        (7, "7"),
        (7, b"7"),
        (0.1, Decimal("0.1")),
        (float("nan"), "NaN"),
        (True, "true"),
        (False, 0),
        (date(1965, 2, 27), "1965-02-27"),
        (date(1965, 2, 27), datetime(1965, 2, 27)),
        (time(12, 3), "12:03:00"),
        (NOON, "2026-06-17T14:00:00+02:00"),
        (NOON, datetime(2026, 6, 17, 12)),
        ("2026-06-17T12:00:00Z", NOON),
        (b"\xff", "/w=="),
        (b"\xff", memoryview(b"\xff")),
        ("Köln", "Köln".encode()),
        ([], None),
        (["A"], ("A",)),
        ([{"SALARY": Decimal("1.5")}], '[{"SALARY": 1.50}]'),
        ({"CITY": None}, None),
    ],
)
def test_these_are_the_same(expected, found):
    assert list(mismatches({"A": expected, "B": None}, {"A": found})) == []


@pytest.mark.parametrize(
    ("expected", "found"),
    [
        (Decimal("1.1"), "1.11"),
        (2**53 + 1, float(2**53)),
        (0, None),
        ("", None),
        ("007", 7),
        ("A", "A "),
        ("a", "A"),
        (7, "seven"),
        (True, 2),
        (date(1965, 2, 27), "1965-02-27T00:00:01"),
        (NOON, "2026-06-17T12:00:00+02:00"),
        (None, "left over"),
        (["A"], "A"),
    ],
)
def test_these_differ(expected, found):
    assert list(mismatches({"A": expected}, {"A": found})) == [("A", expected, found)]


def test_a_difference_is_named_down_to_the_occurrence():
    expected = {"INCOME": [{"SALARY": 1}, {"SALARY": 2}], "LANG": ["ENG"]}
    found = {"INCOME": [{"SALARY": 1}, {"SALARY": 3}], "LANG": ["ENG", "GER"]}
    assert list(mismatches(expected, found)) == [
        ("INCOME[2].SALARY", 2, 3),
        ("LANG[2]", None, "GER"),
    ]
