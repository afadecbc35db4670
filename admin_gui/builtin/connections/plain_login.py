"""The rule that a password goes to another machine without TLS only if the operator allows it."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterable
from typing import TYPE_CHECKING

from admin_gui.builtin.connections.rules import Faults, faults_of
from admin_gui.sdk import AdminError, Boolean

if TYPE_CHECKING:
    from admin_gui.sdk.component import Component

_KEY = "allowPlain"
_LABEL = "Send secrets without TLS"


def allow_plain_parameter(help: str) -> Boolean:
    """Returns the check box with which the operator allows it."""
    return Boolean(_KEY, _LABEL, per_environment=True, help=help)


def is_this_machine(host: str) -> bool:
    """Tells from a host's name alone whether what is sent there stays off the network."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def guard_plain_login(
    component: Component, hosts: Iterable[str], remedy: str, *, is_new_rule: bool = True
) -> None:
    """Raises `AdminError` unless a password or a token may go to `hosts` without TLS.

    `remedy` says how to encrypt the connection, such as `Use an https:// URL`. A source or target
    that ran so before the upgrade goes on with a warning in Problems, unless version 1 refused that
    login too (`is_new_rule` is false).
    """
    others = ", ".join(host for host in hosts if not is_this_machine(host))
    if not others or component.parameters[_KEY]:
        return
    advice = f'{remedy}, or tick "{_LABEL}" ({_KEY}).'
    if is_new_rule and component.ran_before_upgrade:
        component.warn(
            f"Secrets travel to {others} unencrypted, as they did before the upgrade. {advice}"
        )
        return
    raise AdminError(f"Secrets would travel to {others} unencrypted. {advice}")


def plain_login_faults(component: Component, key: str, hosts: Iterable[str], remedy: str) -> Faults:
    """Yields what `guard_plain_login` would raise, as a fault of the parameter `key`."""
    # For one that ran before the upgrade, the start decides between a refusal and a warning.
    if not component.ran_before_upgrade:
        yield from faults_of(key, lambda: guard_plain_login(component, hosts, remedy))
