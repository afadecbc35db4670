"""What a child prints: gathered within a bound, or handed over line by line."""

from __future__ import annotations

import io
from collections.abc import Callable

#: Kept of the start, and as much of the end.
KEPT_BYTES = 32 * 2**10
MAX_LINE_BYTES = 2**20
#: Read beyond what is kept and dropped after masking, so that a cut never leaves half of a secret.
_MARGIN = 4 * 2**10


class Output:
    def __init__(self, on_line: Callable[[str], None] | None = None) -> None:
        self._on_line = on_line
        self._start = self._end = b""
        self._size = 0

    def read(self, pipe: io.BufferedReader) -> None:
        with pipe:
            if self._on_line:
                _hand_over(pipe, self._on_line)
                return
            while chunk := pipe.read1(2**16):
                self._size += len(chunk)
                room = KEPT_BYTES + _MARGIN - len(self._start)
                self._start += chunk[:room]
                self._end = (self._end + chunk[room:])[-KEPT_BYTES - _MARGIN :]

    def text(self, mask: Callable[[str], str] = str) -> str:
        if self._size == len(self._start) + len(self._end):
            return mask(_decode(self._start + self._end))
        start, end = mask(_decode(self._start))[:-_MARGIN], mask(_decode(self._end))[_MARGIN:]
        return f"{start}\n[The middle of {self._size:,} bytes is left out.]\n{end}"


def _hand_over(pipe: io.BufferedReader, on_line: Callable[[str], None]) -> None:
    while line := pipe.readline(MAX_LINE_BYTES):
        text = _decode(line).removesuffix("\n")
        if len(line) == MAX_LINE_BYTES and not line.endswith(b"\n"):
            text += " [The rest of the line is left out.]"
            while line and not line.endswith(b"\n"):
                line = pipe.readline(MAX_LINE_BYTES)
        on_line(text)


def _decode(data: bytes) -> str:
    return data.decode(errors="replace").replace("\r\n", "\n")
