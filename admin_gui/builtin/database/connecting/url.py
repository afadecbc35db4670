"""Turns the URL, user name and password into what SQLAlchemy connects with."""

from __future__ import annotations

import importlib
import itertools
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

import sqlalchemy as sa

from admin_gui.builtin.database.dialects.base import URL_FORMS, Dialect
from admin_gui.builtin.database.dialects.registry import dialect_for
from admin_gui.sdk import AdminError
from admin_gui.sdk.errors import MissingLibrary
from admin_gui.sdk.shell import PYTHON

#: The start of a URL up to its password, and the password, which may hold any character unescaped.
_PASSWORD = re.compile(r"\A([\w+]+://[^/:\s\[]*:)(?!\d+[/?#])(.+)(?=@[^@]*\Z)", re.DOTALL)
#: The start of a URL up to its hosts, and those, if there are several.
_HOST_LIST = re.compile(r"\A([\w+]+://(?:[^/?]*@)?)([^/?@]*,[^/?@]*)(?=[/?]|\Z)")
#: One of DB2's settings: its name, and its value with or without braces.
_SETTING = re.compile(r"\s*(\w+)\s*=\s*(?:\{([^}]*)\}\s*|([^;]*))(?:;|\Z)[\s;]*")


class DatabaseAddress(NamedTuple):
    """Says where a database is, and of which kind."""

    url: sa.URL
    dialect: type[Dialect]

    @property
    def file(self) -> Path | None:
        """Gives the file of an SQLite database, and None for a server."""
        if self.url.get_backend_name() != "sqlite":
            return None
        return Path(str(self.url.database))

    @property
    def server(self) -> str:
        """Gives the host and port, or the list of them, for a message."""
        query = self.url.normalized_query
        hosts = query.get("host") or query.get("unix_socket") or [self.url.host or "this machine"]
        ports = query.get("port") or [str(self.url.port or "")]
        pairs = itertools.zip_longest(
            ",".join(hosts).split(","), ",".join(ports).split(","), fillvalue=""
        )
        return ", ".join(f"{host}:{port}" if port else host for host, port in pairs)

    def load_driver(self) -> None:
        """Imports the driver, or raises an error that says how to install it."""
        try:
            for module in self.dialect.modules:
                importlib.import_module(module)
        except ModuleNotFoundError:
            cause = f"The driver for {self.dialect.title} is missing."
            raise MissingLibrary(cause, self.dialect.distribution) from None
        except ImportError as error:
            raise AdminError(
                f"The driver for {self.dialect.title} does not load ({error}). Install "
                f"{self.dialect.distribution} again, for the Python at {PYTHON}."
            ) from None


def parse(text: str, username: str | None, password: str | None, folder: Path) -> DatabaseAddress:
    """Reads a URL or DB2's settings. No message quotes them, since they may hold a password."""
    url = _read(text.strip())
    scheme = url.drivername.partition("+")[0].lower()
    dialect = dialect_for(scheme)
    url = url.set(drivername=dialect.driver)
    if url.port and not 0 < url.port < 2**16:
        raise AdminError("The port in the URL must be between 1 and 65535.")
    if username:
        url = url.set(username=username).difference_update_query(["user"])
    if password:
        url = url.set(password=password).difference_update_query(["password"])
    return DatabaseAddress(dialect.completed_url(url, folder), dialect)


def _read(text: str) -> sa.URL:
    try:
        if _SETTING.match(text):
            return _from_db2_settings(text)
        return _from_url(_PASSWORD.sub(_with_escaped_password, text))
    except (sa.exc.ArgumentError, ValueError):
        raise AdminError(f"The URL cannot be read. {URL_FORMS}") from None


def _with_escaped_password(found: re.Match[str]) -> str:
    return found[1] + quote(found[2], safe="%")


def _from_url(text: str) -> sa.URL:
    """Also reads a list of hosts, `one:5432,two:5432`, which SQLAlchemy takes only as options."""
    found = _HOST_LIST.match(text)
    if found is None:
        return sa.make_url(text)
    servers = [urlsplit(f"//{server}") for server in found[2].split(",")]
    hosts = ",".join(unquote(server.hostname or "") for server in servers)
    ports = ",".join(str(server.port or "") for server in servers)
    url = sa.make_url(found[1] + text[found.end() :])
    if ports.strip(","):
        url = url.update_query_dict({"port": ports})
    return url.update_query_dict({"host": hosts})


def _from_db2_settings(text: str) -> sa.URL:
    if _SETTING.sub("", text):
        raise ValueError
    settings = {}
    for key, braced, plain in _SETTING.findall(text):
        settings[key.upper()] = braced or plain.strip()
    username = settings.pop("UID", None)
    password = settings.pop("PWD", None)
    password = settings.pop("PASSWORD", password)
    host = settings.pop("HOSTNAME", None)
    port_text = settings.pop("PORT", None)
    port = int(port_text) if port_text else None
    database = settings.pop("DATABASE", None)
    return sa.URL.create("db2", username, password, host, port, database, settings)
