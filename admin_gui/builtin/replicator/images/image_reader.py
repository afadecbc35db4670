"""Reads the images of one layout and coding as records."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from admin_gui.builtin.replicator.images.assembly import Assembly, Pieces
from admin_gui.builtin.replicator.images.cutting import ImageCutter, cell_value
from admin_gui.builtin.replicator.images.layout import MAX_CELLS, ImageCell, ImageLayout, Sizing
from admin_gui.builtin.replicator.images.values import (
    BAD_VALUE,
    Converter,
    DataCoding,
    converter_of,
)


class ImageReader:
    """Gives the record of an image."""

    def __init__(self, layout: ImageLayout, coding: DataCoding) -> None:
        self._layout = layout
        self._coding = coding
        #: By the counts that decide which cells an image has.
        self._readers: dict[tuple[int, ...], Callable[[Pieces], dict[str, Any]]] = {}
        self._cells_in_readers = 0
        self._fixed_cells = [
            step
            for step in layout.steps
            if isinstance(step, ImageCell) and step.sizing is Sizing.FIXED
        ]
        #: Cuts an image in one call, if all have the same cells.
        self._fixed: struct.Struct | None = None
        if len(self._fixed_cells) == len(layout.steps):
            self._fixed = struct.Struct("".join(f"{cell.size}s" for cell in self._fixed_cells))

    def record_of(self, image: bytes) -> dict[str, Any]:
        """Returns the values by name, or raises `BadData` with the field and its bytes."""
        if self._fixed and len(image) == self._fixed.size:
            return self._assemble((), self._fixed_cells, self._fixed.unpack(image))
        cutter = ImageCutter(image, self._coding)
        cutter.cut(self._layout)
        return self._assemble(tuple(cutter.counts), cutter.cells, tuple(cutter.pieces))

    def _assemble(
        self, counts: tuple[int, ...], cells: Sequence[ImageCell], pieces: Pieces
    ) -> dict[str, Any]:
        read = self._readers.get(counts) or self._new_reader(counts, cells)
        try:
            return read(pieces)
        except BAD_VALUE:
            # The quick converters do not know their fields, so the slow ones find the culprit.
            return Assembly(self._layout, cells, self._naming_converter).record_reader()(pieces)

    def _new_reader(
        self, counts: tuple[int, ...], cells: Sequence[ImageCell]
    ) -> Callable[[Pieces], dict[str, Any]]:
        if self._cells_in_readers > 2 * MAX_CELLS:
            self._readers.clear()
            self._cells_in_readers = 0
        self._readers[counts] = Assembly(self._layout, cells, self._converter).record_reader()
        self._cells_in_readers += len(cells)
        return self._readers[counts]

    def _converter(self, cell: ImageCell) -> Converter:
        return converter_of(cell.field, self._coding)

    def _naming_converter(self, cell: ImageCell) -> Converter:
        return partial(cell_value, cell, coding=self._coding)
