"""An environment's secrets, encrypted with a key that stays outside it."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from admin_gui.environment import user_folders
from admin_gui.environment.files import locked, write_file
from admin_gui.model import naming
from admin_gui.model.references import without_braces
from admin_gui.sdk.errors import AdminError

if TYPE_CHECKING:
    from cryptography.fernet import Fernet


class Secrets:
    """Reads and edits the file `secrets`: a JSON object from each name to its Fernet token."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def tokens(self) -> dict[str, str]:
        """Each secret's encrypted form, by its name. Raises `AdminError`."""
        try:
            tokens = json.loads(self.path.read_bytes())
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
        from cryptography.fernet import InvalidToken  # slow to import, and seldom needed

        if name not in self.tokens:
            raise AdminError(f'The secret "{name}" is missing. Enter it again.')
        token = self.tokens[name].encode(errors="replace")
        try:
            return cipher(create=False).decrypt(token).decode()
        except InvalidToken:
            raise AdminError(
                f'The secret "{name}" was encrypted with another key than '
                f"{user_folders.key_file()}. "
                "Enter it again, or name that key in TARGET_ADMIN_KEY_FILE."
            ) from None
        except AdminError as error:
            raise AdminError(f'The secret "{name}" cannot be read. {error}') from None

    def put(self, name: str, value: str) -> None:
        """Encrypts a secret under a name. One that has this value already keeps its token."""
        with contextlib.suppress(AdminError):
            if self.reveal(name) == value:
                return
        self.tokens[name] = cipher(create=True).encrypt(value.encode()).decode()

    def free_name(self, wanted: str, taken: Iterable[str] = ()) -> str:
        """Returns a name that no secret has, and that is not among those `taken` by references."""
        return unused_secret_name(wanted, {*self.tokens, *taken})

    def to_bytes(self) -> bytes:
        """Returns the content of the file."""
        return json.dumps(self.tokens, indent=1, sort_keys=True).encode() + b"\n"


def unused_secret_name(wanted: str, taken: set[str]) -> str:
    """Returns the wanted name as a reference can hold it, with a number after it if it is taken."""
    return naming.free_name(without_braces(wanted), lambda name: name in taken, separator=".")


def cipher(*, create: bool) -> Fernet:
    """Returns the cipher of the user's key. With `create`, a missing key is made first."""
    from cryptography.fernet import Fernet  # slow to import, and seldom needed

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
