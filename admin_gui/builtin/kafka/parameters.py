"""The parameters that the source and the target `Kafka` share."""

from __future__ import annotations

from admin_gui.builtin.connections.tls import tls_parameters
from admin_gui.sdk import Choice, Group, Layout, Parameter, String, Table


def kafka_parameters(*own: Parameter) -> Layout:
    """Returns the shared parameters, with those of the source or the target among them."""
    return [
        String(
            "servers",
            "Servers",
            required=True,
            per_environment=True,
            destination=True,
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
