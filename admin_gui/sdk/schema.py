"""A file's declared fields: checks a record against them, and gives its values their types.

A record is *canonical* when `Schema.check` takes it, or `Schema.canonical` has returned it.
The journal holds nothing else, so a target need not check again. Every record passes through
here, so the functions for one schema are put together once, when it is made.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any

import msgspec

from admin_gui.sdk.declared_fields import MAX_DEPTH, MAX_FIELDS
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.field import Field
from admin_gui.sdk.field_types import FIELD_TYPES, Convert
from admin_gui.sdk.finer_times import fields_with_times
from admin_gui.sdk.mapped_field import MappedField
from admin_gui.sdk.record import AdabasObject, as_record
from admin_gui.sdk.record_checks import (
    coerce_record,
    may_have_huge_exponent,
    refuse_beyond_limits,
    shown,
)

#: JSON no longer than this cannot have too many members, as the shortest is `"":0,`.
_SHORT_RECORD_BYTES = 5 * MAX_FIELDS
#: Canonical JSON holds these types itself.
_TYPES_OF_JSON = ("string", "integer", "boolean")

#: Decodes JSON so that no number ever passes through a float.
decode_exactly: Callable[[Any], Any] = msgspec.json.Decoder(float_hook=Decimal).decode
_decode_object = msgspec.json.Decoder(dict[str, Any], float_hook=Decimal).decode


class Schema:
    """Checks and decodes the records of one file. With no fields, types follow from the values."""

    def __init__(self, fields: Sequence[Field] | None = None, key: Sequence[str] = ()) -> None:
        self.fields = fields
        self.key = key
        #: See `Event.mapped_fields`.
        self.mapped_fields: Mapping[str, MappedField] = {}
        self.fields_with_times = fields_with_times(fields or ())
        #: Raises `msgspec.DecodeError` or `ValueError` for JSON that is not canonical.
        self.check: Callable[[Any], object] = _check_undeclared
        #: From canonical JSON to a plain dict of typed values.
        self.decode: Callable[[Any], dict[str, Any]] = decode_exactly
        #: The same, as an `AdabasObject`.
        self.record: Callable[[Any], AdabasObject] = _after_decoding(as_record)
        if not fields:
            return
        self.check = msgspec.json.Decoder(_struct_type(fields)).decode
        if _has_float(fields):
            self.check = _refusing_huge_exponents(self.check)
        self.record = _after_decoding(_record_builder(fields))
        convert = _plain_converter(fields)
        if convert:
            self.decode = _after_decoding(convert)

    def canonical(self, record: Any, member: str) -> dict[str, Any]:
        """Returns any decoded record with its values in their types, or raises `InvalidValue`.

        `member` is where the event has the record: `data` or `before`.
        """
        if not isinstance(record, dict):
            raise InvalidValue(f'"{member}" must be an object.')
        refuse_beyond_limits(record, self.fields or ())
        coerce_record(record, self.fields or ())
        return record


def _after_decoding(convert: Convert) -> Convert:
    return lambda json: convert(decode_exactly(json))


def _check_undeclared(json: Any) -> None:
    record = _decode_object(json)
    text = bytes(json)
    may_be_too_wide = len(text) > _SHORT_RECORD_BYTES
    may_be_too_deep = text.count(b"{") + text.count(b"[") > MAX_DEPTH
    if may_be_too_wide or may_be_too_deep:
        refuse_beyond_limits(record, ())


def _has_float(fields: Sequence[Field]) -> bool:
    return any(field.type == "float" or _has_float(field.fields or ()) for field in fields)


def _refusing_huge_exponents(check: Callable[[Any], object]) -> Callable[[Any], None]:
    """The check reads a fraction as a float, where a target reads it as a decimal first."""

    def check_with_floats(json: Any) -> None:
        check(json)
        if may_have_huge_exponent(bytes(json)):
            _decode_object(json)

    return check_with_floats


def _struct_type(fields: Sequence[Field]) -> type:
    """Returns a type as which msgspec decodes a canonical record, and no other."""
    members = []
    json_names = {}
    for number, field in enumerate(fields):
        # msgspec cannot match a name that JSON must escape. Such a field counts as unknown, so
        # its record takes the slow way.
        if b"\\" in msgspec.json.encode(field.name):
            continue
        attribute = f"f{number}"
        json_names[attribute] = field.name
        members.append((attribute, _member_type(field), None))
    return msgspec.defstruct(
        "Record", members, rename=json_names, forbid_unknown_fields=True, gc=False
    )


def _member_type(field: Field) -> Any:
    if field.fields is None:
        single: Any = FIELD_TYPES[field["type"]].canonical
    else:
        single = _struct_type(field.fields)
    if field.multiple:
        return list[single | None] | None
    return single | None


def _plain_converter(fields: Sequence[Field]) -> Convert | None:
    """Returns a function that types a plain dict's values, or None if JSON has done that."""
    return _converter(fields, for_group=_plain_converter)


def _record_builder(fields: Sequence[Field]) -> Convert:
    """Returns a function that types a plain dict's values and wraps it, in one pass.

    It looks at no plain field, unless the record has one that is not declared.
    """
    has_only_declared = frozenset(field.name for field in fields).issuperset
    convert = _converter(fields, for_group=_record_builder)

    def build(plain: dict[str, Any]) -> Any:
        record = AdabasObject(plain) if has_only_declared(plain) else as_record(plain)
        if convert is None:
            return record
        return convert(record)

    return build


def _converter(
    fields: Sequence[Field], for_group: Callable[[Sequence[Field]], Convert | None]
) -> Convert | None:
    """Returns a function that converts just the fields that need it, or None if none does."""
    steps = []
    for field in fields:
        convert = _value_converter(field) if field.fields is None else for_group(field.fields)
        if convert:
            steps.append((field.name, convert, field.multiple))
    if not steps:
        return None

    def convert_record(record: dict[str, Any]) -> dict[str, Any]:
        try:
            for name, convert, is_multiple in steps:
                value = record.get(name)
                if value is None:
                    continue
                if is_multiple:
                    record[name] = [None if each is None else convert(each) for each in value]
                else:
                    record[name] = convert(value)
        except (ValueError, TypeError, AttributeError, ArithmeticError):
            raise InvalidValue(
                f"The field {name} holds {shown(value)}, which is not of its type."
            ) from None
        return record

    return convert_record


def _value_converter(field: Field) -> Convert | None:
    if field.type in _TYPES_OF_JSON:
        return None
    if field.type == "decimal":
        # The value is canonical, and needs none of the checks of the type's own function.
        return Decimal
    return FIELD_TYPES[field["type"]].convert
