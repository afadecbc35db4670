"""Finds what has happened to some records since their events were set aside.

The journal may be trimmed long before an unreadable line is mended, and until then nobody knows
its key. So while one waits, the key of every change is noted in a table. If that outgrows its
room it is dropped, and only the journal can tell.
"""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from admin_gui.adapter.journal import reading
from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.schemas import schemas_at
from admin_gui.adapter.journal.store import BEYOND_END, Journal
from admin_gui.adapter.records.keys import key_reader
from admin_gui.adapter.set_aside import items
from admin_gui.adapter.set_aside.items import Item
from admin_gui.model.set_aside import ItemState
from admin_gui.sdk.event_format import RECORD_OPERATIONS, FileSchemas, Line, is_clearing, origin_of
from admin_gui.sdk.origins import may_be_same

#: In the place of a key: a `refresh` or a `drop`, a `create`, and a record that has no key.
CLEARED = "cleared"
DECLARED = "declared"
NO_KEY = "no key"
#: The noted changes take no more than about this, and no more than half the free disk.
ROOM_BYTES = 256 * 2**20
_TABLES = (
    """CREATE TABLE IF NOT EXISTS later_changes (
        file TEXT, key TEXT, origin TEXT, source INTEGER, subscription TEXT, unchanged TEXT,
        is_carried_on INTEGER, position INTEGER, item INTEGER,
        PRIMARY KEY (file, key, origin, source, subscription, unchanged, is_carried_on))
        WITHOUT ROWID""",
    "CREATE TABLE IF NOT EXISTS later_changes_size AS SELECT 0 AS bytes",
    """CREATE TRIGGER IF NOT EXISTS later_change_added AFTER INSERT ON later_changes BEGIN
        UPDATE later_changes_size SET bytes = bytes + 32 + length(
            CAST(new.file || new.key || new.origin || new.subscription || new.unchanged AS BLOB));
        END""",
)
_UPSERT = """
    INSERT INTO later_changes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET position = excluded.position, item = excluded.item
    WHERE (excluded.position, excluded.item) > (position, item)"""


class Moment(NamedTuple):
    """When a change was committed. An item sorts before the journal's event at its position."""

    position: int
    item: int = BEYOND_END


class KeyChange(NamedTuple):
    """A change of one record, or of a whole file. A text that is not known is empty."""

    file: str
    key: str
    origin: str
    source: int
    subscription: str
    #: As JSON, the fields that it has left as they were.
    unchanged: str
    #: Whether it has taken the record to another key, with values that it does not tell.
    is_carried_on: bool
    position: int
    item: int


def keys_of(line: Line, schemas: FileSchemas) -> list[str]:
    """Returns the key of what a line changes, and for a change of key then the former one."""
    if line.op == "create":
        return [DECLARED]
    if line.op not in RECORD_OPERATIONS:
        return [CLEARED] if is_clearing(line) else []
    schema = schemas.schema_of(line)
    read_key = key_reader(tuple(line.key or schema.key), schema.fields)
    keys = [read_key(record) for record in (line.data, line.before) if record]
    known = [repr(key) for key in dict.fromkeys(keys) if key is not None]
    return known or [NO_KEY]


def removes_record(line: Line, schemas: FileSchemas) -> bool:
    """Tells whether a line leaves some key without a record."""
    if line.op == "delete" or is_clearing(line):
        return True
    return bool(line.before) and len(keys_of(line, schemas)) > 1


def changes_of(line: Line, schemas: FileSchemas, source_id: int, at: Moment) -> Iterator[KeyChange]:
    """Yields what a line changes."""
    file = (line.file or "").casefold()
    origin = origin_of(line) or ""
    unchanged = sorted(line.unchanged)
    is_carried_on = False
    for key in keys_of(line, schemas):
        if key == NO_KEY:
            return  # it has changed no record that can be named
        subscription = line.subscription or ""
        kept = json.dumps(unchanged)
        yield KeyChange(file, key, origin, source_id, subscription, kept, is_carried_on, *at)
        is_carried_on = bool(unchanged)
        unchanged = []  # nothing stays under a former key


def _in_journal(journal: Journal, source: Member, start: int) -> Iterator[KeyChange]:
    schemas = schemas_at(journal, source, start)
    for excerpt in reading.onwards(journal, source._replace(source=source.id), start):
        if excerpt.line.op == "create":
            schemas.declare(excerpt.line)
        yield from changes_of(excerpt.line, schemas, source.id, Moment(excerpt.number))


