"""A folder on this machine, as the store of the Files target."""

from __future__ import annotations

import contextlib
import errno
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from admin_gui.sdk import AdminError


class Folder:
    check_title = "Find the folder"

    def __init__(self, root: Path) -> None:
        if {"s3:", "s3a:"} & {part.lower() for part in root.parts}:
            raise AdminError(
                'Folder (folder) takes no S3 address. Set "Write to" (storage) to s3, and name the bucket.'
            )
        self._root, self.where = root, str(root)

    def check(self) -> str:
        nearest = next(
            (each for each in (self._root, *self._root.parents) if os.path.lexists(each)),
            self._root,
        )
        if not os.path.isdir(nearest):
            raise AdminError(f"{nearest} is not a folder. Choose another Folder (folder).")
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise AdminError(
                f"Cannot write to {nearest}. Give the adapter's account that right, or choose another."
            )
        return "" if nearest == self._root else f"{self._root} will be created."

    def explained(self, error: OSError) -> AdminError:
        return AdminError(
            f"Cannot write to {error.filename2 or error.filename or self.where}: {error.strerror or error}."
        )

    def names(self, folder: str) -> list[str]:
        try:
            return os.listdir(self._root / folder)
        except FileNotFoundError:
            return []

    def exists(self, path: str) -> bool:
        return (self._root / path).exists()

    def read(self, path: str) -> bytes:
        return (self._root / path).read_bytes()

    def replace(self, path: str, data: bytes) -> None:
        with self.begin(f"{path}.tmp") as file:
            file.write(data)
            self.end(path, file)
        # The names of the batch's files must be on disk before the record that lists them.
        _sync((self._root / path).parent)
        self.move([(f"{path}.tmp", path)])

    def begin(self, path: str) -> IO[bytes]:
        _make((self._root / path).parent)
        return open(self._root / path, "wb", buffering=2**18)

    def end(self, path: str, file: IO[bytes]) -> None:
        file.flush()
        os.fsync(file.fileno())

    def move(self, moves: Sequence[tuple[str, str]]) -> None:
        for old, new in moves:
            _make((self._root / new).parent)
            os.replace(self._root / old, self._root / new)
        for folder in {(self._root / new).parent for _, new in moves}:
            with contextlib.suppress(FileNotFoundError):  # a consumer has taken it already
                _sync(folder)

    def delete(self, path: str) -> None:
        (self._root / path).unlink(missing_ok=True)


def _make(folder: Path) -> None:
    if not folder.is_dir() and folder != folder.parent:
        _make(folder.parent)
        folder.mkdir(exist_ok=True)
        _sync(folder.parent)


def _sync(folder: Path) -> None:
    if sys.platform != "win32":  # which cannot open a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno not in (
                errno.EINVAL,
                errno.ENOTSUP,
            ):  # as some network file systems answer
                raise
        finally:
            os.close(descriptor)
