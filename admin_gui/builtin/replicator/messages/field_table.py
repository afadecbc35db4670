"""Makes a layout from a field table, which a message may carry in the place of definitions."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntFlag
from functools import partial

from admin_gui.builtin.replicator.errors import BadDefinition
from admin_gui.builtin.replicator.images.layout import (
    Format,
    ImageCell,
    ImageField,
    ImageLayout,
    Meaning,
    PeriodicGroup,
    Repeat,
    Role,
    Sizing,
    Step,
    ValueAddress,
    check_length,
    is_small_whole_number,
)
from admin_gui.builtin.replicator.messages.elements import VERSION, Element

_ENTRY_BYTES = 64
_MAX_ENTRIES = 5000
_MAX_SCALE = 29
_HIGHEST_FIRST_INDEX = 191
#: The format code of an entry that stands for a group.
_GROUP = 0x00
_BINARY = 0x02
_FORMATS = {
    0x01: (Format.ALPHANUMERIC, Meaning.PLAIN),
    0x41: (Format.WIDE, Meaning.PLAIN),
    _BINARY: (Format.BINARY, Meaning.PLAIN),
    0x82: (Format.FIXED, Meaning.PLAIN),
    0x42: (Format.ALPHANUMERIC, Meaning.BYTES),
    0x03: (Format.PACKED, Meaning.PLAIN),
    0x04: (Format.UNPACKED, Meaning.PLAIN),
    0x05: (Format.FLOAT, Meaning.PLAIN),
    0x06: (Format.FLOAT, Meaning.PLAIN),
    0x13: (Format.PACKED, Meaning.NATURAL_DATE),
    0x23: (Format.PACKED, Meaning.NATURAL_TIME),
    0x10: (Format.UNPACKED, Meaning.DATE),
    0x20: (Format.UNPACKED, Meaning.TIME),
}


class _Kind(IntFlag):
    PERIODIC = 0x01
    MULTIPLE = 0x02
    COUNT = 0x04
    NULL_INDICATOR = 0x08


class _Handling(IntFlag):
    NOT_PASSED_ON = 0x01
    LIES_TOGETHER = 0x02
    OPTIMIZED = 0x10


@dataclass
class _Entry:
    role: Role
    field: ImageField
    handling: _Handling
    #: The occurrences of its periodic group, and its own as a multiple field.
    occurrences: range
    indexes: range


class FieldTable:
    """What one URBF says of a file."""

    def __init__(self, element: Element) -> None:
        """Raises `BadDefinition` or `BadData` if it cannot be used."""
        version = element.text(16, 2)
        if version != VERSION:
            raise BadDefinition(f"It has the version {version!r}, and only {VERSION} is known.")
        self.name = element.text(40, min(element.number(38, 2), 32))
        entries = list(_EntryReader().entries(element))
        self.layout = ImageLayout(_TableSteps(is_initial=False).of(entries))
        #: Only an initial state leaves out the occurrences that an optimized field does not have.
        self.initial_layout = self.layout
        if any(_Handling.OPTIMIZED in entry.handling for entry in entries):
            self.initial_layout = ImageLayout(_TableSteps(is_initial=True).of(entries))


def file_of(table: Element) -> tuple[int, int]:
    """Returns the database id and the file number that a field table is about."""
    return table.number(32, 4), table.number(36, 2)


def entries_of(table: Element) -> Iterator[Element]:
    """Gives a field table's entries, each as if it were an element."""
    data = table.data()
    count = table.number(80, 2)
    size = table.number(82, 2)
    if size < _ENTRY_BYTES or count * size > len(data) or not 0 < count <= _MAX_ENTRIES:
        raise BadDefinition(
            f"It has {count:,} entries of {size:,} bytes in {len(data):,} bytes. "
            f"From 1 to {_MAX_ENTRIES:,} entries of {_ENTRY_BYTES} bytes can be read."
        )
    for start in range(0, count * size, size):
        yield table._replace(content=data[start : start + size])


