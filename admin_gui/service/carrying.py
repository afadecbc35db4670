"""Carries a file of the caller's to a server, and one that a call has written there back.

This runs on the caller's machine, and it alone opens the caller's files. A server never names one.
"""

from __future__ import annotations

import contextlib
import hashlib
import io
import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import msgspec

from admin_gui.actions.replacing import ask_before_replacing
from admin_gui.environment.files import path_aside
from admin_gui.model.carrying import CHUNK_BYTES, CarryProgress, Direction, StagedFile
from admin_gui.model.connection import CallCutOff, ConnectionFailure, Unreachable
from admin_gui.model.consent import ConsentNeeded
from admin_gui.model.errors import raise_if_cancelled
from admin_gui.model.hosts import HostPath, Server, local_path, pure_path, server_of
from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError
from admin_gui.service.interface import Host
from admin_gui.service.request import Request

ORDINARY_MODE = 0o666
PRIVATE_MODE = 0o600


def lies_on(server: Server | None, path: HostPath) -> bool:
    """Tells whether a path is that host's own, and not the caller's. Refuses a third host's."""
    owner = server_of(path)
    if owner is not None and owner != server:
        raise AdminError(
            f"{path} is neither on this machine nor on the environment's. Copy it here first."
        )
    return owner == server


def encoded(plain_data: object, subject: str) -> bytes:
    """Returns files with their names as the content of one upload."""
    try:
        return msgspec.msgpack.encode(plain_data)
    except UnicodeEncodeError as error:
        raise AdminError(f"{subject}: the name {error.object!r} is no text. Rename it.") from None


@contextlib.contextmanager
def uploaded(
    request: Request, server: Server | None, path: HostPath, *, keep: bool = False
) -> Iterator[HostPath]:
    """Yields where a host can read a file: in an upload, unless the file lies there.

    With `keep`, the upload stays for later calls until the connection ends.
    """
    if lies_on(server, path):
        yield path
        return
    assert server
    with (
        _opened(local_path(path)) as content,
        uploaded_content(request, server, path.name, content, str(path), keep=keep) as there,
    ):
        yield there


@contextlib.contextmanager
def uploaded_content(
    request: Request,
    server: Server,
    name: str,
    content: BinaryIO,
    shown_as: str,
    *,
    keep: bool = False,
) -> Iterator[HostPath]:
    """Yields the path of an upload. An error of the block says `shown_as` in its place."""
    size = content.seek(0, os.SEEK_END)
    digest = _digest(request, content, size)
    staging = Host(request).at(server).staging
    staged = staging.begin_upload(name, size, digest)
    with _discarded_afterwards(server, staged, shown_as, keep=keep):
        if not staged.is_whole:
            done = 0
            request.on_progress(CarryProgress(Direction.UPLOAD, name, done, size))
            for chunk in _chunks(request, content, size):
                staging.append(staged.key, chunk)
                done += len(chunk)
                request.on_progress(CarryProgress(Direction.UPLOAD, name, done, size))
            staging.finish_upload(staged.key, digest)
        yield staged.path


@contextlib.contextmanager
def downloaded(
    request: Request,
    server: Server | None,
    path: HostPath,
    *,
    may_replace: bool = False,
    mode: int = ORDINARY_MODE,
) -> Iterator[HostPath]:
    """Yields where a host is to write a file, which is at `path` afterwards, whole or not at all.

    Asks before it replaces a file of the caller's.
    """
    if lies_on(server, path):
        yield path
        return
    assert server
    chosen = local_path(path)
    if not may_replace:
        ask_before_replacing(chosen, request.consent)
    with (
        _written_aside(chosen, mode) as write,
        downloaded_content(request, server, chosen.name, write, _room_for(chosen)) as there,
    ):
        yield there


