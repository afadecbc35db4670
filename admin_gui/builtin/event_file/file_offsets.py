"""How far each file has been read, and by what it is known again. Each mark is one of the source's notes."""

from __future__ import annotations

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from admin_gui.builtin.event_file.file_content import (
    SAMPLES,
    Content,
    Edges,
    Opening,
    Sample,
    last_samples,
)
from admin_gui.builtin.event_file.file_names import natural
from admin_gui.builtin.event_file.file_system import Stamp

#: The marks of files that are gone are kept for as many as there have been at once, and so many more.
KEPT_BEYOND = 1000
#: Up to this much, comparing all that was read of a file costs no more than a read does.
LARGE_BYTES = 2**20
#: Two files that have so many bytes of events in common did not come by them separately.
DISTINCTIVE_BYTES = 4096


class Role(StrEnum):
    """What the source does with a file."""

    READ = "read"
    #: It is a rotation from before the source first ran, which the setting does not name.
    OLDER = "older"
    #: It is not read: the operator has chosen so, or it holds nothing that was not read under another name.
    PASSED = "passed"
    #: It is a copy of a file that is read, and takes its place if that one is emptied or deleted.
    COPY = "copy"


class Presence(StrEnum):
    """Whether a file is still there."""

    PRESENT = "present"
    #: It may come back, as the files of a mount point do.
    GONE = "gone"
    #: It is gone, and another file has had its name since.
    REPLACED = "replaced"


class Mark(msgspec.Struct, frozen=True, array_like=True):
    """What is known of one file. It is stored as a list, so new fields go at the end."""

    number: int
    name: str
    role: Role = Role.READ
    presence: Presence = Presence.PRESENT
    #: The file when it was last seen to begin with what was read.
    stamp: Stamp = Stamp()
    birth: int = 0
    #: None in a mark from version 1, until its file has been found.
    opening: Opening | None = None
    #: What was read: its bytes, its lines, the CRC of all of it and of its edges, and its last records.
    offset: int = 0
    lines: int = 0
    whole: int = 0
    edges: int = 0
    last: tuple[Sample, ...] = ()
    #: Whether the file was seen to hold more than was read.
    has_more: bool = False
    #: Whether, since the file last changed, only the edges of what was read have been compared with it.
    needs_comparing: bool = False
    #: For a copy, the number of its original.
    original: int | None = None
    #: The number of the file whose open transactions end when this one is first read.
    replaces: int | None = None
    #: The name under which it was first seen, if it has another now.
    first_name: str = ""

    @property
    def first(self) -> tuple[Sample, ...]:
        """The file's first records, read or not."""
        return self.opening.samples if self.opening else ()

    @property
    def has_read_events(self) -> bool:
        """Whether more was read than the `create` lines with which any file may begin."""
        if self.opening is None:
            return self.offset > 0
        return 0 < self.opening.first_event <= self.lines

    @property
    def is_distinctive(self) -> bool:
        """Whether so many events were read that no other file has them by chance."""
        header_size = self.opening.header_size if self.opening else 0
        return self.offset - header_size > DISTINCTIVE_BYTES

    @property
    def read_samples(self) -> set[Sample]:
        """The samples among the lines that were read."""
        return {sample for sample in self.first + self.last if sample.line <= self.lines}

    def after(self, edges: Edges, data: bytes, lines: Sequence[bytes]) -> Mark:
        """Returns the mark once these bytes, which are these lines, have been read too. `edges` are those so far."""
        count = self.lines + len(lines)
        if _ends_within_a_line(edges):  # these bytes end that line
            count -= 1
        return replace(
            self,
            offset=self.offset + len(data),
            lines=count,
            whole=zlib.crc32(data, self.whole),
            edges=edges.after(data).crc,
            last=(self.last + last_samples(lines, count))[-SAMPLES:],
        )

    def next_line(self, edges: Edges) -> int:
        """Returns the number of the line to which the next byte belongs."""
        return self.lines if _ends_within_a_line(edges) else self.lines + 1

    def fits(self, file: Content) -> bool:
        """Whether the file begins with all that was read."""
        if not self.offset:
            return True
        if not file.is_compressed and not file.has_edges(self.offset, self.edges):
            return False
        return file.begins_with(self.offset, self.whole)

    def is_of(self, file: Content) -> bool:
        """Whether the file system vouches that this is the very file, whatever it is called and holds."""
        return (
            self.stamp.inode == file.stamp.inode and bool(self.birth) and self.birth == file.birth
        )

    def at(self, file: Content, *, needs_comparing: bool = False) -> Mark:
        """Returns the mark for a file that has been found to begin with what was read."""
        mark = self if self.opening else _upgraded(self, file)
        opening = mark.opening
        if len(mark.first) < SAMPLES or mark.first[-1].line > mark.lines:
            opening = file.opening
        if mark.role is not Role.READ:
            has_more = False
        elif file.is_compressed and mark.is_of(file) and file.stamp.size == mark.stamp.size:
            has_more = mark.has_more
        else:
            has_more = file.has_more_after(mark.offset)
        return replace(
            mark,
            name=file.name,
            first_name=mark.first_name or (mark.name if mark.name != file.name else ""),
            presence=Presence.PRESENT,
            stamp=file.stamp,
            birth=file.birth,
            opening=opening,
            has_more=has_more,
            needs_comparing=needs_comparing,
        )