def _at_first_moment(change: KeyChange, resent: list[Item]) -> KeyChange:
    """Dates a change that was resent from when it was set aside."""
    for item in resent:
        if item.resent_first <= change.position < item.resent_end:
            return change._replace(position=item.first, item=item.id)
    return change


def are_noted(journal: Journal) -> bool:
    """Tells whether changes are to be noted, since an unreadable line waits to be mended."""
    if not items.is_in_use(journal):
        return False
    query = """
        SELECT 1 FROM set_aside
        WHERE state = ? AND json_extract(CAST(item AS TEXT), '$.has_later_changes') LIMIT 1"""
    return bool(journal.value(query, ItemState.WAITING))


def note(journal: Journal, source: Member, start: int) -> None:
    """Notes the changes that a source has just written, from a position on."""
    note_changes(journal, _in_journal(journal, source, start))
    size = journal.value("SELECT bytes FROM later_changes_size")
    if size > min(ROOM_BYTES, (shutil.disk_usage(journal.folder).free + size) // 2):
        for item in items.select(journal, [ItemState.WAITING]):
            item.has_later_changes = False
            items.save(journal, item)
    forget_unless_needed(journal)


def note_changes(journal: Journal, changes: Iterable[KeyChange]) -> None:
    """Notes changes, unless later ones of the same kind are noted already."""
    for statement in _TABLES:
        journal.execute(statement)
    journal.sql.executemany(_UPSERT, changes)


def forget_unless_needed(journal: Journal) -> None:
    """Drops the noted changes once no unreadable line waits."""
    if not are_noted(journal):
        journal.execute("DROP TABLE IF EXISTS later_changes")
        journal.execute("DROP TABLE IF EXISTS later_changes_size")


class LaterChanges:
    """Gathers the changes that bear on some lines."""

    def __init__(self, lines: Iterable[Line], schemas: FileSchemas) -> None:
        #: By file and key. The empty file stands for a command that names none.
        self._changes: dict[tuple[str, str], list[KeyChange]] = {("", CLEARED): []}
        #: The files that the lines clear, of which any change bears on them.
        self._cleared_files: set[str] = set()
        for line in lines:
            file = (line.file or "").casefold()
            for key in [*keys_of(line, schemas), CLEARED]:
                self._changes[file, key] = []
            if is_clearing(line):
                self._cleared_files.add(file)
        #: The last change of any file that the lines clear.
        self.last_in_cleared_files = Moment(-1)

    def read_noted(self, journal: Journal) -> None:
        """Takes in the changes that have been noted."""
        query = "SELECT * FROM later_changes WHERE file = ? AND key = ?"
        for file, key in self._changes:
            self._take(map(KeyChange._make, journal.execute(query, file, key)))
        query = "SELECT * FROM later_changes WHERE ? IN ('', file) ORDER BY position DESC LIMIT 1"
        for file in self._cleared_files:
            self._take(map(KeyChange._make, journal.execute(query, file)))

    def read_journal(self, journal: Journal, sources: Iterable[Member], start: int) -> bool:
        """Takes in the changes from a position on. Returns whether the journal has them all."""
        resent = [item for item in items.select(journal, [ItemState.RESENT]) if item.resent_end]
        for source in sources:
            changes = _in_journal(journal, source, start)
            self._take(_at_first_moment(change, resent) for change in changes)
            if journal.source_with_id(source.id).trimmed_to > start:
                return False
        return True

    def _take(self, changes: Iterable[KeyChange]) -> None:
        for change in changes:
            if not self._cleared_files.isdisjoint([change.file, ""]):
                moment = Moment(change.position, change.item)
                self.last_in_cleared_files = max(self.last_in_cleared_files, moment)
            known = self._changes.get((change.file, change.key))
            if known is not None:
                known.append(change)

    def after(self, moment: Moment, line: Line, key: str) -> list[KeyChange]:
        """Returns the changes of one of a line's keys that came after a moment."""
        file = (line.file or "").casefold()
        changes = self._changes[file, key]
        if key != DECLARED:
            changes = [*changes, *self._changes[file, CLEARED], *self._changes["", CLEARED]]
        return [
            change
            for change in changes
            if (change.position, change.item) > moment
            and may_be_same(change.origin or None, origin_of(line))
        ]
