"""Tells what the names of event files say: which are rotations of which, and their order.

A *name* is a file's path below the root of its selection. A *live* name is one that a program
writes to, such as `events.jsonl`. Rotation gives its file another, such as `events.jsonl.1`. All of
these are one *family*.

Rotation may also move a file into a *rotation folder*. In the file's name, the way there from the
live file's folder stands between two `.`, as in `day/./old/./events.jsonl.1`. So the name is still
a path, and still tells the live name. At the root the first `.` is left out.
"""

from __future__ import annotations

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
_DOT_FOLDER = f"{os.sep}{os.curdir}{os.sep}"


class Rotation(NamedTuple):
    """A name taken apart."""

    #: The name that the file had before it was rotated or compressed. Its own, if it shows no sign
    #: of either.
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
        """Tells whether the name can only be a rotated one.

        `part.001` and `day-20260617.jsonl` may be files of a series.
        """
        if self.plain == self.live or self.is_before_extension:
            return False
        return bool(_HAS_EXTENSION.fullmatch(self.live))

    def may_become(self, later: Rotation) -> bool:
        """Tells whether rotating, compressing or unpacking can turn this name into the later."""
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


def base_name(name: str) -> str:
    """Returns a name without its folder, and without the ending of its compression."""
    return os.path.basename(rotation_of(name).plain)


def natural(text: str) -> tuple[str | int, ...]:
    """Returns a key under which `e9` sorts before `e10`."""
    parts: list[str | int] = list(re.split(r"([0-9]+)", text))
    parts[1::2] = map(int, parts[1::2])
    return tuple(parts)


class ReadingOrder(NamedTuple):
    """A file's place among the others: the lower, the sooner it is read."""

    family: tuple[str | int, ...]
    is_live: bool
    age: int
    date: tuple[str | int, ...]
    is_compressed: bool


def reading_order(name: str, modified: int, *, has_live_name: bool) -> ReadingOrder:
    """Returns a key that sorts by name, and a rotated file before its successor.

    `has_live_name` says that its live name is known to be in use.
    """
    rotation = rotation_of(name)
    is_compressed = bool(rotation.compression)
    is_rotated = rotation.plain != rotation.live and (has_live_name or rotation.is_evident)
    if not is_rotated:
        return ReadingOrder(natural(rotation.plain), not is_compressed, 0, (), is_compressed)
    family = natural(rotation.live)
    if rotation.number is None:
        return ReadingOrder(family, False, 0, natural(rotation.date), is_compressed)
    if rotation.is_before_extension:
        # Programs differ on whether `events.2.jsonl` is older than `events.1.jsonl`.
        return ReadingOrder(family, False, modified, (-rotation.number,), is_compressed)
    return ReadingOrder(family, False, -rotation.number, (), is_compressed)


def is_unfinished(entry: str) -> bool:
    """Tells whether a name is that of a file that is still being written, or of a backup."""
    return bool(_UNFINISHED.search(entry))
