"""Asks a mirror what it holds of one file, and finds the records that are not as expected."""

from __future__ import annotations

import copyreg
import pickle
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from admin_gui.adapter.records.keys import Key, key_order
from admin_gui.adapter.verification.expected_file import ExpectedFile
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.events import Event
from admin_gui.sdk.record_comparison import Mismatch, mismatches

StoredRecord = Mapping[str, Any]

#: Stands among the fields of a record that the target holds more than once.
_ROWS = "(rows)"


def _view_as_bytes(view: memoryview) -> Any:
    return bytes, (view.tobytes(),)


# Some drivers give bytes as a view, which pickle refuses.
copyreg.pickle(memoryview, _view_as_bytes)


class Discrepancy(NamedTuple):
    """A record that is not as it was at the target's position. A change may be in flight."""

    #: None if no event could name it.
    key: Key | None
    expected: StoredRecord | None
    found: StoredRecord | None


class MirrorReader:
    """Calls the optional methods by which a mirror is read. See docs/sdk.md."""

    def __init__(
        self, target: Any, on_record: Callable[[], object], still_working: Callable[[], object]
    ) -> None:
        self._target = target
        self._on_record = on_record
        self._still_working = still_working
        self._compares_by_itself = callable(getattr(target, "compare", None))
        #: Returns a record as the target should give it back.
        self.as_stored: Callable[[Event], StoredRecord]
        self.as_stored = getattr(target, "as_stored", None) or Event.plain_data

    def is_shared(self, description: Event) -> bool:
        """Tells whether others write where the target keeps a file."""
        is_shared = getattr(self._target, "is_shared", None)
        return bool(is_shared and is_shared(description))

    def mismatches(self, expected: StoredRecord, found: StoredRecord) -> list[Mismatch]:
        """Returns the values that differ. A target that compares by itself gives exact ones."""
        if not self._compares_by_itself:
            return list(mismatches(expected, found))
        names = {**expected, **found}
        pairs = [Mismatch(name, expected.get(name), found.get(name)) for name in names]
        return [pair for pair in pairs if pair.expected != pair.found]

    def discrepancies(
        self, file: ExpectedFile, scratch: sqlite3.Connection
    ) -> Iterator[Discrepancy]:
        """Yields each record that is missing, is not expected, or differs."""
        if self._compares_by_itself:
            return self._compared_by_target(file)
        return self._compared_here(file, scratch)

    def _compared_by_target(self, file: ExpectedFile) -> Iterator[Discrepancy]:
        for expected, found in self._target.compare(file.description, file.events()):
            key = file.key_of(found if expected is None else expected)
            yield Discrepancy(key, expected, found)

    def _compared_here(
        self, file: ExpectedFile, scratch: sqlite3.Connection
    ) -> Iterator[Discrepancy]:
        """Sorts what is read back on disk, and walks through it beside the kept records."""
        scratch.execute("CREATE TABLE found (key, record)")
        scratch.execute("CREATE INDEX found_by_key ON found (key)")
        scratch.executemany("INSERT INTO found VALUES (?, ?)", self._read_back(file))
        # SQLite's order is `key_order`, after the records that have no key.
        rows = scratch.execute("SELECT key, record FROM found ORDER BY key")
        row = next(rows, None)
        for key, record in file.records():
            self._still_working()
            while row and (row[0] is None or key_order(row[0]) < key_order(key)):
                yield Discrepancy(row[0], None, pickle.loads(row[1]))
                row = next(rows, None)
            event = file.event_of(record)
            if event is None:
                continue
            expected = self.as_stored(event)
            found = None
            copies = 0
            while row and row[0] == key:
                found = pickle.loads(row[1])
                copies += 1
                row = next(rows, None)
            if found and copies > 1:
                yield Discrepancy(key, {**expected, _ROWS: 1}, {**found, _ROWS: copies})
            elif found is None or any(mismatches(expected, found)):
                yield Discrepancy(key, expected, found)
        while row:
            yield Discrepancy(row[0], None, pickle.loads(row[1]))
            row = next(rows, None)

    def _read_back(self, file: ExpectedFile) -> Iterator[tuple[Key | None, bytes]]:
        for number, found in enumerate(self._target.read_back(file.description)):
            self._on_record()
            if number == 0:
                _refuse_other_form(found, file.description)
            yield file.key_of(found), pickle.dumps(dict(found))


def _refuse_other_form(found: object, description: Event) -> None:
    """Raises unless `read_back` gives dicts with the key, or all would count as missing."""
    if not isinstance(found, Mapping):
        raise AdminError(
            f"read_back gave a {type(found).__name__}. It must give each record as a dict."
        )
    lacking = [name for name in description.key if name not in found]
    if lacking:
        raise AdminError(
            f"read_back gave a record of {description.file_name} without {', '.join(lacking)}. "
            "Each must have the fields of its key, under the names in the description."
        )
