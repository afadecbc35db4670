"""Tells what the names of event files say: which are rotations of which, and their order.

A *name* is a file's path below the root of its selection. A *live* name is one that a program
writes to, such as `events.jsonl`. Rotation gives its file another, such as `events.jsonl.1`. All of
these are one *family*.

Rotation may also move a file into a *rotation folder*. In the file's name, the way there from the
live file's folder stands between two `.`, as in `day/./old/./events.jsonl.1`. So the name is still
a path, and still tells the live name. At the root the first `.` is left out.
"""

from __future__ import annotations

import fnmatch
import glob
import os
import re
from functools import lru_cache
from typing import NamedTuple

_UNFINISHED = re.compile(
    r"^[.#~]|(~|\.(tmp|part|partial|swp|bak|crdownload))$|^(thumbs\.db|desktop\.ini)$", re.I
)
_COMPRESSED = re.compile(r"\.(gz|bz2|xz|zip|zst|lz4|br|7z)$", re.I)
_NUMBER = r"\.(?P<number>\d{1,3})"
_DATE = r"[._-](?P<date>\d[\d_T.-]{4,}\d)"
_EXTENSION = r"\.[A-Za-z]\w*"
_ROTATIONS = [
    re.compile(rf"(?P<stem>.+?)(?:{_DATE}|{_NUMBER})(?P<extension>{_EXTENSION})"),
    re.compile(rf"(?P<stem>.+?)(?:{_DATE}|{_NUMBER})(?P<extension>)"),
]
_HAS_EXTENSION = re.compile(rf".*{_EXTENSION}")
_WILDCARD = re.compile(r"[*?[]")
_DOT_FOLDER = f"{os.sep}{os.curdir}{os.sep}"


class Rotation(NamedTuple):
    """A name taken apart."""

    #: The name that the file had before it was rotated or compressed. Its own, if it shows no sign of either.
    live: str
    #: The name without the ending of its compression.
    plain: str
    #: Such as `gz`, or empty.
    compression: str = ""
    number: int | None = None
    date: str = ""
    #: Whether the number or date stands before the extension, as in `events.1.jsonl`.
    is_before_extension: bool = False

    @property
    def is_evident(self) -> bool:
        """Whether the name can only be a rotated one. `part.001` and `day-20260617.jsonl` may be files of a series."""
        if self.plain == self.live or self.is_before_extension:
            return False
        return bool(_HAS_EXTENSION.fullmatch(self.live))

    def may_become(self, later: Rotation) -> bool:
        """Whether rotating, compressing or unpacking a file of this name can give it the later one."""
        if self.plain == later.plain or self.plain == later.live:
            return True
        if self.live != later.live or later.plain == later.live:
            return False
        if self.number is not None and later.number is not None:
            return later.number > self.number
        return not (self.date and later.date)


@lru_cache(maxsize=4096)
def rotation_of(name: str) -> Rotation:
    """Takes a name apart."""
    plain = name
    compression = ""
    ending = _COMPRESSED.search(name)
    if ending:
        plain = name[: ending.start()]
        compression = ending[1].lower()
    base = os.path.basename(plain)
    home = _home_of(plain.removesuffix(base))
    for pattern in _ROTATIONS:
        parts = pattern.fullmatch(base)
        if parts:
            return Rotation(
                live=home + parts["stem"] + parts["extension"],
                plain=plain,
                compression=compression,
                number=int(parts["number"]) if parts["number"] else None,
                date=parts["date"] or "",
                is_before_extension=bool(parts["extension"]),
            )
    return Rotation(home + base, plain, compression)


def _home_of(folder: str) -> str:
    """Returns the live file's folder. Both end with a separator, unless they are the root."""
    if not folder.endswith(_DOT_FOLDER):
        return folder
    home, dot_folder, _ = folder.removesuffix(_DOT_FOLDER).partition(_DOT_FOLDER)
    return home + os.sep if dot_folder else ""


