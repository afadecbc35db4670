"""The keys that encrypt secrets, and an environment's note of which one is its own.

A login may lack the variable with which the adapter finds its key. The note leads both to the same.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from admin_gui.environment.files import locked, write_file
from admin_gui.sdk.errors import AdminError

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

_FINGERPRINT_DIGITS = 16


class KeyNote(msgspec.Struct, frozen=True):
    """Says where an environment's key is, and how it is known."""

    file: str
    #: Empty if the adapter has named a key that is still to be made.
    fingerprint: str = ""


def read_note(path: Path) -> KeyNote | None:
    """Returns the note in a file. One that is damaged counts as none."""
    try:
        return msgspec.convert(json.loads(path.read_bytes()), KeyNote)
    except (OSError, ValueError, msgspec.ValidationError):
        return None


def write_note(path: Path, note: KeyNote) -> None:
    """Replaces the note in a file. Raises `AdminError`."""
    # Unlike msgspec, json writes the half characters of a path that is not UTF-8.
    write_file(path, json.dumps(msgspec.to_builtins(note)).encode())


class Key:
    """The key in a file."""

    def __init__(self, file: Path) -> None:
        """Reads it. Raises `AdminError`."""
        self.file = file.absolute()
        try:
            self._content = file.read_bytes().strip()
        except OSError as error:
            raise AdminError(f"Cannot read the key file {file}: {error.strerror}.") from None

    @classmethod
    def made_if_missing(cls, file: Path) -> Key:
        """Returns the key in a file, which gets a new one if it is not there."""
        from cryptography.fernet import Fernet  # slow to import, and seldom needed

        with contextlib.suppress(AdminError):
            return cls(file)
        with locked(file.with_name(f"{file.name}.lock")):
            if not os.path.exists(file):
                write_file(file, Fernet.generate_key() + b"\n", private=True)
        return cls(file)

    @property
    def note(self) -> KeyNote:
        """What an environment keeps of it. That does not give it away."""
        digest = hashlib.sha256(b"fingerprint " + self._content).hexdigest()
        return KeyNote(str(self.file), digest[:_FINGERPRINT_DIGITS])

    @property
    def cipher(self) -> Fernet:
        """What encrypts and decrypts with it. Raises `AdminError`."""
        from cryptography.fernet import Fernet  # slow to import, and seldom needed

        try:
            return Fernet(self._content)
        except ValueError:
            raise AdminError(
                f"The key file {self.file} holds no key. "
                "Name a file that does not exist to get one."
            ) from None

    def decrypted(self, token: str) -> str | None:
        """Returns a secret in plain text, or None unless this key has encrypted it."""
        from cryptography.fernet import InvalidToken  # slow to import, and seldom needed

        try:
            return self.cipher.decrypt(token.encode(errors="replace")).decode()
        except (InvalidToken, AdminError):
            return None
