"""Tells which record a delete means, where a source sends changes of key as deletes and inserts.

`sdk.key_change_rules` has the rules, and explains paired inserts.
"""

from __future__ import annotations

from typing import NamedTuple

from admin_gui.adapter.records.keys import Key
from admin_gui.adapter.records.record_values import values_of, without
from admin_gui.adapter.records.states import FileState, LastDelete, PairedInsert, Version
from admin_gui.sdk import key_change_rules
from admin_gui.sdk.event_format import Line
from admin_gui.sdk.key_change_rules import DeleteVerdict, Likeness
from admin_gui.sdk.schema import decode_exactly


class DeleteMeaning(NamedTuple):
    """Which record a delete means."""

    #: Whether it is one that had the key before, so that the key's present record stays.
    is_of_earlier: bool
    is_sure: bool = True
    #: That earlier record, if it was kept.
    earlier: Version | None = None


_PLAIN_DELETE = DeleteMeaning(is_of_earlier=False)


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
        key_change_rules.forget_old_overwriting_inserts(file.overwriting_inserts, time)
    else:
        file.free_inserts[key] = PairedInsert(time, changes_only_key)
        key_change_rules.forget_old_free_inserts(file.free_inserts, time)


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
    if overwriting and key_change_rules.is_within_longest_statement(overwriting.time, time):
        return _after_overwriting(overwriting, time, _likeness(file, delete, holder))
    if free and key_change_rules.is_same_moment(free.time, time):
        return _after_free_insert(file, free, _likeness(file, delete, holder))
    return _PLAIN_DELETE


def _likeness(file: FileState, delete: Line, holder: Version) -> Likeness:
    deleted = key_change_rules.sure_values(decode_exactly(delete.before or delete.data))
    differs = key_change_rules.surely_differ(deleted, values_of(holder))
    return Likeness.of(deleted, file.key, differs=differs)


def _after_overwriting(insert: PairedInsert, time: float, likeness: Likeness) -> DeleteMeaning:
    is_of_same_moment = key_change_rules.is_same_moment(insert.time, time)
    verdict = key_change_rules.verdict_after_overwriting(
        likeness, may_be_other_record=insert.may_be_move, is_of_same_moment=is_of_same_moment
    )
    if verdict is DeleteVerdict.FORMER_RECORD:
        return DeleteMeaning(is_of_earlier=True, earlier=insert.overwritten)
    if verdict is DeleteVerdict.UNCLEAR:
        return DeleteMeaning(is_of_same_moment, is_sure=False, earlier=insert.overwritten)
    return _PLAIN_DELETE


def _after_free_insert(file: FileState, insert: PairedInsert, likeness: Likeness) -> DeleteMeaning:
    has_every_record = file.first_populate is not None or file.cleared_at is not None
    verdict = key_change_rules.verdict_after_free_insert(
        likeness, changes_only_key=insert.may_be_move, has_every_record=has_every_record
    )
    return DeleteMeaning(
        is_of_earlier=verdict is DeleteVerdict.FORMER_RECORD,
        is_sure=verdict is not DeleteVerdict.UNCLEAR,
    )
