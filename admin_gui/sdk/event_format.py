"""Our events as JSON Lines: the same in a file, on a queue and in the journal."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Raw

from admin_gui.sdk.events import Command, Commit, Event
from admin_gui.sdk.origins import may_be_same, names_file, numbered_origin
from admin_gui.sdk.record import AdabasObject
from admin_gui.sdk.schema import Schema, read_fields
from admin_gui.sdk.temporal import OutOfRange

RECORD_OPERATIONS = ("populate", "insert", "update", "delete")
OPERATIONS = ("create", *RECORD_OPERATIONS, "command", "commit")
_NOTHING = Raw()


class Line(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """One event, with its records still as JSON."""

    op: Literal["create", "populate", "insert", "update", "delete", "command", "commit"]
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
    #: The `fields` under which a record was read, where another `create` may be committed before it.
    read_under: Raw = _NOTHING


def origin_of(line: Line) -> str | None:
    """Where a line's file really is. None if it does not tell."""
    return line.origin or numbered_origin(line.dbid, line.fnr)


def create_key(create: Line) -> str | None:
    """What a `create` describes: a later one with the same key takes its place."""
    origin = origin_of(create)
    return create.file if origin is None else f"{create.file}\t{origin}"


_decoder = msgspec.json.Decoder(Line)
decode_line, decode_lines = _decoder.decode, _decoder.decode_lines


def _plain_text(value: object) -> str:
    if isinstance(value, OutOfRange):
        return str(value)
    raise TypeError(f"Encoding objects of type {type(value).__name__} is unsupported")


_encode = msgspec.json.Encoder(decimal_format="number", enc_hook=_plain_text).encode


def encode_json(value: Any) -> bytes:
    """Any typed value as JSON, with decimals as exact numbers, bytes in base64, and NaN and infinities as text."""
    try:
        text = _encode(value)
    except ValueError:
        return _encode(_spelled_out(value))
    # msgspec writes such a float as null.
    return _encode(_spelled_out(value)) if b"null" in text and _has_non_finite([value]) else text


_MAY_HOLD_FLOAT = frozenset([float, dict, AdabasObject, list, tuple])


def _has_non_finite(values: Any) -> bool:
    if _MAY_HOLD_FLOAT.isdisjoint(map(type, values)):
        return False
    return any(
        not math.isfinite(each)
        if type(each) is float
        else _has_non_finite(each.values() if isinstance(each, dict) else each)
        for each in values
        if type(each) in _MAY_HOLD_FLOAT
    )


def _spelled_out(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _spelled_out(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_spelled_out, value))
    return (
        str(Decimal(value))
        if isinstance(value, float | Decimal) and not Decimal(value).is_finite()
        else value
    )


def raw(value: Any) -> Raw:
    return (
        _NOTHING if value is None else value if isinstance(value, Raw) else Raw(encode_json(value))
    )


def encode_event(
    item: Event | Command | Commit, *, transaction: bool = True, key: bool = False
) -> bytes:
    """One line of our format, without its line break. `key` adds the key's names to a record's line too."""
    tx = item.transaction_id if transaction else None
    if isinstance(item, Commit):
        return encode_json(Line("commit", tx))
    line = Line(
        "command",
        tx,
        item.file_name,
        item.subscription,
        item.database_number,
        item.file_number,
        item.time,
    )
    if item.origin != numbered_origin(line.dbid, line.fnr):
        line.origin = item.origin
    if isinstance(item, Command):
        line.command, line.state, line.value = item.name, item.state, item.value
        return encode_json(line)
    line.op = item.operation  # type: ignore[assignment]
    if item.key and (key or item.operation == "create"):
        line.key = tuple(item.key)
    if item.operation == "create":
        line.fields = raw(item.fields or [])
    else:
        line.data, line.before = (
            raw({} if item._data is None else item._data),
            raw(item._before or None),
        )
        if item.unchanged:
            line.unchanged = tuple(item.unchanged)
    return encode_json(line)


