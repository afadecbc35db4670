"""Cuts an image into its cells, where counts and lengths in it say how."""

from __future__ import annotations

from collections.abc import Iterable

from admin_gui.builtin.replicator.errors import BadData, shown_bytes
from admin_gui.builtin.replicator.images.layout import (
    MAX_CELLS,
    Format,
    ImageCell,
    ImageLayout,
    Meaning,
    Repeat,
    Role,
    Sizing,
    Step,
    ValueAddress,
)
from admin_gui.builtin.replicator.images.values import BAD_VALUE, DataCoding, converter_of

_ADVICE = "Check that the format buffer and the FDT are the subscription's."


def cell_value(cell: ImageCell, data: bytes, coding: DataCoding) -> object:
    """Returns what a cell's bytes stand for, or raises `BadData` that names the field."""
    if cell.role is Role.FILLER:
        return None
    convert = converter_of(cell.field, coding)
    try:
        return convert(data)
    except BAD_VALUE:
        raise bad_cell(cell, data, f"is no {_expected(cell)}") from None


def bad_cell(cell: ImageCell, data: bytes, fault: str) -> BadData:
    """Returns the error about one cell."""
    return BadData(f"The {_named(cell)} {fault}. Its bytes: {shown_bytes(data)}.")


def _named(cell: ImageCell) -> str:
    if cell.role is Role.VALUE:
        return f"field {cell.label}"
    return cell.label


def _expected(cell: ImageCell) -> str:
    field = cell.field
    if field.meaning is not Meaning.PLAIN:
        return f"{field.event_type()['type']} ({field.meaning} in the format {field.format})"
    if field.format in (Format.PACKED, Format.UNPACKED):
        return f"{field.format.name.lower()} number: a digit or the sign is bad"
    return "text in its code page"


class ImageCutter:
    """Cuts one image. After an error it holds the cells that came before."""

    def __init__(self, image: bytes, coding: DataCoding) -> None:
        self._image = image
        self._coding = coding
        self.cells: list[ImageCell] = []
        #: The bytes of each cell, and where they begin.
        self.pieces: list[bytes] = []
        self.starts: list[int] = []
        #: The counts that have decided which cells there are.
        self.counts: list[int] = []
        #: Where the last cell ends.
        self.end = 0
        self._indexes: dict[tuple[Role, ValueAddress], int] = {}

    def cut(self, layout: ImageLayout) -> None:
        """Cuts the whole image, or raises `BadData`."""
        self._follow(layout.steps)
        if self.end < len(self._image):
            last = self.cells[-1].label if self.cells else "nothing"
            raise BadData(
                f"The image has {len(self._image):,} bytes, and the layout {self.end:,}. "
                f"Left after {last}: {shown_bytes(self._image[self.end :])}. {_ADVICE}"
            )

    def _follow(self, steps: Iterable[Step]) -> None:
        for step in steps:
            if isinstance(step, Repeat):
                self._repeat(step)
            else:
                self._take(step)

    def _repeat(self, repeat: Repeat) -> None:
        count = self._number(Role.COUNT, repeat.counted)
        self.counts.append(count)
        for number in range(repeat.first, count + 1):
            self._follow(repeat.steps_of(number))

    def _number(self, role: Role, address: ValueAddress) -> int:
        index = self._indexes.get((role, address))
        if index is None:
            raise BadData(f"The layout has no {role.name.lower()} for each {address.short_name}.")
        cell = self.cells[index]
        number = cell_value(cell, self.pieces[index], self._coding)
        if not isinstance(number, int) or not 0 <= number <= max(len(self._image), MAX_CELLS):
            raise bad_cell(cell, self.pieces[index], f"is {number}, which the image cannot hold")
        return number

    def _take(self, cell: ImageCell) -> None:
        if len(self.cells) >= MAX_CELLS:
            raise BadData(f"The image has more than {MAX_CELLS:,} values, which is the limit.")
        size = cell.size
        if cell.sizing is Sizing.LENGTH_CELL:
            size = self._number(Role.LENGTH, cell.address)
        elif cell.sizing is Sizing.PREFIX:
            prefix = self._next_bytes(cell, cell.size)
            size = int.from_bytes(prefix, self._coding.order) - cell.size
            if size < 0:
                raise bad_cell(cell, prefix, "has a length prefix that does not count itself")
        start = self.end
        self.pieces.append(self._next_bytes(cell, size))
        self.starts.append(start)
        if cell.role is not Role.VALUE:
            self._indexes[cell.role, cell.address] = len(self.cells)
        self.cells.append(cell)

    def _next_bytes(self, cell: ImageCell, size: int) -> bytes:
        data = self._image[self.end : self.end + size]
        if len(data) < size:
            raise BadData(
                f"The image has {len(self._image):,} bytes, fewer than the layout. It ends in the "
                f"{_named(cell)}, which needs {size:,} from byte {self.end:,}. "
                f"Its bytes: {shown_bytes(data)}. {_ADVICE}"
            )
        self.end += size
        return data
