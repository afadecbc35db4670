"""Our events as JSON Lines: the same in a file, on a queue and in the journal."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from typing import Annotated, Any, Literal, TypeAlias, cast

import msgspec
from msgspec import Raw

from admin_gui.sdk.declared_fields import read_fields
from admin_gui.sdk.events import CLEARING_COMMANDS, LOSS_COMMAND, USUAL_KEY, Command, Commit, Event
from admin_gui.sdk.origins import may_be_same, names_file, numbered_origin
from admin_gui.sdk.record import AdabasObject
from admin_gui.sdk.schema import Schema
from admin_gui.sdk.temporal import OutOfRange

# Plain strings, since each is also the name of a target's method and an event's `operation`.
Operation: TypeAlias = Literal[
    "create", "populate", "insert", "update", "delete", "command", "commit"
]
RECORD_OPERATIONS = ("populate", "insert", "update", "delete")
OPERATIONS = ("create", *RECORD_OPERATIONS, "command", "commit")
_NOTHING = Raw()
_MAY_HOLD_FLOAT = frozenset([float, dict, AdabasObject, list, tuple])


class Line(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """One event, with its records still as JSON."""

    op: Operation
    tx: str | None = None
    file: str | None = None
    subscription: str | None = None
    dbid: int | None = None
    fnr: int | None = None
    time: Annotated[datetime, msgspec.Meta(tz=True)] | None = None
    key: tuple[str, ...] = ()
    fields: Raw = _NOTHING
    data: Raw = _NOTHING
    before: Raw = _NOTHING
    unchanged: tuple[str, ...] = ()
    command: str | None = None
    state: str | None = None
    value: str | None = None
    #: Where the file really is, if `dbid` and `fnr` do not say so.
    origin: str | None = None
    #: The `fields` under which a record was read, if another `create` may be committed first.
    read_under: Raw = _NOTHING


def origin_of(line: Line) -> str | None:
    """Returns where a line's file really is, or None if the line does not tell."""
    return line.origin or numbered_origin(line.dbid, line.fnr)


def create_key(create: Line) -> str | None:
    """Returns what a `create` describes. A later one with the same key takes its place."""
    origin = origin_of(create)
    return create.file if origin is None else f"{create.file}\t{origin}"


def _plain_text(value: object) -> str:
    if isinstance(value, OutOfRange):
        return str(value)
    raise TypeError(f"Encoding objects of type {type(value).__name__} is unsupported")


_decoder = msgspec.json.Decoder(Line)
decode_line = _decoder.decode
decode_lines = _decoder.decode_lines
_encode = msgspec.json.Encoder(decimal_format="number", enc_hook=_plain_text).encode


def encode_json(value: Any) -> bytes:
    """Returns any typed value as JSON.

    Decimals become exact numbers, bytes base64, and NaN and the infinities text.
    """
    try:
        text = _encode(value)
    except ValueError:
        return _encode(_non_finite_as_text(value))
    if b"null" in text and _has_non_finite([value]):  # msgspec writes such a float as null
        return _encode(_non_finite_as_text(value))
    return text


def _has_non_finite(values: Any) -> bool:
    if _MAY_HOLD_FLOAT.isdisjoint(map(type, values)):
        return False
    for value in values:
        if type(value) is float:
            if not math.isfinite(value):
                return True
        elif type(value) in _MAY_HOLD_FLOAT:
            members = value.values() if isinstance(value, dict) else value
            if _has_non_finite(members):
                return True
    return False


def _non_finite_as_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _non_finite_as_text(member) for name, member in value.items()}
    if isinstance(value, list | tuple):
        return [_non_finite_as_text(member) for member in value]
    if isinstance(value, float | Decimal) and not Decimal(value).is_finite():
        return str(Decimal(value))
    return value


def raw(value: Any) -> Raw:
    """Returns a value as the JSON that a `Line` holds. None gives the empty one."""
    if value is None:
        return _NOTHING
    if isinstance(value, Raw):
        return value
    return Raw(encode_json(value))


def command_name(line: Line) -> str:
    """Returns a line's command, in lower case if it is one that the adapter acts on."""
    written = line.command or ""
    if written.lower() in (*CLEARING_COMMANDS, LOSS_COMMAND):
        return written.lower()
    return written


def is_clearing(line: Line) -> bool:
    """Tells whether a line is a `refresh` or a `drop`."""
    return line.op == "command" and command_name(line) in CLEARING_COMMANDS


def record_json(event: Event) -> Raw:
    """Returns an event's `data` as JSON. That costs nothing if nobody has read it."""
    return raw({} if event._data is None else event._data)


def encode_event(
    item: Event | Command | Commit, *, transaction: bool = True, key: bool = False
) -> bytes:
    """Returns one line of our format, without its line break.

    `transaction` keeps the transaction's id, and `key` adds the key's names to a record's line.
    """
    tx = item.transaction_id if transaction else None
    if isinstance(item, Commit):
        return encode_json(Line("commit", tx))
    origin = item.origin
    if origin is not None and origin == numbered_origin(item.database_number, item.file_number):
        origin = None
    line = Line(
        "command",
        tx,
        item.file_name,
        item.subscription,
        item.database_number,
        item.file_number,
        item.time,
        origin=origin,
    )
    if isinstance(item, Command):
        line.command = item.name
        line.state = item.state
        line.value = item.value
        return encode_json(line)
    line.op = cast("Operation", item.operation)
    if item.operation == "create":
        line.key = tuple(item.key or ())
        line.fields = raw(item.fields or [])
        return encode_json(line)
    if key:
        line.key = tuple(item.key or ())
    # Records that nobody has read are still JSON, and are passed on as they are.
    data = item._data
    line.data = data if type(data) is Raw else record_json(item)
    if item._before:
        line.before = raw(item._before)
    if item.unchanged:
        line.unchanged = tuple(item.unchanged)
    return _encode(line)


