"""A file's declared fields: checks a record against them, and gives its values their types.

A record is *canonical* when `Schema.check` takes it, or `Schema.canonical` has returned it.
The journal holds nothing else, so a target need not check again.
"""

from __future__ import annotations

import base64
import binascii
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any

import msgspec

from admin_gui.sdk import temporal
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.events import Field
from admin_gui.sdk.record import AdabasObject, as_record

MAX_DEPTH = 32
#: In a `create`, and among the members of a record that no `create` declares. Those of groups count too.
MAX_FIELDS = 10_000
#: JSON no longer than this cannot have too many members, as the shortest is `"":0,`.
_SHORT_RECORD_BYTES = 5 * MAX_FIELDS

#: No number ever passes through a float.
decode_exactly: Callable[[Any], Any] = msgspec.json.Decoder(float_hook=Decimal).decode
_decode_object = msgspec.json.Decoder(dict[str, Any], float_hook=Decimal).decode


def _string(value: Any) -> str:
    if isinstance(value, bool):
        raise ValueError
    return (
        format(value, "f")
        if isinstance(value, Decimal) and abs(value.adjusted()) < 100
        else str(value)
    )


def _decimal(value: Any) -> Decimal:
    if isinstance(value, bool | list):
        raise ValueError
    return Decimal(value)


def whole_number(value: Any) -> int:
    if type(value) is int and value.bit_length() <= 64:
        return value
    number = _decimal(value)
    if number.adjusted() > 4000 or number != number.to_integral_value():
        raise ValueError
    return int(number)


def _boolean(value: Any) -> bool:
    return {"true": True, "1": True, "false": False, "0": False}[str(value).lower()]


def timestamp(value: Any) -> datetime:
    try:
        return datetime.fromisoformat(value)
    except ValueError:
        return datetime.fromisoformat(value.strip().upper())


def _bytes(value: Any) -> bytes:
    return base64.b64decode(value, validate=True)


#: For each type: what canonical JSON decodes as, and how any acceptable JSON value becomes the typed one.
TYPES: dict[str, tuple[Any, Callable[[Any], Any]]] = {
    "string": (str, _string),
    "integer": (int, whole_number),
    "decimal": (int | Decimal, _decimal),
    "float": (float, lambda value: float(_decimal(value))),
    "boolean": (bool, _boolean),
    "date": (date, temporal.read_date),
    "time": (time, temporal.read_time),
    "timestamp": (datetime, temporal.read_timestamp),
    "bytes": (bytes, _bytes),
}
_EXAMPLES: dict[str | None, str] = {
    "date": "2026-06-17",
    "time": "12:03:18",
    "timestamp": "2026-06-17T12:03:18Z",
    "bytes": "base64",
}
_AS_DECODED = ("string", "integer", "boolean")


def read_fields(declared: Any, path: str = "", depth: int = 0) -> list[Field]:
    """The `fields` of a `create`. Raises `InvalidValue`."""
    if not isinstance(declared, list | tuple) or not all(
        isinstance(each, Mapping) for each in declared
    ):
        raise InvalidValue(
            f'"{path}fields" must be a list of objects, each with a name and a type.'
        )
    if depth > MAX_DEPTH // 2 or len(declared) > MAX_FIELDS:
        raise InvalidValue(
            f"The fields pass the limit of {MAX_FIELDS:,} in a group or {MAX_DEPTH // 2} levels."
        )
    fields: dict[str, Field] = {}
    for each in declared:
        field = Field({str(key).lower(): value for key, value in each.items() if value is not None})
        name = field.get("name")
        if not isinstance(name, str) or not name:
            raise InvalidValue(f'Field {len(fields) + 1} of "{path}fields" has no name.')
        if name in fields:
            raise InvalidValue(f'The field name "{path}{name}" appears twice.')
        if "fields" in field:
            field["fields"] = read_fields(field["fields"], f"{path}{name}.", depth + 1)
            field.pop("type", None)
        elif (kind := str(field.type).strip().lower()) in TYPES:
            field["type"] = kind
        else:
            found = f'the type "{field.type}"' if field.type else "no type"
            raise InvalidValue(
                f"The field {path}{name} has {found}. Use one of: {', '.join(TYPES)}."
            )
        for size in ("length", "precision", "scale"):
            try:
                if size in field:
                    field[size] = whole_number(field[size])
            except (ValueError, TypeError, ArithmeticError):
                raise InvalidValue(
                    f"The {size} of the field {path}{name} must be a whole number."
                ) from None
        if type(field.get("multiple", False)) is not bool:
            raise InvalidValue(f'"multiple" of the field {path}{name} must be true or false.')
        fields[name] = field
    return list(fields.values())


