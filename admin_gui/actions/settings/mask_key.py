"""Makes the key under which an environment's mappings mask fields."""

from __future__ import annotations

import secrets

from admin_gui.actions.settings.editing import store
from admin_gui.actions.settings.saving import editing
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.model.consent import Consent
from admin_gui.model.standard_settings import MASK_KEY
from admin_gui.sdk.errors import AdminError

_KEY_BYTES = 32


def make(loaded: LoadedEnvironment, consent: Consent) -> None:
    """Stores a random key as a secret. It never replaces one, which would change every mask."""
    with editing(loaded, "Make a mask key", consent) as (change, loaded):
        own = loaded.environment.context.own
        if own.settings.get(MASK_KEY.key):
            raise AdminError(
                f"{loaded.name} has a mask key already. Another would change every mask. "
                f'If you want that, first clear "{MASK_KEY.label}" in its settings.'
            )
        store(change, loaded, own, {MASK_KEY.key: secrets.token_urlsafe(_KEY_BYTES)})
