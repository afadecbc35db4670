"""The rules that the source and the target `Message Queue` share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from admin_gui.builtin.connections.plain_login import plain_login_faults
from admin_gui.builtin.connections.rules import Faults
from admin_gui.builtin.connections.tls import USE_TLS

if TYPE_CHECKING:
    from admin_gui.sdk.component import Component

#: What `login_faults` reads.
LOGIN_KEYS = ("host", "username", "password", "tls", "allowPlain")


def login_faults(owner: Component, parameters: Mapping[str, Any]) -> Faults:
    """Yields a fault if the password would travel readable to another machine."""
    if parameters["username"] and parameters["password"] and not parameters["tls"]:
        host = parameters["host"].strip().strip("[]")
        yield from plain_login_faults(owner, "tls", [host], USE_TLS)