def refuse_too_many_fields(fields: Sequence[Field]) -> None:
    """Raises `InvalidValue` for the fields of a `create` that passes the limit."""
    count = _count_fields(fields)
    if count > MAX_FIELDS:
        raise InvalidValue(f"It declares {count:,} fields, more than the limit of {MAX_FIELDS:,}.")


def _count_fields(fields: Sequence[Field]) -> int:
    return len(fields) + sum(_count_fields(field.fields) for field in fields if field.fields)


class Schema:
    """With no fields, types follow from the values."""

    def __init__(self, fields: Sequence[Field] | None = None, key: Sequence[str] = ()) -> None:
        self.fields, self.key = fields, key
        #: Raises `msgspec.DecodeError` or `ValueError` for JSON that is not canonical.
        self.check: Callable[[Any], object] = _check_undeclared
        #: From canonical JSON to a plain dict of typed values.
        self.decode: Callable[[Any], dict[str, Any]] = decode_exactly
        #: The same, as an `AdabasObject`.
        self.record: Callable[[Any], AdabasObject] = lambda raw: as_record(decode_exactly(raw))
        if fields:
            build = _builder(fields)
            self.record = lambda raw: build(decode_exactly(raw))
            self.check = msgspec.json.Decoder(_struct(fields)).decode
            if convert := _converter(fields):
                self.decode = lambda raw: convert(decode_exactly(raw))

    def canonical(self, record: Any, what: str) -> dict[str, Any]:
        """Any decoded record with its values brought to their types, without loss. Raises `InvalidValue`."""
        if not isinstance(record, dict):
            raise InvalidValue(f'"{what}" must be an object.')
        _refuse_beyond_limits(record, self.fields or ())
        return _coerced(record, self.fields or (), "")


def _refuse_beyond_limits(record: dict[str, Any], fields: Sequence[Field]) -> None:
    level: list[Any] = [record]
    value_count = 0
    for _ in range(MAX_DEPTH):
        value_count += sum(map(len, level))
        inner = (each.values() if type(each) is dict else each for each in level)
        level = [each for values in inner for each in values if type(each) in (dict, list)]
        if not level:
            break
    else:
        raise InvalidValue(f"The record nests deeper than the limit of {MAX_DEPTH} levels.")
    if value_count > MAX_FIELDS and _count_undeclared([record], fields) > MAX_FIELDS:
        raise InvalidValue(
            f"The record has more than the limit of {MAX_FIELDS:,} members that no create declares. "
            "Send such data as a list, or as text."
        )


def _count_undeclared(values: list[Any], fields: Sequence[Field]) -> int:
    """Counts the names within one field's values. Those that recur in a list, as in a periodic group, count once."""
    values_by_name: dict[str, list[Any]] = {}
    waiting = list(values)
    while waiting:
        value = waiting.pop()
        if type(value) is list:
            waiting.extend(value)
        elif type(value) is dict:
            for name, member in value.items():
                values_by_name.setdefault(name, []).append(member)
    declared = {field.name: field.fields for field in fields}
    count = len(values_by_name.keys() - declared.keys())
    for name, members in values_by_name.items():
        if count > MAX_FIELDS:
            break
        count += _count_undeclared(members, declared.get(name) or ())
    return count


