"""The URL of each of go-etl's SQL writers, as the Database target takes it."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote, unquote, urlencode

from admin_gui.sdk.errors import InvalidValue

_LIBPQ = {
    "sslmode",
    "sslcert",
    "sslkey",
    "sslrootcert",
    "connect_timeout",
    "application_name",
    "options",
    "host",
}
# The port must be one, or else a password with a stray ? or / in it would pass for part of the address.
_HOST = r"(?:[^/?@:\[]*|\[[^]]*\])(?::\d+|:\$\{\w+\})?"
_URL = re.compile(
    rf"(\w+)://(?:([^:/?]*)(?::([^/?]*))?@)?({_HOST})(?:/([^?@]*))?(?:\?(.*))?", re.DOTALL
)

#: Our options for each value of `tls` in go-etl's MySQL driver. With none, ours uses TLS where the server offers it.
_MYSQL_TLS = {
    **dict.fromkeys(["false", "0", "preferred"], ""),
    **dict.fromkeys(["true", "1"], "ssl_verify_cert=true&ssl_verify_identity=true"),
    "skip-verify": "ssl_disabled=false",
}
#: The values of `encrypt` with which go-etl's SQL Server driver does not insist on TLS.
_SQLSERVER_PLAIN = ("disable", "optional", "no", "0", "f", "false")
_SQLSERVER_TLS_OPTIONS = (
    "encrypt",
    "trustservercertificate",
    "certificate",
    "hostnameincertificate",
)
_GO_TRUE = ("1", "t", "true")


@dataclass
class Address:
    url: str
    #: What stood in the URL. The writer's own parameters go first.
    username: str = ""
    password: str = ""
    #: The names of the options that were left out.
    dropped: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def _options(address: Address, query: str, kept: Collection[str] = ()) -> dict[str, str]:
    """Those that are `kept`. A user and a password go to their own fields."""
    options = {}
    for name, value in parse_qsl(query):
        if name.lower() in kept:
            options[name.lower()] = value
        elif name.lower() in ("user", "user id"):
            address.username = value
        elif name.lower() == "password":
            address.password = value
        else:
            address.dropped.append(name)
    return options


def _split(url: str, schemes: tuple[str, ...], example: str) -> tuple[Address, str, str, str]:
    """With its host, path and query."""
    if not (found := _URL.fullmatch(url)) or found[1].lower() not in schemes:
        raise InvalidValue(f"It is not of the form {example}.")
    return (
        Address("", unquote(found[2] or ""), unquote(found[3] or "")),
        found[4],
        found[5] or "",
        found[6] or "",
    )


def _db2(url: str, database: str) -> Address:
    if not re.search(r"(?i)(^|;)\s*DATABASE\s*=", url):
        raise InvalidValue("It is not of the form HOSTNAME=host;PORT=port;DATABASE=db.")
    return Address(url)


def _mysql(url: str, database: str) -> Address:
    found = re.fullmatch(
        r"(?:([^:]*)(?::(.*))?@)?(?:(tcp|unix)(?:\(([^)]*)\))?)?/([^?/]*)\??(.*)", url, re.DOTALL
    )
    if not found:
        raise InvalidValue("It is not of the form tcp(host:port)/db.")
    username, password, network, place, path, query = (each or "" for each in found.groups())
    address = Address("", username, password)
    tls = _options(address, query, {"tls"}).get("tls", "false").lower()
    if tls not in _MYSQL_TLS:
        raise InvalidValue(
            "Its tls names a configuration in go-etl's code. Enter the URL with TLS options of ours."
        )
    if network == "unix":
        options = [f"unix_socket={quote(place)}", _MYSQL_TLS[tls]]
        address.url = f"mysql:///{path}"
    else:
        options = [_MYSQL_TLS[tls]]
        address.url = f"mysql://{place or '127.0.0.1'}/{path}"
    if any(options):
        address.url += "?" + "&".join(filter(None, options))
    return address


def _postgres(url: str, database: str) -> Address:
    address, host, path, query = _split(url, ("postgres", "postgresql"), "postgres://host:port/db")
    # go-etl's driver insists on TLS unless it is told otherwise, and ours does not.
    options = {"sslmode": "require", **_options(address, query, _LIBPQ)}
    if options["sslmode"] == "verify-full":
        options.setdefault(
            "sslrootcert", "system"
        )  # go-etl's driver trusts the system's CAs unless it is given one
    address.url = f"postgresql://{host}/{path}?{urlencode(options, safe='/${}')}"
    return address


def _sqlserver(url: str, database: str) -> Address:
    address, host, instance, query = _split(
        url, ("sqlserver",), "sqlserver://host:port?database=db"
    )
    options = _options(address, query, {"database", *_SQLSERVER_TLS_OPTIONS})
    default = options.get("database", "")
    if instance and not re.search(r":\d+$", host):
        host += f"\\{instance}"
    if database and default and database.casefold() != default.casefold():
        address.notes.append(
            "It now names the table's database, so preSql and postSql run there too."
        )
    address.url = f"mssql://{host}/{quote(database or default, safe=' ${}')}"
    if encryption := _sqlserver_encryption(options):
        address.url += f"?encryption={encryption}"
    if encryption == "strict":
        address.notes.append(
            "Our driver verifies a certificate only with encryption=strict: SQL Server 2022 or Azure."
        )
    return address


def _sqlserver_encryption(options: dict[str, str]) -> str:
    """Returns the value of our option `encryption` that is no weaker than the job's options."""
    encrypt = options.get("encrypt", "false").lower()
    if encrypt in _SQLSERVER_PLAIN:
        return ""
    if encrypt != "strict" and options.get("trustservercertificate", "").lower() in _GO_TRUE:
        return "require"
    if "certificate" in options or "hostnameincertificate" in options:
        raise InvalidValue(
            "It names a certificate to verify the server by, and our SQL Server URL has no such option."
        )
    return "strict"


