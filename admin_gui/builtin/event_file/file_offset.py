"""The part of an Event File source's position that is not about one file. It is the source's offset."""

from __future__ import annotations

import os
from typing import Any

import msgspec

from admin_gui.builtin.event_file.file_names import Selection
from admin_gui.builtin.event_file.file_offsets import Forgotten, Mark, mark_from_version_1
from admin_gui.sdk import AdminError

VERSION = 2
#: Version 1 stored its setting under this key, and each file's mark under the file's path.
_VERSION_1_SOURCE = ""


class Offset(msgspec.Struct):
    """Paths inside the environment are relative, so that its folder can be moved."""

    version: int = VERSION
    #: The setting under which the files were read, and the folder that their names are relative to.
    source: str = ""
    root: str = ""
    #: Counts the writes, so that each differs from the one before.
    writes: int = 0
    #: The highest number that a mark has had, and the number of the one that was read last.
    highest_number: int = 0
    latest: int | None = None
    #: The most files that have been there at once.
    most_present: int = 0
    forgotten: Forgotten | None = None
    #: By the id of a transaction that is open, the number of the mark of the file in which it began.
    began_in: dict[str, int | None] = {}
    #: The folders into which files have been seen to be rotated.
    rotation_folders: list[str] = []

    def new_number(self) -> int:
        """Returns a number that no mark has had."""
        self.highest_number += 1
        return self.highest_number


def is_from_version_1(stored: Any) -> bool:
    """Whether version 1 stored this offset."""
    return isinstance(stored, dict) and _VERSION_1_SOURCE in stored


def read_offset(stored: Any) -> Offset:
    """Takes what this version has stored, or None."""
    if stored and stored.get("version") != VERSION:
        raise AdminError(
            "A later version of this program has stored this source's position. Upgrade the program."
        )
    return msgspec.convert(stored or {}, Offset)


def read_version_1(stored: dict[str, Any], environment_folder: str) -> tuple[Offset, list[Mark]]:
    """Takes what version 1 has stored."""
    files = dict(stored)
    offset = Offset(source=files.pop(_VERSION_1_SOURCE))
    source = os.path.join(environment_folder, offset.source)
    paths = [os.path.normpath(os.path.join(environment_folder, path)) for path in files]
    is_folder = any(path.startswith(os.path.join(source, "")) for path in paths)
    offset.root = source if is_folder else Selection(source).root
    marks = [
        mark_from_version_1(offset.new_number(), os.path.relpath(path, offset.root), mark)
        for path, mark in zip(paths, files.values(), strict=True)
    ]
    begun = [mark for mark in marks if mark.offset]
    if begun:
        offset.latest = max(begun, key=lambda mark: mark.stamp.modified).number
    return offset, marks
