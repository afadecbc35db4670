"""Tells which of a target's failures one record is to blame for."""

from __future__ import annotations

from admin_gui.sdk.errors import InvalidValue, Permanent, RecordRejected, SettingNeeded
from admin_gui.sdk.event_format import RECORD_OPERATIONS


def blames_record(error: BaseException, method: str) -> bool:
    """Tells whether an error out of a target's method is about a record, and nothing else.

    Any other error may be a lost connection, after which the next record would fail too.
    """
    if isinstance(error, RecordRejected | InvalidValue):
        return True
    if isinstance(error, SettingNeeded):
        return False
    return isinstance(error, Permanent) and method in RECORD_OPERATIONS
