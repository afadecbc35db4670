"""What a target should hold of one file: the kept records, through its selection."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from admin_gui.adapter.loads.given_files import GivenFile
from admin_gui.adapter.loads.given_keys import GivenKeys
from admin_gui.adapter.loads.shaped_records import with_shaped_events
from admin_gui.adapter.records.keys import Key, canonical_key
from admin_gui.adapter.records.snapshot import KeptRecord, Snapshot
from admin_gui.adapter.workers.admission import NOT_SHAPED, Admission, ShapedAhead
from admin_gui.sdk.events import Command, Event
from admin_gui.sdk.field_types import FIELD_TYPES
from admin_gui.sdk.record_comparison import value_text


class ExpectedFile:
    """The records of the kept files that reach a target under one name, at a snapshot's position.

    `on_record` is called for each record that is taken.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        given: GivenFile,
        admission: Admission,
        on_record: Callable[[], object],
        still_working: Callable[[], object],
    ) -> None:
        self._snapshot = snapshot
        self._files = given.kept_files
        self._admission = admission
        self._on_record = on_record
        self.name = given.name
        self.source_name = self._files[0].name
        self.position = snapshot.position
        self.completeness = given.completeness
        self.break_reason = given.break_reason
        self.count = snapshot.count(self._files)
        #: Of those taken so far, how many the filter leaves out.
        self.filtered_out = 0
        self._has_partial_records = False
        self._keys = GivenKeys(snapshot, self._files, admission, still_working)
        #: The file's `create`, as the target is given it.
        self.description = self._keys.description
        types = {field.name: field.type for field in self.description.fields or ()}
        self._key_types = {name: types.get(name) for name in self.description.key}

    def events(self) -> Iterator[Event]:
        """Yields every record, as a `populate`."""
        records = self._snapshot.records(self._files)
        for record, shaped in with_shaped_events(records, self._admission, self.position):
            event = self.event_of(record, shaped)
            self._on_record()
            if event:
                yield event

    def records(self) -> Iterator[tuple[Key, KeptRecord]]:
        """Yields every record as it is kept, with its key in the target, in their `key_order`."""
        return self._keys.records()

    def close(self) -> None:
        """Removes what it has listed."""
        self._keys.close()

    def is_filtered_out(self, key: Key) -> bool:
        """Tells whether a key is that of a kept record which the target is not to hold."""
        record = self._keys.record(key)
        return record is not None and self._given(record) is None

    def never_known_fields(self, key: Key) -> Sequence[str]:
        """Returns the fields of a record taken so far that its source has never sent."""
        if not self._has_partial_records:
            return ()
        record = self._keys.record(key)
        event = self._given(record) if record else None
        return event.unchanged if event else ()

    def event_of(self, record: KeptRecord, shaped: ShapedAhead = NOT_SHAPED) -> Event | None:
        """Returns a kept record as the target is given it, or None if it is not."""
        if record.line.unchanged:
            self._has_partial_records = True
        event = self._given(record) if shaped is NOT_SHAPED else _if_held(shaped)
        if event is None:
            self.filtered_out += 1
        return event

    def key_of(self, stored: Mapping[str, Any]) -> Key | None:
        """Returns the key of a record that was read back. None if no event could name it."""
        values = self.key_values(stored)
        return canonical_key(list(values.values())) if values else None

    def key_values(self, stored: Mapping[str, Any]) -> dict[str, Any] | None:
        """Returns the fields of such a record's key in their declared types, if they fit those."""
        values = {}
        for name, type_name in self._key_types.items():
            value = stored.get(name)
            if value is None:
                return None
            is_plain = type(value) is int and type_name == "integer"
            if type_name and not is_plain:
                try:
                    value = FIELD_TYPES[type_name].convert(value_text(value))
                except (ValueError, KeyError, ArithmeticError):
                    return None
            values[name] = value
        return values

    def _given(self, record: KeptRecord) -> Event | None:
        source = self._admission.state_of(record.file.source, self.position)
        return _if_held(self._admission.given(record.line, source))


def _if_held(given: Event | Command | None) -> Event | None:
    """Returns what a target is given for a kept record, if it is to hold that record."""
    if isinstance(given, Event) and given.operation != "delete":
        return given
    return None
