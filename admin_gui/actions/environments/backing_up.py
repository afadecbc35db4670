"""Writes an environment to one zip file, with its state and its encrypted secrets.

One that is to leave a server has no secret, since its key may lie on the caller's machine too.
"""

from __future__ import annotations

import contextlib
import os
import shutil
import sqlite3
import tempfile
import threading
import time
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from admin_gui.actions.environments import copy_plans
from admin_gui.actions.replacing import ask_before_replacing
from admin_gui.actions.versions import snapshots
from admin_gui.adapter.journal import state_copy
from admin_gui.adapter.journal.store import journal_path
from admin_gui.adapter.records import breaks
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.environment import file_rights, registry
from admin_gui.environment.files import locked
from admin_gui.environment.folder import CONTEXT, HISTORY, LOCK, LOGS, OWN_FILES, SECRETS, STATE
from admin_gui.environment.history import History
from admin_gui.environment.operations import OperationLog
from admin_gui.model.consent import NO_CONSENT, Consent
from admin_gui.model.errors import raise_if_cancelled
from admin_gui.model.packages import PackageForm
from admin_gui.model.records import Backup
from admin_gui.model.transfers import ReasonToStay
from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError

_CHUNK_BYTES = 2**20
_PRIVATE_FILE = 0o100600
_PRIVATE_FOLDER = 0o040700


def back_up(
    loaded: LoadedEnvironment,
    archive: Path,
    consent: Consent = NO_CONSENT,
    cancel: threading.Event | None = None,
    *,
    may_replace: bool = False,
    with_secrets: bool = True,
) -> Backup:
    """Writes the archive, whether the adapter runs or not. Only its owner may read it."""
    if not may_replace:
        ask_before_replacing(archive, consent)
    archive = registry.real(archive)
    folder = loaded.folder
    if any(archive.is_relative_to(folder / name) for name in OWN_FILES):
        raise AdminError(f"{archive} is a place of the environment's own. Choose another.")
    packages = [package for package in loaded.packages if package.form == PackageForm.PATH]
    plan = copy_plans.for_environment(loaded, packages)
    files = [path for path in plan.files if path != archive]
    outside = sorted(
        path
        for path in {*_tables(loaded), *(Path(package.location) for package in packages)}
        if not path.is_relative_to(folder) and path.exists()
    )
    keys = [path for path, reason in plan.left_behind.items() if reason == ReasonToStay.KEY]
    try:
        with tempfile.TemporaryDirectory(prefix=".backup-", dir=archive.parent) as scratch:
            with _Archive(folder, Path(scratch), cancel) as written:
                if with_secrets:
                    _add_with_secrets(written, loaded, files)
                else:
                    _add_without_secrets(written, loaded, files, plan.masked)
            shared_files.replace(written.path, archive)
    except OSError as error:
        raise AdminError(f"Cannot back up to {archive}: {_cause(error, archive)}.") from None
    except sqlite3.Error as error:
        raise AdminError(f"Cannot back up to {archive}: {error}.") from None
    secrets = loaded.environment.secrets
    key_file = str(secrets.key_file()) if secrets.readable_tokens() else ""
    left_out = [str(path) for path in (*outside, *keys) if str(path) != key_file]
    size = archive.stat().st_size
    if with_secrets:
        return Backup(loaded.name, size, key_file, left_out)
    snapshot = snapshots.current(loaded)
    lacks_secrets = bool(snapshot.secrets or snapshot.plain_secrets or plan.masked)
    return Backup(loaded.name, size, "", left_out, lacks_secrets)


def _tables(loaded: LoadedEnvironment) -> list[Path]:
    return sorted({loaded.properties_path(entry) for entry in loaded.environment.entries()})


def _add_with_secrets(written: _Archive, loaded: LoadedEnvironment, files: list[Path]) -> None:
    folder = loaded.folder
    settings = [folder / CONTEXT, folder / SECRETS, *_tables(loaded)]
    written.add_settings_and_state(lambda: written.add_files(settings))
    written.add_files(files)
    written.add_files(_files_under(folder / HISTORY, folder / LOGS))


def _add_without_secrets(
    written: _Archive, loaded: LoadedEnvironment, files: list[Path], masked: dict[Path, bytes]
) -> None:
    written.add_settings_and_state(lambda: written.add_contents(_cleaned_settings(loaded)))
    written.add_files([path for path in files if path not in masked])
    written.add_contents(masked)
    written.add_contents(_cleaned_history(loaded))
    written.add_files([OperationLog(loaded.folder).path, *_files_under(loaded.folder / LOGS)])