def is_in_rotation_folder(name: str) -> bool:
    """Tells whether a file lies in a rotation folder, and not beside its live file."""
    return _DOT_FOLDER in name


def natural(text: str) -> tuple[str | int, ...]:
    """Returns a key under which `e9` sorts before `e10`."""
    parts: list[str | int] = list(re.split(r"([0-9]+)", text))
    parts[1::2] = map(int, parts[1::2])
    return tuple(parts)


class Order(NamedTuple):
    """A file's place among the others: the lower, the sooner it is read."""

    family: tuple[str | int, ...]
    is_live: bool
    age: int
    date: tuple[str | int, ...]
    is_compressed: bool


def order(name: str, modified: int, *, has_live_name: bool) -> Order:
    """Sorts by name, and a rotated file before its successor. `has_live_name`: its live name is known to be in use."""
    rotation = rotation_of(name)
    is_compressed = bool(rotation.compression)
    if rotation.plain == rotation.live or not (has_live_name or rotation.is_evident):
        return Order(natural(rotation.plain), not is_compressed, 0, (), is_compressed)
    family = natural(rotation.live)
    if rotation.number is None:
        return Order(family, False, 0, natural(rotation.date), is_compressed)
    if (
        rotation.is_before_extension
    ):  # programs differ on whether `events.2.jsonl` is older than `events.1.jsonl`
        return Order(family, False, modified, (-rotation.number,), is_compressed)
    return Order(family, False, -rotation.number, (), is_compressed)


class Selection:
    """The files that a path, a folder or a pattern stands for."""

    def __init__(self, source: str, root: str | None = None) -> None:
        """`root` is the one that this source had before: a folder that is away looks like a file that is."""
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
            self._file_pattern = "*" if self._folder_parts[-1] == "**" else self._folder_parts.pop()
        self._folders_with_files = {""}
        #: The path of the folder that the operator has named for rotated files, if any.
        self.rotated_to = ""
        #: The rotation folders that are watched, each as the names of its files begin.
        self.rotation_folders: set[str] = set()

    @property
    def has_subfolders(self) -> bool:
        """Whether it reaches into folders below its root."""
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
            pattern = os.path.join(*self._folder_parts[: depth + 1], "")
            found = {
                each.rstrip(os.sep)
                for each in glob.glob(pattern, root_dir=self.root, recursive=True)
            }
            if set(self._folder_parts[: depth + 1]) == {"**"}:
                found.add("")
            on_the_way |= found
        self._folders_with_files = found
        return on_the_way | self.rotation_folders

    def matches_anything(self) -> bool:
        """Whether a pattern selects a file."""
        self.find_folders()
        pattern = os.path.join(*self._folder_parts, self._file_pattern)
        return any(map(self.selects, glob.iglob(pattern, root_dir=self.root, recursive=True)))

    def selects(self, name: str) -> bool:
        """Whether the setting names this file."""
        if not (self.is_folder or self.is_pattern):
            return os.path.normcase(name) == os.path.normcase(self._file_pattern)
        folder, base = os.path.split(name)
        if folder not in self._folders_with_files or is_unfinished(base):
            return False
        return self.is_folder or fnmatch.fnmatch(base, self._file_pattern)

    def includes(self, name: str) -> bool:
        """Whether the setting names this file, or the one that it was before it was rotated or compressed."""
        if self.selects(name):
            return True
        rotation = rotation_of(name)
        return self.selects(rotation.live) or self.selects(rotation.plain)


def is_unfinished(base_name: str) -> bool:
    """Whether a name is one that programs give to a file while they write it, or to an editor's backup."""
    return bool(_UNFINISHED.search(base_name))


def _root_of(source: str) -> str:
    if os.path.isdir(source):
        return source
    root = os.path.dirname(source)
    # A folder that exists is meant as it is, even with a bracket in its name.
    while _WILDCARD.search(root) and not os.path.isdir(root):
        root = os.path.dirname(root)
    return root
