"""Tells whether one record is to blame for a target's failure, and which."""

from __future__ import annotations

from admin_gui.adapter.journal import reading
from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.schemas import schemas_at
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.records.keys import canonical_key, key_reader
from admin_gui.adapter.workers.selection import Selection
from admin_gui.sdk.errors import AdminError, InvalidValue, Permanent, RecordRejected, SettingNeeded
from admin_gui.sdk.event_format import RECORD_OPERATIONS, FileSchemas, Line, encode_json, origin_of


def blames_record(error: BaseException, method: str) -> bool:
    """Tells whether an error out of a target's method is about a record, and nothing else.

    Any other error may be a lost connection, after which the next record would fail too.
    """
    if isinstance(error, RecordRejected | InvalidValue):
        return True
    if isinstance(error, SettingNeeded):
        return False
    return isinstance(error, Permanent) and method in RECORD_OPERATIONS


def is_named_by(
    error: BaseException, line: Line, schemas: FileSchemas, selection: Selection
) -> bool:
    """Tells whether an error says that it is about a line's record, as the target knows that."""
    if not isinstance(error, AdminError) or error.record_at_fault is None:
        return False
    file_name, key = error.record_at_fault
    if line.op not in RECORD_OPERATIONS or not line.file:
        return False
    shape = selection.shape_of(line.file, selection.same_origins.representative(origin_of(line)))
    if file_name != (shape.name if shape else line.file):
        return False
    try:
        if shape and selection.mappings_of(line.file, origin_of(line)):
            schema = schemas.schema_of(line)
            records = [schema.decode(each) for each in (line.data, line.before) if each]
            given = [shape.given_values(schema, record) for record in records]
            keys = [canonical_key([record.get(name) for name in key]) for record in given]
            return canonical_key(list(key.values())) in set(keys) - {None}
        read_key = key_reader(tuple(key), schemas.schema_of(line).fields)
        named = read_key(encode_json(key))
    except (AdminError, ArithmeticError, LookupError, TypeError, ValueError):
        return False  # a key that cannot be read must not hide the failure itself
    keys = [read_key(record) for record in (line.data, line.before) if record]
    return named is not None and named in keys


def event_named_by(
    error: BaseException, journal: Journal, target: Member, selection: Selection
) -> int | None:
    """Returns the number of the one event of a target's next transaction that an error is about."""
    if not isinstance(error, AdminError) or error.record_at_fault is None:
        return None
    numbers = []
    schemas = None
    for excerpt in reading.transaction(journal, target, journal.position(target)):
        if schemas is None:
            schemas = schemas_at(journal, journal.source_with_id(excerpt.source), excerpt.number)
        if excerpt.line.op == "create":
            schemas.declare(excerpt.line)
        if is_named_by(error, excerpt.line, schemas, selection):
            numbers.append(excerpt.number)
    if len(numbers) != 1:
        return None
    return numbers[0]
