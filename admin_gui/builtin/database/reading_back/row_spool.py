"""Sorts rows into parts by their key, in a file, so that one part at a time fits in memory."""

from __future__ import annotations

import itertools
import re
import tempfile
from array import array
from pathlib import Path
from typing import IO, Any

from admin_gui.sdk import AdminError

#: A prime, so that keys which go up in steps spread evenly too.
PART_COUNT = 1_021
#: So much waits in memory before it is written.
BUFFER_BYTES = 8 * 2**20
#: So many whole numbers in a row share a part, since it is quicker to stay with one.
_NEIGHBOURS = 16
_WHOLE_NUMBER = re.compile(r"-?[0-9]{1,100}")


def parts_of(key_columns: list[list[Any]]) -> list[int]:
    """Returns each row's part. The key 7 in one table and "7" in another have the same."""
    numbers = [_as_numbers(values) for values in key_columns]
    if len(numbers) > 1:
        return [hash(key) % PART_COUNT for key in zip(*numbers, strict=True)]
    return [number // _NEIGHBOURS % PART_COUNT for number in numbers[0]]


def _as_numbers(values: list[Any]) -> list[int]:
    if set(map(type, values)) == {int}:
        return values
    texts = map(str, values)
    return [int(text) if _WHOLE_NUMBER.fullmatch(text) else hash(text) for text in texts]


class RowSpool:
    """Keeps rows, each a line of JSON, in a temporary file that only this process can read."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file: IO[bytes] | None = None
        self._waiting: list[list[bytes]] = [[] for _ in range(PART_COUNT)]
        self._waiting_bytes = 0
        #: For each time that rows were written, where each part begins and the last one ends.
        self._offsets: list[array[int]] = []

    def add(self, parts: list[int], rows: list[bytes]) -> None:
        """Adds each row to its part."""
        waiting = self._waiting
        for part, row in zip(parts, rows, strict=True):
            waiting[part].append(row)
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
