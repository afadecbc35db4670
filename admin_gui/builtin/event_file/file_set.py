"""The files that a path, folder or pattern stands for, in the order in which they were written, across rotations."""

from __future__ import annotations

import contextlib
import glob
import math
import os
import re
import stat
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple

from admin_gui.builtin.event_file.file_offsets import Mark, is_copy

#: An editor takes a file away, or empties it, for a moment while it saves.
SETTLING_SECONDS = 0.3

_UNFINISHED = re.compile(
    r"^[.#~]|(~|\.(tmp|part|partial|swp|bak|crdownload))$|^(thumbs\.db|desktop\.ini)$", re.I
)
_COMPRESSED = re.compile(r"\.(gz|bz2|xz|zst|zip)$", re.I)
# `events.jsonl.2` is older than `events.jsonl.1`; `events.jsonl-20260617` is older than `events.jsonl`.
_ROTATED = re.compile(r"(.*\.[A-Za-z]\w*)(?:\.(\d{1,3})|[.-](\d[\d_T.-]{5,}))")


class Version(NamedTuple):
    inode: int
    size: int
    time: int


def original(path: str) -> str:
    """The name that a rotated file had."""
    return found[1] if (found := _ROTATED.fullmatch(path)) else path


def order(path: str) -> list[Any]:
    found = _ROTATED.fullmatch(path)
    base, age = (
        (found[1], (0, -int(found[2] or 0), found[3] or "")) if found else (path, (1, 0, ""))
    )
    return [
        [
            int(part) if number % 2 else part
            for number, part in enumerate(re.split(r"([0-9]+)", base))
        ],
        age,
    ]


def version(path: str) -> Version | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return (
        Version(status.st_ino, status.st_size, status.st_mtime_ns)
        if stat.S_ISREG(status.st_mode)
        else None
    )


class _Folder:
    """The files among which one that has been rotated is looked for."""

    def __init__(self, folder: str) -> None:
        self.versions: dict[str, Version] = {}
        self.by_inode, self.by_original = (
            defaultdict[int, list[str]](list),
            defaultdict[str, list[str]](list),
        )
        with contextlib.suppress(OSError):
            for name in os.listdir(folder):
                if not _UNFINISHED.search(name) and (
                    found := version(path := os.path.join(folder, name))
                ):
                    self.versions[path] = found
                    self.by_inode[found.inode].append(path)
                    self.by_original[original(path)].append(path)

    def rotated(self, path: str) -> list[str]:
        """The newest first."""
        return sorted(
            set(self.by_original[original(path)]) - {original(path)}, key=order, reverse=True
        )


