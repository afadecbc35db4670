"""Says how far one file has been read, and by what it is known again.

Each mark is stored as one of the source's notes.
"""

from __future__ import annotations

import itertools
import zlib
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum

import msgspec
from msgspec.structs import replace

from admin_gui.builtin.event_file.disk.content import Edges, FileContent
from admin_gui.builtin.event_file.disk.samples import SAMPLES, ContentSample, Opening, last_samples
from admin_gui.builtin.event_file.disk.stamps import Stamp

#: Up to this much, comparing all that was read of a file costs no more than a read does.
LARGE_BYTES = 2**20
#: Two files that have so many bytes of events in common did not come by them separately.
DISTINCTIVE_BYTES = 4096


class FileRole(StrEnum):
    """What the source does with a file."""

    READ = "read"
    #: It is a rotation from before the source first ran, which the setting does not name.
    OLDER = "older"
    #: It is not read: the operator has chosen so, or it holds nothing that was not read under
    #: another name.
    PASSED = "passed"
    #: It is a copy of a file that is read, and takes its place if that one is emptied or deleted.
    COPY = "copy"


class FilePresence(StrEnum):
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
    role: FileRole = FileRole.READ
    presence: FilePresence = FilePresence.PRESENT
    #: The file when it was last seen to begin with what was read.
    stamp: Stamp = Stamp()
    birth: int = 0
    #: None in a mark from version 1, until its file has been found.
    opening: Opening | None = None
    #: What was read: its bytes, its lines, the CRC of all of it and of its edges, and its last
    #: records.
    offset: int = 0
    lines: int = 0
    whole: int = 0
    edges: int = 0
    last: tuple[ContentSample, ...] = ()
    #: Whether the file was seen to hold more than was read.
    has_more: bool = False
    #: Whether, since the file last changed, only the edges of what was read have been compared with
    #: it.
    needs_comparing: bool = False
    #: For a copy, the number of its original.
    original: int | None = None
    #: The number of the file whose open transactions end when this one is first read.
    replaces: int | None = None
    #: The name under which it was first seen, if it has another now.
    first_name: str = ""
    #: Whether it has been added to after events were read from it, as a log is.
    has_grown: bool = False

    @property
    def first(self) -> tuple[ContentSample, ...]:
        """Returns the samples of the file's first records, read or not."""
        return self.opening.samples if self.opening else ()

    @property
    def has_read_events(self) -> bool:
        """Tells whether more was read than the `create` lines with which any file may begin."""
        if self.opening is None:
            return self.offset > 0
        return 0 < self.opening.first_event <= self.lines

    @property
    def is_distinctive(self) -> bool:
        """Tells whether so many events were read that no other file has them by chance."""
        header_size = self.opening.header_size if self.opening else 0
        return self.offset - header_size > DISTINCTIVE_BYTES

    @property
    def read_samples(self) -> set[ContentSample]:
        """Returns the samples among the lines that were read."""
        return {sample for sample in self.first + self.last if sample.line <= self.lines}

    def after(self, edges: Edges, data: bytes, lines: Sequence[bytes], file: FileContent) -> Mark:
        """Returns the mark once `data` of the file, which splits into `lines`, has been read too.

        `edges` are those of what was read before.
        """
        count = self.lines + len(lines)
        if file.has_line_breaks and _ends_within_a_line(edges):  # these bytes end that line
            count -= 1
        return replace(
            self,
            offset=self.offset + len(data),
            lines=count,
            whole=zlib.crc32(data, self.whole),
            edges=edges.after(data).crc,
            last=(self.last + last_samples(lines, count))[-SAMPLES:],
        )

    def next_line(self, edges: Edges, file: FileContent) -> int:
        """Returns the number of the line to which the next byte belongs."""
        if file.has_line_breaks and _ends_within_a_line(edges):
            return self.lines
        return self.lines + 1

    def fits(self, file: FileContent) -> bool:
        """Tells whether the file begins with all that was read."""
        if not self.offset:
            return True
        if not file.is_compressed and not file.has_edges(self.offset, self.edges):
            return False
        return file.begins_with(self.offset, self.whole)

    def is_of(self, file: FileContent) -> bool:
        """Tells whether the file system vouches that this is the very file, under any name."""
        if self.stamp.inode != file.stamp.inode or not self.birth:
            return False
        return self.birth == file.birth

    def at(self, file: FileContent, *, needs_comparing: bool = False) -> Mark:
        """Returns the mark for a file that has been found to begin with what was read."""
        mark = self
        if mark.opening is None:
            mark = _upgraded(mark, file)
        first_name = mark.first_name
        if not first_name and mark.name != file.name:
            first_name = mark.name
        opening = mark.opening
        if len(mark.first) < SAMPLES or mark.first[-1].line > mark.lines:
            opening = file.opening
        if mark.role is not FileRole.READ:
            has_more = False
        elif file.is_compressed and mark.is_of(file) and file.stamp.size == mark.stamp.size:
            has_more = mark.has_more
        else:
            has_more = file.has_more_after(mark.offset)
        is_longer = not file.is_compressed and file.stamp.size > mark.stamp.size
        return replace(
            mark,
            name=file.name,
            first_name=first_name,
            presence=FilePresence.PRESENT,
            stamp=file.stamp,
            birth=file.birth,
            opening=opening,
            has_more=has_more,
            needs_comparing=needs_comparing,
            has_grown=mark.has_grown or (is_longer and self.has_read_events),
        )


def _ends_within_a_line(edges: Edges) -> bool:
    return bool(edges.tail) and not edges.tail.endswith((b"\n", b"\r"))


def mark_after_lines(blank: Mark, file: FileContent, count: int) -> Mark:
    """Returns the mark for a file of which so many lines count as read."""
    mark = replace(blank, opening=file.opening)
    edges = Edges()
    for lines in _in_batches(file.lines(), count):
        data = b"".join(lines)
        mark = mark.after(edges, data, lines, file)
        edges = edges.after(data)
    return mark.at(file)


def _in_batches(lines: Iterable[bytes], count: int) -> Iterator[list[bytes]]:
    batch = []
    for line in itertools.islice(lines, count):
        batch.append(line)
        if len(batch) == 1000:
            yield batch
            batch = []
    if batch:
        yield batch


def mark_from_version_1(number: int, name: str, stored: Sequence[int]) -> Mark:
    """Converts what version 1 kept: no samples, and of the stamp only the inode and the time."""
    offset, lines, inode, whole, edges, modified = stored
    stamp = Stamp(inode, offset, modified)
    return Mark(number, name, stamp=stamp, offset=offset, lines=lines, whole=whole, edges=edges)


def _upgraded(mark: Mark, file: FileContent) -> Mark:
    """Takes the samples that version 1 did not, and counts a last line with no line break."""
    start = max(0, mark.offset - 2**20)
    with file.open() as stream:
        stream.seek(start)
        data = stream.read(mark.offset - start)
    count = mark.lines
    if _ends_within_a_line(Edges(tail=data)):
        count += 1
    lines = data.splitlines()
    if start:
        del lines[0]
    return replace(mark, opening=file.opening, lines=count, last=last_samples(lines, count))
