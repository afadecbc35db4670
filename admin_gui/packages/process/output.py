"""What a child prints: gathered within a bound, or handed over line by line."""

from __future__ import annotations

import io
from collections.abc import Callable

#: So much is kept of the start, and as much of the end.
KEPT_BYTES = 32 * 2**10
MAX_LINE_BYTES = 2**20

#: This is read beyond what is kept and dropped after masking, so that no cut leaves half a secret.
_MARGIN = 4 * 2**10
_READ_BYTES = KEPT_BYTES + _MARGIN
_CHUNK_BYTES = 2**16


class ChildOutput:
    """Gathers the start and the end of what a child prints, or hands each line to `on_line`."""

    def __init__(self, on_line: Callable[[str], None] | None = None) -> None:
        self._on_line = on_line
        self._start = b""
        self._end = b""
        self._size = 0

    def read(self, pipe: io.BufferedReader) -> None:
        """Reads a pipe to its end, and closes it."""
        with pipe:
            if self._on_line:
                _hand_over(pipe, self._on_line)
            else:
                self._gather(pipe)

    def text(self, mask: Callable[[str], str] = str) -> str:
        """Returns what was gathered, after passing it through `mask`."""
        is_whole = self._size == len(self._start) + len(self._end)
        if is_whole:
            return mask(_decode(self._start + self._end))
        start = mask(_decode(self._start))[:-_MARGIN]
        end = mask(_decode(self._end))[_MARGIN:]
        return f"{start}\n[The middle of {self._size:,} bytes is left out.]\n{end}"

    def _gather(self, pipe: io.BufferedReader) -> None:
        while chunk := pipe.read1(_CHUNK_BYTES):
            self._size += len(chunk)
            room = _READ_BYTES - len(self._start)
            self._start += chunk[:room]
            self._end = (self._end + chunk[room:])[-_READ_BYTES:]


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
