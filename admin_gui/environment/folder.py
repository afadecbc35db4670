"""An environment as it was on disk at one moment."""

from __future__ import annotations

import contextlib
import os
from functools import cached_property
from pathlib import Path

from admin_gui.environment import xml_file
from admin_gui.environment.document import Document
from admin_gui.environment.file_rights import make_private
from admin_gui.environment.files import stamp
from admin_gui.environment.keys import KeyNote, write_note
from admin_gui.environment.secrets import Secrets
from admin_gui.model import naming
from admin_gui.model.entries import Context, EntryLookup
from admin_gui.sdk.errors import AdminError

CONTEXT = "context.xml"
SECRETS = "secrets"
LOGS = "logs"
STATE = "state"
HISTORY = "history"
LOCK = ".lock"
#: What this program keeps in an environment's folder, as against the user's packages and data.
OWN_FILES = (CONTEXT, SECRETS, STATE, LOGS, HISTORY)


def log_path(folder: Path) -> Path:
    """Returns the file of an environment's log."""
    return folder / LOGS / "sqlrep.log"


def state_folder(folder: Path) -> Path:
    """Returns the folder of the journal and the positions, made if need be, and private."""
    return _private_folder(folder / STATE)


def set_aside_folder(folder: Path) -> Path:
    """Returns where the lines that have been set aside lie. It is there only once any were."""
    return folder / STATE / "set-aside"


def key_note_path(folder: Path) -> Path:
    """Returns the file in which an environment notes where its key is."""
    return folder / STATE / "key.json"


def logs_folder(folder: Path) -> Path:
    """Returns the folder of the log, made if need be, and private: a log may quote records."""
    return _private_folder(folder / LOGS)


def _private_folder(path: Path) -> Path:
    try:
        path.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise AdminError(f"Cannot create {path}: {error.strerror}.") from None
    make_private(path)
    _keep_out_of_git(path)
    return path


def _keep_out_of_git(path: Path) -> None:
    """Has Git pass over a folder, whatever the operator's own rules say. A link is left alone."""
    if path.is_symlink():
        return
    with contextlib.suppress(OSError), open(path / ".gitignore", "x", encoding="ascii") as file:
        file.write("*\n")


def holds_environment(folder: Path) -> bool:
    """Tells whether a folder has a context.xml. Raises `AdminError` if that cannot be told."""
    try:
        os.lstat(folder / CONTEXT)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return False
    except OSError as error:
        raise AdminError(
            f"Cannot read {folder}: {error.strerror}. Use an account that may."
        ) from None
    return True


def read_document(folder: Path) -> Document:
    """Reads an environment's context.xml. Raises `AdminError`."""
    if not holds_environment(folder):
        raise AdminError(f"{folder} is not an environment: it has no {CONTEXT}.")
    return Document(xml_file.read_bytes(folder / CONTEXT), folder / CONTEXT)


class Environment(EntryLookup):
    """An environment's folder, with what its context.xml says."""

    def __init__(self, folder: Path, context: Context) -> None:
        self.folder = folder
        self.context = context

    @classmethod
    def load(cls, folder: Path) -> Environment:
        """Reads the environment in a folder. Raises `AdminError`."""
        return cls(folder, read_document(folder).context())

    @staticmethod
    def stamps_of(folder: Path) -> list[list[int] | None]:
        """Returns something that differs once context.xml, the secrets or their key change."""
        return [stamp(folder / CONTEXT), stamp(folder / SECRETS), stamp(key_note_path(folder))]

    @cached_property
    def secrets(self) -> Secrets:
        """Its secrets, which are read on first use."""
        return Secrets(self.folder / SECRETS, key_note_path(self.folder))

    def note_key(self, note: KeyNote) -> None:
        """Notes which key is this environment's. Call it only under the environment's lock."""
        if note != self.secrets.key_note():
            state_folder(self.folder)
            write_note(key_note_path(self.folder), note)

    def absolute(self, stored: str) -> Path:
        """Returns the path that a stored one stands for."""
        return Path(os.path.abspath(self.folder / os.path.expanduser(stored)))

    def stored_path(self, path: Path) -> str:
        """Returns a path as it is stored, also if it leads into the folder through a link."""
        if not path.is_relative_to(self.folder):
            without_links = Path(os.path.realpath(path.parent), path.name)
            if without_links.is_relative_to(self.folder):
                path = without_links
        return naming.stored_path(self.folder, path)
