"""Splits a server's address into its parts, and writes edited parts back into it.

An address is a URL, or settings such as `HOSTNAME=db1;PORT=50000;DATABASE=hr`. A part holds its
text as the user wrote it, with any escapes and references, so that editing one loses nothing of
the others.
"""

from __future__ import annotations

import re
from typing import NamedTuple
from urllib.parse import quote

_REFERENCE = re.compile(r"\$\{\w+:[^{}]+\}")
#: A password may hold any character, so a login with one reaches to the last @.
_URL = re.compile(
    r"""(?P<kind>[\w+]+)://
    (?:(?P<login>[^/:\s\[]*:(?!\d+(?:,[^/?@]*)?[/?\#]).*|[^/?]*)@)?
    (?P<servers>[^/?@]*)
    (?:/(?P<database>[^?]*))?
    (?:\?(?P<options>.*))?""",
    re.VERBOSE | re.DOTALL,
)
_SERVER = re.compile(r"(?P<host>\s*\[[^\]]*\]|[^:]*):(?P<port>[^:]+)")
_SETTING = re.compile(
    r"(?P<setting>\s*(?P<name>\w+)\s*=\s*(?P<value>\{[^}]*\}\s*|[^;]*))(?P<end>;[\s;]*|\Z)"
)
#: From the name of a setting to the part that it is.
_PARTS_BY_SETTING = {"HOSTNAME": "host", "PORT": "port", "DATABASE": "database"}
#: What would end each part of a URL early.
_DELIMITERS = {"login": "/?", "host": "/?@", "port": "/?@:,", "database": "?@", "options": "@"}


class AddressParts(NamedTuple):
    """Holds the parts of an address, each as it is written there."""

    kind: str = ""
    #: A user and a password that stand in the URL.
    login: str = ""
    #: One, or several with commas between them. Those have their ports if the ports differ.
    host: str = ""
    port: str = ""
    database: str = ""
    options: str = ""


class _Setting(NamedTuple):
    """One `NAME=value;`, in three pieces that add up to its text."""

    start: str
    value: str
    end: str
    #: The field of `AddressParts` that it belongs to.
    part: str


def is_settings_form(text: str) -> bool:
    """Tells whether an address is written as `NAME=value;…`, and not as a URL."""
    return _SETTING.match(_blanked(text)) is not None


def split_url(text: str) -> AddressParts | None:
    """Returns the parts of a URL, or None if they would not add up to it again."""
    found = _URL.fullmatch(_blanked(text))
    if found is None:
        return None
    pieces = {name: _piece(text, found, name) for name in found.groupdict()}
    host, port = _split_servers(pieces.pop("servers"))
    parts = AddressParts(host=host, port=port, **pieces)
    joined = _joined_url(parts)
    if text not in (joined, f"{joined}/"):
        return None
    return parts


def edited_url(old: AddressParts, new: AddressParts) -> str:
    """Returns the URL of the new parts. In those that were edited, delimiters are escaped."""
    escaped = {}
    for name, delimiters in _DELIMITERS.items():
        text = getattr(new, name)
        if text != getattr(old, name):
            escaped[name] = _escaped(text, delimiters)
    if "host" in escaped:
        escaped["host"] = ",".join(map(_bracketed, _split_at_commas(escaped["host"])))
    return _joined_url(new._replace(**escaped))


def split_settings(text: str, kind: str) -> AddressParts | None:
    """Returns the parts of `NAME=value;…`, or None if it is not that or names a part twice."""
    settings = _settings(text)
    if _joined_settings(settings) != text:
        return None
    named = [each for each in settings if each.part != "options"]
    values = {each.part: each.value for each in named}
    if len(values) < len(named):
        return None
    options = [each.start + each.value for each in settings if each.part == "options"]
    return AddressParts(kind, options=";".join(options), **values)


