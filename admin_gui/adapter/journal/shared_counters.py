"""The counters of one source or target, in a small file that several processes map into memory.

A target's position lives here. Moving it costs next to nothing, so it moves with each transaction,
and it outlasts any killed process. After a power cut it may be older than it was, which repeats
transactions and loses none.
"""

from __future__ import annotations

import contextlib
import mmap
import struct
from collections.abc import Iterator, Sequence
from enum import IntEnum
from pathlib import Path

from admin_gui.environment.files import write_file
from admin_gui.model.readings import OPERATIONS
from admin_gui.sdk import shared_files


class Slot(IntEnum):
    """Where a counter lies in the file. The numbers are stored, so they never change."""

    #: The number of a target's next event. Events are numbered from 0 in the journal's order.
    POSITION = 0
    #: The event that the target was last handed, or `NOTHING_HANDED`.
    LAST_HANDED = 1
    #: The first event of that event's transaction.
    TRANSACTION_START = 2
    #: Whether the target waits for events.
    IS_WAITING = 3
    #: Rises with each call that hands over no event, to show that the worker has not hung.
    SIGNS_OF_LIFE = 4
    #: The position of the last `flush` plus one, or else a `FlushMark`.
    FLUSHED = 5
    #: Whether the target has had the `create`s from before its first event.
    HAS_CREATES = 6
    #: The position up to which the target is known to have missed trimmed events.
    ACCEPTED_GAP_END = 7
    #: How much a source has read, and how much there is.
    DONE = 8
    TOTAL = 9
    #: The `stamp` of the journal in which the position holds, or `FOREIGN_JOURNAL`.
    JOURNAL_STAMP = 10
    #: What the target had stored when the operator chose another position, or `NOTHING_STORED`.
    OVERRULED_POSITION = 12
    #: Whether a source is starting or may have more to read: not once it is idle, paused or closed.
    IS_READING = 13
    #: Rises with each order for a load, by which the supervisor learns of it.
    ORDERS_PLACED = 14
    #: The number of the target's latest attempt at a load.
    LOAD_ATTEMPT = 15
    #: How many steps of that attempt are durable, and how many have been taken.
    LOAD_STEPS_DURABLE = 22
    LOAD_STEPS_TAKEN = 23
    #: Whether the target has an order, or has not caught up since it had one.
    IS_CATCHING_UP = 30


class FlushMark(IntEnum):
    """What `Slot.FLUSHED` holds in the place of a position."""

    NEVER = 0
    #: The operator has chosen a position.
    CHOSEN = -1
    #: After that, what the target had stored has been noted in `Slot.OVERRULED_POSITION`.
    OVERRULING = -2


NOTHING_HANDED = -1
NOTHING_STORED = -1
#: The position does not hold in this journal, until the operator has chosen one.
FOREIGN_JOURNAL = -1

#: The slots of the events by operation since the adapter started.
COUNTS = slice(16, 22)
COUNT_SLOTS = {operation: slot for slot, operation in enumerate(OPERATIONS, COUNTS.start)}
#: The same, of the events that are durable.
DURABLE_COUNTS = slice(24, 30)
#: The slots of the events in each of the last seconds, the latest last.
RATES = slice(32, 92)

_SLOT_COUNT = 96
_FILE_BYTES = 8 * _SLOT_COUNT


def read(path: Path) -> Sequence[int]:
    """Returns a copy of the counters. A file that is gone reads as one that was never used."""
    try:
        # Unbuffered, it takes half the system calls, and the supervisor reads all the time.
        with shared_files.open_to_read(path, buffering=0) as file:
            return struct.unpack(f"{_SLOT_COUNT}q", file.read(_FILE_BYTES + 1))
    except (FileNotFoundError, struct.error):
        return (0,) * _SLOT_COUNT


@contextlib.contextmanager
def mapped(path: Path, *, sync: bool = True) -> Iterator[memoryview]:
    """Gives the counters themselves, to be read and set. `sync` puts them on disk at the end."""
    if not path.exists() or path.stat().st_size != _FILE_BYTES:
        write_file(path, bytes(_FILE_BYTES), private=True)
    with shared_files.open_to_update(path) as file, mmap.mmap(file.fileno(), 0) as memory:
        with memoryview(memory) as as_bytes, as_bytes.cast("q") as counters:
            yield counters
        if sync:
            memory.flush()


def write(path: Path, slot: Slot, value: int) -> None:
    """Sets one counter, and puts it on disk."""
    with mapped(path) as counters:
        counters[slot] = value


def fill(counters: memoryview, slots: slice, values: Sequence[int] | None = None) -> None:
    """Sets a row of counters to these values, or to zero."""
    for index, slot in enumerate(range(slots.start, slots.stop)):
        counters[slot] = values[index] if values else 0
