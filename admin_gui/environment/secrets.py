"""An environment's secrets, encrypted with a key that stays outside it."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from admin_gui.environment import user_folders
from admin_gui.environment.keys import Key, KeyNote, read_note
from admin_gui.model import naming
from admin_gui.model.references import without_braces
from admin_gui.sdk import shared_files
from admin_gui.sdk.errors import AdminError


class Secrets:
    """Reads and edits the file `secrets`: a JSON object from each name to its Fernet token."""

    def __init__(self, path: Path, note_path: Path) -> None:
        self.path = path
        self._note_path = note_path
        self._opened_counts: dict[tuple[KeyNote, tuple[str, ...]], int] = {}

    @cached_property
    def tokens(self) -> dict[str, str]:
        """Each secret's encrypted form, by its name. Raises `AdminError`."""
        try:
            tokens = json.loads(shared_files.read_bytes(self.path))
        except FileNotFoundError:
            return {}
        except OSError as error:
            raise AdminError(f"Cannot read {self.path}: {error.strerror}.") from None
        except (ValueError, RecursionError):
            tokens = None
        if isinstance(tokens, dict) and all(isinstance(each, str) for each in tokens.values()):
            return tokens
        raise AdminError(
            f"{self.path} is damaged. Restore it, or remove it and enter the secrets again."
        )

    def readable_tokens(self) -> dict[str, str]:
        """Returns the tokens for those who only look: a file that cannot be read holds none."""
        try:
            return self.tokens
        except AdminError:
            return {}

    def reveal(self, name: str) -> str:
        """Returns a secret in plain text. Raises `AdminError`."""
        if name not in self.tokens:
            raise AdminError(f'The secret "{name}" is missing. Enter it again.')
        for key in self._keys_at_hand():
            secret = key.decrypted(self.tokens[name])
            if secret is not None:
                return secret
        if self.key() is None:
            raise self.missing_key(f'The secret "{name}" cannot be read.')
        raise AdminError(
            f'The secret "{name}" was encrypted with another key than {self.key_file()}. '
            "Enter it again."
        )

    def put(self, name: str, value: str) -> None:
        """Encrypts a secret under a name. One that has this value already keeps its token."""
        key = self._key_for_saving()
        if key.decrypted(self.tokens.get(name, "")) != value:
            self.tokens[name] = key.cipher.encrypt(value.encode()).decode()

    def key(self) -> Key | None:
        """Returns the environment's key, or None if it has none yet or that cannot be found."""
        note = self.key_note()
        keys = self._keys_at_hand()
        for key in keys:
            if note and key.note.fingerprint == note.fingerprint:
                return key
        # The first release noted nothing, so the secrets themselves tell their key.
        token_count = len(self.readable_tokens())
        fewest = token_count if note and note.fingerprint else 1
        for key in keys:
            if token_count and self._count_opened_by(key) >= fewest:
                return key
        return None

    def _count_opened_by(self, key: Key) -> int:
        """Counts the secrets under a key, once: Problems asks for each of them."""
        tokens = tuple(self.readable_tokens().values())
        question = (key.note, tokens)
        if question not in self._opened_counts:
            self._opened_counts[question] = sum(key.decrypted(each) is not None for each in tokens)
        return self._opened_counts[question]

    def key_file(self) -> Path:
        """Returns where the environment's key is, should be, or will be made."""
        key = self.key()
        if key:
            return key.file
        note = self.key_note()
        # A lost key binds only for as long as there are secrets under it.
        if note and (self.readable_tokens() or not note.fingerprint):
            return Path(note.file)
        return user_folders.key_file().absolute()

    def key_note(self) -> KeyNote | None:
        """Returns what the environment has noted of its key, if it has."""
        return read_note(self._note_path)

    def lacks_key(self) -> bool:
        """Tells whether there are secrets whose key cannot be found."""
        return bool(self.readable_tokens()) and self.key() is None

    def missing_key(self, consequence: str) -> AdminError:
        """Returns the error that says which key is wanted, and what to do."""
        note = self.key_note()
        if note and note.fingerprint:
            wanted = f"Its key, with the fingerprint {note.fingerprint}, is not in {note.file}"
        else:
            wanted = f"Its key is not in {self.key_file()}"
        return AdminError(
            f"{consequence} {wanted}, or this account cannot read that. Put it there, or name "
            "its file in TARGET_ADMIN_KEY_FILE. If it is lost, replace it and enter the secrets "
            "again."
        ).with_command("target-admin replace-key DIR")

    def _keys_at_hand(self) -> list[Key]:
        """Returns the keys in the noted file and in this process's own, as far as they are."""
        note = self.key_note()
        files = [Path(note.file)] if note else []
        files.append(user_folders.key_file())
        keys = []
        for file in dict.fromkeys(files):
            with contextlib.suppress(AdminError):
                keys.append(Key(file))
        return keys

    def _key_for_saving(self) -> Key:
        has_secrets = bool(self.tokens)
        key = self.key()
        if key:
            return key
        if has_secrets:
            raise self.missing_key("No secret can be saved in this environment.")
        return Key.made_if_missing(self.key_file())

    def free_name(self, wanted: str, taken: Iterable[str] = ()) -> str:
        """Returns a name that no secret has, and that is not among those `taken` by references."""
        return unused_secret_name(wanted, {*self.tokens, *taken})

    def to_bytes(self) -> bytes:
        """Returns the content of the file."""
        return json.dumps(self.tokens, indent=1, sort_keys=True).encode() + b"\n"


def unused_secret_name(wanted: str, taken: set[str]) -> str:
    """Returns the wanted name as a reference can hold it, with a number after it if it is taken."""
    return naming.free_name(without_braces(wanted), lambda name: name in taken, separator=".")
