"""How far a file has been read, and whether a file is still the one that was read.

A file is known by its content and not by its name, so that it can be rotated, copied or mended in an editor.
"""

from __future__ import annotations

import os
import zlib
from typing import BinaryIO, NamedTuple

_EDGE = 4096


class Mark(NamedTuple):
    offset: int = 0
    lines: int = 0
    inode: int = 0
    #: The CRC of all that was read, and of only its first and last bytes.
    whole: int = 0
    edges: int = 0

    def after(self, file: BinaryIO, data: bytes, lines: int) -> Mark:
        offset = self.offset + len(data)
        inode = os.fstat(file.fileno()).st_ino
        return Mark(offset, self.lines + lines, inode, zlib.crc32(data, self.whole), _edges(file, offset))

    def fits(self, file: BinaryIO) -> bool:
        """Whether the file begins with what was read. All of that is compared only if it is another inode."""
        status = os.fstat(file.fileno())
        if status.st_size < self.offset or _edges(file, self.offset) != self.edges:
            return False
        if status.st_ino == self.inode:
            return True
        file.seek(0)
        whole = 0
        for start in range(0, self.offset, 2**20):
            whole = zlib.crc32(file.read(min(2**20, self.offset - start)), whole)
        return whole == self.whole

    def fits_path(self, path: str) -> bool:
        try:
            with open(path, "rb") as file:
                return self.fits(file)
        except OSError:
            return False


def _edges(file: BinaryIO, offset: int) -> int:
    size = min(_EDGE, offset)
    file.seek(0)
    head = file.read(size)
    file.seek(offset - size)
    return zlib.crc32(head + file.read(size))
