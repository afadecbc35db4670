"""Tests that every target or source must pass, for its author's own pytest run.

    import json
    import pytest
    from admin_gui.sdk.testing import TargetConformance, sample_events
    from change_log import ChangeLog

    class TestChangeLog(TargetConformance):
        target_class = ChangeLog

        # It may use any other fixture, such as a server. Values are typed, or text, and a
        # relative path counts from `tmp_path`.
        @pytest.fixture
        def parameters(self):
            return {"file": "changes.jsonl"}

        # Optional: the records that have arrived, oldest first.
        def read_back(self, harness):
            path = harness.parameters["file"]
            if not path.exists():
                return []
            return [json.loads(line)["data"] for line in path.read_text().splitlines()]

        def test_one_of_your_own(self, harness):
            with harness:  # constructor, setParameter, isServiceOkay; close at the end
                harness.feed(sample_events())  # the calls, as the adapter makes them
            assert ...

A target that keeps the current state of each record, as a table does, also sets `mirrors = True`.
It must then honour `unchanged`, a change of key, `refresh` and `drop`. Each test must start with
nothing written: make `parameters` name a new table, topic or queue each time.

`SourceConformance` and `SourceHarness` do the same for a source.
"""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import pytest

from admin_gui.sdk.errors import Permanent
from admin_gui.sdk.feeding import has_stored_position
from admin_gui.sdk.harness import Harness
from admin_gui.sdk.metadata import verified
from admin_gui.sdk.sample import sample_events
from admin_gui.sdk.source_conformance import SourceConformance
from admin_gui.sdk.source_harness import SourceHarness
from admin_gui.sdk.target import IUserTarget

__all__ = ["Harness", "SourceConformance", "SourceHarness", "TargetConformance", "sample_events"]

_Events = list[dict[str, Any]]
#: No record of the sample has this ISN.
_NEW_KEY = 999_000_100


def _load_and_changes() -> tuple[_Events, _Events]:
    """Returns the sample up to its first commit, and the rest. Each begins with the `create`."""
    events = sample_events()
    end = events.index({"op": "commit", "tx": "1"}) + 1
    return events[:end], [events[0], *events[end:]]


