"""The rules that the source and the target `Kafka` share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from admin_gui.builtin.connections.plain_login import plain_login_faults
from admin_gui.builtin.connections.rules import Faults
from admin_gui.builtin.connections.tls import USE_TLS
from admin_gui.builtin.kafka.configuration import configuration, hosts_of, sends_password_in_plain
from admin_gui.sdk import AdminError

if TYPE_CHECKING:
    from admin_gui.sdk.component import Component


def connection_faults(owner: Component, parameters: Mapping[str, Any]) -> Faults:
    """Yields a further setting that is refused, or a password that would travel readable."""
    try:
        settings = configuration(parameters, {})
    except AdminError as error:
        yield "settings", str(error)
        return
    if sends_password_in_plain(settings):
        yield from plain_login_faults(owner, "tls", hosts_of(parameters["servers"]), USE_TLS)
