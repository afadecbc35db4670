"""The errors of the replicator's format."""

from __future__ import annotations

from admin_gui.sdk import AdminError

_MOST_BYTES_SHOWN = 48


class BadDefinition(AdminError):
    """An FDT, a DDM, a format buffer or a field table cannot be used."""


class BadData(AdminError):
    """Bytes of a message are not what they must be."""


class LayoutNeeded(BadData):
    """The bytes may be sound, but only a setting can say how to read them."""


def shown_bytes(data: bytes) -> str:
    """Returns the first bytes in hexadecimal, for a message."""
    text = data[:_MOST_BYTES_SHOWN].hex(" ").upper()
    if len(data) > _MOST_BYTES_SHOWN:
        return f"{text} and more"
    return text or "none"
