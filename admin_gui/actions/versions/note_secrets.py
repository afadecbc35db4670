"""Keeps the secrets of the notes that a restore removes, so that it can be undone in turn.

The history has only masks for them. They are encrypted among the secrets until a later restore
brings their notes back.
"""

from __future__ import annotations

import json

from admin_gui.environment.change import Change
from admin_gui.environment.notes import Originals
from admin_gui.sdk.errors import AdminError


def kept(change: Change, owner: str) -> Originals:
    """Returns what is kept for a source or target, or with the empty name for context.xml."""
    try:
        originals: Originals = json.loads(change.secrets.reveal(_secret_name(owner)))
    except (AdminError, ValueError):
        return {}
    return originals


def keep(change: Change, owner: str, before: Originals, afterwards: Originals) -> None:
    """Keeps those that were known `before`, and are not in the file `afterwards`."""
    removed = {masked: text for masked, text in before.items() if masked not in afterwards}
    if removed:
        change.secrets.put(_secret_name(owner), json.dumps(removed, sort_keys=True))
    elif kept(change, owner):
        change.unused_secrets.add(_secret_name(owner))


def _secret_name(owner: str) -> str:
    return f"{owner or 'context.xml'} (notes)"
