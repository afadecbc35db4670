"""Tells from a factory's settings whether a password would travel without TLS, and where to."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from admin_gui.builtin.connections.plain_login import plain_login_faults
from admin_gui.builtin.connections.rules import Faults
from admin_gui.builtin.jms.factory import Setting, factory_settings
from admin_gui.sdk.component import Component
from admin_gui.sdk.credentials import credentials_in

#: One address among those of a URL such as `failover:(tcp://a:61616,ssl://b:61617)`.
_ADDRESS = re.compile(
    r"(?P<scheme>[a-z][\w+]{0,30})://(?:[^/@\s,]{0,256}@)?"
    r"(?P<host>\[[^\]]{1,64}\]|[^:/?,;)\s]+)(?P<rest>[^,)\s]*)",
    re.IGNORECASE,
)
_PLAIN_SCHEMES = frozenset(["tcp", "nio", "auto", "auto+nio", "udp", "amqp", "http", "ws", "smf"])
#: With this, Artemis has TLS under the scheme `tcp`.
_TLS_OPTION = "sslenabled=true"
_IBM_CIPHER = "sslciphersuite"
_IBM_CHANNEL = "channel"


def password_faults(source: Component, parameters: Mapping[str, Any]) -> Faults:
    """Applies the rule for passwords without TLS, as far as the settings tell."""
    settings = factory_settings(parameters)
    if not _has_password(parameters, settings):
        return
    url_hosts = _plain_url_hosts(settings)
    yield from plain_login_faults(
        source, "password", url_hosts, "Use a URL with TLS, such as ssl://"
    )
    ibm_hosts = _plain_ibm_hosts(settings)
    yield from plain_login_faults(source, "password", ibm_hosts, "Name a TLS cipher suite")


def _has_password(parameters: Mapping[str, Any], settings: Sequence[Setting]) -> bool:
    if parameters["password"]:
        return True
    for setting in settings:
        if setting.name.lower() == "password" or credentials_in(setting.value):
            return True
    return False


def _plain_url_hosts(settings: Sequence[Setting]) -> list[str]:
    hosts = []
    for setting in settings:
        # Options behind a list in brackets hold for each address in it.
        _, bracket, shared_options = setting.value.rpartition(")")
        if bracket and _TLS_OPTION in shared_options.lower():
            continue
        for address in _ADDRESS.finditer(setting.value):
            is_plain = address["scheme"].lower() in _PLAIN_SCHEMES
            if is_plain and _TLS_OPTION not in address["rest"].lower():
                hosts.append(address["host"].strip("[]"))
    return hosts


def _plain_ibm_hosts(settings: Sequence[Setting]) -> list[str]:
    values = {setting.name.lower(): setting.value for setting in settings}
    if _IBM_CHANNEL not in values or values.get(_IBM_CIPHER):
        return []
    # Such as `mq1(1414),mq2(1414)`.
    connections = values.get("connectionnamelist") or values.get("hostname", "")
    hosts = [each.partition("(")[0].strip() for each in connections.split(",")]
    return [host for host in hosts if host]
