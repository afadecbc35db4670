"""Takes in what a source has read, in our format or Debezium's, and gives canonical lines or says what is wrong."""

from __future__ import annotations

import codecs
import contextlib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any

import msgspec

from admin_gui.sdk import debezium, debezium_values, printed_messages
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.event_format import (
    OPERATIONS,
    RECORD_OPERATIONS,
    FileSchemas,
    Line,
    decode_line,
    encode_event,
    encode_json,
    raw,
)
from admin_gui.sdk.events import Command, Commit, Event
from admin_gui.sdk.schema import (
    MAX_DEPTH,
    aware,
    decode_exactly,
    read_fields,
    refuse_too_many_fields,
    timestamp,
    whole_number,
)

MAX_EVENT_BYTES = 64 * 2**20
_TOO_DEEP = f"It nests deeper than the limit of {MAX_DEPTH} levels."
_ADVICE = {
    rb"\A[{\[]\Z": " Each event must be on one line.",
    rb"[:,\[]\s?(NaN|-?Infinity)\b": " NaN and Infinity need quotation marks.",
    rb"\\u[dD][89a-fA-F]": " Is a \\ud800 to \\udfff in it only half of a pair?",
}
_RECORDS = frozenset(RECORD_OPERATIONS)
_UNDECODABLE = (msgspec.DecodeError, ValueError, ArithmeticError, RecursionError)
_decode_lines = msgspec.json.Decoder(float_hook=Decimal).decode_lines


class Unreadable(InvalidValue):
    """The message at `index` is no event. Those before it have been taken."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(cause)
        self.index = index


class SchemaMissing(Unreadable):
    """The message at `index` is a sound Debezium event, but nothing tells what its values mean.

    Setting it aside is no way on: the table's next event would stop the source again.
    """


class _NeedsSchema(InvalidValue):
    """Becomes `SchemaMissing` where the message's index is known."""

    def __init__(self, table: str | None) -> None:
        super().__init__(
            f"Debezium sends the table {table!s:.80} with no schema. A decimal would then be stored as base64 "
            "(12.34 as BNI=), and a date or a time as a count. Set value.converter.schemas.enable=true in Debezium "
            "and have it send the table again, or put a create before these events. If the values are right as they "
            'are, turn on "Take values as written" (valuesAsWritten=true) for the source.'
        )


def as_message(item: Any) -> bytes:
    """Anything that a source may return for one event, as JSON."""
    if isinstance(item, Event | Command | Commit):
        return encode_event(item, key=True)
    if isinstance(item, bytes | str):
        return item if isinstance(item, bytes) else item.encode(errors="surrogatepass")
    if not isinstance(item, dict):
        raise InvalidValue(
            f"read must return an Event, a Command, a Commit, a dict, JSON or None, not {item!r:.60}."
        )
    try:
        return encode_json(item)
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidValue(f"read returned a dict that JSON cannot hold: {error}.") from None


