"""Decides who may use a file: by its mode on POSIX, and by its access list on Windows."""

from __future__ import annotations

import contextlib
import os
import stat
import sys
from functools import cache
from pathlib import Path

if sys.platform == "win32":
    from admin_gui.sdk.windows import access_lists
    from admin_gui.sdk.windows import files as windows_files

    def create(path: Path, *, like: Path, is_private: bool) -> int:
        """Makes a file with the rights of `like`, if that is there, and returns its descriptor."""
        access_list = access_lists.read(like)
        if access_list is None and is_private:
            access_list = access_lists.for_private_file()
        return windows_files.create(path, access_list)

    def copy(source: Path, path: Path) -> None:
        """Makes a file as open to others as another is."""
        access_list = access_lists.read(source)
        if access_list:
            access_lists.write(path, access_list)

    def make_private(path: Path) -> None:
        """Takes all rights from others. A link is left alone: many may share what it leads to."""
        with contextlib.suppress(OSError):
            status = path.lstat()
            if not status.st_reparse_tag:
                _make_private_once(path, status.st_ino)

    @cache
    def _make_private_once(path: Path, inode: int) -> None:
        present = access_lists.read(path)
        if not present or not access_lists.is_inherited(present):
            return
        # Unlike a folder's mode, its list does not guard the files that are in it already.
        for each in [*path.rglob("*"), path]:
            with contextlib.suppress(OSError):
                access_lists.write(each, access_lists.for_private_folder())

else:
    _PRIVATE_MODE = 0o600
    _ORDINARY_MODE = 0o666
    _RIGHTS_OF_OTHERS = stat.S_IRWXG | stat.S_IRWXO
    _NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL

    def create(path: Path, *, like: Path, is_private: bool) -> int:
        """Makes a file with the rights of `like`, if that is there, and returns its descriptor."""
        if not like.exists():
            return os.open(path, _NEW_FILE, _PRIVATE_MODE if is_private else _ORDINARY_MODE)
        old = like.stat()
        with contextlib.ExitStack() as on_failure:
            # It is private until it has the old one's owner.
            descriptor = os.open(path, _NEW_FILE, _PRIVATE_MODE)
            on_failure.callback(os.close, descriptor)
            # The group comes first and alone, since few may give a file to another owner.
            for owner in (-1, old.st_uid):
                with contextlib.suppress(PermissionError):
                    os.chown(path, owner, old.st_gid)
            os.chmod(path, stat.S_IMODE(old.st_mode))
            on_failure.pop_all()
        return descriptor

    def copy(source: Path, path: Path) -> None:
        """Makes a file as open to others as another is."""
        path.chmod(stat.S_IMODE(source.stat().st_mode) | stat.S_IWUSR)

    def make_private(path: Path) -> None:
        """Takes all rights from others. A link is left alone: many may share what it leads to."""
        with contextlib.suppress(OSError):
            mode = path.lstat().st_mode
            if mode & _RIGHTS_OF_OTHERS and not stat.S_ISLNK(mode):
                path.chmod(stat.S_IMODE(mode) & ~_RIGHTS_OF_OTHERS)
