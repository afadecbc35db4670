"""Tells what counts as a secret where no parameter declares it.

This is the one rule by which settings are moved to the secrets, and by which all that is shown or
logged is masked.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from admin_gui.sdk.parameters import Stored

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
#: A name with one of these words is a secret's, unless its last word only describes one.
_SECRET_WORDS = frozenset(["password", "passwd", "pwd", "passphrase", "secret", "token"])
_DESCRIBING_WORD = re.compile(
    r"column|dir|enabled|endpoint|field|file|folder|header|id|length|location|method|mode|ms|name"
    r"|path|policy|prefix|seconds|size|timeout|type|uri|url"
)
_SECRET_LAST_WORDS = frozenset(["pass", "auth", "sig", "jwt"])
#: Of a name without its separators, so that `sslpassword` and `X-Api-Key` count.
_SECRET_ENDING = re.compile(
    r"(passw(or)?d|pwd|passphrase|passcode|secret|token|authorization|cookie|signature|credentials?"
    r"|(api|app|application|access|account|auth|functions|licen[cs]e|master|private|secret"
    r"|signing|subscription)key"
    r"|keypem|jaasconfig|oauthbearerconfig|authuserinfo)\Z"
)
#: These name a secret only in a URL's query, and with a long value: `?code=DE` is none.
_SECRET_QUERY_NAMES = frozenset(["key", "code"])
_SHORTEST_QUERY_KEY = 12
#: A switch gives nothing away, and its word would be masked all over the log.
_SWITCH_VALUES = frozenset(
    ["", "0", "1", "true", "false", "yes", "no", "on", "off", "none", "null"]
)
#: How the heading of a column that names its row's value ends.
_NAMING_COLUMNS = ("name", "key", "header", "property", "setting", "option")
#: Each secret that is no login's has one of these near it. The last is a properties file's.
_HINTS = (
    "pass",
    "pwd",
    "secret",
    "token",
    "auth",
    "sig",
    "jwt",
    "cookie",
    "credential",
    "key",
    "jaas",
    "hook",
    "/bot",
    "code=",
    "code\\=",
)

_NAME = r"(?P<name>[\w.-]{1,100})"
_NO_PORT = r"(?!\d+(?:,[\w.:\[\]-]+)*[/?#]|\d+\s)"
_LOGINS = (
    # A text that is one URL, whose password may hold any character.
    re.compile(rf"\A\s*[\w+.:-]{{1,100}}://[^/:\s\[]*:{_NO_PORT}(?P<value>.{{1,1024}})@"),
    # A URL within other text.
    re.compile(rf"://[^/:\s\[]{{0,256}}:{_NO_PORT}(?P<value>[^\s/]{{1,1024}})@"),
    # https://token@host, as Git and package indexes take it.
    re.compile(r"https?://(?P<value>[\w-]{20,1024})@"),
    # user:password@host
    re.compile(
        r"\A(?!(?:mailto|sips?|xmpp|jdbc):)[\w.-]{1,100}:(?!//)(?P<value>\S{1,1024})@[\w\[/]",
        re.IGNORECASE,
    ),
    # jdbc:oracle:thin:user/password@host
    re.compile(r"jdbc:oracle:\w+:[^\s/@]{1,256}/(?P<value>[^\s@]{1,1024})@"),
)
# ?name=value&name=value
_QUERY_OPTION = re.compile(rf"[?&]{_NAME}=(?P<value>[^&\s]*[^&\s'\"])")
# Name: value, on a line of its own or as a dictionary prints it. A record's field has no hyphen,
# and does not count.
_HEADER_NAME = r"(?P<name>authorization|cookie|\w{1,40}(?:-\w{1,40}){1,8})"
_HEADERS = (
    re.compile(rf"^[ \t]*{_HEADER_NAME}:[ \t]*(?P<value>[^\r\n]+)", re.IGNORECASE | re.MULTILINE),
    re.compile(rf"""['"]{_HEADER_NAME}['"]: ?['"](?P<value>[^'"\r\n]+)""", re.IGNORECASE),
)
_SETTINGS = (
    # name=value;name={value}
    re.compile(
        r"(?:;|\A(?=.*;))\s{0,20}(?P<name>\w[\w. -]{0,100}?)\s{0,20}=\s{0,20}"
        r"""(?P<value>\{[^}]{0,4096}\}|"[^"]*"|'[^']*'|[^;\r\n]+)"""
    ),
    # name="a value" -Dname='a value'
    re.compile(rf"""(?<!\S){_NAME}=(["'])(?P<value>.{{1,4096}}?)\2"""),
    # "-Dname=a value"
    re.compile(rf'"-D{_NAME}=(?P<value>[^"]+)"'),
    # name=value -Dname=value, but not one pair that is the whole text
    re.compile(rf"""(?:(?<=\s)|\A(?=-D|\S+\s+\S+=)){_NAME}=(?P<value>[^\s"']\S*)"""),
)

# A webhook's address is often its only secret.
_WEB_ADDRESS = re.compile(r"https?://[^/\s]{1,256}(?P<path>/[^\s?#'\"<>]{1,2048})", re.IGNORECASE)
_PATH_SEGMENT = re.compile(r"/(?P<value>[\w@~+=%-]+)")
_SECRETS_IN_PATHS = (
    re.compile(r"/(?:key|token|secret)/(?P<value>[\w-]{16,})"),
    re.compile(r"/bot(?P<value>\d+:[\w-]{30,})"),  # Telegram
    re.compile(r"/hooks/catch/\d+/(?P<value>\w+)"),  # Zapier, whose codes are short
)
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_LONG_RUN = re.compile(r"[A-Za-z0-9]{16,}")
_WORDS_OR_NUMBER = re.compile(r"[A-Z]?[a-z]+(?:[A-Z][a-z]{2,})*V?\d{0,4}|\d+")


class Credential(NamedTuple):
    """A secret within a text: what the text calls it, and where it stands."""

    name: str
    start: int
    end: int


@lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    """Tells whether a header, option or setting of this name holds a secret."""
    words = [word.lower() for word in _WORD.findall(name)]
    if not words:
        return False
    if words[-1] in _SECRET_LAST_WORDS or _SECRET_ENDING.search("".join(words)):
        return True
    return not _DESCRIBING_WORD.fullmatch(words[-1]) and not _SECRET_WORDS.isdisjoint(words)


def is_switch(value: str) -> bool:
    """Tells whether a value only says yes, no or nothing."""
    return value.strip().lower() in _SWITCH_VALUES


def may_hold_credentials(text: str) -> bool:
    """Rules out most text at little cost."""
    return "@" in text or _has_hint(text)


def _has_hint(text: str) -> bool:
    lowered = text.lower()
    return any(hint in lowered for hint in _HINTS)


def credentials_in(text: str, *, may_be_code: bool = False) -> list[Credential]:
    """Finds the secrets in URLs, connection strings, options and headers, in order and apart.

    In a text that `may_be_code`, such as SQL, `token=1` is no setting: only URLs and headers count.
    """
    # Every line of the log comes through here, so each search has a cheap test before it.
    candidates: list[Credential] = []
    if "@" in text:
        candidates += _passwords_of_logins(text)
    if _has_hint(text):
        candidates += _named_secrets(text, may_be_code)
        candidates += _secrets_in_paths(text)
    return _merged(candidates)


def _merged(candidates: list[Credential]) -> list[Credential]:
    found: list[Credential] = []
    for each in sorted(candidates, key=lambda each: (each.start, -each.end)):
        if not found or each.start >= found[-1].end:
            found.append(each)
        elif each.end > found[-1].end:
            found[-1] = found[-1]._replace(end=each.end)
    return found


def _passwords_of_logins(text: str) -> Iterator[Credential]:
    for pattern in _LOGINS:
        for match in pattern.finditer(text):
            yield Credential("password", *match.span("value"))


def _named_secrets(text: str, may_be_code: bool) -> Iterator[Credential]:
    patterns = list(_HEADERS)
    if "=" in text:
        patterns.append(_QUERY_OPTION)
    if "=" in text and not may_be_code:
        patterns += _SETTINGS
    for pattern in patterns:
        for match in pattern.finditer(text):
            name = match["name"].removeprefix("-D")
            if pattern is _QUERY_OPTION and name.lower() in _SECRET_QUERY_NAMES:
                is_secret = len(match["value"]) >= _SHORTEST_QUERY_KEY
            else:
                is_secret = is_secret_name(name) and not is_switch(match["value"])
            if is_secret:
                yield Credential(name, *match.span("value"))


def _secrets_in_paths(text: str) -> Iterator[Credential]:
    if "://" not in text:
        return
    for address in _WEB_ADDRESS.finditer(text):
        path = address.span("path")
        for pattern in _SECRETS_IN_PATHS:
            for match in pattern.finditer(text, *path):
                yield Credential("path", *match.span("value"))
        for segment in _PATH_SEGMENT.finditer(text, *path):
            before = text[address.start() : segment.start()]
            if "hook" in before.lower() and _looks_random(segment["value"]):
                yield Credential("path", *segment.span("value"))


def _looks_random(segment: str) -> bool:
    if _UUID.search(segment):
        return True
    return any(not _WORDS_OR_NUMBER.fullmatch(run) for run in _LONG_RUN.findall(segment))


def secret_cells(row: Mapping[str, str]) -> dict[str, str]:
    """Finds the secret in a row that is a name and a value, such as a header.

    Returns the secret's name, by the column that holds the secret.
    """
    value_columns = [column for column in row if column.lower().endswith("value")]
    if not value_columns:
        return {}
    for column, text in row.items():
        if column.lower().endswith(_NAMING_COLUMNS) and is_secret_name(text):
            return {each: text.strip() for each in value_columns if not is_switch(row[each])}
    return {}


def credential_values(settings: Iterable[Stored]) -> Iterator[str]:
    """Yields each secret that stands within these texts and tables."""
    for stored in settings:
        if isinstance(stored, str):
            for found in credentials_in(stored, may_be_code="\n" in stored):
                yield stored[found.start : found.end]
            continue
        for row in stored:
            if may_hold_credentials(" ".join(row.values())):
                yield from (row[column] for column in secret_cells(row))
                yield from credential_values(row.values())