class Intake:
    """Appends to `lines`, and to `heads` the same lines decoded. The caller empties both.

    A Debezium table with neither a schema nor a `create` raises `SchemaMissing`, unless `takes_values_as_written`.
    """

    def __init__(self, files: FileSchemas, takes_values_as_written: bool = False) -> None:
        self.files = files
        self.takes_values_as_written = takes_values_as_written
        self.lines: list[bytes] = []
        self.heads: list[Line] = []
        self._debezium = debezium.Translator()
        self._undos: list[Callable[[], None]] = []

    def take(
        self, messages: Sequence[bytes], key_of: Callable[[int], bytes | None] | None = None
    ) -> None:
        files, add_line, add_head = self.files, self.lines.append, self.heads.append
        for index, message in enumerate(messages):
            # The quick way, for a record or a commit that is canonical already.
            try:
                head = decode_line(message)
                if head.op in _RECORDS:
                    check = files.schema_of(head).check
                    check(head.data)
                    if head.before:
                        check(head.before)
                    is_canonical = bool(head.file)
                else:
                    is_canonical = head.op == "commit"
                if (
                    is_canonical
                    and head.tx != ""
                    and 10 not in message
                    and 13 not in message
                    and len(message) <= MAX_EVENT_BYTES
                ):
                    add_line(message)
                    add_head(head)
                    continue
            except (*_UNDECODABLE, InvalidValue):
                pass
            taken = len(self.lines)
            self._undos = []
            try:
                self._take_slowly(message, key_of(index) if key_of else None)
            except (InvalidValue, RecursionError) as error:
                # A message counts whole or not at all, also a `create` in it.
                del self.lines[taken:], self.heads[taken:]
                for undo in reversed(self._undos):
                    undo()
                self._debezium = debezium.Translator()
                if isinstance(error, _NeedsSchema):
                    raise SchemaMissing(index, str(error)) from None
                raise Unreadable(
                    index, _TOO_DEEP if isinstance(error, RecursionError) else str(error)
                ) from None

    def _take_slowly(self, message: bytes, key: bytes | None) -> None:
        for value, its_key in _keyed_values(message, key):
            if debezium.is_debezium(value):
                self._take_debezium(value, its_key)
                continue
            head = self._canonical(value)
            if head.op == "create":
                self._declare(head)
            self._add(head)

    def _take_debezium(self, message: Any, key: bytes | None) -> None:
        for event in self._translated(message, key):
            head = self._canonical(event)
            if head.op == "create":
                is_news = self._declare(head)
                if not is_news:
                    continue  # it was known before a restart
            elif head.op in _RECORDS and not self.takes_values_as_written:
                is_described = (
                    debezium.has_schema(message) or self.files.schema_of(head).fields is not None
                )
                if not is_described and debezium_values.needs_schema(
                    [event["data"], event["before"]]
                ):
                    raise _NeedsSchema(head.file)
            self._add(head)

    def _declare(self, create: Line) -> bool:
        """Takes in a `create`. Returns whether it tells anything new."""
        # What version 1 stored names no origin, and does not outlast the first `create` that names one.
        is_new_origin = create.origin is not None and not self.files.has_create_of_origin(create)
        old = self.files.schema_of(create)
        self._undos.append(self.files.undo_for(create.file))
        self.files.declare(create)
        new = self.files.schema_of(create)
        return is_new_origin or (old.fields, old.key) != (new.fields, new.key)

    def _add(self, head: Line) -> None:
        self.lines.append(encode_json(head))
        self.heads.append(head)

    def _translated(self, value: Any, key: bytes | None) -> Iterator[dict[str, Any]]:
        decoded_key = None
        with contextlib.suppress(*_UNDECODABLE):
            decoded_key = decode_exactly(key) if key else None
        try:
            yield from self._debezium.translate(value, decoded_key)
        except (
            LookupError,
            TypeError,
            AttributeError,
            ValueError,
            ArithmeticError,
            RuntimeError,
        ) as error:
            raise InvalidValue(
                f"It looks like a Debezium event, but is not laid out as one ({error!r:.80})."
            ) from None

    def _canonical(self, event: Any) -> Line:
        if not isinstance(event, dict):
            raise InvalidValue("An event must be a JSON object, one to a line.")
        given = {key.lower(): value for key, value in event.items() if value is not None}
        operation = str(given.get("op")).strip().lower()
        if operation not in OPERATIONS:
            found = (
                f'The operation "{given["op"]!s:.40}" is unknown'
                if "op" in given
                else 'It has no "op"'
            )
            raise InvalidValue(f"{found}. Use one of: {', '.join(OPERATIONS)}.")
        line = Line(operation)  # type: ignore[arg-type]
        for name, (what, convert) in _METADATA.items():
            try:
                if name in given:
                    setattr(line, name, convert(given[name]))
            except (ValueError, TypeError, AttributeError, ArithmeticError):
                raise InvalidValue(f'"{name}" must be {what}, not {given[name]!r:.60}.') from None
        line.tx = line.tx or None
        needed = {"commit": (), "command": ("command",), "create": ("file",)}.get(
            operation, ("file", "data")
        )
        for name in needed:
            if given.get(name, "") == "":
                raise InvalidValue(f'This {operation} has no "{name}".')
        if operation == "create":
            fields = read_fields(given.get("fields", []))
            refuse_too_many_fields(fields)
            line.fields = raw(fields)
        elif operation in _RECORDS:
            for name in given.keys() & {"data", "before"}:
                setattr(line, name, raw(self.files.schema_of(line).canonical(given[name], name)))
        return line


