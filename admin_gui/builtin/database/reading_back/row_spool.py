"""Sorts rows into parts by their key, in a file, so that one part at a time fits in memory."""

from __future__ import annotations

import itertools
import tempfile
from array import array
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import IO

from admin_gui.sdk import AdminError

#: A prime, so that keys which go up in steps spread evenly too.
PART_COUNT = 1_021
#: So much waits in memory before it is written.
BUFFER_BYTES = 8 * 2**20


class RowSpool:
    """Keeps rows, each a line of JSON, in a temporary file that only this process can read."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file: IO[bytes] | None = None
        self._waiting: list[list[bytes]] = [[] for _ in range(PART_COUNT)]
        self._waiting_bytes = 0
        #: For each time that rows were written, where each part begins and the last one ends.
        self._offsets: list[array[int]] = []

    def add(self, keys: Iterable[Hashable], rows: list[bytes]) -> None:
        """Adds rows. Those with equal keys go to one part, also in another spool."""
        waiting = self._waiting
        for key_hash, row in zip(map(hash, keys), rows, strict=True):
            waiting[key_hash % PART_COUNT].append(row)
        self._waiting_bytes += sum(map(len, rows))
        if self._waiting_bytes >= BUFFER_BYTES:
            self._write_waiting()

    def _write_waiting(self) -> None:
        parts = list(map(b"\n".join, self._waiting))
        try:
            if self._file is None:
                self._file = self._open()
            start = self._file.tell()
            self._file.writelines(parts)
            self._file.flush()
        except OSError as error:
            raise AdminError(
                f"Cannot keep the rows to compare in {self._folder}: {error.strerror}."
            ) from None
        self._offsets.append(array("q", itertools.accumulate(map(len, parts), initial=start)))
        self._waiting = [[] for _ in range(PART_COUNT)]
        self._waiting_bytes = 0

    def _open(self) -> IO[bytes]:
        return tempfile.TemporaryFile(dir=self._folder)

    def part(self, number: int) -> list[bytes]:
        """Returns the rows of one part, in the order in which they came. No more may be added."""
        rows = []
        if self._file:
            for offsets in self._offsets:
                self._file.seek(offsets[number])
                rows += self._file.read(offsets[number + 1] - offsets[number]).splitlines()
        return rows + self._waiting[number]

    def close(self) -> None:
        """Removes the file."""
        if self._file:
            self._file.close()
