"""How far a file has been read, and whether a file is still the one that was read.

A file is known by its content and not by its name, so that it can be rotated, copied or mended in an editor.
"""

from __future__ import annotations

import os
import zlib
from typing import BinaryIO, NamedTuple

_EDGE = 4096
#: Up to this much, comparing all that was read costs no more than a read does.
_SMALL = 2**20


class Edges(NamedTuple):
    """The first and the last bytes before an offset."""

    head: bytes
    tail: bytes

    @classmethod
    def of(cls, file: BinaryIO, offset: int) -> Edges:
        size = min(_EDGE, offset)
        file.seek(0)
        head = file.read(size)
        file.seek(offset - size)
        return cls(head, file.read(size))

    def after(self, data: bytes) -> Edges:
        return Edges((self.head + data[:_EDGE])[:_EDGE], (self.tail + data[-_EDGE:])[-_EDGE:])

    @property
    def crc(self) -> int:
        return zlib.crc32(self.head + self.tail)


class Mark(NamedTuple):
    offset: int = 0
    lines: int = 0
    inode: int = 0
    #: The CRC of all that was read, and of only its edges.
    whole: int = 0
    edges: int = 0
    #: When the file had last been written to, in nanoseconds.
    time: int = 0

    def after(self, edges: Edges, data: bytes, lines: int) -> Mark:
        """From what was read alone, since the file may have been truncated by now."""
        whole = zlib.crc32(data, self.whole)
        return Mark(
            self.offset + len(data),
            self.lines + lines,
            self.inode,
            whole,
            edges.after(data).crc,
            self.time,
        )

    def fits(self, path: str, *, has_grown: bool = False) -> bool:
        """Whether the file begins with what was read. Of a large one that only grows, the edges are compared."""
        try:
            with open(path, "rb") as file:
                status = os.fstat(file.fileno())
                if status.st_size < self.offset or Edges.of(file, self.offset).crc != self.edges:
                    return False
                is_untouched = status.st_mtime_ns == self.time
                if (
                    status.st_ino == self.inode
                    and self.offset > _SMALL
                    and (has_grown or is_untouched)
                ):
                    return True
                file.seek(0)
                whole = 0
                for start in range(0, self.offset, 2**20):
                    whole = zlib.crc32(file.read(min(2**20, self.offset - start)), whole)
                return whole == self.whole
        except FileNotFoundError:
            return False


def is_copy(path: str, size: int, original: str) -> bool:
    """Whether a file is, so far, the beginning of another."""
    try:
        with open(path, "rb") as copy, open(original, "rb") as file:
            return Edges.of(copy, size) == Edges.of(file, size)
    except FileNotFoundError:
        return False
