"""Turns a value into a text that hides it, and that is the same wherever the value is."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from typing import Any

from admin_gui.adapter.records.keys import canonical_text
from admin_gui.model.standard_settings import MASK_KEY
from admin_gui.sdk.errors import SettingNeeded

MASK_LENGTH = 64
_BLOCK_BYTES = hashlib.sha256().block_size


def value_masker(key: str) -> Callable[[Any], str]:
    """Returns the function that gives the HMAC-SHA256 of a value's canonical text, in hex."""
    if not key:
        return _refuse
    # RFC 2104, with both padded keys hashed once. That is twice as fast as the module `hmac`.
    block = key.encode()
    if len(block) > _BLOCK_BYTES:
        block = hashlib.sha256(block).digest()
    block = block.ljust(_BLOCK_BYTES, b"\0")
    new_inner = hashlib.sha256(bytes(byte ^ 0x36 for byte in block)).copy
    new_outer = hashlib.sha256(bytes(byte ^ 0x5C for byte in block)).copy

    def mask(value: Any) -> str:
        text = value if type(value) is str else canonical_text(value)
        inner = new_inner()
        inner.update(text.encode())
        outer = new_outer()
        outer.update(inner.digest())
        return outer.hexdigest()

    return mask


def _refuse(value: Any) -> str:
    raise SettingNeeded(f'A field is to be masked, and there is no "{MASK_KEY.label}" (maskKey).')
