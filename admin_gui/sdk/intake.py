"""Takes in what a source has read, in our format or Debezium's, and gives canonical lines."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import msgspec

from admin_gui.sdk import debezium, debezium_values
from admin_gui.sdk.canonical_lines import canonical_line
from admin_gui.sdk.declared_fields import MAX_DEPTH
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.event_format import (
    RECORD_OPERATIONS,
    FileSchemas,
    Line,
    decode_line,
    encode_event,
    encode_json,
)
from admin_gui.sdk.events import Command, Commit, Event
from admin_gui.sdk.finer_times import FinerTimes, finer_values, may_hold_finer
from admin_gui.sdk.message_values import MAX_EVENT_BYTES, keyed_values
from admin_gui.sdk.schema import decode_exactly

_RECORD_OPERATIONS = frozenset(RECORD_OPERATIONS)
_LINE_FEED = ord("\n")
_CARRIAGE_RETURN = ord("\r")
_UNDECODABLE = (msgspec.DecodeError, ValueError, ArithmeticError, RecursionError)
_NOT_CANONICAL = (*_UNDECODABLE, InvalidValue)
#: What translating raises for JSON that has not the layout of a Debezium event.
_WRONG_LAYOUT = (LookupError, TypeError, AttributeError, ValueError, ArithmeticError, RuntimeError)
_ADVICE_ON_TIMES = (
    "To keep every digit, have the field sent as a string. To do without the last ones, turn on "
    '"Cut times to microseconds" (cutTimes=true) for the source. '
    "Records whose keys differ only in those digits then become one."
)


class Unreadable(InvalidValue):
    """The message at `index` is no event. Those before it have been taken."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(cause)
        self.index = index


class SettingMissing(Unreadable):
    """The message at `index` is a sound event, but only a setting can say how to take its values.

    Setting it aside is no way on: the file's next event would stop the source again.
    """


class RefusedMessage(bytes):
    """Stands for something that a source itself could not read. It can be set aside like a line."""

    reason = ""
    #: Whether only a setting mends it, so that setting it aside is no way on.
    needs_setting = False


class _NeedsSetting(InvalidValue):
    """Becomes `SettingMissing` where the message's index is known."""


class _NeedsSchema(_NeedsSetting):
    """Nothing tells what the values of a Debezium table mean."""

    def __init__(self, table: str | None) -> None:
        super().__init__(
            f"Debezium sends the table {table!s:.80} with no schema. A decimal would then be "
            "stored as base64 (12.34 as BNI=), and a date or a time as a count. "
            "Set value.converter.schemas.enable=true in Debezium, remove the events that have no "
            "schema from this source's input, and have the table sent again. If decimals and "
            'dates come as readable text ("12.34", "2026-06-17"), a create before these events '
            "will do. If the values are right as they are, "
            'turn on "Take values as written" (valuesAsWritten=true) for the source.'
        )


