"""Reads an event file, compressed or not, in whole lines."""

from __future__ import annotations

import bz2
import codecs
import contextlib
import gzip
import lzma
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import IO, Any, NamedTuple

from admin_gui.builtin.event_file.disk.names import rotation_of
from admin_gui.builtin.event_file.disk.samples import (
    ContentSample,
    Opening,
    opening_of,
    parse_object,
    text_digest,
)
from admin_gui.builtin.event_file.disk.stamps import Stamp, birth_of
from admin_gui.sdk import shared_files

CHUNK = 2**20
#: More than the longest event, which is refused with its line.
LONGEST_LINE = 65 * 2**20
#: Compressions that can be read.
READABLE = ("gz", "bz2", "xz", "zip")
_EDGE = 4096


class FileChanged(Exception):
    """The file is no longer the one that was looked at, so all must be concluded anew."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.name = name


class DamagedArchive(Exception):
    """A compressed file cannot be unpacked any further. It may still be being written."""


class Edges(NamedTuple):
    """The first and the last bytes before an offset."""

    head: bytes = b""
    tail: bytes = b""

    @classmethod
    def of(cls, stream: IO[bytes], offset: int) -> Edges:
        """Reads them, and leaves the stream at the offset."""
        size = min(_EDGE, offset)
        stream.seek(0)
        head = stream.read(size)
        stream.seek(offset - size)
        return cls(head, stream.read(size))

    def after(self, data: bytes) -> Edges:
        """Returns the edges once this has been read too."""
        head = self.head + data[:_EDGE]
        tail = self.tail + data[-_EDGE:]
        return Edges(head[:_EDGE], tail[-_EDGE:])

    @property
    def crc(self) -> int:
        """Returns the checksum of both."""
        return zlib.crc32(self.head + self.tail)


def whole_lines(data: bytes) -> bytes:
    """Returns the data without a last line that its writer may not have finished."""
    if data.endswith(b"\n") or len(data) > LONGEST_LINE or data.startswith(codecs.BOM_UTF16_LE):
        return data
    end = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1
    if parse_object(data[end:]) is not None:
        return data.removesuffix(b"\r")  # which may be half of a line break
    return data[:end]


class FileContent:
    """A file as it was when it had a stamp. What was appended since is not part of it."""

    #: Whether a line may be read before its line break has come.
    has_line_breaks = True

    def __init__(self, name: str, path: str, stamp: Stamp) -> None:
        self.name = name
        self.path = path
        self.stamp = stamp
        self.rotation = rotation_of(name)
        self.is_compressed = self.rotation.compression in READABLE
        #: Whether it is compressed in a way that cannot be read. Its bytes then stand for its
        #: content.
        self.is_opaque = bool(self.rotation.compression) and not self.is_compressed

    @contextlib.contextmanager
    def _raw(self) -> Iterator[IO[bytes]]:
        with contextlib.ExitStack() as stack:
            try:
                file = stack.enter_context(shared_files.open_to_read(self.path))
            except FileNotFoundError:
                raise FileChanged(self.name) from None
            self._check(file)
            yield file
            self._check(file)

    def _check(self, file: IO[bytes]) -> None:
        stamp = Stamp.of(file.fileno(), os.fstat(file.fileno()))
        if stamp != self.stamp and not stamp.has_grown_from(self.stamp):
            raise FileChanged(self.name)

    @contextlib.contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Gives the unpacked bytes. Raises `FileChanged`, also at the end, or `DamagedArchive`."""
        with self._raw() as file:
            if not self.is_compressed:
                yield file
                return
            try:
                with _unpacked(file, self.rotation.compression) as stream:
                    yield stream
            except (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
                raise DamagedArchive(str(error)) from error

    def next_chunk(self, stream: IO[bytes], size: int) -> bytes:
        """Reads about so many bytes, and on to a line break if there is one."""
        rest = size + LONGEST_LINE
        if not self.is_compressed:
            rest = max(0, self.stamp.size - stream.tell())
        data = stream.read(min(size, rest))
        if data and not data.endswith(b"\n"):
            data += stream.readline(min(LONGEST_LINE, rest - len(data)))
        return data

    def whole_part(self, data: bytes) -> bytes:
        """Returns a chunk without a last line that its writer may not have finished."""
        return whole_lines(data)

    def split(self, data: bytes) -> list[bytes]:
        """Returns the lines of a chunk, which together are the chunk."""
        return data.splitlines(keepends=True)

    def chunks(self) -> Iterator[bytes]:
        """Gives all that can be read. The first chunks are small, as they settle most questions."""
        with contextlib.suppress(DamagedArchive), self.open() as stream:
            size = 1
            while data := self.next_chunk(stream, size):
                yield data
                size = min(CHUNK, size * 8)

    def lines(self) -> Iterator[bytes]:
        """Gives the lines with their line breaks, as far as they are whole and not too long."""
        for chunk in self.chunks():
            if len(chunk) > LONGEST_LINE:
                return
            yield from self.split(self.whole_part(chunk))

    @cached_property
    def birth(self) -> int:
        """Tells this file from earlier ones that had its inode, or is 0."""
        with self._raw() as file:
            return birth_of(file.fileno())

    @cached_property
    def opening(self) -> Opening:
        """Tells how it begins."""
        return opening_of(self.lines())

    def is_same_file_as(self, other: FileContent) -> bool:
        """Tells whether the two names are links to one file."""
        with self._raw() as file, other._raw() as other_file:
            if not self.stamp.inode:
                return False
            return os.path.sameopenfile(file.fileno(), other_file.fileno())

    def length(self) -> int:
        """Returns the number of its bytes, unpacked."""
        if self.is_compressed:
            return sum(map(len, self.chunks()))
        return self.stamp.size

    def has_edges(self, offset: int, crc: int) -> bool:
        """Tells whether a file that is not compressed has these edges before the offset."""
        if self.stamp.size < offset:
            return False
        with self.open() as stream:
            return Edges.of(stream, offset).crc == crc

    def begins_with(self, length: int, crc: int) -> bool:
        """Tells whether it has at least so many bytes, and those have this checksum."""
        found = 0
        for chunk in self.chunks():
            found = zlib.crc32(chunk[:length], found)
            length -= len(chunk)
            if length <= 0:
                break
        return length <= 0 and found == crc

    def is_beginning_of(self, other: FileContent) -> bool:
        """Tells whether all that it holds is also how the other begins."""
        with contextlib.suppress(DamagedArchive), other.open() as stream:
            return all(stream.read(len(chunk)) == chunk for chunk in self.chunks())
        return False

    def has_any(self, samples: Iterable[ContentSample]) -> bool:
        """Tells whether one of its lines has the text of one of the samples."""
        texts = {sample.text for sample in samples}
        return bool(texts) and not texts.isdisjoint(map(text_digest, self.lines()))

    def has_more_after(self, offset: int) -> bool:
        """Tells whether more than white space follows the offset, or may in a damaged archive."""
        with contextlib.suppress(DamagedArchive), self.open() as stream:
            stream.seek(offset)
            while data := self.next_chunk(stream, 1):
                if data.strip():
                    return True
            return False
        return True


def _unpacked(file: IO[bytes], compression: str) -> Any:
    if compression == "gz":
        return gzip.open(file)
    if compression == "bz2":
        return bz2.open(file)
    if compression == "xz":
        return lzma.open(file)
    archive = zipfile.ZipFile(file)
    if len(archive.namelist()) != 1:
        raise DamagedArchive("It does not hold exactly one file")
    return archive.open(archive.namelist()[0])
