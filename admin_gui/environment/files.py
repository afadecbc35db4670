"""Writes files so that a reader, a crash or a full disk never meets half of one."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from admin_gui.environment import file_rights
from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError

LOCK_SECONDS = 10

#: A file that has lain aside for so long belongs to no save that is still under way.
_ABANDONED_SECONDS = 3600


def write_file(path: Path, data: bytes, *, private: bool = False) -> None:
    """Writes one file, as `write_files` does."""
    write_files({path: data}, (path,) if private else ())


def write_files(contents: Mapping[Path, bytes], private: tuple[Path, ...] = ()) -> None:
    """Writes each file aside, and only then puts them all in place, in order.

    A file keeps its rights, its owner and a symlink to it. A new one that is in `private` is its
    owner's alone.
    """
    destinations: dict[Path, Path] = {}
    path = None
    try:
        for path, data in contents.items():
            real = Path(os.path.realpath(path))
            aside = path_aside(real)
            destinations[aside] = real
            _write_aside(aside, real, data, is_private=path in private)
        for aside, path in destinations.items():
            shared_files.replace(aside, path)
        for folder in {real.parent for real in destinations.values()}:
            _sync_folder(folder)
    except BaseException as error:
        for aside in destinations:
            with contextlib.suppress(OSError):
                aside.unlink()
        if isinstance(error, OSError):
            raise AdminError(f"Cannot write {path}: {error.strerror}.") from None
        raise


def path_aside(path: Path) -> Path:
    """Returns a new hidden path beside another, to write to before it takes that one's place."""
    return path.with_name(f".{os.urandom(6).hex()}.saving")


def sweep(folder: Path) -> None:
    """Removes what saves that were killed long ago have left aside."""
    for path in folder.glob(".????????????.saving"):
        with contextlib.suppress(OSError):
            if time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                path.unlink()


def _write_aside(aside: Path, real: Path, data: bytes, *, is_private: bool) -> None:
    real.parent.mkdir(parents=True, exist_ok=True)
    # Replacing a file asks only for the folder's permission, so the file's own is asked here.
    if real.exists() and not os.access(real, os.W_OK):
        raise PermissionError(0, "The file is read-only")
    with open(file_rights.create(aside, like=real, is_private=is_private), "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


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
    """Keeps other writers out, in this process and in others."""
    import filelock  # slow to import, and those who only read do without

    # Whoever holds it between calls may let go of it on another thread.
    lock = filelock.FileLock(path, timeout=LOCK_SECONDS, thread_local=False)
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
    """Returns something that differs once the file has changed, or None if it is not there."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    changed = shared_files.change_time(path, status)
    return [status.st_mtime_ns, changed, status.st_size, status.st_ino]