class Files(dict[str | None, Schema]):
    """The latest schema of each file of one source, with which it turns canonical lines into what a target is handed.

    `key` is the source's parameter: `ISN`, `A, B`, or for some files their own, `id; items: order_id, line`.
    """

    def __init__(self, source: str = "", key: str = "") -> None:
        super().__init__()
        self.source = source
        #: For each file whose origins may differ in their schemas, the schema of each. None stands for all others.
        self._by_origin: dict[str | None, dict[str | None, Schema]] = {}
        self._declared: set[str | None] = set()
        self._keys = {"": ["ISN"]}
        for part in key.split(";"):
            file, _, names = part.rpartition(":")
            if found := [name.strip() for name in names.split(",") if name.strip()]:
                self._keys[file.strip().casefold()] = found
        self._keys_by_origin = {
            written: names for written, names in self._keys.items() if ":" in written
        }

    def __missing__(self, file: str | None) -> Schema:
        self[file] = Schema(None, self._key(file, None))
        return self[file]

    def _key(self, file: str | None, origin: str | None) -> Sequence[str]:
        for written, names in self._keys_by_origin.items():
            if names_file(written, file or "", origin):
                return names
        return self._keys.get((file or "").casefold(), self._keys[""])

    def declare(self, line: Line) -> None:
        """Take in a `create`. One that names no origin holds for all."""
        origin = origin_of(line)
        fields = read_fields(msgspec.json.decode(line.fields or b"[]"))
        schema = Schema(fields, list(line.key) or self._key(line.file, origin))
        if origin is None:
            self._by_origin.pop(line.file, None)
        else:
            earlier = self._by_origin.get(line.file) or {None: self[line.file]}
            others = {
                each: kept
                for each, kept in earlier.items()
                if each is None or not may_be_same(each, origin)
            }
            self._by_origin[line.file] = {**others, origin: schema}
        self[line.file] = schema
        self._declared.add(create_key(line))

    def schema_of(self, line: Line) -> Schema:
        """The schema under which a line is read: that of its own origin, where a file has several."""
        if line.read_under:
            return _schema_for(bytes(line.read_under), tuple(self._key(line.file, origin_of(line))))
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
        schemas = self._by_origin[file]
        for other, schema in reversed(schemas.items()):
            if may_be_same(other, origin) and schema.fields is not None:
                return schema
        return Schema(None, self._key(file, origin))

    def has_create_of_origin(self, line: Line) -> bool:
        """Tells whether a `create` that names this line's own origin has been declared."""
        return create_key(line) in self._declared

    def undo_for(self, file: str | None) -> Callable[[], None]:
        """Returns a function that takes back each `create` of a file that is declared from now on."""
        schema = self[file]
        of_origins = self._by_origin.get(file)

        def undo() -> None:
            self[file] = schema
            self._declared = {key for key in self._declared if not f"{key}".startswith(f"{file}\t")}
            self._by_origin.pop(file, None)
            if of_origins is not None:
                self._by_origin[file] = of_origins

        return undo

    def event(self, line: Line, origin: str | None = None) -> Event:
        schema = self.schema_of(line)
        return Event(
            line.op,
            line.file,  # type: ignore[arg-type]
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

    def item(self, line: Line, origin: str | None = None) -> Event | Command | Commit:
        if line.op == "commit":
            return Commit(line.tx)
        if line.op == "command":
            what = line.command or "", line.file, line.state, line.value
            where = line.subscription, line.dbid, line.fnr, line.time
            return Command(*what, line.tx, *where, self.source, origin or origin_of(line))
        if line.op == "create":
            self.declare(line)
        return self.event(line, origin)


@lru_cache(maxsize=256)
def _schema_for(fields: bytes, key: tuple[str, ...]) -> Schema:
    return Schema(read_fields(msgspec.json.decode(fields)) or None, key)
