"""The files that a path, folder or pattern stands for, in the order in which they were written, across rotations."""

from __future__ import annotations

import contextlib
import glob
import os
import re
import stat
from typing import Any

from admin_gui.readers.marks import Mark

Version = tuple[int, int, int]

_UNFINISHED = re.compile(r"^[.#~]|(~|\.(tmp|part|partial|swp|bak|crdownload))$|^(thumbs\.db|desktop\.ini)$", re.I)
_COMPRESSED = re.compile(r"\.(gz|bz2|xz|zst|zip)$", re.I)
# `events.jsonl.2` is older than `events.jsonl.1`; `events.jsonl-20260617` is older than `events.jsonl`.
_ROTATED = re.compile(r"(.*\.[A-Za-z]\w*)(?:\.(\d{1,3})|[.-](\d[\d_T.-]{5,}))")


def order(path: str) -> list[Any]:
    found = _ROTATED.fullmatch(path)
    base, age = (found[1], (0, -int(found[2] or 0), found[3] or "")) if found else (path, (1, 0, ""))
    return [[int(part) if number % 2 else part for number, part in enumerate(re.split(r"([0-9]+)", base))], age]


def version(path: str) -> Version | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return (status.st_ino, status.st_size, status.st_mtime_ns) if stat.S_ISREG(status.st_mode) else None


class FileSet:
    def __init__(self, source: str, marks: dict[str, Mark]) -> None:
        self.source = source
        #: By path. One that the source does not name is a file that was rotated away, and may still grow.
        self.marks = marks
        self.versions: dict[str, Version] = {}
        self._named: set[str] = set()

    @property
    def is_pattern(self) -> bool:
        return any(sign in self.source for sign in "*?[") and not os.path.exists(self.source)

    def named(self) -> list[str]:
        if os.path.isdir(self.source):
            paths = [os.path.join(self.source, name) for name in os.listdir(self.source)]
        elif self.is_pattern:
            paths = glob.glob(_literal_folders(self.source), recursive=True)
        else:
            return [self.source]
        return [path for path in paths if not _UNFINISHED.search(os.path.basename(path))]

    def survey(self) -> list[str]:
        """Look at every file. Returns those that are new or have changed, oldest first."""
        self._named = set(self.named())
        now = {path: found for path in self._named | self.marks.keys() if (found := version(path))}
        changed = {path for path in now if now[path] != self.versions.get(path)}
        displaced = {
            path: mark
            for path, mark in self.marks.items()
            if path not in now or (path in changed and not mark.fits_path(path))
        }
        for path in displaced:
            del self.marks[path]
        for path, mark in displaced.items():
            changed |= self._follow(path, mark, now)
        self.versions = {path: now[path] for path in now if path in self._named or path in self.marks}
        # What was begun comes before what is new.
        return sorted(
            changed & self.versions.keys(), key=lambda path: (not self.marks.get(path, Mark()).offset, order(path))
        )

    def _follow(self, old: str, mark: Mark, now: dict[str, Version]) -> set[str]:
        """Find the file that was at `old` under its new name, and those that were rotated after it."""
        folder, name = os.path.split(old)
        base = os.path.basename(found[1]) if (found := _ROTATED.fullmatch(old)) else name
        beside = {}
        with contextlib.suppress(OSError):
            paths = (os.path.join(folder, each) for each in os.listdir(folder))
            beside = {path: seen for path in paths if path not in self.marks and (seen := version(path))}
        kin = {path for path in beside if os.path.basename(path).startswith(base) and not _COMPRESSED.search(path)}
        kin = {path for path in kin if not _UNFINISHED.search(os.path.basename(path))}
        moved = [
            path for path in beside if beside[path][0] == mark.inode and not _UNFINISHED.search(os.path.basename(path))
        ]
        copied = sorted(kin - {old}, key=order, reverse=True) if mark.offset else []
        new = next((path for path in [*moved, *copied] if mark.fits_path(path)), None)
        if new is None:
            return set()
        later = {
            path for path in kin if _ROTATED.fullmatch(path) and _ROTATED.fullmatch(new) and order(path) > order(new)
        }
        self.marks[new] = mark._replace(inode=beside[new][0])
        if old in self._named:
            self.marks |= {path: Mark(inode=beside[path][0]) for path in later if beside[path][2] >= beside[new][2]}
        now |= {path: beside[path] for path in {new} | later}
        return {new} | later


def _literal_folders(pattern: str) -> str:
    """A folder that exists is meant as it is, even with a bracket in its name."""
    folder = pattern
    while folder != os.path.dirname(folder) and not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    return glob.escape(folder) + pattern[len(folder) :]
