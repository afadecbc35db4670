"""The settings that the source and the target `Message Queue` share."""

from __future__ import annotations

from admin_gui.builtin.connections.tls import tls_parameters
from admin_gui.sdk import Layout, Number, Parameter, String


def queue_parameters(destination_help: str, *own: Parameter) -> Layout:
    """Returns the shared parameters, with those of the source or the target among them."""
    return [
        String(
            "host",
            "Host",
            required=True,
            per_environment=True,
            destination=True,
            help="The broker's name or IP address.",
        ),
        Number(
            "port",
            "Port",
            default=61613,
            required=True,
            minimum=1,
            maximum=65535,
            whole=True,
            per_environment=True,
            destination=True,
            help="Of the broker's STOMP connector: usually 61613, or 61612 or 61614 with TLS.",
        ),
        String(
            "destination",
            "Destination",
            required=True,
            per_environment=True,
            destination=True,
            help=destination_help,
        ),
        String(
            "username",
            "User name",
            per_environment=True,
            help="Empty if the broker asks for no login.",
        ),
        String("password", "Password", secret=True, help="The user's password."),
        String(
            "virtualHost",
            "Virtual host",
            per_environment=True,
            destination=True,
            help="RabbitMQ needs one, usually a single slash. Empty: the host.",
        ),
        *own,
        tls_parameters(),
    ]
