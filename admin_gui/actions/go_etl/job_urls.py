"""Translates the URL of each of go-etl's SQL writers into one that the Database target takes."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, unquote, urlencode

from admin_gui.sdk.errors import InvalidValue


class WriterKind(StrEnum):
    """Names go-etl's SQL writers, as a job does."""

    DB2 = "db2writer"
    MYSQL = "mysqlwriter"
    POSTGRES = "postgreswriter"
    SQL_SERVER = "sqlserverwriter"
    ORACLE = "oraclewriter"
    SQLITE = "sqlite3writer"


@dataclass
class TranslatedUrl:
    """Holds our URL, and what else the job's had in it."""

    url: str = ""
    username: str = ""
    password: str = ""
    #: The names of the options that were left out.
    dropped_options: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def take_options(
        self, options: Iterable[tuple[str, str]], kept: Collection[str] = ()
    ) -> dict[str, str]:
        """Returns the options that are `kept`. A user and a password go to their own fields."""
        kept_options = {}
        for written_name, value in options:
            name = written_name.lower()
            if name in kept:
                kept_options[name] = value
            elif name in ("user", "user id"):
                self.username = value
            elif name == "password":
                self.password = value
            else:
                self.dropped_options.append(written_name)
        return kept_options


# The port must be a number, or a password with a stray ? or / in it would pass for the address.
_URL = re.compile(
    r"""
    (?P<scheme>\w+)://
    (?: (?P<username>[^:/?]*) (?: :(?P<password>[^/?]*) )? @ )?
    (?P<host> (?: [^/?@:\[]* | \[[^]]*\] ) (?: :\d+ | :\$\{\w+\} )? )
    (?: /(?P<path>[^?@]*) )?
    (?: \?(?P<query>.*) )?
    """,
    re.DOTALL | re.VERBOSE,
)


class _UrlParts(NamedTuple):
    scheme: str
    username: str
    password: str
    host: str
    path: str
    query: str

    def login(self) -> TranslatedUrl:
        """Returns a translation that holds the user and the password so far."""
        return TranslatedUrl(username=unquote(self.username), password=unquote(self.password))


def _split(url: str, schemes: tuple[str, ...], example: str) -> _UrlParts:
    found = _URL.fullmatch(url)
    if not found or found["scheme"].lower() not in schemes:
        raise InvalidValue(f"It is not of the form {example}.")
    return _UrlParts(**found.groupdict(default=""))


def _db2(url: str, database: str) -> TranslatedUrl:
    if not re.search(r"(?i)(^|;)\s*DATABASE\s*=", url):
        raise InvalidValue("It is not of the form HOSTNAME=host;PORT=port;DATABASE=db.")
    return TranslatedUrl(url)


_MYSQL_URL = re.compile(
    r"""
    (?: (?P<username>[^:]*) (?: :(?P<password>.*) )? @ )?
    (?: (?P<network>tcp|unix) (?: \( (?P<address>[^)]*) \) )? )?
    /(?P<database>[^?/]*)
    \??(?P<query>.*)
    """,
    re.DOTALL | re.VERBOSE,
)
_MYSQL_VERIFIED = ("ssl_verify_cert=true", "ssl_verify_identity=true")
#: Our options for each value of go-etl's `tls`. With none, we use TLS where the server offers it.
_MYSQL_TLS = {
    "false": (),
    "0": (),
    "preferred": (),
    "true": _MYSQL_VERIFIED,
    "1": _MYSQL_VERIFIED,
    "skip-verify": ("ssl_disabled=false",),
}


def _mysql(url: str, database: str) -> TranslatedUrl:
    found = _MYSQL_URL.fullmatch(url)
    if not found:
        raise InvalidValue("It is not of the form tcp(host:port)/db.")
    parts = found.groupdict(default="")
    translated = TranslatedUrl(username=parts["username"], password=parts["password"])
    given_options = translated.take_options(parse_qsl(parts["query"]), kept={"tls"})
    tls = given_options.get("tls", "false").lower()
    if tls not in _MYSQL_TLS:
        raise InvalidValue(
            "Its tls names a configuration in go-etl's code. "
            "Enter the URL with TLS options of ours."
        )
    options = list(_MYSQL_TLS[tls])
    if parts["network"] == "unix":
        host = ""
        options.insert(0, f"unix_socket={quote(parts['address'])}")
    else:
        host = parts["address"] or "127.0.0.1"
    translated.url = f"mysql://{host}/{parts['database']}"
    if options:
        translated.url += "?" + "&".join(options)
    return translated


_POSTGRES_OPTIONS = {
    "sslmode",
    "sslcert",
    "sslkey",
    "sslrootcert",
    "connect_timeout",
    "application_name",
    "options",
    "host",
}


def _postgres(url: str, database: str) -> TranslatedUrl:
    parts = _split(url, ("postgres", "postgresql"), "postgres://host:port/db")
    translated = parts.login()
    # go-etl's driver insists on TLS unless it is told otherwise, and ours does not.
    options = {"sslmode": "require"}
    options.update(translated.take_options(parse_qsl(parts.query), kept=_POSTGRES_OPTIONS))
    if options["sslmode"] == "verify-full":
        # go-etl's driver trusts the system's CAs unless it is given one.
        options.setdefault("sslrootcert", "system")
    query = urlencode(options, safe="/${}")
    translated.url = f"postgresql://{parts.host}/{parts.path}?{query}"
    return translated


