"""An environment's secrets, encrypted with a key that stays outside it."""

from __future__ import annotations

import json
from collections.abc import Container, Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from admin_gui.environment import user_folders
from admin_gui.environment.files import locked, write_file
from admin_gui.model.references import without_braces
from admin_gui.sdk.errors import AdminError

if TYPE_CHECKING:
    from cryptography.fernet import Fernet


class Secrets:
    """The file `secrets`: a JSON object from each secret's name to its Fernet token."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def tokens(self) -> dict[str, str]:
        try:
            tokens = json.loads(self.path.read_bytes())
        except FileNotFoundError:
            return {}
        except OSError as error:
            raise AdminError(f"Cannot read {self.path}: {error.strerror}.") from None
        except (ValueError, RecursionError):
            tokens = None
        if not isinstance(tokens, dict) or not all(
            isinstance(token, str) for token in tokens.values()
        ):
            raise AdminError(
                f"{self.path} is damaged. Restore it, or remove it and enter the secrets again."
            )
        return tokens

    def readable_tokens(self) -> dict[str, str]:
        """For those who only look: a file that cannot be read holds nothing."""
        try:
            return self.tokens
        except AdminError:
            return {}

    def reveal(self, name: str) -> str:
        from cryptography.fernet import InvalidToken

        if name not in self.tokens:
            raise AdminError(f'The secret "{name}" is missing. Enter it again.')
        try:
            return cipher(create=False).decrypt(self.tokens[name].encode(errors="replace")).decode()
        except InvalidToken:
            raise AdminError(
                f'The secret "{name}" was encrypted with another key than {user_folders.key_file()}. '
                "Enter it again, or name that key in TARGET_ADMIN_KEY_FILE."
            ) from None
        except AdminError as error:
            raise AdminError(f'The secret "{name}" cannot be read. {error}') from None

    def put(self, name: str, value: str) -> None:
        try:
            if self.reveal(name) == value:
                return
        except AdminError:
            pass
        self.tokens[name] = cipher(create=True).encrypt(value.encode()).decode()

    def free_name(self, wanted: str, taken: Iterable[str] = ()) -> str:
        """`taken` are names that are referred to, though their secrets may be missing."""
        return free_name(wanted, {*self.tokens, *taken})

    def to_bytes(self) -> bytes:
        return json.dumps(self.tokens, indent=1, sort_keys=True).encode() + b"\n"


def free_name(wanted: str, taken: Container[str]) -> str:
    """Returns the wanted name for a secret, with a number after it if it is taken."""
    wanted = without_braces(wanted)
    name = wanted
    number = 1
    while name in taken:
        number += 1
        name = f"{wanted}.{number}"
    return name


def cipher(*, create: bool) -> Fernet:
    from cryptography.fernet import Fernet

    path = user_folders.key_file()
    try:
        if create and not path.exists():
            with locked(path.with_name(f"{path.name}.lock")):
                if not path.exists():
                    write_file(path, Fernet.generate_key() + b"\n", private=True)
        return Fernet(path.read_bytes().strip())
    except OSError as error:
        raise AdminError(f"Cannot read the key file {path}: {error.strerror}.") from None
    except ValueError:
        raise AdminError(
            f"The key file {path} holds no key. Name a file that does not exist to get one."
        ) from None
