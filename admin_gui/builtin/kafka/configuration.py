"""Makes librdkafka's configuration from the settings of a source or a target."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from admin_gui.sdk import AdminError


class _Guard(NamedTuple):
    """Why the operator may not set a property, and the values that are harmless."""

    reason: str
    allowed: tuple[str, ...] = ()


_LOSES_EVENTS = "with it, events could be lost or change their order"
_RUNS_CODE = _Guard("it would run a program or load a library")
_HAS_A_FIELD = _Guard("it has a field of its own")
_BY_KEY = ("murmur2", "murmur2_random", "consistent", "consistent_random", "fnv1a", "fnv1a_random")
_GUARDS = {
    "acks": _Guard(_LOSES_EVENTS, ("all", "-1")),
    "request.required.acks": _Guard(_LOSES_EVENTS, ("all", "-1")),
    "enable.auto.commit": _Guard(_LOSES_EVENTS, ("false",)),
    "auto.commit.enable": _Guard(_LOSES_EVENTS, ("false",)),
    "transactional.id": _Guard(_LOSES_EVENTS),
    "test.mock.num.brokers": _Guard(_LOSES_EVENTS),
    "queuing.strategy": _Guard(_LOSES_EVENTS),
    "partitioner": _Guard(_LOSES_EVENTS, _BY_KEY),
    "enable.partition.eof": _Guard("the source needs it to tell that it has read all", ("true",)),
    "auto.offset.reset": _Guard(
        "the source starts at the oldest message, and has a field for skipping"
    ),
    "group.id": _HAS_A_FIELD,
    "bootstrap.servers": _HAS_A_FIELD,
    "metadata.broker.list": _HAS_A_FIELD,
    "plugin.library.paths": _RUNS_CODE,
    "sasl.kerberos.kinit.cmd": _RUNS_CODE,
    "ssl.engine.location": _RUNS_CODE,
    "ssl.providers": _RUNS_CODE,
}


def configuration(parameters: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Returns a client's properties. The further settings override `defaults`."""
    protocol = "ssl" if parameters["tls"] else "plaintext"
    settings = {
        "bootstrap.servers": parameters["servers"].strip(),
        "client.id": "target-adapter",
        "socket.keepalive.enable": True,
        "security.protocol": protocol,
    }
    if parameters["username"]:
        settings["security.protocol"] = f"sasl_{protocol}"
        settings["sasl.mechanism"] = parameters["mechanism"]
        settings["sasl.username"] = parameters["username"]
        settings["sasl.password"] = parameters["password"] or ""
    if parameters["tls"]:
        settings |= _tls_settings(parameters)
    settings |= defaults
    for number, row in enumerate(parameters["settings"], 1):
        name = row["name"].strip()
        value = row["secret"] or (row["value"] or "").strip()
        _require_harmless(name, value, number)
        settings.pop(name, None)  # of two names for one property, the later counts
        settings[name] = value
    if str(settings.get("enable.idempotence")).lower() in ("false", "f", "0"):
        settings.pop("max.in.flight", None)
        settings["max.in.flight"] = 1  # or a retry could overtake
    return settings


def _tls_settings(parameters: Mapping[str, Any]) -> dict[str, Any]:
    certificate = parameters["certificateFile"]
    optional = {
        "ssl.ca.location": parameters["caFile"],
        "ssl.certificate.location": certificate,
        "ssl.key.password": parameters["keyPassword"],
    }
    if certificate:
        optional["ssl.key.location"] = parameters["keyFile"] or certificate
    settings: dict[str, Any] = {name: str(value) for name, value in optional.items() if value}
    verifies = parameters["tlsVerify"]
    settings["enable.ssl.certificate.verification"] = verifies
    settings["ssl.endpoint.identification.algorithm"] = "https" if verifies else "none"
    return settings


def _require_harmless(name: str, value: str, row_number: int) -> None:
    # librdkafka takes a topic's properties with this prefix too.
    guard = _GUARDS.get(name.removeprefix("topic."))
    if guard and value.lower() not in guard.allowed:
        raise AdminError(f"Row {row_number}: remove {name}, since {guard.reason}.")


def sends_password_in_plain(settings: Mapping[str, Any]) -> bool:
    """Tells whether a client so configured sends a password or a token itself, without TLS."""
    mechanism = "GSSAPI"
    for name, value in settings.items():
        if name in ("sasl.mechanism", "sasl.mechanisms"):
            mechanism = str(value).upper()
    is_plaintext = str(settings["security.protocol"]).lower() == "sasl_plaintext"
    return is_plaintext and mechanism in ("PLAIN", "OAUTHBEARER")


def hosts_of(servers: str) -> list[str]:
    """Returns the hosts in a list such as `kafka1:9092, PLAINTEXT://[::1]:9092`."""
    hosts = []
    for server in servers.replace(",", " ").split():
        address = server.rpartition("://")[2].partition("/")[0]
        if address.count(":") == 1 or "]:" in address:
            address = address.rpartition(":")[0]
        hosts.append(address.strip("[]") or "localhost")
    return hosts
