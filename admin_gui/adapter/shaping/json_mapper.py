"""Maps a declared file's records from JSON to JSON, which is the fast way for most events.

msgspec reads a record into a struct under the source's names, and writes one under the new names.
A value that stays as it is, is never decoded.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple, TypedDict

import msgspec
from msgspec import UNSET, Raw
from msgspec.structs import astuple

from admin_gui.adapter.shaping.record_mapper import Record, RecordMapper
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


def json_mapper(mapper: RecordMapper, fields: Sequence[Field]) -> Callable[[Raw], Raw] | None:
    """Returns a function that does what `mapper.mapped` does, or None if there is no fast way.

    The function raises `msgspec.DecodeError` for a record with a field that is not declared.
    """
    try:
        source_type, convert = _group(mapper, fields)
    except ValueError:
        return None
    decode = msgspec.json.Decoder(source_type, float_hook=Decimal).decode
    return lambda json: Raw(_encode(convert(decode(json))))


def part_reader(schema: Schema, paths: Iterable[str]) -> Callable[[Raw], Record]:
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
        values = [*astuple(group)[:count]]
        for index, convert in steps:
            value = values[index]
            if value is not None and value is not UNSET:
                values[index] = convert(value)
        return given_type(*values)

    def rename_group(group: Any) -> Any:
        return given_type(*astuple(group))

    return _Group(_struct_type(source_members), convert_group if steps or dropped else rename_group)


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
    convert_single = single.convert
    list_type: Any = list

    def convert_each(values: list[Any]) -> list[Any]:
        return [None if value is None else convert_single(value) for value in values]

    return list_type[single_type] | None, convert_each


def _struct_type(types_by_name: dict[str, Any]) -> Any:
    if any(map(_is_escaped, types_by_name)):
        raise ValueError
    json_names = {f"f{number}": name for number, name in enumerate(types_by_name)}
    members = [(attribute, types_by_name[name], UNSET) for attribute, name in json_names.items()]
    return msgspec.defstruct(
        "Record", members, rename=json_names, forbid_unknown_fields=True, gc=False
    )