def _ends_within_a_line(edges: Edges) -> bool:
    return bool(edges.tail) and not edges.tail.endswith((b"\n", b"\r"))


def mark_after_lines(blank: Mark, file: Content, count: int) -> Mark:
    """Returns the mark for a file of which so many lines count as read."""
    mark = replace(blank, opening=file.opening)
    edges = Edges()
    for lines in _in_batches(file.lines(), count):
        data = b"".join(lines)
        mark = mark.after(edges, data, lines)
        edges = edges.after(data)
    return mark.at(file)


def _in_batches(lines: Iterable[bytes], count: int) -> Iterator[list[bytes]]:
    batch = []
    for _, line in zip(range(count), lines, strict=False):
        batch.append(line)
        if len(batch) == 1000:
            yield batch
            batch = []
    if batch:
        yield batch


def mark_from_version_1(number: int, name: str, stored: Sequence[int]) -> Mark:
    """Version 1 kept no samples, and of the file's stamp only its inode and time."""
    offset, lines, inode, whole, edges, modified = stored
    stamp = Stamp(inode, offset, modified)
    return Mark(number, name, stamp=stamp, offset=offset, lines=lines, whole=whole, edges=edges)


def _upgraded(mark: Mark, file: Content) -> Mark:
    """Takes the samples that version 1 did not. It did not count a last line that had no line break yet, either."""
    start = max(0, mark.offset - 2**20)
    with file.open() as stream:
        stream.seek(start)
        data = stream.read(mark.offset - start)
    count = mark.lines + _ends_within_a_line(Edges(tail=data))
    lines = data.splitlines()
    if start:
        del lines[0]
    return replace(mark, opening=file.opening, lines=count, last=last_samples(lines, count))


class Forgotten(NamedTuple):
    """The range of names and times of the files whose marks were dropped."""

    first_name: str
    last_name: str
    modified: int

    @classmethod
    def including(cls, earlier: Forgotten | None, mark: Mark) -> Forgotten:
        """Returns the range widened by one file."""
        if earlier is None:
            return cls(mark.name, mark.name, mark.stamp.modified)
        return cls(
            min(earlier.first_name, mark.name, key=natural),
            max(earlier.last_name, mark.name, key=natural),
            max(earlier.modified, mark.stamp.modified),
        )

    def may_include(self, file: Content) -> bool:
        """Whether a file may be one of them."""
        is_among_names = natural(self.first_name) <= natural(file.name) <= natural(self.last_name)
        return is_among_names and file.stamp.modified <= self.modified


class Marks:
    """All marks, and the ways to look one up."""

    def __init__(self, notes: Mapping[str, Any]) -> None:
        self._by_number: dict[int, Mark] = {}
        self._present: dict[str, Mark] = {}
        #: The numbers of those that are not present, the longest absent first.
        self._absent: dict[int, None] = {}
        #: Numbers by name, by inode and by the text of a first record.
        self._index: dict[tuple[str, object], set[int]] = defaultdict(set)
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
        return None if number is None else self._by_number.get(number)

    def at(self, name: str) -> Mark | None:
        """Returns the mark of the file that was last seen to be there under this name."""
        return self._present.get(name)

    @property
    def present_count(self) -> int:
        """How many files are there."""
        return len(self._present)

    def named(self, name: str) -> list[Mark]:
        """Returns the marks of the files that have this name, or were the last to have it."""
        return self._look_up("name", name)

    def first_seen_as(self, name: str) -> list[Mark]:
        """Returns the marks of the files that had this name at first, and have another now."""
        return self._look_up("first name", name)

    def was_in_use(self, name: str) -> bool:
        """Whether a file has had this name, as far as is remembered."""
        return ("name", name) in self._index or ("first name", name) in self._index

    def with_inode(self, inode: int) -> list[Mark]:
        """Returns the marks of the files that have or had this inode."""
        return self._look_up("inode", inode)

    def beginning_with(self, sample: Sample) -> list[Mark]:
        """Returns the marks of the files that have this line among their first records."""
        return self._look_up("text", sample.text)

    def _look_up(self, kind: str, value: object) -> list[Mark]:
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
        if mark.presence is Presence.PRESENT:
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
        if mark.presence is not Presence.PRESENT or mark.role is not Role.READ:
            return
        size = mark.stamp.size
        self.bytes_seen += sign * size
        self.bytes_read += sign * (min(mark.offset, size - 1) if mark.has_more else size)

    def drop_longest_absent(self, most_present: int) -> list[Mark]:
        """Removes the marks that are too many to keep, and returns them."""
        dropped = []
        while len(self._absent) > most_present + KEPT_BEYOND:
            mark = self._by_number[next(iter(self._absent))]
            self.drop(mark.number)
            dropped.append(mark)
        return dropped


def _index_keys(mark: Mark) -> set[tuple[str, object]]:
    keys: set[tuple[str, object]] = {("text", sample.text) for sample in mark.first}
    keys.add(("inode", mark.stamp.inode))
    if mark.first_name:
        keys.add(("first name", mark.first_name))
    if mark.presence is not Presence.REPLACED:
        keys.add(("name", mark.name))
    return keys
