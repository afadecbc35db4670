"""An environment as it was on disk at one moment."""

from __future__ import annotations

import contextlib
import os
import stat
from functools import cached_property
from pathlib import Path

from admin_gui.environment import xml_file
from admin_gui.environment.document import Document
from admin_gui.environment.files import stamp
from admin_gui.environment.secrets import Secrets
from admin_gui.model.entries import Context, EntryLookup
from admin_gui.sdk.errors import AdminError

CONTEXT, SECRETS, LOGS, STATE, HISTORY, LOCK = (
    "context.xml",
    "secrets",
    "logs",
    "state",
    "history",
    ".lock",
)


def log_path(folder: Path) -> Path:
    return folder / LOGS / "sqlrep.log"


def state_folder(folder: Path) -> Path:
    """The folder of the journal and the positions, made if need be. It is its owner's alone."""
    return _private_folder(folder / STATE)


def logs_folder(folder: Path) -> Path:
    """The folder of the log, made if need be. It is its owner's alone, since a log may quote records."""
    return _private_folder(folder / LOGS)


def _private_folder(path: Path) -> Path:
    try:
        path.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise AdminError(f"Cannot create {path}: {error.strerror}.") from None
    make_private(path)
    return path


def make_private(path: Path) -> None:
    """Take all rights from the group and from others. A link is left alone: it may lead to a folder that many share."""
    with contextlib.suppress(OSError):
        mode = path.lstat().st_mode
        if mode & 0o077 and not stat.S_ISLNK(mode):
            path.chmod(stat.S_IMODE(mode) & ~0o077)


def read_document(folder: Path) -> Document:
    if not os.path.lexists(folder / CONTEXT):
        raise AdminError(f"{folder} is not an environment: it has no {CONTEXT}.")
    return Document(xml_file.read_bytes(folder / CONTEXT), folder / CONTEXT)


class Environment(EntryLookup):
    def __init__(self, folder: Path, context: Context) -> None:
        self.folder = folder
        self.context = context

    @classmethod
    def load(cls, folder: Path) -> Environment:
        return cls(folder, read_document(folder).context())

    @staticmethod
    def stamps_of(folder: Path) -> list[list[int] | None]:
        return [stamp(folder / CONTEXT), stamp(folder / SECRETS)]

    @cached_property
    def secrets(self) -> Secrets:
        return Secrets(self.folder / SECRETS)

    def absolute(self, stored: str) -> Path:
        return Path(os.path.abspath(self.folder / os.path.expanduser(stored)))

    def stored_path(self, path: Path) -> str:
        """Relative for a path inside the folder, so that the folder can be moved."""
        for inner in (path, Path(os.path.realpath(path.parent), path.name)):
            if inner.is_relative_to(self.folder):
                relative = inner.relative_to(self.folder).as_posix()
                return f"./{relative}" if relative.startswith("~") else relative
        return str(path)
