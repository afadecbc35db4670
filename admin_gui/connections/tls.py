"""The TLS settings of a connection to a broker."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from admin_gui.sdk import AdminError, Boolean, File, Group, String

if TYPE_CHECKING:
    import ssl


def tls_parameters() -> Group:
    on = {"tls": True}
    return Group(
        "Encryption",
        [
            Boolean("tls", "Use TLS", per_environment=True, help="When off, passwords and events travel unencrypted."),
            Boolean(
                "tlsVerify",
                "Verify the broker",
                default=True,
                visible_when=on,
                per_environment=True,
                help="Check its certificate and its host name. When off, anyone on the way can pose as the broker.",
            ),
            File("caFile", "CA certificate", visible_when=on, help="PEM. Empty trusts what this computer trusts."),
            File("certificateFile", "Client certificate", visible_when=on, help="PEM, if the broker asks for one."),
            File("keyFile", "Client key", visible_when=on, help="PEM. Empty if the certificate's file holds the key."),
            String("keyPassword", "Key password", secret=True, visible_when=on, help="If the key is encrypted."),
        ],
    )


def tls_context(parameters: Mapping[str, Any]) -> ssl.SSLContext:
    """Raises `AdminError`, naming the field whose file cannot be used."""
    import ssl

    try:
        context = ssl.create_default_context(cafile=parameters["caFile"])
    except OSError as error:
        raise AdminError(
            f"CA certificate (caFile): cannot use {parameters['caFile']}: {error.strerror}. Choose a PEM file."
        ) from None
    if not parameters["tlsVerify"]:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if certificate := parameters["certificateFile"]:
        try:
            # With None for a password, OpenSSL would ask for one on the terminal.
            context.load_cert_chain(certificate, parameters["keyFile"], parameters["keyPassword"] or "")
        except OSError as error:
            raise AdminError(
                f"Client certificate (certificateFile): cannot use {certificate} with its key: {error.strerror}. "
                "Check that both are PEM and belong together, and the key password."
            ) from None
    return context
