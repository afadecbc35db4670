"""Checks the Web Service target's parameters together, without connecting."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from admin_gui.builtin.connections.plain_login import plain_login_faults
from admin_gui.builtin.connections.rules import Faults, faults_of
from admin_gui.builtin.web_service import addressing

if TYPE_CHECKING:
    from admin_gui.sdk.component import Component


def faults(owner: Component, parameters: Mapping[str, Any]) -> Faults:
    """Yields what is wrong with the URL and the headers, or else with sending secrets there."""
    found = [
        *faults_of("url", lambda: addressing.checked_url(parameters["url"])),
        *faults_of("headers", lambda: addressing.headers_and_secrets(parameters)),
    ]
    if found:
        yield from found
        return
    url = addressing.checked_url(parameters["url"])
    _, declared_secrets = addressing.headers_and_secrets(parameters)
    has_secrets = declared_secrets or addressing.undeclared_secrets(parameters)
    if has_secrets and url.scheme == "http":
        yield from plain_login_faults(owner, "url", [url.host], addressing.USE_HTTPS)
