"""Binds an environment to its key: at the adapter's start, and after the key has been lost."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

from admin_gui.adapter.log import log_file
from admin_gui.environment import user_folders
from admin_gui.environment.files import locked
from admin_gui.environment.folder import LOCK, Environment
from admin_gui.environment.keys import Key, KeyNote
from admin_gui.model.consent import Consent, Question
from admin_gui.model.log import ADAPTER, LogLevel
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.plurals import counted


def note_at_start(folder: Path) -> None:
    """Notes the key that the adapter has, since a login may lack the variable that names it."""
    # The start itself tells of an environment that cannot be read or written.
    with contextlib.suppress(AdminError):
        if _better_note(Environment.load(folder)) is None:
            return
        with locked(folder / LOCK):
            environment = Environment.load(folder)
            note = _better_note(environment)
            if note:
                environment.note_key(note)


def _better_note(environment: Environment) -> KeyNote | None:
    """Returns None if the note is right, or if this process knows no better."""
    secrets = environment.secrets
    note = None
    if secrets.tokens:
        key = secrets.key()
        if key:
            note = key.note
    elif os.environ.get(user_folders.KEY_VARIABLE):
        named_file = user_folders.key_file().absolute()
        note = KeyNote(str(named_file))
        with contextlib.suppress(AdminError):  # it is made with the first secret
            note = Key(named_file).note
    if note == secrets.key_note():
        return None
    return note


def replace_lost(folder: Path, consent: Consent) -> str:
    """Asks first, gives the environment this account's key, and returns the file of that.

    The secrets stay as they are until they are entered again.
    """
    key_file = user_folders.key_file().absolute()
    with locked(folder / LOCK):
        environment = Environment.load(folder)
        secrets = environment.secrets
        if not secrets.lacks_key():
            raise AdminError(f"{environment.name} has not lost its key.")
        text = (
            f"{environment.name} has {counted(len(secrets.tokens), 'secret')} under a key that "
            f"cannot be found. It will use the key in {key_file} instead, "
            "and each secret must be entered again."
        )
        basis = ["replace key", folder, key_file, secrets.tokens]
        consent.require(Question(text, ["Replace the Key"]), basis)
        environment.note_key(Key.made_if_missing(key_file).note)
    said = f"{log_file.account()} has replaced the lost key of the secrets."
    log_file.add_message(folder, LogLevel.WARNING, ADAPTER, said)
    return str(key_file)
