"""Keeps a window's unsaved edits on disk, encrypted, so that the next window finds them after a crash."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from admin_gui.environment import user_folders
from admin_gui.sdk import metadata
from admin_gui.sdk.errors import AdminError

if TYPE_CHECKING:
    from admin_gui.actions.settings.editing import EntryDraft

Kept = dict[str, Any]


def _folder() -> Path:
    return user_folders.data_folder() / "unsaved"


def describe(draft: EntryDraft) -> Kept:
    entry = draft.entry
    return {
        "folder": str(draft.setup.folder),
        "entry": [entry.kind, entry.name, entry.type, entry.class_name, entry.package],
        "layout": metadata.describe(draft.layout),
        "saved": dict(draft.saved),
        "edits": dict(draft.edits),
        "conflicts": sorted(draft.conflicts),
    }


class Keeper:
    """One window's file. A lock beside it, which the system frees when the process ends, says that it is in use."""

    def __init__(self) -> None:
        self._path = _folder() / f"{os.urandom(8).hex()}.edits"
        self._held = contextlib.ExitStack()
        self._is_held = False

    def keep(self, drafts: list[Kept]) -> None:
        from admin_gui.environment.files import locked, write_file
        from admin_gui.environment.secrets import cipher

        if not drafts:
            self._path.unlink(missing_ok=True)
            return
        if not self._is_held:
            self._held.enter_context(locked(self._path.with_suffix(".lock")))
            self._is_held = True
        write_file(
            self._path, cipher(create=True).encrypt(json.dumps(drafts).encode()), private=True
        )

    def close(self) -> None:
        """The window closes with nothing left unsaved."""
        self._path.unlink(missing_ok=True)
        self._held.close()
        self._path.with_suffix(".lock").unlink(missing_ok=True)


def left_behind() -> dict[Path, list[Kept]]:
    """By file, the edits of windows that are gone. Once they are in an editor again, `forget` the file."""
    found = {}
    for path in sorted(_folder().glob("*.edits")):
        import filelock
        from cryptography.fernet import InvalidToken

        from admin_gui.environment.secrets import cipher

        with (
            contextlib.suppress(OSError, AdminError, InvalidToken),
            filelock.FileLock(path.with_suffix(".lock"), timeout=0),
        ):
            found[path] = json.loads(cipher(create=False).decrypt(path.read_bytes()))
    return found


def forget(paths: Iterable[Path]) -> None:
    for path in paths:
        path.unlink(missing_ok=True)
        path.with_suffix(".lock").unlink(missing_ok=True)
