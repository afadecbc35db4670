"""The rules for changes of key that the kept records and the Database target both follow.

For `SET id = id + 1` Debezium sends: delete 1, insert 2, delete 2, insert 3. Each insert is
*paired* with the delete before it. The delete of 2 means the record that had that key before the
insert, so the key's new record must stay. All times here are the source's, in seconds since 1970.
"""

from __future__ import annotations

import time
from collections.abc import Collection, Mapping
from enum import Enum, auto
from typing import Any, Protocol, TypeVar

#: The copy that a change of key leaves of its record, for a repeat, is erased after so many days.
#: So it does not outlast a delete for ever.
COPY_KEPT_DAYS = 30
_DAY_SECONDS = 24 * 60 * 60
#: A statement's changes are taken to lie within so many seconds.
_LONGEST_STATEMENT = 60 * 60
#: So many of a file's latest inserts under free keys are noted.
_MOST_FREE_INSERTS = 10_000


class _Timed(Protocol):
    time: float


_KeyT = TypeVar("_KeyT")
_InsertT = TypeVar("_InsertT", bound=_Timed)


class DeleteVerdict(Enum):
    """Says which record a delete means."""

    #: The one that has the key now.
    PRESENT_RECORD = auto()
    #: One that had the key before, so that the present one must stay.
    FORMER_RECORD = auto()
    UNCLEAR = auto()


class Likeness(Enum):
    """How the values in a delete compare with the record that has its key."""

    SAME = auto()
    DIFFERENT = auto()
    #: The delete has nothing but the key.
    UNKNOWN = auto()

    @classmethod
    def of(cls, deleted: Mapping[str, Any], key: Collection[str], *, differs: bool) -> Likeness:
        """Returns it for a delete's `sure_values`, given whether one of them differs."""
        if differs:
            return cls.DIFFERENT
        if deleted.keys() <= set(key):
            return cls.UNKNOWN
        return cls.SAME


def today() -> int:
    """Returns the number of days since 1970."""
    return int(time.time() // _DAY_SECONDS)


# Values


def sure_values(deleted: Mapping[str, Any]) -> dict[str, Any]:
    """Leaves out null, zero and empty text, which sources write for what they do not know."""
    return {name: value for name, value in deleted.items() if value}


def surely_differ(told: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    """Tells whether some value that an event tells of a record is not that of another record."""
    return any(_values_differ(value, other.get(name)) for name, value in told.items())


def _values_differ(one: Any, other: Any) -> bool:
    # Null may stand for a value that is not known. NaN and a change of type tell nothing either.
    return type(one) is type(other) and one != other and repr(one) != repr(other)


# Times


def is_same_moment(earlier: float, later: float) -> bool:
    """Tells whether two events look like those of one statement.

    Some databases give all its changes one time. Others give each its own, in whole seconds.
    """
    if earlier.is_integer() and later.is_integer():
        return abs(later - earlier) <= 1
    return earlier == later


def is_within_longest_statement(earlier: float, later: float) -> bool:
    """Tells whether one statement could last from one event to another."""
    return abs(later - earlier) <= _LONGEST_STATEMENT


def forget_old_overwriting_inserts(inserts: dict[_KeyT, _InsertT], now: float) -> None:
    """Forgets the paired inserts under taken keys whose delete can no longer come."""
    while inserts:
        key, oldest = next(iter(inserts.items()))
        if now - oldest.time <= _LONGEST_STATEMENT:
            return
        del inserts[key]


def forget_old_free_inserts(inserts: dict[_KeyT, _InsertT], now: float) -> None:
    """Forgets the paired inserts under free keys but for the latest of the present statement."""
    while inserts:
        key, oldest = next(iter(inserts.items()))
        if len(inserts) <= _MOST_FREE_INSERTS and is_same_moment(oldest.time, now):
            return
        del inserts[key]


# Verdicts


def verdict_after_overwriting(
    likeness: Likeness, *, may_be_other_record: bool, is_of_same_moment: bool
) -> DeleteVerdict:
    """Judges a delete whose key a paired insert has overwritten.

    An insert that merely came twice overwrites a record too, so two of three signs must agree.
    """
    signs = [may_be_other_record, is_of_same_moment, likeness is Likeness.DIFFERENT]
    if sum(signs) >= 2:
        return DeleteVerdict.FORMER_RECORD
    if likeness is Likeness.UNKNOWN and any(signs):
        return DeleteVerdict.UNCLEAR
    return DeleteVerdict.PRESENT_RECORD


def verdict_after_free_insert(
    likeness: Likeness, *, changes_only_key: bool, has_every_record: bool
) -> DeleteVerdict:
    """Judges a delete whose key a paired insert has found free.

    It means the new record, unless its values show that it means one that was never held.
    """
    if likeness is Likeness.DIFFERENT and changes_only_key:
        return DeleteVerdict.FORMER_RECORD
    if has_every_record:
        return DeleteVerdict.PRESENT_RECORD
    # In a shift of equal records the values are the same too.
    if likeness is Likeness.SAME and not changes_only_key:
        return DeleteVerdict.PRESENT_RECORD
    return DeleteVerdict.UNCLEAR
