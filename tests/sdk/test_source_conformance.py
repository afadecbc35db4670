"""The conformance tests for sources pass a sound source, and catch each kind of fault."""

import pytest

from admin_gui.sdk import AbstractReader, AdminError, Event, Number
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.testing import SourceConformance, SourceHarness

EXPECTED = [{"ISN": 1}, {"ISN": 2}, {"ISN": 3}]


class Counter(AbstractReader):
    can_peek = True

    def open(self, context):
        self.number = context.offset or 0

    def eof(self):
        return self.number >= 3

    def read(self, context):
        self.number += 1
        context.offset = self.number
        return {"op": "insert", "file": "F", "data": {"ISN": self.number}}


class TestCounter(SourceConformance):
    source_class = Counter

    @pytest.fixture
    def expected(self):
        return EXPECTED


class Forgetful(Counter):
    def open(self, context):
        self.number = 0


class Skipping(Counter):
    def open(self, context):
        self.number = context.offset + 1 if context.offset else 0


class Consuming(Counter):
    """Takes each record from its queue as it reads it."""

    def open(self, context):
        self.taken = self.environment_folder / "taken"
        self.number = int(self.taken.read_text()) if self.taken.exists() else 0

    def read(self, context):
        self.taken.write_text(str(self.number + 1))
        return super().read(context)


@pytest.mark.parametrize(
    ("source_class", "test"),
    [
        (Forgetful, "test_a_new_instance_goes_on_where_the_last_one_ended"),
        (Forgetful, "test_nothing_comes_again_once_all_is_stored"),
        (Skipping, "test_a_crash_before_the_acknowledgement_loses_nothing"),
        (Consuming, "test_what_the_journal_never_got_is_read_again"),
        (Consuming, "test_try_shows_the_first_records_and_takes_nothing"),
    ],
)
def test_a_faulty_source_fails(source_class, test, tmp_path):
    tests = type("Tests", (SourceConformance,), {"source_class": source_class})()
    with pytest.raises(AssertionError):
        getattr(tests, test)(SourceHarness(source_class, {}, tmp_path), EXPECTED)


def test_an_offset_that_json_cannot_hold_is_refused(tmp_path):
    class Odd(Counter):
        def read(self, context):
            context.offset = {1, 2}
            return Event("insert", "F", {"ISN": 1})

    with SourceHarness(Odd, {}, tmp_path) as harness:
        harness.read(1)
        with pytest.raises(AdminError, match="JSON cannot hold"):
            harness.store()


def test_a_source_that_neither_ends_nor_waits_is_told_so(tmp_path):
    class Spinning(AbstractReader):
        def eof(self):
            return False

    with SourceHarness(Spinning, {}, tmp_path) as harness:
        harness.time_limit = 0.01
        with pytest.raises(AdminError, match=r"context\.wait"):
            harness.read()


def test_a_broken_rule_keeps_the_source_from_opening(tmp_path):
    class Ruled(Counter):
        def getMetadata(self):
            return [Number("last", "Last", default=0)]

        def broken_rules(self, parameters):
            return {"last": "Too low."}

    harness = SourceHarness(Ruled, {}, tmp_path)
    with pytest.raises(InvalidValue, match=r"Last \(last\): Too low\."), harness:
        pass
