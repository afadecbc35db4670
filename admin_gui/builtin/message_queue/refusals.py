"""Explains a broker's ERROR frame. STOMP has no error codes, so only its words tell the cause."""

from __future__ import annotations

import re
from typing import Any

from admin_gui.sdk import AdminError, LoginRefused

_ABOUT_VIRTUAL_HOST = re.compile(r"virtual ?host '|vhost '", re.IGNORECASE)
_ABOUT_CREDENTIALS = re.compile(
    r"password|passcode|credential|login|authenticat|authori[sz]|security|validate user"
    r"|access (refused|denied)",
    re.IGNORECASE,
)


class NoSuchQueue(AdminError):
    """RabbitMQ has no queue of that name."""


def refusal_of_login(frame: Any, address: str) -> AdminError:
    """Returns the error for a refusal that answers CONNECT."""
    said = _words_of(frame)
    if _ABOUT_VIRTUAL_HOST.search(said):
        return AdminError(
            f"{address} has no such virtual host for this user: {said}. "
            "Check the Virtual host (virtualHost). RabbitMQ's usual one is a single slash."
        )
    if _ABOUT_CREDENTIALS.search(said):
        return LoginRefused(
            f"{address} refused the login: {said}. Check the user name and the password."
        )
    return AdminError(f"{address} refused the connection: {said}. The broker's log may say more.")


def refusal_of_frame(frame: Any, address: str) -> AdminError:
    """Returns the error for a refusal that comes after the login."""
    said = _words_of(frame)
    message = f"{address} refused: {said}. Check the destination, and the user's rights to it."
    if frame.headers.get("message") == "not_found":
        return NoSuchQueue(message)
    return AdminError(message)


def _words_of(frame: Any) -> str:
    """Returns the cause, which ActiveMQ has in the header, and RabbitMQ in the body."""
    summary = _first_line(frame.headers.get("message", ""))
    detail = _first_line(frame.body.decode(errors="replace"))
    if summary and summary in detail:
        return summary[:300]
    return ": ".join(filter(None, [summary, detail]))[:300]


def _first_line(text: str) -> str:
    return text.partition("\n")[0].rstrip(". \r")
