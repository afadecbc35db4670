"""Finds the JSON values in a message that a source has read, or says why there are none."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import msgspec

from admin_gui.sdk import printed_messages
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.printed_messages import PrintedMessage

MAX_EVENT_BYTES = 64 * 2**20

#: What text that is not valid JSON may hold, and what its writer should know.
_ADVICE = {
    rb"\A[{\[]\Z": "Each event must be on one line.",
    rb"[:,\[]\s?(NaN|-?Infinity)\b": "NaN and Infinity need quotation marks.",
    rb"\\u[dD][89a-fA-F]": "Is a \\ud800 to \\udfff in it only half of a pair?",
}
#: How a line ends in which a key is followed by a tab and an empty value.
_TOMBSTONE_ENDINGS = (b"\t", b"\t\r", b"\t\n", b"\t\r\n")
_decode_lines = msgspec.json.Decoder(float_hook=Decimal).decode_lines


def keyed_values(message: bytes, key: bytes | None) -> Iterator[tuple[Any, bytes | None]]:
    """Yields each decoded value of a message with its Kafka key, or raises `InvalidValue`.

    That is `key`, unless one of Kafka's tools has printed another with the value.
    """
    if len(message) > MAX_EVENT_BYTES:
        raise InvalidValue(f"It is longer than the limit of {MAX_EVENT_BYTES // 2**20} MB.")
    printed = None
    try:
        values = _values(message)
    except InvalidValue:
        printed = printed_messages.from_key_and_value(message)
        if printed is None:
            raise
    else:
        # To JSON, a tab or a space after a key is only white space.
        if len(values) == 2 or message.endswith(_TOMBSTONE_ENDINGS):
            printed = printed_messages.from_key_and_value(message)
    if printed is not None:
        key = printed.key
        values = _printed_values(printed)

    for value in values:
        wrapped = printed_messages.from_kcat_json(value)
        if wrapped is None:
            yield value, key
            continue
        for inner_value in _printed_values(wrapped):
            yield inner_value, wrapped.key


def _printed_values(printed: PrintedMessage) -> list[Any]:
    try:
        return _values(printed.value)
    except InvalidValue as error:
        raise InvalidValue(
            f"It holds a Kafka message whose value cannot be read. {error}"
        ) from None


def _values(message: bytes) -> list[Any]:
    """Returns the JSON values in a message: none, one, or one for each line."""
    if message.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InvalidValue("It is UTF-16. Save it as UTF-8.")
    message = message.removeprefix(codecs.BOM_UTF8).strip()
    try:
        # This tells which byte of the whole message is wrong.
        message.decode()
        return _decode_lines(message)
    except UnicodeDecodeError as error:
        raise InvalidValue(f"Byte {error.start + 1} is not UTF-8. Save it as UTF-8.") from None
    except ArithmeticError:
        raise InvalidValue("It has a number whose exponent is out of range.") from None
    except (msgspec.DecodeError, ValueError) as error:
        raise _not_json(message, error) from None


def _not_json(message: bytes, error: Exception) -> InvalidValue:
    cause = str(error).removeprefix("JSON is malformed: ")
    text = f"It is not valid JSON: {cause}."
    for pattern, advice in _ADVICE.items():
        if re.search(pattern, message):
            return InvalidValue(f"{text} {advice}")
    return InvalidValue(text)
