"""Writes files so that a reader, a crash or a full disk never meets half of one."""

from __future__ import annotations

import contextlib
import os
import re
import stat
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from admin_gui.sdk.errors import AdminError

LOCK_SECONDS = 10


def write_files(contents: Mapping[Path, bytes], private: tuple[Path, ...] = ()) -> None:
    """Write each file aside, and only then put them all in place, in order.

    A file keeps its mode, its owner and a symlink to it. A new one that is in `private` is its owner's alone.
    """
    staged: list[tuple[Path, Path]] = []
    path = None
    try:
        for path, data in contents.items():
            real = Path(os.path.realpath(path))
            aside = real.with_name(f".{os.urandom(6).hex()}.saving")
            staged.append((aside, real))
            _stage(aside, real, data, 0o600 if path in private else 0o666)
        for aside, path in staged:
            os.replace(aside, path)
        for folder in {real.parent for _, real in staged}:
            _sync_folder(folder)
    except BaseException as error:
        for aside, _ in staged:
            with contextlib.suppress(OSError):
                aside.unlink()
        if isinstance(error, OSError):
            raise AdminError(f"Cannot write {path}: {error.strerror}.") from None
        raise


def sweep(folder: Path) -> None:
    """Remove what saves that were killed long ago have left aside."""
    for path in folder.glob(".????????????.saving"):
        with contextlib.suppress(OSError):
            if time.time() - path.stat().st_mtime > 3600:
                path.unlink()


def write_file(path: Path, data: bytes, *, private: bool = False) -> None:
    write_files({path: data}, (path,) if private else ())


def _stage(aside: Path, real: Path, data: bytes, mode: int) -> None:
    real.parent.mkdir(parents=True, exist_ok=True)
    old = real.stat() if real.exists() else None
    # Replacing a file asks only for the folder's permission, so the file's own is asked here.
    if old and not os.access(real, os.W_OK):
        raise PermissionError(0, "The file is read-only")
    with open(
        aside, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if old else mode)
    ) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if old:
        if chown := getattr(os, "chown", None):
            for owner in (-1, old.st_uid):
                with contextlib.suppress(PermissionError):
                    chown(aside, owner, old.st_gid)
        os.chmod(aside, stat.S_IMODE(old.st_mode))


def _sync_folder(folder: Path) -> None:
    # Windows cannot open a folder, and has no need to.
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other writers out, in this process and in others."""
    import filelock

    lock = filelock.FileLock(path, timeout=LOCK_SECONDS)
    try:
        lock.acquire(poll_interval=0.01)
    except filelock.Timeout:
        raise AdminError(
            f"Another program has held {path} for {LOCK_SECONDS} seconds. Try again."
        ) from None
    except OSError as error:
        raise AdminError(f"Cannot write in {path.parent}: {error.strerror}.") from None
    try:
        yield
    finally:
        lock.release()


def stamp(path: str | Path) -> list[int] | None:
    """Something that differs once the file has changed; None if it is not there."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return [status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino]


def file_name(text: str) -> str:
    """A user's name for something as part of a file name, with what Windows or POSIX forbids written as %XX."""
    forbidden = r'[\x00-\x1f<>:"/\\|?*%]|^\.|[. ]$|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)).'
    return re.sub(forbidden, lambda found: f"%{ord(found[0]):02X}", text, flags=re.IGNORECASE)