class FileSet:
    def __init__(
        self, source: str, marks: dict[str, Mark], warn: Callable[[str, str], None]
    ) -> None:
        self.source, self._warn = source, warn
        #: By path. One that the source does not name is a file that was rotated away, and may still grow.
        self.marks = marks
        self.versions: dict[str, Version] = {}
        #: Files that no longer hold what was read, and the time after which that is believed.
        self.unsettled: dict[str, float] = {}
        self._named: set[str] = set()
        self._archives: set[str] = set()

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
        archives = {
            path for path in paths if (packed := _COMPRESSED.search(path)) and _is_rotated(packed)
        }
        for path in sorted(archives - self._archives):
            self._warn(path, "is rotated and compressed, and is not read.")
        self._archives = archives
        return [
            path
            for path in paths
            if not _UNFINISHED.search(os.path.basename(path)) and path not in archives
        ]

    def _named_without_gaps(self) -> set[str]:
        """A listing can have a file that came while it ran, and lack the one before. A second listing has that one."""
        named = set(self.named())
        if new := named - self._named:
            last = max(map(order, new))
            named |= {path for path in set(self.named()) - named if order(path) < last}
        return named

    def survey(self) -> list[str]:
        """Look at every file. Returns those that are new or have changed, oldest first."""
        self._named = self._named_without_gaps()
        now = {path: found for path in self._named | self.marks.keys() if (found := version(path))}
        look = cache(_Folder)
        displaced = {
            path: mark
            for path, mark in self.marks.items()
            if not self._stays(path, now.get(path), look)
        }
        for path in displaced:
            del self.marks[path]
        # First each finds its own file again, so that what is left over is known to be unread.
        places = {
            old: self._follow(old, mark, look(os.path.dirname(old)))
            for old, mark in displaced.items()
        }
        unsettled = {}
        for old, mark in displaced.items():
            if places[old] is None and old not in self.marks and self._is_unsettled(old, mark):
                self.marks[old], unsettled[old] = (
                    mark,
                    self.unsettled.get(old, time.monotonic() + SETTLING_SECONDS),
                )
            else:
                self._take_up_after(old, mark, places[old], look(os.path.dirname(old)))
        self.unsettled = unsettled
        now |= {path: found for path in self.marks.keys() - now.keys() if (found := version(path))}
        for path in sorted(now.keys() & self._named - self.marks.keys()):
            # Copied and not yet truncated, which is how some rotate a file.
            if not (
                self.marks.get(original(path), Mark()).offset
                and is_copy(path, now[path].size, original(path))
            ):
                self.marks[path] = Mark(inode=now[path].inode, time=now[path].time)
        earlier, self.versions = (
            self.versions,
            {path: now[path] for path in now.keys() & self.marks - unsettled.keys()},
        )
        self.versions |= {path: earlier[path] for path in unsettled}
        moved = {*places, *places.values()} - unsettled.keys()
        changed = [
            path
            for path, found in self.versions.items()
            if found != earlier.get(path) or path in moved
        ]
        # What was begun comes before what is new.
        return sorted(changed, key=lambda path: (not self.marks[path].offset, order(path)))

    def doubt(self, paths: Iterable[str]) -> None:
        """Have the next survey take these files as changed."""
        self.versions |= {
            path: self.versions[path]._replace(time=-1) for path in paths if path in self.versions
        }

    def _stays(self, path: str, found: Version | None, look: Callable[[str], _Folder]) -> bool:
        mark, earlier = self.marks[path], self.versions.get(path)
        if found is None:
            return not os.path.isdir(os.path.dirname(path))  # a drive that is away for now
        if found == earlier:
            return True
        if not mark.offset or not mark.fits(
            path, has_grown=earlier is not None and found.size > earlier.size
        ):
            return False
        if found.inode != mark.inode:
            # Its successor may begin with the same lines, such as a `create`.
            namesakes = look(os.path.dirname(path)).by_inode[mark.inode]
            if any(original(each) == original(path) and mark.fits(each) for each in namesakes):
                return False
            self.marks[path] = mark._replace(inode=found.inode)
        return True

    def _follow(self, old: str, mark: Mark, folder: _Folder) -> str | None:
        """Find the file that was at `old`: renamed, or else copied."""
        candidates = folder.by_inode[mark.inode]
        if mark.offset:
            candidates = [*candidates, *folder.rotated(old)]
        else:  # anything begins with nothing, and inodes are used again
            candidates = [
                path for path in candidates if original(path) == original(old) and path != old
            ]
        new = next(
            (path for path in candidates if path not in self.marks and mark.fits(path)), None
        )
        if new:
            self.marks[new] = mark._replace(inode=folder.versions[new].inode)
        return new

    def _is_unsettled(self, path: str, mark: Mark) -> bool:
        return (
            bool(mark.offset)
            and path in self.versions
            and time.monotonic() < self.unsettled.get(path, math.inf)
        )

    def _take_up_after(self, old: str, mark: Mark, new: str | None, folder: _Folder) -> None:
        """Add the files that were rotated after the one that was read, and tell of what has become of that."""
        for path in folder.rotated(old) if original(old) in self._named else ():
            found = folder.versions[path]
            is_later = found.time > mark.time
            if new:
                is_later = order(path) > order(new) and found.time >= folder.versions[new].time
            if is_later and path not in self.marks:
                self.marks[path] = Mark(inode=found.inode, time=found.time)
        if new is None and mark.offset:
            if old in folder.versions and old not in self.marks and old in self._named:
                self._warn(
                    old,
                    f"no longer begins with the {mark.lines:,} lines that were read. It is read afresh.",
                )
            elif old not in self.versions or self.versions[old].size > mark.offset:
                self._warn(old, f"is gone. It was read up to line {mark.lines:,}.")


def _is_rotated(packed: re.Match[str]) -> bool:
    return bool(_ROTATED.fullmatch(packed.string[: packed.start()]))


def _literal_folders(pattern: str) -> str:
    """A folder that exists is meant as it is, even with a bracket in its name."""
    folder = pattern
    while folder != os.path.dirname(folder) and not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    return glob.escape(folder) + pattern[len(folder) :]
