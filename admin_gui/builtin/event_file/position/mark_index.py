"""Holds the marks of all files, and finds them by name, inode or first records."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import Any

import msgspec

from admin_gui.builtin.event_file.disk.samples import ContentSample
from admin_gui.builtin.event_file.position.mark import FilePresence, FileRole, Mark

#: The marks of files that are gone are kept for as many as there have been at once, and so many
#: more.
KEPT_BEYOND = 1000


class _IndexedBy(Enum):
    NAME = auto()
    FIRST_NAME = auto()
    INODE = auto()
    TEXT = auto()


class MarkIndex:
    """All marks, and the ways to look one up."""

    def __init__(self, notes: Mapping[str, Any]) -> None:
        self._by_number: dict[int, Mark] = {}
        self._present: dict[str, Mark] = {}
        #: The numbers of those that are not present, the longest absent first.
        self._absent: dict[int, None] = {}
        #: Numbers by name, by inode and by the text of a first record.
        self._index: dict[tuple[_IndexedBy, object], set[int]] = defaultdict(set)
        self.bytes_read = 0
        self.bytes_seen = 0
        stored = msgspec.convert(list(notes.values()), list[Mark])
        for mark in sorted(stored, key=lambda mark: mark.stamp.modified):
            self._add(mark)
        #: The numbers of the marks that differ from their notes.
        self.unsaved: set[int] = set()

    def __iter__(self) -> Iterator[Mark]:
        return iter(list(self._by_number.values()))

    def get(self, number: int | None) -> Mark | None:
        """Returns the mark of this number, if it is still kept."""
        if number is None:
            return None
        return self._by_number.get(number)

    def at(self, name: str) -> Mark | None:
        """Returns the mark of the file that was last seen to be there under this name."""
        return self._present.get(name)

    @property
    def present_count(self) -> int:
        """Returns how many files are there."""
        return len(self._present)

    def named(self, name: str) -> list[Mark]:
        """Returns the marks of the files that have this name, or were the last to have it."""
        return self._look_up(_IndexedBy.NAME, name)

    def first_seen_as(self, name: str) -> list[Mark]:
        """Returns the marks of the files that had this name at first, and have another now."""
        return self._look_up(_IndexedBy.FIRST_NAME, name)

    def was_in_use(self, name: str) -> bool:
        """Tells whether a file has had this name, as far as is remembered."""
        if (_IndexedBy.NAME, name) in self._index:
            return True
        return (_IndexedBy.FIRST_NAME, name) in self._index

    def with_inode(self, inode: int) -> list[Mark]:
        """Returns the marks of the files that have or had this inode."""
        return self._look_up(_IndexedBy.INODE, inode)

    def beginning_with(self, sample: ContentSample) -> list[Mark]:
        """Returns the marks of the files that have this line among their first records."""
        return self._look_up(_IndexedBy.TEXT, sample.text)

    def _look_up(self, kind: _IndexedBy, value: object) -> list[Mark]:
        return [self._by_number[number] for number in self._index.get((kind, value), ())]

    def put(self, mark: Mark) -> None:
        """Adds a mark, or takes it in the place of the one of its number."""
        if self._by_number.get(mark.number) != mark:
            self.drop(mark.number)
            self._add(mark)

    def _add(self, mark: Mark) -> None:
        self._by_number[mark.number] = mark
        for key in _index_keys(mark):
            self._index[key].add(mark.number)
        if mark.presence is FilePresence.PRESENT:
            self._present[mark.name] = mark
        else:
            self._absent[mark.number] = None
        self._count(mark, 1)

    def drop(self, number: int) -> None:
        """Removes a mark."""
        self.unsaved.add(number)
        mark = self._by_number.pop(number, None)
        if mark is None:
            return
        for key in _index_keys(mark):
            self._index[key].discard(number)
            if not self._index[key]:
                del self._index[key]
        if self._present.get(mark.name) is mark:
            del self._present[mark.name]
        self._absent.pop(number, None)
        self._count(mark, -1)

    def _count(self, mark: Mark, sign: int) -> None:
        if mark.presence is not FilePresence.PRESENT or mark.role is not FileRole.READ:
            return
        size = mark.stamp.size
        read = size
        if mark.has_more:
            read = min(mark.offset, size - 1)  # an archive's offset counts unpacked bytes
        self.bytes_seen += sign * size
        self.bytes_read += sign * read

    def drop_longest_absent(self, most_present: int) -> list[Mark]:
        """Removes the marks that are too many to keep, and returns them."""
        dropped = []
        while len(self._absent) > most_present + KEPT_BEYOND:
            mark = self._by_number[next(iter(self._absent))]
            self.drop(mark.number)
            dropped.append(mark)
        return dropped


def _index_keys(mark: Mark) -> set[tuple[_IndexedBy, object]]:
    keys: set[tuple[_IndexedBy, object]] = {(_IndexedBy.TEXT, sample.text) for sample in mark.first}
    keys.add((_IndexedBy.INODE, mark.stamp.inode))
    if mark.first_name:
        keys.add((_IndexedBy.FIRST_NAME, mark.first_name))
    if mark.presence is not FilePresence.REPLACED:
        keys.add((_IndexedBy.NAME, mark.name))
    return keys
