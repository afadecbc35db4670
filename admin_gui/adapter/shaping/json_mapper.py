"""Maps a declared file's records from JSON to JSON, which is the fast way for most events.

msgspec reads each record into a struct whose class has the source's names. The struct then takes a
class with the same members under the new names, which is ten times as fast as a copy, and msgspec
writes it. A value that stays as it is, is never decoded. Each step is done for many records before
the next, which the processor does faster than all steps for each record.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from functools import partial
from itertools import chain, compress
from operator import attrgetter
from typing import Any, NamedTuple, TypedDict

import msgspec
from msgspec import UNSET, Raw

from admin_gui.adapter.shaping.record_mapper import Record, RecordMapper
from admin_gui.model.shaping.condition import Condition
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.field import Field
from admin_gui.sdk.field_types import FIELD_TYPES
from admin_gui.sdk.schema import Schema

#: Gives for each record what the target gets, or None where the slow way must decide.
JsonMapper = Callable[[list[Raw]], list[Raw | None]]
#: Changes some structs in place.
_Step = Callable[[list[Any]], None]
_Convert = Callable[[Any], Any]
#: JSON holds these types itself.
_TYPES_OF_JSON = ("string", "integer", "boolean")
_encode = msgspec.json.Encoder(decimal_format="number").encode


class _Plan(NamedTuple):
    """Says as which type a record or a field is read, and what is then done to the structs."""

    source_type: Any
    steps: list[_Step]


def json_mapper(
    schema: Schema, mapper: RecordMapper, condition: Condition | None
) -> JsonMapper | None:
    """Returns a function that does what `mapper.mapped` does, or None if there is no fast way.

    The function gives None for a record that does not match the condition, or that has a field
    which is not declared. It gives None for all if it cannot judge or convert one.
    """
    if not schema.fields:
        return None
    try:
        source_type, steps = _group_plan(mapper, schema.fields)
    except ValueError:
        return None
    decode = msgspec.json.Decoder(source_type, float_hook=Decimal).decode
    read_part = _part_reader(schema, condition.fields if condition else ())

    def map_all(records: Iterable[Raw]) -> list[Raw | None]:
        structs, odd_places = _decode_each(decode, records)
        for step in steps:
            step(structs)
        mapped: list[Raw | None] = [*map(Raw, map(_encode, structs))]
        for place in odd_places:
            mapped.insert(place, None)
        return mapped

    def map_matching(records: list[Raw]) -> list[Raw | None]:
        try:
            if condition is None:
                return map_all(records)
            verdicts = [*map(condition.matches, map(read_part, records))]
            mapped = map_all(compress(records, verdicts))
        except (msgspec.DecodeError, AdminError):
            return [None] * len(records)  # the slow way copes, or says what is wrong
        if len(mapped) == len(records):
            return mapped
        remaining = iter(mapped)
        return [next(remaining) if is_match else None for is_match in verdicts]

    return map_matching


def _decode_each(
    decode: Callable[[Raw], Any], records: Iterable[Raw]
) -> tuple[list[Any], list[int]]:
    """Returns the structs of the records that fit their type, and the places of the others."""
    structs: list[Any] = []
    odd_places: list[int] = []
    for place, record in enumerate(records):
        try:
            structs.append(decode(record))
        except msgspec.DecodeError:
            odd_places.append(place)
    return structs, odd_places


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


def _group_plan(mapper: RecordMapper, fields: Sequence[Field]) -> _Plan:
    """Raises `ValueError` for what only `RecordMapper` can do."""
    members = []
    source_names = {}
    given_names = {}
    steps = []
    for number, field in enumerate(fields):
        attribute = f"f{number}"
        plan = _field_plan(mapper, field, attribute)
        members.append((attribute, plan.source_type, UNSET))
        steps += plan.steps
        source_names[attribute] = field.name
        for name in mapper.given_names(field.name):
            given_names[attribute] = name
    # What is left out is never written, but msgspec wants a name for it that no other field has.
    padding = "_" * max(map(len, given_names.values()), default=0)
    given_names = {attribute: padding + attribute for attribute in source_names} | given_names
    steps.append(partial(_rename, _struct_type(members, given_names)))
    return _Plan(_struct_type(members, source_names), steps)


def _field_plan(mapper: RecordMapper, field: Field, attribute: str) -> _Plan:
    if not mapper.given_names(field.name):
        return _Plan(Raw, [partial(_leave_out, attribute)])
    if mapper.rule(field.name).columns:
        raise ValueError
    convert = mapper.converter(field.name)
    if convert is None:
        return _Plan(Raw, [])
    if field.fields is None:
        return _Plan(Any, [partial(_convert, attribute, _after_reading(field, convert))])
    group = _group_plan(mapper.group(field.name), field.fields)
    source_type = group.source_type | None
    if field.multiple:
        list_type: Any = list
        source_type = list_type[source_type] | None
    return _Plan(source_type, [partial(_within_groups, attribute, field.multiple, group.steps)])


def _after_reading(field: Field, convert: _Convert) -> _Convert:
    """Returns a function that gives a value of JSON its field's type, and then converts it."""
    if field.type in _TYPES_OF_JSON:
        return convert
    read = FIELD_TYPES[field["type"]].convert
    if field.multiple:
        return lambda values: convert([None if each is None else read(each) for each in values])
    return lambda value: convert(read(value))


def _struct_type(members: list[Any], json_names: dict[str, str]) -> Any:
    if any(map(_is_escaped, json_names.values())):
        raise ValueError
    return msgspec.defstruct(
        "Record", members, rename=json_names, forbid_unknown_fields=True, gc=False
    )


# The steps


def _leave_out(attribute: str, structs: list[Any]) -> None:
    for struct in structs:
        setattr(struct, attribute, UNSET)


def _convert(attribute: str, convert: _Convert, structs: list[Any]) -> None:
    for struct in structs:
        value = getattr(struct, attribute)
        if value is not None and value is not UNSET:
            setattr(struct, attribute, convert(value))


def _within_groups(
    attribute: str, is_multiple: bool, steps: list[_Step], structs: list[Any]
) -> None:
    present = filter(None, map(attrgetter(attribute), structs))
    if is_multiple:
        present = filter(None, chain.from_iterable(present))
    groups = [*present]
    for step in steps:
        step(groups)


def _rename(given_type: Any, structs: list[Any]) -> None:
    for struct in structs:
        struct.__class__ = given_type