def edited_settings(text: str, old: AddressParts, new: AddressParts) -> str:
    """Returns `NAME=value;…` with the edited parts replaced. The others keep place and spelling."""
    settings = _settings(text)
    for name, part in _PARTS_BY_SETTING.items():
        value = getattr(new, part)
        if value != getattr(old, part):
            settings = _with_setting(settings, _Setting(f"{name}=", _braced(value), "", part))
    if new.options != old.options:
        settings = [each for each in settings if each.part != "options"]
        if new.options:
            settings.append(_Setting("", new.options, "", "options"))
    return _joined_settings(settings)


def _blanked(text: str) -> str:
    """Puts digits in the place of each reference, which then passes for any part, a port too."""
    return _REFERENCE.sub(lambda reference: "0" * len(reference[0]), text)


def _piece(text: str, found: re.Match[str], group: str) -> str:
    """Returns what the text has where a group has matched in its blanked copy."""
    return text[found.start(group) : found.end(group)]


def _split_at_commas(text: str) -> list[str]:
    blanked = _blanked(text)
    return [
        _piece(text, found, "item") for found in re.finditer(r"(?:^|,)(?P<item>[^,]*)", blanked)
    ]


def _split_server(server: str) -> tuple[str, str]:
    found = _SERVER.fullmatch(_blanked(server))
    if found is None:
        return server, ""
    return _piece(server, found, "host"), _piece(server, found, "port")


def _split_servers(text: str) -> tuple[str, str]:
    """Returns the hosts and their port. Ports that differ stay with their hosts."""
    servers = [_split_server(server) for server in _split_at_commas(text)]
    ports = {port for _, port in servers}
    if len(ports) > 1:
        return text, ""
    return ",".join(host for host, _ in servers), ports.pop()


def _with_port(server: str, port: str) -> str:
    _, own_port = _split_server(server)
    if own_port or not port:
        return server
    return f"{server}:{port}"


def _joined_url(parts: AddressParts) -> str:
    text = f"{parts.kind}://"
    if parts.login:
        text += f"{parts.login}@"
    text += ",".join(_with_port(server, parts.port) for server in _split_at_commas(parts.host))
    if parts.database:
        text += f"/{parts.database}"
    if parts.options:
        text += f"?{parts.options}"
    return text


def _escaped(text: str, delimiters: str) -> str:
    characters = []
    for character, blanked in zip(text, _blanked(text), strict=True):
        if blanked in delimiters:
            character = quote(character, safe="")
        characters.append(character)
    return "".join(characters)


def _bracketed(server: str) -> str:
    """Puts a bare IPv6 address into the brackets that set it apart from a port."""
    blanked = _blanked(server)
    if blanked.count(":") > 1 and "[" not in blanked:
        return f"[{server.strip()}]"
    return server


def _braced(value: str) -> str:
    blanked = _blanked(value)
    if ";" in blanked and not blanked.startswith("{"):
        return f"{{{value}}}"
    return value


def _settings(text: str) -> list[_Setting]:
    settings = []
    for found in _SETTING.finditer(_blanked(text)):
        start = text[found.start() : found.start("value")]
        part = _PARTS_BY_SETTING.get(found["name"].upper(), "options")
        settings.append(_Setting(start, _piece(text, found, "value"), found["end"], part))
    return settings


def _with_setting(settings: list[_Setting], new: _Setting) -> list[_Setting]:
    """Gives the setting of a part its new value, or adds it. An empty one is left out."""
    if not new.value:
        return [each for each in settings if each.part != new.part]
    for index, each in enumerate(settings):
        if each.part == new.part:
            return [*settings[:index], each._replace(value=new.value), *settings[index + 1 :]]
    return [*settings, new]


def _joined_settings(settings: list[_Setting]) -> str:
    texts = []
    for number, each in enumerate(settings, start=1):
        end = each.end
        if not end and number < len(settings):
            end = ";"
        texts.append(each.start + each.value + end)
    return "".join(texts)
