"""Finds the folder into which a file has been rotated, as by logrotate's `olddir`."""

from __future__ import annotations

import contextlib
import itertools
import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from admin_gui.builtin.event_file.disk.content import FileChanged, FileContent
from admin_gui.builtin.event_file.disk.names import rotation_of
from admin_gui.builtin.event_file.disk.selection import FileSelection
from admin_gui.builtin.event_file.disk.stamps import stamp_of
from admin_gui.builtin.event_file.position.mark import Mark

#: The search far from a file's own folder goes up so many levels, and looks at so many names.
_FAR_LEVELS = 3
_FAR_NAMES = 20_000


def find_rotation_folder(selection: FileSelection, mark: Mark, *, searches_far: bool) -> str | None:
    """Returns a folder that holds the file of a mark under a rotated name, and is not watched yet.

    It tries the folder that the operator has named, those in the file's own, and those beside it.
    Further away, only the very file counts, which a rename within its file system leaves it.
    """
    home = os.path.dirname(rotation_of(mark.name).live)
    home_path = os.path.realpath(selection.path(home))
    likely = _changed_folders_in(home_path, mark)
    if selection.rotated_to:
        likely.insert(0, selection.rotated_to)
    neighbours = _changed_folders_in(os.path.dirname(home_path), mark)
    far = []
    if searches_far and mark.birth:
        far = _folders_with_inode(home_path, mark.stamp.inode)
    for path in likely + neighbours + far:
        folder = selection.rotation_folder_name(home, path)
        if folder is None or folder in selection.rotation_folders:
            continue
        # A neighbour may be another program's, whose small files are alike by chance.
        if path in likely:
            trusts_content = mark.has_read_events
        else:
            trusts_content = path in neighbours and mark.is_distinctive
        try:
            for file in _rotations_in(selection, folder, mark):
                if mark.is_of(file) or (trusts_content and mark.fits(file)):
                    return folder
        except PermissionError:
            continue
        except FileChanged:
            raise FileChanged(mark.name) from None
    return None


def _folders_with_inode(home: str, inode: int) -> list[str]:
    """Returns the folder around `home` in which a file has this inode, if it finds one."""
    for entry in itertools.islice(_entries_around(home), _FAR_NAMES):
        if entry.inode() == inode:
            return [os.path.dirname(entry.path)]
    return []


def _entries_around(home: str) -> Iterator[os.DirEntry[str]]:
    """Yields what is under a folder, then under its parent, and so on, within one file system."""
    searched = ""
    for top in [home, *map(str, Path(home).parents)][: _FAR_LEVELS + 1]:
        waiting = deque([top])
        while waiting:
            for entry in _entries_in(waiting.popleft()):
                yield entry
                if entry.path != searched and _is_plain_folder(entry):
                    waiting.append(entry.path)
        if os.path.ismount(top):
            return
        searched = top


def _entries_in(folder: str) -> Iterator[os.DirEntry[str]]:
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        yield from entries


def _is_plain_folder(entry: os.DirEntry[str]) -> bool:
    """Tells a folder from a file, a link and another file system."""
    return entry.is_dir(follow_symlinks=False) and not os.path.ismount(entry.path)


def _changed_folders_in(path: str, mark: Mark) -> list[str]:
    """Returns the subfolders that may have taken in a file since the mark's was last written."""
    try:
        with os.scandir(path) as entries:
            folders = [entry for entry in entries if entry.is_dir(follow_symlinks=False)]
    except OSError:
        return []
    return sorted(entry.path for entry in folders if _has_changed_since(entry, mark))


def _has_changed_since(folder: os.DirEntry[str], mark: Mark) -> bool:
    try:
        return folder.stat().st_mtime_ns >= mark.stamp.modified
    except OSError:
        return False


def _rotations_in(selection: FileSelection, folder: str, mark: Mark) -> Iterator[FileContent]:
    """Gives the files in a folder whose names rotation could have given to the mark's."""
    live = os.path.basename(rotation_of(mark.name).live)
    try:
        entries = os.listdir(selection.path(folder))
    except OSError:
        return
    if live in entries:
        return  # the rotated files there are that file's
    for entry in entries:
        if rotation_of(entry).live != live:
            continue
        name = os.path.join(folder, entry)
        path = selection.path(name)
        stamp = stamp_of(path)
        if stamp:
            yield selection.content_type(name, path, stamp)