class TargetConformance:
    """Holds the tests. Extend it with a class whose name starts with `Test`."""

    target_class: ClassVar[type]
    #: True if an update replaces a record and a delete removes it. False if each change is added
    #: to those before.
    mirrors: ClassVar[bool] = False
    #: The fields that `read_back` gives. They are compared as text, by name in any letter case.
    compared: ClassVar[Sequence[str]] = ("ISN", "NAME")

    @pytest.fixture
    def parameters(self) -> Mapping[str, Any]:
        """Returns the target's values by key."""
        return {}

    @pytest.fixture
    def properties(self) -> Sequence[Mapping[str, Any]]:
        """Returns the rows of the property table."""
        return []

    @pytest.fixture
    def harness(
        self, parameters: Mapping[str, Any], properties: Sequence[Mapping[str, Any]], tmp_path: Path
    ) -> Harness:
        """Returns a harness for the target, which is not started yet."""
        return Harness(self.target_class, parameters, tmp_path, properties=properties)

    def read_back(self, harness: Harness) -> Iterable[Mapping[str, Any]] | None:
        """Returns the EMPLOYEES records at the destination, or an empty list if there are none.

        It is called at most once in a test. Unless the target `mirrors`, the records of deletes
        may be among them or not.
        """
        return None

    def _texts(self, record: Mapping[str, Any]) -> tuple[str, ...]:
        values = {name.upper(): value for name, value in record.items()}
        return tuple(str(values.get(name.upper())) for name in self.compared)

    def _expect(self, harness: Harness, events: _Events, *, once: bool = True) -> None:
        """Asserts that the destination holds what these events leave there."""
        records = self.read_back(harness)
        if records is None:
            return
        found = [self._texts(record) for record in records]
        if self.mirrors:
            found.sort()
            wanted = sorted(map(self._texts, _end_state(events)))
            assert found == wanted, f"The destination should hold {wanted}, but holds {found}."
            return
        changes = _records(events)
        wanted = [self._texts(change["data"]) for change in changes if change["op"] != "delete"]
        missing = Counter(wanted) - Counter(found)
        assert not missing, f"These records did not arrive: {list(missing)}. These did: {found}."
        if once:
            message = f"{len(changes)} changes arrived as {len(found)}: {found}."
            assert len(found) <= len(changes), message

    def test_it_describes_itself_with_no_parameters_set(self) -> None:
        """A scan of the package asks for the name and the parameters before any value is set."""
        target = self.target_class()
        class_name = self.target_class.__name__
        assert isinstance(target, IUserTarget), (
            f"{class_name} lacks a method of IUserTarget. Extend AbstractTarget."
        )
        name = target.getTargetTypeName()
        is_name = isinstance(name, str) and name.strip()
        assert is_name, f"getTargetTypeName must return a name, not {name!r}."
        verified(target.getMetadata(), f"{class_name}.getMetadata")
        verified(target.getProperties(), f"{class_name}.getProperties", columns=True)

    def test_it_closes_although_it_never_started(self) -> None:
        """`close` is also called when a value was invalid, and `setParameter` was not reached."""
        self.target_class().close()

    def test_a_check_changes_nothing(self, harness: Harness) -> None:
        """Check and Test start a target beside the one that is running."""
        before = _contents(harness.folder)
        harness.checking = True
        with harness:
            pass
        after = _contents(harness.folder)
        changed = sorted({str(path) for path, _ in before ^ after})
        assert not changed, f"With self.checking true, it changed {', '.join(changed)}."
        self._expect(harness, [])

    def test_the_sample_has_arrived_before_it_is_closed(self, harness: Harness) -> None:
        """Data counts as durable after `commit` or `flush`, and a crash calls no `close`."""
        with harness:
            harness.feed(sample_events())
            self._expect(harness, sample_events())

    def test_it_takes_records_with_no_create_and_no_transaction(self, harness: Harness) -> None:
        """Not every source describes its files, or has transactions."""
        bare = [
            {"op": each["op"], "file": each["file"], "data": each["data"]}
            for each in _records(sample_events())
        ]
        with harness:
            harness.feed(bare)
        self._expect(harness, bare)

    def test_it_keeps_awkward_text_and_takes_empty_fields(self, harness: Harness) -> None:
        """Text may hold quotes, backslashes and line breaks, and any field may be null."""
        create = sample_events()[0]
        names = ['O\'HARA "JR"; --', "tab\tback\\slash\\N", "two\nlines, 100%", "Köln 😀 ${x}"]
        blank: dict[str, Any] = {**dict.fromkeys(_first_record()["data"]), "LANG": [], "INCOME": []}
        records = [blank | {"ISN": number, "NAME": name} for number, name in enumerate(names, 1)]
        inserts = [{"op": "insert", "file": "EMPLOYEES", "data": record} for record in records]
        events = [create, *inserts]
        with harness:
            harness.feed(events)
        self._expect(harness, events)

    def test_it_goes_on_after_a_command_that_it_does_not_know(self, harness: Harness) -> None:
        """A target is handed every command, also those that do not concern it."""
        load, changes = _load_and_changes()
        commands = [
            {"op": "command", "command": "novel"},
            {"op": "command", "command": "novel", "file": "EMPLOYEES"},
        ]
        with harness:
            harness.feed([*load, *commands, *changes[1:]])
        self._expect(harness, sample_events())

    def _feed_after_the_load(self, harness: Harness, events: _Events) -> None:
        """Feeds the load in an earlier run, so that the target must act on what it has stored."""
        load, _ = _load_and_changes()
        create = load[0]
        with harness:
            harness.feed(load)
        with harness:
            harness.feed([create, *events])
        if self.mirrors:
            self._expect(harness, [*load, *events])
        else:
            # It may write these events in any form, but what it wrote before must stay.
            self._expect(harness, load, once=False)

    def test_a_field_that_is_named_as_unchanged_keeps_its_value(self, harness: Harness) -> None:
        """Such a field is missing from the record, but is not null."""
        self._feed_after_the_load(harness, [_partial_update(_first_record())])

    def test_a_change_of_key_leaves_no_record_under_the_old_key(self, harness: Harness) -> None:
        """The old key is in `event.before`."""
        old = _first_record()
        moved = {
            **old,
            "op": "update",
            "data": {**old["data"], "ISN": _NEW_KEY},
            "before": old["data"],
        }
        self._feed_after_the_load(harness, [moved])

    def test_a_change_of_key_takes_unchanged_fields_along(self, harness: Harness) -> None:
        """Their values are stored under the old key."""
        moved = _partial_update(_first_record())
        moved["before"] = dict(moved["data"])
        moved["data"]["ISN"] = _NEW_KEY
        self._feed_after_the_load(harness, [moved])

    def test_an_insert_with_unchanged_fields_keeps_them_or_stops(self, harness: Harness) -> None:
        """Debezium reports a change of key as a delete, and an insert that lacks large values."""
        old = _first_record()
        deleted = {**old, "op": "delete", "data": {"ISN": old["data"]["ISN"]}}
        inserted = {**_partial_update(old), "op": "insert"}
        inserted["data"]["ISN"] = _NEW_KEY
        with contextlib.suppress(Permanent):
            self._feed_after_the_load(harness, [deleted, inserted])

    @pytest.mark.parametrize("name", ["refresh", "drop"])
    def test_a_command_removes_the_earlier_records_of_its_file(
        self, harness: Harness, name: str
    ) -> None:
        """After `refresh` or `drop`, the file has only the records that come later."""
        create = sample_events()[0]
        command = {"op": "command", "command": name, "file": "EMPLOYEES"}
        self._feed_after_the_load(harness, [command, create, _first_record()])

    def test_a_refresh_of_another_file_removes_nothing(self, harness: Harness) -> None:
        """A command concerns only the file that it names."""
        refresh = {"op": "command", "command": "refresh", "file": "VEHICLES"}
        self._feed_after_the_load(harness, [refresh])

    def test_verify_data_finds_it_equal(self, harness: Harness) -> None:
        """A target's own `read_back` gives every record of one file, while `checking` is true."""
        if getattr(self.target_class, "read_back", None) is None:
            pytest.skip("The target has no read_back, so it cannot be verified.")
        events = sample_events()
        other_file = {"op": "insert", "file": "VEHICLES", "data": {"ISN": _NEW_KEY}}
        with harness:
            harness.feed([*events, other_file])
        populates = [{**_first_record(), "data": record} for record in _end_state(events)]
        harness.checking = True
        with harness:
            differences = harness.differences([events[0], *populates])
        assert not differences, f"Verify Data would report: {'; '.join(differences)}."

    def test_a_new_instance_goes_on_where_the_last_one_ended(self, harness: Harness) -> None:
        """The adapter makes a new instance at each start, and after each failure."""
        load, changes = _load_and_changes()
        with harness:
            assert harness.stored_position is None, (
                f"Before any flush it has the position {harness.stored_position}."
            )
            harness.feed(load)
        with harness:
            _expect_position(harness, harness.position)
            harness.feed(changes)
        self._expect(harness, sample_events())

    def test_what_a_failure_cut_short_can_be_sent_again(self, harness: Harness) -> None:
        """A target that stores its position then has each change once. Others may have it twice."""
        load, changes = _load_and_changes()
        with harness:
            harness.feed(load)
            harness.feed(changes, flush=False)
        with harness:
            _expect_position(harness, harness.position)
            harness.feed(changes)
        self._expect(harness, sample_events(), once=has_stored_position(self.target_class))

    @pytest.mark.parametrize("has_run", [False, True], ids=["new", "has_run"])
    def test_try_writes_but_moves_no_position(self, harness: Harness, has_run: bool) -> None:
        """Try's events are not in the journal, so no position may count them."""
        load, changes = _load_and_changes()
        if has_run:
            with harness:
                harness.feed(load)
        position = harness.position
        harness.trying = True
        with harness:
            harness.feed(changes if has_run else sample_events())
        harness.trying = False
        with harness:
            _expect_position(harness, position)
        self._expect(harness, sample_events())