class _EntryReader:
    def __init__(self) -> None:
        self._groups: dict[str, PeriodicGroup] = {}
        self._latest_group = ""

    def entries(self, table: Element) -> Iterator[_Entry]:
        entries = [entry for entry in entries_of(table) if not entry.text(58, 2)]
        for entry in entries:
            if entry.number(4, 1) == _GROUP and entry.number(5, 1) & _Kind.PERIODIC:
                short_name = entry.text(2, 2)
                self._groups.setdefault(short_name, PeriodicGroup(short_name, _long_name(entry)))
        for entry in entries:
            kind = _Kind(entry.number(5, 1))
            if entry.number(4, 1) != _GROUP or (_Kind.COUNT in kind and entry.number(6, 2)):
                yield self._entry(entry, kind)
            elif _Kind.PERIODIC in kind:
                self._latest_group = entry.text(2, 2)

    def _entry(self, entry: Element, kind: _Kind) -> _Entry:
        handling = _Handling(entry.number(10, 1))
        role = Role.VALUE
        if _Kind.COUNT in kind:
            role = Role.COUNT
        elif _Kind.NULL_INDICATOR in kind:
            role = Role.NULL_INDICATOR
        elif _Handling.NOT_PASSED_ON in handling:
            role = Role.FILLER
        field = self._field(entry, kind, role)
        occurrences = range(1)
        indexes = range(1)
        if field.group:
            occurrences = _occurrences(entry, 12)
        if field.is_multiple:
            indexes = _occurrences(entry, 16 if field.group else 12)
        return _Entry(role, field, handling, occurrences, indexes)

    def _field(self, entry: Element, kind: _Kind, role: Role) -> ImageField:
        short_name = entry.text(2, 2)
        code = entry.number(4, 1) or _BINARY
        length = entry.number(6, 2)
        scale = entry.number(8, 2)
        if code not in _FORMATS or scale > _MAX_SCALE:
            raise BadDefinition(f"{short_name} has the format {code:02X} and the scale {scale}.")
        data_format, meaning = _FORMATS[code]
        if role in (Role.COUNT, Role.NULL_INDICATOR):
            if not is_small_whole_number(length, data_format):
                raise BadDefinition(f"The count or indicator of {short_name} is no whole number.")
            scale = 0
            meaning = Meaning.PLAIN
        if role is Role.NULL_INDICATOR and data_format is Format.BINARY:
            data_format = Format.FIXED
        check_length(short_name, length, data_format)
        return ImageField(
            short_name,
            _long_name(entry),
            data_format,
            length,
            scale,
            meaning,
            is_multiple=_Kind.MULTIPLE in kind and role is not Role.COUNT,
            group=self._group_of(entry, kind),
        )

    def _group_of(self, entry: Element, kind: _Kind) -> PeriodicGroup | None:
        short_name = entry.text(2, 2)
        group_name = entry.text(54, 2)
        if _Kind.PERIODIC not in kind and not group_name:
            return None
        group_name = group_name or self._latest_group
        if short_name in self._groups or short_name == group_name:
            return None  # it is the group's own count
        if not group_name:
            raise BadDefinition(f"{short_name} is periodic, but names no group.")
        return self._groups.get(group_name) or PeriodicGroup(group_name, group_name)


def _long_name(entry: Element) -> str:
    return entry.text(22, min(entry.number(20, 2), 32)) or entry.text(2, 2)


def _occurrences(entry: Element, at: int) -> range:
    count = entry.number(at, 2)
    first = entry.number(at + 2, 2) or 1
    if not count or first > _HIGHEST_FIRST_INDEX:
        raise BadDefinition(f"{entry.text(2, 2)} has {count} occurrences from number {first}.")
    return range(first, first + count)


class _TableSteps:
    def __init__(self, *, is_initial: bool) -> None:
        self._is_initial = is_initial
        self._counted: set[str] = set()

    def of(self, entries: Iterable[_Entry]) -> Iterator[Step]:
        for group, run in itertools.groupby(entries, lambda entry: entry.field.group):
            if group:
                yield from self._group(group, list(run))
            else:
                for entry in run:
                    yield from self._single(entry)

    def _is_optimized(self, entry: _Entry) -> bool:
        return self._is_initial and _Handling.OPTIMIZED in entry.handling

    def _single(self, entry: _Entry) -> Iterator[Step]:
        name = entry.field.short_name
        if entry.role is Role.COUNT:
            self._counted.add(name)
        if entry.field.is_multiple and self._is_optimized(entry):
            yield from self._count(name, entry.field.name)
            yield Repeat(ValueAddress(name), 1, lambda index: [_cell(entry, 0, index)])
        else:
            yield from _occurrence([entry], 0)

    def _group(self, group: PeriodicGroup, members: list[_Entry]) -> Iterator[Step]:
        runs = [members]
        if any(_Handling.LIES_TOGETHER in member.handling for member in members):
            runs = [[member] for member in members]
        is_optimized = any(map(self._is_optimized, members))
        if is_optimized and any(member.field.is_multiple for member in members):
            raise BadDefinition(
                f"{group.name} is optimized and holds a multiple field, whose form is not known."
            )
        for run in runs:
            if is_optimized:
                yield from self._count(*group)
                yield Repeat(ValueAddress(group.short_name), 1, partial(_occurrence, run))
                continue
            if len({member.occurrences for member in run}) > 1:
                raise BadDefinition(f"The fields of {group.name} differ in their occurrences.")
            for number in run[0].occurrences:
                yield from _occurrence(run, number)

    def _count(self, short_name: str, name: str) -> Iterator[ImageCell]:
        """Gives the count in front of what is optimized, unless it has an entry of its own."""
        if short_name not in self._counted:
            self._counted.add(short_name)
            field = ImageField(short_name, name, Format.BINARY, 1)
            yield ImageCell(Role.COUNT, ValueAddress(short_name), field, field.length)


def _occurrence(entries: Sequence[_Entry], number: int) -> Iterator[ImageCell]:
    for entry in entries:
        for index in entry.indexes:
            yield _cell(entry, number, index)


def _cell(entry: _Entry, occurrence: int, index: int) -> ImageCell:
    field = entry.field
    address = ValueAddress(field.short_name, occurrence, index)
    if field.length:
        return ImageCell(entry.role, address, field, field.length)
    return ImageCell(entry.role, address, field, 1, Sizing.PREFIX)
