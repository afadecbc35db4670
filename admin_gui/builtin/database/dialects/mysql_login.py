"""Logs in to MariaDB or MySQL with the TLS that the URL asks for, whatever the driver's release.

SQLAlchemy and PyMySQL each read some of the `ssl_` options, take "false" for true, and drop what
the other has read.
"""

from __future__ import annotations

import ssl
from collections.abc import Mapping
from typing import Any

import pymysql
from pymysql.constants import CLIENT, CR
from sqlalchemy.util import asbool

from admin_gui.builtin.database.dialects.base import PlainLoginGuard
from admin_gui.sdk import AdminError

#: The logins in which the driver sends the password itself. MariaDB's PAM plug-in uses the second.
_PLAIN_PLUGINS = (b"mysql_clear_password", b"dialog")
_FILE_OPTIONS = ("ssl_ca", "ssl_capath", "ssl_cert", "ssl_key")
_SWITCHES = ("ssl", "ssl_disabled", "ssl_verify_cert", "ssl_verify_identity", "ssl_check_hostname")
_TLS_OPTIONS = (*_FILE_OPTIONS, *_SWITCHES, "ssl_key_password", "ssl_cipher")
_REMEDY = "Turn on TLS in the server, and add ssl_ca=FILE to the URL"


class _GuardedConnection(pymysql.Connection):  # type: ignore[misc]
    """Looks at the server's offer before the password goes out. The driver has no hook for that."""

    ssl: bool

    def __init__(self, guard: PlainLoginGuard, may_omit_tls: bool = False, **options: Any) -> None:
        self._guard = guard
        self._may_omit_tls = may_omit_tls
        super().__init__(**options)

    def _request_authentication(self) -> None:
        if not self.server_capabilities & CLIENT.SSL:
            if self.client_flag & CLIENT.SSL and not self._may_omit_tls:
                raise pymysql.OperationalError(
                    CR.CR_SSL_CONNECTION_ERROR, "The server offers no TLS."
                )
            self._omit_tls()
        elif self.unix_socket and self._may_omit_tls:
            self._omit_tls()
        super()._request_authentication()

    def _omit_tls(self) -> None:
        self.ssl = False
        self.client_flag &= ~CLIENT.SSL

    def _process_auth(self, plugin_name: bytes, *arguments: Any) -> Any:
        if plugin_name in _PLAIN_PLUGINS and not self.ssl and not self.unix_socket:
            self._guard([self.host], _REMEDY)
        return super()._process_auth(plugin_name, *arguments)


def connect(options: Mapping[str, Any], query: Mapping[str, Any], guard: PlainLoginGuard) -> Any:
    """Connects with SQLAlchemy's `options`, and with TLS as the URL's `query` has it."""
    options = {name: value for name, value in options.items() if name not in _TLS_OPTIONS}
    tls = {name: value for name, value in query.items() if name in _TLS_OPTIONS}
    if _switch(tls, "ssl_disabled") or _switch(tls, "ssl") is False:
        return _GuardedConnection(guard, ssl_disabled=True, **options)
    if not tls and options.keys() & {"read_default_file", "read_default_group"}:
        # The option file has the say.
        return _GuardedConnection(guard, **options)
    return _GuardedConnection(guard, may_omit_tls=not tls, ssl=_context(tls), **options)


def _switch(tls: Mapping[str, Any], name: str) -> bool | None:
    """Returns None for an option that is not given."""
    if name not in tls:
        return None
    try:
        return asbool(tls[name])
    except ValueError:
        raise AdminError(f"The option {name} in the URL must be true or false.") from None


def _has_authority(tls: Mapping[str, Any]) -> bool:
    return "ssl_ca" in tls or "ssl_capath" in tls


def _checks_name(tls: Mapping[str, Any]) -> bool:
    """Tells whether the server's certificate must name the host."""
    for option in ("ssl_verify_identity", "ssl_check_hostname"):
        if option in tls:
            return bool(_switch(tls, option))
    if _has_authority(tls):
        # To MySQL's clients, ssl_verify_cert means the authority alone, since the certificates
        # that a server makes for itself name no host.
        return "ssl_verify_cert" not in tls
    return bool(_switch(tls, "ssl_verify_cert"))


def _checks_authority(tls: Mapping[str, Any]) -> bool:
    """Tells whether the server's certificate must be signed by a known authority."""
    is_asked = _switch(tls, "ssl_verify_cert")
    if is_asked is None:
        is_asked = _has_authority(tls)
    return _checks_name(tls) or is_asked


def _context(tls: Mapping[str, Any]) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = _checks_name(tls)
    try:
        if not _checks_authority(tls):
            context.verify_mode = ssl.CERT_NONE
        elif _has_authority(tls):
            context.load_verify_locations(tls.get("ssl_ca"), tls.get("ssl_capath"))
        else:
            context.load_default_certs()
        if "ssl_cert" in tls:
            # With no password at all, OpenSSL would ask the terminal for an encrypted key's.
            password = tls.get("ssl_key_password", "")
            context.load_cert_chain(tls["ssl_cert"], tls.get("ssl_key"), password)
        if "ssl_cipher" in tls:
            context.set_ciphers(tls["ssl_cipher"])
    except OSError as error:
        files = ", ".join(f"{name}={tls[name]}" for name in _FILE_OPTIONS if name in tls)
        raise AdminError(
            f"TLS cannot be set up from the URL ({files}): {error.strerror or error}."
        ) from None
    return context
