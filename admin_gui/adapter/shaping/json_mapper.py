"""Maps a declared file's records from JSON to JSON, which is the fast way for most events.

msgspec reads a record into a struct under the source's names, and writes one under the new names.
A value that stays as it is, is never decoded.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from functools import partial
from itertools import starmap
from typing import Any, NamedTuple, TypedDict

import msgspec
from msgspec import UNSET, Raw
from msgspec.structs import astuple

from admin_gui.adapter.shaping.record_mapper import Record, RecordMapper
from admin_gui.model.shaping.condition import Condition
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.field import Field
from admin_gui.sdk.field_types import FIELD_TYPES
from admin_gui.sdk.schema import Schema

_Convert = Callable[[Any], Any]
#: JSON holds these types itself.
_TYPES_OF_JSON = ("string", "integer", "boolean")
_encode = msgspec.json.Encoder(decimal_format="number").encode


class _Group(NamedTuple):
    """A record, or a group in it."""

    source_type: Any
    #: From a struct of that type to the one that the target gets.
    convert: _Convert
    #: Does that for a list of them, if it has a quicker way than one by one.
    convert_all: _Convert | None = None


def json_mapper(
    schema: Schema, mapper: RecordMapper, condition: Condition | None
) -> Callable[[Raw], Raw | None] | None:
    """Returns a function that does what `mapper.mapped` does, or None if there is no fast way.

    The function gives None for a record that does not match the condition, and for one that it
    cannot map, as with a field that is not declared.
    """
    if not schema.fields:
        return None
    try:
        source_type, convert, _ = _group(mapper, schema.fields)
    except ValueError:
        return None
    decode = msgspec.json.Decoder(source_type, float_hook=Decimal).decode
    read_part = _part_reader(schema, condition.fields if condition else ())

    def map_matching(json: Raw) -> Raw | None:
        try:
            if condition is None or condition.matches(read_part(json)):
                return Raw(_encode(convert(decode(json))))
        except (msgspec.DecodeError, AdminError):
            pass  # the slow way copes, or says what is wrong
        return None

    return map_matching


def _part_reader(schema: Schema, paths: Iterable[str]) -> Callable[[Raw], Record]:
    """Returns a function that decodes a record, with at least the fields at some paths."""
    by_name = {field.name.casefold(): field for field in schema.fields or ()}
    wanted = {}
    for path in paths:
        field = by_name.get(path.partition(".")[0].casefold())
        if field is None or not _is_ready_in_json(field) or _is_escaped(field.name):
            return schema.decode
        wanted[field.name] = Any
    make_type: Any = TypedDict
    return msgspec.json.Decoder(make_type("Part", wanted, total=False), float_hook=Decimal).decode


def _is_ready_in_json(field: Field) -> bool:
    if field.fields is None:
        return field.type in _TYPES_OF_JSON
    return all(map(_is_ready_in_json, field.fields))


def _is_escaped(name: str) -> bool:
    """msgspec matches no name that JSON escapes."""
    return b"\\" in _encode(name)


def _group(mapper: RecordMapper, fields: Sequence[Field]) -> _Group:
    """Raises `ValueError` for what only `RecordMapper` can do."""
    kept = [field for field in fields if mapper.given_names(field.name)]
    dropped = [field for field in fields if not mapper.given_names(field.name)]
    source_members = {}
    given_members = {}
    steps = []
    for index, field in enumerate(kept):
        if mapper.rule(field.name).columns:
            raise ValueError
        source_members[field.name], convert = _member(mapper, field)
        given_members[mapper.given_names(field.name)[0]] = Any
        if convert:
            steps.append((index, convert))
    source_members |= {field.name: Raw for field in dropped}
    given_type = _struct_type(given_members)
    count = len(kept)

    def convert_group(group: Any) -> Any:
        values = [*astuple(group)]
        if dropped:
            del values[count:]
        for index, convert in steps:
            value = values[index]
            if value is not None and value is not UNSET:
                values[index] = convert(value)
        return given_type(*values)

    def rename_group(group: Any) -> Any:
        return given_type(*astuple(group))

    def rename_all(groups: list[Any]) -> list[Any]:
        try:
            return [*starmap(given_type, map(astuple, groups))]
        except TypeError:  # an occurrence is null
            return _converted_each(rename_group, groups)

    if steps or dropped:
        return _Group(_struct_type(source_members), convert_group)
    return _Group(_struct_type(source_members), rename_group, rename_all)


def _member(mapper: RecordMapper, field: Field) -> tuple[Any, _Convert | None]:
    """Returns the type as which a field is read, and what changes its value."""
    convert = mapper.converter(field.name)
    if convert is None:
        return Raw, None
    if field.type in _TYPES_OF_JSON:
        return Any, convert
    if field.fields is None:
        read = FIELD_TYPES[field["type"]].convert
        single = _Group(Any, lambda value: convert(read(value)))
    else:
        single = _group(mapper.group(field.name), field.fields)
    single_type = single.source_type | None if field.fields is not None else Any
    if not field.multiple:
        return single_type, single.convert
    list_type: Any = list
    convert_all = single.convert_all or partial(_converted_each, single.convert)
    return list_type[single_type] | None, convert_all


def _converted_each(convert: _Convert, values: list[Any]) -> list[Any]:
    return [None if value is None else convert(value) for value in values]


def _struct_type(types_by_name: dict[str, Any]) -> Any:
    if any(map(_is_escaped, types_by_name)):
        raise ValueError
    json_names = {f"f{number}": name for number, name in enumerate(types_by_name)}
    members = [(attribute, types_by_name[name], UNSET) for attribute, name in json_names.items()]
    return msgspec.defstruct(
        "Record", members, rename=json_names, forbid_unknown_fields=True, gc=False
    )