def _check_undeclared(raw: Any) -> None:
    record = _decode_object(raw)
    text = bytes(raw)
    if len(text) > _SHORT_RECORD_BYTES or text.count(b"{") + text.count(b"[") > MAX_DEPTH:
        _refuse_beyond_limits(record, ())


def _struct(fields: Sequence[Field]) -> type:
    members = []
    for number, field in enumerate(fields):
        kind: Any = TYPES[field["type"]][0] if field.fields is None else _struct(field.fields)
        members.append((f"f{number}", (list[kind | None] if field.multiple else kind) | None, None))
    # msgspec cannot match a name that JSON must escape. Such a field counts as unknown, and takes the slow way.
    names = {
        f"f{n}": field.name
        for n, field in enumerate(fields)
        if msgspec.json.encode(field.name).count(b"\\") == 0
    }
    known = [member for member in members if member[0] in names]
    return msgspec.defstruct("Record", known, rename=names, forbid_unknown_fields=True, gc=False)


Convert = Callable[[Any], Any]


def _converter(
    fields: Sequence[Field], of_group: Callable[[Any], Convert | None] | None = None
) -> Convert | None:
    """Touches only the fields whose type JSON lacks; None if there are none."""
    steps = []
    for field in fields:
        if field.fields is not None:
            convert = (of_group or _converter)(field.fields)
        elif field.type in _AS_DECODED:
            convert = None
        elif field.type == "decimal":
            convert = Decimal
        else:
            convert = TYPES[field["type"]][1]
        if convert:
            steps.append((field.name, convert, field.multiple))

    def converted(record: dict[str, Any]) -> dict[str, Any]:
        try:
            for name, convert, multiple in steps:
                if (value := record.get(name)) is not None:
                    record[name] = (
                        [None if v is None else convert(v) for v in value]
                        if multiple
                        else convert(value)
                    )
        except (ValueError, TypeError, AttributeError, ArithmeticError):
            raise InvalidValue(
                f"The field {name} holds {_shown(value)}, which is not of its type."
            ) from None
        return record

    return converted if steps else None


def _builder(fields: Sequence[Field]) -> Convert:
    """Types and wraps in one pass, which looks at no plain field unless the record has one that is not declared."""
    declared, convert = (
        frozenset(field.name for field in fields).issuperset,
        _converter(fields, _builder),
    )
    if convert is None:
        return lambda plain: AdabasObject(plain) if declared(plain) else as_record(plain)
    return lambda plain: convert(AdabasObject(plain) if declared(plain) else as_record(plain))


def _coerced(record: dict[str, Any], fields: Sequence[Field], path: str) -> dict[str, Any]:
    for field in fields:
        value, name = record.get(field.name), path + field.name
        if value is None:
            continue
        if not field.multiple:
            record[field.name] = _one(value, field, name)
        elif isinstance(value, list):
            record[field.name] = [
                _one(each, field, f"{name}[{index}]") for index, each in enumerate(value)
            ]
        else:
            raise InvalidValue(
                f"The field {name} is declared multiple, but {_shown(value)} is not a list."
            )
    return record


def _one(value: Any, field: Field, name: str) -> Any:
    try:
        if value is None:
            return None
        if field.fields is not None and isinstance(value, dict):
            return _coerced(value, field.fields, f"{name}.")
        if field.fields is None and not isinstance(value, list | dict):
            typed = TYPES[field["type"]][1](value)
            return str(typed) if isinstance(typed, temporal.OutOfRange) else typed
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, binascii.Error):
        pass
    advice = f" Write it as {_EXAMPLES[field.type]}." if field.type in _EXAMPLES else ""
    raise InvalidValue(
        f"The field {name} is declared {field.type or 'a group'}, but holds {_shown(value)}.{advice}"
    )


def _shown(value: Any) -> str:
    return f"{value}" if isinstance(value, Decimal) else f"{value!r:.80}"


def aware(moment: datetime) -> datetime:
    """An event's time with no offset is in UTC."""
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
