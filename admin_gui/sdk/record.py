"""An Adabas record."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any


class AdabasObject(dict[str, Any]):
    """A dict in which a multiple field is a list, a group an `AdabasObject` and a periodic group a list of them."""

    __slots__ = ()

    def __str__(self) -> str:
        return "\n".join(_dump(self, 1))


def as_record(plain: Mapping[str, Any]) -> AdabasObject:
    """Decoded JSON with each object, at any depth, as an `AdabasObject`."""
    record = AdabasObject(plain)
    for name, value in plain.items():
        kind = type(value)
        if kind is list:
            if value and not _NESTED.isdisjoint(map(type, value)):
                record[name] = _as_records(value)
        elif kind is dict:
            record[name] = as_record(value)
    return record


_NESTED = frozenset([dict, list])


def _as_records(values: list[Any]) -> list[Any]:
    return [
        as_record(v) if type(v) is dict else _as_records(v) if type(v) is list else v
        for v in values
    ]


def _dump(record: Mapping[str, Any], level: int) -> Iterator[str]:
    for name, value in record.items():
        if isinstance(value, Mapping):
            yield f"{level} {name}:"
            yield from _dump(value, level + 1)
        elif not isinstance(value, list):
            yield _line(level, name, value)
        elif value and all(isinstance(each, Mapping) for each in value):
            for index, occurrence in enumerate(value):
                yield f"{level} {name}[{index}]:"
                yield from _dump(occurrence, level + 1)
        else:
            yield f"{level} {name}"
            yield from (_line(level, f"[{index}]", each) for index, each in enumerate(value))


def _line(level: int, name: str, value: object) -> str:
    return f"{level} {name} {{class {type(value).__name__}}}: {value}"
