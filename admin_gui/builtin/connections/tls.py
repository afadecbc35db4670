"""The TLS settings of a connection to a broker."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from admin_gui.builtin.connections.plain_login import allow_plain_parameter
from admin_gui.sdk import AdminError, Boolean, File, Group, String

if TYPE_CHECKING:
    import ssl

#: How the operator encrypts the connection to a broker.
USE_TLS = 'Switch on "Use TLS" (tls)'

# OpenSSL's numbers for why a certificate is not trusted.
_OUT_OF_DATE = (9, 10)
_FOR_ANOTHER_HOST = (62, 64)


def tls_parameters() -> Group:
    """Returns the group of parameters for encryption."""
    on = {"tls": True}
    return Group(
        "Encryption",
        [
            Boolean(
                "tls",
                "Use TLS",
                per_environment=True,
                help="When off, passwords and events travel unencrypted.",
            ),
            Boolean(
                "tlsVerify",
                "Verify the broker",
                default=True,
                visible_when=on,
                per_environment=True,
                help=(
                    "Check its certificate and its host name. When off, anyone on the way "
                    "can pose as the broker."
                ),
            ),
            File(
                "caFile",
                "CA certificate",
                visible_when=on,
                help="PEM. Empty trusts what this computer trusts.",
            ),
            File(
                "certificateFile",
                "Client certificate",
                visible_when=on,
                help="PEM, if the broker asks for one.",
            ),
            File(
                "keyFile",
                "Client key",
                visible_when=on,
                help="PEM. Empty if the certificate's file holds the key.",
            ),
            String(
                "keyPassword",
                "Key password",
                secret=True,
                visible_when=on,
                help="If the key is encrypted.",
            ),
            allow_plain_parameter(
                "Lets the password go to another machine without TLS, readable on the way."
            ),
        ],
    )


def tls_context(parameters: Mapping[str, Any]) -> ssl.SSLContext:
    """Makes the context for these settings. Raises `AdminError` for a file that cannot be used."""
    import ssl

    authority = parameters["caFile"]
    try:
        context = ssl.create_default_context(cafile=authority)
    except OSError as error:
        raise AdminError(
            f"CA certificate (caFile): cannot use {authority}: {error.strerror}. Choose a PEM file."
        ) from None
    if not parameters["tlsVerify"]:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    certificate = parameters["certificateFile"]
    if certificate:
        # With None for a password, OpenSSL would ask for one on the terminal.
        password = parameters["keyPassword"] or ""
        try:
            context.load_cert_chain(certificate, parameters["keyFile"], password)
        except OSError as error:
            raise AdminError(
                f"Client certificate (certificateFile): cannot use {certificate} with its key: "
                f"{error.strerror}. "
                "Check that both are PEM and belong together, and the key password."
            ) from None
    return context


def certificate_failure(
    error: BaseException | None, server: str, authority_field: str
) -> AdminError | None:
    """Explains an error that the server's certificate or ours has caused. Any other gives None.

    `authority_field` is the label of the field for the certificate of the server's authority.
    """
    import ssl

    while error and not isinstance(error, ssl.SSLError):
        error = error.__cause__ or error.__context__
    if isinstance(error, ssl.SSLCertVerificationError):
        if error.verify_code in _OUT_OF_DATE:
            advice = "Have it renewed, or check this computer's clock."
        elif error.verify_code in _FOR_ANOTHER_HOST:
            advice = "Use a host name that it holds."
        else:
            advice = f"To trust it, name the server's CA in {authority_field} (caFile)."
        cause = error.verify_message.rstrip(".")
        return AdminError(f"The certificate of {server} is not trusted: {cause}. {advice}")
    reason = getattr(error, "reason", None) or ""
    if "ALERT" in reason and ("CERTIFICATE" in reason or reason.endswith("UNKNOWN_CA")):
        alert = reason.partition("ALERT_")[2].replace("_", " ").lower()
        return AdminError(
            f"TLS with {server} failed: {alert}. "
            "Servers say so when they ask for a client certificate and get none that they trust. "
            "Check the Client certificate (certificateFile), its signer and its dates."
        )
    return None
