"""The changes to one file that a target has been handed since its comparison began."""

from __future__ import annotations

import copy
import sqlite3
from collections.abc import Callable, Iterator

from msgspec import Raw

from admin_gui.adapter.journal import reading
from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.shared_counters import Slot
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.records.keys import Key, canonical_key
from admin_gui.adapter.records.unchanged_values import UnchangedValues
from admin_gui.adapter.verification.expected_file import ExpectedFile
from admin_gui.adapter.workers.admission import Admission
from admin_gui.sdk.event_format import encode_json, is_clearing
from admin_gui.sdk.events import Command, Event


class ChangesInFlight:
    """Knows each state that a record may rightly have had while the target was read.

    The journal is read only once a record is asked for, so an equal file costs nothing.
    `admission` must be its own, since it takes in each `create` that is in flight.
    """

    def __init__(
        self,
        journal: Journal,
        target: Member,
        counters: memoryview,
        admission: Admission,
        file: ExpectedFile,
        unchanged_values: UnchangedValues,
        scratch: sqlite3.Connection,
        still_working: Callable[[], object],
    ) -> None:
        self._journal = journal
        self._target = target
        self._counters = counters
        self._admission = admission
        self._source_name = file.source_name
        self._given_name = file.description.file_name
        self._unchanged_values = unchanged_values
        self._scratch = scratch
        self._still_working = still_working
        self._start = file.position
        self._read_to = file.position
        #: The number of the last event that has emptied the file.
        self._emptied_at: int | None = None
        #: One event for each way in which stored data is to be read, with its number.
        self._templates: dict[object, tuple[int, Event]] = {}
        # A row without data stands for a record that is gone.
        scratch.execute("CREATE TABLE states (key, number, template, data)")
        scratch.execute("CREATE INDEX states_by_key ON states (key, number)")

    def later_states(self, key: Key) -> list[Event | None]:
        """Returns a record after each change so far, oldest first. None where it was gone.

        Call it after the record was read from the target.
        """
        self._catch_up()
        if self._read_to == self._start:
            return []
        query = "SELECT number, template, data FROM states WHERE key = ? ORDER BY number, rowid"
        rows = self._scratch.execute(query, [key]).fetchall()
        if self._emptied_at is not None:
            rows.append((self._emptied_at, None, None))
            rows.sort(key=lambda row: row[0])
        templates = dict(self._templates.values())
        return [_with_data(templates[index], data) if data else None for _, index, data in rows]

    def _catch_up(self) -> None:
        # What the target has been handed may be visible in it before its position has moved.
        handed_to = max(self._counters[Slot.POSITION], self._counters[Slot.LAST_HANDED] + 1)
        if handed_to <= self._read_to:
            return
        for excerpt in reading.onwards(self._journal, self._target, self._read_to):
            if excerpt.number >= handed_to:
                break
            self._still_working()
            if not excerpt.is_commit and excerpt.line.file in (self._source_name, None):
                self._take(excerpt)
        self._read_to = handed_to

    def _take(self, excerpt: reading.Excerpt) -> None:
        for item in self._given(excerpt):
            if item.file_name != self._given_name:
                continue
            if isinstance(item, Command):
                if is_clearing(excerpt.line):
                    self._emptied_at = excerpt.number
            elif item.operation != "create":
                self._note(item, excerpt.number)

    def _given(self, excerpt: reading.Excerpt) -> Iterator[Event | Command]:
        state = self._admission.state_of(excerpt.source, self._start)
        if excerpt.line.op == "create":
            state.declare(excerpt.line)
        lines = [excerpt.line]
        if excerpt.line.unchanged:
            lines = [self._unchanged_values.completed(excerpt.source, excerpt.number, excerpt.line)]
        elif not excerpt.line.file:
            lines = self._admission.for_each_file_name(excerpt.line, state)
        for line in lines:
            item = self._admission.given(line, state)
            if item is not None:
                yield item

    def _note(self, event: Event, number: int) -> None:
        record = event.plain_data()
        old_record = record | (event.plain_before() or {})
        key = canonical_key([record.get(name) for name in event.key])
        old_key = canonical_key([old_record.get(name) for name in event.key])
        insert = "INSERT INTO states VALUES (?, ?, ?, ?)"
        if old_key != key:
            self._scratch.execute(insert, [old_key, number, None, None])
        if event.operation == "delete":
            self._scratch.execute(insert, [key, number, None, None])
            return
        form = (id(event.fields), event.source, event.origin, tuple(event.unchanged))
        index, _ = self._templates.setdefault(form, (len(self._templates), event))
        self._scratch.execute(insert, [key, number, index, encode_json(record)])


def _with_data(template: Event, data: bytes) -> Event:
    event = copy.copy(template)
    event.operation = "populate"
    event.before = None
    event._data = Raw(data)
    return event
