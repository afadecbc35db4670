"""A folder on this machine, as the store of the Files target."""

from __future__ import annotations

import contextlib
import errno
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from admin_gui.builtin.files.store import BUFFER_BYTES
from admin_gui.sdk import AdminError, shared_files

#: How some network file systems refuse to sync a folder.
_CANNOT_SYNC = (errno.EINVAL, errno.ENOTSUP)


class FolderStore:
    """The `FileStore` for a folder, which is created with the first file."""

    check_title = "Find the folder"

    def __init__(self, root: Path) -> None:
        if any(part.lower() in ("s3:", "s3a:") for part in root.parts):
            raise AdminError(
                "Folder (folder) takes no S3 address. "
                'Set "Write to" (storage) to s3, and name the bucket.'
            )
        self._root = root
        self.location = str(root)

    def check(self) -> str:
        """Sees that the folder can be written to or created, and returns a remark."""
        nearest = _nearest_existing(self._root)
        if not os.path.isdir(nearest):
            raise AdminError(f"{nearest} is not a folder. Choose another Folder (folder).")
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise AdminError(
                f"Cannot write to {nearest}. "
                "Give the adapter's account that right, or choose another."
            )
        if nearest != self._root:
            return f"{self._root} will be created."
        return ""

    def explained(self, error: OSError) -> AdminError:
        """Returns a failure with the path that it concerns."""
        path = error.filename2 or error.filename or self.location
        return AdminError(f"Cannot write to {path}: {error.strerror or error}.")

    def names(self, folder: str) -> list[str]:
        """Returns the names in a folder. One that is missing has none."""
        try:
            return os.listdir(self._root / folder)
        except FileNotFoundError:
            return []

    def exists(self, path: str) -> bool:
        """Tells whether a file exists."""
        return (self._root / path).exists()

    def read(self, path: str) -> bytes:
        """Returns a file's content."""
        return shared_files.read_bytes(self._root / path)

    def replace(self, path: str, data: bytes) -> None:
        """Writes a file under another name, and renames it."""
        temporary = f"{path}.tmp"
        with self.begin(temporary) as file:
            file.write(data)
            self.end(temporary, file)
        # The names of the batch's files must be on disk before the record that lists them.
        _sync_folder((self._root / path).parent)
        self.move([(temporary, path)])

    def begin(self, path: str) -> IO[bytes]:
        """Opens a new file for writing."""
        _make_folder((self._root / path).parent)
        return open(self._root / path, "wb", buffering=BUFFER_BYTES)

    def end(self, path: str, file: IO[bytes]) -> None:
        """Waits until a file's content is on disk."""
        file.flush()
        os.fsync(file.fileno())

    def move(self, moves: Sequence[tuple[str, str]]) -> None:
        """Renames files, and waits until their new names are on disk."""
        changed_folders = set()
        for old, new in moves:
            destination = self._root / new
            _make_folder(destination.parent)
            shared_files.replace(self._root / old, destination)
            changed_folders.add(destination.parent)
        for folder in changed_folders:
            # A consumer may have taken the folder already.
            with contextlib.suppress(FileNotFoundError):
                _sync_folder(folder)

    def delete(self, path: str) -> None:
        """Deletes a file, if it exists."""
        shared_files.remove(self._root / path)


def _nearest_existing(path: Path) -> Path:
    for candidate in (path, *path.parents):
        if os.path.lexists(candidate):
            return candidate
    return path


def _make_folder(folder: Path) -> None:
    if folder.is_dir() or folder == folder.parent:
        return
    _make_folder(folder.parent)
    folder.mkdir(exist_ok=True)
    _sync_folder(folder.parent)


def _sync_folder(folder: Path) -> None:
    if sys.platform == "win32":
        # Windows cannot open a folder.
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in _CANNOT_SYNC:
            raise
    finally:
        os.close(descriptor)
