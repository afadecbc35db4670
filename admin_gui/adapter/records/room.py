"""Keeps the records within `recordsLimit`, and within half the free disk."""

from __future__ import annotations

import contextlib
import shutil
from collections.abc import Callable
from pathlib import Path

import msgspec

from admin_gui.adapter.records import health
from admin_gui.adapter.records.states import Break, FileState, StoreState
from admin_gui.adapter.records.store import RecordStore, records_path
from admin_gui.model.records import WARNING_SHARE, BreakReason, RecordsHealth


def file_bytes(folder: Path) -> int:
    """Returns what records.db takes on disk, with its write-ahead log."""
    size = 0
    for suffix in ("", "-wal"):
        with contextlib.suppress(FileNotFoundError):
            size += Path(f"{records_path(folder)}{suffix}").stat().st_size
    return size


def allowed_bytes(folder: Path, limit: int) -> int:
    """Returns the room: the limit, but at most half of what would be free without the records."""
    state_folder = records_path(folder).parent
    free = shutil.disk_usage(state_folder if state_folder.exists() else folder).free
    return min(limit, (free + file_bytes(folder)) // 2)


def stop_keeping(store: RecordStore, file: FileState, position: int, reason: BreakReason) -> None:
    """Deletes a file's records, and has its events passed over from here on."""
    file.is_kept = False
    file.fault = Break(position, reason)
    store.empty_file(file)


def drop_before_horizons(store: RecordStore, state: StoreState) -> None:
    """Deletes the versions that can be read only at positions before each source's horizon."""
    for file in store.files():
        horizon = state.sources[file.source].horizon
        if file.until is not None and file.until < horizon:
            store.delete_file(file)
        else:
            store.execute("DELETE FROM replaced WHERE file = ? AND until < ?", file.id, horizon)


def keep_within_room(
    store: RecordStore,
    state: StoreState,
    present: list[FileState],
    position: int,
    first_in_use: Callable[[int], int],
) -> None:
    """Frees room as needed, with the least loss first, once all before a position is folded.

    Replaced versions go first, and only then the largest files. `first_in_use` returns the earliest
    position at which a source's records may be asked for. `present` may not have been saved yet.
    """
    room = allowed_bytes(store.folder, state.limit or 0)
    if store.used_bytes >= room * WARNING_SHARE:
        for source_id, source in state.sources.items():
            source.horizon = max(source.horizon, min(position, first_in_use(source_id)))
        drop_before_horizons(store, state)
    candidates = [file for file in present if file.is_kept and file.records]
    if store.used_bytes <= room or not candidates:
        return
    for source in state.sources.values():
        source.horizon = max(source.horizon, position)
    drop_before_horizons(store, state)
    candidates.sort(key=lambda file: file.size)
    while candidates and store.used_bytes > room:
        stop_keeping(store, candidates.pop(), position, BreakReason.GIVEN_UP)
        state.room_at_giving_up = room


def report(store: RecordStore, state: StoreState, files: list[FileState]) -> None:
    """Tells the front ends of a lack of room, or that there is none."""
    limit = state.limit or 0
    room = allowed_bytes(store.folder, limit)
    given_up = {
        file.name
        for file in files
        if file.until is None
        and not file.is_kept
        and file.fault
        and file.fault.reason == BreakReason.GIVEN_UP
    }
    found = RecordsHealth(given_up=tuple(sorted(given_up)))
    if any(file.records for file in files) and store.used_bytes >= room * WARNING_SHARE:
        percent = min(100, 100 * store.used_bytes // max(room, 1))
        found = msgspec.structs.replace(found, percent=percent)
    if found.warnings:
        found = msgspec.structs.replace(found, is_disk_short=room < limit)
    health.write(store.folder, found)
