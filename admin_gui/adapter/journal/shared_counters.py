"""The figures of one source or target, in a small file that its worker and everyone who watches it map into memory.

A target's position lives here. Moving it costs next to nothing, so it moves with each transaction, and it outlasts
any killed process. After a power cut it may be older than it was, which repeats transactions and loses none.
"""

from __future__ import annotations

import contextlib
import mmap
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

from admin_gui.environment.files import write_file

#: Events are numbered from 0 in the journal's order. A position is the number of the next event.
POSITION = 0
#: The event that the target was last handed, and the first of that event's transaction.
HANDED, TRANSACTION = 1, 2
#: Whether the worker waits for events, and a count that rises with each call that hands over none.
WAITING, BEAT = 3, 4
#: The position of the last `flush`, plus one; 0 before the first, and `CHOSEN` after the operator chose a position, and
#: `OVERRULING` once the position that the target had stored by then is noted in `OVERRULED`.
FLUSHED = 5
CHOSEN, OVERRULING = -1, -2
#: Whether the target has had the `create`s from before its first event, and up to where it knows events to be gone.
GREETED, FORGIVEN = 6, 7
#: How far a source has come.
DONE, TOTAL = 8, 9
#: The `stamp` of the journal in which the position holds; `FOREIGN` until the operator has chosen one in this one.
JOURNAL = 10
FOREIGN = -1
OVERRULED = 12
#: Whether a source is starting or may have more to read: not once it is idle, paused or closed.
READING = 13
#: Events by operation since the adapter started, and those of them that are durable.
COUNTS = slice(16, 22)
DURABLE_COUNTS = slice(24, 30)
#: Events in each of the last seconds, the latest last.
RATES = slice(32, 92)

_SLOTS = 96


def create(path: Path) -> None:
    write_file(path, bytes(8 * _SLOTS), private=True)


def read(path: Path) -> Sequence[int]:
    """A copy of the figures. A file that is gone reads as one that has never been used."""
    try:
        return struct.unpack(f"{_SLOTS}q", path.read_bytes())
    except (FileNotFoundError, struct.error):
        return (0,) * _SLOTS


@contextlib.contextmanager
def mapped(path: Path, *, sync: bool = True) -> Iterator[memoryview]:
    """The figures themselves, to be read and set by slot."""
    if not path.exists() or path.stat().st_size != 8 * _SLOTS:
        create(path)
    with open(path, "r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        with memoryview(memory) as plain, plain.cast("q") as slots:
            yield slots
        if sync:
            memory.flush()


def fill(slots: memoryview, where: slice, values: Sequence[int] | None = None) -> None:
    for number in range(where.start, where.stop):
        slots[number] = values[number - where.start] if values else 0
