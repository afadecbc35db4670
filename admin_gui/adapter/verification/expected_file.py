"""What a target should hold of one file: the kept records, through its selection."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from admin_gui.adapter.loads.given_files import GivenFile
from admin_gui.adapter.records.keys import Key, canonical_key
from admin_gui.adapter.records.snapshot import KeptRecord, Snapshot
from admin_gui.adapter.workers.admission import Admission
from admin_gui.sdk.event_format import Line
from admin_gui.sdk.events import Event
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
    ) -> None:
        self._snapshot = snapshot
        self._files = given.kept_files
        self._admission = admission
        self._on_record = on_record
        self.name = given.name
        self.position = snapshot.position
        self.completeness = given.completeness
        self.break_reason = given.break_reason
        self.count = snapshot.count(self._files)
        self._has_partial_records = False
        #: The file's `create`, as the target is given it.
        self.description = self._describe()
        types = {field.name: field.type for field in self.description.fields or ()}
        self._key_types = {name: types.get(name) for name in self.description.key}

    def events(self) -> Iterator[Event]:
        """Yields every record, as a `populate`."""
        for record in self.records():
            event = self.event_of(record)
            if event:
                self._on_record()
                yield event

    def records(self) -> Iterator[KeptRecord]:
        """Yields every record as it is kept, in `key_order`."""
        return self._snapshot.records(self._files)

    def never_known_fields(self, key: Key) -> Sequence[str]:
        """Returns the fields of a record taken so far that its source has never sent."""
        if not self._has_partial_records:
            return ()
        record = self._snapshot.record(self._files, key)
        return record.line.unchanged if record else ()

    def event_of(self, record: KeptRecord) -> Event | None:
        """Returns a kept record as the target is given it, or None if it is not."""
        if record.line.unchanged:
            self._has_partial_records = True
        return self._given(record.line, record.file.source)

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

    def _given(self, line: Line, source_id: int) -> Event | None:
        given = self._admission.given(line, self._admission.state_of(source_id, self.position))
        return given if isinstance(given, Event) else None

    def _describe(self) -> Event:
        declared = [file for file in self._files if file.create]
        file = (declared or self._files)[-1]
        description = self._given(file.sample_line, file.source)
        assert description is not None
        description.operation = "create"
        description.key = list(file.key or description.key)
        return description
