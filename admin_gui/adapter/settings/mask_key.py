"""The environment's key for masked fields, as a target that masks any is started with it."""

from __future__ import annotations

import hashlib

from admin_gui.adapter.settings.expansion import Expansion
from admin_gui.environment.folder import Environment
from admin_gui.model.references import secret_names
from admin_gui.model.standard_settings import MASK_KEY
from admin_gui.sdk.errors import AdminError, SettingNeeded

_NAME = f'"{MASK_KEY.label}" ({MASK_KEY.key})'


def read_mask_key(environment: Environment, expansion: Expansion) -> str:
    """Returns the key. Raises `SettingNeeded` if there is none, or it cannot be read."""
    stored = str(environment.context.own.settings.get(MASK_KEY.key, ""))
    try:
        key = expansion.text(stored, MASK_KEY)
    except AdminError as error:
        raise SettingNeeded(f"It masks fields, and needs {_NAME}. {error}") from None
    if not key.strip():
        raise SettingNeeded(
            f"It masks fields, and the environment has no {_NAME}. "
            "Enter the earlier one if there was one, or else make one."
        )
    return key


def mask_key_digest(environment: Environment) -> str:
    """Returns what changes with the key, and does not give it away. Empty if it cannot be read."""
    try:
        key = read_mask_key(environment, Expansion(environment.secrets))
    except AdminError:
        return ""
    return hashlib.sha256(f"maskKey {key}".encode()).hexdigest()[:16]


def saved_mask_key_digest(environment: Environment) -> str:
    """Returns what changes when another key is saved.

    It is the same for a login as for the adapter, which may have the key from a variable.
    """
    stored = str(environment.context.own.settings.get(MASK_KEY.key, ""))
    if "${env:" not in stored:
        return mask_key_digest(environment)
    tokens = environment.secrets.readable_tokens()
    saved = [stored, *(tokens.get(name) for name in sorted(secret_names([stored])))]
    return hashlib.sha256(repr(saved).encode()).hexdigest()[:16]
