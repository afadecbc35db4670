"""Keeps the files that a caller on another machine has uploaded, or is about to download.

They lie in a private folder that ends with this process, and so with the caller's connection. A
file gets its name only once it is whole.
"""

from __future__ import annotations

import atexit
import contextlib
import hashlib
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from admin_gui.environment import user_folders
from admin_gui.model.carrying import CHUNK_BYTES, StagedFile
from admin_gui.model.errors import raise_if_cancelled
from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError

#: A folder that nothing was staged in for so long is that of a process that has been killed.
_ABANDONED_SECONDS = 24 * 3600
#: So many uploads are kept for further calls. An older one is sent again if it is needed.
_MOST_KEPT = 16
#: An upload leaves so much of the disk free, since an adapter may need it.
_SPARE_BYTES = 64 * 2**20

_lock = threading.Lock()
_folder: Path | None = None
#: The path of each staged file, by its key.
_paths: dict[str, Path] = {}
#: The key of each whole upload by its name and digest, the least recently wanted first.
_uploads: dict[tuple[str, str], str] = {}


def reserve(name: str) -> StagedFile:
    """Returns a new place for a file of this name."""
    if name in ("", "..") or Path(name).name != name or "\0" in name:
        raise AdminError(f"{name!r} cannot be the name of a file on the server. Rename it.")
    with _lock, _reporting(name):
        place = Path(tempfile.mkdtemp(dir=_own_folder()))
        _paths[place.name] = place / name
    return StagedFile(place.name, place / name)


def begin_upload(name: str, size: int, digest: str) -> StagedFile:
    """Returns the place for an upload, or the same file if it has been uploaded already."""
    with _lock:
        key = _uploads.pop((name, digest), "")
        if key in _paths and _paths[key].exists():
            _uploads[name, digest] = key
            return StagedFile(key, _paths[key], is_whole=True)
    staged = reserve(name)
    place = _path(staged.key).parent
    if shutil.disk_usage(place).free < size + _SPARE_BYTES:
        discard(staged.key)
        raise AdminError(
            f"The server has no room for {name} in {place.parent.parent}. "
            f"Free {(size + _SPARE_BYTES) // 2**20 + 1:,} MB there."
        )
    return staged


def append(key: str, chunk: bytes) -> None:
    """Adds the next piece to an upload."""
    path = _path(key)
    with _reporting(path.name), open(_partial(path), "ab") as file:
        file.write(chunk)


def finish_upload(key: str, digest: str) -> None:
    """Gives an upload its name, if all of it has arrived."""
    path = _path(key)
    with _reporting(path.name):
        with open(_partial(path), "a+b") as file:
            file.seek(0)
            arrived = hashlib.file_digest(file, "sha256").hexdigest()
        if arrived != digest:
            raise AdminError(f"{path.name} has changed while it was uploaded. Do it again.")
        shared_files.replace(_partial(path), path)
    with _lock:
        _uploads[path.name, digest] = key
        outdated = [_uploads.pop(each) for each in list(_uploads)[:-_MOST_KEPT]]
    for outdated_key in outdated:
        discard(outdated_key)


def size_of(key: str) -> int:
    """Returns the number of bytes that a call has written to a reserved place."""
    path = _path(key)
    with _reporting(path.name):
        return path.stat().st_size


def send(key: str, on_chunk: Callable[[bytes], object], cancel: threading.Event) -> None:
    """Hands over a staged file piece by piece."""
    path = _path(key)
    with _reporting(path.name), open(path, "rb") as file:
        for chunk in iter(lambda: file.read(CHUNK_BYTES), b""):
            raise_if_cancelled(cancel)
            on_chunk(chunk)


def discard(key: str) -> None:
    """Removes a staged file, whole or not."""
    with _lock:
        path = _paths.pop(key, None)
    if path:
        shutil.rmtree(path.parent, ignore_errors=True)


def _path(key: str) -> Path:
    path = _paths.get(key)
    if path is None:
        raise AdminError("The connection broke while a file was on its way. Do it again.")
    return path


def _partial(path: Path) -> Path:
    return path.with_name(f".{path.parent.name}.partial")


def _own_folder() -> Path:
    """Returns this process's private folder, which is made on first use.

    It is not under /tmp, which is often too small for a backup.
    """
    global _folder
    if _folder is None or not _folder.exists():
        parent = user_folders.cache_folder() / "staging"
        parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned(parent)
        _folder = Path(tempfile.mkdtemp(dir=parent))
        atexit.register(shutil.rmtree, _folder, ignore_errors=True)
    return _folder


def _remove_abandoned(parent: Path) -> None:
    for folder in parent.iterdir():
        with contextlib.suppress(OSError):
            if time.time() - folder.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(folder)


@contextlib.contextmanager
def _reporting(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = user_folders.cache_folder()
        raise AdminError(f"The server cannot keep {name} in {place}: {error.strerror}.") from None