_SQL_SERVER_OPTIONS = {
    "database",
    "encrypt",
    "trustservercertificate",
    "certificate",
    "hostnameincertificate",
}
#: The values of `encrypt` with which go-etl's driver does not insist on TLS.
_SQL_SERVER_PLAIN = ("disable", "optional", "no", "0", "f", "false")
_TRUE_IN_GO = ("1", "t", "true")


def _sql_server(url: str, database: str) -> TranslatedUrl:
    parts = _split(url, ("sqlserver",), "sqlserver://host:port?database=db")
    translated = parts.login()
    options = translated.take_options(parse_qsl(parts.query), kept=_SQL_SERVER_OPTIONS)

    host = parts.host
    instance = parts.path
    has_port = re.search(r":\d+$", host)
    if instance and not has_port:
        host += f"\\{instance}"
    url_database = options.get("database", "")
    if database and url_database and database.casefold() != url_database.casefold():
        translated.notes.append(
            "It now names the table's database, so preSql and postSql run there too."
        )
    path = quote(database or url_database, safe=" ${}")
    translated.url = f"mssql://{host}/{path}"

    encryption = _sql_server_encryption(options)
    if encryption:
        translated.url += f"?encryption={encryption}"
    if encryption == "strict":
        translated.notes.append(
            "Our driver verifies a certificate only with encryption=strict: "
            "SQL Server 2022 or Azure."
        )
    return translated


def _sql_server_encryption(options: dict[str, str]) -> str:
    """Returns the value of our option `encryption` that is no weaker than the job's options."""
    encrypt = options.get("encrypt", "false").lower()
    if encrypt in _SQL_SERVER_PLAIN:
        return ""
    trusts_any_certificate = options.get("trustservercertificate", "").lower() in _TRUE_IN_GO
    if trusts_any_certificate and encrypt != "strict":
        return "require"
    if "certificate" in options or "hostnameincertificate" in options:
        raise InvalidValue(
            "It names a certificate to verify the server by, "
            "and our SQL Server URL has no such option."
        )
    return "strict"


#: Such as `user=ann` or `connectString="h/xe"`.
_ORACLE_OPTION = re.compile(r'(\w+)=(?:"((?:[^"\\]|\\.)*)"|(\S*))')
#: Such as `host:1521/service`.
_ORACLE_EASY_CONNECT = re.compile(r"(?://)?(?P<host>[^/()@\s?]+)(?:/(?P<service>[^/:()@\s?]+))?")
#: An innermost part of a description, such as `(HOST=h)`.
_ORACLE_PART = re.compile(r"\(\s*(\w+)\s*=([^()]*)\)")
_ORACLE_KNOWN_PARTS = ("PROTOCOL", "HOST", "PORT", "SERVICE_NAME", "SID")


def _oracle(url: str, database: str) -> TranslatedUrl:
    translated = TranslatedUrl()
    given = [(name, quoted or bare) for name, quoted, bare in _ORACLE_OPTION.findall(url)]
    filled = [(name, value) for name, value in given if value]
    options = translated.take_options(filled, kept={"connectstring"})
    connect_string = options.get("connectstring", "").strip()

    easy_connect = _ORACLE_EASY_CONNECT.fullmatch(connect_string)
    if easy_connect:
        translated.url = _oracle_url(easy_connect["host"], easy_connect["service"])
        return translated
    parts = _oracle_description(connect_string)
    host = f"{parts['HOST']}:{parts.get('PORT', 1521)}"
    translated.url = _oracle_url(host, parts.get("SERVICE_NAME"), parts.get("SID"))
    translated.dropped_options += [name for name in parts if name not in _ORACLE_KNOWN_PARTS]
    return translated


def _oracle_description(connect_string: str) -> dict[str, str]:
    """Returns the parts of a description that has one TCP address."""
    found = _ORACLE_PART.findall(connect_string)
    parts = {name.upper(): value.strip() for name, value in found}
    has_one_address = len(parts) == len(found) and "HOST" in parts
    if not has_one_address or parts.get("PROTOCOL", "TCP").upper() != "TCP":
        raise InvalidValue(
            'It has no connectString="host:port/service", nor a description with one TCP address.'
        )
    return parts


def _oracle_url(host: str, service: str | None, sid: str | None = None) -> str:
    if service:
        return f"oracle://{host}/?service_name={service}"
    if sid:
        return f"oracle://{host}/{sid}"
    return f"oracle://{host}"


def _sqlite(url: str, database: str) -> TranslatedUrl:
    path, _, query = url.partition("?")
    if not path:
        raise InvalidValue("It names no file.")
    if path.startswith("file:"):
        path = unquote(re.sub(r"^file:(//(?=/))?", "", path))
    translated = TranslatedUrl(f"sqlite:///{path}")
    translated.take_options(parse_qsl(query))
    is_absolute = re.match(r"[/\\]|[A-Za-z]:", path)
    if not is_absolute:
        translated.notes.append("Its relative path now counts from the environment's folder.")
    return translated


#: Each takes the writer's URL and its table's `db`, and raises `InvalidValue`.
TRANSLATIONS: dict[WriterKind, Callable[[str, str], TranslatedUrl]] = {
    WriterKind.DB2: _db2,
    WriterKind.MYSQL: _mysql,
    WriterKind.POSTGRES: _postgres,
    WriterKind.SQL_SERVER: _sql_server,
    WriterKind.ORACLE: _oracle,
    WriterKind.SQLITE: _sqlite,
}
