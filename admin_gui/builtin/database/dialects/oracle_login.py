"""Logs in to Oracle with the TLS that the URL asks for.

SQLAlchemy describes the server as one with plain TCP, and the driver puts that before any option.
"""

from __future__ import annotations

from typing import Any

_TLS_OPTIONS = frozenset(["wallet_location", "ssl_server_cert_dn", "ssl_server_dn_match"])


def with_tls_as_asked(options: dict[str, Any]) -> dict[str, Any]:
    """Returns the driver's options, with TLS in the server's description if they ask for it."""
    if "protocol" in options:
        is_asked = str(options["protocol"]).lower() == "tcps"
    else:
        is_asked = not _TLS_OPTIONS.isdisjoint(options)
    if not is_asked or "dsn" not in options:
        return options
    description = options["dsn"].replace("(PROTOCOL=TCP)", "(PROTOCOL=TCPS)")
    return options | {"protocol": "tcps", "dsn": description}
