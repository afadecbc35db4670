"""Holds the part of the source's position that is not about one file."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

import msgspec

from admin_gui.builtin.event_file.disk.content import FileContent
from admin_gui.builtin.event_file.disk.names import natural
from admin_gui.builtin.event_file.disk.selection import FileSelection
from admin_gui.builtin.event_file.position.mark import Mark, mark_from_version_1
from admin_gui.sdk import AdminError

VERSION = 2
#: Version 1 stored its setting under this key, and each file's mark under the file's path.
_VERSION_1_SOURCE = ""


class ForgottenFiles(NamedTuple):
    """The range of names and times of the files whose marks were dropped."""

    first_name: str
    last_name: str
    modified: int

    @classmethod
    def including(cls, earlier: ForgottenFiles | None, mark: Mark) -> ForgottenFiles:
        """Returns the range widened by one file."""
        if earlier is None:
            return cls(mark.name, mark.name, mark.stamp.modified)
        return cls(
            min(earlier.first_name, mark.name, key=natural),
            max(earlier.last_name, mark.name, key=natural),
            max(earlier.modified, mark.stamp.modified),
        )

    def may_include(self, file: FileContent) -> bool:
        """Tells whether a file may be one of them."""
        is_among_names = natural(self.first_name) <= natural(file.name) <= natural(self.last_name)
        return is_among_names and file.stamp.modified <= self.modified


class SourceOffset(msgspec.Struct):
    """The source's offset. Paths in the environment are relative, so that it can be moved."""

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
    forgotten: ForgottenFiles | None = None
    #: By the id of a transaction that is open, the number of the mark of the file in which it
    #: began.
    began_in: dict[str, int | None] = {}
    #: The folders into which files have been seen to be rotated.
    rotation_folders: list[str] = []

    def new_number(self) -> int:
        """Returns a number that no mark has had."""
        self.highest_number += 1
        return self.highest_number


def is_from_version_1(stored: Any) -> bool:
    """Tells whether version 1 stored this offset."""
    return isinstance(stored, dict) and _VERSION_1_SOURCE in stored


def read_offset(stored: Any) -> SourceOffset:
    """Converts what this version has stored. None gives the offset of a new source."""
    if stored and stored.get("version") != VERSION:
        raise AdminError(
            "A later version of this program has stored this source's position. "
            "Upgrade the program."
        )
    return msgspec.convert(stored or {}, SourceOffset)


def read_version_1(
    stored: dict[str, Any], environment_folder: str
) -> tuple[SourceOffset, list[Mark]]:
    """Converts what version 1 has stored."""
    files = dict(stored)
    offset = SourceOffset(source=files.pop(_VERSION_1_SOURCE))
    source = os.path.join(environment_folder, offset.source)
    paths = [os.path.normpath(os.path.join(environment_folder, path)) for path in files]
    is_folder = any(path.startswith(os.path.join(source, "")) for path in paths)
    if is_folder:
        offset.root = source
    else:
        offset.root = FileSelection(source).root
    marks = [
        mark_from_version_1(offset.new_number(), os.path.relpath(path, offset.root), mark)
        for path, mark in zip(paths, files.values(), strict=True)
    ]
    begun = [mark for mark in marks if mark.offset]
    if begun:
        offset.latest = max(begun, key=lambda mark: mark.stamp.modified).number
    return offset, marks
