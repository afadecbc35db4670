"""The errors whose class tells a front end what to do."""

from __future__ import annotations

from admin_gui.sdk.errors import AdminError


class Cancelled(AdminError):
    """The user stopped the work."""

    def __init__(self, message: str = "Cancelled.") -> None:
        super().__init__(message)
