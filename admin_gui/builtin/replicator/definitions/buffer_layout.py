"""Makes a layout from a format buffer and an FDT, with the names, scales and dates of a DDM."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from admin_gui.builtin.replicator.definitions.buffer_items import (
    BufferItem,
    Occurrences,
    buffer_items,
)
from admin_gui.builtin.replicator.definitions.ddm import Ddm
from admin_gui.builtin.replicator.definitions.fdt import Fdt, FdtField
from admin_gui.builtin.replicator.definitions.text import errors_at
from admin_gui.builtin.replicator.errors import BadDefinition
from admin_gui.builtin.replicator.images.layout import (
    NO_WHOLE_NUMBERS,
    TEXT_FORMATS,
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
    filler,
    is_small_whole_number,
)

#: The length and format of a count, a null indicator and a length, unless the buffer gives others.
_USUAL_FORMS = {
    Role.COUNT: (1, Format.BINARY),
    Role.NULL_INDICATOR: (2, Format.FIXED),
    Role.LENGTH: (4, Format.BINARY),
}


def buffer_layout(buffer: str, fdt: Fdt | None, ddm: Ddm | None = None) -> ImageLayout:
    """Returns the layout, or raises `BadDefinition` with the item.

    A DDM does without an FDT only if the buffer spells out every length and format.
    """
    if fdt is not None and ddm is not None:
        ddm.check_fits(fdt)
    if fdt is None and ddm is not None:
        fdt = ddm.as_fdt()
    if fdt is None:
        raise BadDefinition("It needs the file's FDT.")
    return ImageLayout(_BufferSteps(fdt, ddm or Ddm("")).of(buffer_items(buffer)))


class _BufferSteps:
    def __init__(self, fdt: Fdt, ddm: Ddm) -> None:
        self._fdt = fdt
        self._ddm = ddm
        #: A multiple field with no index stands for its next value.
        self._mentions: Counter[str] = Counter()

    def of(self, items: Iterable[BufferItem]) -> Iterator[Step]:
        for item in items:
            with errors_at(item.place):
                yield from self._item(item)

    def _item(self, item: BufferItem) -> Iterable[Step]:
        if item.role is Role.FILLER:
            return [filler(item.length or 0)]
        stored = self._fdt.named(item.name)
        if item.role is Role.COUNT:
            return self._count(item, stored)
        if stored.is_group or item.last_name:
            return self._several(item, stored)
        cell = self._cell(item, stored)
        if stored.is_multiple:
            return self._multiple(item, stored, cell)
        return self._occurrences(item, stored, [cell])

    def _count(self, item: BufferItem, stored: FdtField) -> Iterable[Step]:
        if stored.is_multiple:
            return self._occurrences(item, stored, [self._cell(item, stored)])
        if stored.periodic_group is None or item.outer or item.inner:
            raise BadDefinition("Only a multiple field or a periodic group has a count.")
        return [self._cell(item, self._fdt.fields[stored.periodic_group])]

    def _several(self, item: BufferItem, stored: FdtField) -> Iterable[Step]:
        if item.role is not Role.VALUE or item.length is not None or item.format or item.meaning:
            raise BadDefinition("A group or a series takes no length, format or indicator.")
        if item.last_name:
            members = self._fdt.series(stored, self._fdt.named(item.last_name))
        else:
            members = self._fdt.members(stored)
        if not members:
            raise BadDefinition("The group has no fields.")
        for member in members:
            if member.is_multiple or member.periodic_group != stored.periodic_group:
                raise BadDefinition(f"It includes {member.name}, which needs an item of its own.")
        return self._occurrences(item, stored, [self._cell(item, member) for member in members])

    def _occurrences(
        self, item: BufferItem, stored: FdtField, cells: list[ImageCell]
    ) -> Iterable[Step]:
        if item.inner or (item.outer and stored.periodic_group is None):
            raise BadDefinition(f"{stored.name} has no such occurrences.")
        return _in_group(item, stored, lambda number: [_at(cell, number, 0) for cell in cells])

    def _multiple(self, item: BufferItem, stored: FdtField, cell: ImageCell) -> Iterable[Step]:
        if stored.periodic_group:
            wanted = item.inner
        elif item.inner:
            wanted = None
        elif item.outer:
            wanted = item.outer
        else:
            number = self._mentions[stored.name] + 1
            wanted = Occurrences(number, number)
        if wanted is None:
            example = f"{stored.name}1(1-5)" if stored.periodic_group else f"{stored.name}1-5"
            raise BadDefinition(f"Say which values of {stored.name}, such as {example}.")
        if item.role is Role.VALUE:
            self._mentions[stored.name] = wanted.last or 0

        def values_in(occurrence: int) -> Iterable[Step]:
            counted = ValueAddress(stored.name, occurrence)
            return _repeated(counted, wanted, lambda index: [_at(cell, occurrence, index)])

        return _in_group(item, stored, values_in)

    def _cell(self, item: BufferItem, stored: FdtField) -> ImageCell:
        address = ValueAddress(stored.name)
        if item.role is not Role.VALUE:
            field = self._number_field(item, stored)
            return ImageCell(item.role, address, field, field.length)
        field = self._value_field(item, stored)
        if item.has_length_item:
            return ImageCell(item.role, address, field, 0, Sizing.LENGTH_CELL)
        if field.length:
            return ImageCell(item.role, address, field, field.length)
        return ImageCell(item.role, address, field, stored.prefix_size, Sizing.PREFIX)

    def _number_field(self, item: BufferItem, stored: FdtField) -> ImageField:
        usual_length, usual_format = _USUAL_FORMS[item.role]
        length = usual_length if item.length is None else item.length
        data_format = item.format or usual_format
        if item.role is Role.NULL_INDICATOR and data_format is Format.BINARY:
            data_format = Format.FIXED
        if not is_small_whole_number(length, data_format):
            raise BadDefinition("It must be a whole number of 1 to 8 bytes.")
        return ImageField(stored.name, self._long_name(stored), data_format, length)

    def _value_field(self, item: BufferItem, stored: FdtField) -> ImageField:
        length = stored.length if item.length is None else item.length
        data_format = item.format or stored.format
        if length is None or data_format is None:
            raise BadDefinition(f"Without an FDT, {stored.name} needs its length and format.")
        check_length(stored.name, length, data_format)
        described = self._ddm.field_for(stored)
        scale = described.scale if described else 0
        meaning = item.meaning or stored.meaning
        if described and not meaning:
            meaning = described.meaning
        is_logical = meaning is Meaning.LOGICAL
        if (scale or meaning) and not is_logical and data_format in NO_WHOLE_NUMBERS:
            raise BadDefinition(
                f"{stored.name} has a scale or is a date, which the format {data_format} "
                "does not hold. Check that the DDM is this file's."
            )
        if "NV" in stored.options and data_format in TEXT_FORMATS and not is_logical:
            meaning = Meaning.BYTES  # it is never converted, so no code page tells what it says
        group = None
        if stored.periodic_group:
            group_name = self._long_name(self._fdt.fields[stored.periodic_group])
            group = PeriodicGroup(stored.periodic_group, group_name)
        return ImageField(
            stored.name,
            self._long_name(stored),
            data_format,
            length,
            scale,
            meaning,
            is_multiple=stored.is_multiple,
            group=group,
            is_high_byte_first="HF" in stored.options,
            keeps_blanks="NB" in stored.options and not length,
        )

    def _long_name(self, stored: FdtField) -> str:
        described = self._ddm.field_for(stored)
        return described.name if described else stored.name


def _at(cell: ImageCell, occurrence: int, index: int) -> ImageCell:
    address = ValueAddress(cell.address.short_name, occurrence, index)
    return ImageCell(cell.role, address, cell.field, cell.size, cell.sizing)


def _in_group(
    item: BufferItem, stored: FdtField, steps_of: Callable[[int], Iterable[Step]]
) -> Iterable[Step]:
    """Repeats the steps for the item's occurrences, if the field is in a periodic group."""
    if stored.periodic_group is None:
        return steps_of(0)
    if item.outer is None:
        raise BadDefinition(f"Say which occurrences of {stored.name}, such as {stored.name}1-5.")
    return _repeated(ValueAddress(stored.periodic_group), item.outer, steps_of)


def _repeated(
    counted: ValueAddress, wanted: Occurrences, steps_of: Callable[[int], Iterable[Step]]
) -> Iterator[Step]:
    if wanted.last is None:
        yield Repeat(counted, wanted.first, steps_of)
        return
    for number in range(wanted.first, wanted.last + 1):
        yield from steps_of(number)
