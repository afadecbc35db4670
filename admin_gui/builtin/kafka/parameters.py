"""The settings that the source and the target `Kafka` share, and librdkafka's configuration from them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from admin_gui.builtin.connections.tls import tls_context, tls_parameters
from admin_gui.sdk import AdminError, Choice, Group, Layout, Parameter, String, Table

_LOSES = "with it, events could be lost or change their order"
_RUNS = "it would run a program or load a library"
#: Properties that the table may not set, or only to the values given, and why.
_GUARDED: dict[str, tuple[str, tuple[str, ...]]] = {
    **dict.fromkeys(["acks", "request.required.acks"], (_LOSES, ("all", "-1"))),
    **dict.fromkeys(["enable.auto.commit", "auto.commit.enable"], (_LOSES, ("false",))),
    **dict.fromkeys(
        ["transactional.id", "test.mock.num.brokers", "queuing.strategy"], (_LOSES, ())
    ),
    "partitioner": (
        _LOSES,
        ("murmur2", "murmur2_random", "consistent", "consistent_random", "fnv1a", "fnv1a_random"),
    ),
    "enable.partition.eof": ("the source needs it to tell that it has read all", ("true",)),
    "auto.offset.reset": (
        "the source starts at the oldest message, and has a field for skipping",
        (),
    ),
    **dict.fromkeys(
        ["group.id", "bootstrap.servers", "metadata.broker.list"], ("it has a field of its own", ())
    ),
    **dict.fromkeys(
        ["plugin.library.paths", "sasl.kerberos.kinit.cmd", "ssl.engine.location"], (_RUNS, ())
    ),
    "ssl.providers": (_RUNS, ()),
}


def kafka_parameters(*own: Parameter) -> Layout:
    return [
        String(
            "servers",
            "Servers",
            required=True,
            per_environment=True,
            help="One or more brokers, such as kafka1:9092, kafka2:9092. They tell of the others.",
        ),
        *own,
        Group(
            "Login",
            [
                String(
                    "username",
                    "User name",
                    per_environment=True,
                    help="Empty if the brokers ask for no login.",
                ),
                String("password", "Password", secret=True, help="The user's password."),
                Choice(
                    "mechanism",
                    "Mechanism",
                    ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"],
                    default="PLAIN",
                    required=True,
                    per_environment=True,
                    help="The SASL mechanism. PLAIN sends the password itself, so use it with TLS.",
                ),
            ],
        ),
        tls_parameters(),
        Table(
            "settings",
            "Further client settings",
            [
                String(
                    "name",
                    "Name",
                    required=True,
                    help="As librdkafka names it, such as compression.type.",
                ),
                String(
                    "value",
                    "Value",
                    help="That of a password or another secret is stored encrypted.",
                ),
                String(
                    "secret",
                    "Secret value",
                    secret=True,
                    help="In the place of Value: stored encrypted.",
                ),
            ],
            help="librdkafka's properties. Those that would let events be lost are refused.",
        ),
    ]


def sends_password_in_plain(settings: Mapping[str, Any]) -> bool:
    """Tells whether a client with this configuration sends a password or a token itself, and without TLS."""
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


def configuration(parameters: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """The table's rows override `defaults`. Raises `AdminError`."""
    settings = {
        "bootstrap.servers": parameters["servers"].strip(),
        "client.id": "target-adapter",
        "socket.keepalive.enable": True,
        "security.protocol": ("sasl_" if parameters["username"] else "")
        + ("ssl" if parameters["tls"] else "plaintext"),
    }
    if parameters["username"]:
        settings["sasl.mechanism"] = parameters["mechanism"]
        settings["sasl.username"], settings["sasl.password"] = (
            parameters["username"],
            parameters["password"] or "",
        )
    if parameters["tls"]:
        tls_context(parameters)  # for its account of a file that cannot be used
        files = {
            "ssl.ca.location": parameters["caFile"],
            "ssl.certificate.location": parameters["certificateFile"],
            "ssl.key.location": parameters["certificateFile"]
            and (parameters["keyFile"] or parameters["certificateFile"]),
            "ssl.key.password": parameters["keyPassword"],
        }
        settings |= {name: str(value) for name, value in files.items() if value}
        settings["enable.ssl.certificate.verification"] = parameters["tlsVerify"]
        settings["ssl.endpoint.identification.algorithm"] = (
            "https" if parameters["tlsVerify"] else "none"
        )
    settings |= defaults
    for number, row in enumerate(parameters["settings"], 1):
        # librdkafka takes a topic's properties with this prefix too.
        name, value = row["name"].strip(), row["secret"] or (row["value"] or "").strip()
        why, allowed = _GUARDED.get(name.removeprefix("topic."), ("", ()))
        if why and value.lower() not in allowed:
            raise AdminError(f"Further client settings, row {number}: remove {name}, since {why}.")
        settings.pop(name, None)  # of two names for one property, the later counts
        settings[name] = value
    if str(settings.get("enable.idempotence")).lower() in ("false", "f", "0"):
        settings.pop("max.in.flight", None)
        settings["max.in.flight"] = 1  # or a retry could overtake
    return settings
