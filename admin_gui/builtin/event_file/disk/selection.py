"""Tells which files a source's setting stands for."""

from __future__ import annotations

import fnmatch
import glob
import os
import re

from admin_gui.builtin.event_file.disk.content import FileContent
from admin_gui.builtin.event_file.disk.names import is_unfinished, rotation_of

_WILDCARD = re.compile(r"[*?[]")


class FileSelection:
    """The files that a path, a folder or a pattern stands for."""

    def __init__(self, source: str, root: str | None = None) -> None:
        """Takes the setting, and the `root` that it had before if its folder may be away.

        A folder that is away cannot be told from a file that is.
        """
        self.source = source
        #: The folder below which all the files lie.
        self.root = root or _root_of(source)
        rest = os.path.relpath(source, self.root)
        self.is_folder = rest == os.curdir
        self.is_pattern = bool(_WILDCARD.search(rest)) and not os.path.exists(source)
        self._folder_parts: list[str] = []
        self._file_pattern = rest
        if self.is_folder:
            self._file_pattern = "*"
        elif self.is_pattern:
            self._folder_parts = rest.split(os.sep)
            if self._folder_parts[-1] == "**":
                self._file_pattern = "*"
            else:
                self._file_pattern = self._folder_parts.pop()
        self._folders_with_files = {""}
        #: The path of the folder that the operator has named for rotated files, if any.
        self.rotated_to = ""
        #: The rotation folders that are watched, each as the names of its files begin.
        self.rotation_folders: set[str] = set()
        #: What the files are read as.
        self.content_type = FileContent

    @property
    def has_subfolders(self) -> bool:
        """Tells whether it reaches into folders below its root."""
        return bool(self._folder_parts)

    def path(self, name: str) -> str:
        """Returns the full path of a name."""
        return os.path.join(self.root, name)

    def rotation_folder_name(self, home: str, path: str) -> str | None:
        """Returns the name of the folder at `path` as a rotation folder for the files in `home`.

        A folder from which the setting selects files is no rotation folder, and gives None.
        """
        path = os.path.realpath(path)
        try:
            from_root = os.path.relpath(path, os.path.realpath(self.root))
            from_home = os.path.relpath(path, os.path.realpath(self.path(home)))
        except ValueError:  # it is on another drive
            return None if home else os.path.join(path, os.curdir)
        if from_home == os.curdir or from_root in self._folders_with_files:
            return None
        if home:
            return os.path.join(home, os.curdir, from_home, os.curdir)
        return os.path.join(from_home, os.curdir)

    def find_folders(self) -> set[str]:
        """Returns the folders in which a file may be selected, and those on the way to them."""
        on_the_way = {""}
        found = {""}
        for depth in range(len(self._folder_parts)):
            parts = self._folder_parts[: depth + 1]
            matches = glob.glob(os.path.join(*parts, ""), root_dir=self.root, recursive=True)
            found = {match.rstrip(os.sep) for match in matches}
            if set(parts) == {"**"}:
                found.add("")
            on_the_way |= found
        self._folders_with_files = found
        return on_the_way | self.rotation_folders

    def matches_anything(self) -> bool:
        """Tells whether a pattern selects a file."""
        self.find_folders()
        pattern = os.path.join(*self._folder_parts, self._file_pattern)
        return any(map(self.selects, glob.iglob(pattern, root_dir=self.root, recursive=True)))

    def selects(self, name: str) -> bool:
        """Tells whether the setting names this file."""
        if not (self.is_folder or self.is_pattern):
            return os.path.normcase(name) == os.path.normcase(self._file_pattern)
        folder, base = os.path.split(name)
        if folder not in self._folders_with_files or is_unfinished(base):
            return False
        return self.is_folder or fnmatch.fnmatch(base, self._file_pattern)

    def includes(self, name: str) -> bool:
        """Tells whether the setting names this file, as it is or before it was rotated."""
        if self.selects(name):
            return True
        rotation = rotation_of(name)
        return self.selects(rotation.live) or self.selects(rotation.plain)


def _root_of(source: str) -> str:
    if os.path.isdir(source):
        return source
    root = os.path.dirname(source)
    # A folder that exists is meant as it is, even with a bracket in its name.
    while _WILDCARD.search(root) and not os.path.isdir(root):
        root = os.path.dirname(root)
    return root