def _cleaned_settings(loaded: LoadedEnvironment) -> dict[Path, bytes]:
    """Returns context.xml and the tables as an export has them: with no secret in plain text."""
    snapshot = snapshots.current(loaded).whole()
    contents = {loaded.folder / CONTEXT: snapshot.context}
    for name, table in snapshot.tables.items():
        entry = snapshot.loaded.environment.entry(name)
        contents[snapshot.loaded.properties_path(entry)] = table
    return contents


def _cleaned_history(loaded: LoadedEnvironment) -> dict[Path, bytes]:
    """Returns the history's files with no secret in plain text.

    A version may have been kept before one of its values counted as a secret.
    """
    history = History(loaded.folder)
    versions, contents = snapshots.cleaned_history(loaded, history.versions())
    return history.files_of(versions, contents)


def _cause(error: OSError, archive: Path) -> str:
    if error.filename and not Path(error.filename).is_relative_to(archive.parent):
        return f"{error.filename}: {error.strerror}"
    return str(error.strerror)


def _files_under(*folders: Path) -> Iterator[Path]:
    for folder in folders:
        yield from sorted(path for path in folder.rglob("*") if path.is_file())


class _Archive(contextlib.AbstractContextManager["_Archive"]):
    """A zip file in a private folder, with members by their paths in the environment's folder."""

    def __init__(self, folder: Path, scratch: Path, cancel: threading.Event | None) -> None:
        self._folder = folder
        self._scratch = scratch
        self._cancel = cancel
        self.path = scratch / "archive.zip"
        # On Windows a temporary folder may have the rights of the one around it.
        file_rights.make_private(scratch)
        os.close(file_rights.create(self.path, like=self.path, is_private=True))
        self._zip = zipfile.ZipFile(
            self.path, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        )

    def __exit__(self, *error: object) -> None:
        self._zip.close()
        with open(self.path, "r+b") as file:
            os.fsync(file.fileno())

    def _check(self) -> None:
        raise_if_cancelled(self._cancel)

    def add_settings_and_state(self, add_settings: Callable[[], object]) -> None:
        """Adds both as they are at one moment, between two saves."""
        folder = self._folder
        with contextlib.ExitStack() as opened:
            with locked(folder / LOCK):
                add_settings()
                state = opened.enter_context(state_copy.at_one_moment(folder))
            for name in (STATE, LOGS):
                self._zip.mkdir(name, _PRIVATE_FOLDER)
            for path, connection in state.databases.items():
                self._add_database(path, connection)
            for path, content in state.files.items():
                self._add(path, content)

    def _add_database(self, path: Path, connection: sqlite3.Connection) -> None:
        copy = self._scratch / path.relative_to(self._folder)
        copy.parent.mkdir(exist_ok=True)
        # The copy and then its packed form must fit, and leave the adapter its room.
        needed = 2 * path.stat().st_size
        if shutil.disk_usage(self._scratch).free < needed:
            raise AdminError(
                f"A backup needs {needed // 2**20 + 1:,} MB of free disk in "
                f"{self._scratch.parent} while it is written. Choose another folder."
            )
        state_copy.copy_database(connection, copy, self._check)
        if path == journal_path(self._folder):
            breaks.mark_for_restoring(self._scratch)
        with open(copy, "rb") as content:
            self._add(path, content)
        copy.unlink()

    def add_files(self, paths: Iterable[Path]) -> None:
        """Adds those of some files that are in the environment's folder, with their modes."""
        for path in paths:
            if path.is_relative_to(self._folder):
                with (
                    contextlib.suppress(FileNotFoundError),
                    shared_files.open_to_read(path) as content,
                ):
                    self._add(path, content, os.fstat(content.fileno()).st_mode)

    def add_contents(self, contents: dict[Path, bytes]) -> None:
        """Adds these contents in the place of files, as far as those are in the folder."""
        for path, content in contents.items():
            if path.is_relative_to(self._folder):
                self._add(path, content)

    def _add(self, path: Path, content: bytes | BinaryIO, mode: int = _PRIVATE_FILE) -> None:
        name = path.relative_to(self._folder).as_posix()
        with self._zip.open(name, "w", force_zip64=True) as member:
            if isinstance(content, bytes):
                member.write(content)
            else:
                for chunk in iter(lambda: content.read(_CHUNK_BYTES), b""):
                    self._check()
                    member.write(chunk)
        # These go into the archive's directory, which is written last.
        info = self._zip.getinfo(name)
        info.external_attr = mode << 16
        info.date_time = time.localtime()[:6]
