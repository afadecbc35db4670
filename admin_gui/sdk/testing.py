"""Tests that every target must pass, for its author's own pytest run.

    import json
    import pytest
    from admin_gui.sdk.testing import TargetConformance, sample_events
    from change_log import ChangeLog

    class TestChangeLog(TargetConformance):
        target_class = ChangeLog

        @pytest.fixture
        def parameters(self):                   # may use any other fixture, such as a server
            return {"file": "changes.jsonl"}    # typed, or as text; a relative path counts from `tmp_path`

        def read_back(self, harness):           # optional: the records that have arrived, oldest first
            path = harness.parameters["file"]
            return [json.loads(line)["data"] for line in path.read_text().splitlines()] if path.exists() else []

        def test_one_of_your_own(self, harness):
            with harness:                       # constructor, setParameter, isServiceOkay; close at the end
                harness.feed(sample_events())   # the operations, commit and flush, as the adapter calls them
            assert ...

A target that keeps the current state of each record, as a table does, also sets `mirrors = True`.
It must then honour `unchanged`, a change of key, `refresh` and `drop`.
Each test must start with nothing written: make `parameters` name a new table, topic or queue each time.
"""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import pytest

from admin_gui.sdk.errors import Permanent
from admin_gui.sdk.harness import Harness
from admin_gui.sdk.metadata import verified
from admin_gui.sdk.sample import sample_events
from admin_gui.sdk.target import IUserTarget

__all__ = ["Harness", "TargetConformance", "sample_events"]

_Events = list[dict[str, Any]]
#: No record of the sample has this ISN.
_NEW_KEY = 999_000_100


def _load_and_changes() -> tuple[_Events, _Events]:
    """The sample up to its first commit, and the rest after the `create`, which gives the records their types."""
    events = sample_events()
    end = events.index({"op": "commit", "tx": "1"}) + 1
    return events[:end], [events[0], *events[end:]]


