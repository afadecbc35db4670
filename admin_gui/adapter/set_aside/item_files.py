"""The file with an item's lines. Only as much of it counts as the stored item says."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import BinaryIO

from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.set_aside import items
from admin_gui.adapter.set_aside.items import Item
from admin_gui.environment.files import write_file
from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError


def append(journal: Journal, item: Item, texts: Iterable[bytes]) -> None:
    """Adds lines in the place of what a crash has left, and makes them durable.

    The item's `size` grows with each line.
    """
    path = items.path_of(journal, item)
    if not item.size:
        write_file(path, b"", private=True)
    try:
        with open(path, "ab") as file:
            file.truncate(item.size)
            for text in texts:
                item.size += file.write(text + b"\n")
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise AdminError(f"Cannot write {path}: {error.strerror}.") from None


def texts(
    journal: Journal, item: Item, mended: Mapping[int, bytes] | None = None
) -> Iterator[bytes]:
    """Yields an item's lines. `mended` has the text for each unreadable one, by its item's id."""
    with _opened(journal, item) as file:
        if mended:
            yield from _lines_up_to(file, item.fault_start)
            yield mended[item.id]
            file.seek(item.fault_start + item.fault_size + 1)
            for further_id, start in item.further_lines.items():
                yield from _lines_up_to(file, start)
                yield mended[further_id]
        yield from _lines_up_to(file, item.size)


def at_fault(journal: Journal, item: Item, limit: int) -> bytes:
    """Returns the beginning of the record at fault."""
    with _opened(journal, item) as file:
        file.seek(item.fault_start)
        return file.read(min(item.fault_size, limit))


def _lines_up_to(file: BinaryIO, end: int) -> Iterator[bytes]:
    while file.tell() < end:
        yield file.readline().removesuffix(b"\n")


@contextlib.contextmanager
def _opened(journal: Journal, item: Item) -> Iterator[BinaryIO]:
    path = items.path_of(journal, item)
    try:
        with shared_files.open_to_read(path) as file:
            if os.fstat(file.fileno()).st_size < item.size:
                raise AdminError(f"{path} has been cut short. Restore it, or discard the item.")
            yield file
    except OSError as error:
        raise AdminError(f"Cannot read {path}: {error.strerror}.") from None
