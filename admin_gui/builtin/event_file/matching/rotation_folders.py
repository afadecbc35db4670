"""Finds the folder into which a file has been rotated, as by logrotate's `olddir`."""

from __future__ import annotations

import os
from collections.abc import Iterator

from admin_gui.builtin.event_file.disk.content import FileChanged, FileContent
from admin_gui.builtin.event_file.disk.names import rotation_of
from admin_gui.builtin.event_file.disk.selection import FileSelection
from admin_gui.builtin.event_file.disk.stamps import stamp_of
from admin_gui.builtin.event_file.position.mark import Mark


def find_rotation_folder(selection: FileSelection, mark: Mark) -> str | None:
    """Returns a folder that holds the file of a mark under a rotated name, and is not watched yet.

    It tries the folder that the operator has named, those in the file's own, and those beside it.
    """
    home = os.path.dirname(rotation_of(mark.name).live)
    home_path = os.path.realpath(selection.path(home))
    likely = _changed_folders_in(home_path, mark)
    if selection.rotated_to:
        likely.insert(0, selection.rotated_to)
    neighbours = _changed_folders_in(os.path.dirname(home_path), mark)
    for path in likely + neighbours:
        folder = selection.rotation_folder_name(home, path)
        if folder is None or folder in selection.rotation_folders:
            continue
        # A neighbour may be another program's, whose small files are alike by chance.
        trusts_content = mark.is_distinctive or (path in likely and mark.has_read_events)
        try:
            for file in _rotations_in(selection, folder, mark):
                if mark.is_of(file) or (trusts_content and mark.fits(file)):
                    return folder
        except PermissionError:
            continue
        except FileChanged:
            raise FileChanged(mark.name) from None
    return None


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
            yield FileContent(name, path, stamp)
