"""Turns the URL, user name and password into what SQLAlchemy connects with."""

from __future__ import annotations

import importlib
import itertools
import re
import sys
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

import sqlalchemy as sa

from admin_gui.builtin.database.dialects.base import CONNECT_LIMIT, Dialect
from admin_gui.sdk import AdminError
from admin_gui.sdk.shell import command_line

#: The module and class for each scheme. Each loads a dialect, which takes time, so only the one in use is imported.
_VENDORS = {
    "sqlite": "sqlite.Sqlite",
    **dict.fromkeys(["postgresql", "postgres"], "postgresql.Postgresql"),
    **dict.fromkeys(["mysql", "mariadb"], "mysql.Mysql"),
    **dict.fromkeys(["db2", "ibm_db_sa"], "db2.Db2"),
    "oracle": "oracle.Oracle",
    **dict.fromkeys(["mssql", "sqlserver"], "sqlserver.SqlServer"),
}
_PASSWORD = re.compile(r"\A([\w+]+://[^/:\s\[]*:)(?!\d+[/?#])(.+)(?=@[^@]*\Z)", re.DOTALL)
_HOST_LIST = re.compile(r"\A([\w+]+://(?:[^/?]*@)?)([^/?@]*,[^/?@]*)(?=[/?]|\Z)")
_SETTING = re.compile(r"\s*(\w+)\s*=\s*(?:\{([^}]*)\}\s*|([^;]*))(?:;|\Z)[\s;]*")
_FORMS = "Write it as postgresql://host:5432/database, sqlite:///file.db or HOSTNAME=host;PORT=50000;DATABASE=db."


class DatabaseAddress(NamedTuple):
    url: sa.URL
    dialect: type[Dialect]

    @property
    def file(self) -> Path | None:
        return Path(str(self.url.database)) if self.url.get_backend_name() == "sqlite" else None

    @property
    def server(self) -> str:
        """The host and port, or the list of them, for a message."""
        query = self.url.normalized_query
        hosts = ",".join(
            query.get("host") or query.get("unix_socket") or [self.url.host or "this machine"]
        )
        ports = ",".join(query.get("port") or [str(self.url.port or "")])
        places = itertools.zip_longest(hosts.split(","), ports.split(","), fillvalue="")
        return ", ".join(f"{host}:{port}" if port else host for host, port in places)

    def load_driver(self) -> None:
        for module in self.dialect.modules:
            try:
                importlib.import_module(module)
            except ImportError as error:
                words = [sys.executable, "-m", "pip", "install", self.dialect.distribution]
                command = command_line(*words)
                state = (
                    "is missing"
                    if isinstance(error, ModuleNotFoundError)
                    else f"does not load ({error})"
                )
                raise AdminError(
                    f"The driver for {self.dialect.title} {state}. Install it with: {command}"
                ) from None


def parse(text: str, username: str | None, password: str | None, folder: Path) -> DatabaseAddress:
    """No message quotes the URL, which may hold a password."""
    text = text.strip()
    try:
        if _SETTING.match(text):
            url = _from_settings(text)
        else:
            url = _from_url(_PASSWORD.sub(lambda found: found[1] + quote(found[2], safe="%"), text))
    except (sa.exc.ArgumentError, ValueError):
        raise AdminError(f"The URL cannot be read. {_FORMS}") from None
    scheme = url.drivername.partition("+")[0].lower()
    if scheme not in _VENDORS:
        raise AdminError(
            f'The URL names "{scheme}". Use sqlite, postgresql, mysql, mariadb, db2, oracle or mssql.'
        )
    module, _, name = _VENDORS[scheme].partition(".")
    dialect: type[Dialect] = getattr(
        importlib.import_module(f"admin_gui.builtin.database.dialects.{module}"), name
    )
    url = url.set(drivername=dialect.driver)
    if scheme == "sqlite":
        return DatabaseAddress(_sqlite(url, folder), dialect)
    if not 0 < (url.port or 1) < 2**16:
        raise AdminError("The port in the URL must be between 1 and 65535.")
    url = url.set(username=username or None, password=password or None)
    url = url.difference_update_query(
        [key for key, given in (("user", username), ("password", password)) if given]
    )
    if name == "Postgresql":
        return DatabaseAddress(_postgresql(url), dialect)
    if _has_several_hosts(url):
        raise AdminError(
            f"The driver for {dialect.title} takes one host. Name only one in the URL."
        )
    return DatabaseAddress(_db2(url) if name == "Db2" else url, dialect)


def _from_url(text: str) -> sa.URL:
    """Also reads a list of hosts, `one:5432,two:5432`, which SQLAlchemy takes only as options."""
    found = _HOST_LIST.match(text)
    if found is None:
        return sa.make_url(text)
    places = [urlsplit(f"//{place}") for place in found[2].split(",")]
    hosts = ",".join(unquote(place.hostname or "") for place in places)
    ports = ",".join(str(place.port or "") for place in places)
    url = sa.make_url(found[1] + text[found.end() :])
    if ports.strip(","):
        url = url.update_query_dict({"port": ports})
    return url.update_query_dict({"host": hosts})


def _has_several_hosts(url: sa.URL) -> bool:
    return "," in ",".join(url.normalized_query.get("host", ()))


def _postgresql(url: sa.URL) -> sa.URL:
    if _has_several_hosts(url) and "target_session_attrs" not in url.query:
        # The driver would take the first that answers, which may be a standby.
        return url.update_query_dict({"target_session_attrs": "read-write"})
    return url


def _sqlite(url: sa.URL, folder: Path) -> sa.URL:
    if url.host or not url.database or url.database == ":memory:" or "uri" in url.query:
        raise AdminError(
            "The URL must name a file: sqlite:///relative/file.db or sqlite:////absolute/file.db."
        )
    return url.set(database=str(folder / Path(url.database).expanduser()))


def _from_settings(text: str) -> sa.URL:
    if _SETTING.sub("", text):
        raise ValueError
    settings = {
        key.upper(): braced or plain.strip() for key, braced, plain in _SETTING.findall(text)
    }
    user, password, host, port, database = (
        settings.pop(key, None) for key in ("UID", "PWD", "HOSTNAME", "PORT", "DATABASE")
    )
    password = settings.pop("PASSWORD", password)
    return sa.URL.create(
        "db2", user, password, host, int(port) if port else None, database, settings
    )


def _db2(url: sa.URL) -> sa.URL:
    if not url.database:
        raise AdminError(f"The URL names no database. {_FORMS}")
    # The dialect joins these with semicolons and quotes none, so one inside would start another setting.
    if any(
        ";" in str(each)
        for each in (url.username, url.password, url.host, url.database, *url.query.values())
    ):
        raise AdminError(
            "DB2's driver cannot take a semicolon in a user name, a password or another setting."
        )
    if not url.host:
        return url
    has_limit = "CONNECTTIMEOUT" in map(str.upper, url.query)
    return url.set(port=url.port or 50000).update_query_dict(
        {} if has_limit else {"CONNECTTIMEOUT": f"{CONNECT_LIMIT}"}
    )