def _oracle(url: str, database: str) -> Address:
    address, target = Address(""), ""
    for name, quoted, bare in re.findall(r'(\w+)=(?:"((?:[^"\\]|\\.)*)"|(\S*))', url):
        if name.lower() == "connectstring":
            target = (quoted or bare).strip()
        else:
            _options(address, urlencode({name: quoted or bare}))
    parts = [
        (name.upper(), value.strip())
        for name, value in re.findall(r"\(\s*(\w+)\s*=([^()]*)\)", target)
    ]
    named = dict(parts)
    if easy := re.fullmatch(r"(?://)?([^/()@\s?]+)(?:/([^/:()@\s?]+))?", target):
        host, service, sid = easy[1], easy[2], ""
    elif (
        len(named) == len(parts)
        and "HOST" in named
        and named.get("PROTOCOL", "TCP").upper() == "TCP"
    ):
        host, service, sid = (
            f"{named['HOST']}:{named.get('PORT', 1521)}",
            named.get("SERVICE_NAME"),
            named.get("SID", ""),
        )
        address.dropped += [
            name
            for name in named
            if name not in ("PROTOCOL", "HOST", "PORT", "SERVICE_NAME", "SID")
        ]
    else:
        raise InvalidValue(
            'It has no connectString="host:port/service", nor a description with one TCP address.'
        )
    address.url = (
        f"oracle://{host}/?service_name={service}"
        if service
        else f"oracle://{host}/{sid}".rstrip("/")
    )
    return address


def _sqlite(url: str, database: str) -> Address:
    path, _, query = url.partition("?")
    path = unquote(re.sub(r"^file:(//(?=/))?", "", path)) if path.startswith("file:") else path
    _options(address := Address(f"sqlite:///{path}"), query)
    if not re.match(r"[/\\]|[A-Za-z]:", path):
        address.notes.append("Its relative path now counts from the environment's folder.")
    return address


#: By the writer's name. Each takes the URL and the table's `db`, and raises `InvalidValue`.
TRANSLATIONS: dict[str, Callable[[str, str], Address]] = {
    "db2writer": _db2,
    "mysqlwriter": _mysql,
    "postgreswriter": _postgres,
    "sqlserverwriter": _sqlserver,
    "oraclewriter": _oracle,
    "sqlite3writer": _sqlite,
}
