"""The schemas that a source's `create`s have put in force at a position of the journal."""

from __future__ import annotations

from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.sdk.event_format import FileSchemas, decode_line


def schemas_at(journal: Journal, source: Member, position: int) -> FileSchemas:
    """Returns the schemas of a source's files at a position."""
    schemas = FileSchemas(source.name, source.key)
    for text in journal.creates(source, position):
        schemas.declare(decode_line(text))
    return schemas


def last_create_before(journal: Journal, position: int) -> int | None:
    """Returns the number of the last `create` of any source before a position.

    Positions that have the same one have the same schemas.
    """
    query = "SELECT max(number) FROM creates WHERE number < ?"
    number: int | None = journal.value(query, position)
    return number
