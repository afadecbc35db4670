"""Describes one element in the light of those before it: its header, its data and its gist."""

from __future__ import annotations

import contextlib

from admin_gui.builtin.inspection import fields
from admin_gui.builtin.replicator.errors import BadData, BadDefinition
from admin_gui.builtin.replicator.file_layouts import FileLayout, FileLayouts
from admin_gui.builtin.replicator.messages.elements import BadMessage, Element, Tag
from admin_gui.builtin.replicator.messages.field_table import file_of
from admin_gui.builtin.replicator.messages.headers import (
    ImageKind,
    RecordHeader,
    TransactionStart,
)
from admin_gui.builtin.replicator.statuses import StatusMessage
from admin_gui.sdk.inspection import InspectedElement
from admin_gui.sdk.plurals import counted

_CHANGES = {"R": "Initial state", "I": "Insert", "U": "Update", "D": "Delete"}
_IMAGE_KINDS = {kind.value: kind for kind in ImageKind}


def describe_damage(
    number: int, offset: int, message: bytes, error: BadMessage
) -> InspectedElement:
    """Describes the rest of a message, where no further element can be made out."""
    rest = message[error.position :]
    codec = "latin-1" if rest.count(b" ") > rest.count(b"\x40") else "cp037"
    summary = f"{counted(len(rest), 'byte')} of no known element"
    data = fields.dump(rest, codec)
    return InspectedElement(number, offset, len(rest), "", summary, [], data, str(error))


class ElementDescriber:
    """Must `follow` every element, and can `describe` the one that it has followed last."""

    def __init__(self, layouts: FileLayouts) -> None:
        self._layouts = layouts
        self._start: TransactionStart | None = None
        self._record: RecordHeader | None = None

    def follow(self, element: Element) -> None:
        """Notes what later elements depend on."""
        if element.tag is Tag.TRANSACTION:
            self._start = TransactionStart.of(element)
            self._record = None
        elif element.tag is Tag.RECORD:
            self._record = RecordHeader.of(element)
        elif element.tag is Tag.END:
            self._start = None
        elif element.tag is Tag.FIELD_TABLE:
            with contextlib.suppress(BadData):  # the decoder reports it
                self._layouts.take_table(element)

    def _file(self) -> FileLayout | None:
        if self._start is None or self._record is None:
            return None
        return self._layouts.of(self._start.dbid, self._record.fnr, self._start.subscription)

    def lacks_layout(self) -> bool:
        """Tells whether nothing says how to read the record at hand."""
        file = self._file()
        return file is not None and ImageKind.AFTER not in file.layouts

    def describe(self, number: int, offset: int, element: Element) -> InspectedElement:
        """Returns all that can be told of it."""
        described = InspectedElement(number, offset, len(element.content), element.tag.value, "")
        described.header = fields.of_header(element)
        try:
            described.summary = self._summary(element)
            self._add_data(described, element)
        except (BadData, BadDefinition) as error:
            described.problem = str(error)
            described.data = described.data or fields.dump(element.content, element.codec)
        return described

    def _summary(self, element: Element) -> str:
        match element.tag:
            case Tag.HEADER:
                code = "EBCDIC" if element.codec == "cp037" else "ASCII"
                return f"Message {element.number(16, 4)}, {code}, {element.order}-endian"
            case Tag.TRANSACTION:
                start = TransactionStart.of(element)
                records = counted(start.records, "record")
                return f"Transaction {start.number} of {start.subscription}, {records}"
            case Tag.RECORD:
                record = RecordHeader.of(element)
                change = _CHANGES.get(record.change, "Unknown change")
                return f"{change} of ISN {record.isn} in file {record.fnr}"
            case Tag.IMAGE:
                kind = _IMAGE_KINDS.get(element.text(20, 1))
                name = kind.name.title() if kind else "Unknown"
                return f"{name} image, {counted(element.number(12, 4), 'byte')}"
            case Tag.CONTINUATION:
                return f"Transaction {element.number(16, 4)} goes on"
            case Tag.END:
                return f"End of transaction {element.number(16, 4)}"
            case Tag.STATUS:
                status = StatusMessage.of(element)
                return f"Status {status.code}: {status.reaction.meaning}"
            case Tag.REQUEST:
                return f"Request {element.text(32, 4)}"
            case Tag.EXTRACT:
                return f"Extract {element.text(10, 8)}"
            case Tag.FIELD_TABLE:
                _, file_number = file_of(element)
                return f"Field table of file {file_number}, {element.text(40, 32)}"

    def _add_data(self, described: InspectedElement, element: Element) -> None:
        if element.tag is Tag.IMAGE:
            self._add_image(described, element)
        elif element.tag is Tag.FIELD_TABLE:
            described.data = fields.of_field_table(element)
        elif element.tag in (Tag.STATUS, Tag.REQUEST):
            described.data = fields.dump(element.data(), element.codec)

    def _add_image(self, described: InspectedElement, element: Element) -> None:
        image = element.data()
        kind = _IMAGE_KINDS.get(element.text(20, 1))
        file = self._file()
        if self._start is None or self._record is None or file is None or kind is None:
            described.data = fields.dump(image, element.codec)
            return
        coding = self._start.coding.completed(self._layouts.code_page)
        layout = None
        if kind is ImageKind.KEY or not self.lacks_layout():
            layout = file.layout_of(kind, is_initial=self._record.is_initial)
        # This stays if the code page is not known.
        described.data = fields.dump(image, fields.dump_codec(coding))
        if layout is None:
            described.summary += ", no layout"
            return
        described.data, described.problem = fields.of_image(image, layout, coding)