class TargetConformance:
    """Extend it with a class whose name starts with `Test`."""

    target_class: ClassVar[type]
    #: True if an update replaces a record and a delete removes it. False if each change is added to those before.
    mirrors: ClassVar[bool] = False
    #: The fields that `read_back` gives. They are compared as text, by their names in any letter case.
    compared: ClassVar[Sequence[str]] = ("ISN", "NAME")

    @pytest.fixture
    def parameters(self) -> Mapping[str, Any]:
        return {}

    @pytest.fixture
    def properties(self) -> Sequence[Mapping[str, Any]]:
        """The rows of the property table."""
        return []

    @pytest.fixture
    def harness(
        self, parameters: Mapping[str, Any], properties: Sequence[Mapping[str, Any]], tmp_path: Path
    ) -> Harness:
        return Harness(self.target_class, parameters, tmp_path, properties=properties)

    def read_back(self, harness: Harness) -> Iterable[Mapping[str, Any]] | None:
        """The EMPLOYEES records at the destination; none if nothing was written. Called at most once in a test.

        Unless the target `mirrors`, the records of deletes may be among them or not.
        """
        return None

    def _texts(self, record: Mapping[str, Any]) -> tuple[str, ...]:
        values = {name.upper(): value for name, value in record.items()}
        return tuple(str(values.get(name.upper())) for name in self.compared)

    def _expect(self, harness: Harness, events: _Events, *, once: bool = True) -> None:
        if (records := self.read_back(harness)) is None:
            return
        found = [self._texts(record) for record in records]
        changes = [each for each in events if "data" in each]
        if self.mirrors:
            wanted = sorted(map(self._texts, _end_state(events)))
            assert sorted(found) == wanted, (
                f"The destination should hold {wanted}, but holds {sorted(found)}."
            )
            return
        wanted = [self._texts(each["data"]) for each in changes if each["op"] != "delete"]
        missing = Counter(wanted) - Counter(found)
        assert not missing, f"These records did not arrive: {list(missing)}. These did: {found}."
        assert not once or len(found) <= len(changes), (
            f"{len(changes)} changes arrived as {len(found)}: {found}."
        )

    def test_it_describes_itself_with_no_parameters_set(self) -> None:
        target, title = self.target_class(), self.target_class.__name__
        assert isinstance(target, IUserTarget), (
            f"{title} lacks a method of IUserTarget. Extend AbstractTarget."
        )
        name = target.getTargetTypeName()
        assert isinstance(name, str) and name.strip(), (
            f"getTargetTypeName must return a name, not {name!r}."
        )
        verified(target.getMetadata(), f"{title}.getMetadata")
        verified(target.getProperties(), f"{title}.getProperties", columns=True)

    def test_it_closes_although_it_never_started(self) -> None:
        """`close` is also called when a value was invalid, and `setParameter` was never reached."""
        self.target_class().close()

    def test_a_check_changes_nothing(self, harness: Harness) -> None:
        before, harness.checking = _files(harness.folder), True
        with harness:
            pass
        changed = sorted({str(path) for path, _ in before ^ _files(harness.folder)})
        assert not changed, f"With self.checking true, it changed {', '.join(changed)}."
        self._expect(harness, [])

    def test_the_sample_has_arrived_before_it_is_closed(self, harness: Harness) -> None:
        with harness:
            harness.feed(sample_events())
            self._expect(harness, sample_events())

    def test_it_takes_records_with_no_create_and_no_transaction(self, harness: Harness) -> None:
        bare = [
            {"op": each["op"], "file": each["file"], "data": each["data"]}
            for each in _records(sample_events())
        ]
        with harness:
            harness.feed(bare)
        self._expect(harness, bare)

    def test_it_keeps_awkward_text_and_takes_empty_fields(self, harness: Harness) -> None:
        create, *_ = events = sample_events()
        names = ['O\'HARA "JR"; --', "tab\tback\\slash\\N", "two\nlines, 100%", "Köln 😀 ${x}"]
        blank: dict[str, Any] = {**dict.fromkeys(events[1]["data"]), "LANG": [], "INCOME": []}
        records = [blank | {"ISN": number, "NAME": name} for number, name in enumerate(names, 1)]
        events = [
            create,
            *({"op": "insert", "file": "EMPLOYEES", "data": record} for record in records),
        ]
        with harness:
            harness.feed(events)
        self._expect(harness, events)

    def test_it_goes_on_after_a_command_that_it_does_not_know(self, harness: Harness) -> None:
        load, changes = _load_and_changes()
        commands = [
            {"op": "command", "command": "novel"},
            {"op": "command", "command": "novel", "file": "EMPLOYEES"},
        ]
        with harness:
            harness.feed([*load, *commands, *changes[1:]])
        self._expect(harness, sample_events())

    def _feed_after_the_load(self, harness: Harness, events: _Events) -> None:
        """The load comes in an earlier run, so that the target must act on what it has stored."""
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
        self._feed_after_the_load(harness, [_partial_update(_first_record())])

    def test_a_change_of_key_leaves_no_record_under_the_old_key(self, harness: Harness) -> None:
        old = _first_record()
        moved = {
            **old,
            "op": "update",
            "data": {**old["data"], "ISN": _NEW_KEY},
            "before": old["data"],
        }
        self._feed_after_the_load(harness, [moved])

    def test_a_change_of_key_takes_unchanged_fields_along(self, harness: Harness) -> None:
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
        create = sample_events()[0]
        command = {"op": "command", "command": name, "file": "EMPLOYEES"}
        self._feed_after_the_load(harness, [command, create, _first_record()])

    def test_a_refresh_of_another_file_removes_nothing(self, harness: Harness) -> None:
        self._feed_after_the_load(
            harness, [{"op": "command", "command": "refresh", "file": "VEHICLES"}]
        )

    def test_a_new_instance_goes_on_where_the_last_one_ended(self, harness: Harness) -> None:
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
        """A target that stores its position must then have each change once. Any other may have it twice."""
        load, changes = _load_and_changes()
        with harness:
            harness.feed(load)
            harness.feed(changes, flush=False)
        with harness:
            _expect_position(harness, harness.position)
            harness.feed(changes)
        self._expect(harness, sample_events(), once=hasattr(self.target_class, "stored_position"))

    @pytest.mark.parametrize("has_run", [False, True], ids=["new", "has_run"])
    def test_try_writes_but_moves_no_position(self, harness: Harness, has_run: bool) -> None:
        load, changes = _load_and_changes()
        if has_run:
            with harness:
                harness.feed(load)
        position, harness.trying = harness.position, True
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
    if hasattr(harness.target, "stored_position"):
        found = harness.stored_position
        assert found == position, f"stored_position should return {position!r}, not {found!r}."


def _files(folder: Path) -> set[tuple[Path, bytes | None]]:
    return {(path, path.read_bytes() if path.is_file() else None) for path in folder.rglob("*")}
