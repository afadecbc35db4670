"""Finds a message's key and value in a line that Kafka's console consumer or kcat has printed."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

from admin_gui.sdk.event_format import encode_json

_KCAT_MEMBERS = {"topic", "partition", "offset", "payload"}
_RECORD_MEMBERS = ("data", "after", "before")
_NO_VALUE = ("", "null", "NULL")

#: What the console consumer prints before the key, when it is asked to.
_DETAILS = re.compile(
    r"(?:(?:(?:CreateTime|LogAppendTime|Partition|Offset):-?\d+|NO_TIMESTAMP|NO_HEADERS)\W)*"
)
#: A key that is no JSON object. It starts with no punctuation, so a line that is commented out
#: has none.
_PLAIN_KEY = re.compile(
    r"""
      Struct\{.*?\}(?=.(?:\{|null$|NULL$|$))
    | "(?:[^"\\]|\\.)*"
    | -?\w[^{}"]*?(?=\W(?:\{|null$|NULL$))
    """,
    re.VERBOSE,
)
#: kcat prints nothing for a message that has no key.
_NO_KEY = re.compile(r"(?=[\t:|,=])")
_SEPARATOR_AND_VALUE = re.compile(r"(?P<separator>[^{]{1,8}?)(?P<value>\{.*|null|NULL|)")


class PrintedMessage(NamedTuple):
    """A Kafka message, as it was sent."""

    key: bytes | None
    #: Empty for a tombstone.
    value: bytes


def from_kcat_json(line: Any) -> PrintedMessage | None:
    """Unwraps a decoded line of `kcat -J`. Returns None for any other."""
    if not isinstance(line, dict) or not line.keys() >= _KCAT_MEMBERS:
        return None
    key = _as_sent(line.get("key"))
    return PrintedMessage(key or None, _as_sent(line["payload"]))


def _as_sent(part: Any) -> bytes:
    if part is None:
        return b""
    if isinstance(part, str):
        return part.encode()
    # kcat has decoded it with a schema registry.
    return encode_json(part)


def from_key_and_value(line: bytes) -> PrintedMessage | None:
    """Splits a line that holds a key, a separator and a value. Returns None for any other."""
    try:
        text = line.decode("utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError:
        return None
    if "\n" in text:
        return None
    details = _DETAILS.match(text)
    if details:
        text = text[details.end() :]
    key_end = _end_of_key(text)
    if key_end is None:
        return None
    rest = _SEPARATOR_AND_VALUE.fullmatch(text[key_end:].rstrip(" ") or " ")
    if rest is None:
        return None
    if not rest["value"] and not _ends_a_tombstone(rest["separator"]):
        return None
    key = text[:key_end].encode() or None
    if rest["value"] in _NO_VALUE:
        return PrintedMessage(key, b"")
    return PrintedMessage(key, rest["value"].encode())


def _ends_a_tombstone(separator: str) -> bool:
    """Tells whether a key with only this after it is a message with no value."""
    # A space, a comma or a bracket more likely follows a record that is no event, as in a list.
    return len(separator) == 1 and separator not in " ,]}"


def _end_of_key(text: str) -> int | None:
    if not text.startswith("{"):
        match = _PLAIN_KEY.match(text) or _NO_KEY.match(text)
        return match.end() if match else None
    try:
        key, end = json.JSONDecoder().raw_decode(text)
    except ValueError:
        return None
    if _looks_like_an_event(key):
        return None
    return end


def _looks_like_an_event(members: dict[str, Any]) -> bool:
    """Tells an event from a key. A faulty event counts too, so that it is refused."""
    if isinstance(members.get("payload"), dict):
        members = members["payload"]
    for name, value in members.items():
        if name.lower() == "op":
            return True
        if name.lower() in _RECORD_MEMBERS and isinstance(value, dict):
            return True
    return False