class Intake:
    """Checks one source's messages, and collects them as canonical lines.

    A Debezium table with neither a schema nor a `create` raises `SettingMissing`, unless
    `takes_values_as_written` is true. So does a time that is finer than a microsecond, unless
    `finer_times` allows it. `has_only_known_fields` may vouch for a line with no `create`, which
    then needs no other check.
    """

    def __init__(
        self,
        schemas: FileSchemas,
        takes_values_as_written: bool = False,
        finer_times: FinerTimes = FinerTimes.STOP,
        warn: Callable[[str], None] = lambda text: None,
        has_only_known_fields: Callable[[Line], bool] = lambda line: False,
    ) -> None:
        self._has_only_known_fields = has_only_known_fields
        self.schemas = schemas
        self.takes_values_as_written = takes_values_as_written
        self._finer_times = finer_times
        self._warn = warn
        self._has_warned = False
        #: What has been taken, as JSON. The caller resets this attribute and the next two.
        self.lines: list[bytes] = []
        #: The same lines, decoded as far as their records.
        self.decoded: list[Line] = []
        #: Whether one may be a `create`, or have a field that its file has not had.
        self.may_have_new_fields = False
        self._translator = debezium.DebeziumTranslator()
        #: These take back the `create`s of the message at hand.
        self._undos: list[Callable[[], None]] = []

    def take(
        self, messages: Sequence[bytes], key_of: Callable[[int], bytes | None] | None = None
    ) -> None:
        """Takes messages in their order, and raises `Unreadable` at the first that is no event.

        `key_of` returns the Kafka key of the message at an index.
        """
        schema_of = self.schemas.schema_of
        has_only_known_fields = self._has_only_known_fields
        for index, message in enumerate(messages):
            # The quick way, for a record or a commit that is canonical already. Nearly every
            # event takes it, so it calls no method of this class.
            try:
                line = decode_line(message)
                if line.op in _RECORD_OPERATIONS:
                    schema = schema_of(line)
                    if schema.fields or not has_only_known_fields(line):
                        schema.check(line.data)
                        if line.before:
                            schema.check(line.before)
                        if not schema.fields:
                            self.may_have_new_fields = True
                    is_plain = bool(line.file)
                    if schema.fields_with_times and (
                        may_hold_finer(line.data) or (line.before and may_hold_finer(line.before))
                    ):
                        is_plain = is_plain and self._passes_finer_times_on(line)
                else:
                    is_plain = line.op == "commit"
                is_canonical = (
                    is_plain
                    and line.tx != ""
                    and _LINE_FEED not in message
                    and _CARRIAGE_RETURN not in message
                    and len(message) <= MAX_EVENT_BYTES
                )
            except _NOT_CANONICAL:
                is_canonical = False
            if is_canonical:
                self.lines.append(message)
                self.decoded.append(line)
            else:
                key = key_of(index) if key_of else None
                self._take_whole_or_not_at_all(index, message, key)

    def _take_whole_or_not_at_all(self, index: int, message: bytes, key: bytes | None) -> None:
        if isinstance(message, RefusedMessage):
            error_type = SettingMissing if message.needs_setting else Unreadable
            raise error_type(index, message.reason)
        self.may_have_new_fields = True
        count_before = len(self.lines)
        self._undos = []
        try:
            for value, its_key in keyed_values(message, key):
                if debezium.is_debezium(value):
                    self._take_debezium(value, its_key)
                else:
                    self._take_ours(value)
        except (InvalidValue, RecursionError) as error:
            self._take_back(count_before)
            raise _unreadable(index, error) from None

    def _take_back(self, count_to_keep: int) -> None:
        del self.lines[count_to_keep:]
        del self.decoded[count_to_keep:]
        for undo in reversed(self._undos):
            undo()
        # It would not repeat a `create` that has just been taken back.
        self._translator = debezium.DebeziumTranslator()

    def _take_ours(self, event: Any) -> None:
        line = canonical_line(event, self.schemas, self._allow_cutting)
        if line.op == "create":
            is_news = self._declare(line)
            if not is_news and event.get("repeated") is True:
                return
        self._add(line)

    def _take_debezium(self, message: Any, key: bytes | None) -> None:
        for event in self._translated(message, key):
            line = canonical_line(event, self.schemas, self._allow_cutting)
            if line.op == "create":
                is_news = self._declare(line)
                if not is_news:
                    # It was known before a restart.
                    continue
            elif line.op in _RECORD_OPERATIONS and not debezium.has_schema(message):
                self._refuse_unknown_types(line, event)
            self._add(line)

    def _refuse_unknown_types(self, line: Line, event: dict[str, Any]) -> None:
        if self.takes_values_as_written or self.schemas.schema_of(line).fields is not None:
            return
        if debezium_values.needs_schema([event["data"], event["before"]]):
            raise _NeedsSchema(line.file)

    def _passes_finer_times_on(self, line: Line) -> bool:
        """Tells whether a line stays as it is, so that each target gets what version 1 gave it.

        Otherwise the slow way cuts its times, since one target would round where another cuts.
        """
        if self._finer_times is not FinerTimes.WARN:
            return False
        if not self._has_warned:
            fields = self.schemas.schema_of(line).fields_with_times
            for record in filter(None, (line.data, line.before)):
                for name, text in finer_values(decode_exactly(record), fields):
                    self._allow_cutting(line, name, text)
        return True

    def _allow_cutting(self, line: Line, field_name: str, text: str) -> None:
        if self._finer_times is FinerTimes.CUT or self._has_warned:
            return
        found = f"The field {field_name:.80} of {line.file!s:.80} holds {text:.60}"
        if self._finer_times is FinerTimes.STOP:
            raise _NeedsSetting(
                f"{found}, and targets get times only to the microsecond. {_ADVICE_ON_TIMES}"
            )
        self._warn(
            f"{found}. Targets may lose its last digits, as before the upgrade. {_ADVICE_ON_TIMES}"
        )
        self._has_warned = True

    def _translated(self, message: Any, key: bytes | None) -> Iterator[dict[str, Any]]:
        decoded_key = None
        if key:
            with contextlib.suppress(*_UNDECODABLE):
                decoded_key = decode_exactly(key)
        try:
            yield from self._translator.translate(message, decoded_key)
        except _WRONG_LAYOUT as error:
            raise InvalidValue(
                f"It looks like a Debezium event, but is not laid out as one ({error!r:.80})."
            ) from None

    def _declare(self, create: Line) -> bool:
        """Takes in a `create`, and returns whether it tells anything new."""
        # What version 1 stored names no origin, and does not outlast a `create` that names one.
        is_new_origin = create.origin is not None and not self.schemas.has_create_of_origin(create)
        old = self.schemas.schema_of(create)
        self._undos.append(self.schemas.undo_for(create.file))
        self.schemas.declare(create)
        new = self.schemas.schema_of(create)
        return is_new_origin or old.fields != new.fields or old.key != new.key

    def _add(self, line: Line) -> None:
        self.lines.append(encode_json(line))
        self.decoded.append(line)


