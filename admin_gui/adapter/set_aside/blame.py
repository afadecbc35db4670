"""Tells whether one record is to blame for a target's failure, and which."""

from __future__ import annotations

import re

from admin_gui.sdk.errors import InvalidValue, Permanent, RecordRejected, SettingNeeded
from admin_gui.sdk.event_format import RECORD_OPERATIONS, FileSchemas, Line
from admin_gui.sdk.schema import decode_exactly


def blames_record(error: BaseException, method: str) -> bool:
    """Tells whether an error out of a target's method is about a record, and nothing else.

    Any other error may be a lost connection, after which the next record would fail too.
    """
    if isinstance(error, RecordRejected | InvalidValue):
        return True
    if isinstance(error, SettingNeeded):
        return False
    return isinstance(error, Permanent) and method in RECORD_OPERATIONS


def is_named_in(error: str, line: Line, schemas: FileSchemas) -> bool:
    """Tells whether an error names a line's record by its file and key, as in "EMP, ISN 7".

    A target that fails on a whole batch has no other way to point one out.
    """
    if line.op not in RECORD_OPERATIONS or (line.file or "") not in error:
        return False
    record = decode_exactly(line.data)
    values = {name: str(record.get(name)) for name in line.key or schemas.schema_of(line).key}
    return all(
        value in error and re.search(rf"{re.escape(name)}\W{{1,3}}{re.escape(value)}(?!\w)", error)
        for name, value in values.items()
    )
