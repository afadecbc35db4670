"""Makes the event of a record from its images."""

from __future__ import annotations

from typing import Any

from msgspec import Raw

from admin_gui.builtin.replicator.decoded import Decoded, encode
from admin_gui.builtin.replicator.errors import BadData
from admin_gui.builtin.replicator.file_layouts import FileLayout, FileLayouts
from admin_gui.builtin.replicator.images.image_reader import ImageReader
from admin_gui.builtin.replicator.images.layout import ISN, ImageLayout
from admin_gui.builtin.replicator.images.values import DataCoding
from admin_gui.builtin.replicator.messages.headers import ImageKind, TransactionStart
from admin_gui.builtin.replicator.state import OpenRecord
from admin_gui.sdk.event_format import Line, Operation

_OPERATIONS: dict[str, Operation] = {"R": "populate", "I": "insert", "U": "update", "D": "delete"}
_MOST_READERS = 8


class RecordEvents:
    """Gives each record as an event, with a `create` before the first of each layout."""

    def __init__(self, layouts: FileLayouts) -> None:
        self._layouts = layouts
        #: The fields of the latest `create` of each file.
        self._declared: dict[tuple[str, int, int], object] = {}

    def _reader_of(self, file: FileLayout, layout: ImageLayout, coding: DataCoding) -> ImageReader:
        reader = file.readers.get((layout, coding))
        if reader is None:
            if len(file.readers) >= _MOST_READERS:
                file.readers.clear()
            reader = ImageReader(layout, coding.completed(self._layouts.code_page))
            file.readers[layout, coding] = reader
        return reader

    def add(self, record: OpenRecord, tx: str, start: TransactionStart, decoded: Decoded) -> None:
        """Adds the event, or raises `BadData`."""
        header = record.header
        operation = _OPERATIONS.get(header.change)
        if operation is None:
            raise BadData(f"The kind of change {header.change!r} is unknown.")
        file = self._layouts.of(start.dbid, header.fnr, start.subscription)
        layout = file.layout_of(ImageKind.AFTER)
        if layout is None:
            return  # the operator has skipped the file since the record began
        subscription = start.subscription or None
        line = Line(operation, tx, file.name, subscription, start.dbid, header.fnr, start.time)
        before = self._values(record, ImageKind.BEFORE, file, start)
        before = before or self._values(record, ImageKind.KEY, file, start)
        if operation == "delete":
            data = before or {ISN: header.isn}
        else:
            data = self._values(record, ImageKind.AFTER, file, start)
        if not data:
            raise BadData(f"The {operation} has no after image.")
        line.data = Raw(encode(data))
        if before and operation == "update":
            line.before = Raw(encode(before))
        declared = (file.name, start.dbid, header.fnr)
        if self._declared.get(declared) is not layout.event_fields:
            self._declared[declared] = layout.event_fields
            decoded.add_text(_create(line, layout))
        decoded.add(line)

    def _values(
        self, record: OpenRecord, kind: ImageKind, file: FileLayout, start: TransactionStart
    ) -> dict[str, Any]:
        """Returns what an image holds, with the ISN. It is empty if there is none to read."""
        image = record.images.get(kind)
        if image is None:
            return {}
        layout = file.layout_of(kind, is_initial=record.header.is_initial)
        if layout is None:
            return {}
        try:
            values = self._reader_of(file, layout, start.coding).record_of(image)
        except BadData as error:
            raise type(error)(f"In its {kind.name.lower()} image: {error}") from None
        return {ISN: record.header.isn, **values}


def _create(record: Line, layout: ImageLayout) -> bytes:
    return encode(
        {
            "op": "create",
            "file": record.file,
            "subscription": record.subscription,
            "dbid": record.dbid,
            "fnr": record.fnr,
            "fields": layout.event_fields,
            "repeated": True,
        }
    )