@contextlib.contextmanager
def downloaded_content(
    request: Request, server: Server, name: str, write: Callable[[bytes], object], most_bytes: int
) -> Iterator[HostPath]:
    """Yields where a server is to write a file, and then gives its pieces to `write`."""
    staging = Host(request).at(server).staging
    staged = staging.reserve(name)
    try:
        with _discarded_afterwards(server, staged, name, keep=False):
            yield staged.path
            size = staging.size_of(staged.key)
            if size > most_bytes:
                raise AdminError(
                    f"{name} has {size // 2**20 + 1:,} MB, "
                    f"and there is room here for {most_bytes // 2**20:,} MB."
                )
            start = CarryProgress(Direction.DOWNLOAD, name, 0, size)
            _receive(request, server, staged, start, write)
    except ConsentNeeded:
        _discard(server, staged)
        raise
    except CallCutOff as cut_off:
        # There is nothing to find out: whatever the server wrote has gone with the connection.
        raise Unreachable(server, ConnectionFailure.CUT, cut_off.details) from None


def _receive(
    request: Request,
    server: Server,
    staged: StagedFile,
    start: CarryProgress,
    write: Callable[[bytes], object],
) -> None:
    """Takes exactly as many bytes as the server has announced."""
    other_size = AdminError(f"{server} has not sent {start.name} as announced. Do it again.")
    done = 0

    def take(chunk: bytes) -> None:
        nonlocal done
        raise_if_cancelled(request.cancel)
        done += len(chunk)
        if done > start.total:
            raise other_size
        write(chunk)
        request.on_progress(CarryProgress(start.direction, start.name, done, start.total))

    request.on_progress(start)
    Host(Request(cancel=request.cancel, on_progress=take)).at(server).staging.send(staged.key)
    if done != start.total:
        raise other_size


@contextlib.contextmanager
def _discarded_afterwards(
    server: Server, staged: StagedFile, shown_as: str, *, keep: bool
) -> Iterator[None]:
    """Removes a staged file after the block, unless that ends well and the file is to be kept.

    A file stays while the user thinks about a question, since the call will be repeated.
    """
    try:
        yield
    except (ConsentNeeded, Unreachable):
        raise
    except AdminError as error:
        _discard(server, staged)
        place = str(pure_path(staged.path))
        error.args = (str(error).replace(place, shown_as),)
        raise
    if not keep:
        _discard(server, staged)


def _discard(server: Server, staged: StagedFile) -> None:
    """Removes a staged file, with a request of its own, since the user's may be cancelled."""
    with contextlib.suppress(Unreachable):  # then it has gone with the connection
        Host().at(server).staging.discard(staged.key)


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    with contextlib.ExitStack() as stack:
        try:
            file = stack.enter_context(shared_files.open_to_read(path))
            # A pipe, such as /dev/stdin, can be read only once.
            content = file if file.seekable() else io.BytesIO(file.read())
        except OSError as error:
            raise AdminError(f"Cannot read {path}: {error.strerror}.") from None
        yield content


def _chunks(request: Request, content: BinaryIO, size: int) -> Iterator[bytes]:
    """Yields no more than `size` bytes, since a file of events may still be growing."""
    content.seek(0)
    for start in range(0, size, CHUNK_BYTES):
        raise_if_cancelled(request.cancel)
        yield content.read(min(CHUNK_BYTES, size - start))


def _digest(request: Request, content: BinaryIO, size: int) -> str:
    digest = hashlib.sha256()
    for chunk in _chunks(request, content, size):
        digest.update(chunk)
    return digest.hexdigest()


def _room_for(path: Path) -> int:
    return shutil.disk_usage(os.path.dirname(os.path.realpath(path))).free


@contextlib.contextmanager
def _written_aside(path: Path, mode: int) -> Iterator[Callable[[bytes], object]]:
    """Yields what writes to a hidden file, which takes the path's place if the block ends well."""
    real = Path(os.path.realpath(path))
    aside = path_aside(real)
    try:
        with open(aside, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file.write
            file.flush()
            os.fsync(file.fileno())
        shared_files.replace(aside, real)
    except OSError as error:
        raise AdminError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        with contextlib.suppress(OSError):
            aside.unlink()