def _records(events: _Events) -> _Events:
    return [each for each in events if "data" in each]


def _first_record() -> dict[str, Any]:
    """Returns the first record of the sample's load, as a transaction of its own."""
    event = _records(sample_events())[0]
    del event["tx"]
    return event


def _partial_update(event: dict[str, Any]) -> dict[str, Any]:
    """Returns an update of that record's city, which names all its other fields as unchanged."""
    data = {"ISN": event["data"]["ISN"], "CITY": "LEEDS"}
    unchanged = [name for name in event["data"] if name not in data]
    return {**event, "op": "update", "data": data, "unchanged": unchanged}


def _end_state(events: _Events) -> list[dict[str, Any]]:
    """Returns the EMPLOYEES records that a mirror holds after these events."""
    records: dict[int, dict[str, Any]] = {}
    old: dict[str, Any] = {}
    for event in events:
        if event.get("command") in ("refresh", "drop") and event["file"] == "EMPLOYEES":
            records.clear()
        if "data" not in event:
            continue
        data = event["data"]
        before = event.get("before") or data
        # An insert's unchanged fields are those of the record that was deleted just before.
        old = records.pop(before["ISN"], old)
        if event["op"] != "delete":
            kept = {name: old[name] for name in event.get("unchanged", ())}
            records[data["ISN"]] = kept | data
    return list(records.values())


def _expect_position(harness: Harness, position: str | None) -> None:
    if has_stored_position(harness.target):
        found = harness.stored_position
        assert found == position, f"stored_position should return {position!r}, not {found!r}."


def _contents(folder: Path) -> set[tuple[Path, bytes | None]]:
    """Returns each path in a folder, with the content if it is a file's."""
    return {(path, path.read_bytes() if path.is_file() else None) for path in folder.rglob("*")}
