"""Finds out which files have changed, at a cost that does not grow with the number of others."""

from __future__ import annotations

import heapq
import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable

from admin_gui.builtin.event_file.disk.inotify import FolderNotice, Inotify
from admin_gui.builtin.event_file.disk.names import (
    is_in_rotation_folder,
    is_unfinished,
    natural,
    rotation_of,
)
from admin_gui.builtin.event_file.disk.selection import FileSelection
from admin_gui.builtin.event_file.disk.stamps import Stamp, list_folder, stamp_of

#: So many files, those last written to, are looked at in each poll with their folders, in case no
#: notice comes.
POLLED_FILES = 8
#: Every file is looked at in a sweep. The next comes after so many times as long as it took, or so
#: many seconds.
SWEEP_FACTOR = 1000
SWEEP_SECONDS = 20.0
#: A folder that has changed within so many nanoseconds may change again and keep its time.
_CLOCK_TICK = 20 * 10**6
#: While names come and go, the files are looked at again so often, to see them at one moment.
_ROUNDS = 3


class FileWatch:
    """Keeps the stamp of each file that the selection includes, or that `is_followed` asks for."""

    def __init__(self, selection: FileSelection, is_followed: Callable[[str], bool]) -> None:
        self._selection = selection
        self._is_followed = is_followed
        self.stamps: dict[str, Stamp] = {}
        #: Whether files were still being renamed or replaced at the last look, so that one may have
        #: been missed.
        self.is_in_motion = False
        self._notices = Inotify()
        #: By folder: its stamp when its entries were last known, and those entries, each with what
        #: a listing tells.
        self._folder_stamps: dict[str, Stamp | None] = {}
        self._entries: dict[str, dict[str, int]] = defaultdict(dict)
        self._latest: list[str] = []
        self._next_sweep = 0.0
        #: The other files in those folders, among which one that was renamed is looked for.
        self._others: set[str] = set()
        self._unexamined_others: set[str] = set()
        self._other_by_inode: dict[int, str] = {}

    def close(self) -> None:
        """Ends the watch."""
        self._notices.close()

    def wait_for_notice(self, seconds: float) -> None:
        """Waits until the system tells of a change, where it does."""
        self._notices.wait(seconds)

    def sweep_next(self) -> None:
        """Has the next call of `changes` look at every file."""
        self._next_sweep = 0.0

    def changes(self) -> set[str]:
        """Returns the names of the files that have come, changed or gone since the last call."""
        changed: set[str] = set()
        for _ in range(_ROUNDS):
            earlier = self._look_once()
            changed |= earlier.keys()
            self.is_in_motion = any(
                self._is_sign_of_rotation(name, stamp) for name, stamp in earlier.items()
            )
            if not self.is_in_motion:
                break
        return changed

    def _look_once(self) -> dict[str, Stamp | None]:
        """Returns the earlier stamps of the files that have changed."""
        began = time.thread_time()
        is_sweep = time.monotonic() >= self._next_sweep
        suspects = self._sweep() if is_sweep else self._poll()
        changed = {}
        for name in suspects:
            earlier = self.stamps.get(name)
            if self.look_at(name) != earlier:
                changed[name] = earlier
        if is_sweep:
            cost = time.thread_time() - began
            self._next_sweep = time.monotonic() + min(SWEEP_SECONDS, SWEEP_FACTOR * cost)
        if changed:
            present = [name for name in {*changed, *self._latest} if name in self.stamps]
            self._latest = heapq.nlargest(POLLED_FILES, present, key=self._modified)
        return changed

    def _modified(self, name: str) -> int:
        return self.stamps[name].modified

    def _is_sign_of_rotation(self, name: str, earlier: Stamp | None) -> bool:
        stamp = self.stamps.get(name)
        if stamp and earlier:
            return not stamp.has_grown_from(earlier)
        live = rotation_of(name).live
        return stamp is None or (live != name and live in self.stamps)

    def look_at(self, name: str) -> Stamp | None:
        """Renews the stamp of one file, and returns it."""
        stamp = stamp_of(self._selection.path(name))
        if stamp:
            self.stamps[name] = stamp
        else:
            self.stamps.pop(name, None)
        return stamp

    def other_with_inode(self, inode: int) -> str | None:
        """Returns the name of a file that has this inode and is not watched."""
        for name in self._unexamined_others:
            stamp = stamp_of(self._selection.path(name))
            if stamp:
                self._other_by_inode[stamp.inode] = name
        self._unexamined_others.clear()
        return self._other_by_inode.get(inode)

    def _sweep(self) -> set[str]:
        self._notices.take()
        self._find_folders()
        self._other_by_inode.clear()
        self._unexamined_others = set(self._others)
        suspects = set(self.stamps)
        for folder in list(self._folder_stamps):
            suspects |= self._list(folder)
        return suspects

    def _poll(self) -> set[str]:
        # The folders first, so that a notice comes for every change that their stamps show.
        folders = {folder: self._stamp_of_folder(folder) for folder in self._polled_folders()}
        notices = self._notices.take()
        if any(self._is_another_folder(folder, stamp) for folder, stamp in folders.items()):
            return self._sweep()
        if any(map(self._needs_sweep, notices)):
            return self._sweep()
        suspects = set(self._latest)
        for notice in notices:
            name = os.path.join(notice.folder, notice.entry)
            if os.path.lexists(self._selection.path(name)):
                self._entries[notice.folder][notice.entry] = 0
            else:
                self._entries[notice.folder].pop(notice.entry, None)
            suspects |= self._watched_among([name])
        noticed = {notice.folder for notice in notices}
        for folder, stamp in folders.items():
            if folder in noticed:
                self._folder_stamps[folder] = stamp
            elif stamp != self._folder_stamps[folder]:
                suspects |= self._list(folder)
        return suspects

    def _is_another_folder(self, folder: str, stamp: Stamp | None) -> bool:
        earlier = self._folder_stamps[folder]
        if stamp is None or earlier is None:
            return stamp != earlier
        return stamp.inode != earlier.inode

    def _needs_sweep(self, notice: FolderNotice) -> bool:
        return notice.is_about_folders and (self._selection.has_subfolders or not notice.entry)

    def _polled_folders(self) -> set[str]:
        folders = {""} | self._selection.rotation_folders
        for name in self._latest:
            folder = os.path.dirname(name)
            while folder not in folders:
                folders.add(folder)
                folder = os.path.dirname(folder)
        return folders & self._folder_stamps.keys()

    def _stamp_of_folder(self, folder: str) -> Stamp | None:
        return stamp_of(self._selection.path(folder), is_folder=True)

    def _find_folders(self) -> None:
        folders = self._selection.find_folders()
        for folder in self._entries.keys() - folders:
            del self._entries[folder]
        self._folder_stamps = dict.fromkeys(folders)
        for folder in folders:
            self._notices.watch(self._selection.path(folder), folder)

    def _list(self, folder: str) -> set[str]:
        """Returns the watched names in a folder that have come, gone or passed to another file."""
        stamp = self._stamp_of_folder(folder)
        known = self._entries[folder]
        entries = list_folder(self._selection.path(folder))
        new = entries.keys() - known.keys()
        if new and self._stamp_of_folder(folder) != stamp:
            # A listing can have a file that came while it ran, and lack the one before. A second
            # has that one.
            last = max(map(natural, new))
            for entry, identity in list_folder(self._selection.path(folder)).items():
                if entry not in entries and natural(entry) < last:
                    entries[entry] = identity
        if stamp and abs(time.time_ns() - stamp.modified) < _CLOCK_TICK:
            stamp = stamp._replace(modified=0)  # so that it is listed once more
        self._folder_stamps[folder] = stamp
        self._entries[folder] = entries
        names = {os.path.join(folder, entry) for entry, _ in entries.items() ^ known.items()}
        if self._selection.has_subfolders and any(map(self._is_new_folder, names)):
            self.sweep_next()
        return self._watched_among(names)

    def _is_new_folder(self, name: str) -> bool:
        return name not in self._folder_stamps and os.path.isdir(self._selection.path(name))

    def _is_selected(self, name: str) -> bool:
        """A rotation folder may hold anything, so only the files that are followed count there."""
        return self._selection.includes(name) and not is_in_rotation_folder(name)

    def _watched_among(self, names: Iterable[str]) -> set[str]:
        """Returns the watched ones of the names, and takes note of the others."""
        watched = set()
        for name in names:
            folder, entry = os.path.split(name)
            if name in self.stamps or self._is_selected(name) or self._is_followed(name):
                watched.add(name)
            elif entry in self._entries[folder] and not is_unfinished(entry):
                self._others.add(name)
                self._unexamined_others.add(name)
            else:
                self._others.discard(name)
                self._unexamined_others.discard(name)
        return watched
