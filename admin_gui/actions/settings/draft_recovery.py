"""Keeps a window's unsaved edits on disk, encrypted, so that the next finds them after a crash."""

from __future__ import annotations

import contextlib
import json
import logging
from pathlib import Path

import msgspec

from admin_gui.environment import user_folders
from admin_gui.environment.files import locked, write_file
from admin_gui.environment.keys import Key
from admin_gui.model.naming import file_name
from admin_gui.model.saved_settings import DraftState
from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError

log = logging.getLogger(__name__)

#: By window, the lock that says that its file is in use. The system frees it if the process ends.
_locks: dict[str, contextlib.ExitStack] = {}


def keep(window: str, drafts: list[DraftState]) -> None:
    """Replaces what is kept for a window, which any text of its own identifies."""
    path = _path(window)
    if not drafts:
        shared_files.remove(path)
        return
    if window not in _locks:
        lock = contextlib.ExitStack()
        lock.enter_context(locked(path.with_suffix(".lock")))
        _locks[window] = lock
    # Not msgspec's JSON, which refuses half a character. That can be pasted, if not saved.
    data = json.dumps(msgspec.to_builtins(drafts)).encode()
    write_file(
        path, Key.made_if_missing(user_folders.key_file()).cipher.encrypt(data), private=True
    )


def forget(window: str) -> None:
    """Removes what is kept for a window: it closes, or its edits are in an editor again."""
    path = _path(window)
    shared_files.remove(path)
    if window in _locks:
        _locks.pop(window).close()
    shared_files.remove(path.with_suffix(".lock"))


def leave(window: str, drafts: list[DraftState]) -> None:
    """Leaves only these of a crashed window's edits for a later window to find."""
    if not drafts:
        forget(window)
        return
    keep(window, drafts)
    _locks.pop(window).close()


def left_behind() -> dict[str, list[DraftState]]:
    """Returns the edits of each window that is gone."""
    found = {}
    for path in sorted(_folder().glob("*.edits")):
        # Only now, since every start of the window looks here, and these are slow to import.
        import filelock
        from cryptography.fernet import InvalidToken

        try:
            with filelock.FileLock(path.with_suffix(".lock"), timeout=0):
                found[path.stem] = _read(path)
        except filelock.Timeout:
            continue  # its window is still open
        except (OSError, AdminError, InvalidToken, msgspec.ValidationError) as error:
            log.warning("Cannot read the unsaved edits in %s: %s", path, type(error).__name__)
    return found


def _read(path: Path) -> list[DraftState]:
    plain = json.loads(Key(user_folders.key_file()).cipher.decrypt(shared_files.read_bytes(path)))
    drafts = msgspec.convert(plain, list[DraftState])
    for draft in drafts:
        draft.secret_marks = None  # they hold only within the process that made them
    return drafts


def _folder() -> Path:
    return user_folders.data_folder() / "unsaved"


def _path(window: str) -> Path:
    return _folder() / f"{file_name(window)}.edits"
