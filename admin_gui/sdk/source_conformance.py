"""Tests that every source must pass. Import them from `admin_gui.sdk.testing`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, TypeAlias

import pytest

from admin_gui.sdk.events import Event
from admin_gui.sdk.metadata import verified
from admin_gui.sdk.reader import AbstractReader
from admin_gui.sdk.source_harness import SourceHarness

_Records: TypeAlias = Sequence[Mapping[str, Any]]


class SourceConformance:
    """Holds the tests. Extend it with a class whose name starts with `Test`."""

    source_class: ClassVar[type[AbstractReader]]

    @pytest.fixture
    def parameters(self) -> Mapping[str, Any]:
        """Returns the source's values by key. They name an input of its own for each test."""
        return {}

    @pytest.fixture
    def expected(self) -> _Records:
        """Returns the records in that input, oldest first, with some or all of their fields."""
        pytest.fail("Define the fixture `expected`: the records that the source should read.")

    @pytest.fixture
    def harness(self, parameters: Mapping[str, Any], tmp_path: Path) -> SourceHarness:
        """Returns a harness for the source, which is not opened yet."""
        return SourceHarness(self.source_class, parameters, tmp_path)

    def test_it_describes_itself_with_no_parameters_set(self) -> None:
        """A scan of the package asks for the name and the parameters before any value is set."""
        source = self.source_class()
        class_name = self.source_class.__name__
        assert isinstance(source, AbstractReader), f"{class_name} must extend AbstractReader."
        name = source.getTargetTypeName()
        is_name = isinstance(name, str) and name.strip()
        assert is_name, f"getTargetTypeName must return a name, not {name!r}."
        verified(source.getMetadata(), f"{class_name}.getMetadata")
        verified(source.getProperties(), f"{class_name}.getProperties", columns=True)

    def test_it_closes_although_it_never_started(self) -> None:
        """`close` is also called when a value was invalid, and `open` was not reached."""
        self.source_class().close()

    def test_it_reads_each_record_once_and_in_order(
        self, harness: SourceHarness, expected: _Records
    ) -> None:
        """Then it ends, or says with `context.wait` that there is nothing more for now."""
        with harness:
            _require_same(_read_all(harness, len(expected)), expected)

    def test_a_check_takes_nothing(self, harness: SourceHarness, expected: _Records) -> None:
        """Check and Test open a source beside the one that is running."""
        harness.checking = True
        with harness:
            pass
        harness.checking = False
        with harness:
            _require_same(_read_all(harness, len(expected)), expected)

    def test_try_shows_the_first_records_and_takes_nothing(
        self, harness: SourceHarness, expected: _Records
    ) -> None:
        """Try reads with `checking` true, and never calls `acknowledge`."""
        source = self.source_class()
        if not source.can_peek and not getattr(source, "can_browse", False):
            pytest.skip("The source cannot be read without moving it, so Try refuses it.")
        harness.checking = True
        with harness:
            first = _read_records(harness, 1)
        _require_same(first, expected[: max(len(first), 1)])
        harness.checking = False
        with harness:
            _require_same(_read_all(harness, len(expected)), expected)

    def test_a_new_instance_goes_on_where_the_last_one_ended(
        self, harness: SourceHarness, expected: _Records
    ) -> None:
        """The adapter makes a new instance at each start, and after each failure."""
        with harness:
            first = _read_records(harness, 1)
            harness.store()
        with harness:
            rest = _read_all(harness, len(expected) - len(first))
        _require_same(first + rest, expected)

    def test_nothing_comes_again_once_all_is_stored(
        self, harness: SourceHarness, expected: _Records
    ) -> None:
        """The offset after the last record must say that it has been read."""
        with harness:
            _read_all(harness, len(expected))
        with harness:
            again = _read_all(harness, 0)
        assert not again, f"After a restart, these records came again: {again}."

    def test_what_the_journal_never_got_is_read_again(
        self, harness: SourceHarness, expected: _Records
    ) -> None:
        """Until `acknowledge`, a source must not let go of anything."""
        with harness:
            _read_records(harness, 1)
        with harness:
            _require_same(_read_all(harness, len(expected)), expected)

    def test_a_crash_before_the_acknowledgement_loses_nothing(
        self, harness: SourceHarness, expected: _Records
    ) -> None:
        """A source that cannot seek may then repeat what the journal holds, but skip nothing."""
        with harness:
            first = _read_records(harness, 1)
            harness.store(acknowledge=False)
        missing = len(expected) - len(first)
        with harness:
            rest = _read_all(harness, missing)
        _require_same(rest, expected[len(expected) - max(len(rest), missing) :])


def _records(items: Iterable[object]) -> list[Mapping[str, Any]]:
    return [item.data for item in items if isinstance(item, Event) and item.operation != "create"]


def _read_records(harness: SourceHarness, count: int) -> list[Mapping[str, Any]]:
    """Reads at least so many records, unless the source ends before."""
    records: list[Mapping[str, Any]] = []
    while len(records) < count and not harness.source.eof():
        records += _records(harness.read(1))
    return records


def _read_all(harness: SourceHarness, count: int) -> list[Mapping[str, Any]]:
    """Waits for so many records, and then takes any more that come without a pause.

    It stores them as they come, since a broker may send no more until it hears of that.
    """
    records: list[Mapping[str, Any]] = []
    while len(records) < count and not harness.source.eof():
        records += _read_records(harness, 1)
        harness.store()
    return records + _records(harness.read())


def _require_same(found: _Records, expected: _Records) -> None:
    """Compares the fields that the expected records have, as text."""
    assert len(found) == len(expected), (
        f"It should give {len(expected)} records, but gave {len(found)}: {found}."
    )
    for number, (record, wanted) in enumerate(zip(found, expected, strict=True), start=1):
        for name, value in wanted.items():
            assert str(record.get(name)) == str(value), (
                f"Record {number} should have {value!r} in {name}, but is {record}."
            )