def _text(value: Any) -> str:
    if isinstance(value, list | dict):
        raise TypeError
    return value if isinstance(value, str) else encode_json(value).decode()


def _names(value: Any) -> tuple[str, ...]:
    if isinstance(value, dict):
        raise TypeError
    return tuple(map(_text, value)) if isinstance(value, list) else (_text(value),)


_METADATA: dict[str, tuple[str, Callable[[Any], Any]]] = {
    **dict.fromkeys(["tx", "file", "subscription", "origin", "command", "state"], ("text", _text)),
    **dict.fromkeys(["dbid", "fnr"], ("a whole number", whole_number)),
    **dict.fromkeys(["key", "unchanged"], ("a list of field names", _names)),
    "value": (
        "text",
        lambda value: value if isinstance(value, str) else encode_json(value).decode(),
    ),
    "time": ("a time such as 2026-06-17T12:03:18Z", lambda value: aware(timestamp(value))),
}


def _keyed_values(message: bytes, key: bytes | None) -> Iterator[tuple[Any, bytes | None]]:
    """The JSON values in a message, each with its Kafka key, which one of Kafka's tools may have printed with it."""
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
        if len(values) == 2 or message.endswith((b"\t", b"\t\r", b"\t\n", b"\t\r\n")):
            printed = printed_messages.from_key_and_value(message)
    if printed is not None:
        key = printed.key
        values = _printed_values(printed)
    for value in values:
        wrapped = printed_messages.from_kcat_json(value)
        if wrapped is None:
            yield value, key
        else:
            yield from ((each, wrapped.key) for each in _printed_values(wrapped))


def _printed_values(printed: printed_messages.PrintedMessage) -> list[Any]:
    try:
        return _values(printed.value)
    except InvalidValue as error:
        raise InvalidValue(
            f"It holds a Kafka message whose value cannot be read. {error}"
        ) from None


def _values(message: bytes) -> list[Any]:
    """The JSON values in a message: none, one, or one on each line."""
    if message.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InvalidValue("It is UTF-16. Save it as UTF-8.")
    message = message.removeprefix(codecs.BOM_UTF8).strip()
    try:
        message.decode()
        return _decode_lines(message)
    except UnicodeDecodeError as error:
        raise InvalidValue(f"Byte {error.start + 1} is not UTF-8. Save it as UTF-8.") from None
    except ArithmeticError:
        raise InvalidValue("It has a number whose exponent is out of range.") from None
    except (msgspec.DecodeError, ValueError) as error:
        advice = next(
            (advice for pattern, advice in _ADVICE.items() if re.search(pattern, message)), ""
        )
        raise InvalidValue(
            f"It is not valid JSON: {str(error).removeprefix('JSON is malformed: ')}.{advice}"
        ) from None


def read_events(
    content: str | bytes | Iterable[Any], key: str = ""
) -> Iterator[Event | Command | Commit]:
    """JSON Lines, or a list of dicts or events, as the typed objects that a target is handed. Raises `InvalidValue`.

    Debezium's values are taken as they are written where they have no schema.
    """
    messages = (
        as_message(content).splitlines()
        if isinstance(content, str | bytes)
        else list(map(as_message, content))
    )
    intake = Intake(FileSchemas(), takes_values_as_written=True)
    files = FileSchemas(key=key)
    try:
        intake.take(messages)
    except Unreadable as error:
        raise InvalidValue(f"Line {error.index + 1}: {error}") from None
    return map(files.item, intake.heads)
