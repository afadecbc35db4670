"""Tells which record a delete means, where a source sends changes of key as deletes and inserts.

For `SET id = id + 1` Debezium sends: delete 1, insert 2, delete 2, insert 3. Each insert is
*paired* with the delete before it. The delete of 2 means the record that had that key before the
insert, so the key's new record must stay.
"""

from __future__ import annotations

from enum import Enum, auto
from itertools import takewhile
from typing import NamedTuple

from admin_gui.adapter.records.keys import Key
from admin_gui.adapter.records.record_values import surely_differ, values_of, without
from admin_gui.adapter.records.states import FileState, LastDelete, PairedInsert, Version
from admin_gui.sdk.event_format import Line
from admin_gui.sdk.schema import decode_exactly

#: A statement's changes are taken to lie within so many seconds of the source's time.
_LONGEST_STATEMENT = 60 * 60
#: So many of a file's latest inserts under free keys are noted.
_MOST_FREE_INSERTS = 10_000


class DeleteMeaning(NamedTuple):
    """Which record a delete means."""

    #: Whether it is one that had the key before, so that the key's present record stays.
    is_of_earlier: bool
    is_sure: bool = True
    #: That earlier record, if it was kept.
    earlier: Version | None = None


_PLAIN_DELETE = DeleteMeaning(is_of_earlier=False)


class _Likeness(Enum):
    """How the values in a delete compare with the record that has its key."""

    SAME = auto()
    DIFFERENT = auto()
    #: The delete has nothing but the key.
    UNKNOWN = auto()


def note(
    file: FileState,
    delete: LastDelete,
    insert: Line,
    key: Key,
    inserted: Version,
    overwritten: Version | None,
) -> None:
    """Notes an insert that has followed a delete of another key, with its time and in no `tx`."""
    assert delete.time
    time = delete.time.timestamp()
    told = without(decode_exactly(delete.told), file.key)
    changes_only_key = told == without(decode_exactly(insert.data), file.key)
    if overwritten:
        is_other = changes_only_key or values_of(inserted) != values_of(overwritten)
        file.overwriting_inserts[key] = PairedInsert(time, is_other, overwritten)
        _forget_old_overwriting(file.overwriting_inserts, time)
    else:
        file.free_inserts[key] = PairedInsert(time, changes_only_key)
        _forget_old_free(file.free_inserts, time)


def _forget_old_overwriting(inserts: dict[Key, PairedInsert], time: float) -> None:
    for key in list(takewhile(lambda key: time - inserts[key].time > _LONGEST_STATEMENT, inserts)):
        del inserts[key]


def _forget_old_free(inserts: dict[Key, PairedInsert], time: float) -> None:
    for key in list(takewhile(lambda key: not _is_same_moment(inserts[key].time, time), inserts)):
        del inserts[key]
    if len(inserts) > _MOST_FREE_INSERTS:
        del inserts[next(iter(inserts))]


def forget(file: FileState, key: Key) -> None:
    """Notes that a key's record has been written again."""
    file.overwriting_inserts.pop(key, None)
    file.free_inserts.pop(key, None)


def judge(file: FileState, delete: Line, key: Key, holder: Version | None) -> DeleteMeaning:
    """Takes a delete, and tells whether it means the `holder` of its key or an earlier record."""
    overwriting = file.overwriting_inserts.pop(key, None)
    free = file.free_inserts.get(key)
    if holder is None or delete.tx is not None or delete.time is None:
        return _PLAIN_DELETE
    time = delete.time.timestamp()
    if overwriting and abs(time - overwriting.time) <= _LONGEST_STATEMENT:
        return _after_overwriting(overwriting, time, _likeness(file, delete, holder))
    if free and _is_same_moment(free.time, time):
        return _after_free_insert(file, free, _likeness(file, delete, holder))
    return _PLAIN_DELETE


def _likeness(file: FileState, delete: Line, holder: Version) -> _Likeness:
    # Sources write null, zero and empty text for what they do not know.
    told = decode_exactly(delete.before or delete.data)
    sure_values = {name: value for name, value in told.items() if value}
    if surely_differ(sure_values, values_of(holder)):
        return _Likeness.DIFFERENT
    if without(sure_values, file.key):
        return _Likeness.SAME
    return _Likeness.UNKNOWN


def _after_overwriting(insert: PairedInsert, time: float, likeness: _Likeness) -> DeleteMeaning:
    """Judges a delete whose key a paired insert has overwritten.

    An insert that merely came twice overwrites a record too, so two of three signs must agree.
    """
    is_of_same_statement = _is_same_moment(insert.time, time)
    signs = [insert.may_be_move, is_of_same_statement, likeness is _Likeness.DIFFERENT]
    if sum(signs) >= 2:
        return DeleteMeaning(is_of_earlier=True, earlier=insert.overwritten)
    if likeness is _Likeness.UNKNOWN and any(signs):
        return DeleteMeaning(is_of_same_statement, is_sure=False, earlier=insert.overwritten)
    return _PLAIN_DELETE


def _after_free_insert(file: FileState, insert: PairedInsert, likeness: _Likeness) -> DeleteMeaning:
    """Judges a delete whose key a paired insert has found free.

    It means the new record, unless its values show that it means one that was never kept.
    """
    if likeness is _Likeness.DIFFERENT and insert.may_be_move:
        return DeleteMeaning(is_of_earlier=True)
    has_every_record = file.first_populate is not None or file.cleared_at is not None
    # In a shift of equal records the values are the same too.
    is_of_new_record = likeness is _Likeness.SAME and not insert.may_be_move
    return DeleteMeaning(is_of_earlier=False, is_sure=has_every_record or is_of_new_record)


def _is_same_moment(earlier: float, later: float) -> bool:
    """Tells whether two times may be those of one statement."""
    # Some databases give each change of a statement its own time, in whole seconds.
    if earlier.is_integer() and later.is_integer():
        return abs(later - earlier) <= 1
    return earlier == later
