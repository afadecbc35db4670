"""Walks over a capture's elements, with the bytes and the value of each of their parts."""

from __future__ import annotations

from collections.abc import Iterator
from typing import IO, NamedTuple

from admin_gui.builtin.replicator.errors import BadData, BadDefinition, LayoutNeeded
from admin_gui.builtin.replicator.file_layouts import FileLayouts
from admin_gui.builtin.replicator.images.cutting import ImageCutter, cell_value
from admin_gui.builtin.replicator.images.image_reader import ImageReader
from admin_gui.builtin.replicator.images.layout import ImageLayout
from admin_gui.builtin.replicator.images.values import ByteOrder, DataCoding
from admin_gui.builtin.replicator.messages.elements import BadMessage, Element, Tag, elements_of
from admin_gui.builtin.replicator.messages.field_table import entries_of
from admin_gui.builtin.replicator.messages.framing import frames_in
from admin_gui.builtin.replicator.messages.headers import (
    ImageKind,
    RecordHeader,
    TransactionStart,
)
from admin_gui.builtin.replicator.messages.members import ENTRY_MEMBERS, MEMBERS, Member
from admin_gui.builtin.replicator.statuses import Status


class Part(NamedTuple):
    """A member of an element, or a field of an image."""

    label: str
    #: In its element, or for a field in its image.
    offset: int
    data: bytes
    #: Text, a number, a date, a time, bytes or None.
    value: object = None
    error: str = ""


class WalkedElement(NamedTuple):
    """One element of a capture, or bytes that are none."""

    #: The number of its message, from 1, and where that begins in the capture.
    message: int
    message_offset: int
    #: Where it begins in its message.
    position: int
    #: None for bytes that are no element.
    tag: Tag | None
    content: bytes
    members: list[Part]
    #: An image's fields, or a field table's entries.
    fields: list[Part]
    #: What it means, or why its fields are not shown.
    remark: str = ""
    #: What is wrong with it.
    error: str = ""


def walk(capture: IO[bytes], layouts: FileLayouts) -> Iterator[WalkedElement]:
    """Gives each element of a seekable stream. Bad bytes give an `error`, and the walk goes on."""
    walker = _Walker(layouts)
    offset = 0
    for number, (framing, frame) in enumerate(frames_in(capture), start=1):
        message = framing.message_in(frame)
        try:
            for element in elements_of(message, walker.order, is_whole=framing.has_whole_messages):
                members = [_part(element, member) for member in MEMBERS[element.tag]]
                found = WalkedElement(
                    number, offset, element.position, element.tag, element.content, members, []
                )
                yield walker.explained(element, found)
        except BadMessage as error:
            rest = message[error.position :]
            yield WalkedElement(number, offset, error.position, None, rest, [], [], "", str(error))
        offset += len(frame)


def _part(element: Element, member: Member) -> Part:
    data = element.content[member.offset : member.offset + member.size]
    return Part(member.label, member.offset, data, member.value_in(element))


class _Walker:
    def __init__(self, layouts: FileLayouts) -> None:
        self._layouts = layouts
        self.order: ByteOrder | None = None
        self._start: TransactionStart | None = None
        self._record: RecordHeader | None = None

    def explained(self, element: Element, found: WalkedElement) -> WalkedElement:
        try:
            return found._replace(remark=self._take(element, found.fields))
        except LayoutNeeded as error:
            return found._replace(remark=str(error))
        except (BadData, BadDefinition) as error:
            return found._replace(error=str(error))

    def _take(self, element: Element, fields: list[Part]) -> str:
        """Adds the element's fields, and returns a remark."""
        if element.tag is Tag.HEADER:
            self.order = element.order
        elif element.tag is Tag.TRANSACTION:
            self._start = TransactionStart.of(element)
        elif element.tag is Tag.RECORD:
            self._record = RecordHeader.of(element)
            if self._record.response:
                raise BadData(f"The record failed with the response code {self._record.response}.")
        elif element.tag is Tag.IMAGE:
            self._add_image(element, fields)
        elif element.tag is Tag.FIELD_TABLE:
            fields += _entries(element)
            self._layouts.take_table(element)
        elif element.tag is Tag.STATUS:
            fields.append(Part("data", 0, element.data()))
            return Status.of(element).sentence("")
        return ""

    def _add_image(self, element: Element, fields: list[Part]) -> None:
        image = element.data()
        letter = element.text(20, 1)
        start = self._start
        record = self._record
        fields.append(Part("data", 0, image))
        if start is None or record is None or letter not in list(ImageKind):
            raise BadData("The image follows no transaction and record, or its kind is unknown.")
        file = self._layouts.of(start.dbid, record.fnr, start.subscription)
        layout = file.layout_of(ImageKind(letter), is_initial=record.is_initial)
        if layout is None:
            return
        coding = start.coding.completed(self._layouts.code_page)
        fields[:] = _cells(image, layout, coding)
        ImageReader(layout, coding).record_of(image)  # raises what would stop a source


def _entries(table: Element) -> Iterator[Part]:
    for index, entry in enumerate(entries_of(table)):
        values = [(member.label, member.value_in(entry)) for member in ENTRY_MEMBERS]
        text = ", ".join(f"{label} {value}" for label, value in values if value)
        yield Part(entry.text(2, 2), index * len(entry.content), entry.content, text)


def _cells(image: bytes, layout: ImageLayout, coding: DataCoding) -> Iterator[Part]:
    cutter = ImageCutter(image, coding)
    rest = []
    try:
        cutter.cut(layout)
    except BadData as error:
        rest.append(Part("rest", cutter.end, image[cutter.end :], error=str(error)))
    for cell, start, data in zip(cutter.cells, cutter.starts, cutter.pieces, strict=True):
        try:
            yield Part(cell.label, start, data, cell_value(cell, data, coding))
        except BadData as error:
            yield Part(cell.label, start, data, error=str(error))
    yield from rest
