"""How the window stands with a server whose environments it shows."""

from __future__ import annotations

from enum import StrEnum

import msgspec


class ContactState(StrEnum):
    """Whether what is shown of a server is true now. The values are the badges' words."""

    #: The first attempt is under way.
    CONNECTING = "Connecting"
    CONNECTED = "Connected"
    UNREACHABLE = "Unreachable"


class Contact(msgspec.Struct, frozen=True):
    """Holds that state, with what the operator needs to know of it."""

    state: ContactState
    #: Why it is unreachable, and what to do.
    reason: str = ""
    #: Whether the window goes on trying by itself.
    is_retried: bool = False
    #: When it last answered, by this machine's clock. None if it has not yet.
    last_heard: float | None = None
    #: How far its clock is ahead of this machine's.
    ahead_seconds: float = 0
    #: How far its time zone is ahead of UTC.
    utc_offset_seconds: int = 0

    @property
    def is_connected(self) -> bool:
        """Whether what is shown is true now."""
        return self.state == ContactState.CONNECTED