def _unreadable(index: int, error: Exception) -> Unreadable:
    if isinstance(error, _NeedsSetting):
        return SettingMissing(index, str(error))
    if isinstance(error, RecursionError):
        return Unreadable(index, f"It nests deeper than the limit of {MAX_DEPTH} levels.")
    return Unreadable(index, str(error))


def as_message(item: Any) -> bytes:
    """Returns as JSON anything that a source may return for one event."""
    if isinstance(item, Event | Command | Commit):
        return encode_event(item, key=True)
    if isinstance(item, bytes):
        return item
    if isinstance(item, str):
        return item.encode(errors="surrogatepass")
    if not isinstance(item, dict):
        raise InvalidValue(
            "read must return an Event, a Command, a Commit, a dict, JSON or None, "
            f"not {item!r:.60}."
        )
    try:
        return encode_json(item)
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidValue(f"read returned a dict that JSON cannot hold: {error}.") from None


def read_events(
    content: str | bytes | Iterable[Any], key: str = ""
) -> Iterator[Event | Command | Commit]:
    """Reads JSON Lines, or a list of dicts or events, as the objects that a target is handed.

    It raises `InvalidValue`. Debezium's values are taken as written where they have no schema,
    and times are cut to the microsecond.
    """
    if isinstance(content, str | bytes):
        messages = as_message(content).splitlines()
    else:
        messages = [as_message(item) for item in content]
    intake = Intake(FileSchemas(), takes_values_as_written=True, finer_times=FinerTimes.CUT)
    try:
        intake.take(messages)
    except Unreadable as error:
        raise InvalidValue(f"Line {error.index + 1}: {error}") from None
    # The intake's schemas are those of the last line, so these begin anew.
    schemas = FileSchemas(key=key)
    return map(schemas.item, intake.decoded)
