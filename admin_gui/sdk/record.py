"""An Adabas record."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

_CONTAINERS = frozenset([dict, list])


class AdabasObject(dict[str, Any]):
    """A record, as a dict of its fields.

    A multiple field is a list, a group is an `AdabasObject`, and a periodic group a list of them.
    """

    __slots__ = ()

    def __str__(self) -> str:
        return "\n".join(_dump(self, level=1))


def as_record(plain: Mapping[str, Any]) -> AdabasObject:
    """Returns decoded JSON with each object, at any depth, as an `AdabasObject`."""
    record = AdabasObject(plain)
    for name, value in plain.items():
        value_type = type(value)
        if value_type is list:
            if value and not _CONTAINERS.isdisjoint(map(type, value)):
                record[name] = _with_records(value)
        elif value_type is dict:
            record[name] = as_record(value)
    return record


def _with_records(values: list[Any]) -> list[Any]:
    converted: list[Any] = []
    for value in values:
        if type(value) is dict:
            converted.append(as_record(value))
        elif type(value) is list:
            converted.append(_with_records(value))
        else:
            converted.append(value)
    return converted


def _dump(record: Mapping[str, Any], level: int) -> Iterator[str]:
    for name, value in record.items():
        if isinstance(value, Mapping):
            yield f"{level} {name}:"
            yield from _dump(value, level + 1)
        elif not isinstance(value, list):
            yield _value_line(level, name, value)
        elif value and all(isinstance(each, Mapping) for each in value):
            for index, occurrence in enumerate(value):
                yield f"{level} {name}[{index}]:"
                yield from _dump(occurrence, level + 1)
        else:
            yield f"{level} {name}"
            for index, each in enumerate(value):
                yield _value_line(level, f"[{index}]", each)


def _value_line(level: int, name: str, value: object) -> str:
    return f"{level} {name} {{class {type(value).__name__}}}: {value}"