def _read_key_setting(text: str) -> dict[str, list[str]]:
    """Returns the key fields by file. The empty name stands for all other files."""
    keys = {"": [USUAL_KEY]}
    for part in text.split(";"):
        file, _, listed = part.rpartition(":")
        names = [name.strip() for name in listed.split(",") if name.strip()]
        if names:
            keys[file.strip().casefold()] = names
    return keys


class FileSchemas(dict[str | None, Schema]):
    """The latest schema of each file of one source. It turns lines into what a target is handed.

    `key` is the source's parameter: `ISN`, `A, B`, or with some files' own keys
    `id; items: order_id, line`.
    """

    def __init__(self, source: str = "", key: str = "") -> None:
        super().__init__()
        self.source = source
        #: For each file whose origins may differ in their schemas, the schema of each origin.
        #: None stands for all other origins.
        self._by_origin: dict[str | None, dict[str | None, Schema]] = {}
        #: The `create_key` of each `create` so far.
        self._declared: set[str | None] = set()
        self._keys = _read_key_setting(key)
        self._keys_by_origin = {
            written: names for written, names in self._keys.items() if ":" in written
        }

    def __missing__(self, file: str | None) -> Schema:
        self[file] = Schema(None, self._key(file, None))
        return self[file]

    def _key(self, file: str | None, origin: str | None) -> Sequence[str]:
        name = file or ""
        for written, key in self._keys_by_origin.items():
            if names_file(written, name, origin):
                return key
        return self._keys.get(name.casefold(), self._keys[""])

    def declare(self, create: Line) -> None:
        """Takes in a `create`. One that names no origin holds for all."""
        origin = origin_of(create)
        fields = read_fields(msgspec.json.decode(create.fields or b"[]"))
        schema = Schema(fields, list(create.key) or self._key(create.file, origin))
        if origin is None:
            self._by_origin.pop(create.file, None)
        else:
            earlier = self._by_origin.get(create.file) or {None: self[create.file]}
            of_other_origins = {
                other: kept
                for other, kept in earlier.items()
                if other is None or not may_be_same(other, origin)
            }
            self._by_origin[create.file] = {**of_other_origins, origin: schema}
        self[create.file] = schema
        self._declared.add(create_key(create))

    def schema_of(self, line: Line) -> Schema:
        """Returns the schema under which a line is read, which is that of its own origin."""
        if line.read_under:
            key = self._key(line.file, origin_of(line))
            return _pinned_schema(bytes(line.read_under), tuple(key))
        if line.file not in self._by_origin and not self._keys_by_origin:
            return self[line.file]
        origin = origin_of(line)
        if origin is None:
            return self[line.file]
        schemas = self._by_origin.setdefault(line.file, {None: self[line.file]})
        if origin not in schemas:
            schemas[origin] = self._nearest_schema(line.file, origin)
        return schemas[origin]

    def _nearest_schema(self, file: str | None, origin: str) -> Schema:
        for other, schema in reversed(self._by_origin[file].items()):
            if may_be_same(other, origin) and schema.fields is not None:
                return schema
        return Schema(None, self._key(file, origin))

    def has_create_of_origin(self, line: Line) -> bool:
        """Tells whether a `create` that names this line's own origin has been declared."""
        return create_key(line) in self._declared

    def undo_for(self, file: str | None) -> Callable[[], None]:
        """Returns a function that takes back each `create` of a file from now on."""
        schema = self[file]
        of_origins = self._by_origin.get(file)

        def undo() -> None:
            self[file] = schema
            self._declared = {key for key in self._declared if not str(key).startswith(f"{file}\t")}
            self._by_origin.pop(file, None)
            if of_origins is not None:
                self._by_origin[file] = of_origins

        return undo

    def event(self, line: Line, origin: str | None = None) -> Event:
        """Returns a record or a declared `create` as an event, with another `origin` if given."""
        schema = self.schema_of(line)
        # By position, which is faster: every event passes through here.
        return Event(
            line.op,
            line.file or "",
            line.data,
            line.before,
            line.tx,
            line.subscription,
            line.dbid,
            line.fnr,
            line.time,
            list(line.key or schema.key),
            schema.fields,
            line.unchanged,
            self.source,
            origin or origin_of(line),
            schema,
        )

    def command(self, line: Line, origin: str | None = None) -> Command:
        """Returns a command's line as a command, with another `origin` if given."""
        return Command(
            name=command_name(line),
            file_name=line.file,
            state=line.state,
            value=line.value,
            transaction_id=line.tx,
            subscription=line.subscription,
            database_number=line.dbid,
            file_number=line.fnr,
            time=line.time,
            source=self.source,
            origin=origin or origin_of(line),
        )

    def item(self, line: Line, origin: str | None = None) -> Event | Command | Commit:
        """Returns any line as what it stands for, and takes in a `create`."""
        if line.op == "commit":
            return Commit(line.tx)
        if line.op == "command":
            return self.command(line, origin)
        if line.op == "create":
            self.declare(line)
        return self.event(line, origin)


@lru_cache(maxsize=256)
def _pinned_schema(fields: bytes, key: tuple[str, ...]) -> Schema:
    return Schema(read_fields(msgspec.json.decode(fields)) or None, key)
