"""Makes the function that puts a record together from the bytes of an image's cells."""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import time
from typing import Any, TypeAlias

from admin_gui.builtin.replicator.images.cutting import bad_cell
from admin_gui.builtin.replicator.images.layout import (
    ImageCell,
    ImageField,
    ImageLayout,
    Meaning,
    PeriodicGroup,
    Role,
    ValueAddress,
)
from admin_gui.builtin.replicator.images.values import Converter

Pieces: TypeAlias = tuple[bytes, ...]
#: A function, and what it is given of the pieces: one of them, or all.
_Reading: TypeAlias = tuple[Converter, int | slice]

_ALL = slice(None)
_ABSENT: _Reading = (lambda _: None, _ALL)


class Assembly:
    """Works out once, for one sequence of cells, where each value of a record comes from."""

    def __init__(
        self,
        layout: ImageLayout,
        cells: Sequence[ImageCell],
        converter_for: Callable[[ImageCell], Converter],
    ) -> None:
        self._fields = layout.fields.values()
        self._cells = cells
        self._converter_for = converter_for
        self._indexes: dict[tuple[Role, ValueAddress], int] = {}
        #: The highest occurrence of each field, and the highest index in each occurrence.
        self._last_occurrence: dict[str, int] = defaultdict(int)
        self._last_index: dict[ValueAddress, int] = defaultdict(int)
        for index, cell in enumerate(cells):
            self._note(index, cell)

    def _note(self, index: int, cell: ImageCell) -> None:
        earlier = self._indexes.setdefault((cell.role, cell.address), index)
        if cell.size > self._cells[earlier].size:  # a buffer may ask twice for a value
            self._indexes[cell.role, cell.address] = index
        if cell.role is Role.FILLER:
            return
        name, occurrence, value_index = cell.address
        self._last_occurrence[name] = max(self._last_occurrence[name], occurrence)
        values = ValueAddress(name, occurrence)
        self._last_index[values] = max(self._last_index[values], value_index)

    def record_reader(self) -> Callable[[Pieces], dict[str, Any]]:
        """Returns the function that gives the record."""
        readings: dict[str, _Reading] = {}
        for field in self._fields:
            if field.group is None:
                readings[field.name] = self._field(field, 0)
            elif field.group.name not in readings:
                readings[field.group.name] = self._group(field.group)
        return _dict_reader(readings)

    def _field(self, field: ImageField, occurrence: int) -> _Reading:
        address = ValueAddress(field.short_name, occurrence)
        if not field.is_multiple:
            return self._value(address)
        last = self._last_index[address]
        values = [self._value(address._replace(value_index=index)) for index in range(1, last + 1)]
        return self._list(address, values, last, _emptiness_test([field], operator.not_))

    def _group(self, group: PeriodicGroup) -> _Reading:
        members = [field for field in self._fields if field.group == group]
        ranges = [self._last_occurrence[member.short_name] for member in members]
        occurrences: list[_Reading] = []
        for occurrence in range(1, max(ranges) + 1):
            readings = {member.name: self._field(member, occurrence) for member in members}
            occurrences.append((_dict_reader(readings), _ALL))
        is_empty = _emptiness_test(members, lambda values: not any(values.values()))
        return self._list(ValueAddress(group.short_name), occurrences, min(ranges), is_empty)

    def _value(self, address: ValueAddress) -> _Reading:
        index = self._indexes.get((Role.VALUE, address))
        if index is None:
            return _ABSENT
        convert = self._converter_for(self._cells[index])
        indicator_index = self._indexes.get((Role.NULL_INDICATOR, address))
        if indicator_index is None:
            return convert, index
        indicator = self._cells[indicator_index]
        indicator_of = self._converter_for(indicator)

        def read(pieces: Pieces) -> Any:
            state = indicator_of(pieces[indicator_index])
            if state == 0:
                return convert(pieces[index])
            if state != -1:
                raise bad_cell(indicator, pieces[indicator_index], "is neither 0 nor -1")
            return None

        return read, _ALL

    def _list(
        self,
        counted: ValueAddress,
        items: list[_Reading],
        most: int,
        is_empty: Callable[[Any], bool],
    ) -> _Reading:
        count_index = self._indexes.get((Role.COUNT, counted))
        if count_index is None:
            return _uncounted_reader(items, is_empty), _ALL
        count_cell = self._cells[count_index]
        count_of = self._converter_for(count_cell)

        def read(pieces: Pieces) -> list[Any]:
            count = count_of(pieces[count_index])
            if not 0 <= count <= most:
                fault = (
                    f"is {count}, but the layout's range ends at {most}, so occurrences were "
                    "cut off. Widen the range, in the subscription and here"
                )
                raise bad_cell(count_cell, pieces[count_index], fault)
            return [convert(pieces[which]) for convert, which in items[:count]]

        return read, _ALL


def _dict_reader(readings: dict[str, _Reading]) -> Callable[[Pieces], dict[str, Any]]:
    members = [(name, convert, which) for name, (convert, which) in readings.items()]
    return lambda pieces: {name: convert(pieces[which]) for name, convert, which in members}


def _uncounted_reader(items: list[_Reading], is_empty: Callable[[Any], bool]) -> Converter:
    def read(pieces: Pieces) -> list[Any]:
        values = [convert(pieces[which]) for convert, which in items]
        while values and is_empty(values[-1]):
            values.pop()
        return values

    return read


def _emptiness_test(
    fields: Sequence[ImageField], quick_test: Callable[[Any], bool]
) -> Callable[[Any], bool]:
    """Returns the quick test, unless Python takes the empty value of a field for true."""
    for field in fields:
        if field.holds_bytes or field.keeps_blanks or field.meaning is Meaning.TIME:
            return _is_empty
    return quick_test


def _is_empty(value: Any) -> bool:
    """Tells whether a value is one with which a range is filled up."""
    if isinstance(value, dict):
        return all(map(_is_empty, value.values()))
    if isinstance(value, bytes):
        return not value.strip(b"\0")
    if isinstance(value, str):
        return not value.strip(" ")
    return not value or value == time.min
