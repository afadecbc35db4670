"""Logs in to PostgreSQL once, and sends the password itself without TLS only if that is allowed.

Left to itself, the driver repeats a refused login without TLS, and at each further address.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_attempts

from admin_gui.builtin.connections import plain_login
from admin_gui.builtin.database.dialects.base import Cause, PlainLoginGuard

Options = dict[str, Any]

#: The values of `sslmode` that leave the choice to the server, and those tried in their place.
_DEFINITE_MODES = {"prefer": ("require", "disable"), "allow": ("disable", "require")}
_ENCRYPTED_MODES = ("require", "verify-ca", "verify-full")
#: Without `sslmode`, these options and variables decide it.
_IMPLYING_MODE = {"service": "PGSERVICE", "requiressl": "PGREQUIRESSL"}
_CLIENT_CERTIFICATE = frozenset(["sslcert", "sslkey"])
_PASSWORD_REQUESTED = re.compile("authentication method requirement .* cleartext password")
_LIBPQ_WITH_REQUIRE_AUTH = 16_00_00
_REMEDY = (
    "Add sslmode=verify-full or sslmode=require to the URL, "
    "or have the server ask for scram-sha-256"
)


class PostgresqlLogin:
    """Connects with the options that SQLAlchemy has made of the URL."""

    def __init__(
        self, options: Options, guard: PlainLoginGuard, cause_of: Callable[[str], Cause | None]
    ) -> None:
        self._options = _with_implied_mode(options)
        self._guard = guard
        self._cause_of = cause_of

    def connect(self) -> psycopg.Connection[Any]:
        """Returns a connection to the first host that takes it. Raises the driver's error."""
        errors = []
        for options in conninfo_attempts(self._options):
            try:
                return self._connect_to_host(dict(options))
            except psycopg.OperationalError as error:
                if self._cause_of(str(error)) is Cause.PASSWORD:
                    raise
                errors.append(error)
        # A host that has answered tells more than one that is down.
        errors.sort(key=lambda error: self._cause_of(str(error)) is Cause.HOST)
        messages = dict.fromkeys(map(str, errors))
        raise psycopg.OperationalError("\n".join(messages))

    def _connect_to_host(self, options: Options) -> psycopg.Connection[Any]:
        mode = _ssl_mode(options)
        if mode not in _DEFINITE_MODES or _is_socket(_host(options)):
            return self._connect_once(options)
        first_mode, second_mode = _DEFINITE_MODES[mode]
        try:
            return self._connect_once(options | {"sslmode": first_mode})
        except psycopg.OperationalError as error:
            if not self._may_differ_by_tls(error):
                raise
        return self._connect_once(options | {"sslmode": second_mode})

    def _may_differ_by_tls(self, error: psycopg.OperationalError) -> bool:
        """Tells whether the server turned the connection down before any password was sent."""
        if error.pgconn is not None and error.pgconn.used_password:
            return False
        return self._cause_of(str(error)) is not Cause.HOST

    def _connect_once(self, options: Options) -> psycopg.Connection[Any]:
        host = _host(options)
        is_encrypted = _ssl_mode(options) in _ENCRYPTED_MODES
        if is_encrypted or _is_local(host):
            return psycopg.connect(**options)
        if psycopg.pq.version() >= _LIBPQ_WITH_REQUIRE_AUTH:
            try:
                return psycopg.connect(**_without_plain_password(options))
            except psycopg.OperationalError as error:
                if not _PASSWORD_REQUESTED.search(str(error)):
                    raise
        self._guard([host], _REMEDY)
        return psycopg.connect(**options)


def _with_implied_mode(options: Options) -> Options:
    """Insists on TLS if the URL names a certificate, and on the check if it names an authority.

    The driver would go on without TLS when the check fails, and unchecked if the file is missing.
    """
    mode = _ssl_mode(options)
    is_left_open = mode == "prefer" and "sslmode" not in options
    if options.get("sslrootcert") and (is_left_open or mode == "require"):
        return options | {"sslmode": "verify-ca"}
    if is_left_open and not _CLIENT_CERTIFICATE.isdisjoint(options):
        return options | {"sslmode": "require"}
    return options


def _option(options: Options, name: str, variable: str) -> str:
    return str(options.get(name) or os.environ.get(variable, ""))


def _host(options: Options) -> str:
    """Returns where the connection goes, which is empty for the default socket."""
    host = _option(options, "host", "PGHOST")
    address = _option(options, "hostaddr", "PGHOSTADDR")
    if address and _is_local(host):
        return address
    if not host and _option(options, "service", "PGSERVICE"):
        return "the service's host"
    return host


def _is_socket(host: str) -> bool:
    return not host or host.startswith("@") or os.path.isabs(host)


def _is_local(host: str) -> bool:
    return _is_socket(host) or plain_login.is_this_machine(host)


def _ssl_mode(options: Options) -> str | None:
    """Returns None where only the driver knows it."""
    if options.get("sslmode"):
        return str(options["sslmode"])
    if any(_option(options, name, variable) for name, variable in _IMPLYING_MODE.items()):
        return None
    if os.environ.get("PGSSLMODE"):
        return os.environ["PGSSLMODE"]
    if _option(options, "sslrootcert", "PGSSLROOTCERT") == "system":
        return "verify-full"
    return "prefer"


def _without_plain_password(options: Options) -> Options:
    """Takes the method `password` from `require_auth`, which lists allowed or forbidden ones."""
    listed = _option(options, "require_auth", "PGREQUIREAUTH").split(",")
    methods = [method for method in listed if method not in ("", "password", "!password")]
    if all(method.startswith("!") for method in methods):
        methods.append("!password")
    return options | {"require_auth": ",".join(methods)}
