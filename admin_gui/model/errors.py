"""The errors whose class tells a front end what to do."""

from __future__ import annotations

import threading

from admin_gui.sdk.errors import AdminError


class Cancelled(AdminError):
    """The user stopped the work."""

    def __init__(self, message: str = "Cancelled.") -> None:
        super().__init__(message)


def raise_if_cancelled(cancel: threading.Event | None) -> None:
    """Raises `Cancelled` if the user has stopped the work."""
    if cancel and cancel.is_set():
        raise Cancelled
